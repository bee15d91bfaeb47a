/* The AVX2 level. It multiplies pairs of bytes or of words, in the formats of plain C. */
#define NAMED(kernel) kernel##_avx2

#include "compute/cpu/x86/avx2.h"

#include "compute/cpu/simd/floats.h"
#include "compute/cpu/simd/integers.h"
#include "compute/cpu/simd/rows.h"

enum { BLOCK = STENO_INT8_BLOCK, VECTOR_BYTES = 32 };

static void pack_rows_int8_avx2(float *rows, int depth, char *panel)
{
    pack_weights(rows, depth, 4, STENO_INT8_WEIGHT_PEAK, panel);
}

static float pack_input_int8_avx2(float *row, int depth, char *input)
{
    const float scale = rotate_input(row, depth);
    steno_int8_block *block = (steno_int8_block *)input;
    for (int k = 0; k < depth; k += BLOCK, block++) {
        const ints values = quantise(row + k, splat(1 / scale), 0);
        store_ints(block->values, values);
        const ints offsets = _mm256_maddubs_epi16(_mm256_set1_epi8(STENO_INT8_WEIGHT_PEAK), values);
        __m128i halves = _mm_add_epi16(_mm256_castsi256_si128(offsets), _mm256_extracti128_si256(offsets, 1));
        halves = _mm_add_epi16(halves, _mm_shuffle_epi32(halves, 0x4E));
        halves = _mm_add_epi16(halves, _mm_shuffle_epi32(halves, 0xB1));
        const int32_t starts = _mm_cvtsi128_si32(_mm_sub_epi16(_mm_setzero_si128(), halves));
        memcpy(block->starts, &starts, sizeof starts);
    }
    return scale;
}

static void pack_columns_int16_avx2(const float *rows, size_t stride, int depth, char *panel)
{
    for (size_t column = 0; column < COLUMNS; column += LANES) {
        const floats inverse = scale_values(rows + column, stride, depth, (float *)panel + column);
        for (size_t k = 0; k < (size_t)depth; k += 2) {
            const ints even = round_scaled(rows + k * stride + column, inverse);
            const ints odd = round_scaled(rows + (k + 1) * stride + column, inverse);
            const ints pairs = _mm256_blend_epi16(even, shift_left(odd, 16), 0xAA);
            _mm_storeu_si128(
                (void *)(panel + PANEL_HEAD + k * COLUMNS + column * 2),
                _mm_packs_epi16(_mm256_castsi256_si128(pairs), _mm256_extracti128_si256(pairs, 1)));
        }
    }
}

static steno_cpu_softmax pack_softmax_int16_avx2(const float *sums, int depth, float scale, char *input)
{
    const float peak = peak_of(sums, depth);
    floats total = splat(0);
    for (int k = 0; k < depth; k += BUNCH_LANES) {
        ints weights[BUNCH];
        total = add(total, weigh(sums + k, peak, scale, weights));
        FOR_EACH (i, BUNCH / 2)
            store_ints(
                (int16_t *)input + k + 2 * i * LANES,
                _mm256_permute4x64_epi64(_mm256_packs_epi32(weights[2 * i], weights[2 * i + 1]), 0xD8));
    }
    return (steno_cpu_softmax){peak * scale, sum_of_lanes(total)};
}

/* Nine multiplies for 256 products, where widening after each would take sixteen. The 16-bit sums have the
 * registers, and the 32-bit ones stay in memory. */
STENO_ALWAYS_INLINE void add_block_int8(const char *input, size_t stride, int rows, const char *weights,
                                        lookout *ahead, row_sums *sums)
{
    row_sums halves[TILE_ROWS];
    FOR_EACH (row, rows)
        fill_sums(halves[row], splat_word(input + row * stride + offsetof(steno_int8_block, starts)));
    STENO_UNROLL
    for (size_t k = 0; k < BLOCK; k += 4) {
        fetch_ahead(ahead, STENO_CPU_LINE);
        const ints columns[] = {load_ints(weights + k * COLUMNS),
                                load_ints(weights + k * COLUMNS + VECTOR_BYTES)};
        FOR_EACH (row, rows) {
            const ints x = splat_word(input + row * stride + k);
            FOR_EACH (i, PANEL_VECTORS) {
                halves[row][i] = _mm256_add_epi16(halves[row][i], _mm256_maddubs_epi16(columns[i], x));
                STENO_PIN(halves[row][i]);
            }
        }
    }
    FOR_EACH (row, rows) {
        FOR_EACH (i, PANEL_VECTORS)
            sums[row][i] = add_ints(sums[row][i], _mm256_madd_epi16(halves[row][i], _mm256_set1_epi16(1)));
    }
}

/* One line of values: a depth of four. */
STENO_ALWAYS_INLINE void add_line_int16(const char *input, size_t stride, int rows, const char *values,
                                        lookout *ahead, row_sums *sums)
{
    fetch_ahead(ahead, STENO_CPU_LINE);
    FOR_EACH (pair, 2) {
        ints columns[PANEL_VECTORS];
        FOR_EACH (i, PANEL_VECTORS)
            columns[i] = _mm256_cvtepi8_epi16(_mm_load_si128((const __m128i *)values + 2 * pair + i));
        FOR_EACH (row, rows) {
            const ints x = splat_word(input + row * stride + pair * sizeof(int16_t[2]));
            FOR_EACH (i, PANEL_VECTORS) {
                sums[row][i] = add_ints(sums[row][i], _mm256_madd_epi16(columns[i], x));
                STENO_PIN(sums[row][i]);
            }
        }
    }
}

/* A leg is a block. */
STENO_ALWAYS_INLINE void multiply_streams(const steno_cpu_tile *tile, int rows)
{
    const size_t depth = (size_t)tile->depth, panel_bytes = PANEL_HEAD + depth * COLUMNS;
    row_sums sums[STREAMS][MOST_STREAMED_ROWS] = {0};
    const char *input = tile->inputs;
    for (size_t at = PANEL_HEAD; at < panel_bytes; at += LEG_BYTES, input += sizeof(steno_int8_block))
        for (size_t panel = 0; panel < STREAMS; panel++)
            add_block_int8(input, tile->input_stride, rows, tile->panels + panel * panel_bytes + at, NULL,
                           sums[panel]);
    for (size_t panel = 0; panel < STREAMS; panel++)
        store_sums(tile, rows, panel, tile->panels + panel * panel_bytes, sums[panel]);
}

STENO_ALWAYS_INLINE void multiply_pairs(const steno_cpu_tile *tile, int rows, int bits)
{
    if (bits == 8 && has_streams(tile, rows)) {
        multiply_streams(tile, rows);
        return;
    }
    const int step = bits == 8 ? BLOCK : 4;
    const size_t step_bytes = bits == 8 ? sizeof(steno_int8_block) : sizeof(int16_t[4]);
    const char *weights = tile->panels, *end = tile->inputs + (size_t)(tile->depth / step) * step_bytes;
    const size_t stride = tile->input_stride;
    lookout ahead = {tile->ahead, tile->ahead_step};
    for (size_t panel = 0; panel < (size_t)tile->panel_count; panel++) {
        const char *head = weights;
        row_sums sums[TILE_ROWS];
        FOR_EACH (row, rows)
            fill_sums(sums[row], splat_int(0));
        fetch_ahead(&ahead, PANEL_HEAD);
        weights += PANEL_HEAD;
        for (const char *input = tile->inputs; input < end; input += step_bytes, weights += step * COLUMNS) {
            if (bits == 8)
                add_block_int8(input, stride, rows, weights, &ahead, sums);
            else
                add_line_int16(input, stride, rows, weights, &ahead, sums);
        }
        store_sums(tile, rows, panel, head, sums);
    }
}

static void multiply_int8_avx2(const steno_cpu_tile *tile)
{
    FOR_TILE_HEIGHT(multiply_pairs, tile, 8);
}

static void multiply_int16_avx2(const steno_cpu_tile *tile)
{
    FOR_TILE_HEIGHT(multiply_pairs, tile, 16);
}

void steno_cpu_init_avx2(steno_cpu_kernels *kernels)
{
    kernels->isa = "AVX2";
    use_row_kernels(kernels);
    use_float_products(kernels);

    kernels->int8.tile_rows = TILE_ROWS;
    kernels->int8.pack_rows = pack_rows_int8_avx2;
    kernels->int8.pack_input = pack_input_int8_avx2;
    kernels->int8.multiply = multiply_int8_avx2;

    kernels->int16.tile_rows = TILE_ROWS;
    kernels->int16.pack_columns = pack_columns_int16_avx2;
    kernels->int16.pack_softmax = pack_softmax_int16_avx2;
    kernels->int16.multiply = multiply_int16_avx2;
}
