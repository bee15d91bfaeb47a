/* Copies between the host and device memory, through a fixed ring: the host fills one slot while the device
 * empties the others. Copies happen in the order they were asked for. */
#ifndef STENO_COMPUTE_VULKAN_STAGING_H
#define STENO_COMPUTE_VULKAN_STAGING_H

#include "compute/vulkan/heap.h"
#include "compute/vulkan/queue.h"

/* Larger slots fall out of the cache while they are filled. */
enum { STENO_VULKAN_STAGING_SLOTS = 4, STENO_VULKAN_STAGING_BYTES = 4 << 20 };

typedef struct steno_vulkan_staging_slot {
    steno_vulkan_region region;
    VkCommandBuffer commands;
    steno_vulkan_fence fence;
} steno_vulkan_staging_slot;

typedef struct steno_vulkan_staging {
    steno_vulkan_device *device;
    steno_vulkan_staging_slot slots[STENO_VULKAN_STAGING_SLOTS];
    int current;
    bool recording;
    size_t used; /* of the current slot */
} steno_vulkan_staging;

/* `staging` starts as all zeros. Its fences are the caller's to retire. */
steno_status steno_vulkan_staging_open(steno_vulkan_staging *staging, steno_vulkan_device *device,
                                       steno_vulkan_heap *host_heap, VkCommandPool pool, steno_error *error);

/* Gives `size` bytes, at most a slot, that will go to `offset` in `target`. Fill them before the next call.
 */
steno_status steno_vulkan_stage(steno_vulkan_staging *staging, const steno_vulkan_region *target,
                                size_t offset, size_t size, uint8_t **bytes, steno_error *error);
steno_status steno_vulkan_upload(steno_vulkan_staging *staging, const steno_vulkan_region *target,
                                 const uint8_t *bytes, size_t size, steno_error *error);
steno_status steno_vulkan_clear(steno_vulkan_staging *staging, const steno_vulkan_region *target,
                                steno_error *error);
/* Sends off what has been asked for, without waiting. */
steno_status steno_vulkan_staging_flush(steno_vulkan_staging *staging, steno_error *error);
/* Waits. */
steno_status steno_vulkan_download(steno_vulkan_staging *staging, const steno_vulkan_region *source,
                                   uint8_t *bytes, size_t size, steno_error *error);

#endif
