/* A row's result is the same, bit for bit, whatever the threads, the other rows and the split into groups. */
#include "base/random.h"
#include "compute/cpu/cpu.h"
#include "compute/cpu/levels.h"
#include "support/support.h"

#include <math.h>
#include <string.h>

/* More than one band, tile and block of keys, and whole numbers of none of them. */
enum { ROWS = 101, KEYS = 277, HEADS = 2, WIDTH = HEADS * 48, VOCABULARY = 8 * WIDTH + 5 };

typedef struct choice {
    steno_precision precision;
    unsigned features;
} choice;

/* Rows `first` to `first + count - 1` of the data, in groups of `group_rows`. */
typedef struct batching {
    int threads, first, count, group_rows;
} batching;

typedef struct layers {
    steno_backend *backend;
    steno_random random;
    steno_plan plan;
} layers;

enum { BY_ROWS, BY_GROUPS, BY_SLOTS };

static const steno_buffer *buffer_of(layers *self, steno_dtype type, const void *bytes, size_t size)
{
    const steno_buffer *buffer;
    const steno_backend_table *table = self->backend->table;
    assert_ok(table->create_buffer(self->backend, type, size / 4, STENO_BUFFER_DEVICE, &buffer, &error));
    if (bytes)
        assert_ok(table->write_buffer(self->backend, buffer, bytes, size, &error));
    return buffer;
}

static float *noise(layers *self, int count, float range)
{
    static float values[VOCABULARY * WIDTH];
    for (int i = 0; i < count; i++)
        values[i] = steno_random_float(&self->random, -range, range);
    return values;
}

static steno_view view_of(layers *self, const float *values, int rows, int columns)
{
    const int stride = STENO_ROUND_UP(columns, STENO_VIEW_ALIGNMENT);
    return (steno_view){buffer_of(self, STENO_F32, values, sizeof(float) * rows * stride), 0, columns, stride,
                        NULL};
}

static const steno_buffer *vector(layers *self)
{
    return view_of(self, noise(self, WIDTH, 1), 1, WIDTH).buffer;
}

static const steno_matrix *matrix(layers *self, int outputs, bool keep_float)
{
    const steno_tensor tensor = {
        "weights", STENO_F32, 2, {outputs, WIDTH, 1, 1}, (const uint8_t *)noise(self, outputs * WIDTH, 0.2F)};
    const steno_matrix *packed;
    assert_ok(self->backend->table->create_matrix(
        self->backend, &(steno_matrix_source){{&tensor}, keep_float}, &packed, &error));
    return packed;
}

static steno_groups groups_of(layers *self, batching with, int max_rows)
{
    steno_group groups[ROWS] = {{0}};
    for (int row = 0, i = 0; row < with.count; row += with.group_rows)
        groups[i++] =
            (steno_group){row, STENO_MIN(with.group_rows, with.count - row), 0, KEYS, with.first + row};
    return (steno_groups){buffer_of(self, STENO_I32, groups, sizeof groups), max_rows, KEYS};
}

/* Over packed keys, over a store, and with relative positions; each feeds the next. */
static steno_view record_attention(layers *self, batching with, steno_view queries)
{
    const steno_view keys = view_of(self, noise(self, KEYS * WIDTH, 2), KEYS, WIDTH);
    const steno_view values = view_of(self, noise(self, KEYS * WIDTH, 2), KEYS, WIDTH);
    const steno_kv_store *store;
    assert_ok(self->backend->table->create_store(
        self->backend, (steno_kv_store){1, KEYS, HEADS, WIDTH / HEADS}, &store, &error));
    const steno_group whole = {.rows = KEYS, .keys = KEYS};
    const steno_groups slot = {buffer_of(self, STENO_I32, &whole, sizeof whole), KEYS, KEYS};
    steno_plan_store(&self->plan, BY_SLOTS, (steno_store_op){slot, keys, values, store});

    steno_view table = view_of(self, noise(self, KEYS * WIDTH, 1), KEYS / 2 + 1, WIDTH);
    table.stride = STENO_VIEW_ALIGNMENT; /* overlapping rows make it long enough */
    steno_attention_op kinds[] = {
        {.keys = keys, .values = values},
        {.store = store},
        {.keys = keys, .values = values, .relative = {table, KEYS, vector(self), vector(self)}},
    };
    for (size_t i = 0; i < STENO_COUNT(kinds); i++) {
        kinds[i].groups = groups_of(self, with, ROWS);
        kinds[i].heads = HEADS;
        kinds[i].scale = 0.5F;
        kinds[i].queries = queries;
        kinds[i].out = queries = view_of(self, NULL, ROWS, WIDTH);
        steno_plan_attention(&self->plan, BY_GROUPS, kinds[i]);
    }
    return queries;
}

static steno_view record(layers *self, batching with, int poisoned_row)
{
    float *data = noise(self, 2 * ROWS * WIDTH, 1);
    if (poisoned_row >= 0)
        data[poisoned_row * WIDTH] = NAN;
    const steno_view x = view_of(self, data + with.first * WIDTH, ROWS, WIDTH);
    const steno_view queries = view_of(self, NULL, ROWS, WIDTH),
                     logits = view_of(self, NULL, ROWS, VOCABULARY);
    steno_linear_op op = {.in = x, .activation = STENO_ACTIVATION_GELU, .out = queries};
    op.weights = matrix(self, WIDTH, true);
    steno_plan_linear(&self->plan, BY_ROWS, op);
    op = (steno_linear_op){.in = record_attention(self, with, queries), .residual = x, .out = x};
    op.weights = matrix(self, WIDTH, false);
    op.bias = vector(self);
    steno_plan_linear(&self->plan, BY_ROWS, op);
    op = (steno_linear_op){
        .in = x, .norm = {op.bias, op.bias}, .weights = matrix(self, VOCABULARY, false), .out = logits};
    steno_plan_linear(&self->plan, BY_ROWS, op);
    return logits;
}

enum { LOGIT_STRIDE = STENO_ROUND_UP(VOCABULARY, STENO_VIEW_ALIGNMENT) };
typedef float logit_rows[ROWS][LOGIT_STRIDE];

static void run(const choice *setting, batching with, int poisoned_row, logit_rows out)
{
    steno_pool *pool;
    layers self = {.plan.limits = {{[BY_ROWS] = ROWS, [BY_GROUPS] = ROWS, [BY_SLOTS] = 1}}};
    assert_ok(steno_pool_open(&pool, with.threads, &error));
    assert_ok(steno_cpu_backend_open(&self.backend, pool, setting->precision, setting->features, &error));
    const steno_view logits = record(&self, with, poisoned_row);
    const steno_counts counts = {
        {[BY_ROWS] = with.count, [BY_GROUPS] = STENO_DIVIDE_UP(with.count, with.group_rows), [BY_SLOTS] = 1}};
    steno_program *program;
    assert_ok(steno_plan_prepare(&self.plan, self.backend, &program, &error));
    assert_ok(steno_backend_run(self.backend, program, counts, &error));
    assert_ok(self.backend->table->read_buffer(self.backend, logits.buffer, out, sizeof(logit_rows), &error));
    steno_backend_close(self.backend);
    steno_pool_close(pool);
}

static void check(steno_precision precision, unsigned features)
{
    static const batching batchings[] = {
        {3, 0, ROWS, ROWS}, {4, 0, ROWS, 7}, {1, 100, 1, 1}, {2, 13, 2, 2},
        {1, 40, 5, 1},      {2, 3, 8, 8},    {5, 50, 40, 5},
    };
    static logit_rows expected, actual;
    const choice setting = {precision, features};
    run(&setting, (batching){1, 0, ROWS, ROWS}, -1, expected);
    assert_true(isfinite(expected[0][0]) && expected[0][0] != expected[1][0]);
    for (size_t i = 0; i < STENO_COUNT(batchings); i++) {
        run(&setting, batchings[i], -1, actual);
        assert_memory_equal(actual, expected[batchings[i].first], batchings[i].count * sizeof actual[0]);
    }

    /* A NaN comes out where it went in, and nowhere else. */
    run(&setting, (batching){2, 0, 5, 5}, 4, actual);
    assert_memory_equal(actual, expected, 4 * sizeof actual[0]);
    assert_true(isnan(actual[4][0]));
}

static void batching_changes_nothing(void **state)
{
    const steno_precision precision = *(const steno_precision *)*state;
    check(precision, 0);
    for (size_t i = 0; i < STENO_COUNT(isa_levels); i++)
        if (is_present(&isa_levels[i]))
            check(precision, isa_levels[i].features);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        {"f32", batching_changes_nothing, NULL, NULL, &(steno_precision){STENO_PRECISION_F32}},
        {"f16", batching_changes_nothing, NULL, NULL, &(steno_precision){STENO_PRECISION_F16}},
        {"int8", batching_changes_nothing, NULL, NULL, &(steno_precision){STENO_PRECISION_INT8}},
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
