/* Products in integer arithmetic. layouts.h explains the formats. */
#include "compute/cpu/x86/avx2.h"

#include <string.h>

enum { BLOCK = STENO_INT8_BLOCK, BLOCK_VECTORS = BLOCK / LANES, VECTOR_BYTES = 32 };

STENO_ALWAYS_INLINE __m256i splat_word(const void *bytes)
{
    int32_t word;
    memcpy(&word, bytes, sizeof word);
    return _mm256_set1_epi32(word);
}

STENO_ALWAYS_INLINE __m256 swap_neighbours(__m256 x)
{
    return _mm256_permute_ps(x, 0xB1);
}

STENO_ALWAYS_INLINE __m256 swap_halves(__m256 x)
{
    return _mm256_permute2f128_ps(x, x, 1);
}

/* ---- Rotating and quantising ----------------------------------------------------------------------- */

STENO_ALWAYS_INLINE __m256 hadamard_of_lanes(__m256 x)
{
    x = _mm256_fmadd_ps(x, _mm256_setr_ps(1, -1, 1, -1, 1, -1, 1, -1), swap_neighbours(x));
    x = _mm256_fmadd_ps(x, _mm256_setr_ps(1, 1, -1, -1, 1, 1, -1, -1), _mm256_permute_ps(x, 0x4E));
    return _mm256_fmadd_ps(x, _mm256_setr_ps(1, 1, 1, 1, -1, -1, -1, -1), swap_halves(x));
}

/* Between `n` vectors, up to 16. */
STENO_ALWAYS_INLINE void hadamard_of_vectors(__m256 *x, int n)
{
    FOR_EACH (stage, 4) {
        FOR_EACH (i, n) {
            const int partner = i | 1 << stage;
            if (partner == i || partner >= n)
                continue;
            const __m256 low = x[i], high = x[partner];
            x[i] = _mm256_add_ps(low, high);
            x[partner] = _mm256_sub_ps(low, high);
        }
    }
}

/* The signs, and the stages within runs of `n` vectors. */
STENO_ALWAYS_INLINE void rotate_within(float *row, int depth, int n)
{
    for (int at = 0; at < depth; at += n * LANES) {
        const float *signs = steno_signs_from(at);
        __m256 x[16];
        FOR_EACH (i, n)
            x[i] = hadamard_of_lanes(
                _mm256_mul_ps(_mm256_loadu_ps(row + at + i * LANES), _mm256_loadu_ps(signs + i * LANES)));
        hadamard_of_vectors(x, n);
        FOR_EACH (i, n)
            _mm256_storeu_ps(row + at + i * LANES, x[i]);
    }
}

/* The stages between `n` runs of `distance` elements. */
STENO_ALWAYS_INLINE void rotate_between(float *row, int depth, int distance, int n)
{
    for (int first = 0; first < depth; first += n * distance)
        for (int at = first; at < first + distance; at += LANES) {
            __m256 x[4];
            FOR_EACH (i, n)
                x[i] = _mm256_loadu_ps(row + at + i * distance);
            hadamard_of_vectors(x, n);
            FOR_EACH (i, n)
                _mm256_storeu_ps(row + at + i * distance, x[i]);
        }
}

static void rotate_avx2(float *row, int depth)
{
    const int size = steno_rotation_size(depth);
    if (size == 32)
        rotate_within(row, depth, 32 / LANES);
    else if (size == 64)
        rotate_within(row, depth, 64 / LANES);
    else
        rotate_within(row, depth, 128 / LANES);
    int distance = 128;
    for (; 4 * distance <= size; distance *= 4)
        rotate_between(row, depth, distance, 4);
    if (distance < size)
        rotate_between(row, depth, distance, 2);
}

STENO_ALWAYS_INLINE steno_int8_extent measure(const float *row, int depth)
{
    __m256 element = _mm256_setzero_ps(), pair = element, squared_half = element, poison = element;
    for (const float *block = row; block < row + depth; block += BLOCK) {
        __m256 squares = _mm256_setzero_ps();
        FOR_EACH (i, BLOCK_VECTORS) {
            const __m256 x = _mm256_loadu_ps(block + i * LANES);
            squares = _mm256_add_ps(squares, _mm256_mul_ps(x, x));
            element = _mm256_max_ps(element, magnitude(x));
            pair = _mm256_max_ps(pair, magnitude(_mm256_add_ps(x, swap_neighbours(x))));
        }
        squares = _mm256_add_ps(squares, swap_neighbours(squares));
        squares = _mm256_add_ps(squares, swap_halves(squares));
        squared_half = _mm256_max_ps(squared_half, squares);
        poison = _mm256_fmadd_ps(squares, _mm256_setzero_ps(), poison);
    }
    return (steno_int8_extent){peak_of_lanes(element), peak_of_lanes(pair), peak_of_lanes(squared_half),
                               sum_of_lanes(poison) == 0};
}

STENO_ALWAYS_INLINE __m256i round_scaled(const float *values, __m256 inverse)
{
    return _mm256_cvtps_epi32(_mm256_mul_ps(_mm256_loadu_ps(values), inverse));
}

STENO_ALWAYS_INLINE __m256i quantise_block(const float *block, __m256 inverse)
{
    const __m256i low = _mm256_packs_epi32(round_scaled(block, inverse), round_scaled(block + 8, inverse));
    const __m256i high =
        _mm256_packs_epi32(round_scaled(block + 16, inverse), round_scaled(block + 24, inverse));
    return _mm256_permutevar8x32_epi32(_mm256_packs_epi16(low, high),
                                       _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7));
}

static void pack_rows_int8_avx2(float *rows, int depth, char *panel)
{
    for (size_t column = 0; column < COLUMNS; column++, rows += depth) {
        rotate_avx2(rows, depth);
        const float scale = steno_int8_weight_scale(measure(rows, depth));
        ((float *)panel)[column] = scale / (float)steno_rotation_size(depth);
        char *out = panel + STENO_PANEL_HEAD + column * 4;
        for (int k = 0; k < depth; k += BLOCK) {
            uint32_t words[LANES];
            _mm256_storeu_si256((void *)words, _mm256_add_epi8(quantise_block(rows + k, splat(1 / scale)),
                                                               _mm256_set1_epi8(STENO_INT8_WEIGHT_PEAK)));
            FOR_EACH (i, LANES)
                memcpy(out + k * COLUMNS + i * STENO_CPU_LINE, &words[i], sizeof words[i]);
        }
    }
}

static float pack_input_int8_avx2(float *row, int depth, char *input)
{
    rotate_avx2(row, depth);
    const float scale = steno_int8_input_scale(measure(row, depth));
    steno_int8_block *block = (steno_int8_block *)input;
    for (int k = 0; k < depth; k += BLOCK, block++) {
        const __m256i values = quantise_block(row + k, splat(1 / scale));
        _mm256_storeu_si256((void *)block->values, values);
        const __m256i offsets = _mm256_maddubs_epi16(_mm256_set1_epi8(STENO_INT8_WEIGHT_PEAK), values);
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
        __m256 peak = _mm256_setzero_ps(), poison = peak;
        for (size_t k = 0; k < (size_t)depth; k++) {
            const __m256 x = _mm256_loadu_ps(rows + k * stride + column);
            peak = _mm256_max_ps(peak, magnitude(x));
            poison = _mm256_add_ps(poison, _mm256_mul_ps(x, _mm256_setzero_ps()));
        }
        peak = _mm256_max_ps(_mm256_div_ps(peak, splat(STENO_INT16_VALUE_PEAK)), splat(STENO_SMALLEST_SCALE));
        const __m256 scales = _mm256_add_ps(peak, poison), inverse = _mm256_div_ps(splat(1), scales);
        _mm256_storeu_ps((float *)panel + column, scales);
        for (size_t k = 0; k < (size_t)depth; k += 2) {
            const __m256i even = round_scaled(rows + k * stride + column, inverse);
            const __m256i odd = round_scaled(rows + (k + 1) * stride + column, inverse);
            const __m256i pairs = _mm256_blend_epi16(even, _mm256_slli_epi32(odd, 16), 0xAA);
            _mm_storeu_si128(
                (void *)(panel + STENO_PANEL_HEAD + k * COLUMNS + column * 2),
                _mm_packs_epi16(_mm256_castsi256_si128(pairs), _mm256_extracti128_si256(pairs, 1)));
        }
    }
}

static steno_cpu_softmax pack_softmax_int16_avx2(const float *sums, int depth, float scale, char *input)
{
    /* 32767 * 2^x, within 1.1e-4 of the result. */
    static const float fit[] = {32767, 22716.8F, 7936.55F, 1802.48F};
    const float peak = peak_of(sums, depth);
    __m256 total = _mm256_setzero_ps();
    for (int k = 0; k < depth; k += BUNCH * LANES) {
        __m256 x[BUNCH];
        load_exponents(sums + k, peak, scale, x);
        exp2_by(x, BUNCH, fit, 3);
        total = _mm256_add_ps(total, sum_of_bunch(x));
        STENO_UNROLL
        for (int i = 0; i < BUNCH; i += 2) {
            const __m256i weights =
                _mm256_packs_epi32(_mm256_cvtps_epi32(x[i]), _mm256_cvtps_epi32(x[i + 1]));
            _mm256_storeu_si256((void *)((int16_t *)input + k + i * LANES),
                                _mm256_permute4x64_epi64(weights, 0xD8));
        }
    }
    return (steno_cpu_softmax){peak * scale, sum_of_lanes(total)};
}

/* ---- Multiplying ----------------------------------------------------------------------------------- */

STENO_ALWAYS_INLINE void store_sums(const steno_cpu_tile *tile, int rows, size_t panel, const char *head,
                                    __m256i sums[][2])
{
    const __m256 left = load_as(head, 0, STENO_F32), right = load_as(head, LANES, STENO_F32);
    const size_t stride = tile->sum_stride;
    float *out = tile->sums + panel * COLUMNS;
    FOR_EACH (row, rows) {
        _mm256_storeu_ps(out, _mm256_mul_ps(_mm256_cvtepi32_ps(sums[row][0]), left));
        _mm256_storeu_ps(out + LANES, _mm256_mul_ps(_mm256_cvtepi32_ps(sums[row][1]), right));
        out += stride;
    }
}

/* Nine multiplies for 256 products, where widening after each would take sixteen. The 16-bit sums have the
 * registers, and the 32-bit ones stay in memory. */
STENO_ALWAYS_INLINE void add_block_int8(const char *input, size_t stride, int rows, const char *weights,
                                        const char **ahead, size_t ahead_step, __m256i sums[][2])
{
    __m256i halves[TILE_ROWS][2];
    FOR_EACH (row, rows)
        halves[row][0] = halves[row][1] =
            splat_word(input + row * stride + offsetof(steno_int8_block, starts));
    STENO_UNROLL
    for (size_t k = 0; k < BLOCK; k += 4) {
        fetch_ahead(ahead, ahead_step);
        const __m256i left = _mm256_load_si256((const void *)(weights + k * COLUMNS));
        const __m256i right = _mm256_load_si256((const void *)(weights + k * COLUMNS + VECTOR_BYTES));
        FOR_EACH (row, rows) {
            const __m256i x = splat_word(input + row * stride + k);
            halves[row][0] = _mm256_add_epi16(halves[row][0], _mm256_maddubs_epi16(left, x));
            STENO_PIN(halves[row][0]);
            halves[row][1] = _mm256_add_epi16(halves[row][1], _mm256_maddubs_epi16(right, x));
            STENO_PIN(halves[row][1]);
        }
    }
    FOR_EACH (row, rows) {
        sums[row][0] =
            _mm256_add_epi32(sums[row][0], _mm256_madd_epi16(halves[row][0], _mm256_set1_epi16(1)));
        sums[row][1] =
            _mm256_add_epi32(sums[row][1], _mm256_madd_epi16(halves[row][1], _mm256_set1_epi16(1)));
    }
}

STENO_ALWAYS_INLINE void multiply_int8(const steno_cpu_tile *tile, int rows)
{
    const char *weights = tile->panels, *ahead = tile->ahead;
    const char *end = tile->inputs + (size_t)(tile->depth / BLOCK) * sizeof(steno_int8_block);
    const size_t stride = tile->input_stride, ahead_step = tile->ahead_step;
    for (size_t panel = 0; panel < (size_t)tile->panel_count; panel++) {
        const char *head = weights;
        __m256i sums[TILE_ROWS][2];
        FOR_EACH (row, rows)
            sums[row][0] = sums[row][1] = _mm256_setzero_si256();
        fetch_ahead(&ahead, ahead_step);
        weights += STENO_PANEL_HEAD;
        for (const char *input = tile->inputs; input < end; input += sizeof(steno_int8_block)) {
            add_block_int8(input, stride, rows, weights, &ahead, ahead_step, sums);
            weights += sizeof(uint8_t[BLOCK][COLUMNS]);
        }
        store_sums(tile, rows, panel, head, sums);
    }
}

STENO_ALWAYS_INLINE void add_pair_int16(const char *input, size_t stride, int rows, const char *values,
                                        __m256i sums[][2])
{
    const __m256i left = _mm256_cvtepi8_epi16(_mm_load_si128((const void *)values));
    const __m256i right = _mm256_cvtepi8_epi16(_mm_load_si128((const void *)(values + COLUMNS)));
    FOR_EACH (row, rows) {
        const __m256i x = splat_word(input + row * stride);
        sums[row][0] = _mm256_add_epi32(sums[row][0], _mm256_madd_epi16(left, x));
        STENO_PIN(sums[row][0]);
        sums[row][1] = _mm256_add_epi32(sums[row][1], _mm256_madd_epi16(right, x));
        STENO_PIN(sums[row][1]);
    }
}

STENO_ALWAYS_INLINE void multiply_int16(const steno_cpu_tile *tile, int rows)
{
    const char *values = tile->panels, *ahead = tile->ahead;
    const char *end = tile->inputs + (size_t)tile->depth * sizeof(int16_t);
    const size_t stride = tile->input_stride, ahead_step = tile->ahead_step;
    for (size_t panel = 0; panel < (size_t)tile->panel_count; panel++) {
        const char *head = values;
        __m256i sums[TILE_ROWS][2];
        FOR_EACH (row, rows)
            sums[row][0] = sums[row][1] = _mm256_setzero_si256();
        fetch_ahead(&ahead, ahead_step);
        values += STENO_PANEL_HEAD;
        for (const char *input = tile->inputs; input < end; input += sizeof(int16_t[4])) {
            fetch_ahead(&ahead, ahead_step);
            add_pair_int16(input, stride, rows, values, sums);
            add_pair_int16(input + sizeof(int16_t[2]), stride, rows, values + VECTOR_BYTES, sums);
            values += STENO_CPU_LINE;
        }
        store_sums(tile, rows, panel, head, sums);
    }
}

static void multiply_int8_avx2(const steno_cpu_tile *tile)
{
    FOR_TILE_HEIGHT(multiply_int8, tile)
}

static void multiply_int16_avx2(const steno_cpu_tile *tile)
{
    FOR_TILE_HEIGHT(multiply_int16, tile)
}

void steno_cpu_integer_init_avx2(steno_cpu_kernels *kernels)
{
    kernels->int8.tile_rows = TILE_ROWS;
    kernels->int8.pack_rows = pack_rows_int8_avx2;
    kernels->int8.pack_input = pack_input_int8_avx2;
    kernels->int8.multiply = multiply_int8_avx2;

    kernels->int16.tile_rows = TILE_ROWS;
    kernels->int16.pack_columns = pack_columns_int16_avx2;
    kernels->int16.pack_softmax = pack_softmax_int16_avx2;
    kernels->int16.multiply = multiply_int16_avx2;
}
