/* RADV without a Radeon: it compiles for the chip in $RADV_FORCE_FAMILY, and cannot run anything. */
#ifndef STENO_TESTS_COMPUTE_VULKAN_RADV_NULL_DEVICE_H
#define STENO_TESTS_COMPUTE_VULKAN_RADV_NULL_DEVICE_H

#include "compute/vulkan/device.h"

/* The loader's entry point, changed so that commands are dropped, work is done at once, and pipelines keep
 * the compiler's statistics. */
PFN_vkVoidFunction null_device_entry(VkInstance instance, const char *name);

/* By RADV's name for it, such as "VGPRs"; -1 if there is none. */
int64_t null_device_statistic(const steno_vulkan_device *device, VkPipeline pipeline, const char *name);

#endif
