/* What the AVX2 kernels share. */
#ifndef STENO_COMPUTE_CPU_X86_AVX2_H
#define STENO_COMPUTE_CPU_X86_AVX2_H

#ifndef __AVX2__
#error "compile this file for AVX2, FMA and F16C"
#endif

#include "compute/cpu/layouts.h"
#include "compute/cpu/x86/x86.h"

#include <immintrin.h>

/* A tile of 6 rows and 16 columns fills 12 of the 16 registers with sums. */
enum { LANES = 8, TILE_ROWS = 6, COLUMNS = STENO_PANEL_COLUMNS };

#define LOG2_E 1.44269504F

/* A loop whose count is a constant, unrolled so that the arrays it indexes become registers. */
#define FOR_EACH(i, n)                                                                                       \
    STENO_UNROLL                                                                                             \
    for (int i = 0; i < (n); i++)

/* Calls `kernel(tile, rows)` with `rows` a constant, so that each height gets its own registers. */
#define FOR_TILE_HEIGHT(kernel, tile)                                                                        \
    switch ((tile)->rows) {                                                                                  \
    case 1:                                                                                                  \
        kernel(tile, 1);                                                                                     \
        break;                                                                                               \
    case 2:                                                                                                  \
        kernel(tile, 2);                                                                                     \
        break;                                                                                               \
    case 3:                                                                                                  \
        kernel(tile, 3);                                                                                     \
        break;                                                                                               \
    case 4:                                                                                                  \
        kernel(tile, 4);                                                                                     \
        break;                                                                                               \
    case 5:                                                                                                  \
        kernel(tile, 5);                                                                                     \
        break;                                                                                               \
    default:                                                                                                 \
        kernel(tile, TILE_ROWS);                                                                             \
    }

STENO_ALWAYS_INLINE void fetch_ahead(const char **ahead, size_t step)
{
    _mm_prefetch(*ahead, _MM_HINT_T1);
    *ahead += step;
}

STENO_ALWAYS_INLINE __m256 splat(float value)
{
    return _mm256_set1_ps(value);
}

STENO_ALWAYS_INLINE __m256 magnitude(__m256 x)
{
    return _mm256_andnot_ps(splat(-0.0F), x);
}

/* Eight elements of an f32 or f16 row, from element `at`. */
STENO_ALWAYS_INLINE __m256 load_as(const void *row, size_t at, steno_dtype type)
{
    return type == STENO_F16 ? _mm256_cvtph_ps(_mm_loadu_si128((const void *)((const uint16_t *)row + at)))
                             : _mm256_loadu_ps((const float *)row + at);
}

STENO_ALWAYS_INLINE void store_as(void *row, size_t at, steno_dtype type, __m256 x)
{
    if (type == STENO_F16)
        _mm_storeu_si128((void *)((uint16_t *)row + at), _mm256_cvtps_ph(x, _MM_FROUND_TO_NEAREST_INT));
    else
        _mm256_storeu_ps((float *)row + at, x);
}

STENO_ALWAYS_INLINE float sum_of_lanes(__m256 x)
{
    __m128 half = _mm_add_ps(_mm256_castps256_ps128(x), _mm256_extractf128_ps(x, 1));
    half = _mm_add_ps(half, _mm_movehl_ps(half, half));
    return _mm_cvtss_f32(_mm_add_ss(half, _mm_movehdup_ps(half)));
}

STENO_ALWAYS_INLINE float peak_of_lanes(__m256 x)
{
    __m128 half = _mm_max_ps(_mm256_castps256_ps128(x), _mm256_extractf128_ps(x, 1));
    half = _mm_max_ps(half, _mm_movehl_ps(half, half));
    return _mm_cvtss_f32(_mm_max_ss(half, _mm_movehdup_ps(half)));
}

STENO_ALWAYS_INLINE __m256 peak_of_32(const float *values)
{
    return _mm256_max_ps(_mm256_max_ps(_mm256_loadu_ps(values), _mm256_loadu_ps(values + 8)),
                         _mm256_max_ps(_mm256_loadu_ps(values + 16), _mm256_loadu_ps(values + 24)));
}

/* `count` is a multiple of 32. */
STENO_ALWAYS_INLINE float peak_of(const float *values, int count)
{
    __m256 peak = splat(-INFINITY);
    for (int i = 0; i < count; i += 32)
        peak = _mm256_max_ps(peak, peak_of_32(values + i));
    return peak_of_lanes(peak);
}

/* A polynomial is one long chain of dependent steps, longer than the processor looks ahead. So the functions
 * below take `n` vectors, up to a BUNCH, through each step together. They work in place. */
enum { BUNCH = 4 };

/* The coefficients start with the constant. */
STENO_ALWAYS_INLINE void polynomial(__m256 *x, int n, const float *coefficients, int degree)
{
    __m256 sums[BUNCH];
    FOR_EACH (i, n)
        sums[i] = splat(coefficients[degree]);
    FOR_EACH (step, degree) {
        FOR_EACH (i, n) {
            sums[i] = _mm256_fmadd_ps(sums[i], x[i], splat(coefficients[degree - 1 - step]));
            STENO_PIN(sums[i]);
        }
    }
    FOR_EACH (i, n)
        x[i] = sums[i];
}

/* 2^x for |x| < 126, given a polynomial for |x| <= 1/2. */
STENO_ALWAYS_INLINE void exp2_by(__m256 *x, int n, const float *coefficients, int degree)
{
    const __m256 shift = splat(0x1.8p23F + 127); /* leaves round(x), biased, in the lowest bits */
    __m256 whole[BUNCH];
    FOR_EACH (i, n) {
        whole[i] = _mm256_add_ps(x[i], shift);
        x[i] = _mm256_sub_ps(x[i], _mm256_sub_ps(whole[i], shift));
    }
    polynomial(x, n, coefficients, degree);
    FOR_EACH (i, n)
        x[i] = _mm256_mul_ps(x[i], _mm256_castsi256_ps(_mm256_slli_epi32(_mm256_castps_si256(whole[i]), 23)));
}

/* A minimax fit, within 1e-7 of the result. */
STENO_ALWAYS_INLINE void exp2_exact(__m256 *x, int n)
{
    static const float fit[] = {1, 0.693147004F, 0.240222424F, 0.0555073358F, 0.00967152044F, 0.00132647494F};
    exp2_by(x, n, fit, 5);
}

STENO_ALWAYS_INLINE __m256 sum_of_bunch(const __m256 x[BUNCH])
{
    return _mm256_add_ps(_mm256_add_ps(x[0], x[1]), _mm256_add_ps(x[2], x[3]));
}

/* Keeps a power of two in range, and far enough from subnormal numbers that its products are too. */
STENO_ALWAYS_INLINE __m256 floor_exponent(__m256 x)
{
    return _mm256_max_ps(splat(-80), x); /* in this order a NaN survives */
}

/* The base-2 exponents of exp(scale * (value - peak)). */
STENO_ALWAYS_INLINE void load_exponents(const float *values, float peak, float scale, __m256 x[BUNCH])
{
    FOR_EACH (i, BUNCH) {
        const __m256 below = _mm256_sub_ps(_mm256_loadu_ps(values + i * LANES), splat(peak));
        x[i] = floor_exponent(_mm256_mul_ps(below, splat(scale * LOG2_E)));
    }
}

#endif
