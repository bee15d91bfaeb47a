/* The one driver of products with weights. It owns blocking and threads; a steno_cpu_product does the sums.
 *
 * First the input rows are normed and packed. Then each item takes a *band* of rows through a *span* of
 * panels, one *strip* of panels at a time: a tile of inputs stays in L1 while the strip streams past it from
 * L2, and the epilogue finishes the tile's sums while they are still in L1. */
#include "compute/cpu/state.h"

#include <string.h>

enum {
    WAVE_BYTES = 4 << 20, /* of inputs packed at once, which bounds the scratch */
    ROW_LEAD = 512, /* elements of the next input that are fetched early; hardware follows on from there */
    BAND_ROWS = 96,
    MAX_STRIP_COLUMNS = 256,
    PIECE_COLUMNS = 64,
    /* With many rows a strip is as large as any L2 holds beside them. With few, weights come straight from
     * memory, and a short strip is fetched while the one before it is multiplied. A lone tile has no use for
     * either. */
    REUSED_STRIP_BYTES = 160 << 10,
    STREAMED_STRIP_BYTES = 32 << 10,
    STREAM_DISTANCE = 4 << 10, /* how far a lone tile fetches ahead */
    SPANS_PER_THREAD = 4,
    PACK_CYCLES = 6, /* for an element that comes from another core's cache */
};

/* At the end of each packed input's row. */
typedef struct input_head {
    float scale;                       /* of its sums */
    float along[STENO_CPU_DIRECTIONS]; /* its products with the matrix's directions */
} input_head;

typedef struct linear_job {
    const steno_cpu *cpu;
    const steno_linear_op *op;
    const steno_cpu_matrix *matrix;
    char *inputs;
    size_t input_stride;
    int first_row, rows; /* of this wave */
    int bands, bands_per_thread;
    int spans, strip_panels, span_panels;
} linear_job;

/* An odd number of lines, so that the rows of a tile fall into different cache sets. */
static size_t input_stride(const steno_cpu_matrix *matrix)
{
    const size_t bytes = steno_cpu_input_bytes(matrix->product, matrix->depth) + sizeof(input_head);
    return (STENO_DIVIDE_UP(bytes, STENO_CPU_LINE) | 1) * STENO_CPU_LINE;
}

static input_head *head_of(const linear_job *job, int row)
{
    return (input_head *)(job->inputs + (size_t)(row + 1) * job->input_stride) - 1;
}

static int wave_rows(const steno_cpu_matrix *matrix)
{
    const int bands = (int)(WAVE_BYTES / input_stride(matrix) / BAND_ROWS);
    return STENO_MAX(bands, 1) * BAND_ROWS;
}

steno_cpu_scratch steno_cpu_linear_scratch(const steno_linear_op *op, int limit)
{
    const steno_cpu_matrix *matrix = (const steno_cpu_matrix *)op->weights;
    const int floats = STENO_MAX(matrix->depth, matrix->product->tile_rows * MAX_STRIP_COLUMNS);
    return (steno_cpu_scratch){
        .shared = (size_t)STENO_MIN(limit, wave_rows(matrix)) * input_stride(matrix),
        .per_worker = (size_t)floats * sizeof(float),
    };
}

static void read_normed(const steno_cpu *cpu, const steno_view *in, int row, steno_norm norm, float *out)
{
    const void *values = steno_cpu_view_at(in, row, 0);
    if (norm.gain)
        cpu->kernels.layer_norm(values, in->columns, steno_cpu_bytes(norm.gain), steno_cpu_bytes(norm.bias),
                                out);
    else
        steno_cpu_kernels_for(cpu, in)->load(values, in->columns, out);
}

static void pack_row(const void *context, int row, void *scratch)
{
    const linear_job *job = context;
    const steno_cpu_matrix *matrix = job->matrix;
    float *values = scratch;
    if (row + 1 < job->rows)
        steno_cpu_fetch(job->cpu, &job->op->in, job->first_row + row + 1, 1, 0,
                        STENO_MIN(matrix->head.inputs, ROW_LEAD));
    read_normed(job->cpu, &job->op->in, job->first_row + row, job->op->norm, values);
    memset(values + matrix->head.inputs, 0, (size_t)(matrix->depth - matrix->head.inputs) * sizeof(float));
    input_head head = {0};
    if (matrix->directions.base)
        job->cpu->kernels.rows[STENO_F32].dot(values, &matrix->directions, STENO_CPU_DIRECTIONS,
                                              matrix->depth, head.along);
    head.scale =
        matrix->product->pack_input(values, matrix->depth, job->inputs + (size_t)row * job->input_stride);
    *head_of(job, row) = head;
}

static void add_directions(const linear_job *job, const steno_cpu_tile *tile, int tile_row, int tile_column)
{
    const steno_cpu_kernels *kernels = &job->cpu->kernels;
    const int columns = tile->panel_count * job->matrix->product->panel_columns;
    steno_cpu_rows shares = job->matrix->shares;
    shares.base += (size_t)tile_column * sizeof(float);
    for (int row = 0; row < tile->rows; row++) {
        const input_head *head = head_of(job, tile_row + row);
        float terms[MAX_STRIP_COLUMNS];
        kernels->rows[STENO_F32].mix(head->along, &shares, STENO_CPU_DIRECTIONS, columns, terms);
        kernels->blend(tile->sums + (size_t)row * tile->sum_stride, 1, terms, 1 / head->scale, columns);
    }
}

/* Finishes those columns of a tile that fall into `view`, whose own start at output `view_first`. */
static void finish_columns(const linear_job *job, const steno_cpu_tile *tile, int tile_row, int tile_column,
                           const steno_view *view, int view_first)
{
    const steno_linear_op *op = job->op;
    const int tile_end = tile_column + tile->panel_count * job->matrix->product->panel_columns;
    const int first = STENO_MAX(tile_column, view_first);
    const int count = STENO_MIN(tile_end, view_first + view->columns) - first;
    if (!view->buffer || count <= 0)
        return;
    const steno_cpu_rows out = steno_cpu_view_from(view, job->first_row + tile_row, first - view_first);
    steno_cpu_epilogue epilogue = {
        .bias = op->bias ? (const float *)steno_cpu_bytes(op->bias) + first : NULL,
        .activation = op->activation,
        .scale = op->scale,
    };
    float *sums = tile->sums + (first - tile_column);
    for (int row = 0; row < tile->rows; row++, sums += tile->sum_stride) {
        epilogue.input_scale = head_of(job, tile_row + row)->scale;
        if (op->residual.buffer)
            epilogue.residual = steno_cpu_view_at(&op->residual, job->first_row + tile_row + row, first);
        if (view->buffer->type == STENO_F32) {
            job->cpu->kernels.finish(sums, count, &epilogue, (float *)steno_cpu_row(&out, row));
        } else {
            job->cpu->kernels.finish(sums, count, &epilogue, sums);
            steno_cpu_kernels_for(job->cpu, view)->store(sums, count, steno_cpu_row(&out, row));
        }
    }
}

/* In pieces, so that the lines which the epilogue will write arrive a few at a time while the kernel works.
 */
static void multiply_tile(const linear_job *job, steno_cpu_tile tile, int row, int column)
{
    const steno_cpu_matrix *matrix = job->matrix;
    const steno_view *out = &job->op->out;
    for (int left = tile.panel_count; left > 0; left -= tile.panel_count) {
        tile.panel_count = STENO_MIN(left, STENO_DIVIDE_UP(PIECE_COLUMNS, matrix->product->panel_columns));
        const int columns = tile.panel_count * matrix->product->panel_columns;
        const size_t bytes = (size_t)tile.panel_count * matrix->panel_bytes;
        if (column < out->columns)
            steno_cpu_fetch(job->cpu, out, job->first_row + row, tile.rows, column, columns);
        matrix->product->multiply(&tile);
        tile.panels += bytes;
        tile.ahead += bytes / STENO_CPU_LINE * tile.ahead_step;
        tile.sums += columns;
        column += columns;
    }
}

static void multiply_strip(const linear_job *job, int first_row, int rows, int first_panel, int panels,
                           void *scratch)
{
    const steno_cpu_matrix *matrix = job->matrix;
    const steno_cpu_product *product = matrix->product;
    const int column = first_panel * product->panel_columns;
    steno_cpu_tile tile = {
        .input_stride = job->input_stride,
        .panels = matrix->panels + (size_t)first_panel * matrix->panel_bytes,
        .panel_count = panels,
        .depth = matrix->depth,
        .sums = scratch,
        .sum_stride = (size_t)panels * (size_t)product->panel_columns,
    };
    /* Unless the thread comes back to this strip, each tile fetches its share of the next. */
    const size_t strip_bytes = (size_t)panels * matrix->panel_bytes;
    int tiles = STENO_DIVIDE_UP(rows, product->tile_rows);
    tile.is_streamed = job->rows <= product->tile_rows;
    tile.ahead = tile.panels + (tiles == 1 ? STREAM_DISTANCE : strip_bytes);
    tile.ahead_step = job->bands_per_thread == 1 ? STENO_DIVIDE_UP(STENO_CPU_LINE, (size_t)tiles) : 0;
    for (int row = first_row; tiles > 0; tiles--, row += tile.rows) {
        tile.inputs = job->inputs + (size_t)row * job->input_stride;
        tile.rows = STENO_DIVIDE_UP(first_row + rows - row, tiles);
        multiply_tile(job, tile, row, column);
        tile.ahead += strip_bytes / STENO_CPU_LINE * tile.ahead_step;
        if (matrix->directions.base)
            add_directions(job, &tile, row, column);
        finish_columns(job, &tile, row, column, &job->op->out, 0);
        finish_columns(job, &tile, row, column, &job->op->cache, job->op->out.columns);
    }
}

/* A thread's share of the items is the rows that it packed, and mostly those that it wrote in the op before.
 * Within that, neighbouring items have the same span, which so stays in L2. */
static void multiply_span(const void *context, int item, void *scratch)
{
    const linear_job *job = context;
    const int together = job->bands_per_thread, span = item / together % job->spans;
    const int first_row = (item / together / job->spans * together + item % together) * BAND_ROWS;
    const int rows = STENO_MIN(BAND_ROWS, job->rows - first_row);
    const int first = span * job->span_panels;
    const int end = STENO_MIN(first + job->span_panels, job->matrix->panel_count);
    for (int panel = first; panel < end && rows > 0; panel += job->strip_panels) {
        const int panels = STENO_MIN(job->strip_panels, end - panel);
        multiply_strip(job, first_row, rows, panel, panels, scratch);
    }
}

static void choose_blocking(linear_job *job)
{
    const steno_cpu_matrix *matrix = job->matrix;
    const int threads = steno_pool_threads(job->cpu->head.pool);
    job->bands = STENO_DIVIDE_UP(job->rows, BAND_ROWS);
    job->bands_per_thread = STENO_DIVIDE_UP(job->bands, threads);
    const int fitting =
        (int)((job->bands > 1 ? REUSED_STRIP_BYTES : STREAMED_STRIP_BYTES) / matrix->panel_bytes);
    const int widest = MAX_STRIP_COLUMNS / matrix->product->panel_columns;
    job->strip_panels = job->rows <= matrix->product->tile_rows ? widest : STENO_CLAMP(fitting, 1, widest);
    const int spans = STENO_DIVIDE_UP(threads * SPANS_PER_THREAD, job->bands);
    job->span_panels = STENO_DIVIDE_UP(matrix->panel_count, spans);
    if (job->bands > 1)
        job->span_panels = STENO_MIN(job->span_panels, job->strip_panels);
    job->spans = STENO_DIVIDE_UP(matrix->panel_count, job->span_panels);
}

void steno_cpu_linear(const steno_cpu *cpu, const steno_linear_op *op, int count)
{
    const steno_cpu_matrix *matrix = (const steno_cpu_matrix *)op->weights;
    linear_job job = {
        .cpu = cpu,
        .op = op,
        .matrix = matrix,
        .inputs = cpu->shared_scratch.bytes,
        .input_stride = input_stride(matrix),
    };
    for (; job.first_row < count; job.first_row += job.rows) {
        job.rows = STENO_MIN(count - job.first_row, wave_rows(matrix));
        steno_cpu_share(cpu, job.rows, PACK_CYCLES * (size_t)matrix->depth, pack_row, &job);
        choose_blocking(&job);
        const size_t lines = (size_t)job.span_panels * matrix->panel_bytes / STENO_CPU_LINE;
        steno_cpu_share(cpu, STENO_ROUND_UP(job.bands, job.bands_per_thread) * job.spans,
                        lines * (size_t)(8 + STENO_MIN(job.rows, BAND_ROWS)), multiply_span, &job);
    }
}

typedef struct norm_job {
    const steno_cpu *cpu;
    const steno_norm_op *op;
} norm_job;

static void norm_row(const void *context, int row, void *scratch)
{
    const norm_job *job = context;
    const steno_view *out = &job->op->out;
    read_normed(job->cpu, &job->op->in, row, job->op->norm, scratch);
    steno_cpu_kernels_for(job->cpu, out)->store(scratch, out->columns, steno_cpu_view_at(out, row, 0));
}

void steno_cpu_norm(const steno_cpu *cpu, const steno_norm_op *op, int count)
{
    steno_cpu_share(cpu, count, (size_t)op->in.columns, norm_row, &(norm_job){cpu, op});
}
