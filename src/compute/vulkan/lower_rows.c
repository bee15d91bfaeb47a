/* Products and norms as dispatches. */
#include "compute/vulkan/dispatches.h"
#include "compute/vulkan/matrix.h"

#include <float.h>

#define NORM_COST 2.1F /* of a dispatch of its own, as a choice counts it */

/* Long runs of rows are cut at multiples of the usual blocks, and so that a norm's grid can hold them. */
enum { CUT_STEP = 128, MAX_PIECE_ROWS = 32768 };
enum { NORM_THREAD_STEP = 32 };

typedef struct row_range {
    uint32_t first, end;
} row_range;

static steno_vulkan_dispatch begin_rows(steno_vulkan_dispatches *out, steno_view in, row_range rows)
{
    steno_vulkan_dispatch dispatch = {.grid = {1, 1, 1}};
    const shader_view source = steno_vulkan_bind_view(out, &dispatch, BIND_IN, in);
    dispatch.parameters.rows = (shader_rows){.count = (uint32_t)out->count,
                                             .first_row = rows.first,
                                             .end_row = rows.end,
                                             .source = source,
                                             .inputs = (uint32_t)in.columns / 8};
    return dispatch;
}

static void bind_norm(steno_vulkan_dispatches *out, steno_vulkan_dispatch *dispatch, steno_norm norm)
{
    dispatch->parameters.rows.has_norm = norm.gain != NULL;
    steno_vulkan_bind(out, dispatch, BIND_GAIN, norm.gain);
    steno_vulkan_bind(out, dispatch, BIND_SHIFT, norm.bias);
}

/* All but its target. Without parameters it only converts. */
static steno_vulkan_dispatch begin_norm(steno_vulkan_dispatches *out, steno_view in, steno_norm norm,
                                        row_range rows)
{
    steno_vulkan_dispatch dispatch = begin_rows(out, in, rows);
    const uint32_t threads = STENO_MIN(STENO_ROUND_UP(dispatch.parameters.rows.inputs, NORM_THREAD_STEP),
                                       out->backend->device->plan.norm_threads);
    dispatch.kernel =
        (steno_vulkan_kernel){.shader = STENO_SHADER_NORM,
                              .threads = threads,
                              .block.columns = STENO_ROUND_UP((uint32_t)in.columns, 8 * threads)};
    bind_norm(out, &dispatch, norm);
    dispatch.grid[0] = rows.end - rows.first;
    dispatch.work = 6.0 * STENO_VULKAN_WORK_PER_BYTE * dispatch.grid[0] * in.columns;
    return dispatch;
}

void steno_vulkan_lower_norm(steno_vulkan_dispatches *out, const steno_norm_op *op)
{
    for (uint32_t first = 0; first < (uint32_t)out->limit; first += MAX_PIECE_ROWS) {
        const row_range rows = {first, STENO_MIN(first + MAX_PIECE_ROWS, (uint32_t)out->limit)};
        steno_vulkan_dispatch norm = begin_norm(out, op->in, op->norm, rows);
        norm.parameters.rows.target = steno_vulkan_bind_view(out, &norm, BIND_OUT, op->out);
        steno_vulkan_add(out, &norm);
    }
}

/* The inputs that a cooperative workgroup takes at a time. */
static uint32_t step_of(steno_vulkan_block block)
{
    return block.step > 0 ? block.step : block.deep * block.batch * SLAB_INPUTS;
}

/* Weights that are staged leave no room for it in shared memory. */
static bool norms_by_itself(const steno_vulkan_backend *backend, steno_vulkan_block block,
                            const steno_linear_op *op)
{
    return op->norm.gain && block.step == 0 && backend->fragments.direct_weights &&
           (uint32_t)op->in.columns <= step_of(block);
}

static float waves_of(const steno_vulkan_plan *plan, steno_vulkan_choice choice, uint32_t rows, int outputs)
{
    const uint32_t workgroups =
        STENO_DIVIDE_UP(rows, choice.block.rows) * STENO_DIVIDE_UP((uint32_t)outputs, choice.block.columns);
    const uint32_t waves = STENO_DIVIDE_UP(workgroups, plan->cores * choice.resident);
    return (float)waves;
}

static steno_vulkan_block choose_block(const steno_vulkan_backend *backend, const steno_linear_op *op,
                                       uint32_t rows)
{
    const steno_vulkan_plan *plan = &backend->device->plan;
    const steno_vulkan_choices *choices = &plan->products[backend->tier];
    int cheapest = 0, quickest = 0;
    float least_cost = FLT_MAX, least_seconds = FLT_MAX;
    for (int i = 0; i < STENO_VULKAN_PRODUCT_CHOICES && choices->of[i].block.rows > 0; i++) {
        const steno_vulkan_choice it = choices->of[i];
        const float waves = waves_of(plan, it, rows, op->weights->outputs),
                    seconds = waves * choices->wave_seconds[i];
        const float cost = waves * it.cost * (float)op->in.columns / 1024 +
                           (op->norm.gain && !norms_by_itself(backend, it.block, op) ? NORM_COST : 0);
        if (cost < least_cost) {
            least_cost = cost;
            cheapest = i;
        }
        if (seconds > 0 && seconds < least_seconds) {
            least_seconds = seconds;
            quickest = i;
        }
    }
    return choices->of[choices->wave_seconds[cheapest] > 0 ? quickest : cheapest].block;
}

static steno_vulkan_kernel choose_product(const steno_vulkan_backend *backend, const steno_linear_op *op,
                                          uint32_t rows)
{
    const steno_vulkan_block block = choose_block(backend, op, rows);
    const bool few = block.rows == FEW_ROWS;
    steno_vulkan_kernel kernel = {.shader = few ? STENO_SHADER_PRODUCT_FEW : STENO_SHADER_PRODUCT_PLAIN,
                                  .threads = few ? FEW_THREADS : PLAIN_THREADS,
                                  .block = block};
    if (backend->tier == STENO_VULKAN_COOPERATIVE) {
        const uint32_t shader =
            block.step == 0 ? STENO_SHADER_PRODUCT_NARROW_COOPERATIVE : STENO_SHADER_PRODUCT_COOPERATIVE;
        kernel = steno_vulkan_cooperative_kernel(&backend->device->plan, shader, block,
                                                 block.down * block.across * block.deep);
        kernel.norms = norms_by_itself(backend, block, op);
        kernel.ragged_inputs = (uint32_t)op->in.columns % step_of(block) != 0;
        kernel.direct = backend->fragments.direct_weights;
        kernel.holders = backend->fragments.holders;
        kernel.lane_outputs = backend->fragments.lane_outputs;
    }
    kernel.format = ((const steno_vulkan_matrix *)op->weights)->format;
    return kernel;
}

/* Norms or converts the product's input into the scratch region, and has the product read that instead. */
static void prepare_input(steno_vulkan_dispatches *out, const steno_linear_op *op, row_range rows,
                          steno_vulkan_dispatch *product)
{
    const steno_dtype type = out->backend->head.activation_type;
    const uint32_t octets = product->parameters.rows.inputs;
    const uint64_t size = (uint64_t)(rows.end - rows.first) * octets * 8 * steno_element_size(type);
    /* The offset wraps around, which puts the first row at the start. */
    const shader_view prepared = {0U - rows.first * octets, octets, steno_vulkan_view_flags(type)};

    steno_vulkan_dispatch norm = begin_norm(out, op->in, op->norm, rows);
    norm.bindings[BIND_OUT] = product->bindings[BIND_IN] = steno_vulkan_scratch(out, size);
    norm.parameters.rows.target = product->parameters.rows.source = prepared;
    norm.fills_scratch = product->reads_scratch = true;
    steno_vulkan_add(out, &norm);
}

static void bind_ending(steno_vulkan_dispatches *out, const steno_linear_op *op,
                        steno_vulkan_dispatch *product)
{
    _Static_assert(STENO_ACTIVATION_GELU == 1 && STENO_ACTIVATION_RELU == 2 && STENO_ACTIVATION_SILU == 3,
                   "as in product.glsl");
    shader_rows *parameters = &product->parameters.rows;
    parameters->target = steno_vulkan_bind_view(out, product, BIND_OUT, op->out);
    parameters->residual = steno_vulkan_bind_view(out, product, BIND_RESIDUAL, op->residual);
    product->bindings[BIND_CACHE] = product->bindings[BIND_OUT]; /* a written binding cannot be left empty */
    parameters->cache = steno_vulkan_bind_view(out, product, BIND_CACHE, op->cache);
    steno_vulkan_bind(out, product, BIND_BIAS, op->bias);
    parameters->target_columns = (uint32_t)op->out.columns;
    parameters->has_bias = op->bias != NULL;
    parameters->scale = op->scale;
    product->kernel.activation = op->activation;
    product->kernel.target_flags = parameters->target.flags;
    product->kernel.residual_flags = parameters->residual.flags;
    product->kernel.cache_flags = parameters->cache.flags;
    product->kernel.ragged_outputs = op->out.columns % 8 != 0;
}

static void lower_product(steno_vulkan_dispatches *out, const steno_linear_op *op, steno_vulkan_kernel kernel,
                          row_range rows)
{
    const steno_vulkan_matrix *matrix = (const steno_vulkan_matrix *)op->weights;
    steno_vulkan_dispatch product = begin_rows(out, op->in, rows);
    product.kernel = kernel;
    if (kernel.norms)
        bind_norm(out, &product, op->norm);
    else if (op->norm.gain || (kernel.lanes > 0 && op->in.buffer->type != STENO_F16))
        prepare_input(out, op, rows, &product);
    bind_ending(out, op, &product);

    shader_rows *parameters = &product.parameters.rows;
    parameters->weight_stride = (uint32_t)(matrix->strip_bytes / 16);
    for (int first = 0; first < matrix->head.outputs; first += matrix->part_rows) {
        parameters->first_output = (uint32_t)first;
        parameters->outputs = (uint32_t)STENO_MIN(matrix->part_rows, matrix->head.outputs - first);
        product.bindings[BIND_WEIGHTS] = matrix->parts[first / matrix->part_rows];
        product.grid[0] = STENO_DIVIDE_UP(parameters->outputs, kernel.block.columns);
        product.grid[1] = STENO_DIVIDE_UP(rows.end - rows.first, kernel.block.rows);
        product.work = 2.0 * (rows.end - rows.first) * parameters->outputs * matrix->head.inputs;
        product.fixed_work = STENO_VULKAN_WORK_PER_BYTE * (double)product.bindings[BIND_WEIGHTS].size;
        steno_vulkan_add(out, &product);
    }
}

void steno_vulkan_lower_linear(steno_vulkan_dispatches *out, const steno_linear_op *op)
{
    const uint32_t limit = (uint32_t)out->limit, outputs = (uint32_t)op->weights->outputs;
    const uint32_t pieces = (uint32_t)steno_vulkan_pieces(out, 2.0 * limit * outputs * op->weights->inputs);
    const uint32_t piece_rows =
        STENO_MIN(STENO_ROUND_UP(STENO_DIVIDE_UP(limit, pieces), CUT_STEP), MAX_PIECE_ROWS);

    const steno_vulkan_kernel kernel = choose_product(out->backend, op, STENO_MIN(piece_rows, limit));
    for (uint32_t first = 0; first < limit; first += piece_rows)
        lower_product(out, op, kernel, (row_range){first, STENO_MIN(first + piece_rows, limit)});
}
