/* The kernels in this folder are written once, for vectors of any width. A level's source file includes its
 * ISA's header and then those that it wants compiled for that ISA. The ISA's header gives:
 *
 *     floats, ints           vectors of LANES 32-bit elements
 *     TILE_ROWS, COLUMNS     a tile whose sums fill most of the registers
 *     splat, load_as, store_as, add, subtract, times, divide, multiply_add, subtract_product, magnitude
 *     load_some, store_some  of the first `count` lanes, or all of them; the rest load as zeros
 *     larger, smaller        either passes on a NaN in its second operand
 *     swap_lanes(x, d)       lane i gets lane i ^ d, for a constant power of two
 *     choose(a, b, d)        lane i comes from `b` if i & d, and otherwise from `a`
 *     any_above, first_lane, bits_of, floats_of, prefetch
 *     splat_int, load_ints, store_ints, add_ints, and_ints, shift_left, shift_right, to_ints, to_floats
 *     to_bytes(x[4], n)      the lanes of four vectors as the bytes of one, in order, each plus n
 *
 * The level defines NAMED, which appends its ISA to a kernel's name, so that profiles tell them apart. */
#ifndef STENO_COMPUTE_CPU_SIMD_VECTORS_H
#define STENO_COMPUTE_CPU_SIMD_VECTORS_H

#include "compute/cpu/layouts.h"

#include <string.h>

#define LOG2_E 1.44269504F

/* A polynomial is one long chain of dependent steps, longer than the processor looks ahead. So a *bunch* of
 * vectors goes through each step together. */
enum { BUNCH = 4, BUNCH_LANES = BUNCH * LANES };

enum {
    PANEL_VECTORS = COLUMNS / LANES,
    PANEL_HEAD = COLUMNS * sizeof(float),
    DEPTH_STEP = STENO_MAX(BUNCH_LANES, (int)STENO_INT8_BLOCK),
    LANE_BITS = LANES == 16  ? 4
                : LANES == 8 ? 3
                             : 2,
};

/* A loop whose count is a constant, unrolled so that the arrays it indexes become registers. */
#define FOR_EACH(i, n)                                                                                       \
    STENO_UNROLL                                                                                             \
    for (int i = 0, i##_end = (n); i < i##_end; i++)

#define AT_HEIGHT(height, kernel, tile, format)                                                              \
    if ((height) <= TILE_ROWS && (tile)->rows == (height))                                                   \
    kernel(tile, STENO_MIN(height, TILE_ROWS), format)

/* Calls `kernel(tile, rows, format)` with `rows` a constant, so that each height gets its own registers. */
#define FOR_TILE_HEIGHT(kernel, tile, format)                                                                \
    AT_HEIGHT(1, kernel, tile, format);                                                                      \
    AT_HEIGHT(2, kernel, tile, format);                                                                      \
    AT_HEIGHT(3, kernel, tile, format);                                                                      \
    AT_HEIGHT(4, kernel, tile, format);                                                                      \
    AT_HEIGHT(5, kernel, tile, format);                                                                      \
    AT_HEIGHT(6, kernel, tile, format);                                                                      \
    AT_HEIGHT(7, kernel, tile, format);                                                                      \
    AT_HEIGHT(8, kernel, tile, format)

/* Where a product has got to with its tile's `ahead`. NULL fetches nothing. */
typedef struct lookout {
    const char *at;
    size_t step;
} lookout;

STENO_ALWAYS_INLINE void fetch_ahead(lookout *ahead, int bytes_read)
{
    if (!ahead)
        return;
    FOR_EACH (line, bytes_read / STENO_CPU_LINE) {
        prefetch(ahead->at);
        ahead->at += ahead->step;
    }
}

/* The hardware reads several streams from memory a quarter faster than one, and best without hints. So a tile
 * that does little else takes its panels side by side, a *leg* of each in turn. */
enum { STREAMS = 4, LEG_BYTES = 512, MOST_STREAMED_ROWS = 2 };

STENO_ALWAYS_INLINE bool has_streams(const steno_cpu_tile *tile, int rows)
{
    return rows <= MOST_STREAMED_ROWS && tile->is_streamed && tile->panel_count == STREAMS;
}

STENO_ALWAYS_INLINE floats load(const float *values)
{
    return load_as(values, 0, STENO_F32);
}

STENO_ALWAYS_INLINE void store(float *values, floats x)
{
    store_as(values, 0, STENO_F32, x);
}

STENO_ALWAYS_INLINE ints splat_word(const void *bytes)
{
    int32_t word;
    memcpy(&word, bytes, sizeof word);
    return splat_int(word);
}

/* Lane i gets the sum of the lanes that equal i modulo 2^bits, folded by halves. */
STENO_ALWAYS_INLINE floats fold(floats x, int bits)
{
    FOR_EACH (i, LANE_BITS - bits)
        x = add(x, swap_lanes(x, LANES / 2 >> i));
    return x;
}

STENO_ALWAYS_INLINE float sum_of_lanes(floats x)
{
    return first_lane(fold(x, 0));
}

STENO_ALWAYS_INLINE float peak_of_lanes(floats x)
{
    FOR_EACH (i, LANE_BITS)
        x = larger(x, swap_lanes(x, LANES / 2 >> i));
    return first_lane(x);
}

STENO_ALWAYS_INLINE floats sum_of_bunch(const floats x[BUNCH])
{
    return add(add(x[0], x[1]), add(x[2], x[3]));
}

STENO_ALWAYS_INLINE floats peak_of_bunch(const float *values)
{
    return larger(larger(load(values), load(values + LANES)),
                  larger(load(values + 2 * LANES), load(values + 3 * LANES)));
}

/* Of whole bunches. */
STENO_ALWAYS_INLINE float peak_of(const float *values, int count)
{
    floats peak = splat(-INFINITY);
    for (int i = 0; i < count; i += BUNCH_LANES)
        peak = larger(peak, peak_of_bunch(values + i));
    return peak_of_lanes(peak);
}

/* ---- Functions of up to a bunch of vectors, in place ----------------------------------------------- */

/* The coefficients start with the constant. */
STENO_ALWAYS_INLINE void polynomial(floats *x, int n, const float *coefficients, int degree)
{
    floats sums[BUNCH];
    FOR_EACH (i, n)
        sums[i] = splat(coefficients[degree]);
    FOR_EACH (step, degree) {
        FOR_EACH (i, n) {
            sums[i] = multiply_add(sums[i], x[i], splat(coefficients[degree - 1 - step]));
            STENO_PIN(sums[i]);
        }
    }
    FOR_EACH (i, n)
        x[i] = sums[i];
}

/* 2^x for |x| < 126, given a polynomial for |x| <= 1/2. */
STENO_ALWAYS_INLINE void exp2_by(floats *x, int n, const float *coefficients, int degree)
{
    const floats shift = splat(0x1.8p23F + 127); /* leaves round(x), biased, in the lowest bits */
    floats whole[BUNCH];
    FOR_EACH (i, n) {
        whole[i] = add(x[i], shift);
        x[i] = subtract(x[i], subtract(whole[i], shift));
    }
    polynomial(x, n, coefficients, degree);
    FOR_EACH (i, n)
        x[i] = times(x[i], floats_of(shift_left(bits_of(whole[i]), 23)));
}

/* A minimax fit, within 1e-7 of the result. */
STENO_ALWAYS_INLINE void exp2_exact(floats *x, int n)
{
    static const float fit[] = {1, 0.693147004F, 0.240222424F, 0.0555073358F, 0.00967152044F, 0.00132647494F};
    exp2_by(x, n, fit, 5);
}

/* Keeps a power of two in range, and far enough from subnormal numbers that its products are too. */
STENO_ALWAYS_INLINE floats floor_exponent(floats x)
{
    return larger(splat(-80), x);
}

/* The base-2 exponents of exp(scale * (value - peak)). */
STENO_ALWAYS_INLINE void load_exponents(const float *values, float peak, float scale, floats x[BUNCH])
{
    FOR_EACH (i, BUNCH)
        x[i] = floor_exponent(times(subtract(load(values + i * LANES), splat(peak)), splat(scale * LOG2_E)));
}

#endif
