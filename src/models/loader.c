#include "models/loader.h"

#include "base/error.h"

#include <stdarg.h>
#include <stdlib.h>

static bool has_failed(const steno_loader *loader)
{
    return loader->error.status != STENO_OK;
}

void steno_loader_scope(steno_loader *loader, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(loader->scope, sizeof loader->scope, format, arguments);
    va_end(arguments);
}

steno_status steno_loader_status(const steno_loader *loader, steno_error *error)
{
    return steno_error_pass(error, &loader->error);
}

uint64_t steno_weight_bytes(const steno_blueprint *blueprint, steno_precision asked)
{
    const steno_precision precision = steno_blueprint_precision(blueprint, asked);
    uint64_t bytes = 0;
    for (size_t i = 0; i < blueprint->tensors.count; i++) {
        const steno_blueprint_tensor *entry = &blueprint->tensors.items[i];
        const bool has_8_bits = entry->role == STENO_ROLE_MATRIX && precision == STENO_PRECISION_INT8;
        const uint64_t bits = precision == STENO_PRECISION_F32 ? 32 : has_8_bits ? 9 : 16; /* with scales */
        bytes += steno_tensor_elements(&entry->tensor) * bits / 8;
    }
    return bytes;
}

uint64_t steno_loader_working_memory(const steno_loader *loader, uint64_t limit)
{
    /* A GPU's memory is there to be used; a CPU's is shared with all else that runs. Most of either is
     * caches, which a CPU touches only as far as the text is long. */
    const uint64_t budget = loader->backend->memory_budget;
    const uint64_t weights = steno_weight_bytes(loader->blueprint, loader->backend->precision);
    const uint64_t modest = budget == UINT64_MAX ? (uint64_t)2 << 30 : budget / 2;
    return STENO_MIN(limit ? limit : modest, budget > weights ? budget - weights : 0);
}

/* Whether to start on something slow. */
static bool may_go_on(steno_loader *loader)
{
    if (!has_failed(loader) && loader->is_cancelled && loader->is_cancelled(loader->cancel_user))
        steno_error_set(&loader->error, STENO_ERROR_CANCELLED, "the load was cancelled");
    return !has_failed(loader);
}

/* Zeroed host memory, for `free`. */
static void *allocate(steno_loader *loader, size_t count, size_t item_size)
{
    if (has_failed(loader))
        return NULL;
    void *items = calloc(count, item_size);
    if (!items)
        (void)STENO_FAIL_MEMORY(&loader->error);
    return items;
}

static const steno_buffer *create_buffer(steno_loader *loader, steno_dtype type, size_t elements,
                                         steno_buffer_use use)
{
    const steno_buffer *buffer = NULL;
    if (!has_failed(loader))
        loader->backend->table->create_buffer(loader->backend, type, elements, use, &buffer, &loader->error);
    return has_failed(loader) ? NULL : buffer;
}

/* A device buffer of 32-bit values. */
static const steno_buffer *upload(steno_loader *loader, steno_dtype type, const void *values, size_t count)
{
    const steno_buffer *buffer = create_buffer(loader, type, count, STENO_BUFFER_DEVICE);
    if (buffer)
        loader->backend->table->write_buffer(loader->backend, buffer, values, count * sizeof(uint32_t),
                                             &loader->error);
    return has_failed(loader) ? NULL : buffer;
}

/* ---- Weights --------------------------------------------------------------------------------------- */

static const steno_blueprint_tensor *find(const steno_loader *loader, const char *name, const char *suffix)
{
    char whole[160];
    snprintf(whole, sizeof whole, "%s%s%s", loader->scope, name, suffix);
    return steno_blueprint_find(loader->blueprint, whole);
}

static const steno_blueprint_tensor *require(steno_loader *loader, const char *name, const char *suffix)
{
    const steno_blueprint_tensor *entry = has_failed(loader) ? NULL : find(loader, name, suffix);
    if (!entry && !has_failed(loader))
        steno_error_set(&loader->error, STENO_ERROR_INTERNAL, "the blueprint has no tensor '%s%s%s'",
                        loader->scope, name, suffix);
    return entry;
}

/* The tensor's values, for `free`. */
static float *read_floats(steno_loader *loader, const steno_tensor *tensor)
{
    float *values = allocate(loader, steno_tensor_elements(tensor), sizeof *values);
    if (values) {
        steno_tensor_read(tensor, 0, steno_tensor_elements(tensor), values);
        steno_checkpoint_evict(loader->blueprint->source, tensor);
    }
    return values;
}

static steno_view load_parameter(steno_loader *loader, const char *name, const char *suffix)
{
    const steno_blueprint_tensor *entry = require(loader, name, suffix);
    if (!entry)
        return (steno_view){0};
    const int rows = entry->tensor.rank > 1 ? (int)entry->tensor.shape[0] : 1;
    float *values = read_floats(loader, &entry->tensor);
    const steno_view view =
        steno_load_values(loader, values, rows, (int)(steno_tensor_elements(&entry->tensor) / (size_t)rows));
    free(values);
    return view;
}

const steno_tensor *steno_load_tensor(steno_loader *loader, const char *name)
{
    const steno_blueprint_tensor *entry = require(loader, name, "");
    return entry ? &entry->tensor : NULL;
}

float *steno_load_floats(steno_loader *loader, const char *name)
{
    const steno_tensor *tensor = steno_load_tensor(loader, name);
    return tensor ? read_floats(loader, tensor) : NULL;
}

steno_view steno_load_parameter(steno_loader *loader, const char *name)
{
    return load_parameter(loader, name, "");
}

steno_norm steno_load_norm(steno_loader *loader, const char *module)
{
    const steno_buffer *gain = load_parameter(loader, module, ".weight").buffer;
    return (steno_norm){.gain = gain, .bias = load_parameter(loader, module, ".bias").buffer};
}

/* The biases of `modules` one after another, with zeros for a module that has none. */
static const steno_buffer *load_bias(steno_loader *loader, const char *const *modules,
                                     const steno_matrix_source *source)
{
    const size_t outputs = (size_t)steno_matrix_source_outputs(source);
    float *values = allocate(loader, outputs, sizeof *values);
    bool any = false;
    for (size_t i = 0, at = 0; values && at < outputs && source->parts[i];
         at += (size_t)source->parts[i++]->shape[0]) {
        const steno_blueprint_tensor *bias = find(loader, modules[i], ".bias");
        if (!bias)
            continue;
        steno_tensor_read(&bias->tensor, 0, steno_tensor_elements(&bias->tensor), values + at);
        steno_checkpoint_evict(loader->blueprint->source, &bias->tensor);
        any = true;
    }
    const steno_buffer *buffer = any ? upload(loader, STENO_F32, values, outputs) : NULL;
    free(values);
    return buffer;
}

static steno_linear_weights load_weights(steno_loader *loader, const char *const *modules,
                                         const steno_matrix_source *source)
{
    steno_linear_weights weights = {0};
    if (!may_go_on(loader))
        return weights;
    loader->backend->table->create_matrix(loader->backend, source, &weights.matrix, &loader->error);
    for (size_t i = 0; i < STENO_COUNT(source->parts) && source->parts[i]; i++)
        steno_checkpoint_evict(loader->blueprint->source, source->parts[i]);
    weights.bias = load_bias(loader, modules, source);
    return weights;
}

steno_linear_weights steno_load_stacked(steno_loader *loader, const char *first, const char *second,
                                        const char *third)
{
    const char *const modules[] = {first, second, third};
    steno_matrix_source source = {0};
    for (size_t i = 0; i < STENO_COUNT(modules) && modules[i]; i++) {
        const steno_blueprint_tensor *entry = require(loader, modules[i], ".weight");
        if (!entry)
            return (steno_linear_weights){0};
        source.parts[i] = &entry->tensor;
        source.keep_float = source.keep_float || entry->role != STENO_ROLE_MATRIX;
    }
    return load_weights(loader, modules, &source);
}

const steno_matrix *steno_load_matrix(steno_loader *loader, const char *name)
{
    const steno_blueprint_tensor *entry = require(loader, name, "");
    if (!entry)
        return NULL;
    const steno_matrix_source source = {{&entry->tensor}, entry->role != STENO_ROLE_MATRIX};
    return load_weights(loader, &name, &source).matrix;
}

steno_linear_weights steno_load_linear(steno_loader *loader, const char *module)
{
    return steno_load_stacked(loader, module, NULL, NULL);
}

static steno_tensor as_tensor(const char *name, const float *values, int64_t rows, int64_t columns)
{
    return (steno_tensor){.name = name,
                          .type = STENO_F32,
                          .rank = 2,
                          .shape = {rows, columns, 1, 1},
                          .data = (const uint8_t *)values};
}

steno_linear_weights steno_load_flattened(steno_loader *loader, const char *module, int taps)
{
    const steno_blueprint_tensor *entry = require(loader, module, ".weight");
    if (!entry)
        return (steno_linear_weights){0};
    const int64_t outputs = entry->tensor.shape[0];
    const int64_t inputs = (int64_t)steno_tensor_elements(&entry->tensor) / outputs / taps;
    float *stored = read_floats(loader, &entry->tensor);
    float *turned = allocate(loader, steno_tensor_elements(&entry->tensor), sizeof *turned);
    for (int64_t out = 0; stored && turned && out < outputs; out++)
        for (int64_t in = 0; in < inputs; in++)
            for (int64_t tap = 0; tap < taps; tap++)
                turned[(out * taps + tap) * inputs + in] = stored[(out * inputs + in) * taps + tap];
    const steno_tensor tensor = as_tensor(entry->tensor.name, turned, outputs, taps * inputs);
    const steno_matrix_source source = {.parts = {&tensor}, .keep_float = entry->role != STENO_ROLE_MATRIX};
    const steno_linear_weights weights = load_weights(loader, &module, &source);
    free(stored);
    free(turned);
    return weights;
}

steno_linear_weights steno_load_convolution(steno_loader *loader, const char *module)
{
    const steno_blueprint_tensor *entry = require(loader, module, ".weight");
    return steno_load_flattened(loader, module, entry ? (int)entry->tensor.shape[2] : 1);
}

/* ---- Weights that a model works out for itself ----------------------------------------------------- */

void *steno_load_memory(steno_loader *loader, steno_arena *arena, size_t count, size_t item_size)
{
    if (!arena || has_failed(loader))
        return allocate(loader, count, item_size);
    void *items = steno_arena_alloc(arena, count, item_size);
    if (!items)
        (void)STENO_FAIL_MEMORY(&loader->error);
    return items;
}

steno_view steno_load_values(steno_loader *loader, const float *values, int rows, int columns)
{
    const steno_buffer *buffer = upload(loader, STENO_F32, values, (size_t)rows * (size_t)columns);
    return (steno_view){.buffer = buffer, .columns = columns, .stride = columns};
}

const steno_matrix *steno_load_float_matrix(steno_loader *loader, const float *values, int outputs,
                                            int inputs)
{
    const steno_tensor tensor = as_tensor("a computed matrix", values, outputs, inputs);
    const steno_matrix_source source = {.parts = {&tensor}, .keep_float = true};
    const steno_matrix *matrix = NULL;
    if (may_go_on(loader))
        loader->backend->table->create_matrix(loader->backend, &source, &matrix, &loader->error);
    return matrix;
}

void steno_load_by_running(steno_loader *loader, steno_plan *plan)
{
    const steno_counts counts = plan->limits;
    steno_program *program = steno_load_program(loader, plan);
    if (!has_failed(loader))
        steno_backend_run(loader->backend, program, counts, &loader->error);
}

/* ---- Buffers and programs -------------------------------------------------------------------------- */

steno_view steno_load_rows(steno_loader *loader, steno_dtype type, int rows, int columns,
                           steno_buffer_use use)
{
    const int stride = STENO_ROUND_UP(columns, STENO_VIEW_ALIGNMENT);
    const steno_buffer *buffer = create_buffer(loader, type, (size_t)rows * (size_t)stride, use);
    return (steno_view){.buffer = buffer, .columns = columns, .stride = stride};
}

const steno_buffer *steno_load_scratch(steno_loader *loader, size_t elements)
{
    return create_buffer(loader, loader->backend->activation_type, elements, STENO_BUFFER_DEVICE);
}

const steno_buffer *steno_load_table(steno_loader *loader, int entries, size_t entry_size,
                                     steno_buffer_use use)
{
    return create_buffer(loader, STENO_I32, (size_t)entries * entry_size / sizeof(int32_t), use);
}

const steno_buffer *steno_load_constants(steno_loader *loader, const void *entries, size_t size)
{
    return upload(loader, STENO_I32, entries, size / sizeof(int32_t));
}

const steno_buffer *steno_load_index(steno_loader *loader, int entries, int first, int step, int run,
                                     int run_step)
{
    int32_t *rows = allocate(loader, (size_t)entries, sizeof *rows);
    for (int i = 0; rows && i < entries; i++)
        rows[i] = first + (i / run) * run_step + (i % run) * step;
    const steno_buffer *index = upload(loader, STENO_I32, rows, (size_t)entries);
    free(rows);
    return index;
}

const steno_kv_store *steno_load_store(steno_loader *loader, steno_kv_store shape)
{
    const steno_kv_store *store = NULL;
    if (!has_failed(loader))
        loader->backend->table->create_store(loader->backend, shape, &store, &loader->error);
    return store;
}

steno_program *steno_load_program(steno_loader *loader, steno_plan *plan)
{
    steno_program *program = NULL;
    if (!may_go_on(loader))
        plan->error = loader->error;
    steno_plan_prepare(plan, loader->backend, &program, &loader->error);
    return program;
}
