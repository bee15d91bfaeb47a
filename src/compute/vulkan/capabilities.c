#include "compute/vulkan/capabilities.h"

#include "base/compiler.h"

#include <stdio.h>
#include <string.h>

static void take_identity(steno_vulkan_capabilities *out, const steno_vulkan_profile *profile)
{
    const VkPhysicalDeviceProperties *properties = &profile->properties;
    const VkPhysicalDeviceDriverProperties *driver = &profile->driver;
    memcpy(out->name, properties->deviceName, sizeof out->name - 1);
    if (driver->driverID)
        snprintf(out->driver, sizeof out->driver, "%.60s %.90s", driver->driverName, driver->driverInfo);
    else
        snprintf(out->driver, sizeof out->driver, "version 0x%x", (unsigned)properties->driverVersion);
    out->vendor = properties->vendorID;
    out->driver_version = properties->driverVersion;
    out->driver_id = driver->driverID;
    out->type = properties->deviceType;
    memcpy(out->uuid, profile->identity.deviceUUID, VK_UUID_SIZE);
    memcpy(out->driver_uuid, profile->identity.driverUUID, VK_UUID_SIZE);
    memcpy(out->pipeline_cache_uuid, properties->pipelineCacheUUID, VK_UUID_SIZE);
}

static void take_limits(steno_vulkan_capabilities *out, const steno_vulkan_profile *profile)
{
    const VkPhysicalDeviceLimits *limits = &profile->properties.limits;
    const VkPhysicalDeviceShaderCorePropertiesAMD *amd = &profile->amd_cores;
    out->cores =
        STENO_MAX(profile->nvidia_cores.shaderSMCount,
                  amd->shaderEngineCount * amd->shaderArraysPerEngineCount * amd->computeUnitsPerShaderArray);
    out->timestamp_period = limits->timestampPeriod;
    out->shared_bytes = limits->maxComputeSharedMemorySize;
    out->max_threads = STENO_MIN(limits->maxComputeWorkGroupInvocations, limits->maxComputeWorkGroupSize[0]);
    out->storage_bindings = limits->maxPerStageDescriptorStorageBuffers;
    out->max_binding_bytes = limits->maxStorageBufferRange;
    out->max_allocation_bytes = profile->allocation.maxMemoryAllocationSize;
    out->binding_alignment =
        STENO_MAX(limits->minStorageBufferOffsetAlignment, limits->minUniformBufferOffsetAlignment);
}

/* Takes a family without graphics if there is one: long work there does not hold up the desktop. */
static int choose_queue_family(const steno_vulkan_profile *profile)
{
    int chosen = -1;
    for (uint32_t i = 0; i < profile->queue_family_count; i++) {
        const VkQueueFlags flags = profile->queue_families[i].queueFlags;
        if (!(flags & VK_QUEUE_COMPUTE_BIT))
            continue;
        if (!(flags & VK_QUEUE_GRAPHICS_BIT))
            return (int)i;
        if (chosen < 0)
            chosen = (int)i;
    }
    return chosen;
}

static void take_memory(steno_vulkan_capabilities *out, const steno_vulkan_profile *profile)
{
    out->memory.memoryTypeCount = profile->memory_type_count;
    memcpy(out->memory.memoryTypes, profile->memory_types, sizeof profile->memory_types);
    out->memory.memoryHeapCount = profile->heap_count;
    for (uint32_t i = 0; i < profile->heap_count; i++) {
        const steno_vulkan_profile_heap *heap = &profile->heaps[i];
        out->memory.memoryHeaps[i] = (VkMemoryHeap){heap->size, heap->flags};
        out->free_bytes[i] = heap->budget - STENO_MIN(heap->budget, heap->usage);
    }
}

static void take_features(steno_vulkan_capabilities *out, const steno_vulkan_profile *profile)
{
    const bool has_12 = out->api_version >= VK_API_VERSION_1_2,
               has_13 = out->api_version >= VK_API_VERSION_1_3;
    out->half_arithmetic = has_12 && profile->core12.shaderFloat16;
    out->memory_model = has_12 && profile->core12.vulkanMemoryModel;
    out->cooperative_matrices = has_13 && profile->matrices.cooperativeMatrix &&
                                steno_vulkan_profile_lists(profile, VK_KHR_COOPERATIVE_MATRIX_EXTENSION_NAME);
    out->matrix_reductions = profile->nvidia_matrices.cooperativeMatrixReductions &&
                             steno_vulkan_profile_lists(profile, VK_NV_COOPERATIVE_MATRIX_2_EXTENSION_NAME);
    const VkSubgroupFeatureFlags exchanges = VK_SUBGROUP_FEATURE_VOTE_BIT | VK_SUBGROUP_FEATURE_SHUFFLE_BIT;
    out->subgroup_exchanges = (profile->subgroups.supportedOperations & exchanges) == exchanges;
    out->fixed_subgroups = has_13 && profile->core13.subgroupSizeControl &&
                           profile->core13.computeFullSubgroups &&
                           (profile->subgroup_sizes.requiredSubgroupSizeStages & VK_SHADER_STAGE_COMPUTE_BIT);
    out->min_lanes = profile->subgroup_sizes.minSubgroupSize;
    out->max_lanes = profile->subgroup_sizes.maxSubgroupSize;
}

static bool multiplies_halves(const VkCooperativeMatrixPropertiesKHR *shape)
{
    return shape->scope == VK_SCOPE_SUBGROUP_KHR && !shape->saturatingAccumulation &&
           shape->AType == VK_COMPONENT_TYPE_FLOAT16_KHR && shape->BType == VK_COMPONENT_TYPE_FLOAT16_KHR &&
           shape->CType == shape->ResultType &&
           (shape->CType == VK_COMPONENT_TYPE_FLOAT16_KHR || shape->CType == VK_COMPONENT_TYPE_FLOAT32_KHR);
}

/* Shapes of other types are passed over: drivers list some whose extensions they do not offer. */
static void take_tiles(steno_vulkan_capabilities *out, const steno_vulkan_profile *profile)
{
    for (uint32_t i = 0; i < profile->shape_count && out->tile_count < STENO_VULKAN_MAX_TILES; i++) {
        const VkCooperativeMatrixPropertiesKHR *shape = &profile->shapes[i];
        if (multiplies_halves(shape))
            out->tiles[out->tile_count++] = (steno_vulkan_tile){
                shape->MSize, shape->NSize, shape->KSize, shape->CType == VK_COMPONENT_TYPE_FLOAT16_KHR};
    }
}

steno_vulkan_capabilities steno_vulkan_capabilities_of(const steno_vulkan_profile *profile,
                                                       uint32_t loader_version)
{
    steno_vulkan_capabilities out = {.api_version = STENO_MIN(profile->properties.apiVersion, loader_version),
                                     .queue_family = choose_queue_family(profile)};
    if (out.queue_family >= 0)
        out.timestamp_bits = profile->queue_families[out.queue_family].timestampValidBits;
    take_identity(&out, profile);
    take_limits(&out, profile);
    take_memory(&out, profile);
    take_features(&out, profile);
    take_tiles(&out, profile);
    return out;
}

void steno_vulkan_query(steno_vulkan_capabilities *capabilities, const steno_vulkan_api *api,
                        VkPhysicalDevice device, uint32_t loader_version)
{
    steno_vulkan_profile profile;
    steno_vulkan_profile_query(&profile, api, device, loader_version);
    *capabilities = steno_vulkan_capabilities_of(&profile, loader_version);
    steno_vulkan_profile_free(&profile);
}
