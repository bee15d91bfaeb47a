/* What steno makes of a device's profile: plain data, from which `device_plan.c` decides. */
#ifndef STENO_COMPUTE_VULKAN_CAPABILITIES_H
#define STENO_COMPUTE_VULKAN_CAPABILITIES_H

#include "compute/vulkan/profile.h"

enum { STENO_VULKAN_MAX_TILES = 16 };

/* A cooperative product of f16 tiles, [rows, depth] by [depth, columns], made by one subgroup. */
typedef struct steno_vulkan_tile {
    uint32_t rows, columns, depth;
    bool half_sums; /* it accumulates in f16, not f32 */
} steno_vulkan_tile;

typedef struct steno_vulkan_capabilities {
    char name[VK_MAX_PHYSICAL_DEVICE_NAME_SIZE];
    char driver[160]; /* its name and version */
    uint32_t vendor, driver_version;
    uint8_t uuid[VK_UUID_SIZE], driver_uuid[VK_UUID_SIZE], pipeline_cache_uuid[VK_UUID_SIZE];
    VkDriverId driver_id; /* 0 if it does not say */
    VkPhysicalDeviceType type;
    uint32_t api_version; /* the lower of the device's and the loader's */

    uint32_t cores; /* multiprocessors or compute units; 0 if it does not say */

    int queue_family;        /* one that computes, or -1 */
    uint32_t timestamp_bits; /* on that family; 0 if it has no timestamps */
    float timestamp_period;  /* nanoseconds a tick */

    uint32_t shared_bytes, max_threads, storage_bindings;
    uint64_t max_binding_bytes, max_allocation_bytes, binding_alignment;
    VkPhysicalDeviceMemoryProperties memory;
    uint64_t free_bytes[VK_MAX_MEMORY_HEAPS]; /* the heap's size if the driver keeps no budget */

    /* Each is true only if its version or extension is listed and its own bit is set. */
    bool half_arithmetic, memory_model, cooperative_matrices, matrix_reductions;
    bool subgroup_exchanges; /* votes and shuffles */
    bool fixed_subgroups;    /* a compute shader can require full subgroups of a size */
    uint32_t min_lanes, max_lanes;
    steno_vulkan_tile tiles[STENO_VULKAN_MAX_TILES];
    int tile_count;
} steno_vulkan_capabilities;

steno_vulkan_capabilities steno_vulkan_capabilities_of(const steno_vulkan_profile *profile,
                                                       uint32_t loader_version);

/* The same, straight from a device. */
void steno_vulkan_query(steno_vulkan_capabilities *capabilities, const steno_vulkan_api *api,
                        VkPhysicalDevice device, uint32_t loader_version);

#endif
