#include "compute/vulkan/matrix.h"

#include <stdlib.h>
#include <string.h>

/* A Q8_0 block is an f16 scale and then its bytes. */
enum { SCALE_BYTES = 2, TASK_ROWS = 16, MAX_STRIP_ROWS = 16, WORD_BYTES = 16 };

static const steno_dtype types[] = {
    [WEIGHTS_F32] = STENO_F32, [WEIGHTS_F16] = STENO_F16, [WEIGHTS_INT8] = STENO_Q8_0};

/* A strip is first brought into the matrix's type, row after row, and then its slabs are put in order. */
typedef struct packing {
    const steno_matrix_source *source;
    const steno_vulkan_matrix *matrix;
    int strip_rows;
    size_t slabs, slab_bytes; /* of one row as it is encoded */
    /* Where each of a slab's values and scales is among the encoded rows. */
    uint32_t value_at[MAX_STRIP_ROWS * SLAB_INPUTS], scale_at[MAX_STRIP_ROWS];

    float *floats;    /* a row for each worker */
    uint8_t *encoded; /* a strip for each worker */
    int first_row, rows;
    uint8_t *out;
} packing;

static size_t value_bytes(uint32_t format)
{
    return format == WEIGHTS_INT8 ? 1 : steno_element_size(types[format]);
}

/* ---- The order of a slab --------------------------------------------------------------------------- */

static void place_value(packing *job, size_t index, uint32_t row, uint32_t k, uint32_t scale_slot)
{
    const uint32_t row_at = row * (uint32_t)(job->slabs * job->slab_bytes);
    if (job->matrix->format != WEIGHTS_INT8) {
        job->value_at[index] = row_at + k * (uint32_t)value_bytes(job->matrix->format);
        return;
    }
    static const uint8_t order[] = {0, 2, 1, 3};
    job->value_at[index / 4 * 4 + order[index % 4]] = row_at + SCALE_BYTES + k;
    job->scale_at[scale_slot] = row_at;
}

static void place_fragments(packing *job, const steno_vulkan_fragments *fragments,
                            const steno_vulkan_plan *plan)
{
    const steno_vulkan_tile tile = plan->tile;
    const uint32_t own = tile.columns * tile.depth / fragments->holders;
    const size_t word = WORD_BYTES / value_bytes(job->matrix->format);
    for (uint32_t holder = 0; holder < fragments->holders; holder++) {
        for (uint32_t i = 0; i < own * SLAB_INPUTS / tile.depth; i++) {
            const uint32_t place = fragments->places[holder * own + i % own];
            place_value(job, (i / word * fragments->holders + holder) * word + i % word, place / tile.depth,
                        i / own * tile.depth + place % tile.depth,
                        SCALE_SLOT(holder, i, fragments->lane_outputs, plan->lanes, tile.columns));
        }
    }
}

/* ---- Packing --------------------------------------------------------------------------------------- */

/* Rows past the last are zeros. Most files hold the right type already. */
static void encode_row(const packing *job, int row, float *floats, uint8_t *out)
{
    const steno_dtype type = types[job->matrix->format];
    const size_t inputs = (size_t)job->matrix->head.inputs;
    if (row >= job->matrix->head.outputs) {
        memset(out, 0, job->slabs * job->slab_bytes);
        return;
    }
    const steno_tensor *part = steno_matrix_source_part(job->source, &row);
    if (part->type == type && inputs % SLAB_INPUTS == 0) {
        memcpy(out, part->data + steno_dtype_bytes(type, (size_t)row * inputs), job->slabs * job->slab_bytes);
        return;
    }
    steno_tensor_read(part, (size_t)row * inputs, inputs, floats);
    steno_dtype_encode(type, floats, job->slabs * SLAB_INPUTS, out);
}

static void order_halves(const packing *job, const uint8_t *encoded, uint8_t *restrict out)
{
    const size_t values = (size_t)job->strip_rows * SLAB_INPUTS;
    for (size_t slab = 0; slab < job->slabs; slab++, encoded += job->slab_bytes)
        for (size_t i = 0; i < values; i++, out += 2)
            memcpy(out, encoded + job->value_at[i], 2);
}

static void order_bytes(const packing *job, const uint8_t *encoded, uint8_t *restrict out)
{
    const size_t values = (size_t)job->strip_rows * SLAB_INPUTS;
    uint8_t *scales = out + job->slabs * values;
    for (size_t slab = 0; slab < job->slabs; slab++, encoded += job->slab_bytes) {
        for (size_t i = 0; i < values; i++)
            *out++ = encoded[job->value_at[i]] ^ 128U;
        for (int slot = 0; slot < job->strip_rows; slot++, scales += SCALE_BYTES)
            memcpy(scales, encoded + job->scale_at[slot], SCALE_BYTES);
    }
}

static void pack_rows(void *context, int task, int worker)
{
    const packing *job = context;
    const size_t row_bytes = job->slabs * job->slab_bytes;
    float *floats = job->floats + (size_t)worker * job->slabs * SLAB_INPUTS;
    uint8_t *encoded = job->encoded + (size_t)worker * (size_t)job->strip_rows * row_bytes;
    const int end = STENO_MIN((task + 1) * TASK_ROWS, job->rows);
    for (int row = task * TASK_ROWS; row < end; row += job->strip_rows) {
        uint8_t *out = job->out + (size_t)(row / job->strip_rows) * job->matrix->strip_bytes;
        for (int i = 0; i < job->strip_rows; i++)
            encode_row(job, job->first_row + row + i, floats, encoded + (size_t)i * row_bytes);
        if (job->matrix->format == WEIGHTS_INT8)
            order_bytes(job, encoded, out);
        else if (job->strip_rows > 1)
            order_halves(job, encoded, out);
        else
            memcpy(out, encoded, row_bytes);
    }
}

static size_t bytes_of(const packing *job, int rows)
{
    return (size_t)STENO_DIVIDE_UP(rows, job->strip_rows) * job->matrix->strip_bytes;
}

static steno_status upload_parts(steno_vulkan_backend *backend, packing *job, steno_error *error)
{
    const steno_vulkan_matrix *matrix = job->matrix;
    const int slot_rows = (int)(STENO_VULKAN_STAGING_BYTES / matrix->strip_bytes) * job->strip_rows;
    for (; job->first_row < matrix->head.outputs; job->first_row += job->rows) {
        steno_vulkan_region *part = &matrix->parts[job->first_row / matrix->part_rows];
        const int done = job->first_row % matrix->part_rows;
        const int left = STENO_MIN(matrix->part_rows - done, matrix->head.outputs - job->first_row);
        if (done == 0)
            STENO_TRY(steno_vulkan_heap_take(backend->device, &backend->device_heap, bytes_of(job, left),
                                             part, error));
        job->rows = STENO_MIN(left, slot_rows);
        STENO_TRY(steno_vulkan_stage(&backend->staging, part, bytes_of(job, done), bytes_of(job, job->rows),
                                     &job->out, error));
        steno_pool_run(backend->head.pool, STENO_DIVIDE_UP(job->rows, TASK_ROWS), pack_rows, job);
    }
    return STENO_OK;
}

/* ---- The whole ------------------------------------------------------------------------------------- */

static uint32_t choose_format(steno_precision precision, const steno_matrix_source *source)
{
    if (precision == STENO_PRECISION_F32)
        return WEIGHTS_F32;
    const bool quantised = steno_dtype_describe((int)source->parts[0]->type)->block_elements > 1;
    const bool bytes = precision == STENO_PRECISION_INT8 || (precision == STENO_PRECISION_AUTO && quantised);
    return bytes && !source->keep_float ? WEIGHTS_INT8 : WEIGHTS_F16;
}

static void lay_out(const steno_vulkan_backend *backend, steno_vulkan_matrix *matrix, packing *job)
{
    const steno_vulkan_plan *plan = &backend->device->plan;
    const bool tiled = backend->tier == STENO_VULKAN_COOPERATIVE;
    job->strip_rows = tiled ? (int)plan->tile.columns : 1;
    job->slabs = STENO_DIVIDE_UP((size_t)matrix->head.inputs, SLAB_INPUTS);
    job->slab_bytes = steno_dtype_bytes(types[matrix->format], SLAB_INPUTS);
    /* A subgroup's load of a slab should not straddle more cache lines than it must. */
    matrix->strip_bytes =
        STENO_ROUND_UP((size_t)job->strip_rows * job->slabs * job->slab_bytes, tiled ? 128 : 32);
    if (tiled)
        place_fragments(job, &backend->fragments, plan);
    for (uint32_t k = 0; !tiled && k < SLAB_INPUTS; k++)
        place_value(job, k, 0, k, 0);

    /* A part's outputs must fit one dispatch, and the narrowest workgroup makes 8 of them, or a strip. */
    const int unit = STENO_MAX(job->strip_rows, 8);
    matrix->part_rows = unit * (int)STENO_CLAMP(backend->head.max_buffer_bytes / bytes_of(job, unit), 1,
                                                STENO_VULKAN_MAX_GRID);
}

steno_status steno_vulkan_matrix_create(steno_backend *head, const steno_matrix_source *source,
                                        const steno_matrix **created, steno_error *error)
{
    steno_vulkan_backend *backend = steno_vulkan_backend_of(head);
    steno_vulkan_matrix *matrix = steno_arena_alloc(&backend->objects, 1, sizeof *matrix);
    if (!matrix)
        return STENO_FAIL_MEMORY(error);
    matrix->head = (steno_matrix){steno_matrix_source_outputs(source), steno_matrix_source_inputs(source)};
    matrix->format = choose_format(head->precision, source);
    packing job = {.source = source, .matrix = matrix};
    lay_out(backend, matrix, &job);
    if (matrix->strip_bytes > STENO_VULKAN_STAGING_BYTES)
        return STENO_FAIL(error, STENO_ERROR_UNSUPPORTED, "the tensor %s has rows too long for a GPU",
                          source->parts[0]->name);

    matrix->parts =
        steno_arena_alloc(&backend->objects, (size_t)STENO_DIVIDE_UP(matrix->head.outputs, matrix->part_rows),
                          sizeof *matrix->parts);
    const size_t workers = (size_t)steno_pool_threads(backend->head.pool);
    job.floats = calloc(workers * job.slabs * SLAB_INPUTS, sizeof(float));
    job.encoded = malloc(workers * matrix->strip_bytes);
    const steno_status status = matrix->parts && job.floats && job.encoded
                                    ? upload_parts(backend, &job, error)
                                    : STENO_FAIL_MEMORY(error);
    free(job.floats);
    free(job.encoded);
    *created = &matrix->head;
    return status;
}
