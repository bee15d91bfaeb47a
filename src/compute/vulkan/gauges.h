/* Measurements of a device itself, for its self-test. */
#ifndef STENO_COMPUTE_VULKAN_GAUGES_H
#define STENO_COMPUTE_VULKAN_GAUGES_H

#include "compute/vulkan/heap.h"
#include "compute/vulkan/queue.h"

typedef struct steno_vulkan_gauges {
    steno_vulkan_device *device;
    VkCommandPool command_pool;
    VkCommandBuffer commands;
    steno_vulkan_fence fence;
    VkQueryPool timestamps; /* none if the device has no clock */
    VkDescriptorPool descriptors;
    steno_vulkan_heap heap;
} steno_vulkan_gauges;

/* Close them even after a failure. */
steno_status steno_vulkan_gauges_open(steno_vulkan_gauges *gauges, steno_vulkan_device *device,
                                      steno_error *error);
void steno_vulkan_gauges_close(steno_vulkan_gauges *gauges);

/* The lanes that a subgroup really has when the plan's number is required of it. Call it once. */
steno_status steno_vulkan_count_lanes(steno_vulkan_gauges *gauges, uint32_t *lanes, steno_error *error);

/* Times whatever the queue is given between the two, by the device's clock; 0 if that tells nothing. */
steno_status steno_vulkan_stopwatch_start(steno_vulkan_gauges *gauges, steno_error *error);
steno_status steno_vulkan_stopwatch_stop(steno_vulkan_gauges *gauges, double *seconds, steno_error *error);

#endif
