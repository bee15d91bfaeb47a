/* Memory for one back end, cut from a few large blocks and freed all at once. */
#ifndef STENO_COMPUTE_VULKAN_HEAP_H
#define STENO_COMPUTE_VULKAN_HEAP_H

#include "base/memory.h"
#include "compute/vulkan/device.h"

/* A range that fits in one binding. Its size is rounded up, so a kernel may read a whole last octet. */
typedef struct steno_vulkan_region {
    VkBuffer buffer;
    VkDeviceSize offset, size;
    uint8_t *host; /* in a mapped heap; always coherent */
} steno_vulkan_region;

typedef struct steno_vulkan_heap_block {
    VkDeviceMemory memory;
    steno_vulkan_region whole;
    VkDeviceSize used;
} steno_vulkan_heap_block;

/* Starts as all zeros but for `mapped`. */
typedef struct steno_vulkan_heap {
    bool mapped; /* host memory that the device can reach, rather than the device's own */
    STENO_ARRAY(steno_vulkan_heap_block) blocks;
    VkDeviceSize allocated;
} steno_vulkan_heap;

/* STENO_ERROR_MEMORY if it is past a binding, the budget or what the driver will give: a smaller batch may
 * then fit. */
steno_status steno_vulkan_heap_take(steno_vulkan_device *device, steno_vulkan_heap *heap, uint64_t size,
                                    steno_vulkan_region *region, steno_error *error);
/* Unless the device is `idle`, the blocks themselves are left to it. */
void steno_vulkan_heap_free(steno_vulkan_device *device, steno_vulkan_heap *heap, bool idle);

#endif
