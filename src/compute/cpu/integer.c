/* Products in integer arithmetic, in plain C. layouts.h explains the formats. */
#include "compute/cpu/layouts.h"

#include <string.h>

enum { COLUMNS = STENO_PANEL_COLUMNS, BLOCK = STENO_INT8_BLOCK, TILE_ROWS = 8, INT16_STEP = 32 };

/* Drawn at random. Without them a row with a common offset would pile up in one element. */
const float steno_rotation_signs[2 * STENO_SIGN_RUN] = {
    -1, 1,  -1, 1,  1,  1,  -1, 1,  1,  1,  1,  -1, -1, 1,  1,  1,  -1, 1,  1,  1,  1,  -1, 1,  1,  1,  1,
    -1, -1, 1,  1,  -1, 1,  1,  1,  -1, 1,  1,  1,  1,  -1, -1, -1, -1, -1, -1, -1, 1,  1,  1,  1,  -1, -1,
    -1, -1, -1, 1,  1,  -1, 1,  -1, 1,  -1, -1, 1,  1,  -1, -1, -1, -1, -1, 1,  1,  -1, -1, 1,  1,  -1, -1,
    -1, -1, -1, 1,  -1, -1, 1,  1,  -1, 1,  1,  -1, 1,  1,  -1, -1, -1, 1,  1,  -1, -1, -1, 1,  -1, -1, -1,
    -1, -1, 1,  1,  1,  1,  1,  1,  1,  1,  -1, 1,  -1, -1, 1,  1,  -1, -1, -1, 1,  1,  -1, -1, -1, -1, -1,
    1,  -1, -1, 1,  1,  1,  1,  -1, 1,  1,  -1, 1,  1,  1,  1,  1,  -1, 1,  1,  1,  -1, 1,  -1, -1, -1, -1,
    1,  1,  -1, -1, -1, -1, -1, 1,  1,  1,  -1, -1, -1, 1,  1,  1,  -1, 1,  1,  -1, 1,  -1, -1, 1,  -1, 1,
    -1, 1,  1,  1,  -1, 1,  1,  -1, -1, 1,  1,  -1, -1, -1, 1,  -1, -1, -1, -1, 1,  1,  1,  1,  -1, 1,  -1,
    1,  -1, 1,  -1, -1, 1,  1,  -1, 1,  -1, 1,  -1, -1, 1,  -1, -1, -1, 1,  1,  1,  1,  1,  1,  -1, 1,  -1,
    -1, 1,  1,  1,  1,  1,  1,  -1, 1,  1,  1,  -1, 1,  -1, 1,  -1, -1, -1, 1,  1,  -1, -1,
};

/* To nearest, ties to even, for magnitudes below 2^22; 0 for a NaN. */
static int nearest(float value)
{
    const float shift = 0x1.8p23F;
    return (int)((isnan(value) ? shift : value + shift) - shift);
}

static void rotate(float *row, int depth)
{
    const int size = steno_rotation_size(depth);
    for (int i = 0; i < depth; i++)
        row[i] *= *steno_signs_from(i);
    for (int distance = 1; distance < size; distance *= 2)
        for (int first = 0; first < depth; first += 2 * distance)
            for (int i = first; i < first + distance; i++) {
                const float low = row[i], high = row[i + distance];
                row[i] = low + high;
                row[i + distance] = low - high;
            }
}

static steno_int8_extent measure(const float *row, int depth)
{
    steno_int8_extent extent = {.is_finite = true};
    for (const float *block = row; block < row + depth; block += BLOCK) {
        float squares[BLOCK];
        for (int i = 0; i < BLOCK; i++) {
            squares[i] = block[i] * block[i];
            extent.element = STENO_MAX(extent.element, fabsf(block[i]));
            extent.pair = STENO_MAX(extent.pair, fabsf(block[i] + block[i ^ 1]));
        }
        for (int distance = BLOCK / 2; distance >= 4; distance /= 2) /* an order that suits any width */
            for (int i = 0; i < distance; i++)
                squares[i] += squares[i + distance];
        for (int i = 0; i < 4; i += 2) {
            const float squared = squares[i] + squares[i + 1];
            extent.squared_half = STENO_MAX(extent.squared_half, squared);
            extent.is_finite = extent.is_finite && isfinite(squared);
        }
    }
    return extent;
}

static void pack_rows_int8(float *rows, int depth, char *panel)
{
    uint8_t *weights = (uint8_t *)panel + STENO_PANEL_HEAD;
    for (int column = 0; column < COLUMNS; column++, rows += depth) {
        rotate(rows, depth);
        const float scale = steno_int8_weight_scale(measure(rows, depth)), inverse = 1 / scale;
        ((float *)panel)[column] = scale / (float)steno_rotation_size(depth);
        for (int k = 0; k < depth; k++)
            weights[(k / 4 * COLUMNS + column) * 4 + k % 4] =
                (uint8_t)(nearest(rows[k] * inverse) + STENO_INT8_WEIGHT_PEAK);
    }
}

static float pack_input_int8(float *row, int depth, char *input)
{
    rotate(row, depth);
    const float scale = steno_int8_input_scale(measure(row, depth)), inverse = 1 / scale;
    steno_int8_block *block = (steno_int8_block *)input;
    for (int k = 0; k < depth; k += BLOCK, block++) {
        int halves[2] = {0};
        for (int i = 0; i < BLOCK; i++) {
            block->values[i] = (int8_t)nearest(row[k + i] * inverse);
            halves[i / 2 % 2] += block->values[i];
        }
        for (int half = 0; half < 2; half++)
            block->starts[half] = (uint16_t)(-STENO_INT8_WEIGHT_PEAK * halves[half]);
    }
    return scale;
}

/* Weights are laid out column by column first, so that a compiler can vectorise these. */
static int32_t dot_int16(const int16_t *a, const int16_t *b, int count)
{
    int32_t sum = 0;
    for (int i = 0; i < count; i++)
        sum += a[i] * b[i];
    return sum;
}

static void store_sums(const steno_cpu_tile *tile, int panel, const char *head, int32_t sums[][COLUMNS])
{
    float *out = tile->sums + (size_t)panel * COLUMNS;
    for (int row = 0; row < tile->rows; row++, out += tile->sum_stride)
        for (int column = 0; column < COLUMNS; column++)
            out[column] = (float)sums[row][column] * ((const float *)head)[column];
}

static void add_block_int8(const steno_cpu_tile *tile, int block, const uint8_t *stored,
                           int32_t sums[][COLUMNS])
{
    int16_t weights[COLUMNS][BLOCK], input[BLOCK];
    for (int k = 0; k < BLOCK; k += 4)
        for (int column = 0; column < COLUMNS; column++)
            for (int i = 0; i < 4; i++)
                weights[column][k + i] = (int16_t)(*stored++ - STENO_INT8_WEIGHT_PEAK);
    for (size_t row = 0; row < (size_t)tile->rows; row++) {
        const steno_int8_block *blocks = (const steno_int8_block *)(tile->inputs + row * tile->input_stride);
        for (int k = 0; k < BLOCK; k++)
            input[k] = (int16_t)blocks[block].values[k];
        for (int column = 0; column < COLUMNS; column++)
            sums[row][column] += dot_int16(input, weights[column], BLOCK);
    }
}

static void multiply_int8(const steno_cpu_tile *tile)
{
    const char *at = tile->panels;
    for (int panel = 0; panel < tile->panel_count; panel++) {
        const char *head = at;
        int32_t sums[TILE_ROWS][COLUMNS] = {{0}};
        at += STENO_PANEL_HEAD;
        for (int block = 0; block < tile->depth / BLOCK; block++, at += sizeof(uint8_t[BLOCK][COLUMNS]))
            add_block_int8(tile, block, (const uint8_t *)at, sums);
        store_sums(tile, panel, head, sums);
    }
}

static void pack_columns_int16(const float *rows, size_t stride, int depth, char *panel)
{
    int8_t *values = (int8_t *)panel + STENO_PANEL_HEAD;
    for (size_t column = 0; column < COLUMNS; column++) {
        float peak = 0, poison = 0; /* NaN if a value is not finite */
        for (size_t k = 0; k < (size_t)depth; k++) {
            peak = STENO_MAX(peak, fabsf(rows[k * stride + column]));
            poison += 0 * rows[k * stride + column];
        }
        const float scale = STENO_MAX(peak / STENO_INT16_VALUE_PEAK, STENO_SMALLEST_SCALE) + poison;
        const float inverse = 1 / scale;
        ((float *)panel)[column] = scale;
        for (size_t k = 0; k < (size_t)depth; k++)
            values[(k / 2 * COLUMNS + column) * 2 + k % 2] =
                (int8_t)nearest(rows[k * stride + column] * inverse);
    }
}

static steno_cpu_softmax pack_softmax_int16(const float *sums, int depth, float scale, char *input)
{
    float peak = -INFINITY, total = 0;
    for (int k = 0; k < depth; k++)
        peak = STENO_MAX(peak, sums[k]);
    for (int k = 0; k < depth; k++) {
        const float weight = STENO_INT16_WEIGHT_PEAK * expf((sums[k] - peak) * scale);
        const int16_t rounded = (int16_t)nearest(weight);
        memcpy(input + (size_t)k * sizeof rounded, &rounded, sizeof rounded);
        total += weight;
    }
    return (steno_cpu_softmax){peak * scale, total};
}

static void multiply_int16(const steno_cpu_tile *tile)
{
    const int8_t *at = (const int8_t *)tile->panels;
    for (int panel = 0; panel < tile->panel_count; panel++) {
        const char *head = (const char *)at;
        int16_t values[COLUMNS][STENO_CPU_KEY_BLOCK];
        int32_t sums[TILE_ROWS][COLUMNS];
        at += STENO_PANEL_HEAD;
        for (int k = 0; k < tile->depth; k += 2)
            for (int column = 0; column < COLUMNS; column++)
                for (int i = 0; i < 2; i++)
                    values[column][k + i] = (int16_t)*at++;
        for (size_t row = 0; row < (size_t)tile->rows; row++)
            for (int column = 0; column < COLUMNS; column++)
                sums[row][column] = dot_int16((const int16_t *)(tile->inputs + row * tile->input_stride),
                                              values[column], tile->depth);
        store_sums(tile, panel, head, sums);
    }
}

void steno_cpu_integer_init(steno_cpu_kernels *kernels)
{
    kernels->int8 = (steno_cpu_product){
        .tile_rows = TILE_ROWS,
        .panel_columns = COLUMNS,
        .depth_step = BLOCK,
        .input_step_bytes = sizeof(steno_int8_block),
        .panel_step_bytes = BLOCK * COLUMNS,
        .panel_head_bytes = STENO_PANEL_HEAD,
        .is_quantised = true,
        .pack_rows = pack_rows_int8,
        .pack_input = pack_input_int8,
        .multiply = multiply_int8,
    };
    kernels->int16 = (steno_cpu_product){
        .tile_rows = TILE_ROWS,
        .panel_columns = COLUMNS,
        .depth_step = INT16_STEP,
        .input_step_bytes = sizeof(int16_t[INT16_STEP]),
        .panel_step_bytes = INT16_STEP * COLUMNS,
        .panel_head_bytes = STENO_PANEL_HEAD,
        .is_quantised = true,
        .pack_columns = pack_columns_int16,
        .pack_softmax = pack_softmax_int16,
        .multiply = multiply_int16,
    };
}
