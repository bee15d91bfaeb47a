#include "compute/vulkan/queue.h"

steno_status steno_vulkan_fence_create(steno_vulkan_device *device, steno_vulkan_fence *fence,
                                       steno_error *error)
{
    const VkFenceCreateInfo info = {.sType = VK_STRUCTURE_TYPE_FENCE_CREATE_INFO};
    return STENO_VULKAN_CREATE(device, error, vkCreateFence, &info, &fence->handle);
}

steno_status steno_vulkan_device_status(steno_vulkan_device *device, steno_error *error)
{
    steno_mutex_lock(&device->queue_lock);
    const steno_status status = steno_error_pass(error, &device->loss);
    steno_mutex_unlock(&device->queue_lock);
    return status;
}

steno_status steno_vulkan_submit(steno_vulkan_device *device, const VkCommandBuffer *commands, uint32_t count,
                                 steno_vulkan_fence *fence, steno_error *error)
{
    const VkSubmitInfo info = {
        .sType = VK_STRUCTURE_TYPE_SUBMIT_INFO, .commandBufferCount = count, .pCommandBuffers = commands};
    steno_error *loss = &device->loss;
    steno_mutex_lock(&device->queue_lock);
    if (loss->status == STENO_OK &&
        STENO_VULKAN_CALL(device, loss, vkResetFences, device->handle, 1, &fence->handle) == STENO_OK)
        fence->pending = STENO_VULKAN_CALL(device, loss, vkQueueSubmit, device->queue, 1, &info,
                                           fence->handle) == STENO_OK;
    const steno_status status = steno_error_pass(error, &device->loss);
    steno_mutex_unlock(&device->queue_lock);
    return status;
}

static VkResult sleep_on(const steno_vulkan_device *device, const steno_vulkan_fence *fence, double seconds)
{
    return device->api.vkWaitForFences(device->handle, 1, &fence->handle, VK_TRUE, (uint64_t)(seconds * 1e9));
}

steno_status steno_vulkan_wait(steno_vulkan_device *device, steno_vulkan_fence *fence, double poll_seconds,
                               steno_error *error)
{
    if (!fence->pending)
        return STENO_OK;
    VkResult result = VK_NOT_READY;
    for (const double end = steno_clock() + poll_seconds; result == VK_NOT_READY && steno_clock() < end;)
        result = device->api.vkGetFenceStatus(device->handle, fence->handle);
    const char *call = result == VK_NOT_READY ? "vkWaitForFences" : "vkGetFenceStatus";
    if (result == VK_NOT_READY)
        result = sleep_on(device, fence, device->plan.timeout);
    fence->pending = result != VK_SUCCESS;
    if (result == VK_SUCCESS)
        return STENO_OK;

    steno_mutex_lock(&device->queue_lock);
    (void)steno_vulkan_check(device, result, call, NULL, &device->loss);
    const steno_status status = steno_error_pass(error, &device->loss);
    steno_mutex_unlock(&device->queue_lock);
    return status;
}

bool steno_vulkan_fence_retire(steno_vulkan_device *device, steno_vulkan_fence *fence)
{
    VkResult result = fence->pending ? sleep_on(device, fence, device->plan.timeout / 10) : VK_SUCCESS;
    if (result == VK_ERROR_OUT_OF_HOST_MEMORY || result == VK_ERROR_OUT_OF_DEVICE_MEMORY)
        result = sleep_on(device, fence, device->plan.timeout / 10); /* that says nothing of the work */
    /* A lost device runs nothing any more. */
    if (result == VK_SUCCESS || result == VK_ERROR_DEVICE_LOST) {
        device->api.vkDestroyFence(device->handle, fence->handle, NULL);
        return true;
    }
    steno_mutex_lock(&device->queue_lock);
    device->hung = true;
    if (device->loss.status == STENO_OK)
        (void)steno_vulkan_check(device, result, "vkWaitForFences", NULL, &device->loss);
    steno_mutex_unlock(&device->queue_lock);
    return false;
}

steno_status steno_vulkan_command_pool_create(steno_vulkan_device *device, VkCommandPool *pool,
                                              steno_error *error)
{
    const VkCommandPoolCreateInfo info = {.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
                                          .flags = VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT,
                                          .queueFamilyIndex = (uint32_t)device->capabilities.queue_family};
    return STENO_VULKAN_CREATE(device, error, vkCreateCommandPool, &info, pool);
}

steno_status steno_vulkan_commands_create(steno_vulkan_device *device, VkCommandPool pool,
                                          VkCommandBuffer *commands, steno_error *error)
{
    const VkCommandBufferAllocateInfo info = {.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
                                              .commandPool = pool,
                                              .level = VK_COMMAND_BUFFER_LEVEL_PRIMARY,
                                              .commandBufferCount = 1};
    return STENO_VULKAN_CALL(device, error, vkAllocateCommandBuffers, device->handle, &info, commands);
}

steno_status steno_vulkan_commands_begin(steno_vulkan_device *device, VkCommandBuffer commands,
                                         steno_error *error)
{
    const VkCommandBufferBeginInfo info = {.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO};
    return STENO_VULKAN_CALL(device, error, vkBeginCommandBuffer, commands, &info);
}

/* The flags of those in `who`, joined. */
static VkFlags flags_of(unsigned who, VkFlags shaders, VkFlags copies, VkFlags host)
{
    return (who & STENO_VULKAN_SHADERS ? shaders : 0) | (who & STENO_VULKAN_COPIES ? copies : 0) |
           (who & STENO_VULKAN_HOST ? host : 0);
}

static VkPipelineStageFlags stages_of(unsigned who)
{
    return flags_of(who, VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT, VK_PIPELINE_STAGE_TRANSFER_BIT,
                    VK_PIPELINE_STAGE_HOST_BIT);
}

void steno_vulkan_barrier(const steno_vulkan_device *device, VkCommandBuffer commands, unsigned before,
                          unsigned after)
{
    /* Only a run's first dispatches write the uniform buffer, and the barrier after them also covers copies.
     */
    const VkFlags uniforms = before & STENO_VULKAN_COPIES ? VK_ACCESS_UNIFORM_READ_BIT : 0;
    const VkMemoryBarrier barrier = {
        .sType = VK_STRUCTURE_TYPE_MEMORY_BARRIER,
        .srcAccessMask = flags_of(before, VK_ACCESS_SHADER_WRITE_BIT, VK_ACCESS_TRANSFER_WRITE_BIT, 0),
        .dstAccessMask =
            flags_of(after, VK_ACCESS_SHADER_READ_BIT | VK_ACCESS_SHADER_WRITE_BIT | uniforms,
                     VK_ACCESS_TRANSFER_READ_BIT | VK_ACCESS_TRANSFER_WRITE_BIT, VK_ACCESS_HOST_READ_BIT)};
    device->api.vkCmdPipelineBarrier(commands, stages_of(before), stages_of(after), 0, 1, &barrier, 0, NULL,
                                     0, NULL);
}
