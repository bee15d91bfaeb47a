/* Kernels over single rows, in plain C. */
#include "compute/cpu/kernels.h"

#include "base/compiler.h"
#include "base/half.h"

#include <math.h>

STENO_ALWAYS_INLINE float element(const void *row, int at, steno_dtype type)
{
    return type == STENO_F16 ? steno_f16_to_f32(((const uint16_t *)row)[at]) : ((const float *)row)[at];
}

/* C has no way to say it. */
static void fetch(const steno_cpu_rows *rows, int first, int end, size_t bytes)
{
    (void)rows, (void)first, (void)end, (void)bytes;
}

static void load_f32(const void *row, int count, float *out)
{
    memcpy(out, row, (size_t)count * sizeof(float));
}

static void load_f16(const void *row, int count, float *out)
{
    for (int i = 0; i < count; i++)
        out[i] = element(row, i, STENO_F16);
}

static void store_f32(const float *values, int count, void *row)
{
    memcpy(row, values, (size_t)count * sizeof(float));
}

static void store_f16(const float *values, int count, void *row)
{
    for (int i = 0; i < count; i++)
        ((uint16_t *)row)[i] = steno_f32_to_f16(values[i]);
}

STENO_ALWAYS_INLINE void dot(const float *query, const steno_cpu_rows *rows, int count, int size,
                             steno_dtype type, float *out)
{
    for (int r = 0; r < count; r++) {
        const char *row = steno_cpu_row(rows, r);
        float lanes[4] = {0};
        for (int i = 0; i < size; i += 4)
            for (int lane = 0; lane < 4; lane++)
                lanes[lane] += query[i + lane] * element(row, i + lane, type);
        out[r] = (lanes[0] + lanes[1]) + (lanes[2] + lanes[3]);
    }
}

static void dot_f32(const float *query, const steno_cpu_rows *rows, int count, int size, float *out)
{
    dot(query, rows, count, size, STENO_F32, out);
}

static void dot_f16(const float *query, const steno_cpu_rows *rows, int count, int size, float *out)
{
    dot(query, rows, count, size, STENO_F16, out);
}

STENO_ALWAYS_INLINE void mix(const float *weights, const steno_cpu_rows *rows, int count, int size,
                             steno_dtype type, float *out)
{
    memset(out, 0, (size_t)size * sizeof(float));
    for (int r = 0; r < count; r++) {
        const char *row = steno_cpu_row(rows, r);
        const float weight = weights[r];
        for (int i = 0; i < size; i++)
            out[i] += weight * element(row, i, type);
    }
}

static void mix_f32(const float *weights, const steno_cpu_rows *rows, int count, int size, float *out)
{
    mix(weights, rows, count, size, STENO_F32, out);
}

static void mix_f16(const float *weights, const steno_cpu_rows *rows, int count, int size, float *out)
{
    mix(weights, rows, count, size, STENO_F16, out);
}

static void layer_norm(const float *in, int count, const float *gain, const float *bias, float *out)
{
    double sum = 0, squares = 0;
    for (int i = 0; i < count; i++)
        sum += in[i];
    const float mean = (float)(sum / count);
    for (int i = 0; i < count; i++)
        squares += (in[i] - mean) * (in[i] - mean);
    const float inverse = 1 / sqrtf((float)(squares / count) + STENO_NORM_EPSILON);
    for (int i = 0; i < count; i++)
        out[i] = (in[i] - mean) * inverse * gain[i] + bias[i];
}

static float activate(float x, steno_activation activation)
{
    switch (activation) {
    case STENO_ACTIVATION_GELU:
        return 0.5F * x * (1 + erff(x * 0.70710678F));
    case STENO_ACTIVATION_RELU:
        return x < 0 ? 0 : x;
    case STENO_ACTIVATION_SILU:
        return x / (1 + expf(-x));
    default:
        return x;
    }
}

static void finish(const float *sums, int count, const steno_cpu_epilogue *epilogue, float *out)
{
    const steno_cpu_epilogue with = *epilogue;
    for (int i = 0; i < count; i++) {
        const float x = with.input_scale * sums[i] + (with.bias ? with.bias[i] : 0);
        out[i] = with.scale * activate(x, with.activation) + (with.residual ? with.residual[i] : 0);
    }
}

static void blend(float *a, float a_scale, const float *b, float b_scale, int count)
{
    for (int i = 0; i < count; i++)
        a[i] = a_scale * a[i] + b_scale * b[i];
}

static void accumulate(float *sums, const float *a, const float *b, int count)
{
    for (int i = 0; i < count; i++)
        sums[i] += a[i] * b[i];
}

static void gate(const float *values, const float *gates, int count, float *out)
{
    for (int i = 0; i < count; i++)
        out[i] = values[i] / (1 + expf(-gates[i]));
}

static bool copy_finite(const float *values, int count, float *out)
{
    int faults = 0;
    for (int i = 0; i < count; i++) {
        out[i] = values[i];
        faults += !isfinite(values[i]);
    }
    return faults == 0;
}

static float find_peak(const float *values, int count)
{
    float peak = -INFINITY;
    for (int i = 0; i < count; i++)
        peak = STENO_MAX(peak, values[i]);
    return peak;
}

static float sum_exp(const float *values, int count, float peak)
{
    double sum = 0;
    for (int i = 0; i < count; i++)
        sum += expf(values[i] - peak);
    return (float)sum;
}

static int find_above(const float *values, int count, float threshold)
{
    int at = 0;
    while (at < count && values[at] <= threshold)
        at++;
    return at;
}

void steno_cpu_rows_init(steno_cpu_kernels *kernels)
{
    kernels->rows[STENO_F32] = (steno_cpu_row_kernels){load_f32, store_f32, dot_f32, mix_f32};
    kernels->rows[STENO_F16] = (steno_cpu_row_kernels){load_f16, store_f16, dot_f16, mix_f16};
    kernels->fetch = fetch;
    kernels->layer_norm = layer_norm;
    kernels->finish = finish;
    kernels->blend = blend;
    kernels->accumulate = accumulate;
    kernels->gate = gate;
    kernels->copy_finite = copy_finite;
    kernels->peak = find_peak;
    kernels->sum_exp = sum_exp;
    kernels->find_above = find_above;
}
