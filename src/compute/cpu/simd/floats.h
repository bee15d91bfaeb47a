/* Products in float arithmetic. */
#include "compute/cpu/simd/vectors.h"

STENO_ALWAYS_INLINE void transpose(floats x[LANES])
{
    FOR_EACH (bit, LANE_BITS) {
        const int distance = 1 << bit;
        FOR_EACH (i, LANES) {
            if (i & distance)
                continue;
            const floats upper = x[i], lower = x[i | distance];
            x[i] = choose(upper, swap_lanes(lower, distance), distance);
            x[i | distance] = choose(swap_lanes(upper, distance), lower, distance);
        }
    }
}

STENO_ALWAYS_INLINE void pack_float_rows(const float *rows, size_t depth, steno_dtype type, char *panel)
{
    for (size_t k = 0; k < depth; k += LANES)
        for (size_t column = 0; column < COLUMNS; column += LANES) {
            floats square[LANES];
            FOR_EACH (i, LANES)
                square[i] = load(rows + (column + i) * depth + k);
            transpose(square);
            FOR_EACH (i, LANES)
                store_as(panel, (k + i) * COLUMNS + column, type, square[i]);
        }
}

static void NAMED(pack_rows_f32)(float *rows, int depth, char *panel)
{
    pack_float_rows(rows, (size_t)depth, STENO_F32, panel);
}

static void NAMED(pack_rows_f16)(float *rows, int depth, char *panel)
{
    pack_float_rows(rows, (size_t)depth, STENO_F16, panel);
}

STENO_ALWAYS_INLINE void pack_float_columns(const float *rows, size_t stride, size_t depth, steno_dtype type,
                                            char *panel)
{
    for (size_t k = 0; k < depth; k++)
        for (size_t column = 0; column < COLUMNS; column += LANES)
            store_as(panel, k * COLUMNS + column, type, load(rows + k * stride + column));
}

static void NAMED(pack_columns_f32)(const float *rows, size_t stride, int depth, char *panel)
{
    pack_float_columns(rows, stride, (size_t)depth, STENO_F32, panel);
}

static void NAMED(pack_columns_f16)(const float *rows, size_t stride, int depth, char *panel)
{
    pack_float_columns(rows, stride, (size_t)depth, STENO_F16, panel);
}

static steno_cpu_softmax NAMED(pack_softmax_f32)(const float *sums, int depth, float scale, char *input)
{
    const float peak = peak_of(sums, depth);
    floats total = splat(0);
    for (int k = 0; k < depth; k += BUNCH_LANES) {
        floats x[BUNCH];
        load_exponents(sums + k, peak, scale, x);
        exp2_exact(x, BUNCH);
        total = add(total, sum_of_bunch(x));
        FOR_EACH (i, BUNCH)
            store((float *)input + k + i * LANES, x[i]);
    }
    return (steno_cpu_softmax){peak * scale, sum_of_lanes(total)};
}

STENO_ALWAYS_INLINE void add_floats(const float *input, size_t stride, int rows, const char *weights,
                                    steno_dtype type, floats sums[][PANEL_VECTORS])
{
    floats columns[PANEL_VECTORS];
    FOR_EACH (i, PANEL_VECTORS)
        columns[i] = load_as(weights, (size_t)i * LANES, type);
    FOR_EACH (row, rows) {
        const floats x = splat(input[row * stride]);
        FOR_EACH (i, PANEL_VECTORS) {
            sums[row][i] = multiply_add(x, columns[i], sums[row][i]);
            STENO_PIN(sums[row][i]);
        }
    }
}

/* Adds `count` of the depth from `first` to a panel's sums, or at 0 starts them. */
STENO_ALWAYS_INLINE void add_float_run(const steno_cpu_tile *tile, int rows, steno_dtype type, size_t panel,
                                       int first, int count, lookout *ahead)
{
    const int step_bytes = COLUMNS * (type == STENO_F16 ? 2 : 4);
    const int steps = 2; /* read whole lines */
    const size_t stride = tile->input_stride / sizeof(float), sum_stride = tile->sum_stride;
    const char *weights = tile->panels + (panel * (size_t)tile->depth + (size_t)first) * (size_t)step_bytes;
    float *out = tile->sums + panel * COLUMNS;
    floats sums[TILE_ROWS][PANEL_VECTORS];
    FOR_EACH (row, rows) {
        FOR_EACH (i, PANEL_VECTORS)
            sums[row][i] = first > 0 ? load(out + row * sum_stride + i * LANES) : splat(0);
    }
    const float *input = (const float *)tile->inputs + first, *end = input + count;
    for (; input < end; input += steps, weights += steps * step_bytes) {
        fetch_ahead(ahead, steps * step_bytes);
        FOR_EACH (step, steps)
            add_floats(input + step, stride, rows, weights + step * step_bytes, type, sums);
    }
    FOR_EACH (row, rows) {
        FOR_EACH (i, PANEL_VECTORS)
            store(out + row * sum_stride + i * LANES, sums[row][i]);
    }
}

STENO_ALWAYS_INLINE void multiply_floats(const steno_cpu_tile *tile, int rows, steno_dtype type)
{
    if (has_streams(tile, rows)) {
        const int leg = LEG_BYTES / COLUMNS / (type == STENO_F16 ? 2 : 4);
        for (int first = 0; first < tile->depth; first += leg)
            for (size_t panel = 0; panel < STREAMS; panel++)
                add_float_run(tile, rows, type, panel, first, leg, NULL);
        return;
    }
    lookout ahead = {tile->ahead, tile->ahead_step};
    for (size_t panel = 0; panel < (size_t)tile->panel_count; panel++)
        add_float_run(tile, rows, type, panel, 0, tile->depth, &ahead);
}

static void NAMED(multiply_f32)(const steno_cpu_tile *tile)
{
    FOR_TILE_HEIGHT(multiply_floats, tile, STENO_F32);
}

static void NAMED(multiply_f16)(const steno_cpu_tile *tile)
{
    FOR_TILE_HEIGHT(multiply_floats, tile, STENO_F16);
}

static void use_float_products(steno_cpu_kernels *kernels)
{
    kernels->f32 = (steno_cpu_product){
        .tile_rows = TILE_ROWS,
        .panel_columns = COLUMNS,
        .depth_step = DEPTH_STEP,
        .input_step_bytes = sizeof(float[DEPTH_STEP]),
        .panel_step_bytes = sizeof(float[DEPTH_STEP][COLUMNS]),
        .pack_rows = NAMED(pack_rows_f32),
        .pack_columns = NAMED(pack_columns_f32),
        .pack_input = kernels->f32.pack_input,
        .pack_softmax = NAMED(pack_softmax_f32),
        .multiply = NAMED(multiply_f32),
    };
    kernels->f16 = kernels->f32;
    kernels->f16.panel_step_bytes = sizeof(uint16_t[DEPTH_STEP][COLUMNS]);
    kernels->f16.pack_rows = NAMED(pack_rows_f16);
    kernels->f16.pack_columns = NAMED(pack_columns_f16);
    kernels->f16.multiply = NAMED(multiply_f16);
}
