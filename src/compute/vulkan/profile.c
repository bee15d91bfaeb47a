#include "compute/vulkan/profile.h"

#include "base/compiler.h"

#include <stdlib.h>
#include <string.h>

#define NO_VERSION UINT32_MAX
#define PART(type, is_features, member, since, extension)                                                    \
    {                                                                                                        \
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_##type, is_features, offsetof(steno_vulkan_profile, member),       \
            sizeof((steno_vulkan_profile *)0)->member, since, extension                                      \
    }

const steno_vulkan_profile_part steno_vulkan_profile_parts[] = {
    PART(ID_PROPERTIES, false, identity, VK_API_VERSION_1_1, NULL),
    PART(DRIVER_PROPERTIES, false, driver, VK_API_VERSION_1_2, VK_KHR_DRIVER_PROPERTIES_EXTENSION_NAME),
    PART(MAINTENANCE_3_PROPERTIES, false, allocation, VK_API_VERSION_1_1, NULL),
    PART(SUBGROUP_PROPERTIES, false, subgroups, VK_API_VERSION_1_1, NULL),
    PART(SUBGROUP_SIZE_CONTROL_PROPERTIES, false, subgroup_sizes, VK_API_VERSION_1_3,
         VK_EXT_SUBGROUP_SIZE_CONTROL_EXTENSION_NAME),
    PART(SHADER_SM_BUILTINS_PROPERTIES_NV, false, nvidia_cores, NO_VERSION,
         VK_NV_SHADER_SM_BUILTINS_EXTENSION_NAME),
    PART(SHADER_CORE_PROPERTIES_AMD, false, amd_cores, NO_VERSION,
         VK_AMD_SHADER_CORE_PROPERTIES_EXTENSION_NAME),
    PART(VULKAN_1_1_FEATURES, true, core11, VK_API_VERSION_1_2, NULL),
    PART(VULKAN_1_2_FEATURES, true, core12, VK_API_VERSION_1_2, NULL),
    PART(VULKAN_1_3_FEATURES, true, core13, VK_API_VERSION_1_3, NULL),
    PART(COOPERATIVE_MATRIX_FEATURES_KHR, true, matrices, NO_VERSION,
         VK_KHR_COOPERATIVE_MATRIX_EXTENSION_NAME),
    PART(COOPERATIVE_MATRIX_2_FEATURES_NV, true, nvidia_matrices, NO_VERSION,
         VK_NV_COOPERATIVE_MATRIX_2_EXTENSION_NAME),
    {0}};

bool steno_vulkan_profile_lists(const steno_vulkan_profile *profile, const char *extension)
{
    for (uint32_t i = 0; profile->extensions && i < profile->extension_count; i++)
        if (strncmp(profile->extensions[i].extensionName, extension, VK_MAX_EXTENSION_NAME_SIZE) == 0)
            return true;
    return false;
}

bool steno_vulkan_profile_has(const steno_vulkan_profile *profile, const steno_vulkan_profile_part *part,
                              uint32_t version)
{
    return version >= part->since ||
           (part->extension && steno_vulkan_profile_lists(profile, part->extension));
}

static void query_extensions(steno_vulkan_profile *profile, const steno_vulkan_api *api,
                             VkPhysicalDevice device)
{
    uint32_t count = 0;
    if (api->vkEnumerateDeviceExtensionProperties(device, NULL, &count, NULL) < 0 || count == 0)
        return;
    profile->extensions = calloc(count, sizeof *profile->extensions);
    if (profile->extensions &&
        api->vkEnumerateDeviceExtensionProperties(device, NULL, &count, profile->extensions) >= 0)
        profile->extension_count = count;
}

/* Links the parts of one kind that the device has, and gives the first. */
static void *chain_parts(steno_vulkan_profile *profile, bool of_features, uint32_t version)
{
    void *first = NULL;
    for (const steno_vulkan_profile_part *part = steno_vulkan_profile_parts; part->size; part++) {
        if (part->is_features != of_features || !steno_vulkan_profile_has(profile, part, version))
            continue;
        const VkBaseOutStructure head = {part->type, first};
        first = memcpy((char *)profile + part->offset, &head, sizeof head);
    }
    return first;
}

static void query_parts(steno_vulkan_profile *profile, const steno_vulkan_api *api, VkPhysicalDevice device,
                        uint32_t version)
{
    VkPhysicalDeviceProperties2 properties = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2,
                                              .pNext = chain_parts(profile, false, version)};
    VkPhysicalDeviceFeatures2 features = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2,
                                          .pNext = chain_parts(profile, true, version)};
    api->vkGetPhysicalDeviceProperties2(device, &properties);
    api->vkGetPhysicalDeviceFeatures2(device, &features);
    profile->core10 = features.features;
}

static void query_memory(steno_vulkan_profile *profile, const steno_vulkan_api *api, VkPhysicalDevice device)
{
    const bool has_budget = steno_vulkan_profile_lists(profile, VK_EXT_MEMORY_BUDGET_EXTENSION_NAME);
    VkPhysicalDeviceMemoryBudgetPropertiesEXT budget = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MEMORY_BUDGET_PROPERTIES_EXT};
    VkPhysicalDeviceMemoryProperties2 answer = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MEMORY_PROPERTIES_2, .pNext = has_budget ? &budget : NULL};
    api->vkGetPhysicalDeviceMemoryProperties2(device, &answer);
    const VkPhysicalDeviceMemoryProperties *memory = &answer.memoryProperties;
    profile->memory_type_count = memory->memoryTypeCount;
    memcpy(profile->memory_types, memory->memoryTypes, sizeof profile->memory_types);
    profile->heap_count = memory->memoryHeapCount;
    for (uint32_t i = 0; i < profile->heap_count; i++) {
        const VkMemoryHeap heap = memory->memoryHeaps[i];
        profile->heaps[i] = (steno_vulkan_profile_heap){
            heap.size, has_budget ? budget.heapBudget[i] : heap.size, budget.heapUsage[i], heap.flags};
    }
}

/* Some drivers crash on entries whose type is not set. */
static void query_shapes(steno_vulkan_profile *profile, const steno_vulkan_api *api, VkPhysicalDevice device)
{
    uint32_t count = STENO_COUNT(profile->shapes);
    for (uint32_t i = 0; i < count; i++)
        profile->shapes[i].sType = VK_STRUCTURE_TYPE_COOPERATIVE_MATRIX_PROPERTIES_KHR;
    if (api->vkGetPhysicalDeviceCooperativeMatrixPropertiesKHR &&
        api->vkGetPhysicalDeviceCooperativeMatrixPropertiesKHR(device, &count, profile->shapes) >= 0)
        profile->shape_count = count;
}

void steno_vulkan_profile_query(steno_vulkan_profile *profile, const steno_vulkan_api *api,
                                VkPhysicalDevice device, uint32_t loader_version)
{
    memset(profile, 0, sizeof *profile);
    api->vkGetPhysicalDeviceProperties(device, &profile->properties);
    const uint32_t version = STENO_MIN(profile->properties.apiVersion, loader_version);
    if (version < VK_API_VERSION_1_1)
        return;
    query_extensions(profile, api, device);
    query_parts(profile, api, device, version);
    query_memory(profile, api, device);
    profile->queue_family_count = STENO_COUNT(profile->queue_families);
    api->vkGetPhysicalDeviceQueueFamilyProperties(device, &profile->queue_family_count,
                                                  profile->queue_families);
    if (profile->matrices.cooperativeMatrix)
        query_shapes(profile, api, device);
}

void steno_vulkan_profile_free(steno_vulkan_profile *profile)
{
    free(profile->extensions);
    profile->extensions = NULL;
    profile->extension_count = 0;
}
