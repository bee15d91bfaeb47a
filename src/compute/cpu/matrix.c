/* Packing weights. */
#include "compute/cpu/state.h"

#include "base/error.h"

#include <string.h>

enum {
    /* A quantised row is padded to whole runs of the longest rotation. */
    QUANTISED_DEPTH_STEP = 128,
    /* Any centre gives the same product, so the mean of some rows is as good as that of all. */
    CENTRE_SAMPLES = 64,
};

typedef struct packing {
    const steno_cpu *cpu;
    const steno_matrix_source *source;
    const steno_cpu_matrix *matrix;
} packing;

static void read_row(const packing *job, int row, float *out)
{
    const steno_cpu_matrix *matrix = job->matrix;
    const int inputs = row < matrix->head.outputs ? matrix->head.inputs : 0;
    if (inputs > 0)
        steno_matrix_source_read(job->source, row, out);
    memset(out + inputs, 0, (size_t)(matrix->depth - inputs) * sizeof(float));
}

/* What all rows have in common would use up their 8 bits, and in a vocabulary matrix that is much. */
static void find_centre(const packing *job, float *row)
{
    const steno_cpu_matrix *matrix = job->matrix;
    const int samples = STENO_MIN(matrix->head.outputs, CENTRE_SAMPLES);
    for (int i = 0; i < samples; i++) {
        read_row(job, (int)((int64_t)i * matrix->head.outputs / samples), row);
        job->cpu->kernels.blend(matrix->centre, 1, row, 1 / (float)samples, matrix->depth);
    }
}

static void pack_panel(const void *context, int panel, void *scratch)
{
    const packing *job = context;
    const steno_cpu_matrix *matrix = job->matrix;
    const int columns = matrix->product->panel_columns;
    float *row = scratch;
    for (int i = 0; i < columns; i++, row += matrix->depth) {
        read_row(job, panel * columns + i, row);
        if (matrix->centre)
            job->cpu->kernels.blend(row, 1, matrix->centre, -1, matrix->depth);
    }
    matrix->product->pack_rows(scratch, matrix->depth, matrix->panels + (size_t)panel * matrix->panel_bytes);
}

steno_status steno_cpu_create_matrix(steno_backend *backend, const steno_matrix_source *source,
                                     const steno_matrix **matrix, steno_error *error)
{
    steno_cpu *cpu = (steno_cpu *)backend;
    steno_cpu_matrix *self = steno_arena_alloc(&cpu->heap.small, 1, sizeof *self);
    if (!self)
        return STENO_FAIL_MEMORY(error);
    const steno_cpu_product *product = source->keep_float ? cpu->float_product : cpu->product;
    const int depth_step = product->is_quantised ? QUANTISED_DEPTH_STEP : product->depth_step;
    self->head = (steno_matrix){steno_matrix_source_outputs(source), steno_matrix_source_inputs(source)};
    self->product = product;
    self->depth = STENO_ROUND_UP(self->head.inputs, depth_step);
    self->panel_count = STENO_DIVIDE_UP(self->head.outputs, product->panel_columns);
    self->panel_bytes = steno_cpu_panel_bytes(product, self->depth);
    self->panels = steno_heap_dense(&cpu->heap, (size_t)self->panel_count * self->panel_bytes);
    if (product->is_quantised)
        self->centre = steno_heap_dense(&cpu->heap, (size_t)self->depth * sizeof(float));
    const size_t panel_weights = (size_t)product->panel_columns * (size_t)self->depth;
    if (!self->panels || (product->is_quantised && !self->centre) ||
        !steno_cpu_reserve(cpu, (steno_cpu_scratch){.per_worker = panel_weights * sizeof(float)}))
        return STENO_FAIL_MEMORY(error);

    const packing job = {cpu, source, self};
    if (self->centre)
        find_centre(&job, (float *)cpu->worker_scratch.bytes);
    steno_cpu_share(cpu, self->panel_count, 2 * panel_weights, pack_panel, &job);
    *matrix = &self->head;
    return STENO_OK;
}
