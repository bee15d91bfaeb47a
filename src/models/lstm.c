/* libm's functions do not vectorise, and would take as long as the rest of the network. */
#include "models/lstm.h"

#include "base/compiler.h"

#include <stdint.h>
#include <string.h>

/* To within 3e-7 of itself, as 2^n e^r with |r| at most half of ln 2. */
static inline float exponential(float x)
{
    const float log2_e = 1.44269504F, ln2_high = 0.693359375F, ln2_low = -2.12194440e-4F;
    const float rounder = 0x1.8p23F + 127; /* a sum with it ends in the exponent bits of 2^n */
    const float rounded = x * log2_e + rounder, n = rounded - rounder;
    const float r = x - n * ln2_high - n * ln2_low;
    uint32_t bits;
    memcpy(&bits, &rounded, sizeof bits);
    bits <<= 23;
    float power;
    memcpy(&power, &bits, sizeof power);
    const float tail = 1.0F / 6 + r * (1.0F / 24 + r * (1.0F / 120 + r * (1.0F / 720)));
    return power * (1 + r * (1 + r * (0.5F + r * tail)));
}

static inline float sigmoid(float x)
{
    return 1 / (1 + exponential(-x));
}

/* Either 0 or at least 6e-8 in size. */
static inline float hyperbolic_tangent(float x)
{
    return 2 * sigmoid(2 * x) - 1;
}

/* Past this limit a gate is within 2e-9 of shut or open; held to it, no product of gates is denormal. A NaN,
 * as from a sample whose square overflows, shuts its gate, and so cannot stay in the state. This is a loop of
 * its own because within the others it would become branches, which do not vectorise. */
static inline void saturate(const float *values, float *out, size_t count)
{
    const float limit = 20;
    for (size_t i = 0; i < count; i++) {
        const float raised = values[i] > -limit ? values[i] : -limit;
        out[i] = STENO_MIN(raised, limit);
    }
}

static void step(float *restrict gates, float *restrict cell, float *restrict hidden, size_t size)
{
    const float *input = gates, *forget = input + size, *candidate = forget + size,
                *output = candidate + size;
    saturate(gates, gates, 4 * size);
    for (size_t i = 0; i < size; i++)
        cell[i] = sigmoid(forget[i]) * cell[i] + sigmoid(input[i]) * hyperbolic_tangent(candidate[i]);
    saturate(cell, hidden, size);
    for (size_t i = 0; i < size; i++)
        hidden[i] = sigmoid(output[i]) * hyperbolic_tangent(hidden[i]);
}

STENO_WIDEN(step, (float *gates, float *cell, float *hidden, size_t size), (gates, cell, hidden, size))

void steno_lstm_step(float *restrict gates, float *restrict cell, float *restrict hidden, size_t size)
{
    step_widest(gates, cell, hidden, size);
}
