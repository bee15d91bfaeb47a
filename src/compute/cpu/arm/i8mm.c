/* The i8mm level multiplies two rows by two columns, eight deep, in one instruction. Its inputs are those of
 * the quads.
 *
 *     panel: 16 f32 scales, [depth / 8][16 columns][8] s8 */
#define NAMED(kernel) kernel##_i8mm

#include "compute/cpu/arm/neon.h"

#include "compute/cpu/simd/integers.h"

enum { OCTET = 8, COLUMN_PAIRS = COLUMNS / 2 };

/* The sums of two rows. A vector is two columns of the first row, and then the same of the second. */
typedef ints squares[COLUMN_PAIRS];

static void pack_rows_int8_i8mm(float *rows, int depth, char *panel)
{
    pack_weights(rows, depth, OCTET, 0, panel);
}

/* An odd last row is its own partner. */
STENO_ALWAYS_INLINE void add_octets(const int8_t *input, size_t stride, int rows, const char *weights,
                                    squares *sums)
{
    int8x16_t inputs[TILE_ROWS / 2];
    FOR_EACH (pair, (rows + 1) / 2)
        inputs[pair] = vcombine_s8(vld1_s8(input + 2 * pair * stride),
                                   vld1_s8(input + STENO_MIN(2 * pair + 1, rows - 1) * stride));
    FOR_EACH (i, COLUMN_PAIRS) {
        const int8x16_t columns = bytes_of(load_ints(weights + i * 2 * OCTET));
        FOR_EACH (pair, (rows + 1) / 2)
            sums[pair][i] = vmmlaq_s32(sums[pair][i], inputs[pair], columns);
    }
}

STENO_ALWAYS_INLINE void untangle(const squares from, row_sums first, row_sums second)
{
    FOR_EACH (i, PANEL_VECTORS) {
        first[i] = vcombine_s32(vget_low_s32(from[2 * i]), vget_low_s32(from[2 * i + 1]));
        second[i] = vcombine_s32(vget_high_s32(from[2 * i]), vget_high_s32(from[2 * i + 1]));
    }
}

STENO_ALWAYS_INLINE void multiply_octets(const steno_cpu_tile *tile, int rows, int step)
{
    const char *weights = tile->panels;
    lookout ahead = {tile->ahead, tile->ahead_step};
    for (size_t panel = 0; panel < (size_t)tile->panel_count; panel++) {
        const char *head = weights;
        squares tangled[TILE_ROWS / 2];
        FOR_EACH (pair, (rows + 1) / 2) {
            FOR_EACH (i, COLUMN_PAIRS)
                tangled[pair][i] = splat_int(0);
        }
        fetch_ahead(&ahead, PANEL_HEAD);
        weights += PANEL_HEAD;
        for (int k = 0; k < tile->depth; k += step, weights += step * COLUMNS) {
            fetch_ahead(&ahead, step * COLUMNS);
            add_octets((const int8_t *)tile->inputs + k, tile->input_stride, rows, weights, tangled);
        }
        row_sums sums[TILE_ROWS];
        FOR_EACH (pair, (rows + 1) / 2)
            untangle(tangled[pair], sums[2 * pair], sums[2 * pair + 1]);
        store_sums(tile, rows, panel, head, sums);
    }
}

static void multiply_int8_i8mm(const steno_cpu_tile *tile)
{
    FOR_TILE_HEIGHT(multiply_octets, tile, OCTET);
}

void steno_cpu_init_i8mm(steno_cpu_kernels *kernels)
{
    kernels->isa = "NEON i8mm";
    kernels->int8.pack_rows = pack_rows_int8_i8mm;
    kernels->int8.multiply = multiply_int8_i8mm;
}
