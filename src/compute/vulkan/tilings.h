/* The part of a device's plan that says which kernels run, and in what blocks. */
#ifndef STENO_COMPUTE_VULKAN_TILINGS_H
#define STENO_COMPUTE_VULKAN_TILINGS_H

#include "compute/vulkan/device_plan.h"

void steno_vulkan_plan_kernels(steno_vulkan_plan *plan, const steno_vulkan_capabilities *device,
                               steno_vulkan_tier highest_tier);

#endif
