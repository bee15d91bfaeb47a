#include "engine/gpu/checks.h"

#include "base/error.h"
#include "base/random.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { HEADS = 2, HEAD_SIZE = 64, WIDTH = HEADS * HEAD_SIZE };

/* One check on one back end. The first failure is remembered, and operands made after it are absent. */
typedef struct trial {
    steno_backend *backend;
    steno_random random;
    steno_plan plan;
    int live;       /* rows or groups, of the plan's one count */
    steno_view out; /* f32 */
    int out_rows;
    bool is_shifted; /* its rows may be off by a constant each */
    const steno_buffer *selections;
    steno_error error;
} trial;

/* ---- Operands -------------------------------------------------------------------------------------- */

static bool has_failed(const trial *run)
{
    return run->error.status != STENO_OK;
}

/* The limit chooses the kernel, and only the live rows cost time. */
static void count(trial *run, int limit, int live)
{
    run->plan.limits.of[0] = limit;
    run->live = live;
}

static const steno_buffer *create(trial *run, steno_dtype type, size_t elements, steno_buffer_use use)
{
    const steno_buffer *buffer = NULL;
    if (!has_failed(run))
        run->backend->table->create_buffer(run->backend, type, elements, use, &buffer, &run->error);
    return has_failed(run) ? NULL : buffer;
}

static const steno_buffer *upload(trial *run, steno_dtype type, const void *bytes, size_t size)
{
    const steno_buffer *buffer = create(run, type, size / steno_dtype_bytes(type, 1), STENO_BUFFER_DEVICE);
    if (buffer)
        run->backend->table->write_buffer(run->backend, buffer, bytes, size, &run->error);
    return buffer;
}

#define TABLE(run, array) upload(run, STENO_I32, array, sizeof(array))

/* 64ths from -1 to 1, which f16 holds exactly; for `free`. */
static uint8_t *draw(trial *run, steno_dtype type, size_t elements)
{
    const size_t size = steno_dtype_bytes(type, 1);
    uint8_t *bytes = has_failed(run) ? NULL : malloc(elements * size);
    if (!bytes && !has_failed(run))
        (void)STENO_FAIL_MEMORY(&run->error);
    for (size_t i = 0; bytes && i < elements; i++) {
        const float value = (float)steno_random_int(&run->random, -64, 64) / 64;
        steno_dtype_encode(type, &value, 1, bytes + i * size);
    }
    return bytes;
}

static steno_view noise(trial *run, steno_dtype type, int rows, int columns)
{
    const size_t elements = (size_t)rows * (size_t)columns;
    uint8_t *bytes = draw(run, type, elements);
    const steno_buffer *buffer = upload(run, type, bytes, steno_dtype_bytes(type, elements));
    free(bytes);
    return (steno_view){.buffer = buffer, .columns = columns, .stride = columns};
}

static steno_view activations(trial *run, int rows, int columns)
{
    return noise(run, run->backend->activation_type, rows, columns);
}

static const steno_buffer *parameters(trial *run, int elements)
{
    return noise(run, STENO_F32, 1, elements).buffer;
}

static steno_norm norm(trial *run, int columns)
{
    return (steno_norm){parameters(run, columns), parameters(run, columns)};
}

static const steno_matrix *weights(trial *run, int outputs, int inputs, bool keep_float)
{
    uint8_t *bytes = draw(run, STENO_F32, (size_t)outputs * (size_t)inputs);
    const steno_tensor tensor = {"weights", STENO_F32, 2, {outputs, inputs, 1, 1}, bytes};
    const steno_matrix *matrix = NULL;
    if (bytes)
        run->backend->table->create_matrix(run->backend, &(steno_matrix_source){{&tensor}, keep_float},
                                           &matrix, &run->error);
    free(bytes);
    return has_failed(run) ? NULL : matrix;
}

static steno_view result(trial *run, int rows, int columns)
{
    const int stride = STENO_ROUND_UP(columns, STENO_VIEW_ALIGNMENT);
    const size_t elements = (size_t)STENO_MAX(rows, run->plan.limits.of[0]) * (size_t)stride;
    run->out_rows = rows;
    return run->out = (steno_view){.buffer = create(run, STENO_F32, elements, STENO_BUFFER_OUTPUT),
                                   .columns = columns,
                                   .stride = stride};
}

/* ---- Products -------------------------------------------------------------------------------------- */

static void product_of_few_rows(trial *run)
{
    count(run, 5, 5);
    steno_plan_linear(&run->plan, 0,
                      (steno_linear_op){.in = activations(run, 5, 328),
                                        .weights = weights(run, 203, 328, true),
                                        .bias = parameters(run, 203),
                                        .activation = STENO_ACTIVATION_GELU,
                                        .out = result(run, 5, 203)});
}

static void product_of_many_rows(trial *run)
{
    count(run, 1536, 131);
    steno_plan_linear(&run->plan, 0,
                      (steno_linear_op){.in = activations(run, 1536, 136),
                                        .weights = weights(run, 1019, 136, true),
                                        .out = result(run, 131, 1019)});
}

static void normed_product(trial *run, int rows, bool keep_float)
{
    count(run, rows, rows);
    steno_plan_linear(&run->plan, 0,
                      (steno_linear_op){.in = noise(run, STENO_F32, rows, 160),
                                        .norm = norm(run, 160),
                                        .weights = weights(run, 136, 160, keep_float),
                                        .activation = STENO_ACTIVATION_SILU,
                                        .scale = 0.5F,
                                        .residual = noise(run, STENO_F32, rows, 136),
                                        .out = result(run, rows, 136)});
}

static void normed_product_of_few_rows(trial *run)
{
    normed_product(run, 5, true);
}

static void normed_product_in_8_bits(trial *run)
{
    normed_product(run, 43, false);
}

/* ---- Attention ------------------------------------------------------------------------------------- */

static void attend(trial *run, int rows, steno_relative relative)
{
    const steno_group groups[] = {{0, rows, 0, 53, 9}, {rows, 1, 53, 11, 10}};
    const steno_dtype type = run->backend->cache_type;
    count(run, 2, 2);
    steno_plan_attention(&run->plan, 0,
                         (steno_attention_op){.groups = {TABLE(run, groups), rows, 53},
                                              .heads = HEADS,
                                              .scale = 0.5F,
                                              .queries = activations(run, rows + 1, WIDTH),
                                              .keys = noise(run, type, 64, WIDTH),
                                              .values = noise(run, type, 64, WIDTH),
                                              .relative = relative,
                                              .out = result(run, rows + 1, WIDTH)});
}

static void attention_of_one_query(trial *run)
{
    attend(run, 1, (steno_relative){0});
}

static void attention_of_many_queries(trial *run)
{
    attend(run, 75, (steno_relative){0});
}

static void relative_attention(trial *run)
{
    attend(run, 37,
           (steno_relative){noise(run, run->backend->cache_type, 129, WIDTH), 64, parameters(run, WIDTH),
                            parameters(run, WIDTH)});
}

/* Fills a store, and gives the groups of `queries` rows that read it. */
static steno_groups store_keys(trial *run, int keys, int queries, const steno_kv_store **store)
{
    const steno_group written[] = {{0, keys, 0, keys, 0}}, read[] = {{0, queries, 0, keys, 0}};
    count(run, 1, 1);
    if (run->backend->table->create_store(run->backend, (steno_kv_store){1, keys, HEADS, HEAD_SIZE}, store,
                                          &run->error) != STENO_OK)
        *store = NULL;
    steno_plan_store(&run->plan, 0,
                     (steno_store_op){.groups = {TABLE(run, written), keys, keys},
                                      .keys = activations(run, keys, WIDTH),
                                      .values = activations(run, keys, WIDTH),
                                      .store = *store});
    return (steno_groups){TABLE(run, read), queries, keys};
}

static void attention_to_a_store(trial *run)
{
    const steno_kv_store *store;
    const steno_groups groups = store_keys(run, 531, 5, &store);
    steno_plan_attention(&run->plan, 0,
                         (steno_attention_op){.groups = groups,
                                              .heads = HEADS,
                                              .scale = 0.5F,
                                              .queries = activations(run, 5, WIDTH),
                                              .store = store,
                                              .out = result(run, 5, WIDTH)});
}

static void scores(trial *run)
{
    const steno_kv_store *store;
    const steno_groups groups = store_keys(run, 139, 7, &store);
    run->is_shifted = true;
    steno_plan_scores(
        &run->plan, 0,
        (steno_scores_op){groups, 1, 0.5F, activations(run, 7, WIDTH), store, result(run, 7, 139)});
}

/* ---- The rest -------------------------------------------------------------------------------------- */

static void convolution(trial *run)
{
    enum { ROWS = 13, TAPS = 9, CHANNELS = 136 };
    int32_t sources[ROWS * TAPS];
    for (size_t i = 0; i < STENO_COUNT(sources); i++)
        sources[i] = steno_random_int(&run->random, STENO_NO_SOURCE, ROWS - 1);
    count(run, ROWS, ROWS);
    steno_plan_convolve(&run->plan, 0,
                        (steno_convolve_op){.in = activations(run, ROWS, 2 * CHANNELS),
                                            .taps = TAPS,
                                            .sources = TABLE(run, sources),
                                            .filter = parameters(run, (TAPS + 1) * CHANNELS),
                                            .norm = norm(run, CHANNELS),
                                            .out = result(run, ROWS, CHANNELS)});
}

static void subsampling(trial *run)
{
    enum { IN_LINES = 5, IN_BINS = 13, BINS = 7, PIXELS = 3 * BINS, CHANNELS = 48 };
    const int32_t sources[] = {STENO_NO_SOURCE, 0, 1, 1, 2, 3, 3, 4, STENO_NO_SOURCE};
    const int taps = STENO_SUBSAMPLE_TAPS * STENO_SUBSAMPLE_TAPS;
    count(run, PIXELS, PIXELS);
    steno_plan_subsample(&run->plan, 0,
                         (steno_subsample_op){.in = activations(run, IN_LINES * IN_BINS, CHANNELS),
                                              .in_bins = IN_BINS,
                                              .bins = BINS,
                                              .padding = 1,
                                              .sources = TABLE(run, sources),
                                              .filter = parameters(run, (taps + 1) * CHANNELS),
                                              .out = result(run, PIXELS, CHANNELS)});
}

/* Many logits tie, so the order of the ids is checked too. */
static void selection(trial *run)
{
    enum { ROWS = 2, IDS = 5003 };
    const steno_select_rule rules[ROWS] = {{.probe = 7, .boost_count = 1, .candidates = 6},
                                           {.probe = 0, .bans = {{0, 2501}}, .candidates = 1}};
    const steno_boost boosts[] = {{4999, 2.5F}};
    count(run, ROWS, ROWS);
    run->selections =
        create(run, STENO_I32, ROWS * sizeof(steno_selection) / sizeof(int32_t), STENO_BUFFER_OUTPUT);
    const steno_view logits = noise(run, STENO_F32, ROWS, STENO_ROUND_UP(IDS, STENO_VIEW_ALIGNMENT));
    steno_plan_select(&run->plan, 0,
                      (steno_select_op){.logits = steno_view_columns(logits, 0, IDS),
                                        .rules = TABLE(run, rules),
                                        .boosts = TABLE(run, boosts),
                                        .mask = create(run, STENO_I32, IDS / 32 + 1, STENO_BUFFER_DEVICE),
                                        .out = run->selections});
}

/* ---- Judging --------------------------------------------------------------------------------------- */

static const struct {
    const char *name;
    void (*record)(trial *run);
} checks[] = {
    {"product of few rows", product_of_few_rows},
    {"product of many rows", product_of_many_rows},
    {"normed product of few rows", normed_product_of_few_rows},
    {"normed product in 8 bits", normed_product_in_8_bits},
    {"attention of one query", attention_of_one_query},
    {"attention of many queries", attention_of_many_queries},
    {"relative attention", relative_attention},
    {"attention to a store", attention_to_a_store},
    {"scores", scores},
    {"convolution", convolution},
    {"subsampling", subsampling},
    {"selection", selection},
};

_Static_assert(STENO_COUNT(checks) <= STENO_GPU_MAX_CHECKS, "a verdict holds them all");

typedef struct deviation {
    float largest, worst;
} deviation;

/* NaN counts as the worst. */
static void compare(deviation *so_far, float found, float right)
{
    so_far->largest = fmaxf(so_far->largest, fabsf(right));
    so_far->worst = fmaxf(so_far->worst, isfinite(found) ? fabsf(found - right) : INFINITY);
}

static float value_at(const trial *run, int row, int column)
{
    const float *values = (const float *)run->out.buffer->host + (size_t)row * (size_t)run->out.stride;
    return values[column] - (run->is_shifted ? values[0] : 0);
}

static void compare_selection(deviation *so_far, const steno_selection *found, const steno_selection *right)
{
    compare(so_far, found->count == right->count ? logf(found->probe_probability) : NAN,
            logf(right->probe_probability));
    for (int i = 0; i < right->count; i++)
        compare(so_far,
                found->candidates[i].id == right->candidates[i].id ? found->candidates[i].logprob : NAN,
                right->candidates[i].logprob);
}

/* From 0 to 1. */
static float judge(const trial *found, const trial *right)
{
    deviation all = {0};
    for (int row = 0; right->selections && row < right->live; row++)
        compare_selection(&all, (const steno_selection *)found->selections->host + row,
                          (const steno_selection *)right->selections->host + row);
    for (int row = 0; row < right->out_rows; row++)
        for (int column = 0; column < right->out.columns; column++)
            compare(&all, value_at(found, row, column), value_at(right, row, column));
    return all.worst < all.largest ? all.worst / all.largest : 1;
}

static steno_status perform(trial *run, size_t check, steno_backend *backend, steno_error *error)
{
    *run = (trial){.backend = backend, .random.seed = (uint32_t)check};
    checks[check].record(run);
    if (has_failed(run))
        run->plan.error = run->error;
    steno_program *program;
    STENO_TRY(steno_plan_prepare(&run->plan, backend, &program, error));
    return steno_backend_run(backend, program, (steno_counts){{run->live}}, error);
}

steno_status steno_gpu_run_checks(steno_gpu_verdict *verdict, steno_backend *gpu, steno_backend *cpu,
                                  bool only_first, steno_error *error)
{
    for (size_t i = 0; i < (only_first ? 1 : STENO_COUNT(checks)); i++) {
        trial found, right;
        STENO_TRY(perform(&right, i, cpu, error));
        STENO_TRY(perform(&found, i, gpu, error));
        steno_gpu_check *check = &verdict->checks[verdict->check_count++];
        snprintf(check->name, sizeof check->name, "%s", checks[i].name);
        check->error = judge(&found, &right);
        if (check->error > STENO_GPU_TOLERANCE)
            break;
    }
    return STENO_OK;
}
