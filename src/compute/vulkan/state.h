/* What stands behind the public heads of a back end, its buffers and its stores. */
#ifndef STENO_COMPUTE_VULKAN_STATE_H
#define STENO_COMPUTE_VULKAN_STATE_H

#include "compute/vulkan/fragments.h"
#include "compute/vulkan/staging.h"

/* Workgroups along each axis of a dispatch that every device allows. */
enum { STENO_VULKAN_MAX_GRID = 65535 };

typedef struct steno_vulkan_backend {
    steno_backend head;
    steno_vulkan_device *device;
    steno_vulkan_tier tier;
    steno_vulkan_fragments fragments; /* of the cooperative tier */

    steno_arena objects; /* buffers, matrices, stores and programs */
    steno_vulkan_heap device_heap, host_heap;
    STENO_ARRAY(VkDescriptorPool) descriptor_pools;
    VkCommandPool command_pool;
    steno_vulkan_staging staging;
    steno_vulkan_fence fence; /* of the running slice */
    /* Passes values between the dispatches of one op. No slice ends there, so all programs can share it. */
    steno_vulkan_region scratch;
    steno_vulkan_region arrivals; /* counters that go with it; zeros between dispatches */
} steno_vulkan_backend;

typedef struct steno_vulkan_buffer {
    steno_buffer head;
    steno_vulkan_region bound; /* what shaders see: host memory for an output, else the device's */
    steno_vulkan_region input; /* of an input: what the host writes, and each run copies to `bound` */
} steno_vulkan_buffer;

/* Each is [slots, heads, max_keys, head_size] of the cache's type, so that a head's keys lie together. */
typedef struct steno_vulkan_store {
    steno_kv_store head;
    steno_vulkan_region keys, values;
} steno_vulkan_store;

static inline steno_vulkan_backend *steno_vulkan_backend_of(steno_backend *backend)
{
    return (steno_vulkan_backend *)backend;
}

static inline const steno_vulkan_buffer *steno_vulkan_buffer_of(const steno_buffer *buffer)
{
    return (const steno_vulkan_buffer *)buffer;
}

#endif
