/* Kernels over single rows. */
#include "compute/cpu/x86/avx2.h"

#include "base/half.h"

/* Set in the first `count` lanes. */
STENO_ALWAYS_INLINE __m256i first_lanes(int count)
{
    return _mm256_cmpgt_epi32(_mm256_set1_epi32(count), _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7));
}

/* Up to eight floats, and zeros for the rest. */
STENO_ALWAYS_INLINE __m256 load_some(const float *values, int count)
{
    return count >= LANES ? _mm256_loadu_ps(values) : _mm256_maskload_ps(values, first_lanes(count));
}

STENO_ALWAYS_INLINE void store_some(float *values, int count, __m256 x)
{
    if (count >= LANES)
        _mm256_storeu_ps(values, x);
    else
        _mm256_maskstore_ps(values, first_lanes(count), x);
}

static void fetch_avx2(const steno_cpu_rows *rows, int first, int end, size_t bytes)
{
    for (int r = first; r < end; r++) {
        const char *row = steno_cpu_row(rows, r);
        for (size_t at = 0; at < bytes; at += STENO_CPU_LINE)
            _mm_prefetch(row + at, _MM_HINT_T1);
    }
}

static void load_f16_avx2(const void *row, int count, float *out)
{
    int i = 0;
    for (; i + LANES <= count; i += LANES)
        _mm256_storeu_ps(out + i, load_as(row, (size_t)i, STENO_F16));
    for (; i < count; i++)
        out[i] = steno_f16_to_f32(((const uint16_t *)row)[i]);
}

static void store_f16_avx2(const float *values, int count, void *row)
{
    int i = 0;
    for (; i + LANES <= count; i += LANES)
        store_as(row, (size_t)i, STENO_F16, _mm256_loadu_ps(values + i));
    for (; i < count; i++)
        ((uint16_t *)row)[i] = steno_f32_to_f16(values[i]);
}

/* ---- Attention over unpacked rows ------------------------------------------------------------------ */

/* Four rows at a time share the loads of the query and the sums across lanes. */
STENO_ALWAYS_INLINE void dot(const float *query, const steno_cpu_rows *rows, int count, int size,
                             steno_dtype type, float *out)
{
    for (int first = 0; first < count; first += 4) {
        const char *row[4];
        __m256 sums[4];
        FOR_EACH (i, 4) {
            row[i] = steno_cpu_row(rows, STENO_MIN(first + i, count - 1));
            sums[i] = _mm256_setzero_ps();
        }
        for (size_t at = 0; at < (size_t)size; at += LANES) {
            const __m256 x = _mm256_loadu_ps(query + at);
            FOR_EACH (i, 4)
                sums[i] = _mm256_fmadd_ps(x, load_as(row[i], at, type), sums[i]);
        }
        const __m256 halves =
            _mm256_hadd_ps(_mm256_hadd_ps(sums[0], sums[1]), _mm256_hadd_ps(sums[2], sums[3]));
        const __m128 four = _mm_add_ps(_mm256_castps256_ps128(halves), _mm256_extractf128_ps(halves, 1));
        if (count - first >= 4)
            _mm_storeu_ps(out + first, four);
        else
            store_some(out + first, count - first, _mm256_castps128_ps256(four));
    }
}

static void dot_f32_avx2(const float *query, const steno_cpu_rows *rows, int count, int size, float *out)
{
    dot(query, rows, count, size, STENO_F32, out);
}

static void dot_f16_avx2(const float *query, const steno_cpu_rows *rows, int count, int size, float *out)
{
    dot(query, rows, count, size, STENO_F16, out);
}

STENO_ALWAYS_INLINE void mix_columns(const float *weights, const steno_cpu_rows *rows, int count,
                                     size_t first, int vectors, steno_dtype type, float *out)
{
    __m256 sums[8];
    FOR_EACH (i, vectors)
        sums[i] = _mm256_setzero_ps();
    for (int r = 0; r < count; r++) {
        const char *row = steno_cpu_row(rows, r);
        FOR_EACH (i, vectors)
            sums[i] = _mm256_fmadd_ps(splat(weights[r]), load_as(row, first + i * LANES, type), sums[i]);
    }
    FOR_EACH (i, vectors)
        _mm256_storeu_ps(out + first + i * LANES, sums[i]);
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

static void mix_f32_avx2(const float *weights, const steno_cpu_rows *rows, int count, int size, float *out)
{
    mix(weights, rows, count, size, STENO_F32, out);
}

static void mix_f16_avx2(const float *weights, const steno_cpu_rows *rows, int count, int size, float *out)
{
    mix(weights, rows, count, size, STENO_F16, out);
}

static void blend_avx2(float *a, float a_scale, const float *b, float b_scale, int count)
{
    for (int i = 0; i < count; i += LANES)
        _mm256_storeu_ps(a + i, _mm256_fmadd_ps(splat(a_scale), _mm256_loadu_ps(a + i),
                                                _mm256_mul_ps(splat(b_scale), _mm256_loadu_ps(b + i))));
}

/* ---- Before and after a product -------------------------------------------------------------------- */

/* The sum of (x - centre)^power, in four chains so that no add waits for the last. */
STENO_ALWAYS_INLINE float moment(const float *values, int count, float centre, int power)
{
    __m256 sums[4] = {_mm256_setzero_ps(), _mm256_setzero_ps(), _mm256_setzero_ps(), _mm256_setzero_ps()};
    for (int first = 0; first < count; first += 4 * LANES) {
        FOR_EACH (chain, 4) {
            const int at = first + chain * LANES;
            if (at >= count)
                continue;
            const __m256 x = _mm256_sub_ps(_mm256_loadu_ps(values + at), splat(centre));
            sums[chain] = power == 2 ? _mm256_fmadd_ps(x, x, sums[chain]) : _mm256_add_ps(x, sums[chain]);
        }
    }
    return sum_of_lanes(sum_of_bunch(sums));
}

static void layer_norm_avx2(const float *in, int count, const float *gain, const float *bias, float *out)
{
    const float mean = moment(in, count, 0, 1) / (float)count;
    const float inverse = 1 / sqrtf(moment(in, count, mean, 2) / (float)count + STENO_NORM_EPSILON);
    for (int i = 0; i < count; i += LANES) {
        const __m256 x = _mm256_mul_ps(_mm256_sub_ps(_mm256_loadu_ps(in + i), splat(mean)), splat(inverse));
        _mm256_storeu_ps(out + i, _mm256_fmadd_ps(x, _mm256_loadu_ps(gain + i), _mm256_loadu_ps(bias + i)));
    }
}

STENO_ALWAYS_INLINE __m256 relu(__m256 x)
{
    return _mm256_max_ps(_mm256_setzero_ps(), x);
}

/* gelu(x) = relu(x) - |x| * tail(|x|), where `tail` is the normal distribution's. Its base-2 logarithm is
 * smooth; this minimax fit on [0, 6] keeps the result within 1e-7. */
STENO_ALWAYS_INLINE void gelu(__m256 *x, int n)
{
    static const float log_tail[] = {-1,
                                     -1.15111172F,
                                     -0.459136218F,
                                     -0.0527530424F,
                                     0.00747768674F,
                                     -0.000479555427F,
                                     -3.61567909e-05F,
                                     6.46424314e-06F};
    __m256 distance[BUNCH], tail[BUNCH];
    FOR_EACH (i, n)
        tail[i] = distance[i] = _mm256_min_ps(magnitude(x[i]), splat(6));
    polynomial(tail, n, log_tail, 7);
    exp2_exact(tail, n);
    FOR_EACH (i, n)
        x[i] = _mm256_fnmadd_ps(distance[i], tail[i], relu(x[i]));
}

/* x *= sigmoid(gates). A minimum gives its second operand if either is NaN, which so gets through. */
STENO_ALWAYS_INLINE void times_sigmoid(__m256 *x, const __m256 *gates, int n)
{
    __m256 power[BUNCH];
    FOR_EACH (i, n)
        power[i] = _mm256_min_ps(splat(120), floor_exponent(_mm256_mul_ps(gates[i], splat(-LOG2_E))));
    exp2_exact(power, n);
    FOR_EACH (i, n)
        x[i] = _mm256_div_ps(x[i], _mm256_add_ps(splat(1), power[i]));
}

/* `n` vectors of `count` elements each. */
STENO_ALWAYS_INLINE void finish_some(const float *sums, int at, int n, int count,
                                     const steno_cpu_epilogue *with, steno_activation activation, float *out)
{
    __m256 x[BUNCH];
    FOR_EACH (i, n) {
        const __m256 bias = with->bias ? load_some(with->bias + at + i * LANES, count) : _mm256_setzero_ps();
        x[i] = _mm256_fmadd_ps(splat(with->input_scale), load_some(sums + at + i * LANES, count), bias);
        if (activation == STENO_ACTIVATION_RELU)
            x[i] = relu(x[i]);
    }
    if (activation == STENO_ACTIVATION_GELU)
        gelu(x, n);
    if (activation == STENO_ACTIVATION_SILU)
        times_sigmoid(x, x, n);
    FOR_EACH (i, n) {
        x[i] = _mm256_mul_ps(x[i], splat(with->scale));
        if (with->residual)
            x[i] = _mm256_add_ps(x[i], load_some(with->residual + at + i * LANES, count));
        store_some(out + at + i * LANES, count, x[i]);
    }
}

STENO_ALWAYS_INLINE void finish(const float *sums, int count, steno_cpu_epilogue with,
                                steno_activation activation, float *out)
{
    int at = 0;
    for (; at + BUNCH * LANES <= count; at += BUNCH * LANES)
        finish_some(sums, at, BUNCH, LANES, &with, activation, out);
    for (; at < count; at += LANES)
        finish_some(sums, at, 1, count - at, &with, activation, out);
}

static void finish_avx2(const float *sums, int count, const steno_cpu_epilogue *epilogue, float *out)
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

static void accumulate_avx2(float *sums, const float *a, const float *b, int count)
{
    for (int i = 0; i < count; i += LANES)
        _mm256_storeu_ps(sums + i, _mm256_fmadd_ps(_mm256_loadu_ps(a + i), _mm256_loadu_ps(b + i),
                                                   _mm256_loadu_ps(sums + i)));
}

static void gate_avx2(const float *values, const float *gates, int count, float *out)
{
    for (int i = 0; i < count; i += LANES) {
        __m256 x = _mm256_loadu_ps(values + i);
        const __m256 by = _mm256_loadu_ps(gates + i);
        times_sigmoid(&x, &by, 1);
        _mm256_storeu_ps(out + i, x);
    }
}

/* ---- Logits ---------------------------------------------------------------------------------------- */

static bool copy_finite_avx2(const float *values, int count, float *out)
{
    __m256 faults = _mm256_setzero_ps();
    for (int i = 0; i < count; i += LANES) {
        const __m256 x = load_some(values + i, count - i);
        store_some(out + i, count - i, x);
        faults = _mm256_or_ps(faults, _mm256_cmp_ps(magnitude(x), splat(INFINITY), _CMP_NLT_UQ));
    }
    return _mm256_movemask_ps(faults) == 0;
}

static float peak_avx2(const float *values, int count)
{
    const int whole = count - count % 32;
    float peak = peak_of(values, whole);
    for (int i = whole; i < count; i++)
        peak = STENO_MAX(peak, values[i]);
    return peak;
}

static float sum_exp_avx2(const float *values, int count, float peak)
{
    /* In one long chain, the tiny terms that follow the peak would each round to nothing. */
    enum { STEP = BUNCH * LANES, CHAIN = 16 * STEP };
    const int whole = count - count % STEP;
    double total = 0;
    for (int first = 0; first < whole; first += CHAIN) {
        __m256 sum = _mm256_setzero_ps(), x[BUNCH];
        for (int i = first; i < STENO_MIN(whole, first + CHAIN); i += STEP) {
            load_exponents(values + i, peak, 1, x);
            exp2_exact(x, BUNCH);
            sum = _mm256_add_ps(sum, sum_of_bunch(x));
        }
        total += sum_of_lanes(sum);
    }
    for (int i = whole; i < count; i++)
        total += expf(values[i] - peak);
    return (float)total;
}

static int find_above_avx2(const float *values, int count, float threshold)
{
    int at = 0;
    while (at + 32 <= count &&
           !_mm256_movemask_ps(_mm256_cmp_ps(peak_of_32(values + at), splat(threshold), _CMP_GT_OQ)))
        at += 32;
    while (at < count && values[at] <= threshold)
        at++;
    return at;
}

void steno_cpu_rows_init_avx2(steno_cpu_kernels *kernels)
{
    kernels->rows[STENO_F32].dot = dot_f32_avx2;
    kernels->rows[STENO_F32].mix = mix_f32_avx2;
    kernels->rows[STENO_F16] =
        (steno_cpu_row_kernels){load_f16_avx2, store_f16_avx2, dot_f16_avx2, mix_f16_avx2};
    kernels->fetch = fetch_avx2;
    kernels->layer_norm = layer_norm_avx2;
    kernels->finish = finish_avx2;
    kernels->blend = blend_avx2;
    kernels->accumulate = accumulate_avx2;
    kernels->gate = gate_avx2;
    kernels->copy_finite = copy_finite_avx2;
    kernels->peak = peak_avx2;
    kernels->sum_exp = sum_exp_avx2;
    kernels->find_above = find_above_avx2;
}
