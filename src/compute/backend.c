#include "compute/backend.h"

#include "base/error.h"

#include <string.h>

int steno_matrix_source_outputs(const steno_matrix_source *source)
{
    int64_t outputs = 0;
    for (size_t i = 0; i < STENO_COUNT(source->parts) && source->parts[i]; i++)
        outputs += source->parts[i]->shape[0];
    return (int)outputs;
}

int steno_matrix_source_inputs(const steno_matrix_source *source)
{
    const int64_t *shape = source->parts[0]->shape;
    return (int)(shape[1] * shape[2] * shape[3]);
}

const steno_tensor *steno_matrix_source_part(const steno_matrix_source *source, int *row)
{
    const steno_tensor *const *part = source->parts;
    for (; *row >= (*part)->shape[0]; part++)
        *row -= (int)(*part)->shape[0];
    return *part;
}

void steno_matrix_source_read(const steno_matrix_source *source, int row, float *out)
{
    const size_t inputs = (size_t)steno_matrix_source_inputs(source);
    const steno_tensor *part = steno_matrix_source_part(source, &row);
    steno_tensor_read(part, (size_t)row * inputs, inputs, out);
}

enum { FILL_TASK_BYTES = 128 << 10 };

typedef struct filling {
    uint8_t *to;
    const uint8_t *from;
    size_t size;
} filling;

static void fill_part(void *context, int task, int worker)
{
    (void)worker;
    const filling *job = context;
    const size_t at = (size_t)task * FILL_TASK_BYTES;
    memcpy(job->to + at, job->from + at, STENO_MIN(job->size - at, FILL_TASK_BYTES));
}

void steno_backend_fill(const steno_backend *backend, void *input, const void *bytes, size_t size)
{
    steno_pool_run(backend->pool, (int)STENO_DIVIDE_UP(size, FILL_TASK_BYTES), fill_part,
                   &(filling){input, bytes, size});
}

steno_status steno_backend_run(steno_backend *backend, steno_program *program, steno_counts counts,
                               steno_error *error)
{
    backend->table->start(backend, program, counts);
    for (bool done = false; !done;)
        STENO_TRY(backend->table->advance(backend, program, &done, error));
    return STENO_OK;
}

void steno_backend_close(steno_backend *backend)
{
    if (backend)
        backend->table->close(backend);
}
