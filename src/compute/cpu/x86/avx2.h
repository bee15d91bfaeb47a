/* AVX2 vectors, as simd/vectors.h wants them. */
#ifndef STENO_COMPUTE_CPU_X86_AVX2_H
#define STENO_COMPUTE_CPU_X86_AVX2_H

#ifndef __AVX2__
#error "compile this file for AVX2, FMA and F16C"
#endif

#include "base/compiler.h"
#include "compute/cpu/x86/x86.h"

#include <immintrin.h>

typedef __m256 floats;
typedef __m256i ints;

/* The sums fill 12 of the 16 registers. */
enum { LANES = 8, TILE_ROWS = 6, COLUMNS = 16 };

STENO_ALWAYS_INLINE floats splat(float value)
{
    return _mm256_set1_ps(value);
}

STENO_ALWAYS_INLINE floats load_as(const void *row, size_t at, steno_dtype type)
{
    return type == STENO_F16 ? _mm256_cvtph_ps(_mm_loadu_si128((const void *)((const uint16_t *)row + at)))
                             : _mm256_loadu_ps((const float *)row + at);
}

STENO_ALWAYS_INLINE void store_as(void *row, size_t at, steno_dtype type, floats x)
{
    if (type == STENO_F16)
        _mm_storeu_si128((void *)((uint16_t *)row + at), _mm256_cvtps_ph(x, _MM_FROUND_TO_NEAREST_INT));
    else
        _mm256_storeu_ps((float *)row + at, x);
}

STENO_ALWAYS_INLINE ints first_lanes(int count)
{
    return _mm256_cmpgt_epi32(_mm256_set1_epi32(count), _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7));
}

STENO_ALWAYS_INLINE floats load_some(const float *values, int count)
{
    return count >= LANES ? _mm256_loadu_ps(values) : _mm256_maskload_ps(values, first_lanes(count));
}

STENO_ALWAYS_INLINE void store_some(float *values, int count, floats x)
{
    if (count >= LANES)
        _mm256_storeu_ps(values, x);
    else
        _mm256_maskstore_ps(values, first_lanes(count), x);
}

STENO_ALWAYS_INLINE floats add(floats a, floats b)
{
    return _mm256_add_ps(a, b);
}

STENO_ALWAYS_INLINE floats subtract(floats a, floats b)
{
    return _mm256_sub_ps(a, b);
}

STENO_ALWAYS_INLINE floats times(floats a, floats b)
{
    return _mm256_mul_ps(a, b);
}

STENO_ALWAYS_INLINE floats divide(floats a, floats b)
{
    return _mm256_div_ps(a, b);
}

STENO_ALWAYS_INLINE floats larger(floats a, floats b)
{
    return _mm256_max_ps(a, b);
}

STENO_ALWAYS_INLINE floats smaller(floats a, floats b)
{
    return _mm256_min_ps(a, b);
}

STENO_ALWAYS_INLINE floats multiply_add(floats a, floats b, floats addend)
{
    return _mm256_fmadd_ps(a, b, addend);
}

STENO_ALWAYS_INLINE floats subtract_product(floats from, floats a, floats b)
{
    return _mm256_fnmadd_ps(a, b, from);
}

STENO_ALWAYS_INLINE floats magnitude(floats x)
{
    return _mm256_andnot_ps(splat(-0.0F), x);
}

STENO_ALWAYS_INLINE ints bits_of(floats x)
{
    return _mm256_castps_si256(x);
}

STENO_ALWAYS_INLINE floats floats_of(ints bits)
{
    return _mm256_castsi256_ps(bits);
}

STENO_ALWAYS_INLINE floats swap_lanes(floats x, int distance)
{
    return distance == 1   ? _mm256_permute_ps(x, 0xB1)
           : distance == 2 ? _mm256_permute_ps(x, 0x4E)
                           : _mm256_permute2f128_ps(x, x, 1);
}

STENO_ALWAYS_INLINE floats choose(floats a, floats b, int distance)
{
    return distance == 1   ? _mm256_blend_ps(a, b, 0xAA)
           : distance == 2 ? _mm256_blend_ps(a, b, 0xCC)
                           : _mm256_blend_ps(a, b, 0xF0);
}

STENO_ALWAYS_INLINE bool any_above(floats x, float threshold)
{
    return _mm256_movemask_ps(_mm256_cmp_ps(x, splat(threshold), _CMP_GT_OQ)) != 0;
}

STENO_ALWAYS_INLINE float first_lane(floats x)
{
    return _mm256_cvtss_f32(x);
}

STENO_ALWAYS_INLINE void prefetch(const char *line)
{
    _mm_prefetch(line, _MM_HINT_T1);
}

STENO_ALWAYS_INLINE ints splat_int(int32_t value)
{
    return _mm256_set1_epi32(value);
}

STENO_ALWAYS_INLINE ints load_ints(const void *bytes)
{
    return _mm256_loadu_si256(bytes);
}

STENO_ALWAYS_INLINE void store_ints(void *bytes, ints x)
{
    _mm256_storeu_si256(bytes, x);
}

STENO_ALWAYS_INLINE ints add_ints(ints a, ints b)
{
    return _mm256_add_epi32(a, b);
}

STENO_ALWAYS_INLINE ints and_ints(ints a, ints b)
{
    return _mm256_and_si256(a, b);
}

STENO_ALWAYS_INLINE ints shift_left(ints x, int bits)
{
    return _mm256_slli_epi32(x, bits);
}

STENO_ALWAYS_INLINE ints shift_right(ints x, int bits)
{
    return _mm256_srai_epi32(x, bits);
}

STENO_ALWAYS_INLINE ints to_ints(floats x)
{
    return _mm256_cvtps_epi32(x);
}

STENO_ALWAYS_INLINE floats to_floats(ints x)
{
    return _mm256_cvtepi32_ps(x);
}

STENO_ALWAYS_INLINE ints to_bytes(const ints x[4], int offset)
{
    const ints mingled = _mm256_packs_epi16(_mm256_packs_epi32(x[0], x[1]), _mm256_packs_epi32(x[2], x[3]));
    const ints bytes = _mm256_permutevar8x32_epi32(mingled, _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7));
    return _mm256_add_epi8(bytes, _mm256_set1_epi8((char)offset));
}

#endif
