/* Products and norms as dispatches. */
#include "compute/vulkan/dispatches.h"
#include "compute/vulkan/matrix.h"

/* Long runs of rows are cut at multiples of the usual blocks, and so that a norm's grid can hold them. */
enum { CUT_STEP = 128, MAX_PIECE_ROWS = 32768 };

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

/* All but its target. Without parameters it only converts. */
static steno_vulkan_dispatch begin_norm(steno_vulkan_dispatches *out, steno_view in, steno_norm norm,
                                        row_range rows)
{
    steno_vulkan_dispatch dispatch = begin_rows(out, in, rows);
    dispatch.kernel =
        (steno_vulkan_kernel){.shader = STENO_SHADER_NORM,
                              .threads = PLAIN_THREADS,
                              .block.columns = STENO_ROUND_UP((uint32_t)in.columns, 8 * PLAIN_THREADS)};
    dispatch.parameters.rows.has_bias = norm.gain != NULL;
    steno_vulkan_bind(out, &dispatch, BIND_WEIGHTS, norm.gain);
    steno_vulkan_bind(out, &dispatch, BIND_BIAS, norm.bias);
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

static steno_vulkan_block choose_block(const steno_vulkan_backend *backend, uint32_t rows, uint32_t outputs)
{
    const steno_vulkan_plan *plan = &backend->device->plan;
    const steno_vulkan_rung *rungs = plan->products[backend->tier].rungs;
    steno_vulkan_block chosen = rungs[0].block;
    for (int i = 1; i < STENO_VULKAN_PRODUCT_RUNGS && rungs[i].block.rows > 0; i++) {
        const steno_vulkan_block block = rungs[i].block;
        const uint32_t workgroups =
            STENO_DIVIDE_UP(rows, block.rows) * STENO_DIVIDE_UP(outputs, block.columns);
        if (rows >= rungs[i].min_rows && (float)workgroups >= rungs[i].min_load * (float)plan->cores)
            chosen = block;
    }
    return chosen;
}

static steno_vulkan_kernel choose_product(const steno_vulkan_backend *backend, uint32_t rows,
                                          uint32_t outputs)
{
    const steno_vulkan_block block = choose_block(backend, rows, outputs);
    if (backend->tier == STENO_VULKAN_COOPERATIVE)
        return steno_vulkan_cooperative_kernel(&backend->device->plan, STENO_SHADER_PRODUCT_COOPERATIVE,
                                               block, block.down * block.across * block.deep);
    if (block.rows == FEW_ROWS)
        return (steno_vulkan_kernel){
            .shader = STENO_SHADER_PRODUCT_FEW, .threads = FEW_THREADS, .block = block};
    return (steno_vulkan_kernel){
        .shader = STENO_SHADER_PRODUCT_PLAIN, .threads = PLAIN_THREADS, .block = block};
}

/* Norms or converts the product's input into the scratch region, and has the product read that instead. */
static void prepare_input(steno_vulkan_dispatches *out, const steno_linear_op *op, row_range rows,
                          steno_vulkan_dispatch *product)
{
    const steno_dtype type = out->backend->head.activation_type;
    const uint32_t octets = product->parameters.rows.inputs;
    const uint64_t size = (uint64_t)(rows.end - rows.first) * octets * 8 * steno_vulkan_element_size(type);
    /* The offset wraps around, which puts the first row at the start. */
    const shader_view prepared = {0U - rows.first * octets, octets,
                                  VIEW_PRESENT | (type == STENO_F16 ? VIEW_HALF : 0)};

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
    parameters->activation = op->activation;
    parameters->scale = op->scale;
}

static void lower_product(steno_vulkan_dispatches *out, const steno_linear_op *op, steno_vulkan_kernel kernel,
                          row_range rows)
{
    const steno_vulkan_matrix *matrix = (const steno_vulkan_matrix *)op->weights;
    steno_vulkan_dispatch product = begin_rows(out, op->in, rows);
    product.kernel = kernel;
    if (op->norm.gain ||
        (kernel.shader == STENO_SHADER_PRODUCT_COOPERATIVE && op->in.buffer->type != STENO_F16))
        prepare_input(out, op, rows, &product);
    bind_ending(out, op, &product);

    shader_rows *parameters = &product.parameters.rows;
    parameters->weight_stride = (uint32_t)(matrix->row_bytes / 16);
    for (int first = 0; first < matrix->head.outputs; first += matrix->part_rows) {
        parameters->first_output = (uint32_t)first;
        parameters->outputs = (uint32_t)STENO_MIN(matrix->part_rows, matrix->head.outputs - first);
        product.bindings[BIND_WEIGHTS] = matrix->parts[first / matrix->part_rows];
        product.grid[0] = STENO_DIVIDE_UP(parameters->outputs, kernel.block.columns);
        product.grid[1] = STENO_DIVIDE_UP(rows.end - rows.first, kernel.block.rows);
        product.work = 2.0 * (rows.end - rows.first) * parameters->outputs * matrix->head.inputs;
        product.fixed_work =
            (double)STENO_VULKAN_WORK_PER_BYTE * parameters->outputs * (double)matrix->row_bytes;
        steno_vulkan_add(out, &product);
    }
}

void steno_vulkan_lower_linear(steno_vulkan_dispatches *out, const steno_linear_op *op)
{
    const uint32_t limit = (uint32_t)out->limit, outputs = (uint32_t)op->weights->outputs;
    const uint32_t pieces = (uint32_t)steno_vulkan_pieces(out, 2.0 * limit * outputs * op->weights->inputs);
    const uint32_t piece_rows =
        STENO_MIN(STENO_ROUND_UP(STENO_DIVIDE_UP(limit, pieces), CUT_STEP), MAX_PIECE_ROWS);

    steno_vulkan_kernel kernel = choose_product(out->backend, STENO_MIN(piece_rows, limit), outputs);
    kernel.format = ((const steno_vulkan_matrix *)op->weights)->format;
    for (uint32_t first = 0; first < limit; first += piece_rows)
        lower_product(out, op, kernel, (row_range){first, STENO_MIN(first + piece_rows, limit)});
}
