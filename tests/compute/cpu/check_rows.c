#include "compute/cpu/trial.h"

#include <math.h>

enum { WIDTH = 512, VOCABULARY = 51865 };

static float *draw_with_fault(kernel_trial *trial, int count, float range, float fault)
{
    float *values = trial_floats(trial, count, range);
    if (trial_sometimes(trial, 4))
        values[steno_random_int(&trial->random, 0, count - 1)] = fault;
    return values;
}

static void *draw_typed(kernel_trial *trial, int count)
{
    void *row = trial_bytes(trial, (size_t)count * (trial->variant == STENO_F16 ? 2 : 4));
    trial->plain->rows[trial->variant].store(trial_floats(trial, count, 4), count, row);
    return row;
}

static void check_load(kernel_trial *trial)
{
    const int count = trial_size(trial, 1, 99, WIDTH);
    const void *row = draw_typed(trial, count);
    float *out = trial_floats(trial, count, 0);
    while (trial_call(trial, count))
        trial->kernels->rows[trial->variant].load(row, count, out);
    trial_results(trial, out, count);
}

static void check_store(kernel_trial *trial)
{
    const int count = trial_size(trial, 1, 99, WIDTH);
    float *values = draw_with_fault(trial, count, trial_sometimes(trial, 2) ? 1e-4F : 6e4F, NAN);
    void *row = draw_typed(trial, count);
    while (trial_call(trial, count))
        trial->kernels->rows[trial->variant].store(values, count, row);
    trial->plain->rows[trial->variant].load(row, count, values);
    trial_results(trial, values, count);
}

/* In order, backwards or through an index. */
static steno_cpu_rows draw_rows(kernel_trial *trial, int count, int size)
{
    steno_cpu_rows rows = {draw_typed(trial, count * size), size * (trial->variant == STENO_F16 ? 2 : 4),
                           NULL};
    if (trial_sometimes(trial, 3))
        return (steno_cpu_rows){steno_cpu_row(&rows, count - 1), -rows.stride, NULL};
    if (trial_sometimes(trial, 2)) {
        int32_t *index = trial_bytes(trial, (size_t)count * sizeof *index);
        for (int i = 0; i < count; i++)
            index[i] = steno_random_int(&trial->random, 0, count - 1);
        rows.index = index;
    }
    return rows;
}

static void check_dot(kernel_trial *trial)
{
    const int count = trial_size(trial, 1, 37, 100), size = trial_size(trial, STENO_HEAD_SIZE_STEP, 128, 64);
    const steno_cpu_rows rows = draw_rows(trial, count, size);
    const float *query = trial_floats(trial, size, 1);
    float *out = trial_floats(trial, count, 0);
    while (trial_call(trial, 2 * count * size))
        trial->kernels->rows[trial->variant].dot(query, &rows, count, size, out);
    trial_results(trial, out, count);
}

static void check_mix(kernel_trial *trial)
{
    const int count = trial_size(trial, 1, 37, 100), size = trial_size(trial, STENO_HEAD_SIZE_STEP, 128, 64);
    const steno_cpu_rows rows = draw_rows(trial, count, size);
    const float *weights = trial_floats(trial, count, 1);
    float *out = trial_floats(trial, size, 1);
    while (trial_call(trial, 2 * count * size))
        trial->kernels->rows[trial->variant].mix(weights, &rows, count, size, out);
    trial_results(trial, out, size);
}

static void check_layer_norm(kernel_trial *trial)
{
    const int count = trial_size(trial, STENO_VIEW_ALIGNMENT, 1280, WIDTH);
    float *in = draw_with_fault(trial, count, 3, 500);
    const float *gain = trial_floats(trial, count, 2), *bias = trial_floats(trial, count, 1);
    float *out = trial_sometimes(trial, 2) ? in : trial_floats(trial, count, 0);
    while (trial_call(trial, count))
        trial->kernels->layer_norm(in, count, gain, bias, out);
    trial_results(trial, out, count);
}

static void check_finish(kernel_trial *trial)
{
    const int count = trial_size(trial, 1, 99, 256);
    const float *sums = draw_with_fault(trial, count, trial_sometimes(trial, 4) ? 400 : 8, NAN);
    float *out = trial_floats(trial, count, 1);
    steno_cpu_epilogue epilogue = {.input_scale = 0.7F, .activation = trial->variant, .scale = 0.5F};
    epilogue.bias = trial_sometimes(trial, 2) ? NULL : trial_floats(trial, count, 1);
    epilogue.residual = trial_sometimes(trial, 2) ? out : NULL;
    while (trial_call(trial, count))
        trial->kernels->finish(sums, count, &epilogue, out);
    trial_results(trial, out, count);
    trial_result(trial, 1); /* an activation's tail is judged against this, not against itself */
}

static void check_blend(kernel_trial *trial)
{
    const int count = trial_size(trial, STENO_VIEW_ALIGNMENT, 128, 64);
    float *a = trial_floats(trial, count, 1);
    const float *b = trial_floats(trial, count, 1);
    while (trial_call(trial, count))
        trial->kernels->blend(a, 0.3F, b, -1.7F, count);
    trial_results(trial, a, count);
}

static void check_accumulate(kernel_trial *trial)
{
    const int count = trial_size(trial, STENO_VIEW_ALIGNMENT, 128, WIDTH);
    float *sums = trial_floats(trial, count, 1);
    const float *a = trial_floats(trial, count, 1), *b = trial_floats(trial, count, 1);
    while (trial_call(trial, 2 * count))
        trial->kernels->accumulate(sums, a, b, count);
    trial_results(trial, sums, count);
}

static void check_gate(kernel_trial *trial)
{
    const int count = trial_size(trial, STENO_VIEW_ALIGNMENT, 128, WIDTH);
    const float *values = trial_floats(trial, count, 4);
    const float *gates = draw_with_fault(trial, count, trial_sometimes(trial, 4) ? 400 : 8, NAN);
    float *out = trial_floats(trial, count, 0);
    while (trial_call(trial, count))
        trial->kernels->gate(values, gates, count, out);
    trial_results(trial, out, count);
}

static void check_copy_finite(kernel_trial *trial)
{
    const int count = trial_size(trial, 1, 99, VOCABULARY);
    const float *values = draw_with_fault(trial, count, 1e38F, trial_sometimes(trial, 2) ? NAN : -INFINITY);
    float *out = trial_floats(trial, count, 0);
    bool is_finite = false;
    while (trial_call(trial, count))
        is_finite = trial->kernels->copy_finite(values, count, out);
    trial_result(trial, is_finite);
    trial_results(trial, out, count);
}

static void check_peak(kernel_trial *trial)
{
    const int count = trial_size(trial, 1, 99, VOCABULARY);
    const float *values = draw_with_fault(trial, count, 20, -INFINITY);
    float peak = 0;
    while (trial_call(trial, count))
        peak = trial->kernels->peak(values, count);
    trial_result(trial, peak);
}

static void check_sum_exp(kernel_trial *trial)
{
    const int count = 1 + trial_size(trial, 1, 3000, VOCABULARY);
    const float *values = draw_with_fault(trial, count, 20, -INFINITY);
    const float peak = trial->plain->peak(values, count);
    float sum = 0;
    while (trial_call(trial, count))
        sum = trial->kernels->sum_exp(values, count, peak);
    trial_result(trial, sum);
}

static void check_find_above(kernel_trial *trial)
{
    const int count = trial_size(trial, 1, 300, VOCABULARY);
    const float *values = draw_with_fault(trial, count, 1, -INFINITY);
    const float threshold = trial_sometimes(trial, 2) ? 0.98F : trial->plain->peak(values, count);
    int found = 0;
    while (trial_call(trial, count))
        found = trial->kernels->find_above(values, count, threshold);
    trial_result(trial, (float)found);
}

const kernel_check row_checks[] = {
    {"f16 load", check_load, STENO_F16, 0},
    {"f16 store", check_store, STENO_F16, 0},
    {"f32 dot", check_dot, STENO_F32, 1e-5},
    {"f16 dot", check_dot, STENO_F16, 1e-5},
    {"f32 mix", check_mix, STENO_F32, 1e-6},
    {"f16 mix", check_mix, STENO_F16, 1e-6},
    {"layer_norm", check_layer_norm, 0, 1e-6},
    {"finish", check_finish, STENO_ACTIVATION_NONE, 5e-7},
    {"finish with GELU", check_finish, STENO_ACTIVATION_GELU, 5e-7},
    {"finish with ReLU", check_finish, STENO_ACTIVATION_RELU, 5e-7},
    {"finish with SiLU", check_finish, STENO_ACTIVATION_SILU, 5e-7},
    {"blend", check_blend, 0, 5e-7},
    {"accumulate", check_accumulate, 0, 5e-7},
    {"gate", check_gate, 0, 5e-7},
    {"copy_finite", check_copy_finite, 0, 0},
    {"peak", check_peak, 0, 0},
    {"sum_exp", check_sum_exp, 0, 1e-6},
    {"find_above", check_find_above, 0, 0},
    {0},
};
