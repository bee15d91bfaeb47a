#include "compute/conformance_rig.h"

#include "base/half.h"

#include <math.h>
#include <string.h>

test_rig *rig_begin(void **state)
{
    test_rig *rig = *state;
    steno_arena_free(&rig->arena);
    rig->twins = NULL;
    rig->random = (steno_random){.seed = 1};
    if (!rig->backend)
        rig->backend = rig->open(rig->user);
    rig->activation_type = rig->backend->activation_type;
    rig->cache_type = rig->backend->cache_type;
    return rig;
}

void *rig_allocate(test_rig *rig, size_t count, size_t item_size)
{
    void *items = steno_arena_alloc(&rig->arena, count, item_size);
    if (!items)
        support_fail(__FILE__, __LINE__, "there is not enough memory");
    return items;
}

static reference_twin *add_twin(test_rig *rig, const void *original)
{
    reference_twin *twin = rig_allocate(rig, 1, sizeof *twin);
    *twin = (reference_twin){.original = original, .next = rig->twins};
    rig->twins = twin;
    return twin;
}

static reference_twin *add_buffer(test_rig *rig, steno_dtype type, size_t elements, steno_buffer_use use)
{
    const steno_buffer *buffer;
    assert_ok(rig->backend->table->create_buffer(rig->backend, type, elements, use, &buffer, &error));
    reference_twin *twin = add_twin(rig, buffer);
    twin->buffer = buffer;
    return twin;
}

/* ---- Floats ---------------------------------------------------------------------------------------- */

double rig_noise(test_rig *rig)
{
    double sum = 0;
    for (int i = 0; i < 3; i++)
        sum += steno_random_float(&rig->random, -1, 1); /* each has a variance of 1/3 */
    return sum;
}

void rig_scramble(test_rig *rig, const steno_buffer *buffer)
{
    double *values = reference_find(rig->twins, buffer)->values;
    for (size_t i = 0; i < buffer->elements; i++)
        values[i] = rig_noise(rig);
}

const steno_buffer *rig_buffer(test_rig *rig, steno_dtype type, size_t elements, steno_buffer_use use)
{
    reference_twin *twin = add_buffer(rig, type, elements, use);
    twin->values = rig_allocate(rig, elements, sizeof(double));
    twin->magnitudes = rig_allocate(rig, elements, sizeof(double));
    rig_scramble(rig, twin->buffer);
    return twin->buffer;
}

static steno_view view_with_margin(test_rig *rig, steno_dtype type, int rows, int columns, int margin)
{
    const int stride = STENO_ROUND_UP(columns, STENO_VIEW_ALIGNMENT) + margin;
    const size_t elements = (size_t)margin + (size_t)stride * (size_t)(margin ? rows + 1 : rows);
    return (steno_view){.buffer = rig_buffer(rig, type, elements, STENO_BUFFER_DEVICE),
                        .offset = (size_t)margin,
                        .columns = columns,
                        .stride = stride};
}

steno_view rig_view(test_rig *rig, steno_dtype type, int rows, int columns)
{
    return view_with_margin(rig, type, rows, columns, STENO_VIEW_ALIGNMENT);
}

steno_view rig_dense_view(test_rig *rig, steno_dtype type, int rows, int columns)
{
    return view_with_margin(rig, type, rows, columns, 0);
}

double *rig_row(test_rig *rig, steno_view view, int row)
{
    return reference_row(rig->twins, view, row);
}

const steno_buffer *rig_vector(test_rig *rig, int count, double mean, double deviation)
{
    const steno_buffer *buffer = rig_buffer(rig, STENO_F32, (size_t)count, STENO_BUFFER_DEVICE);
    double *values = reference_find(rig->twins, buffer)->values;
    for (int i = 0; i < count; i++)
        values[i] = mean + deviation * values[i];
    return buffer;
}

steno_norm rig_norm(test_rig *rig, int columns)
{
    const steno_buffer *gain = rig_vector(rig, columns, 1, 0.25);
    return (steno_norm){gain, rig_vector(rig, columns, 0, 0.25)};
}

/* ---- Tables ---------------------------------------------------------------------------------------- */

const steno_buffer *rig_table(test_rig *rig, const void *bytes, size_t size, steno_buffer_use use)
{
    reference_twin *twin = add_buffer(rig, STENO_I32, size / sizeof(int32_t), use);
    twin->table = rig_allocate(rig, size, 1);
    if (bytes)
        memcpy(twin->table, bytes, size);
    return twin->buffer;
}

void *rig_table_bytes(test_rig *rig, const steno_buffer *table)
{
    return reference_find(rig->twins, table)->table;
}

const steno_buffer *rig_index(test_rig *rig, int count, int pool_rows)
{
    int32_t *rows = rig_allocate(rig, (size_t)pool_rows, sizeof *rows);
    for (int i = 0; i < pool_rows; i++) {
        const int other = steno_random_int(&rig->random, 0, i);
        rows[i] = rows[other];
        rows[other] = i;
    }
    return rig_table(rig, rows, (size_t)count * sizeof *rows, STENO_BUFFER_INPUT);
}

steno_groups rig_groups(test_rig *rig, const steno_group *groups, int count)
{
    steno_groups all = {.table = rig_table(rig, groups, (size_t)count * sizeof *groups, STENO_BUFFER_INPUT)};
    for (int i = 0; i < count; i++) {
        all.max_rows = STENO_MAX(all.max_rows, groups[i].rows);
        all.max_keys = STENO_MAX(all.max_keys, groups[i].keys);
    }
    return all;
}

/* ---- Matrices and stores --------------------------------------------------------------------------- */

static void encode(steno_dtype type, const float *values, size_t count, uint8_t *out)
{
    if (type != STENO_BF16) {
        steno_dtype_encode(type, values, count, out);
        return;
    }
    for (size_t i = 0; i < count; i++) {
        out[2 * i] = (uint8_t)(steno_float_bits(values[i]) >> 16);
        out[2 * i + 1] = (uint8_t)(steno_float_bits(values[i]) >> 24);
    }
}

/* A tensor of noise; `decoded` gets the values that it holds once it is encoded. */
static steno_tensor make_part(test_rig *rig, const rig_weights *weights, int part, double *decoded)
{
    const int taps = STENO_MAX(weights->taps, 1);
    steno_tensor tensor = {.name = "weight",
                           .type = weights->types[part],
                           .rank = taps > 1 ? 3 : 2,
                           .shape = {weights->outputs[part], weights->inputs, 1, 1}};
    if (taps > 1) {
        tensor.shape[1] = taps;
        tensor.shape[2] = weights->inputs / taps;
    }
    const size_t count = steno_tensor_elements(&tensor);
    float *values = rig_allocate(rig, count, sizeof *values);
    for (size_t i = 0; i < count; i++)
        values[i] = (float)(rig_noise(rig) / sqrt(weights->inputs));

    uint8_t *bytes = (uint8_t *)rig_allocate(rig, steno_tensor_bytes(&tensor) + 1, 1) + 1; /* unaligned */
    encode(tensor.type, values, count, bytes);
    tensor.data = bytes;
    steno_tensor_read(&tensor, 0, count, values);
    for (size_t i = 0; i < count; i++)
        decoded[i] = values[i];
    return tensor;
}

static steno_precision matrix_precision(steno_precision precision, const rig_weights *weights)
{
    if (precision == STENO_PRECISION_AUTO)
        precision = weights->types[0] == STENO_Q8_0 ? STENO_PRECISION_INT8 : STENO_PRECISION_F16;
    return weights->keep_float && precision == STENO_PRECISION_INT8 ? STENO_PRECISION_F16 : precision;
}

const steno_matrix *rig_matrix_from(test_rig *rig, rig_weights weights)
{
    const int outputs = weights.outputs[0] + weights.outputs[1] + weights.outputs[2];
    double *values = rig_allocate(rig, (size_t)outputs * (size_t)weights.inputs, sizeof *values);
    steno_matrix_source source = {.keep_float = weights.keep_float};
    steno_tensor parts[STENO_COUNT(source.parts)];
    double *next = values;
    for (size_t i = 0; i < STENO_COUNT(parts) && weights.outputs[i]; i++) {
        parts[i] = make_part(rig, &weights, (int)i, next);
        source.parts[i] = &parts[i];
        next += steno_tensor_elements(&parts[i]);
    }

    const steno_matrix *matrix;
    assert_ok(rig->backend->table->create_matrix(rig->backend, &source, &matrix, &error));
    assert_int_equal(matrix->outputs, outputs);
    assert_int_equal(matrix->inputs, weights.inputs);
    reference_twin *twin = add_twin(rig, matrix);
    twin->values = values;
    twin->precision = matrix_precision(rig->backend->precision, &weights);
    return matrix;
}

const steno_matrix *rig_matrix(test_rig *rig, int inputs, int outputs)
{
    return rig_matrix_from(rig, (rig_weights){.inputs = inputs, .outputs = {outputs}, .types = {STENO_F16}});
}

const steno_kv_store *rig_store(test_rig *rig, steno_kv_store shape)
{
    const steno_kv_store *store;
    assert_ok(rig->backend->table->create_store(rig->backend, shape, &store, &error));
    assert_memory_equal(store, &shape, sizeof shape);
    const size_t elements = (size_t)shape.slots * shape.max_keys * 2 * shape.heads * shape.head_size;
    add_twin(rig, store)->values = rig_allocate(rig, elements, sizeof(double));
    return store;
}
