/* What all integer products share: rotating, choosing scales and rounding, bit for bit as plain C does.
 * layouts.h explains the formats. */
#ifndef STENO_COMPUTE_CPU_SIMD_INTEGERS_H
#define STENO_COMPUTE_CPU_SIMD_INTEGERS_H

#include "compute/cpu/simd/vectors.h"

enum {
    BLOCK_VECTORS = STENO_INT8_BLOCK / LANES,
    HELD_RUN = STENO_MIN(16 * LANES, STENO_SIGN_RUN), /* elements that are rotated in registers */
};

/* ---- Rotating -------------------------------------------------------------------------------------- */

STENO_ALWAYS_INLINE floats hadamard_of_lanes(floats x)
{
    FOR_EACH (bit, LANE_BITS)
        x = multiply_add(x, choose(splat(1), splat(-1), 1 << bit), swap_lanes(x, 1 << bit));
    return x;
}

/* Between `n` vectors, up to 16. */
STENO_ALWAYS_INLINE void hadamard_of_vectors(floats *x, int n)
{
    FOR_EACH (stage, 4) {
        FOR_EACH (i, n) {
            const int partner = i | 1 << stage;
            if (partner == i || partner >= n)
                continue;
            const floats low = x[i], high = x[partner];
            x[i] = add(low, high);
            x[partner] = subtract(low, high);
        }
    }
}

/* The signs, and the stages within runs of `n` vectors. */
STENO_ALWAYS_INLINE void rotate_within(float *row, int depth, int n)
{
    for (int at = 0; at < depth; at += n * LANES) {
        const float *signs = steno_signs_from(at);
        floats x[16];
        FOR_EACH (i, n)
            x[i] = hadamard_of_lanes(times(load(row + at + i * LANES), load(signs + i * LANES)));
        hadamard_of_vectors(x, n);
        FOR_EACH (i, n)
            store(row + at + i * LANES, x[i]);
    }
}

/* The stages between `n` runs of `distance` elements. */
STENO_ALWAYS_INLINE void rotate_between(float *row, int depth, int distance, int n)
{
    for (int first = 0; first < depth; first += n * distance)
        for (int at = first; at < first + distance; at += LANES) {
            floats x[4];
            FOR_EACH (i, n)
                x[i] = load(row + at + i * distance);
            hadamard_of_vectors(x, n);
            FOR_EACH (i, n)
                store(row + at + i * distance, x[i]);
        }
}

static inline void NAMED(rotate)(float *row, int depth)
{
    const int size = steno_rotation_size(depth);
    if (size >= HELD_RUN)
        rotate_within(row, depth, HELD_RUN / LANES);
    else if (size == 64)
        rotate_within(row, depth, 64 / LANES);
    else
        rotate_within(row, depth, 32 / LANES);
    int distance = HELD_RUN;
    for (; 4 * distance <= size; distance *= 4)
        rotate_between(row, depth, distance, 4);
    if (distance < size)
        rotate_between(row, depth, distance, 2);
}

/* ---- Quantising ------------------------------------------------------------------------------------ */

/* Each lane gets that of one of the block's halves. */
STENO_ALWAYS_INLINE floats squared_halves(const float *block)
{
    floats squares[BLOCK_VECTORS];
    FOR_EACH (i, BLOCK_VECTORS)
        squares[i] = times(load(block + i * LANES), load(block + i * LANES));
    FOR_EACH (stage, 3) {
        const int distance = BLOCK_VECTORS / 2 >> stage;
        FOR_EACH (i, distance)
            squares[i] = add(squares[i], squares[i + distance]);
    }
    const floats four = fold(squares[0], 2);
    return add(four, swap_lanes(four, 1));
}

STENO_ALWAYS_INLINE steno_int8_extent measure(const float *row, int depth)
{
    floats element = splat(0), pair = element, squared_half = element, poison = element;
    for (const float *block = row; block < row + depth; block += STENO_INT8_BLOCK) {
        FOR_EACH (i, BLOCK_VECTORS) {
            const floats x = load(block + i * LANES);
            element = larger(element, magnitude(x));
            pair = larger(pair, magnitude(add(x, swap_lanes(x, 1))));
        }
        const floats squares = squared_halves(block);
        squared_half = larger(squared_half, squares);
        poison = multiply_add(squares, splat(0), poison);
    }
    return (steno_int8_extent){peak_of_lanes(element), peak_of_lanes(pair), peak_of_lanes(squared_half),
                               sum_of_lanes(poison) == 0};
}

STENO_ALWAYS_INLINE ints round_scaled(const float *values, floats inverse)
{
    return to_ints(times(load(values), inverse));
}

/* A bunch of values as bytes, plus `offset`. */
STENO_ALWAYS_INLINE ints quantise(const float *values, floats inverse, int offset)
{
    ints rounded[BUNCH];
    FOR_EACH (i, BUNCH)
        rounded[i] = round_scaled(values + i * LANES, inverse);
    return to_bytes(rounded, offset);
}

/* A panel [depth / group][COLUMNS][group], with `offset` added to each weight. */
STENO_ALWAYS_INLINE void pack_weights(float *rows, int depth, int group, int offset, char *panel)
{
    for (int column = 0; column < COLUMNS; column++, rows += depth) {
        NAMED(rotate)(rows, depth);
        const float scale = steno_int8_weight_scale(measure(rows, depth));
        ((float *)panel)[column] = scale / (float)steno_rotation_size(depth);
        char *out = panel + PANEL_HEAD + column * group;
        for (int k = 0; k < depth; k += BUNCH_LANES) {
            char bytes[BUNCH_LANES];
            store_ints(bytes, quantise(rows + k, splat(1 / scale), offset));
            FOR_EACH (i, BUNCH_LANES / group)
                memcpy(out + (k + i * group) * COLUMNS, bytes + i * group, (size_t)group);
        }
    }
}

/* Gives the input's scale. */
STENO_ALWAYS_INLINE float rotate_input(float *row, int depth)
{
    NAMED(rotate)(row, depth);
    return steno_int8_input_scale(measure(row, depth));
}

/* Stores the scales of a vector of columns of values, and gives their inverses. */
STENO_ALWAYS_INLINE floats scale_values(const float *rows, size_t stride, int depth, float *out)
{
    floats peak = splat(0), poison = peak;
    for (size_t k = 0; k < (size_t)depth; k++) {
        const floats x = load(rows + k * stride);
        peak = larger(peak, magnitude(x));
        poison = add(poison, times(x, splat(0)));
    }
    peak = larger(divide(peak, splat(STENO_INT16_VALUE_PEAK)), splat(STENO_SMALLEST_SCALE));
    const floats scales = add(peak, poison);
    store(out, scales);
    return divide(splat(1), scales);
}

/* Rounds a bunch of softmax weights, and gives what they add to the total. */
STENO_ALWAYS_INLINE floats weigh(const float *sums, float peak, float scale, ints weights[BUNCH])
{
    /* STENO_INT16_WEIGHT_PEAK * 2^x, within 1.1e-4 of the result. */
    static const float fit[] = {16383, 11358.05F, 3968.15F, 901.212F};
    floats x[BUNCH];
    load_exponents(sums, peak, scale, x);
    exp2_by(x, BUNCH, fit, 3);
    FOR_EACH (i, BUNCH)
        weights[i] = to_ints(x[i]);
    return sum_of_bunch(x);
}

/* ---- Around a product's inner loop ----------------------------------------------------------------- */

typedef ints row_sums[PANEL_VECTORS];

STENO_ALWAYS_INLINE void fill_sums(row_sums sums, ints start)
{
    FOR_EACH (i, PANEL_VECTORS)
        sums[i] = start;
}

/* `head` is that of the tile's panel number `panel`. */
STENO_ALWAYS_INLINE void store_sums(const steno_cpu_tile *tile, int rows, size_t panel, const char *head,
                                    row_sums *sums)
{
    floats scales[PANEL_VECTORS];
    FOR_EACH (i, PANEL_VECTORS)
        scales[i] = load((const float *)head + i * LANES);
    const size_t stride = tile->sum_stride;
    float *out = tile->sums + panel * COLUMNS;
    FOR_EACH (row, rows) {
        FOR_EACH (i, PANEL_VECTORS)
            store(out + i * LANES, times(to_floats(sums[row][i]), scales[i]));
        out += stride;
    }
}

#endif
