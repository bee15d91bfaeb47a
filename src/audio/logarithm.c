#include "audio/logarithm.h"

#include "base/compiler.h"

#include <stdint.h>
#include <string.h>

/* x is 2^n m with m within a factor of root 2 of 1, and ln m = 2 artanh s for s = (m - 1) / (m + 1). */
static inline float logarithm(float x)
{
    const uint32_t one = 0x3F800000, root_of_half = 0x3F3504F3, fraction = 0x7FFFFF;
    const float ln2_high = 0.693359375F, ln2_low = -2.12194440e-4F;
    uint32_t bits;
    memcpy(&bits, &x, sizeof bits);
    bits += one - root_of_half; /* carries into the exponent from root 2 on */
    const float n = (float)((int32_t)(bits >> 23) - 127);
    bits = (bits & fraction) + root_of_half;
    float m;
    memcpy(&m, &bits, sizeof m);
    const float s = (m - 1) / (m + 1), square = s * s;
    const float tail = square * (2.0F / 3 + square * (2.0F / 5 + square * (2.0F / 7 + square * (2.0F / 9))));
    return n * ln2_high + (m - 1 + (s * (tail - (m - 1)) + n * ln2_low)); /* 2 s is (m - 1) (1 - s) */
}

static void take_all(float *values, size_t count)
{
    for (size_t i = 0; i < count; i++)
        values[i] = logarithm(values[i]);
}

STENO_WIDEN(take_all, (float *values, size_t count), (values, count))

void steno_take_logarithms(float *values, size_t count)
{
    take_all_widest(values, count);
}
