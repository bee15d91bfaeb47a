#include "compute/vulkan/layer/layer.h"

static const char *const tier_names[] = {
    [LAYER_COPIES] = "copies", [LAYER_PLAIN] = "plain", [LAYER_COOPERATIVE] = "cooperative"};

/* ---- Pipelines ------------------------------------------------------------------------------------- */

/* SPIR-V has a header of five words, and then the capabilities that it needs. */
static layer_tier tier_of_code(const uint32_t *words, size_t count)
{
    enum { CAPABILITY = 2 << 16 | 17, COOPERATIVE_MATRIX = 6022 };
    for (size_t i = 5; i + 1 < count && words[i] == CAPABILITY; i += 2)
        if (words[i + 1] == COOPERATIVE_MATRIX)
            return LAYER_COOPERATIVE;
    return LAYER_PLAIN;
}

static VkResult played_vkCreateShaderModule(VkDevice handle, const VkShaderModuleCreateInfo *info,
                                            layer_allocator allocator, VkShaderModule *created)
{
    layer_device *device = layer_device_of(handle);
    const layer_tier tier = tier_of_code(info->pCode, info->codeSize / sizeof *info->pCode);
    LAYER_TRY(layer_admit(device, "vkCreateShaderModule", tier_names[tier]));
    if (tier == LAYER_COOPERATIVE && !device->gpu->profile.matrices.cooperativeMatrix)
        return layer_reject(VK_ERROR_FEATURE_NOT_PRESENT, "a shader with cooperative matrices");
    LAYER_TRY(LAYER_NEXT(device, vkCreateShaderModule)(handle, info, allocator, created));
    layer_remember(device, (layer_object){.handle = *created, .tier = tier});
    return VK_SUCCESS;
}

static VkResult played_vkCreatePipelineLayout(VkDevice handle, const VkPipelineLayoutCreateInfo *info,
                                              layer_allocator allocator, VkPipelineLayout *created)
{
    layer_device *device = layer_device_of(handle);
    LAYER_TRY(layer_admit(device, "vkCreatePipelineLayout", ""));
    for (uint32_t i = 0; i < info->pushConstantRangeCount; i++)
        if (info->pPushConstantRanges[i].offset + info->pPushConstantRanges[i].size >
            device->gpu->profile.properties.limits.maxPushConstantsSize)
            return layer_reject(VK_ERROR_UNKNOWN, "push constants past maxPushConstantsSize");
    return LAYER_NEXT(device, vkCreatePipelineLayout)(handle, info, allocator, created);
}

/* Whatever size of subgroup is required, lavapipe's is the one that runs. */
static VkResult create_pipeline(layer_device *device, VkPipelineCache cache, VkComputePipelineCreateInfo info,
                                layer_allocator allocator, VkPipeline *created)
{
    const steno_vulkan_profile *profile = &device->gpu->profile;
    const layer_tier tier = layer_recall(device, info.stage.module).tier;
    LAYER_TRY(layer_admit(device, "vkCreateComputePipelines", tier_names[tier]));
    const VkPipelineShaderStageRequiredSubgroupSizeCreateInfo *asked = info.stage.pNext;
    VkPipelineShaderStageRequiredSubgroupSizeCreateInfo real;
    if (asked && asked->sType == VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_REQUIRED_SUBGROUP_SIZE_CREATE_INFO) {
        if (!profile->core13.subgroupSizeControl ||
            asked->requiredSubgroupSize < profile->subgroup_sizes.minSubgroupSize ||
            asked->requiredSubgroupSize > profile->subgroup_sizes.maxSubgroupSize)
            return layer_reject(VK_ERROR_UNKNOWN, "subgroups of %u", (unsigned)asked->requiredSubgroupSize);
        real = *asked;
        real.requiredSubgroupSize = device->gpu->instance->real_lanes;
        info.stage.pNext = &real;
    }
    LAYER_TRY(
        LAYER_NEXT(device, vkCreateComputePipelines)(device->handle, cache, 1, &info, allocator, created));
    layer_remember(device, (layer_object){.handle = *created, .tier = tier});
    return VK_SUCCESS;
}

static VkResult played_vkCreateComputePipelines(VkDevice handle, VkPipelineCache cache, uint32_t count,
                                                const VkComputePipelineCreateInfo *infos,
                                                layer_allocator allocator, VkPipeline *created)
{
    for (uint32_t i = 0; i < count; i++)
        created[i] = VK_NULL_HANDLE;
    for (uint32_t i = 0; i < count; i++)
        LAYER_TRY(create_pipeline(layer_device_of(handle), cache, infos[i], allocator, &created[i]));
    return VK_SUCCESS;
}

/* ---- Commands. Every played family of queues is lavapipe's one. ------------------------------------ */

static void played_vkGetDeviceQueue(VkDevice handle, uint32_t family, uint32_t index, VkQueue *queue)
{
    (void)family;
    LAYER_NEXT(layer_device_of(handle), vkGetDeviceQueue)(handle, 0, index, queue);
}

static VkResult played_vkCreateCommandPool(VkDevice handle, const VkCommandPoolCreateInfo *asked,
                                           layer_allocator allocator, VkCommandPool *created)
{
    layer_device *device = layer_device_of(handle);
    LAYER_TRY(layer_admit(device, "vkCreateCommandPool", ""));
    VkCommandPoolCreateInfo info = *asked;
    info.queueFamilyIndex = 0;
    return LAYER_NEXT(device, vkCreateCommandPool)(handle, &info, allocator, created);
}

static VkResult played_vkBeginCommandBuffer(VkCommandBuffer commands, const VkCommandBufferBeginInfo *info)
{
    layer_device *device = layer_device_of(commands);
    LAYER_TRY(layer_admit(device, "vkBeginCommandBuffer", ""));
    layer_remember(device, (layer_object){.handle = commands, .tier = LAYER_COPIES});
    return LAYER_NEXT(device, vkBeginCommandBuffer)(commands, info);
}

static void played_vkCmdBindPipeline(VkCommandBuffer commands, VkPipelineBindPoint point, VkPipeline pipeline)
{
    layer_device *device = layer_device_of(commands);
    const layer_tier before = layer_recall(device, commands).tier,
                     bound = layer_recall(device, pipeline).tier;
    layer_remember(device, (layer_object){.handle = commands, .tier = STENO_MAX(before, bound)});
    LAYER_NEXT(device, vkCmdBindPipeline)(commands, point, pipeline);
}

static void played_vkCmdDispatch(VkCommandBuffer commands, uint32_t x, uint32_t y, uint32_t z)
{
    const layer_device *device = layer_device_of(commands);
    const uint32_t *most = device->gpu->profile.properties.limits.maxComputeWorkGroupCount;
    if (x > most[0] || y > most[1] || z > most[2])
        layer_reject(VK_SUCCESS, "a dispatch of %u by %u by %u workgroups", (unsigned)x, (unsigned)y,
                     (unsigned)z);
    LAYER_NEXT(device, vkCmdDispatch)(commands, x, y, z);
}

/* ---- Submissions ----------------------------------------------------------------------------------- */

static layer_tier tier_of_work(layer_device *device, uint32_t count, const VkSubmitInfo *infos)
{
    layer_tier highest = LAYER_COPIES;
    for (uint32_t i = 0; i < count; i++) {
        for (uint32_t j = 0; j < infos[i].commandBufferCount; j++) {
            const layer_tier tier = layer_recall(device, infos[i].pCommandBuffers[j]).tier;
            highest = STENO_MAX(highest, tier);
        }
    }
    return highest;
}

static VkResult played_vkQueueSubmit(VkQueue queue, uint32_t count, const VkSubmitInfo *infos, VkFence fence)
{
    layer_device *device = layer_device_of(queue);
    if (device->lost)
        return layer_reject(VK_ERROR_DEVICE_LOST, "work for a device that was reported lost");
    const layer_effect effect =
        layer_meet("vkQueueSubmit", device->gpu->id, tier_names[tier_of_work(device, count, infos)]);
    LAYER_TRY(layer_suffer(device, effect));
    steno_mutex_lock(&device->queue_lock);
    const VkResult result =
        device->lost ? VK_ERROR_DEVICE_LOST : LAYER_NEXT(device, vkQueueSubmit)(queue, count, infos, fence);
    if (effect == LAYER_SPOIL && LAYER_NEXT(device, vkQueueWaitIdle)(queue) == VK_SUCCESS)
        layer_spoil_outputs(device);
    steno_mutex_unlock(&device->queue_lock);
    return result;
}

static VkResult played_vkGetFenceStatus(VkDevice handle, VkFence fence)
{
    layer_device *device = layer_device_of(handle);
    LAYER_TRY(layer_admit(device, "vkGetFenceStatus", ""));
    return device->lost   ? VK_ERROR_DEVICE_LOST
           : device->hung ? VK_NOT_READY
                          : LAYER_NEXT(device, vkGetFenceStatus)(handle, fence);
}

/* Lavapipe is far slower than what it plays, so only a hung device lets a wait run out, and it does so at
 * once. */
static VkResult played_vkWaitForFences(VkDevice handle, uint32_t count, const VkFence *fences, VkBool32 all,
                                       uint64_t timeout)
{
    layer_device *device = layer_device_of(handle);
    LAYER_TRY(layer_admit(device, "vkWaitForFences", ""));
    if (device->lost)
        return VK_ERROR_DEVICE_LOST;
    const VkResult result =
        LAYER_NEXT(device, vkWaitForFences)(handle, count, fences, all, timeout ? UINT64_MAX : 0);
    return device->hung ? VK_TIMEOUT : result;
}

/* ---- Calls that are only logged, and can be made to fail ------------------------------------------- */

#define CREATION(X, object)                                                                                  \
    X(vkCreate##object, (VkDevice a, const Vk##object##CreateInfo *b, layer_allocator c, Vk##object *d),     \
      (a, b, c, d))

/* clang-format off */
#define OTHER_CALLS(X) \
    CREATION(X, Buffer) \
    CREATION(X, DescriptorPool) \
    CREATION(X, DescriptorSetLayout) \
    CREATION(X, Fence) \
    CREATION(X, PipelineCache) \
    CREATION(X, QueryPool) \
    X(vkAllocateCommandBuffers, (VkDevice a, const VkCommandBufferAllocateInfo *b, VkCommandBuffer *c), (a, b, c)) \
    X(vkAllocateDescriptorSets, (VkDevice a, const VkDescriptorSetAllocateInfo *b, VkDescriptorSet *c), (a, b, c)) \
    X(vkEndCommandBuffer, (VkCommandBuffer a), (a)) \
    X(vkGetPipelineCacheData, (VkDevice a, VkPipelineCache b, size_t *c, void *d), (a, b, c, d)) \
    X(vkGetQueryPoolResults, (VkDevice a, VkQueryPool b, uint32_t c, uint32_t d, size_t e, void *f, VkDeviceSize g, \
      VkFlags h), (a, b, c, d, e, f, g, h)) \
    X(vkResetFences, (VkDevice a, uint32_t b, const VkFence *c), (a, b, c))

#define DEFINE(call, parameters, arguments) \
    static VkResult played_##call parameters \
    { \
        layer_device *device = layer_device_of(a); \
        LAYER_TRY(layer_admit(device, #call, "")); \
        return LAYER_NEXT(device, call) arguments; \
    }
OTHER_CALLS(DEFINE)

#define LIST(call, parameters, arguments) LAYER_CALL(call)
const layer_call layer_work_calls[] = {
    LAYER_CALL(vkCreateShaderModule)
    LAYER_CALL(vkCreatePipelineLayout)
    LAYER_CALL(vkCreateComputePipelines)
    LAYER_CALL(vkGetDeviceQueue)
    LAYER_CALL(vkCreateCommandPool)
    LAYER_CALL(vkBeginCommandBuffer)
    LAYER_CALL(vkCmdBindPipeline)
    LAYER_CALL(vkCmdDispatch)
    LAYER_CALL(vkQueueSubmit)
    LAYER_CALL(vkGetFenceStatus)
    LAYER_CALL(vkWaitForFences)
    OTHER_CALLS(LIST)
    {0}};
/* clang-format on */
