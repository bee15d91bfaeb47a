/* Products in float arithmetic, in plain C. */
#include "compute/cpu/layouts.h"

#include "base/half.h"

enum { COLUMNS = STENO_PANEL_COLUMNS, TILE_ROWS = 8, DEPTH_STEP = 32 };
enum { RUN = 16 }; /* the depth that is widened at a time, and shared by the rows */

STENO_ALWAYS_INLINE void pack(const float *source, size_t column_stride, size_t depth_stride, int depth,
                              steno_dtype type, char *panel)
{
    for (size_t k = 0; k < (size_t)depth; k++)
        for (size_t column = 0; column < COLUMNS; column++) {
            const float value = source[column * column_stride + k * depth_stride];
            if (type == STENO_F16)
                ((uint16_t *)panel)[k * COLUMNS + column] = steno_f32_to_f16(value);
            else
                ((float *)panel)[k * COLUMNS + column] = value;
        }
}

static void pack_rows_f32(float *rows, int depth, char *panel)
{
    pack(rows, (size_t)depth, 1, depth, STENO_F32, panel);
}

static void pack_rows_f16(float *rows, int depth, char *panel)
{
    pack(rows, (size_t)depth, 1, depth, STENO_F16, panel);
}

static void pack_columns_f32(const float *rows, size_t stride, int depth, char *panel)
{
    pack(rows, 1, stride, depth, STENO_F32, panel);
}

static void pack_columns_f16(const float *rows, size_t stride, int depth, char *panel)
{
    pack(rows, 1, stride, depth, STENO_F16, panel);
}

static float pack_input(float *row, int depth, char *input)
{
    memcpy(input, row, (size_t)depth * sizeof(float));
    return 1;
}

static steno_cpu_softmax pack_softmax(const float *sums, int depth, float scale, char *input)
{
    float *weights = (float *)input;
    float peak = -INFINITY, total = 0;
    for (int k = 0; k < depth; k++)
        peak = STENO_MAX(peak, sums[k]);
    for (int k = 0; k < depth; k++) {
        weights[k] = expf((sums[k] - peak) * scale);
        total += weights[k];
    }
    return (steno_cpu_softmax){peak * scale, total};
}

/* On its own, with the columns outermost, this is a loop that compilers vectorise well. */
STENO_NEVER_INLINE static void add_run(const float *input, const float *weights, float *restrict sums)
{
    for (int column = 0; column < COLUMNS; column++) {
        STENO_UNROLL
        for (int k = 0; k < RUN; k++)
            sums[column] += input[k] * weights[k * COLUMNS + column];
    }
}

STENO_ALWAYS_INLINE void multiply(const steno_cpu_tile *tile, steno_dtype type)
{
    for (size_t panel = 0; panel < (size_t)tile->panel_count; panel++) {
        float sums[TILE_ROWS][COLUMNS] = {{0}}, widened[RUN * COLUMNS];
        for (int k = 0; k < tile->depth; k += RUN) {

            const size_t at = (panel * (size_t)tile->depth + (size_t)k) * COLUMNS;
            for (int i = 0; type == STENO_F16 && i < RUN * COLUMNS; i++)
                widened[i] = steno_f16_to_f32(((const uint16_t *)tile->panels + at)[i]);
            const float *weights = type == STENO_F16 ? widened : (const float *)tile->panels + at;
            for (size_t row = 0; row < (size_t)tile->rows; row++)
                add_run((const float *)(tile->inputs + row * tile->input_stride) + k, weights, sums[row]);
        }
        for (size_t row = 0; row < (size_t)tile->rows; row++)
            memcpy(tile->sums + row * tile->sum_stride + panel * COLUMNS, sums[row], sizeof sums[row]);
    }
}

static void multiply_f32(const steno_cpu_tile *tile)
{
    multiply(tile, STENO_F32);
}

static void multiply_f16(const steno_cpu_tile *tile)
{
    multiply(tile, STENO_F16);
}

void steno_cpu_float_init(steno_cpu_kernels *kernels)
{
    kernels->f32 = (steno_cpu_product){
        .tile_rows = TILE_ROWS,
        .panel_columns = COLUMNS,
        .depth_step = DEPTH_STEP,
        .input_step_bytes = sizeof(float[DEPTH_STEP]),
        .panel_step_bytes = sizeof(float[DEPTH_STEP][COLUMNS]),
        .pack_rows = pack_rows_f32,
        .pack_columns = pack_columns_f32,
        .pack_input = pack_input,
        .pack_softmax = pack_softmax,
        .multiply = multiply_f32,
    };
    kernels->f16 = kernels->f32;
    kernels->f16.panel_step_bytes = sizeof(uint16_t[DEPTH_STEP][COLUMNS]);
    kernels->f16.pack_rows = pack_rows_f16;
    kernels->f16.pack_columns = pack_columns_f16;
    kernels->f16.multiply = multiply_f16;
}
