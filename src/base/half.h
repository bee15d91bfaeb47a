/* 16-bit floats. The conversions have no branches, so loops over them vectorise. */
#ifndef STENO_BASE_HALF_H
#define STENO_BASE_HALF_H

#include <stdint.h>
#include <string.h>

static inline uint32_t steno_float_bits(float value)
{
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

static inline float steno_bits_float(uint32_t bits)
{
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

static inline uint32_t steno_select_bits(int condition, uint32_t if_true, uint32_t if_false)
{
    const uint32_t mask = 0U - (uint32_t)condition;
    return (if_true & mask) | (if_false & ~mask);
}

static inline float steno_f16_to_f32(uint16_t half)
{
    const uint32_t magnitude = half & 0x7FFFU;
    const uint32_t rebias = steno_select_bits(magnitude >= 0x7C00, 255 - 31, 127 - 15);
    const uint32_t normal = (magnitude << 13) + (rebias << 23);
    const uint32_t subnormal = steno_float_bits((float)(int32_t)magnitude * 0x1p-24F);
    const uint32_t sign = (uint32_t)(half & 0x8000U) << 16;
    return steno_bits_float(sign | steno_select_bits(magnitude < 0x0400, subnormal, normal));
}

/* Rounds to nearest, ties to even; too large a value becomes infinite and NaN stays NaN. */
static inline uint16_t steno_f32_to_f16(float value)
{
    const uint32_t bits = steno_float_bits(value);
    const uint32_t magnitude = bits & 0x7FFFFFFFU;
    const uint32_t normal = (magnitude - ((127U - 15) << 23) + 0xFFF + ((magnitude >> 13) & 1)) >> 13;
    /* Floats near 0.5 are 2^-24 apart, as subnormal halves are, so the addition does the rounding. */
    const uint32_t subnormal = steno_float_bits(steno_bits_float(magnitude) + 0.5F) - 0x3F000000U;
    uint32_t half = steno_select_bits(magnitude < 0x38800000, subnormal, normal);
    half = steno_select_bits(magnitude >= 0x47800000, 0x7C00, half);
    half = steno_select_bits(magnitude > 0x7F800000, 0x7E00, half);
    return (uint16_t)(half | ((bits >> 16) & 0x8000));
}

static inline float steno_bf16_to_f32(uint16_t half)
{
    return steno_bits_float((uint32_t)half << 16);
}

#endif
