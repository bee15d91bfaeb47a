/* What a back end does for one model: it holds memory and runs plans. It knows nothing of models.
 *
 * Everything it makes lives until it is closed, and is made while the model loads: running allocates and
 * compiles nothing. One thread uses a back end at a time. */
#ifndef STENO_COMPUTE_BACKEND_H
#define STENO_COMPUTE_BACKEND_H

#include "base/pool.h"
#include "compute/plan.h"

/* About the longest that one `advance` works: live work and a cancellation wait for it, and a GPU's watchdog
 * must not fire. */
#define STENO_SLICE_SECONDS 0.05

typedef struct steno_backend steno_backend;
typedef struct steno_program steno_program;

/* The rows of up to three tensors, one under another: Q, K and V are one product. */
typedef struct steno_matrix_source {
    const steno_tensor *parts[3]; /* NULL after the last */
    bool keep_float;              /* too sensitive for 8 bits, whatever the precision */
} steno_matrix_source;

typedef struct steno_backend_table {
    /* Zeroed. */
    steno_status (*create_buffer)(steno_backend *backend, steno_dtype type, size_t elements,
                                  steno_buffer_use use, const steno_buffer **buffer, steno_error *error);
    /* Copy to or from the start of any buffer, and wait: for parameters and tests. */
    steno_status (*write_buffer)(steno_backend *backend, const steno_buffer *buffer, const void *bytes,
                                 size_t size, steno_error *error);
    steno_status (*read_buffer)(steno_backend *backend, const steno_buffer *buffer, void *bytes, size_t size,
                                steno_error *error);
    /* Says that some rows of a view will be written before they are read again. NULL if that frees nothing.
     */
    void (*discard_rows)(steno_view view, int first, int count);
    /* The source is not needed afterwards. */
    steno_status (*create_matrix)(steno_backend *backend, const steno_matrix_source *source,
                                  const steno_matrix **matrix, steno_error *error);
    steno_status (*create_store)(steno_backend *backend, steno_kv_store shape, const steno_kv_store **store,
                                 steno_error *error);
    /* The plan has been checked, and is not needed afterwards. */
    steno_status (*prepare)(steno_backend *backend, const steno_plan *plan, steno_program **program,
                            steno_error *error);
    /* A run is `start`, then `advance` until `done`; each `advance` works for one slice. The inputs must stay
     * as they are until then. Between slices a program that shares no scratch buffer with this one may run,
     * and the run may be abandoned. */
    void (*start)(steno_backend *backend, steno_program *program, steno_counts counts);
    steno_status (*advance)(steno_backend *backend, steno_program *program, bool *done, steno_error *error);
    /* Works from any half-built state, and after a failure. */
    void (*close)(steno_backend *backend);
} steno_backend_table;

struct steno_backend {
    const steno_backend_table *table;
    steno_pool *pool;          /* may be NULL */
    char device[16];           /* "cpu", "vulkan:0" */
    char description[320];     /* the hardware, then the kernels or tier in brackets */
    steno_precision precision; /* AUTO if it follows each tensor: 8 bits if quantised, else f16 */
    /* What a model should make its buffers of: the values between two products, and cached keys and values.
     * A back end need only run views of these types and of f32; the residual stream is always f32. */
    steno_dtype activation_type, cache_type;
    int store_element_size;  /* bytes that a store takes for one value */
    int batch_rows;          /* rows past which a larger product is no faster per row */
    size_t max_buffer_bytes; /* of one buffer */
    uint64_t memory_budget;  /* bytes that may be allocated in all; UINT64_MAX if that is unknown */
};

int steno_matrix_source_outputs(const steno_matrix_source *source);
int steno_matrix_source_inputs(const steno_matrix_source *source);
/* The part that holds a row, whose number becomes that within the part. */
const steno_tensor *steno_matrix_source_part(const steno_matrix_source *source, int *row);
/* One row as floats. Threads may call it together. */
void steno_matrix_source_read(const steno_matrix_source *source, int row, float *out);

/* As `memcpy` into an input, on the pool: one core can take a tenth as long over a window's features as a
 * fast GPU takes to encode them. */
void steno_backend_fill(const steno_backend *backend, void *input, const void *bytes, size_t size);
/* Runs a program from start to end. */
steno_status steno_backend_run(steno_backend *backend, steno_program *program, steno_counts counts,
                               steno_error *error);
void steno_backend_close(steno_backend *backend);

#endif
