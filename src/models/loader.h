/* Puts a blueprint's weights, and a model's buffers and programs, on a back end.
 *
 * The first failure is remembered, and every later call does nothing and gives NULL or an absent view. So a
 * model is loaded by straight-line code that looks at `steno_loader_status` once. */
#ifndef STENO_MODELS_LOADER_H
#define STENO_MODELS_LOADER_H

#include "compute/backend.h"
#include "models/blueprint.h"

typedef struct steno_loader {
    const steno_blueprint *blueprint;
    steno_backend *backend;
    bool (*is_cancelled)(void *user); /* may be NULL */
    void *cancel_user;
    char scope[64]; /* put before every name */
    steno_error error;
} steno_loader;

typedef struct steno_linear_weights {
    const steno_matrix *matrix;
    const steno_buffer *bias; /* NULL if no part has one */
} steno_linear_weights;

void steno_loader_scope(steno_loader *loader, const char *format, ...) STENO_PRINTF(2, 3);
steno_status steno_loader_status(const steno_loader *loader, steno_error *error);
/* Bytes to plan scratch and caches within: the caller's `limit`, or a modest amount if that is 0, but no more
 * than the weights will leave of the device's memory. */
uint64_t steno_loader_working_memory(const steno_loader *loader, uint64_t limit);
/* About what the weights take on a back end of that precision. */
uint64_t steno_weight_bytes(const steno_blueprint *blueprint, steno_precision asked);

/* ---- Weights. A module named "fc1" has the tensors "fc1.weight" and perhaps "fc1.bias". ------------ */

const steno_tensor *steno_load_tensor(steno_loader *loader, const char *name);
/* A tensor's values on the host, for `free`. */
float *steno_load_floats(steno_loader *loader, const char *name);
/* A tensor as f32, seen as a matrix. */
steno_view steno_load_parameter(steno_loader *loader, const char *name);
steno_norm steno_load_norm(steno_loader *loader, const char *module);
/* A tensor that is no module's, as weights. */
const steno_matrix *steno_load_matrix(steno_loader *loader, const char *name);
steno_linear_weights steno_load_linear(steno_loader *loader, const char *module);
/* Two or three modules as one product; `third` may be NULL. */
steno_linear_weights steno_load_stacked(steno_loader *loader, const char *first, const char *second,
                                        const char *third);
/* Weights [out, in, taps] as [out, taps, in], to multiply `taps` consecutive rows of a signal. */
steno_linear_weights steno_load_convolution(steno_loader *loader, const char *module);
/* The same for weights [out, in * taps], which came after a flattening. */
steno_linear_weights steno_load_flattened(steno_loader *loader, const char *module, int taps);

/* ---- Weights that a model works out for itself ----------------------------------------------------- */

/* Zeroed host memory: in `arena`, or for `free` if that is NULL. */
void *steno_load_memory(steno_loader *loader, steno_arena *arena, size_t count, size_t item_size);
steno_view steno_load_values(steno_loader *loader, const float *values, int rows, int columns);
const steno_matrix *steno_load_float_matrix(steno_loader *loader, const float *values, int outputs,
                                            int inputs);
/* Runs a plan once, at its limits, and frees it. */
void steno_load_by_running(steno_loader *loader, steno_plan *plan);

/* ---- Buffers and programs -------------------------------------------------------------------------- */

steno_view steno_load_rows(steno_loader *loader, steno_dtype type, int rows, int columns,
                           steno_buffer_use use);
/* Activations, for views of any shape. */
const steno_buffer *steno_load_scratch(steno_loader *loader, size_t elements);
const steno_buffer *steno_load_table(steno_loader *loader, int entries, size_t entry_size,
                                     steno_buffer_use use);
/* A table that never changes. */
const steno_buffer *steno_load_constants(steno_loader *loader, const void *entries, size_t size);
/* The index with entry i = `first + (i / run) * run_step + (i % run) * step`. */
const steno_buffer *steno_load_index(steno_loader *loader, int entries, int first, int step, int run,
                                     int run_step);
const steno_kv_store *steno_load_store(steno_loader *loader, steno_kv_store shape);
/* Frees the plan. */
steno_program *steno_load_program(steno_loader *loader, steno_plan *plan);

#endif
