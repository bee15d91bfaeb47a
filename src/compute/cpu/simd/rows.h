/* Kernels over single rows. */
#include "compute/cpu/simd/vectors.h"

#include "base/half.h"

/* The lanes to use of what is `left` of a multiple of STENO_VIEW_ALIGNMENT: a constant for most widths. */
STENO_ALWAYS_INLINE int aligned_lanes(int left)
{
    return (int)LANES <= (int)STENO_VIEW_ALIGNMENT ? LANES : left;
}

static void NAMED(fetch)(const steno_cpu_rows *rows, int first, int end, size_t bytes)
{
    for (int r = first; r < end; r++) {
        const char *row = steno_cpu_row(rows, r);
        for (size_t at = 0; at < bytes; at += STENO_CPU_LINE)
            prefetch(row + at);
    }
}

static void NAMED(load_f16)(const void *row, int count, float *out)
{
    int i = 0;
    for (; i + LANES <= count; i += LANES)
        store(out + i, load_as(row, (size_t)i, STENO_F16));
    for (; i < count; i++)
        out[i] = steno_f16_to_f32(((const uint16_t *)row)[i]);
}

static void NAMED(store_f16)(const float *values, int count, void *row)
{
    int i = 0;
    for (; i + LANES <= count; i += LANES)
        store_as(row, (size_t)i, STENO_F16, load(values + i));
    for (; i < count; i++)
        ((uint16_t *)row)[i] = steno_f32_to_f16(values[i]);
}

/* ---- Attention over unpacked rows ------------------------------------------------------------------ */

/* The sums of lanes `distance` apart: `a`'s in the lower lane of each pair, and `b`'s in the upper. */
STENO_ALWAYS_INLINE floats sum_neighbours(floats a, floats b, int distance)
{
    return add(choose(a, b, distance), swap_lanes(choose(b, a, distance), distance));
}

/* Four rows at a time share the loads of the query and the sums across lanes. */
STENO_ALWAYS_INLINE void dot(const float *query, const steno_cpu_rows *rows, int count, int size,
                             steno_dtype type, float *out)
{
    for (int first = 0; first < count; first += 4) {
        const char *row[4];
        floats sums[4];
        FOR_EACH (i, 4) {
            row[i] = steno_cpu_row(rows, STENO_MIN(first + i, count - 1));
            sums[i] = splat(0);
        }
        for (size_t at = 0; at < (size_t)size; at += LANES) {
            const floats x = load(query + at);
            FOR_EACH (i, 4)
                sums[i] = multiply_add(x, load_as(row[i], at, type), sums[i]);
        }
        const floats pairs[] = {sum_neighbours(sums[0], sums[1], 1), sum_neighbours(sums[2], sums[3], 1)};
        float four[LANES];
        store(four, fold(sum_neighbours(pairs[0], pairs[1], 2), 2));
        if (count - first >= 4)
            memcpy(out + first, four, sizeof(float[4]));
        else
            memcpy(out + first, four, (size_t)(count - first) * sizeof(float));
    }
}

static void NAMED(dot_f32)(const float *query, const steno_cpu_rows *rows, int count, int size, float *out)
{
    dot(query, rows, count, size, STENO_F32, out);
}

static void NAMED(dot_f16)(const float *query, const steno_cpu_rows *rows, int count, int size, float *out)
{
    dot(query, rows, count, size, STENO_F16, out);
}

STENO_ALWAYS_INLINE void mix_columns(const float *weights, const steno_cpu_rows *rows, int count,
                                     size_t first, int vectors, steno_dtype type, float *out)
{
    floats sums[64 / LANES];
    FOR_EACH (i, vectors)
        sums[i] = splat(0);
    for (int r = 0; r < count; r++) {
        const char *row = steno_cpu_row(rows, r);
        FOR_EACH (i, vectors)
            sums[i] = multiply_add(splat(weights[r]), load_as(row, first + i * LANES, type), sums[i]);
    }
    FOR_EACH (i, vectors)
        store(out + first + i * LANES, sums[i]);
}

STENO_ALWAYS_INLINE void mix(const float *weights, const steno_cpu_rows *rows, int count, int size,
                             steno_dtype type, float *out)
{
    size_t first = 0;
    for (; first + 64 <= (size_t)size; first += 64)
        mix_columns(weights, rows, count, first, 64 / LANES, type, out);
    for (; first < (size_t)size; first += STENO_HEAD_SIZE_STEP)
        mix_columns(weights, rows, count, first, STENO_HEAD_SIZE_STEP / LANES, type, out);
}

static void NAMED(mix_f32)(const float *weights, const steno_cpu_rows *rows, int count, int size, float *out)
{
    mix(weights, rows, count, size, STENO_F32, out);
}

static void NAMED(mix_f16)(const float *weights, const steno_cpu_rows *rows, int count, int size, float *out)
{
    mix(weights, rows, count, size, STENO_F16, out);
}

static void NAMED(blend)(float *a, float a_scale, const float *b, float b_scale, int count)
{
    for (int i = 0; i < count; i += LANES) {
        const int lanes = aligned_lanes(count - i);
        const floats scaled = times(splat(b_scale), load_some(b + i, lanes));
        store_some(a + i, lanes, multiply_add(splat(a_scale), load_some(a + i, lanes), scaled));
    }
}

/* ---- Before and after a product -------------------------------------------------------------------- */

/* The sum of (x - centre)^power, in four chains so that no add waits for the last. */
STENO_ALWAYS_INLINE float moment(const float *values, int count, float centre, int power)
{
    const int whole = count - count % LANES;
    floats sums[BUNCH] = {splat(0), splat(0), splat(0), splat(0)};
    for (int first = 0; first < whole; first += BUNCH_LANES) {
        FOR_EACH (chain, BUNCH) {
            const int at = first + chain * LANES;
            if (at >= whole)
                continue;
            const floats x = subtract(load(values + at), splat(centre));
            sums[chain] = power == 2 ? multiply_add(x, x, sums[chain]) : add(x, sums[chain]);
        }
    }
    float sum = sum_of_lanes(sum_of_bunch(sums));
    for (int i = whole; i < count; i++)
        sum += (values[i] - centre) * (power == 2 ? values[i] - centre : 1);
    return sum;
}

static void NAMED(layer_norm)(const float *in, int count, const float *gain, const float *bias, float *out)
{
    const float mean = moment(in, count, 0, 1) / (float)count;
    const float inverse = 1 / sqrtf(moment(in, count, mean, 2) / (float)count + STENO_NORM_EPSILON);
    for (int i = 0; i < count; i += LANES) {
        const int lanes = aligned_lanes(count - i);
        const floats x = times(subtract(load_some(in + i, lanes), splat(mean)), splat(inverse));
        store_some(out + i, lanes, multiply_add(x, load_some(gain + i, lanes), load_some(bias + i, lanes)));
    }
}

STENO_ALWAYS_INLINE floats relu(floats x)
{
    return larger(splat(0), x);
}

/* gelu(x) = relu(x) - |x| * tail(|x|), where `tail` is the normal distribution's. Its base-2 logarithm is
 * smooth; this minimax fit on [0, 6] keeps the result within 1e-7. */
STENO_ALWAYS_INLINE void gelu(floats *x, int n)
{
    static const float log_tail[] = {-1,
                                     -1.15111172F,
                                     -0.459136218F,
                                     -0.0527530424F,
                                     0.00747768674F,
                                     -0.000479555427F,
                                     -3.61567909e-05F,
                                     6.46424314e-06F};
    floats distance[BUNCH], tail[BUNCH];
    FOR_EACH (i, n)
        tail[i] = distance[i] = smaller(magnitude(x[i]), splat(6));
    polynomial(tail, n, log_tail, 7);
    exp2_exact(tail, n);
    FOR_EACH (i, n)
        x[i] = subtract_product(relu(x[i]), distance[i], tail[i]);
}

/* x *= sigmoid(gates). */
STENO_ALWAYS_INLINE void times_sigmoid(floats *x, const floats *gates, int n)
{
    floats power[BUNCH];
    FOR_EACH (i, n)
        power[i] = smaller(splat(120), floor_exponent(times(gates[i], splat(-LOG2_E))));
    exp2_exact(power, n);
    FOR_EACH (i, n)
        x[i] = divide(x[i], add(splat(1), power[i]));
}

/* `n` vectors of `count` elements each. */
STENO_ALWAYS_INLINE void finish_some(const float *sums, int at, int n, int count,
                                     const steno_cpu_epilogue *with, steno_activation activation, float *out)
{
    floats x[BUNCH];
    FOR_EACH (i, n) {
        const floats bias = with->bias ? load_some(with->bias + at + i * LANES, count) : splat(0);
        x[i] = multiply_add(splat(with->input_scale), load_some(sums + at + i * LANES, count), bias);
        if (activation == STENO_ACTIVATION_RELU)
            x[i] = relu(x[i]);
    }
    if (activation == STENO_ACTIVATION_GELU)
        gelu(x, n);
    if (activation == STENO_ACTIVATION_SILU)
        times_sigmoid(x, x, n);
    FOR_EACH (i, n) {
        x[i] = times(x[i], splat(with->scale));
        if (with->residual)
            x[i] = add(x[i], load_some(with->residual + at + i * LANES, count));
        store_some(out + at + i * LANES, count, x[i]);
    }
}

STENO_ALWAYS_INLINE void finish(const float *sums, int count, steno_cpu_epilogue with,
                                steno_activation activation, float *out)
{
    int at = 0;
    for (; at + BUNCH_LANES <= count; at += BUNCH_LANES)
        finish_some(sums, at, BUNCH, LANES, &with, activation, out);
    for (; at < count; at += LANES)
        finish_some(sums, at, 1, count - at, &with, activation, out);
}

static void NAMED(finish)(const float *sums, int count, const steno_cpu_epilogue *epilogue, float *out)
{
    switch (epilogue->activation) {
    case STENO_ACTIVATION_GELU:
        finish(sums, count, *epilogue, STENO_ACTIVATION_GELU, out);
        break;
    case STENO_ACTIVATION_RELU:
        finish(sums, count, *epilogue, STENO_ACTIVATION_RELU, out);
        break;
    case STENO_ACTIVATION_SILU:
        finish(sums, count, *epilogue, STENO_ACTIVATION_SILU, out);
        break;
    default:
        finish(sums, count, *epilogue, STENO_ACTIVATION_NONE, out);
    }
}

/* ---- Depthwise convolutions ------------------------------------------------------------------------ */

static void NAMED(accumulate)(float *sums, const float *a, const float *b, int count)
{
    for (int i = 0; i < count; i += LANES) {
        const int lanes = aligned_lanes(count - i);
        const floats before = load_some(sums + i, lanes);
        store_some(sums + i, lanes, multiply_add(load_some(a + i, lanes), load_some(b + i, lanes), before));
    }
}

static void NAMED(gate)(const float *values, const float *gates, int count, float *out)
{
    for (int i = 0; i < count; i += LANES) {
        const int lanes = aligned_lanes(count - i);
        floats x = load_some(values + i, lanes);
        const floats by = load_some(gates + i, lanes);
        times_sigmoid(&x, &by, 1);
        store_some(out + i, lanes, x);
    }
}

/* ---- Logits ---------------------------------------------------------------------------------------- */

static bool NAMED(copy_finite)(const float *values, int count, float *out)
{
    floats poison = splat(0); /* NaN once a value is not finite */
    int at = 0;
    for (; at + BUNCH_LANES <= count; at += BUNCH_LANES) {
        floats zeros[BUNCH];
        FOR_EACH (i, BUNCH) {
            const floats x = load(values + at + i * LANES);
            store(out + at + i * LANES, x);
            zeros[i] = times(x, splat(0));
        }
        poison = add(poison, sum_of_bunch(zeros));
    }
    float rest = sum_of_lanes(poison);
    for (; at < count; at++) {
        out[at] = values[at];
        rest += 0 * values[at];
    }
    return rest == 0;
}

static float NAMED(peak)(const float *values, int count)
{
    const int whole = count - count % BUNCH_LANES;
    float peak = peak_of(values, whole);
    for (int i = whole; i < count; i++)
        peak = STENO_MAX(peak, values[i]);
    return peak;
}

static float NAMED(sum_exp)(const float *values, int count, float peak)
{
    /* In one long chain, the tiny terms that follow the peak would each round to nothing. */
    enum { CHAIN = 16 * BUNCH_LANES };
    const int whole = count - count % BUNCH_LANES;
    double total = 0;
    for (int first = 0; first < whole; first += CHAIN) {
        floats sum = splat(0), x[BUNCH];
        for (int i = first; i < STENO_MIN(whole, first + CHAIN); i += BUNCH_LANES) {
            load_exponents(values + i, peak, 1, x);
            exp2_exact(x, BUNCH);
            sum = add(sum, sum_of_bunch(x));
        }
        total += sum_of_lanes(sum);
    }
    for (int i = whole; i < count; i++)
        total += expf(values[i] - peak);
    return (float)total;
}

static int NAMED(find_above)(const float *values, int count, float threshold)
{
    int at = 0;
    while (at + BUNCH_LANES <= count && !any_above(peak_of_bunch(values + at), threshold))
        at += BUNCH_LANES;
    while (at < count && values[at] <= threshold)
        at++;
    return at;
}

static void use_row_kernels(steno_cpu_kernels *kernels)
{
    kernels->rows[STENO_F32].dot = NAMED(dot_f32);
    kernels->rows[STENO_F32].mix = NAMED(mix_f32);
    kernels->rows[STENO_F16] =
        (steno_cpu_row_kernels){NAMED(load_f16), NAMED(store_f16), NAMED(dot_f16), NAMED(mix_f16)};
    kernels->fetch = NAMED(fetch);
    kernels->layer_norm = NAMED(layer_norm);
    kernels->finish = NAMED(finish);
    kernels->blend = NAMED(blend);
    kernels->accumulate = NAMED(accumulate);
    kernels->gate = NAMED(gate);
    kernels->copy_finite = NAMED(copy_finite);
    kernels->peak = NAMED(peak);
    kernels->sum_exp = NAMED(sum_exp);
    kernels->find_above = NAMED(find_above);
}
