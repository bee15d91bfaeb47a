/* The loader, and the devices that it lists. Nothing here creates a device. */
#ifndef STENO_COMPUTE_VULKAN_INSTANCE_H
#define STENO_COMPUTE_VULKAN_INSTANCE_H

#include "compute/vulkan/device_plan.h"

#include <stdatomic.h>

typedef struct steno_vulkan_physical {
    VkPhysicalDevice handle;
    steno_vulkan_profile profile;
    steno_vulkan_capabilities capabilities;
} steno_vulkan_physical;

/* It must outlive its devices. */
typedef struct steno_vulkan_instance {
    steno_vulkan_api api; /* without the calls of a device */
    VkInstance handle;
    uint32_t loader_version;
    steno_vulkan_physical *devices;
    int count;
    atomic_bool hung; /* a device could not be destroyed, so neither can this */
} steno_vulkan_instance;

/* `entry` is `steno_vulkan_system_entry()`, or a test's wrapper of it. Below the cooperative tier, drivers
 * are not even asked for their shapes of matrices: some crash at the question.
 *
 * STENO_ERROR_UNSUPPORTED if there is no loader or driver, which is normal; STENO_ERROR_DEVICE if there is
 * one and it failed. */
steno_status steno_vulkan_instance_open(steno_vulkan_instance **opened, PFN_vkGetInstanceProcAddr entry,
                                        steno_vulkan_tier highest_tier, steno_error *error);
void steno_vulkan_instance_close(steno_vulkan_instance *instance);

#endif
