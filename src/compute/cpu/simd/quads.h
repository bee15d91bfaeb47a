/* Integer products for an ISA that adds four byte products to a 32-bit lane. layouts.h draws their formats.
 * The level gives
 *
 *     add_quads(sums, a, b)  that step, where `b` is signed
 *     WEIGHT_OFFSET          what makes a weight fit for `a`: 0 if that is signed too */
#include "compute/cpu/simd/integers.h"

enum { QUAD = 4, QUAD_BYTES = QUAD * COLUMNS, DIGIT_MASK = (1 << STENO_DIGIT_BITS) - 1 };

static void NAMED(pack_rows_int8)(float *rows, int depth, char *panel)
{
    pack_weights(rows, depth, QUAD, WEIGHT_OFFSET, panel);
}

static float NAMED(pack_input_int8)(float *row, int depth, char *input)
{
    const float scale = rotate_input(row, depth);
    ints offsets = splat_int(0);
    for (int k = 0; k < depth; k += BUNCH_LANES) {
        const ints values = quantise(row + k, splat(1 / scale), 0);
        store_ints(input + k, values);
        offsets = add_quads(offsets, splat_int(WEIGHT_OFFSET * 0x01010101), values);
    }
    FOR_EACH (bit, LANE_BITS)
        offsets = add_ints(offsets, bits_of(swap_lanes(floats_of(offsets), 1 << bit)));
    int32_t lanes[LANES];
    store_ints(lanes, offsets);
    memcpy(input + depth, &(int32_t){-lanes[0]}, sizeof(int32_t));
    return scale;
}

static void NAMED(pack_columns_int16)(const float *rows, size_t stride, int depth, char *panel)
{
    for (size_t column = 0; column < COLUMNS; column += LANES) {
        const floats inverse = scale_values(rows + column, stride, depth, (float *)panel + column);
        for (size_t k = 0; k < (size_t)depth; k += QUAD) {
            ints quads = splat_int(0);
            FOR_EACH (i, QUAD) {
                const ints values = round_scaled(rows + (k + i) * stride + column, inverse);
                quads = add_ints(quads, shift_left(and_ints(values, splat_int(0xFF)), 8 * i));
            }
            store_ints(panel + PANEL_HEAD + k * COLUMNS + column * QUAD, quads);
        }
    }
}

static steno_cpu_softmax NAMED(pack_softmax_int16)(const float *sums, int depth, float scale, char *input)
{
    const float peak = peak_of(sums, depth);
    floats total = splat(0);
    for (int k = 0; k < depth; k += BUNCH_LANES, input += 2 * BUNCH_LANES) {
        ints weights[BUNCH], high[BUNCH], low[BUNCH];
        total = add(total, weigh(sums + k, peak, scale, weights));
        FOR_EACH (i, BUNCH) {
            high[i] = shift_right(weights[i], STENO_DIGIT_BITS);
            low[i] = and_ints(weights[i], splat_int(DIGIT_MASK));
        }
        store_ints(input, to_bytes(high, 0));
        store_ints(input + BUNCH_LANES, to_bytes(low, 0));
    }
    return (steno_cpu_softmax){peak * scale, sum_of_lanes(total)};
}

/* One pass over a panel. With more than one of `digits`, the inputs are every other run of BUNCH_LANES. */
STENO_ALWAYS_INLINE void add_panel(const steno_cpu_tile *tile, int rows, int digits, const char *input,
                                   const char *weights, lookout *ahead, row_sums *sums)
{
    const size_t stride = tile->input_stride;
    const char *const end = input + (size_t)tile->depth * (size_t)digits;
    for (; input < end; input += (digits - 1) * BUNCH_LANES)
        for (const char *run_end = digits > 1 ? input + BUNCH_LANES : end; input < run_end; input += QUAD) {
            fetch_ahead(ahead, QUAD_BYTES);
            ints columns[PANEL_VECTORS];
            FOR_EACH (i, PANEL_VECTORS)
                columns[i] = load_ints(weights + i * QUAD * LANES);
            weights += QUAD_BYTES;
            FOR_EACH (row, rows) {
                const ints x = splat_word(input + row * stride);
                FOR_EACH (i, PANEL_VECTORS) {
                    sums[row][i] = digits > 1 ? add_quads(sums[row][i], x, columns[i])
                                              : add_quads(sums[row][i], columns[i], x);
                    STENO_PIN(sums[row][i]);
                }
            }
        }
}

STENO_ALWAYS_INLINE void multiply_quads(const steno_cpu_tile *tile, int rows, int digits)
{
    const char *head = tile->panels;
    lookout ahead = {tile->ahead, tile->ahead_step / (size_t)digits};
    for (size_t panel = 0; panel < (size_t)tile->panel_count; panel++) {
        row_sums sums[TILE_ROWS];
        FOR_EACH (row, rows) {
            const char *tail = tile->inputs + row * tile->input_stride + tile->depth;
            fill_sums(sums[row], digits > 1 ? splat_int(0) : splat_word(tail));
        }
        fetch_ahead(&ahead, digits * PANEL_HEAD);
        add_panel(tile, rows, digits, tile->inputs, head + PANEL_HEAD, &ahead, sums);
        if (digits > 1) {
            FOR_EACH (row, rows) {
                FOR_EACH (i, PANEL_VECTORS)
                    sums[row][i] = shift_left(sums[row][i], STENO_DIGIT_BITS);
            }
            add_panel(tile, rows, digits, tile->inputs + BUNCH_LANES, head + PANEL_HEAD, &ahead, sums);
        }
        store_sums(tile, rows, panel, head, sums);
        head += PANEL_HEAD + (size_t)tile->depth * COLUMNS;
    }
}

static void NAMED(multiply_int8)(const steno_cpu_tile *tile)
{
    FOR_TILE_HEIGHT(multiply_quads, tile, 1);
}

static void NAMED(multiply_int16)(const steno_cpu_tile *tile)
{
    FOR_TILE_HEIGHT(multiply_quads, tile, 2);
}

static void use_quad_products(steno_cpu_kernels *kernels)
{
    kernels->int8 = kernels->int16 = (steno_cpu_product){
        .tile_rows = TILE_ROWS,
        .panel_columns = COLUMNS,
        .depth_step = DEPTH_STEP,
        .panel_step_bytes = DEPTH_STEP * COLUMNS,
        .panel_head_bytes = PANEL_HEAD,
        .is_quantised = true,
    };
    kernels->int8.input_step_bytes = DEPTH_STEP;
    kernels->int8.input_tail_bytes = sizeof(int32_t);
    kernels->int8.pack_rows = NAMED(pack_rows_int8);
    kernels->int8.pack_input = NAMED(pack_input_int8);
    kernels->int8.multiply = NAMED(multiply_int8);

    kernels->int16.input_step_bytes = 2 * DEPTH_STEP;
    kernels->int16.pack_columns = NAMED(pack_columns_int16);
    kernels->int16.pack_softmax = NAMED(pack_softmax_int16);
    kernels->int16.multiply = NAMED(multiply_int16);
}
