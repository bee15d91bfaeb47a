/* AVX-512 vectors, as simd/vectors.h wants them. */
#ifndef STENO_COMPUTE_CPU_X86_AVX512_H
#define STENO_COMPUTE_CPU_X86_AVX512_H

#ifndef __AVX512BW__
#error "compile this file for AVX-512 F, BW, DQ, VL and VNNI"
#endif

#include "base/compiler.h"
#include "compute/cpu/x86/x86.h"

#include <immintrin.h>

typedef __m512 floats;
typedef __m512i ints;

/* Sixteen sums keep both multipliers busy. More rows would run out of registers for their addresses. */
enum { LANES = 16, TILE_ROWS = 8, COLUMNS = 32 };

STENO_ALWAYS_INLINE floats splat(float value)
{
    return _mm512_set1_ps(value);
}

STENO_ALWAYS_INLINE floats load_as(const void *row, size_t at, steno_dtype type)
{
    return type == STENO_F16 ? _mm512_cvtph_ps(_mm256_loadu_si256((const void *)((const uint16_t *)row + at)))
                             : _mm512_loadu_ps((const float *)row + at);
}

STENO_ALWAYS_INLINE void store_as(void *row, size_t at, steno_dtype type, floats x)
{
    if (type == STENO_F16)
        _mm256_storeu_si256((void *)((uint16_t *)row + at), _mm512_cvtps_ph(x, _MM_FROUND_TO_NEAREST_INT));
    else
        _mm512_storeu_ps((float *)row + at, x);
}

STENO_ALWAYS_INLINE __mmask16 first_lanes(int count)
{
    return (__mmask16)((1U << count) - 1);
}

STENO_ALWAYS_INLINE floats load_some(const float *values, int count)
{
    return count >= LANES ? _mm512_loadu_ps(values) : _mm512_maskz_loadu_ps(first_lanes(count), values);
}

STENO_ALWAYS_INLINE void store_some(float *values, int count, floats x)
{
    if (count >= LANES)
        _mm512_storeu_ps(values, x);
    else
        _mm512_mask_storeu_ps(values, first_lanes(count), x);
}

STENO_ALWAYS_INLINE floats add(floats a, floats b)
{
    return _mm512_add_ps(a, b);
}

STENO_ALWAYS_INLINE floats subtract(floats a, floats b)
{
    return _mm512_sub_ps(a, b);
}

STENO_ALWAYS_INLINE floats times(floats a, floats b)
{
    return _mm512_mul_ps(a, b);
}

STENO_ALWAYS_INLINE floats divide(floats a, floats b)
{
    return _mm512_div_ps(a, b);
}

STENO_ALWAYS_INLINE floats larger(floats a, floats b)
{
    return _mm512_max_ps(a, b);
}

STENO_ALWAYS_INLINE floats smaller(floats a, floats b)
{
    return _mm512_min_ps(a, b);
}

STENO_ALWAYS_INLINE floats multiply_add(floats a, floats b, floats addend)
{
    return _mm512_fmadd_ps(a, b, addend);
}

STENO_ALWAYS_INLINE floats subtract_product(floats from, floats a, floats b)
{
    return _mm512_fnmadd_ps(a, b, from);
}

STENO_ALWAYS_INLINE floats magnitude(floats x)
{
    return _mm512_andnot_ps(splat(-0.0F), x);
}

STENO_ALWAYS_INLINE ints bits_of(floats x)
{
    return _mm512_castps_si512(x);
}

STENO_ALWAYS_INLINE floats floats_of(ints bits)
{
    return _mm512_castsi512_ps(bits);
}

STENO_ALWAYS_INLINE floats swap_lanes(floats x, int distance)
{
    return distance == 1   ? _mm512_permute_ps(x, 0xB1)
           : distance == 2 ? _mm512_permute_ps(x, 0x4E)
           : distance == 4 ? _mm512_shuffle_f32x4(x, x, 0xB1)
                           : _mm512_shuffle_f32x4(x, x, 0x4E);
}

STENO_ALWAYS_INLINE floats choose(floats a, floats b, int distance)
{
    const __mmask16 upper = distance == 1 ? 0xAAAA : distance == 2 ? 0xCCCC : distance == 4 ? 0xF0F0 : 0xFF00;
    return _mm512_mask_blend_ps(upper, a, b);
}

STENO_ALWAYS_INLINE bool any_above(floats x, float threshold)
{
    return _mm512_cmp_ps_mask(x, splat(threshold), _CMP_GT_OQ) != 0;
}

STENO_ALWAYS_INLINE float first_lane(floats x)
{
    return _mm512_cvtss_f32(x);
}

STENO_ALWAYS_INLINE void prefetch(const char *line)
{
    _mm_prefetch(line, _MM_HINT_T1);
}

STENO_ALWAYS_INLINE ints splat_int(int32_t value)
{
    return _mm512_set1_epi32(value);
}

STENO_ALWAYS_INLINE ints load_ints(const void *bytes)
{
    return _mm512_loadu_si512(bytes);
}

STENO_ALWAYS_INLINE void store_ints(void *bytes, ints x)
{
    _mm512_storeu_si512(bytes, x);
}

STENO_ALWAYS_INLINE ints add_ints(ints a, ints b)
{
    return _mm512_add_epi32(a, b);
}

STENO_ALWAYS_INLINE ints and_ints(ints a, ints b)
{
    return _mm512_and_si512(a, b);
}

STENO_ALWAYS_INLINE ints shift_left(ints x, int bits)
{
    return _mm512_slli_epi32(x, bits);
}

STENO_ALWAYS_INLINE ints shift_right(ints x, int bits)
{
    return _mm512_srai_epi32(x, bits);
}

STENO_ALWAYS_INLINE ints to_ints(floats x)
{
    return _mm512_cvtps_epi32(x);
}

STENO_ALWAYS_INLINE floats to_floats(ints x)
{
    return _mm512_cvtepi32_ps(x);
}

STENO_ALWAYS_INLINE ints to_bytes(const ints x[4], int offset)
{
    const ints mingled = _mm512_packs_epi16(_mm512_packs_epi32(x[0], x[1]), _mm512_packs_epi32(x[2], x[3]));
    const ints bytes = _mm512_permutexvar_epi32(
        _mm512_setr_epi32(0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15), mingled);
    return _mm512_add_epi8(bytes, _mm512_set1_epi8((char)offset));
}

#endif
