/* Products in float arithmetic. */
#include "compute/cpu/x86/avx2.h"

STENO_ALWAYS_INLINE void transpose(__m256 x[LANES])
{
    __m256 pairs[LANES], quads[LANES];
    STENO_UNROLL
    for (int i = 0; i < LANES; i += 2) {
        pairs[i] = _mm256_unpacklo_ps(x[i], x[i + 1]);
        pairs[i + 1] = _mm256_unpackhi_ps(x[i], x[i + 1]);
    }
    STENO_UNROLL
    for (int i = 0; i < LANES; i += 2) {
        const int from = i / 4 * 4 + i / 2 % 2;
        quads[i] = _mm256_shuffle_ps(pairs[from], pairs[from + 2], 0x44);
        quads[i + 1] = _mm256_shuffle_ps(pairs[from], pairs[from + 2], 0xEE);
    }
    FOR_EACH (i, 4) {
        x[i] = _mm256_permute2f128_ps(quads[i], quads[i + 4], 0x20);
        x[i + 4] = _mm256_permute2f128_ps(quads[i], quads[i + 4], 0x31);
    }
}

STENO_ALWAYS_INLINE void pack_rows(const float *rows, size_t depth, steno_dtype type, char *panel)
{
    for (size_t k = 0; k < depth; k += LANES)
        for (size_t column = 0; column < COLUMNS; column += LANES) {
            __m256 square[LANES];
            FOR_EACH (i, LANES)
                square[i] = _mm256_loadu_ps(rows + (column + i) * depth + k);
            transpose(square);
            FOR_EACH (i, LANES)
                store_as(panel, (k + i) * COLUMNS + column, type, square[i]);
        }
}

static void pack_rows_f32_avx2(float *rows, int depth, char *panel)
{
    pack_rows(rows, (size_t)depth, STENO_F32, panel);
}

static void pack_rows_f16_avx2(float *rows, int depth, char *panel)
{
    pack_rows(rows, (size_t)depth, STENO_F16, panel);
}

static void pack_columns_f16_avx2(const float *rows, size_t stride, int depth, char *panel)
{
    for (size_t k = 0; k < (size_t)depth; k++)
        for (size_t column = 0; column < COLUMNS; column += LANES)
            store_as(panel, k * COLUMNS + column, STENO_F16, _mm256_loadu_ps(rows + k * stride + column));
}

static steno_cpu_softmax pack_softmax_f32_avx2(const float *sums, int depth, float scale, char *input)
{
    const float peak = peak_of(sums, depth);
    __m256 total = _mm256_setzero_ps();
    for (int k = 0; k < depth; k += BUNCH * LANES) {
        __m256 x[BUNCH];
        load_exponents(sums + k, peak, scale, x);
        exp2_exact(x, BUNCH);
        total = _mm256_add_ps(total, sum_of_bunch(x));
        FOR_EACH (i, BUNCH)
            _mm256_storeu_ps((float *)input + k + i * LANES, x[i]);
    }
    return (steno_cpu_softmax){peak * scale, sum_of_lanes(total)};
}

STENO_ALWAYS_INLINE void multiply(const steno_cpu_tile *tile, int rows, steno_dtype type)
{
    const int line_depth = type == STENO_F16 ? 2 : 1;
    const size_t stride = tile->input_stride / sizeof(float);
    const size_t ahead_step = tile->ahead_step;
    const char *weights = tile->panels, *ahead = tile->ahead;
    for (size_t panel = 0; panel < (size_t)tile->panel_count; panel++) {
        __m256 sums[TILE_ROWS][2];
        FOR_EACH (row, rows)
            sums[row][0] = sums[row][1] = _mm256_setzero_ps();
        const float *input = (const float *)tile->inputs, *end = input + tile->depth;
        for (; input < end; input += line_depth, weights += STENO_CPU_LINE) {
            fetch_ahead(&ahead, ahead_step);
            FOR_EACH (k, line_depth) {
                const __m256 left = load_as(weights, k * COLUMNS, type);
                const __m256 right = load_as(weights, k * COLUMNS + LANES, type);
                FOR_EACH (row, rows) {
                    const __m256 x = splat(input[row * stride + k]);
                    sums[row][0] = _mm256_fmadd_ps(x, left, sums[row][0]);
                    sums[row][1] = _mm256_fmadd_ps(x, right, sums[row][1]);
                    STENO_PIN(sums[row][0]);
                    STENO_PIN(sums[row][1]);
                }
            }
        }
        float *out = tile->sums + panel * COLUMNS;
        FOR_EACH (row, rows) {
            _mm256_storeu_ps(out, sums[row][0]);
            _mm256_storeu_ps(out + LANES, sums[row][1]);
            out += tile->sum_stride;
        }
    }
}

STENO_ALWAYS_INLINE void multiply_f32(const steno_cpu_tile *tile, int rows)
{
    multiply(tile, rows, STENO_F32);
}

STENO_ALWAYS_INLINE void multiply_f16(const steno_cpu_tile *tile, int rows)
{
    multiply(tile, rows, STENO_F16);
}

static void multiply_f32_avx2(const steno_cpu_tile *tile)
{
    FOR_TILE_HEIGHT(multiply_f32, tile)
}

static void multiply_f16_avx2(const steno_cpu_tile *tile)
{
    FOR_TILE_HEIGHT(multiply_f16, tile)
}

void steno_cpu_float_init_avx2(steno_cpu_kernels *kernels)
{
    kernels->f32.tile_rows = TILE_ROWS;
    kernels->f32.pack_rows = pack_rows_f32_avx2;
    kernels->f32.pack_softmax = pack_softmax_f32_avx2;
    kernels->f32.multiply = multiply_f32_avx2;

    kernels->f16.tile_rows = TILE_ROWS;
    kernels->f16.pack_rows = pack_rows_f16_avx2;
    kernels->f16.pack_columns = pack_columns_f16_avx2;
    kernels->f16.pack_softmax = pack_softmax_f32_avx2;
    kernels->f16.multiply = multiply_f16_avx2;
}
