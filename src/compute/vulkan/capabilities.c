#include "compute/vulkan/capabilities.h"

#include "base/compiler.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct extensions {
    bool driver_properties, memory_budget, cooperative_matrix;
} extensions;

static extensions query_extensions(const steno_vulkan_api *api, VkPhysicalDevice device)
{
    extensions found = {0};
    uint32_t count = 0;
    if (api->vkEnumerateDeviceExtensionProperties(device, NULL, &count, NULL) < 0 || count == 0)
        return found;
    VkExtensionProperties *list = calloc(count, sizeof *list);
    if (!list || api->vkEnumerateDeviceExtensionProperties(device, NULL, &count, list) < 0)
        count = 0;
    for (uint32_t i = 0; i < count; i++) {
        const char *name = list[i].extensionName;
        found.driver_properties |= strcmp(name, VK_KHR_DRIVER_PROPERTIES_EXTENSION_NAME) == 0;
        found.memory_budget |= strcmp(name, VK_EXT_MEMORY_BUDGET_EXTENSION_NAME) == 0;
        found.cooperative_matrix |= strcmp(name, VK_KHR_COOPERATIVE_MATRIX_EXTENSION_NAME) == 0;
    }
    free(list);
    return found;
}

static void query_basics(steno_vulkan_capabilities *out, const steno_vulkan_api *api, VkPhysicalDevice device,
                         uint32_t loader_version)
{
    VkPhysicalDeviceProperties properties = {0};
    api->vkGetPhysicalDeviceProperties(device, &properties);
    const VkPhysicalDeviceLimits *limits = &properties.limits;
    *out = (steno_vulkan_capabilities){
        .vendor = properties.vendorID,
        .type = properties.deviceType,
        .api_version = STENO_MIN(properties.apiVersion, loader_version),
        .queue_family = -1,
        .shared_bytes = limits->maxComputeSharedMemorySize,
        .max_threads = STENO_MIN(limits->maxComputeWorkGroupInvocations, limits->maxComputeWorkGroupSize[0]),
        .storage_bindings = limits->maxPerStageDescriptorStorageBuffers,
        .max_binding_bytes = limits->maxStorageBufferRange,
        .binding_alignment =
            STENO_MAX(limits->minStorageBufferOffsetAlignment, limits->minUniformBufferOffsetAlignment),
    };
    memcpy(out->name, properties.deviceName, sizeof out->name - 1);
    snprintf(out->driver, sizeof out->driver, "version 0x%x", (unsigned)properties.driverVersion);
}

/* Takes a family without graphics if there is one: long work there does not hold up the desktop. */
static int query_queue_family(const steno_vulkan_api *api, VkPhysicalDevice device)
{
    VkQueueFamilyProperties families[16] = {0};
    uint32_t count = STENO_COUNT(families);
    api->vkGetPhysicalDeviceQueueFamilyProperties(device, &count, families);
    int chosen = -1;
    for (uint32_t i = 0; i < count; i++) {
        if (!(families[i].queueFlags & VK_QUEUE_COMPUTE_BIT))
            continue;
        if (!(families[i].queueFlags & VK_QUEUE_GRAPHICS_BIT))
            return (int)i;
        if (chosen < 0)
            chosen = (int)i;
    }
    return chosen;
}

static void query_driver(steno_vulkan_capabilities *out, const steno_vulkan_api *api, VkPhysicalDevice device)
{
    VkPhysicalDeviceDriverProperties driver = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DRIVER_PROPERTIES};
    VkPhysicalDeviceProperties2 properties = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2,
                                              .pNext = &driver};
    api->vkGetPhysicalDeviceProperties2(device, &properties);
    out->driver_id = driver.driverID;
    snprintf(out->driver, sizeof out->driver, "%.60s %.90s", driver.driverName, driver.driverInfo);
}

static void query_memory(steno_vulkan_capabilities *out, const steno_vulkan_api *api, VkPhysicalDevice device,
                         bool has_budget)
{
    VkPhysicalDeviceMaintenance3Properties allocation = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MAINTENANCE_3_PROPERTIES};
    VkPhysicalDeviceProperties2 properties = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2,
                                              .pNext = &allocation};
    api->vkGetPhysicalDeviceProperties2(device, &properties);
    out->max_allocation_bytes = allocation.maxMemoryAllocationSize;

    VkPhysicalDeviceMemoryBudgetPropertiesEXT budget = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MEMORY_BUDGET_PROPERTIES_EXT};
    VkPhysicalDeviceMemoryProperties2 memory = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MEMORY_PROPERTIES_2, .pNext = has_budget ? &budget : NULL};
    api->vkGetPhysicalDeviceMemoryProperties2(device, &memory);
    out->memory = memory.memoryProperties;
    for (uint32_t i = 0; i < out->memory.memoryHeapCount; i++) {
        const uint64_t allowed = has_budget ? budget.heapBudget[i] : out->memory.memoryHeaps[i].size;
        out->free_bytes[i] = allowed - STENO_MIN(allowed, budget.heapUsage[i]);
    }
}

/* Needs Vulkan 1.3 and the cooperative-matrix extension. */
static void query_cooperative_features(steno_vulkan_capabilities *out, const steno_vulkan_api *api,
                                       VkPhysicalDevice device)
{
    VkPhysicalDeviceCooperativeMatrixFeaturesKHR matrices = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_COOPERATIVE_MATRIX_FEATURES_KHR};
    VkPhysicalDeviceVulkan13Features core13 = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_FEATURES,
                                               .pNext = &matrices};
    VkPhysicalDeviceVulkan12Features core12 = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES,
                                               .pNext = &core13};
    VkPhysicalDeviceFeatures2 features = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2,
                                          .pNext = &core12};
    api->vkGetPhysicalDeviceFeatures2(device, &features);

    VkPhysicalDeviceSubgroupSizeControlProperties sizes = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_SIZE_CONTROL_PROPERTIES};
    VkPhysicalDeviceSubgroupProperties subgroups = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_PROPERTIES, .pNext = &sizes};
    VkPhysicalDeviceProperties2 properties = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2,
                                              .pNext = &subgroups};
    api->vkGetPhysicalDeviceProperties2(device, &properties);

    out->half_arithmetic = core12.shaderFloat16;
    out->memory_model = core12.vulkanMemoryModel;
    out->subgroup_votes = subgroups.supportedOperations & VK_SUBGROUP_FEATURE_VOTE_BIT;
    out->cooperative_matrices = matrices.cooperativeMatrix;
    out->fixed_subgroups = core13.subgroupSizeControl && core13.computeFullSubgroups &&
                           (sizes.requiredSubgroupSizeStages & VK_SHADER_STAGE_COMPUTE_BIT);
    out->min_lanes = sizes.minSubgroupSize;
    out->max_lanes = sizes.maxSubgroupSize;
}

static bool multiplies_halves(const VkCooperativeMatrixPropertiesKHR *shape)
{
    return shape->scope == VK_SCOPE_SUBGROUP_KHR && !shape->saturatingAccumulation &&
           shape->AType == VK_COMPONENT_TYPE_FLOAT16_KHR && shape->BType == VK_COMPONENT_TYPE_FLOAT16_KHR &&
           shape->CType == shape->ResultType &&
           (shape->CType == VK_COMPONENT_TYPE_FLOAT16_KHR || shape->CType == VK_COMPONENT_TYPE_FLOAT32_KHR);
}

/* Shapes of other types are passed over: drivers list some whose extensions they do not offer. */
static void query_tiles(steno_vulkan_capabilities *out, const steno_vulkan_api *api, VkPhysicalDevice device)
{
    VkCooperativeMatrixPropertiesKHR shapes[128];
    uint32_t count = STENO_COUNT(shapes);
    for (uint32_t i = 0; i < count; i++)
        shapes[i] =
            (VkCooperativeMatrixPropertiesKHR){.sType = VK_STRUCTURE_TYPE_COOPERATIVE_MATRIX_PROPERTIES_KHR};
    if (!api->vkGetPhysicalDeviceCooperativeMatrixPropertiesKHR ||
        api->vkGetPhysicalDeviceCooperativeMatrixPropertiesKHR(device, &count, shapes) < 0)
        return;
    for (uint32_t i = 0; i < count && out->tile_count < STENO_VULKAN_MAX_TILES; i++) {
        const VkCooperativeMatrixPropertiesKHR *shape = &shapes[i];
        if (multiplies_halves(shape))
            out->tiles[out->tile_count++] = (steno_vulkan_tile){
                shape->MSize, shape->NSize, shape->KSize, shape->CType == VK_COMPONENT_TYPE_FLOAT16_KHR};
    }
}

void steno_vulkan_query(steno_vulkan_capabilities *capabilities, const steno_vulkan_api *api,
                        VkPhysicalDevice device, uint32_t loader_version)
{
    query_basics(capabilities, api, device, loader_version);
    if (capabilities->api_version < VK_API_VERSION_1_1)
        return;
    const extensions listed = query_extensions(api, device);
    capabilities->queue_family = query_queue_family(api, device);
    query_memory(capabilities, api, device, listed.memory_budget);
    if (listed.driver_properties || capabilities->api_version >= VK_API_VERSION_1_2)
        query_driver(capabilities, api, device);
    if (listed.cooperative_matrix && capabilities->api_version >= VK_API_VERSION_1_3) {
        query_cooperative_features(capabilities, api, device);
        query_tiles(capabilities, api, device);
    }
}
