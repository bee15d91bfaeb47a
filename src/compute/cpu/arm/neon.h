/* NEON vectors, as simd/vectors.h wants them. */
#ifndef STENO_COMPUTE_CPU_ARM_NEON_H
#define STENO_COMPUTE_CPU_ARM_NEON_H

#include "base/compiler.h"
#include "compute/cpu/arm/arm.h"

#include <arm_neon.h>
#include <string.h>

typedef float32x4_t floats;
typedef int32x4_t ints;

/* The sums fill 24 of the 32 registers. */
enum { LANES = 4, TILE_ROWS = 6, COLUMNS = 16 };

STENO_ALWAYS_INLINE floats splat(float value)
{
    return vdupq_n_f32(value);
}

STENO_ALWAYS_INLINE floats load_as(const void *row, size_t at, steno_dtype type)
{
    return type == STENO_F16 ? vcvt_f32_f16(vreinterpret_f16_u16(vld1_u16((const uint16_t *)row + at)))
                             : vld1q_f32((const float *)row + at);
}

STENO_ALWAYS_INLINE void store_as(void *row, size_t at, steno_dtype type, floats x)
{
    if (type == STENO_F16)
        vst1_u16((uint16_t *)row + at, vreinterpret_u16_f16(vcvt_f16_f32(x)));
    else
        vst1q_f32((float *)row + at, x);
}

STENO_ALWAYS_INLINE floats load_some(const float *values, int count)
{
    if (count >= LANES)
        return vld1q_f32(values);
    float lanes[LANES] = {0};
    memcpy(lanes, values, (size_t)count * sizeof(float));
    return vld1q_f32(lanes);
}

STENO_ALWAYS_INLINE void store_some(float *values, int count, floats x)
{
    float lanes[LANES];
    vst1q_f32(count >= LANES ? values : lanes, x);
    if (count < LANES)
        memcpy(values, lanes, (size_t)count * sizeof(float));
}

STENO_ALWAYS_INLINE floats add(floats a, floats b)
{
    return vaddq_f32(a, b);
}

STENO_ALWAYS_INLINE floats subtract(floats a, floats b)
{
    return vsubq_f32(a, b);
}

STENO_ALWAYS_INLINE floats times(floats a, floats b)
{
    return vmulq_f32(a, b);
}

STENO_ALWAYS_INLINE floats divide(floats a, floats b)
{
    return vdivq_f32(a, b);
}

STENO_ALWAYS_INLINE floats larger(floats a, floats b)
{
    return vmaxq_f32(a, b);
}

STENO_ALWAYS_INLINE floats smaller(floats a, floats b)
{
    return vminq_f32(a, b);
}

STENO_ALWAYS_INLINE floats multiply_add(floats a, floats b, floats addend)
{
    return vfmaq_f32(addend, a, b);
}

STENO_ALWAYS_INLINE floats subtract_product(floats from, floats a, floats b)
{
    return vfmsq_f32(from, a, b);
}

STENO_ALWAYS_INLINE floats magnitude(floats x)
{
    return vabsq_f32(x);
}

STENO_ALWAYS_INLINE ints bits_of(floats x)
{
    return vreinterpretq_s32_f32(x);
}

STENO_ALWAYS_INLINE floats floats_of(ints bits)
{
    return vreinterpretq_f32_s32(bits);
}

STENO_ALWAYS_INLINE floats swap_lanes(floats x, int distance)
{
    return distance == 1 ? vrev64q_f32(x) : vextq_f32(x, x, 2);
}

STENO_ALWAYS_INLINE floats choose(floats a, floats b, int distance)
{
    return distance == 1 ? vtrn1q_f32(a, vrev64q_f32(b)) : vcombine_f32(vget_low_f32(a), vget_high_f32(b));
}

STENO_ALWAYS_INLINE bool any_above(floats x, float threshold)
{
    return vmaxvq_f32(x) > threshold;
}

STENO_ALWAYS_INLINE float first_lane(floats x)
{
    return vgetq_lane_f32(x, 0);
}

STENO_ALWAYS_INLINE void prefetch(const char *line)
{
    STENO_PREFETCH(line);
}

STENO_ALWAYS_INLINE ints splat_int(int32_t value)
{
    return vdupq_n_s32(value);
}

STENO_ALWAYS_INLINE ints load_ints(const void *bytes)
{
    return vreinterpretq_s32_s8(vld1q_s8(bytes));
}

STENO_ALWAYS_INLINE void store_ints(void *bytes, ints x)
{
    vst1q_s8(bytes, vreinterpretq_s8_s32(x));
}

STENO_ALWAYS_INLINE ints add_ints(ints a, ints b)
{
    return vaddq_s32(a, b);
}

STENO_ALWAYS_INLINE ints and_ints(ints a, ints b)
{
    return vandq_s32(a, b);
}

STENO_ALWAYS_INLINE ints shift_left(ints x, int bits)
{
    return vshlq_s32(x, vdupq_n_s32(bits));
}

STENO_ALWAYS_INLINE ints shift_right(ints x, int bits)
{
    return vshlq_s32(x, vdupq_n_s32(-bits));
}

STENO_ALWAYS_INLINE ints to_ints(floats x)
{
    return vcvtnq_s32_f32(x);
}

STENO_ALWAYS_INLINE floats to_floats(ints x)
{
    return vcvtq_f32_s32(x);
}

STENO_ALWAYS_INLINE ints to_bytes(const ints x[4], int offset)
{
    const int16x8_t low = vmovn_high_s32(vmovn_s32(x[0]), x[1]), high = vmovn_high_s32(vmovn_s32(x[2]), x[3]);
    return vreinterpretq_s32_s8(vaddq_s8(vmovn_high_s16(vmovn_s16(low), high), vdupq_n_s8((int8_t)offset)));
}

STENO_ALWAYS_INLINE int8x16_t bytes_of(ints x)
{
    return vreinterpretq_s8_s32(x);
}

#endif
