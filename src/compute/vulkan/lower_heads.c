/* Attention, stores and scores as dispatches. */
#include "compute/vulkan/dispatches.h"

/* Fewer keys than this are over sooner than their parts are merged. */
enum { MIN_SPLIT_KEYS = 512 };

_Static_assert(sizeof(steno_group) == 5 * sizeof(uint32_t), "as in heads.glsl");

/* A workgroup for each head and group, with `rows` where the queries go. */
static steno_vulkan_dispatch begin_heads(steno_vulkan_dispatches *out, steno_groups groups, steno_view rows,
                                         int heads)
{
    steno_vulkan_dispatch dispatch = {
        .kernel = {.threads = PLAIN_THREADS, .head_size = (uint32_t)(rows.columns / heads)},
        .grid = {1, (uint32_t)heads, (uint32_t)out->limit}};
    const shader_view queries = steno_vulkan_bind_view(out, &dispatch, BIND_IN, rows);
    dispatch.parameters.heads =
        (shader_heads){.count = (uint32_t)out->count, .queries = queries, .max_splits = 1};
    steno_vulkan_bind(out, &dispatch, BIND_GROUPS, groups.table);
    return dispatch;
}

static uint32_t format_of(steno_dtype type)
{
    return type == STENO_F16 ? WEIGHTS_F16 : WEIGHTS_F32;
}

/* Makes the dispatch address keys as a store lays them out, and gives the view of its keys or values. */
static shader_view address_store(const steno_vulkan_dispatches *out, steno_vulkan_dispatch *dispatch,
                                 const steno_kv_store *store)
{
    const steno_dtype type = out->backend->head.cache_type;
    const uint32_t octets = (uint32_t)store->head_size / 8;
    dispatch->parameters.heads.slot_rows = (uint32_t)(store->heads * store->max_keys);
    dispatch->parameters.heads.head_stride = (uint32_t)store->max_keys * octets;
    dispatch->kernel.format = format_of(type);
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
    dispatch->kernel.format = format_of(op->keys.buffer->type);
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

/* Each head has a fixed number of workgroups, and the kernel shares them out among the groups that are live.
 */
static void lower_split(steno_vulkan_dispatches *out, steno_vulkan_dispatch *attention, steno_groups groups)
{
    shader_heads *parameters = &attention->parameters.heads;
    const uint32_t limit = (uint32_t)out->limit;
    parameters->max_splits =
        STENO_MIN(STENO_DIVIDE_UP((uint32_t)groups.max_keys, PLAIN_THREADS), MAX_KEY_SPLITS);
    const bool merges = attention->kernel.shader == STENO_SHADER_ATTENTION_NARROW_COOPERATIVE;
    /* Enough to fill the device; the plain kernel's are lighter. */
    const uint32_t workgroups = out->backend->device->plan.cores * (merges ? 5 : 11) / 2;
    parameters->shares = STENO_CLAMP(workgroups / attention->grid[1], 2, limit * parameters->max_splits);
    const uint64_t parts = (uint64_t)parameters->shares * attention->grid[1] * FEW_ROWS;
    attention->bindings[BIND_PARTS] =
        steno_vulkan_scratch(out, parts * (attention->kernel.head_size + 4) * sizeof(float));
    attention->grid[2] = STENO_MAX(limit, parameters->shares);
    attention->kernel.splits = attention->fills_scratch = true;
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
                                         .splits = true};
    merge.grid[2] = STENO_MIN(limit, parameters->shares / 2);
    merge.work = 0;
    merge.fills_scratch = false;
    merge.reads_scratch = true;
    steno_vulkan_add(out, attention);
    steno_vulkan_add(out, &merge);
}

/* Each of these two gives the kernel's queries per workgroup. */
static uint32_t choose_plain_kernel(steno_vulkan_kernel *kernel, steno_groups groups)
{
    if (groups.max_rows > FEW_ROWS || kernel->relative) {
        kernel->shader = STENO_SHADER_ATTENTION_PLAIN;
        return PLAIN_THREADS / QUERY_THREADS(kernel->head_size);
    }
    kernel->shader = STENO_SHADER_ATTENTION_FEW;
    kernel->block.rows = groups.max_rows == 1 ? 1 : FEW_ROWS;
    return FEW_ROWS;
}

static uint32_t choose_cooperative_kernel(const steno_vulkan_backend *backend, steno_vulkan_kernel *kernel,
                                          const steno_attention_op *op)
{
    const steno_vulkan_plan *plan = &backend->device->plan;
    const steno_vulkan_kernel asked = *kernel;
    steno_vulkan_block block = plan->attention;
    const bool narrow = asked.relative || op->keys.index || block.rows == 0 ||
                        (uint32_t)op->groups.max_rows <= plan->tile.rows;
    if (asked.head_size > 64) { /* twice the registers and shared memory for each query and key */
        block.rows = block.down * plan->tile.rows;
        block.columns = STENO_MIN(block.columns, 32);
    }
    if (narrow) {
        block = (steno_vulkan_block){.rows = plan->tile.rows, .deep = block.deep, .batch = block.batch};
        *kernel = steno_vulkan_cooperative_kernel(plan, STENO_SHADER_ATTENTION_NARROW_COOPERATIVE, block,
                                                  block.deep);
    } else {
        block.deep = block.batch = 0;
        *kernel =
            steno_vulkan_cooperative_kernel(plan, STENO_SHADER_ATTENTION_COOPERATIVE, block, block.down);
        kernel->direct = backend->fragments.direct_sums;
    }
    kernel->head_size = asked.head_size;
    kernel->relative = asked.relative;
    return block.rows;
}

static bool has_tiles_for(const steno_vulkan_backend *backend, const steno_vulkan_dispatch *attention)
{
    return backend->tier == STENO_VULKAN_COOPERATIVE && attention->kernel.format == WEIGHTS_F16 &&
           (!attention->kernel.relative || (attention->parameters.heads.table.flags & VIEW_HALF));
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

    const uint32_t queries = has_tiles_for(out->backend, &attention)
                                 ? choose_cooperative_kernel(out->backend, &attention.kernel, op)
                                 : choose_plain_kernel(&attention.kernel, op->groups);
    attention.grid[0] = STENO_DIVIDE_UP((uint32_t)op->groups.max_rows, queries);
    if (op->groups.max_rows <= FEW_ROWS && op->groups.max_keys >= MIN_SPLIT_KEYS &&
        !attention.kernel.relative)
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
