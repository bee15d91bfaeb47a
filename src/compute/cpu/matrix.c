/* Packing weights. */
#include "compute/cpu/state.h"

#include "base/error.h"
#include "base/random.h"

#include <math.h>
#include <string.h>

enum {
    QUANTISED_DEPTH_STEP = 128, /* the shortest rotation that spreads an outlier thinly enough */
    /* From so many outputs per input, finding directions and projecting on them costs next to nothing. */
    TALL = 8,
    SAMPLE_ROWS = 512,
    POWER_STEPS = 6,
};

typedef struct packing {
    const steno_cpu *cpu;
    const steno_matrix_source *source;
    const steno_cpu_matrix *matrix;
    char *panels; /* the matrix's, while they are written */
} packing;

static void read_row(const packing *job, int row, float *out)
{
    const steno_cpu_matrix *matrix = job->matrix;
    const int inputs = row < matrix->head.outputs ? matrix->head.inputs : 0;
    if (inputs > 0)
        steno_matrix_source_read(job->source, row, out);
    memset(out + inputs, 0, (size_t)(matrix->depth - inputs) * sizeof(float));
}

static steno_cpu_rows float_rows(void *first, int columns)
{
    return (steno_cpu_rows){first, columns * (ptrdiff_t)sizeof(float), NULL};
}

/* Power iteration towards the direction in which the samples are longest; `direction` starts as zeros, and
 * stays so if they have no length. */
static void find_direction(const steno_cpu_kernels *kernels, steno_cpu_rows samples, int depth,
                           float *direction, float shares[SAMPLE_ROWS])
{
    const steno_cpu_row_kernels *floats = &kernels->rows[STENO_F32];
    const steno_cpu_rows itself = float_rows(direction, depth);
    for (uint32_t i = 0; i < SAMPLE_ROWS; i++)
        shares[i] = steno_random_unit(steno_hash(i)) - 0.5F;
    for (int step = 0; step < POWER_STEPS; step++) {
        float squared;
        floats->mix(shares, &samples, SAMPLE_ROWS, depth, direction);
        floats->dot(direction, &itself, 1, depth, &squared);
        kernels->blend(direction, isnormal(squared) ? 1 / sqrtf(squared) : 0, direction, 0, depth);
        floats->dot(direction, &samples, SAMPLE_ROWS, depth, shares);
    }
}

/* Any directions give the same product, so those of a sample are as good as those of all rows. */
static void find_directions(const packing *job, float *scratch)
{
    const steno_cpu_matrix *matrix = job->matrix;
    const steno_cpu_rows samples = float_rows(scratch, matrix->depth);
    for (int i = 0; i < SAMPLE_ROWS; i++)
        read_row(job, (int)((int64_t)i * matrix->head.outputs / SAMPLE_ROWS),
                 (float *)steno_cpu_row(&samples, i));
    for (int number = 0; number < STENO_CPU_DIRECTIONS; number++) {
        float *direction = (float *)steno_cpu_row(&matrix->directions, number), shares[SAMPLE_ROWS];
        find_direction(&job->cpu->kernels, samples, matrix->depth, direction, shares);
        for (int i = 0; i < SAMPLE_ROWS; i++)
            job->cpu->kernels.blend((float *)steno_cpu_row(&samples, i), 1, direction, -shares[i],
                                    matrix->depth);
    }
}

static void take_out_directions(const packing *job, int output, float *row, float *scratch)
{
    const steno_cpu_matrix *matrix = job->matrix;
    const steno_cpu_row_kernels *floats = &job->cpu->kernels.rows[STENO_F32];
    float shares[STENO_CPU_DIRECTIONS];
    floats->dot(row, &matrix->directions, STENO_CPU_DIRECTIONS, matrix->depth, shares);
    floats->mix(shares, &matrix->directions, STENO_CPU_DIRECTIONS, matrix->depth, scratch);
    job->cpu->kernels.blend(row, 1, scratch, -1, matrix->depth);
    for (int number = 0; number < STENO_CPU_DIRECTIONS; number++)
        ((float *)steno_cpu_row(&matrix->shares, number))[output] = shares[number];
}

static void pack_panel_into(const packing *job, int panel, float *scratch, char *out)
{
    const steno_cpu_matrix *matrix = job->matrix;
    const int columns = matrix->product->panel_columns;
    float *row = scratch;
    for (int output = panel * columns; output < (panel + 1) * columns; output++, row += matrix->depth) {
        read_row(job, output, row);
        if (matrix->directions.base)
            take_out_directions(job, output, row, row + matrix->depth);
    }
    matrix->product->pack_rows(scratch, matrix->depth, out);
}

static void pack_panel(const void *context, int panel, void *scratch)
{
    const packing *job = context;
    pack_panel_into(job, panel, scratch, job->panels + (size_t)panel * job->matrix->panel_bytes);
}

static bool allocate_directions(steno_cpu *cpu, steno_cpu_matrix *matrix)
{
    const int depth = matrix->depth, outputs = matrix->panel_count * matrix->product->panel_columns;
    float *floats =
        steno_heap_dense(&cpu->heap, sizeof(float[STENO_CPU_DIRECTIONS]) * (size_t)(depth + outputs));
    if (!floats)
        return false;
    matrix->directions = float_rows(floats, depth);
    matrix->shares = float_rows(floats + STENO_CPU_DIRECTIONS * depth, outputs);
    return steno_cpu_reserve(cpu, (steno_cpu_scratch){.shared = sizeof(float[SAMPLE_ROWS]) * (size_t)depth});
}

static bool pack(steno_cpu *cpu, const steno_matrix_source *source, steno_cpu_matrix *matrix,
                 bool has_directions)
{
    const packing job = {cpu, source, matrix, steno_heap_dense(&cpu->heap, steno_cpu_matrix_bytes(matrix))};
    if (!job.panels || (has_directions && !allocate_directions(cpu, matrix)))
        return false;
    if (has_directions)
        find_directions(&job, (float *)cpu->shared_scratch.bytes);
    const size_t cycles = 2 * (size_t)matrix->product->panel_columns * (size_t)matrix->depth;
    steno_cpu_share(cpu, matrix->panel_count, cycles, pack_panel, &job);
    matrix->panels = job.panels;
    return true;
}

/* One panel is packed anyway: if the copy's is alike, it is of this tensor and in this build's layout. */
static bool take_or_pack(steno_cpu *cpu, const steno_matrix_source *source, steno_cpu_matrix *matrix)
{
    const size_t size = steno_cpu_matrix_bytes(matrix), last = size - matrix->panel_bytes;
    const char *copied = steno_cpu_copy_offer(cpu, size);
    if (copied) {
        if (!steno_cpu_reserve(cpu, (steno_cpu_scratch){.shared = matrix->panel_bytes}))
            return false;
        char *proof = cpu->shared_scratch.bytes;
        pack_panel_into(&(packing){cpu, source, matrix, NULL}, matrix->panel_count - 1,
                        (float *)cpu->worker_scratch.bytes, proof);
        matrix->panels = memcmp(copied + last, proof, matrix->panel_bytes) == 0 ? copied : NULL;
    }
    return (matrix->panels || pack(cpu, source, matrix, false)) &&
           steno_cpu_copy_note(&cpu->copy, matrix->panels, size);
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
    const size_t row_bytes = (size_t)self->depth * sizeof(float), columns = (size_t)product->panel_columns;
    const bool is_tall = product->is_quantised && self->head.outputs / TALL >= self->head.inputs;
    if (!steno_cpu_reserve(cpu, (steno_cpu_scratch){.per_worker = (columns + 1) * row_bytes}) ||
        !(is_tall ? pack(cpu, source, self, true) : take_or_pack(cpu, source, self)))
        return STENO_FAIL_MEMORY(error);
    *matrix = &self->head;
    return STENO_OK;
}
