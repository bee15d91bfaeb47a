/* The packed formats. These are plain C's and AVX2's; with AVX-512 a panel has 32 columns.
 *
 * f32, f16   panel: [depth][16 columns]                                input: [depth] f32
 * int16      panel: 16 f32 scales, [depth / 2][16 columns][2] s8       input: [depth] s16
 * int8       panel: 16 f32 scales, [depth / 4][16 columns][4] u8       input: [depth / 32] steno_int8_block
 *
 * int8 is shaped for a multiply that adds two byte products into a 16-bit lane (pmaddubsw). Widening that
 * lane costs a second multiply, so a lane first gathers a *half* of a block: the 16 products at depths 4i and
 * 4i + 1, or at 4i + 2 and 4i + 3. Scales are chosen so that this is exact for any data:
 *
 *   - A weight is stored plus WEIGHT_PEAK, as 0 to 224, and two neighbouring inputs sum to at most 146 either
 *     way, so a pair of products never saturates.
 *   - A half of either operand is at most 181 long, so by Cauchy-Schwarz its true sum fits 16 bits. The lane
 *     may wrap on the way there; it starts from minus what the stored offset will add.
 *
 * Both operands are rotated first, which makes their elements nearly Gaussian. The limits then leave each
 * about 7.7 bits.
 *
 * An ISA that adds a *quad* of byte products to a 32-bit lane needs none of that care. It keeps the same
 * numbers all the same, so that integer products agree bit for bit everywhere, and lays them out like this:
 *
 * int8       panel: as above; on Arm, s8 with no offset               input: [depth] s8, then an s32 start
 * int16      panel: scales, [depth / 4][columns][4] s8                input: [depth / run][2 digits][run]
 *
 * A softmax weight is there two *digits*, the high one first, and a run is the bytes of one vector. */
#ifndef STENO_COMPUTE_CPU_LAYOUTS_H
#define STENO_COMPUTE_CPU_LAYOUTS_H

#include "base/compiler.h"
#include "compute/cpu/kernels.h"

#include <math.h>

enum {
    STENO_PANEL_COLUMNS = 16,
    STENO_PANEL_HEAD = STENO_PANEL_COLUMNS * sizeof(float),

    STENO_INT8_BLOCK = 32,
    STENO_INT8_WEIGHT_PEAK = 112,
    STENO_INT8_INPUT_PEAK = 127,
    /* These two leave room for rounding, which adds up to 1 to a pair and 2 to a half's length. */
    STENO_INT8_INPUT_PAIR = 145,
    STENO_INT8_HALF_LENGTH = 179,
    STENO_LONGEST_ROTATION = 2048,
    STENO_SIGN_RUN = 128,

    STENO_DIGIT_BITS = 7, /* so a digit is the same as a signed or an unsigned byte */
    STENO_INT16_WEIGHT_PEAK = (1 << 2 * STENO_DIGIT_BITS) - 1,
    STENO_INT16_VALUE_PEAK = 127,
};

_Static_assert(1LL * STENO_CPU_KEY_BLOCK * STENO_INT16_WEIGHT_PEAK * STENO_INT16_VALUE_PEAK <= INT32_MAX,
               "a block of keys is summed in 32 bits");

typedef struct steno_int8_block {
    int8_t values[STENO_INT8_BLOCK];
    uint16_t starts[2]; /* -WEIGHT_PEAK * the sum of each half, modulo 2^16 */
} steno_int8_block;

/* A rotation flips the signs of some elements, and then multiplies each run of this many by the
 * Walsh-Hadamard matrix, which makes a dot product so many times larger. The longer the run, the thinner an
 * outlier is spread. */
static inline int steno_rotation_size(int depth)
{
    return STENO_MIN(depth & -depth, STENO_LONGEST_ROTATION);
}

extern const float steno_rotation_signs[2 * STENO_SIGN_RUN];

/* The signs from element `at` to the next multiple of STENO_SIGN_RUN: a different window of the table each
 * time. */
static inline const float *steno_signs_from(int at)
{
    return steno_rotation_signs + at / STENO_SIGN_RUN % 16 * 8 + at % STENO_SIGN_RUN;
}

/* The largest of each kind in a rotated row. */
typedef struct steno_int8_extent {
    float element, pair, squared_half;
    bool is_finite;
} steno_int8_extent;

/* Below this, squares underflow and a row's extent could not be trusted. */
#define STENO_SMALLEST_SCALE 1e-15F

static inline float steno_int8_scale(steno_int8_extent extent, float for_elements)
{
    const float for_halves = sqrtf(extent.squared_half) / STENO_INT8_HALF_LENGTH;
    const float scale = STENO_MAX(for_halves, for_elements);
    return extent.is_finite ? STENO_MAX(scale, STENO_SMALLEST_SCALE) : NAN;
}

static inline float steno_int8_weight_scale(steno_int8_extent extent)
{
    return steno_int8_scale(extent, extent.element / STENO_INT8_WEIGHT_PEAK);
}

static inline float steno_int8_input_scale(steno_int8_extent extent)
{
    return steno_int8_scale(
        extent, STENO_MAX(extent.element / STENO_INT8_INPUT_PEAK, extent.pair / STENO_INT8_INPUT_PAIR));
}

#endif
