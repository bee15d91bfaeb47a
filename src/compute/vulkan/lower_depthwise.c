/* Depthwise convolutions as dispatches. */
#include "compute/vulkan/dispatches.h"

static steno_vulkan_dispatch begin_depthwise(steno_vulkan_dispatches *out, uint32_t shader, steno_view in,
                                             const steno_buffer *sources, const steno_buffer *filter,
                                             steno_view result)
{
    steno_vulkan_dispatch dispatch = {.kernel = {.shader = shader, .threads = PLAIN_THREADS},
                                      .grid = {1, 1, 1}};
    const shader_view source = steno_vulkan_bind_view(out, &dispatch, BIND_IN, in);
    const shader_view target = steno_vulkan_bind_view(out, &dispatch, BIND_OUT, result);
    dispatch.parameters.depthwise = (shader_depthwise){.count = (uint32_t)out->count,
                                                       .source = source,
                                                       .target = target,
                                                       .channels = (uint32_t)result.columns / 8};
    steno_vulkan_bind(out, &dispatch, BIND_SOURCES, sources);
    steno_vulkan_bind(out, &dispatch, BIND_FILTER, filter);
    dispatch.work = 16.0 * STENO_VULKAN_WORK_PER_BYTE * out->limit * result.columns;
    return dispatch;
}

void steno_vulkan_lower_convolve(steno_vulkan_dispatches *out, const steno_convolve_op *op)
{
    steno_vulkan_dispatch dispatch =
        begin_depthwise(out, STENO_SHADER_CONVOLVE, op->in, op->sources, op->filter, op->out);
    dispatch.kernel.block.rows = (uint32_t)op->taps;
    dispatch.kernel.block.columns = STENO_ROUND_UP((uint32_t)op->out.columns, 8 * PLAIN_THREADS);
    dispatch.kernel.format = steno_vulkan_format_of(op->in.buffer->type);
    dispatch.kernel.norms = op->norm.gain != NULL;
    steno_vulkan_bind(out, &dispatch, BIND_GAIN, op->norm.gain);
    steno_vulkan_bind(out, &dispatch, BIND_SHIFT, op->norm.bias);
    dispatch.grid[0] = (uint32_t)out->limit;
    steno_vulkan_add(out, &dispatch);
}

void steno_vulkan_lower_subsample(steno_vulkan_dispatches *out, const steno_subsample_op *op)
{
    steno_vulkan_dispatch dispatch =
        begin_depthwise(out, STENO_SHADER_SUBSAMPLE, op->in, op->sources, op->filter, op->out);
    shader_depthwise *parameters = &dispatch.parameters.depthwise;
    parameters->in_bins = (uint32_t)op->in_bins;
    parameters->bins = (uint32_t)op->bins;
    parameters->padding = (uint32_t)op->padding;
    parameters->mels = op->expansion ? (uint32_t)op->in.columns : 0;
    steno_vulkan_bind(out, &dispatch, BIND_EXPANSION, op->expansion);
    dispatch.grid[0] = STENO_DIVIDE_UP(parameters->bins * parameters->channels, PLAIN_THREADS);
    dispatch.grid[1] = (uint32_t)(out->limit / op->bins);
    steno_vulkan_add(out, &dispatch);
}
