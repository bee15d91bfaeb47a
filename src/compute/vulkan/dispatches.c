#include "compute/vulkan/dispatches.h"

#include <stdlib.h>

void steno_vulkan_add(steno_vulkan_dispatches *out, const steno_vulkan_dispatch *dispatch)
{
    if (out->error.status != STENO_OK)
        return;
    if (STENO_MAX(dispatch->grid[0], STENO_MAX(dispatch->grid[1], dispatch->grid[2])) >
        STENO_VULKAN_MAX_GRID) {
        steno_error_set(&out->error, STENO_ERROR_UNSUPPORTED, "a batch of %d is too large for a GPU",
                        out->limit);
        return;
    }
    steno_vulkan_dispatch added = *dispatch;
    added.count = out->count;
    added.waits = out->must_wait || (added.fills_scratch && out->scratch_busy);
    out->must_wait = added.fills_scratch;
    out->scratch_busy = added.fills_scratch || added.reads_scratch || (out->scratch_busy && !added.waits);
    if (!STENO_ARRAY_PUSH(&out->list, added))
        (void)STENO_FAIL_MEMORY(&out->error);
}

static void note_input(steno_vulkan_dispatches *out, const steno_buffer *head, size_t elements)
{
    const steno_vulkan_input input = {steno_vulkan_buffer_of(head),
                                      STENO_MIN(elements, head->elements) * steno_element_size(head->type)};
    if (head->use != STENO_BUFFER_INPUT || input.size == 0)
        return;
    for (size_t i = 0; i < out->inputs.count; i++)
        if (out->inputs.items[i].buffer == input.buffer)
            return;
    if (!STENO_ARRAY_PUSH(&out->inputs, input))
        (void)STENO_FAIL_MEMORY(&out->error);
}

void steno_vulkan_bind(steno_vulkan_dispatches *out, steno_vulkan_dispatch *dispatch, int binding,
                       const steno_buffer *buffer)
{
    if (!buffer)
        return;
    dispatch->bindings[binding] = steno_vulkan_buffer_of(buffer)->bound;
    note_input(out, buffer, buffer->elements);
}

shader_view steno_vulkan_bind_view(steno_vulkan_dispatches *out, steno_vulkan_dispatch *dispatch, int binding,
                                   steno_view view)
{
    if (!view.buffer)
        return (shader_view){0};
    steno_vulkan_bind(out, dispatch, binding, view.buffer);
    steno_vulkan_bind(out, dispatch, binding + 1, view.index);
    return (shader_view){(uint32_t)(view.offset / 8), (uint32_t)view.stride / 8,
                         steno_vulkan_view_flags(view.buffer->type) | (view.index ? VIEW_INDEXED : 0)};
}

/* Dispatches that were made earlier keep the smaller region that they have bound. */
steno_vulkan_region steno_vulkan_scratch(steno_vulkan_dispatches *out, uint64_t size)
{
    steno_vulkan_backend *backend = out->backend;
    if (size > backend->scratch.size && out->error.status == STENO_OK)
        (void)steno_vulkan_heap_take(backend->device, &backend->device_heap, size, &backend->scratch,
                                     &out->error);
    return backend->scratch;
}

steno_vulkan_region steno_vulkan_arrivals(steno_vulkan_dispatches *out, uint32_t count)
{
    steno_vulkan_backend *backend = out->backend;
    const uint64_t size = count * sizeof(uint32_t);
    if (size > backend->arrivals.size && out->error.status == STENO_OK &&
        steno_vulkan_heap_take(backend->device, &backend->device_heap, size, &backend->arrivals,
                               &out->error) == STENO_OK)
        (void)steno_vulkan_clear(&backend->staging, &backend->arrivals, &out->error);
    return backend->arrivals;
}

int steno_vulkan_pieces(const steno_vulkan_dispatches *out, double work)
{
    return 1 + (int)(work / (out->backend->device->plan.assumed_speed * STENO_SLICE_SECONDS));
}

steno_vulkan_kernel steno_vulkan_cooperative_kernel(const steno_vulkan_plan *plan, uint32_t shader,
                                                    steno_vulkan_block block, uint32_t subgroups)
{
    return (steno_vulkan_kernel){.shader = shader,
                                 .threads = subgroups * plan->lanes,
                                 .lanes = plan->lanes,
                                 .tile_rows = plan->tile.rows,
                                 .tile_columns = plan->tile.columns,
                                 .tile_depth = plan->tile.depth,
                                 .block = block,
                                 .lockstep = plan->lockstep};
}

static void lower_op(steno_vulkan_dispatches *out, const steno_op *op)
{
    switch (op->kind) {
    case STENO_OP_LINEAR:
        steno_vulkan_lower_linear(out, &op->linear);
        break;
    case STENO_OP_NORM:
        steno_vulkan_lower_norm(out, &op->norm);
        break;
    case STENO_OP_CONVOLVE:
        steno_vulkan_lower_convolve(out, &op->convolve);
        break;
    case STENO_OP_SUBSAMPLE:
        steno_vulkan_lower_subsample(out, &op->subsample);
        break;
    case STENO_OP_ATTENTION:
        steno_vulkan_lower_attention(out, &op->attention);
        break;
    case STENO_OP_STORE:
        steno_vulkan_lower_store(out, &op->store);
        break;
    case STENO_OP_SCORES:
        steno_vulkan_lower_scores(out, &op->scores);
        break;
    case STENO_OP_SELECT:
        steno_vulkan_lower_select(out, &op->select);
        break;
    }
}

steno_vulkan_dispatches steno_vulkan_lower(steno_vulkan_backend *backend, const steno_plan *plan)
{
    steno_vulkan_dispatches out = {.backend = backend, .limits = plan->limits};
    const steno_view large = plan->large_input;
    if (large.buffer)
        note_input(&out, large.buffer, large.offset + (size_t)plan->large_input_rows * (size_t)large.stride);
    for (size_t i = 0; i < plan->ops.count; i++) {
        const steno_op *op = &plan->ops.items[i];
        out.count = op->count;
        out.limit = plan->limits.of[op->count];
        out.must_wait = op->waits;
        lower_op(&out, op);
    }
    return out;
}

void steno_vulkan_dispatches_free(steno_vulkan_dispatches *dispatches)
{
    free(dispatches->list.items);
    free(dispatches->inputs.items);
}
