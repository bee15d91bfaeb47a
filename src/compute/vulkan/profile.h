/* A device's answers to every question that steno asks, as the driver gave them. `steno doctor` prints them,
 * and the tests' layer plays them back, so a user's report is enough to stand in for the device. */
#ifndef STENO_COMPUTE_VULKAN_PROFILE_H
#define STENO_COMPUTE_VULKAN_PROFILE_H

#include "compute/vulkan/api.h"

enum { STENO_VULKAN_MAX_QUEUE_FAMILIES = 16, STENO_VULKAN_MAX_SHAPES = 128 };

typedef struct steno_vulkan_profile_heap {
    VkDeviceSize size, budget, usage; /* without the extension for budgets: its size, and 0 */
    VkMemoryHeapFlags flags;
} steno_vulkan_profile_heap;

/* What the device's version and extensions do not let steno ask is zero. */
typedef struct steno_vulkan_profile {
    VkPhysicalDeviceProperties properties;
    VkPhysicalDeviceIDProperties identity;
    VkPhysicalDeviceDriverProperties driver;
    VkPhysicalDeviceMaintenance3Properties allocation;
    VkPhysicalDeviceSubgroupProperties subgroups;
    VkPhysicalDeviceSubgroupSizeControlProperties subgroup_sizes;
    VkPhysicalDeviceShaderSMBuiltinsPropertiesNV nvidia_cores;
    VkPhysicalDeviceShaderCorePropertiesAMD amd_cores;

    VkPhysicalDeviceFeatures core10;
    VkPhysicalDeviceVulkan11Features core11;
    VkPhysicalDeviceVulkan12Features core12;
    VkPhysicalDeviceVulkan13Features core13;
    VkPhysicalDeviceCooperativeMatrixFeaturesKHR matrices;
    VkPhysicalDeviceCooperativeMatrix2FeaturesNV nvidia_matrices;

    VkQueueFamilyProperties queue_families[STENO_VULKAN_MAX_QUEUE_FAMILIES];
    steno_vulkan_profile_heap heaps[VK_MAX_MEMORY_HEAPS];
    VkMemoryType memory_types[VK_MAX_MEMORY_TYPES];
    VkCooperativeMatrixPropertiesKHR shapes[STENO_VULKAN_MAX_SHAPES];
    VkExtensionProperties *extensions;
    uint32_t queue_family_count, heap_count, memory_type_count, shape_count, extension_count;
} steno_vulkan_profile;

/* A member of a profile that goes into the `pNext` chain of a query. */
typedef struct steno_vulkan_profile_part {
    VkStructureType type;
    bool is_features;
    size_t offset, size;
    uint32_t since;        /* a device has it from this version on, */
    const char *extension; /* or with this extension, if there is one */
} steno_vulkan_profile_part;

/* The part after the last has no size. */
extern const steno_vulkan_profile_part steno_vulkan_profile_parts[];

/* A list that cannot be read counts as empty. */
void steno_vulkan_profile_query(steno_vulkan_profile *profile, const steno_vulkan_api *api,
                                VkPhysicalDevice device, uint32_t loader_version);
void steno_vulkan_profile_free(steno_vulkan_profile *profile);

bool steno_vulkan_profile_lists(const steno_vulkan_profile *profile, const char *extension);
/* `version` is the lower of the device's and the loader's. */
bool steno_vulkan_profile_has(const steno_vulkan_profile *profile, const steno_vulkan_profile_part *part,
                              uint32_t version);

#endif
