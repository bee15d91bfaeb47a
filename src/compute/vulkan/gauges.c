#include "compute/vulkan/gauges.h"

#include <string.h>

enum { COUNTED_SUBGROUPS = 4 };
enum { AT_START, AT_STOP, TIMESTAMPS };

steno_status steno_vulkan_gauges_open(steno_vulkan_gauges *gauges, steno_vulkan_device *device,
                                      steno_error *error)
{
    *gauges = (steno_vulkan_gauges){.device = device, .heap.mapped = true};
    const VkQueryPoolCreateInfo queries = {.sType = VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO,
                                           .queryType = VK_QUERY_TYPE_TIMESTAMP,
                                           .queryCount = TIMESTAMPS};
    if (device->capabilities.timestamp_bits > 0)
        STENO_TRY(STENO_VULKAN_CREATE(device, error, vkCreateQueryPool, &queries, &gauges->timestamps));
    STENO_TRY(steno_vulkan_command_pool_create(device, &gauges->command_pool, error));
    STENO_TRY(steno_vulkan_commands_create(device, gauges->command_pool, &gauges->commands, error));
    return steno_vulkan_fence_create(device, &gauges->fence, error);
}

void steno_vulkan_gauges_close(steno_vulkan_gauges *gauges)
{
    steno_vulkan_device *device = gauges->device;
    const bool idle = steno_vulkan_fence_retire(device, &gauges->fence);
    if (idle) {
        device->api.vkDestroyCommandPool(device->handle, gauges->command_pool, NULL);
        device->api.vkDestroyDescriptorPool(device->handle, gauges->descriptors, NULL);
        device->api.vkDestroyQueryPool(device->handle, gauges->timestamps, NULL);
    }
    steno_vulkan_heap_free(device, &gauges->heap, idle);
}

static steno_status run_commands(steno_vulkan_gauges *gauges, steno_error *error)
{
    STENO_TRY(STENO_VULKAN_CALL(gauges->device, error, vkEndCommandBuffer, gauges->commands));
    STENO_TRY(steno_vulkan_submit(gauges->device, &gauges->commands, 1, &gauges->fence, error));
    return steno_vulkan_wait(gauges->device, &gauges->fence, 0, error);
}

/* ---- Lanes ----------------------------------------------------------------------------------------- */

static steno_status bind_output(steno_vulkan_gauges *gauges, const steno_vulkan_region *out,
                                steno_error *error)
{
    steno_vulkan_device *device = gauges->device;
    VkDescriptorSet set;
    STENO_TRY(steno_vulkan_descriptor_pool_create(device, 1, &gauges->descriptors, error));
    STENO_TRY(steno_vulkan_descriptor_set_create(device, gauges->descriptors, &set, error));
    const VkDescriptorBufferInfo buffer = {out->buffer, out->offset, out->size};
    const VkWriteDescriptorSet write = {.sType = VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
                                        .dstSet = set,
                                        .dstBinding = BIND_OUT,
                                        .descriptorCount = 1,
                                        .descriptorType = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER,
                                        .pBufferInfo = &buffer};
    device->api.vkUpdateDescriptorSets(device->handle, 1, &write, 0, NULL);
    device->api.vkCmdBindDescriptorSets(gauges->commands, VK_PIPELINE_BIND_POINT_COMPUTE,
                                        device->pipelines.layout, 0, 1, &set, 0, NULL);
    return STENO_OK;
}

steno_status steno_vulkan_count_lanes(steno_vulkan_gauges *gauges, uint32_t *lanes, steno_error *error)
{
    steno_vulkan_device *device = gauges->device;
    const steno_vulkan_kernel kernel = {.shader = STENO_SHADER_LANES,
                                        .threads = COUNTED_SUBGROUPS * device->plan.lanes,
                                        .lanes = device->plan.lanes};
    steno_vulkan_pipeline pipeline = {.kernel = kernel};
    steno_vulkan_region out;
    STENO_TRY(steno_vulkan_pipelines_get(device, &pipeline, 1, 1, error));
    STENO_TRY(steno_vulkan_heap_take(device, &gauges->heap, kernel.threads * sizeof(uint32_t), &out, error));
    memset(out.host, 0, (size_t)out.size);

    STENO_TRY(steno_vulkan_commands_begin(device, gauges->commands, error));
    STENO_TRY(bind_output(gauges, &out, error));
    device->api.vkCmdBindPipeline(gauges->commands, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline.handle);
    device->api.vkCmdDispatch(gauges->commands, 1, 1, 1);
    steno_vulkan_barrier(device, gauges->commands, STENO_VULKAN_SHADERS, STENO_VULKAN_HOST);
    STENO_TRY(run_commands(gauges, error));

    uint32_t subgroups = 0;
    for (uint32_t i = 0; i < kernel.threads; i++)
        subgroups += ((const uint32_t *)out.host)[i] != 0;
    *lanes = subgroups ? kernel.threads / subgroups : 0;
    return STENO_OK;
}

/* ---- Time ------------------------------------------------------------------------------------------ */

static steno_status stamp(steno_vulkan_gauges *gauges, uint32_t which, steno_error *error)
{
    const steno_vulkan_api *api = &gauges->device->api;
    STENO_TRY(steno_vulkan_commands_begin(gauges->device, gauges->commands, error));
    api->vkCmdResetQueryPool(gauges->commands, gauges->timestamps, which, 1);
    api->vkCmdWriteTimestamp(gauges->commands, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, gauges->timestamps,
                             which);
    return run_commands(gauges, error);
}

steno_status steno_vulkan_stopwatch_start(steno_vulkan_gauges *gauges, steno_error *error)
{
    return gauges->timestamps ? stamp(gauges, AT_START, error) : STENO_OK;
}

steno_status steno_vulkan_stopwatch_stop(steno_vulkan_gauges *gauges, double *seconds, steno_error *error)
{
    const steno_vulkan_device *device = gauges->device;
    *seconds = 0;
    if (!gauges->timestamps)
        return STENO_OK;
    STENO_TRY(stamp(gauges, AT_STOP, error));
    /* The fence has been waited for; asking the query to wait as well would have no timeout. */
    uint64_t ticks[TIMESTAMPS];
    const VkResult result =
        device->api.vkGetQueryPoolResults(device->handle, gauges->timestamps, 0, TIMESTAMPS, sizeof ticks,
                                          ticks, sizeof *ticks, VK_QUERY_RESULT_64_BIT);
    if (result == VK_NOT_READY)
        return STENO_OK;
    STENO_TRY(steno_vulkan_check(device, result, "vkGetQueryPoolResults", NULL, error));
    const uint64_t valid = UINT64_MAX >> (64 - STENO_MIN(device->capabilities.timestamp_bits, 64));
    *seconds =
        (double)((ticks[AT_STOP] - ticks[AT_START]) & valid) * device->capabilities.timestamp_period / 1e9;
    return STENO_OK;
}
