/* Attention, stores and scores as dispatches. */
#include "compute/vulkan/dispatches.h"

/* Fewer keys than this are over sooner than their parts are merged. */
enum { MIN_SPLIT_KEYS = 512 };
enum { SINGLE_BATCH = 4 }; /* keys that each team of the kernel for one query asks for at once */

_Static_assert(sizeof(steno_group) == 5 * sizeof(uint32_t), "as in heads.glsl");

/* A workgroup for each head and group, with `rows` where the queries go. */
static steno_vulkan_dispatch begin_heads(steno_vulkan_dispatches *out, steno_groups groups, steno_view rows,
                                         int heads)
{
    steno_vulkan_dispatch dispatch = {
        .kernel = {.threads = PLAIN_THREADS, .head_size = (uint32_t)(rows.columns / heads)},
        .grid = {1, (uint32_t)heads, (uint32_t)out->limit}};
    const shader_view queries = steno_vulkan_bind_view(out, &dispatch, BIND_IN, rows);
    dispatch.parameters.heads = (shader_heads){.count = (uint32_t)out->count, .queries = queries};
    steno_vulkan_bind(out, &dispatch, BIND_GROUPS, groups.table);
    return dispatch;
}

/* Makes the dispatch address keys as a store lays them out, and gives the view of its keys or values. */
static shader_view address_store(const steno_vulkan_dispatches *out, steno_vulkan_dispatch *dispatch,
                                 const steno_kv_store *store)
{
    const steno_dtype type = out->backend->head.cache_type;
    const uint32_t octets = (uint32_t)store->head_size / 8;
    dispatch->parameters.heads.slot_rows = (uint32_t)(store->heads * store->max_keys);
    dispatch->parameters.heads.head_stride = (uint32_t)store->max_keys * octets;
    dispatch->kernel.format = steno_vulkan_format_of(type);
    return (shader_view){0, octets, steno_vulkan_view_flags(type)};
}

static void bind_store(const steno_vulkan_dispatches *out, steno_vulkan_dispatch *dispatch,
                       const steno_kv_store *store)
{
    dispatch->bindings[BIND_KEYS] = ((const steno_vulkan_store *)store)->keys;
    dispatch->bindings[BIND_VALUES] = ((const steno_vulkan_store *)store)->values;
    dispatch->parameters.heads.keys = dispatch->parameters.heads.values = address_store(out, dispatch, store);
}

static void bind_keys(steno_vulkan_dispatches *out, steno_vulkan_dispatch *dispatch,
                      const steno_attention_op *op)
{
    shader_heads *parameters = &dispatch->parameters.heads;
    parameters->keys = steno_vulkan_bind_view(out, dispatch, BIND_KEYS, op->keys);
    parameters->values =
        steno_vulkan_bind_view(out, dispatch, BIND_VALUES, steno_view_indexed(op->values, NULL));
    parameters->slot_rows = 1;
    parameters->head_stride = dispatch->kernel.head_size / 8;
    dispatch->kernel.format = steno_vulkan_format_of(op->keys.buffer->type);
}

static void bind_relative(steno_vulkan_dispatches *out, steno_vulkan_dispatch *dispatch,
                          const steno_relative *relative)
{
    dispatch->kernel.relative = relative->table.buffer != NULL;
    dispatch->parameters.heads.table = steno_vulkan_bind_view(out, dispatch, BIND_TABLE, relative->table);
    dispatch->parameters.heads.zero_row = (uint32_t)relative->zero_row;
    if (relative->table.buffer) {
        const size_t after_first =
            relative->table.buffer->elements - relative->table.offset - (size_t)relative->table.columns;
        dispatch->parameters.heads.table_rows = 1 + (uint32_t)(after_first / (size_t)relative->table.stride);
    }
    steno_vulkan_bind(out, dispatch, BIND_CONTENT_BIAS, relative->content_bias);
    steno_vulkan_bind(out, dispatch, BIND_POSITION_BIAS, relative->position_bias);
}

static bool splits_keys(const steno_attention_op *op)
{
    return op->groups.max_rows <= FEW_ROWS && op->groups.max_keys >= MIN_SPLIT_KEYS &&
           !op->relative.table.buffer;
}

/* Each head has a fixed number of workgroups, and the kernel shares them out among the groups that are live.
 */
static void lower_split(steno_vulkan_dispatches *out, steno_vulkan_dispatch *attention, steno_groups groups)
{
    shader_heads *parameters = &attention->parameters.heads;
    const uint32_t limit = (uint32_t)out->limit;
    const bool merges = attention->kernel.shader == STENO_SHADER_ATTENTION_NARROW_COOPERATIVE;
    /* The plain kernel's workgroups are lighter, so it takes more to fill the device. */
    const uint32_t workgroups = out->backend->device->plan.cores * (merges ? 4 : 11) / 2;
    const uint32_t most_splits = merges ? 6 : 12; /* Whisper's 1500 keys are 12 blocks */
    attention->kernel.splits =
        STENO_MIN(STENO_DIVIDE_UP((uint32_t)groups.max_keys, PLAIN_THREADS), most_splits);
    parameters->shares = STENO_CLAMP(workgroups / attention->grid[1], 2, limit * attention->kernel.splits);
    const uint64_t parts = (uint64_t)parameters->shares * attention->grid[1] * FEW_ROWS;
    attention->bindings[BIND_PARTS] =
        steno_vulkan_scratch(out, parts * (attention->kernel.head_size + 4) * sizeof(float));
    attention->grid[2] = STENO_MAX(limit, parameters->shares);
    attention->fills_scratch = true;
    if (merges) {
        attention->bindings[BIND_ARRIVALS] =
            steno_vulkan_arrivals(out, parameters->shares * attention->grid[1]);
        steno_vulkan_add(out, attention);
        return;
    }

    steno_vulkan_dispatch merge = *attention;
    merge.kernel = (steno_vulkan_kernel){.shader = STENO_SHADER_ATTENTION_MERGE,
                                         .threads = PLAIN_THREADS,
                                         .head_size = attention->kernel.head_size,
                                         .splits = attention->kernel.splits};
    merge.grid[2] = STENO_MIN(limit, parameters->shares / 2);
    merge.work = 0;
    merge.fills_scratch = false;
    merge.reads_scratch = true;
    steno_vulkan_add(out, attention);
    steno_vulkan_add(out, &merge);
}

/* Each of these gives a kernel whose block has a workgroup's queries as its rows. */
static steno_vulkan_kernel plain_kernel(const steno_attention_op *op, uint32_t head_size)
{
    steno_vulkan_kernel kernel = {.shader = STENO_SHADER_ATTENTION_FEW,
                                  .threads = PLAIN_THREADS,
                                  .block.rows = op->groups.max_rows == 1 ? 1 : FEW_ROWS};
    if (op->groups.max_rows > FEW_ROWS || op->relative.table.buffer) {
        kernel.shader = STENO_SHADER_ATTENTION_PLAIN;
        kernel.block.rows = PLAIN_THREADS / QUERY_THREADS(head_size);
    }
    return kernel;
}

/* While the device has room, more subgroups get through the keys in fewer turns. */
static steno_vulkan_kernel single_kernel(const steno_vulkan_plan *plan, uint32_t workgroups)
{
    const uint32_t deep = plan->attention.deep * (workgroups <= 4 * plan->cores ? 2 : 1);
    const steno_vulkan_block block = {.rows = 1, .deep = deep, .batch = SINGLE_BATCH};
    return steno_vulkan_cooperative_kernel(plan, STENO_SHADER_ATTENTION_SINGLE, block, deep);
}

/* Subgroups join their sums more cheaply than workgroups, so long keys get as many as there are desks for. */
static steno_vulkan_kernel narrow_kernel(const steno_vulkan_plan *plan, const steno_attention_op *op,
                                         uint32_t head_size)
{
    const uint32_t deep = plan->attention.deep * (splits_keys(op) && head_size <= 64 ? 2 : 1);
    const steno_vulkan_block block = {.rows = plan->tile.rows, .deep = deep, .batch = plan->attention.batch};
    return steno_vulkan_cooperative_kernel(plan, STENO_SHADER_ATTENTION_NARROW_COOPERATIVE, block, deep);
}

static steno_vulkan_kernel wide_kernel(const steno_vulkan_backend *backend, uint32_t head_size)
{
    const steno_vulkan_plan *plan = &backend->device->plan;
    steno_vulkan_block block = {
        .rows = plan->attention.rows, .columns = plan->attention.columns, .down = plan->attention.down};
    /* Large heads take twice the registers and shared memory. Weights on the desks need that memory too. */
    if (head_size > 64)
        block.rows = block.down * plan->tile.rows;
    if (head_size > 64 || !backend->fragments.direct_sums)
        block.columns = STENO_MIN(block.columns, 32);
    const uint32_t shader =
        plan->reduces ? STENO_SHADER_ATTENTION_REDUCING_COOPERATIVE : STENO_SHADER_ATTENTION_COOPERATIVE;
    steno_vulkan_kernel kernel = steno_vulkan_cooperative_kernel(plan, shader, block, block.down);
    kernel.direct = backend->fragments.direct_sums;
    return kernel;
}

static steno_vulkan_kernel cooperative_kernel(const steno_vulkan_dispatches *out,
                                              const steno_attention_op *op, uint32_t head_size)
{
    const steno_vulkan_plan *plan = &out->backend->device->plan;
    const bool relative = op->relative.table.buffer != NULL;
    if (op->groups.max_rows == 1 && !relative && !splits_keys(op) && plan->lanes % (head_size / 8) == 0)
        return single_kernel(plan, (uint32_t)(out->limit * op->heads));
    if (relative || op->keys.index || plan->attention.rows == 0 ||
        (uint32_t)op->groups.max_rows <= plan->tile.rows)
        return narrow_kernel(plan, op, head_size);
    return wide_kernel(out->backend, head_size);
}

static bool has_tiles_for(const steno_vulkan_backend *backend, const steno_vulkan_dispatch *attention)
{
    return backend->tier == STENO_VULKAN_COOPERATIVE && attention->kernel.format == WEIGHTS_F16 &&
           (!attention->kernel.relative || (attention->parameters.heads.table.flags & VIEW_HALF));
}

/* Keeps what binding the operands has found out about them. */
static void choose_kernel(const steno_vulkan_dispatches *out, steno_vulkan_dispatch *attention,
                          const steno_attention_op *op)
{
    const steno_vulkan_kernel bound = attention->kernel;
    steno_vulkan_kernel *kernel = &attention->kernel;
    *kernel = has_tiles_for(out->backend, attention) ? cooperative_kernel(out, op, bound.head_size)
                                                     : plain_kernel(op, bound.head_size);
    kernel->format = bound.format;
    kernel->head_size = bound.head_size;
    kernel->relative = bound.relative;
    kernel->splits = 1;
}

static void lower_by_heads(steno_vulkan_dispatches *out, steno_vulkan_dispatch *attention)
{
    const uint32_t heads = attention->grid[1];
    const uint32_t pieces = (uint32_t)steno_vulkan_pieces(out, attention->work);
    const uint32_t piece_heads = STENO_DIVIDE_UP(heads, pieces);
    const double head_work = attention->work / heads;
    for (uint32_t first = 0; first < heads; first += piece_heads) {
        attention->parameters.heads.first_head = first;
        attention->grid[1] = STENO_MIN(piece_heads, heads - first);
        attention->work = head_work * attention->grid[1];
        steno_vulkan_add(out, attention);
    }
}

void steno_vulkan_lower_attention(steno_vulkan_dispatches *out, const steno_attention_op *op)
{
    steno_vulkan_dispatch attention = begin_heads(out, op->groups, op->queries, op->heads);
    attention.parameters.heads.target = steno_vulkan_bind_view(out, &attention, BIND_OUT, op->out);
    attention.parameters.heads.scale = op->scale;
    if (op->store)
        bind_store(out, &attention, op->store);
    else
        bind_keys(out, &attention, op);
    bind_relative(out, &attention, &op->relative);
    attention.work = 4.0 * (op->groups.max_rows + STENO_VULKAN_WORK_PER_BYTE) * op->groups.max_keys *
                     op->queries.columns * out->limit;
    /* A written binding cannot be left empty. */
    attention.bindings[BIND_PARTS] = attention.bindings[BIND_ARRIVALS] = attention.bindings[BIND_OUT];

    choose_kernel(out, &attention, op);
    attention.grid[0] = STENO_DIVIDE_UP((uint32_t)op->groups.max_rows, attention.kernel.block.rows);
    if (splits_keys(op))
        lower_split(out, &attention, op->groups);
    else
        lower_by_heads(out, &attention);
}

static void lower_copy(steno_vulkan_dispatches *out, const steno_store_op *op, steno_view source,
                       steno_vulkan_region target)
{
    steno_vulkan_dispatch copy = begin_heads(out, op->groups, source, op->store->heads);
    copy.kernel.shader = STENO_SHADER_STORE;
    copy.parameters.heads.target = address_store(out, &copy, op->store);
    copy.bindings[BIND_OUT] = target;
    copy.grid[0] = STENO_DIVIDE_UP((uint32_t)op->groups.max_rows * copy.kernel.head_size / 8, PLAIN_THREADS);
    copy.work = 4.0 * STENO_VULKAN_WORK_PER_BYTE * op->groups.max_rows * source.columns * out->limit;
    steno_vulkan_add(out, &copy);
}

void steno_vulkan_lower_store(steno_vulkan_dispatches *out, const steno_store_op *op)
{
    const steno_vulkan_store *store = (const steno_vulkan_store *)op->store;
    lower_copy(out, op, op->keys, store->keys);
    lower_copy(out, op, op->values, store->values);
}

void steno_vulkan_lower_scores(steno_vulkan_dispatches *out, const steno_scores_op *op)
{
    steno_vulkan_dispatch scores = begin_heads(out, op->groups, op->queries, op->store->heads);
    scores.kernel.shader = STENO_SHADER_SCORES;
    bind_store(out, &scores, op->store);
    scores.parameters.heads.target = steno_vulkan_bind_view(out, &scores, BIND_OUT, op->out);
    scores.parameters.heads.first_head = (uint32_t)op->head;
    scores.parameters.heads.scale = op->scale;
    scores.grid[0] = STENO_DIVIDE_UP((uint32_t)op->groups.max_keys, PLAIN_THREADS);
    scores.grid[1] = 1;
    scores.work = 2.0 * (op->groups.max_rows + STENO_VULKAN_WORK_PER_BYTE) * op->groups.max_keys *
                  op->store->head_size * out->limit;
    steno_vulkan_add(out, &scores);
}
