#include "compute/vulkan/matrix.h"

#include <stdlib.h>
#include <string.h>

/* A Q8_0 block, as `steno_dtype_encode` writes it, is an f16 scale and then its bytes. */
enum { BLOCK = 32, SCALE_BYTES = 2, TASK_ROWS = 16 };

/* A run of rows on its way into a staging slot. */
typedef struct packing {
    const steno_matrix_source *source;
    const steno_vulkan_matrix *matrix;
    size_t padded_inputs;
    float *floats; /* a row for each worker */
    int first_row, rows;
    uint8_t *out;
} packing;

static void pack_bytes(const float *values, size_t count, uint8_t *out)
{
    for (size_t first = 0; first < count; first += BLOCK) {
        uint8_t block[SCALE_BYTES + BLOCK];
        steno_dtype_encode(STENO_Q8_0, values + first, BLOCK, block);
        memcpy(out + count + first / BLOCK * SCALE_BYTES, block, SCALE_BYTES);
        for (size_t i = 0; i < BLOCK; i += 4) {
            const uint8_t *four = block + SCALE_BYTES + i;
            const uint8_t ordered[4] = {four[0] ^ 128U, four[2] ^ 128U, four[1] ^ 128U, four[3] ^ 128U};
            memcpy(out + first + i, ordered, sizeof ordered);
        }
    }
}

static void pack_rows(void *context, int task, int worker)
{
    const packing *job = context;
    const uint32_t format = job->matrix->format;
    float *values = job->floats + (size_t)worker * job->padded_inputs;
    for (int row = task * TASK_ROWS; row < STENO_MIN((task + 1) * TASK_ROWS, job->rows); row++) {
        uint8_t *out = job->out + (size_t)row * job->matrix->row_bytes;
        steno_matrix_source_read(job->source, job->first_row + row, values);
        if (format == WEIGHTS_INT8)
            pack_bytes(values, job->padded_inputs, out);
        else
            steno_dtype_encode(format == WEIGHTS_F16 ? STENO_F16 : STENO_F32, values, job->padded_inputs,
                               out);
    }
}

static steno_status upload_parts(steno_vulkan_backend *backend, packing *job, steno_error *error)
{
    const steno_vulkan_matrix *matrix = job->matrix;
    const int slot_rows = (int)(STENO_VULKAN_STAGING_BYTES / matrix->row_bytes);
    for (; job->first_row < matrix->head.outputs; job->first_row += job->rows) {
        steno_vulkan_region *part = &matrix->parts[job->first_row / matrix->part_rows];
        const int done = job->first_row % matrix->part_rows;
        const int left = STENO_MIN(matrix->part_rows - done, matrix->head.outputs - job->first_row);
        if (done == 0)
            STENO_TRY(steno_vulkan_heap_take(backend->device, &backend->device_heap,
                                             (size_t)left * matrix->row_bytes, part, error));
        job->rows = STENO_MIN(left, slot_rows);
        STENO_TRY(steno_vulkan_stage(&backend->staging, part, (size_t)done * matrix->row_bytes,
                                     (size_t)job->rows * matrix->row_bytes, &job->out, error));
        steno_pool_run(backend->pool, STENO_DIVIDE_UP(job->rows, TASK_ROWS), pack_rows, job);
    }
    return STENO_OK;
}

static uint32_t choose_format(steno_precision precision, const steno_matrix_source *source)
{
    if (precision == STENO_PRECISION_F32)
        return WEIGHTS_F32;
    const bool quantised = steno_dtype_describe((int)source->parts[0]->type)->block_elements > 1;
    const bool bytes = precision == STENO_PRECISION_INT8 || (precision == STENO_PRECISION_AUTO && quantised);
    return bytes && !source->keep_float ? WEIGHTS_INT8 : WEIGHTS_F16;
}

static size_t row_bytes_of(uint32_t format, size_t padded_inputs)
{
    if (format == WEIGHTS_INT8)
        return padded_inputs + STENO_ROUND_UP(padded_inputs / BLOCK * SCALE_BYTES, 32);
    return padded_inputs * (format == WEIGHTS_F16 ? 2 : 4);
}

steno_status steno_vulkan_matrix_create(steno_backend *head, const steno_matrix_source *source,
                                        const steno_matrix **created, steno_error *error)
{
    steno_vulkan_backend *backend = steno_vulkan_backend_of(head);
    steno_vulkan_matrix *matrix = steno_arena_alloc(&backend->objects, 1, sizeof *matrix);
    if (!matrix)
        return STENO_FAIL_MEMORY(error);
    matrix->head = (steno_matrix){steno_matrix_source_outputs(source), steno_matrix_source_inputs(source)};
    packing job = {source, matrix, .padded_inputs = STENO_ROUND_UP((size_t)matrix->head.inputs, BLOCK)};
    matrix->format = choose_format(head->precision, source);
    matrix->row_bytes = row_bytes_of(matrix->format, job.padded_inputs);
    if (matrix->row_bytes > STENO_VULKAN_STAGING_BYTES)
        return STENO_FAIL(error, STENO_ERROR_UNSUPPORTED, "the tensor %s has rows too long for a GPU",
                          source->parts[0]->name);

    /* A dispatch has at most 65,535 workgroups in a row, and the narrowest makes 8 outputs. */
    matrix->part_rows = 8 * (int)STENO_CLAMP(head->max_buffer_bytes / matrix->row_bytes / 8, 1, 65535);
    matrix->parts =
        steno_arena_alloc(&backend->objects, (size_t)STENO_DIVIDE_UP(matrix->head.outputs, matrix->part_rows),
                          sizeof *matrix->parts);
    const size_t workers = backend->pool ? (size_t)steno_pool_threads(backend->pool) : 1;
    job.floats = calloc(workers * job.padded_inputs, sizeof(float));
    const steno_status status =
        matrix->parts && job.floats ? upload_parts(backend, &job, error) : STENO_FAIL_MEMORY(error);
    free(job.floats);
    *created = &matrix->head;
    return status;
}
