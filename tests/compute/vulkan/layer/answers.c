#include "compute/vulkan/layer/layer.h"

#include <stdio.h>
#include <string.h>

/* ---- Casting: what of a profile lavapipe can live up to -------------------------------------------- */

static void limit_features(steno_vulkan_profile *played, const steno_vulkan_profile *real)
{
    for (const steno_vulkan_section *section = steno_vulkan_profile_sections; section->key; section++) {
        if (strcmp(section->key, "features") != 0)
            continue;
        for (const steno_vulkan_field *field = section->fields; field->key; field++)
            *(VkBool32 *)((char *)played + field->offset) &=
                *(const VkBool32 *)((const char *)real + field->offset);
    }
}

static void limit_sizes(steno_vulkan_profile *played, const steno_vulkan_profile *real)
{
#define AT_MOST(member) played->member = STENO_MIN(played->member, real->member)
#define AT_LEAST(member) played->member = STENO_MAX(played->member, real->member)
    AT_MOST(properties.limits.maxComputeSharedMemorySize);
    AT_MOST(properties.limits.maxComputeWorkGroupInvocations);
    AT_MOST(properties.limits.maxPushConstantsSize);
    AT_MOST(properties.limits.maxPerStageDescriptorStorageBuffers);
    AT_MOST(properties.limits.maxStorageBufferRange);
    AT_MOST(properties.limits.maxUniformBufferRange);
    AT_MOST(allocation.maxMemoryAllocationSize);
    AT_LEAST(properties.limits.minStorageBufferOffsetAlignment);
    AT_LEAST(properties.limits.minUniformBufferOffsetAlignment);
}

/* Every shape keeps its types, so an entry that lavapipe cannot run stays in the list as bait. The driver's
 * id is lavapipe's because its cooperative kernels need a quirk that hangs on it. */
static void adopt_subgroups(steno_vulkan_profile *played, const steno_vulkan_profile *real)
{
    played->driver.driverID = real->driver.driverID;
    played->subgroups.subgroupSize = real->subgroups.subgroupSize;
    played->subgroup_sizes.minSubgroupSize = real->subgroup_sizes.minSubgroupSize;
    played->subgroup_sizes.maxSubgroupSize = real->subgroup_sizes.maxSubgroupSize;
    for (uint32_t i = 0; i < played->shape_count; i++) {
        played->shapes[i].MSize = real->shapes[0].MSize;
        played->shapes[i].NSize = real->shapes[0].NSize;
        played->shapes[i].KSize = real->shapes[0].KSize;
    }
}

static void cast(steno_vulkan_profile *played, const steno_vulkan_profile *real, bool lies, double speedup)
{
    limit_features(played, real);
    limit_sizes(played, real);
    played->properties.limits.timestampPeriod = (float)(real->properties.limits.timestampPeriod / speedup);
    if (!played->matrices.cooperativeMatrix)
        played->shape_count = 0;
    else if (!lies)
        adopt_subgroups(played, real);
}

void layer_cast(layer_instance *instance, const json_t *report, double speedup)
{
    steno_vulkan_profile real;
    steno_vulkan_profile_query(&real, &instance->next, instance->real, VK_API_VERSION_1_3);
    instance->real_lanes = real.subgroups.subgroupSize;
    const bool lies = json_is_true(json_object_get(report, "lies_about_subgroups"));
    for (uint32_t i = 0; i < LAYER_MAX_GPUS && profile_file_device(report, i); i++) {
        layer_gpu *gpu = &instance->gpus[instance->gpu_count++];
        /* The first has the real handle, with which even calls that the layer does not know work. */
        memcpy(&gpu->loader_data, instance->real, sizeof gpu->loader_data);
        gpu->handle = i == 0 ? instance->real : (VkPhysicalDevice)gpu;
        gpu->instance = instance;
        snprintf(gpu->id, sizeof gpu->id, "vulkan:%u", (unsigned)i);
        profile_file_read(&gpu->profile, profile_file_device(report, i));
        cast(&gpu->profile, &real, lies, speedup);
    }
    steno_vulkan_profile_free(&real);
}

/* ---- Answers --------------------------------------------------------------------------------------- */

/* Vulkan's way with lists. `head` bytes at the start of each item are the caller's. */
static VkResult answer_list(void *out, uint32_t *count, const void *items, uint32_t available, size_t size,
                            size_t head)
{
    *count = out ? STENO_MIN(*count, available) : available;
    for (size_t i = 0; out && i < *count; i++)
        memcpy((char *)out + i * size + head, (const char *)items + i * size + head, size - head);
    return *count < available ? VK_INCOMPLETE : VK_SUCCESS;
}

/* NULL, with a complaint, if a structure is none of the profile's or is newer than the device. */
static const steno_vulkan_profile_part *find_part(const layer_gpu *gpu, VkStructureType type)
{
    const steno_vulkan_profile_part *part = steno_vulkan_profile_parts;
    while (part->size && part->type != type)
        part++;
    if (part->size && steno_vulkan_profile_has(&gpu->profile, part, gpu->profile.properties.apiVersion))
        return part;
    layer_reject(VK_SUCCESS, "the structure of type %d, which the profile of %s does not hold", (int)type,
                 gpu->id);
    return NULL;
}

static void answer_chain(const layer_gpu *gpu, VkBaseOutStructure *link)
{
    for (; link; link = link->pNext) {
        const steno_vulkan_profile_part *part = find_part(gpu, link->sType);
        if (part)
            memcpy(link + 1, (const char *)&gpu->profile + part->offset + sizeof *link,
                   part->size - sizeof *link);
    }
}

static VkResult played_vkEnumeratePhysicalDevices(VkInstance handle, uint32_t *count, VkPhysicalDevice *out)
{
    LAYER_TRY(layer_suffer(NULL, layer_meet("vkEnumeratePhysicalDevices", "-", "")));
    const layer_instance *instance = layer_instance_of(handle);
    VkPhysicalDevice handles[LAYER_MAX_GPUS];
    for (uint32_t i = 0; i < LAYER_MAX_GPUS; i++)
        handles[i] = instance->gpus[i].handle;
    return answer_list(out, count, handles, instance->gpu_count, sizeof *handles, 0);
}

static VkResult played_vkEnumerateDeviceExtensionProperties(VkPhysicalDevice handle, const char *layer,
                                                            uint32_t *count, VkExtensionProperties *out)
{
    const layer_gpu *gpu = layer_gpu_of(handle);
    LAYER_TRY(layer_suffer(NULL, layer_meet("vkEnumerateDeviceExtensionProperties", gpu->id, "")));
    return answer_list(out, count, gpu->profile.extensions, layer ? 0 : gpu->profile.extension_count,
                       sizeof *out, 0);
}

static VkResult
played_vkGetPhysicalDeviceCooperativeMatrixPropertiesKHR(VkPhysicalDevice handle, uint32_t *count,
                                                         VkCooperativeMatrixPropertiesKHR *out)
{
    const layer_gpu *gpu = layer_gpu_of(handle);
    LAYER_TRY(
        layer_suffer(NULL, layer_meet("vkGetPhysicalDeviceCooperativeMatrixPropertiesKHR", gpu->id, "")));
    for (uint32_t i = 0; out && i < *count; i++)
        if (out[i].sType != VK_STRUCTURE_TYPE_COOPERATIVE_MATRIX_PROPERTIES_KHR)
            return layer_reject(VK_ERROR_UNKNOWN, "a list of shapes whose entries have no type");
    return answer_list(out, count, gpu->profile.shapes, gpu->profile.shape_count, sizeof *out,
                       sizeof(VkBaseOutStructure));
}

static void played_vkGetPhysicalDeviceProperties(VkPhysicalDevice handle, VkPhysicalDeviceProperties *out)
{
    const layer_gpu *gpu = layer_gpu_of(handle);
    layer_meet("vkGetPhysicalDeviceProperties", gpu->id, "");
    *out = gpu->profile.properties;
}

static void played_vkGetPhysicalDeviceProperties2(VkPhysicalDevice handle, VkPhysicalDeviceProperties2 *out)
{
    const layer_gpu *gpu = layer_gpu_of(handle);
    out->properties = gpu->profile.properties;
    answer_chain(gpu, out->pNext);
}

static void played_vkGetPhysicalDeviceFeatures2(VkPhysicalDevice handle, VkPhysicalDeviceFeatures2 *out)
{
    const layer_gpu *gpu = layer_gpu_of(handle);
    out->features = gpu->profile.core10;
    answer_chain(gpu, out->pNext);
}

static void played_vkGetPhysicalDeviceQueueFamilyProperties(VkPhysicalDevice handle, uint32_t *count,
                                                            VkQueueFamilyProperties *out)
{
    const steno_vulkan_profile *profile = &layer_gpu_of(handle)->profile;
    answer_list(out, count, profile->queue_families, profile->queue_family_count, sizeof *out, 0);
}

static void played_vkGetPhysicalDeviceMemoryProperties2(VkPhysicalDevice handle,
                                                        VkPhysicalDeviceMemoryProperties2 *out)
{
    layer_gpu *gpu = layer_gpu_of(handle);
    const steno_vulkan_profile *profile = &gpu->profile;
    VkPhysicalDeviceMemoryProperties *memory = &out->memoryProperties;
    VkPhysicalDeviceMemoryBudgetPropertiesEXT *budget = out->pNext;
    if (budget && !steno_vulkan_profile_lists(profile, VK_EXT_MEMORY_BUDGET_EXTENSION_NAME))
        layer_reject(VK_SUCCESS, "a question about budgets, which %s does not keep", gpu->id);
    memory->memoryTypeCount = profile->memory_type_count;
    memcpy(memory->memoryTypes, profile->memory_types, sizeof profile->memory_types);
    memory->memoryHeapCount = profile->heap_count;
    for (uint32_t i = 0; i < profile->heap_count; i++) {
        memory->memoryHeaps[i] = (VkMemoryHeap){profile->heaps[i].size, profile->heaps[i].flags};
        if (budget) {
            budget->heapBudget[i] = profile->heaps[i].budget;
            budget->heapUsage[i] = profile->heaps[i].usage + gpu->allocated[i];
        }
    }
}

/* clang-format off */
const layer_call layer_answer_calls[] = {
    LAYER_CALL(vkEnumeratePhysicalDevices)
    LAYER_CALL(vkEnumerateDeviceExtensionProperties)
    LAYER_CALL(vkGetPhysicalDeviceCooperativeMatrixPropertiesKHR)
    LAYER_CALL(vkGetPhysicalDeviceProperties)
    LAYER_CALL(vkGetPhysicalDeviceProperties2)
    LAYER_CALL(vkGetPhysicalDeviceFeatures2)
    LAYER_CALL(vkGetPhysicalDeviceQueueFamilyProperties)
    LAYER_CALL(vkGetPhysicalDeviceMemoryProperties2)
    {0}};
/* clang-format on */

/* ---- What a device may be made with ---------------------------------------------------------------- */

static VkResult check_bits(const VkBool32 *asked, const VkBool32 *offered, size_t size, VkStructureType type)
{
    for (size_t i = 0; i < size / sizeof *asked; i++)
        if (asked[i] && !offered[i])
            return layer_reject(VK_ERROR_FEATURE_NOT_PRESENT, "feature %zu of the structure of type %d", i,
                                (int)type);
    return VK_SUCCESS;
}

static VkResult check_core10(const layer_gpu *gpu, const VkPhysicalDeviceFeatures *asked)
{
    return check_bits((const VkBool32 *)asked, (const VkBool32 *)&gpu->profile.core10, sizeof *asked,
                      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2);
}

/* Three of the structures have an odd number of bits, and so end in padding. */
static size_t padding_of(VkStructureType type)
{
    return type == VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES ||
                   type == VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_FEATURES ||
                   type == VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_COOPERATIVE_MATRIX_2_FEATURES_NV
               ? sizeof(void *) - sizeof(VkBool32)
               : 0;
}

static VkResult check_link(const layer_gpu *gpu, const VkBaseInStructure *link)
{
    if (link->sType == VK_STRUCTURE_TYPE_LOADER_DEVICE_CREATE_INFO)
        return VK_SUCCESS;
    if (link->sType == VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2)
        return check_core10(gpu, &((const VkPhysicalDeviceFeatures2 *)link)->features);
    const steno_vulkan_profile_part *part = find_part(gpu, link->sType);
    if (!part)
        return VK_ERROR_FEATURE_NOT_PRESENT;
    const char *offered = (const char *)&gpu->profile + part->offset + sizeof *link;
    return check_bits((const VkBool32 *)(link + 1), (const VkBool32 *)offered,
                      part->size - sizeof *link - padding_of(link->sType), link->sType);
}

VkResult layer_check_device(const layer_gpu *gpu, const VkDeviceCreateInfo *info)
{
    const steno_vulkan_profile *profile = &gpu->profile;
    for (uint32_t i = 0; i < info->enabledExtensionCount; i++)
        if (!steno_vulkan_profile_lists(profile, info->ppEnabledExtensionNames[i]))
            return layer_reject(VK_ERROR_EXTENSION_NOT_PRESENT, "the extension %s",
                                info->ppEnabledExtensionNames[i]);
    if (info->pEnabledFeatures)
        LAYER_TRY(check_core10(gpu, info->pEnabledFeatures));
    for (const VkBaseInStructure *link = info->pNext; link; link = link->pNext)
        LAYER_TRY(check_link(gpu, link));
    const VkDeviceQueueCreateInfo *queue = info->pQueueCreateInfos;
    if (info->queueCreateInfoCount != 1 || queue->queueCount != 1)
        return layer_reject(VK_ERROR_INITIALIZATION_FAILED, "more than the one queue that lavapipe has");
    if (queue->queueFamilyIndex >= profile->queue_family_count ||
        !(profile->queue_families[queue->queueFamilyIndex].queueFlags & VK_QUEUE_COMPUTE_BIT))
        return layer_reject(VK_ERROR_INITIALIZATION_FAILED, "a queue family that does not compute");
    return VK_SUCCESS;
}
