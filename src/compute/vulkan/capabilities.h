/* What a device says about itself: plain data, so that a test can write down any device. */
#ifndef STENO_COMPUTE_VULKAN_CAPABILITIES_H
#define STENO_COMPUTE_VULKAN_CAPABILITIES_H

#include "compute/vulkan/api.h"

enum { STENO_VULKAN_MAX_TILES = 16 };

/* A cooperative product of f16 tiles, [rows, depth] by [depth, columns], made by one subgroup. */
typedef struct steno_vulkan_tile {
    uint32_t rows, columns, depth;
    bool half_sums; /* it accumulates in f16, not f32 */
} steno_vulkan_tile;

typedef struct steno_vulkan_capabilities {
    char name[VK_MAX_PHYSICAL_DEVICE_NAME_SIZE];
    char driver[160]; /* its name and version */
    uint32_t vendor;
    VkDriverId driver_id; /* 0 if it does not say */
    VkPhysicalDeviceType type;
    uint32_t api_version; /* the lower of the device's and the loader's */
    int queue_family;     /* one that computes, or -1 */

    uint32_t shared_bytes, max_threads, storage_bindings;
    uint64_t max_binding_bytes, max_allocation_bytes, binding_alignment;
    VkPhysicalDeviceMemoryProperties memory;
    uint64_t free_bytes[VK_MAX_MEMORY_HEAPS]; /* the heap's size if the driver keeps no budget */

    /* Each is true only if its version or extension is listed and its own bit is set. */
    bool half_arithmetic, memory_model, subgroup_votes, cooperative_matrices;
    bool fixed_subgroups; /* a compute shader can require full subgroups of a size */
    uint32_t min_lanes, max_lanes;
    steno_vulkan_tile tiles[STENO_VULKAN_MAX_TILES];
    int tile_count;
} steno_vulkan_capabilities;

/* A list that cannot be read counts as empty. */
void steno_vulkan_query(steno_vulkan_capabilities *capabilities, const steno_vulkan_api *api,
                        VkPhysicalDevice device, uint32_t loader_version);

#endif
