/* The AMX level multiplies AVX-512's formats with the matrix unit, whose eight registers hold 16 rows of 64
 * bytes. Integer sums are exact, so fewer rows than that can go to AVX-512 and get the same result.
 *
 *     registers 0 to 3: sums        4, 5: inputs        6, 7: the left and right half of a panel's quads */
#include "compute/cpu/x86/avx512.h"

#include "compute/cpu/simd/vectors.h"

#include <stdatomic.h>

enum { HEIGHT = 16, WIDTH = 64, QUAD_BYTES = 4 * COLUMNS };

typedef struct register_shapes {
    uint8_t palette, start_row, reserved[14];
    uint16_t widths[16];
    uint8_t heights[16];
} register_shapes;

/* A thread's registers keep their shapes, and asking is much cheaper than setting them. The fences and
 * `volatile` are for GCC, whose intrinsics do not say which memory they touch. */
static void shape_registers(void)
{
    static const register_shapes wanted = {
        .palette = 1,
        .widths = {WIDTH, WIDTH, WIDTH, WIDTH, WIDTH, WIDTH, WIDTH, WIDTH},
        .heights = {HEIGHT, HEIGHT, HEIGHT, HEIGHT, HEIGHT, HEIGHT, HEIGHT, HEIGHT},
    };
    register_shapes shapes = {0}, *volatile present = &shapes;
    atomic_signal_fence(memory_order_seq_cst);
    _tile_storeconfig(present);
    atomic_signal_fence(memory_order_seq_cst);
    if (memcmp(present, &wanted, sizeof wanted) != 0)
        _tile_loadconfig(&wanted);
}

/* Register numbers must be literal. */
#define ADD_PRODUCTS(left, right, input, quads_are_signed)                                                   \
    do {                                                                                                     \
        if (quads_are_signed) {                                                                              \
            _tile_dpbssd(left, input, 6);                                                                    \
            _tile_dpbssd(right, input, 7);                                                                   \
        } else {                                                                                             \
            _tile_dpbsud(left, input, 6);                                                                    \
            _tile_dpbsud(right, input, 7);                                                                   \
        }                                                                                                    \
    } while (0)

/* Each is read once, so it should not push the inputs out of L1. */
STENO_ALWAYS_INLINE void load_quads(const char *quads, lookout *ahead)
{
    _tile_stream_loadd(6, quads, QUAD_BYTES);
    _tile_stream_loadd(7, quads + WIDTH, QUAD_BYTES);
    if (ahead->step > 0) {
        fetch_ahead(ahead, HEIGHT * WIDTH);
        fetch_ahead(ahead, HEIGHT * WIDTH);
    }
}

/* Sixteen rows of inputs, a panel, and where their integer sums go. */
typedef struct half {
    const char *inputs, *head;
    void *sums;
} half;

/* Two products at once keep the unit busy. They share their panel, or else their inputs. */
STENO_ALWAYS_INLINE void multiply_halves(const steno_cpu_tile *tile, half first, half second,
                                         size_t second_stride, int digits, bool share_panel, lookout *ahead)
{
    _tile_zero(0);
    _tile_zero(1);
    _tile_zero(2);
    _tile_zero(3);
    fetch_ahead(ahead, share_panel ? PANEL_HEAD : 2 * PANEL_HEAD);
    for (ptrdiff_t k = 0; k < tile->depth; k += WIDTH) {
        _tile_loadd(4, first.inputs + k * digits, tile->input_stride);
        load_quads(first.head + PANEL_HEAD + k * COLUMNS, ahead);
        ADD_PRODUCTS(0, 1, 4, digits > 1);
        if (share_panel) {
            _tile_loadd(5, second.inputs + k * digits, tile->input_stride);
            ADD_PRODUCTS(2, 3, 5, digits > 1);
        } else {
            load_quads(second.head + PANEL_HEAD + k * COLUMNS, ahead);
            ADD_PRODUCTS(2, 3, 4, digits > 1);
        }
    }
    _tile_stored(0, first.sums, tile->sum_stride * sizeof(float));
    _tile_stored(1, (char *)first.sums + WIDTH, tile->sum_stride * sizeof(float));
    _tile_stored(2, second.sums, second_stride * sizeof(float));
    _tile_stored(3, (char *)second.sums + WIDTH, second_stride * sizeof(float));
}

static const char *head_of(const steno_cpu_tile *tile, int panel)
{
    return tile->panels + (size_t)panel * (PANEL_HEAD + (size_t)tile->depth * COLUMNS);
}

static half half_at(const steno_cpu_tile *tile, int row, int panel)
{
    return (half){tile->inputs + (size_t)row * tile->input_stride, head_of(tile, panel),
                  tile->sums + (size_t)row * tile->sum_stride + (size_t)panel * COLUMNS};
}

/* Turns the integers that lie in the place of a panel's sums into those. `low` is NULL for one digit. */
STENO_ALWAYS_INLINE void scale_sums(const steno_cpu_tile *tile, int panel, const int32_t *low)
{
    const half all = half_at(tile, 0, panel);
    const floats scales[] = {load((const float *)all.head), load((const float *)all.head + LANES)};
    const size_t rows = (size_t)tile->rows, input_stride = tile->input_stride, stride = tile->sum_stride;
    const char *tails = all.inputs + tile->depth;
    for (size_t row = 0; row < rows; row++) {
        FOR_EACH (i, PANEL_VECTORS) {
            float *sums = (float *)all.sums + row * stride + i * LANES;
            const ints whole = low ? add_ints(shift_left(load_ints(sums), STENO_DIGIT_BITS),
                                              load_ints(low + row * COLUMNS + i * LANES))
                                   : add_ints(load_ints(sums), splat_word(tails + row * input_stride));
            store(sums, times(to_floats(whole), scales[i]));
        }
    }
}

static void multiply_with_vectors(steno_cpu_tile tile, void (*multiply)(const steno_cpu_tile *))
{
    const int rows = tile.rows;
    tile.rows = rows > TILE_ROWS ? rows / 2 : rows;
    multiply(&tile);
    if (tile.rows == rows)
        return;
    const half rest = half_at(&tile, tile.rows, 0);
    tile.inputs = rest.inputs;
    tile.sums = rest.sums;
    tile.rows = rows - tile.rows;
    tile.ahead_step = 0;
    multiply(&tile);
}

/* Halves overlap where rows or panels do not come out even. */
static void multiply_int8_amx(const steno_cpu_tile *tile)
{
    if (tile->rows < HEIGHT) {
        multiply_with_vectors(*tile, steno_cpu_multiply_int8_avx512);
        return;
    }
    shape_registers();
    lookout ahead = {tile->ahead, tile->ahead_step};
    int panel = 0;
    for (; tile->rows == HEIGHT && panel + 1 < tile->panel_count; panel += 2)
        multiply_halves(tile, half_at(tile, 0, panel), half_at(tile, 0, panel + 1), tile->sum_stride, 1,
                        false, &ahead);
    for (; panel < tile->panel_count; panel++)
        multiply_halves(tile, half_at(tile, 0, panel), half_at(tile, tile->rows - HEIGHT, panel),
                        tile->sum_stride, 1, true, &ahead);
    atomic_signal_fence(memory_order_seq_cst);
    for (panel = 0; panel < tile->panel_count; panel++)
        scale_sums(tile, panel, NULL);
}

/* The halves are the two digits. */
static void multiply_int16_amx(const steno_cpu_tile *tile)
{
    if (tile->rows < HEIGHT) {
        multiply_with_vectors(*tile, steno_cpu_multiply_int16_avx512);
        return;
    }
    shape_registers();
    lookout ahead = {tile->ahead, tile->ahead_step};
    for (int panel = 0; panel < tile->panel_count; panel++) {
        _Alignas(STENO_CPU_LINE) int32_t low[HEIGHT * COLUMNS];
        const half high = half_at(tile, 0, panel);
        multiply_halves(tile, high, (half){high.inputs + WIDTH, high.head, low}, COLUMNS, 2, true, &ahead);
        atomic_signal_fence(memory_order_seq_cst);
        scale_sums(tile, panel, low);
    }
}

void steno_cpu_init_amx(steno_cpu_kernels *kernels)
{
    kernels->isa = "AMX";
    kernels->int8.tile_rows = 2 * HEIGHT;
    kernels->int8.multiply = multiply_int8_amx;
    kernels->int16.tile_rows = HEIGHT;
    kernels->int16.multiply = multiply_int16_amx;
}
