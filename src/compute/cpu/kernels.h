/* The table of kernels. Plain C fills it and is the specification; each ISA overwrites what it does better.
 *
 * A kernel allocates nothing and keeps no state. Unless it says otherwise it takes any alignment, touches
 * only the elements it is given, and passes a NaN on. */
#ifndef STENO_COMPUTE_CPU_KERNELS_H
#define STENO_COMPUTE_CPU_KERNELS_H

#include "compute/ops.h"

enum {
    STENO_CPU_LINE = 64,       /* bytes of a cache line, and the alignment of panels and scratch */
    STENO_CPU_KEY_BLOCK = 256, /* keys in one step of the online softmax */
};

/* ---- Products --------------------------------------------------------------------------------------
 *
 * The left operand is *inputs*, packed row by row. The right one is *panels*, each of which holds a few
 * output columns for the whole depth of the sum. */

typedef struct steno_cpu_tile {
    const char *inputs;
    size_t input_stride; /* bytes */
    int rows;            /* 1 to `tile_rows` */
    const char *panels;  /* one after another */
    int panel_count;
    int depth;
    float *sums;
    size_t sum_stride; /* elements */
    /* Memory that will be wanted soon, and how many bytes of it to ask for per line of panels read. */
    const char *ahead;
    size_t ahead_step;
    bool is_streamed; /* the panels come straight from memory, and no other tile reads them */
} steno_cpu_tile;

/* Of weights that are proportional to exp(score - peak), by a factor that is the kernel's own constant. */
typedef struct steno_cpu_softmax {
    float peak, total;
} steno_cpu_softmax;

/* One number format on one ISA. Every `depth` is a multiple of `depth_step`. Formats that never play a role
 * lack its packer. */
typedef struct steno_cpu_product {
    int tile_rows, panel_columns, depth_step;
    int input_step_bytes, panel_step_bytes; /* for one `depth_step` */
    int input_tail_bytes, panel_head_bytes;
    bool is_quantised;

    /* A panel from `rows[panel_columns][depth]`, which it may overwrite: weights and keys. */
    void (*pack_rows)(float *rows, int depth, char *panel);
    /* A panel from the first `panel_columns` of `depth` rows: values. */
    void (*pack_columns)(const float *rows, size_t stride, int depth, char *panel);
    /* An input from `row`, which it may overwrite. Returns the positive scale that its sums still need. */
    float (*pack_input)(float *row, int depth, char *input);
    /* An input of softmax weights for the scores `scale * sums`. `scale` is positive; a sum, but not every
     * one, may be minus infinity. `input` may be `sums`. */
    steno_cpu_softmax (*pack_softmax)(const float *sums, int depth, float scale, char *input);
    /* sums[row][column] = input . column. A sum does not depend on the tile's other rows or panels. */
    void (*multiply)(const steno_cpu_tile *tile);
} steno_cpu_product;

static inline size_t steno_cpu_input_bytes(const steno_cpu_product *product, int depth)
{
    return (size_t)(depth / product->depth_step) * (size_t)product->input_step_bytes +
           (size_t)product->input_tail_bytes;
}

static inline size_t steno_cpu_panel_bytes(const steno_cpu_product *product, int depth)
{
    return (size_t)product->panel_head_bytes +
           (size_t)(depth / product->depth_step) * (size_t)product->panel_step_bytes;
}

/* ---- Rows ------------------------------------------------------------------------------------------ */

/* out = residual + scale * activation(input_scale * sums + bias) */
typedef struct steno_cpu_epilogue {
    float input_scale;
    const float *bias; /* or NULL */
    steno_activation activation;
    float scale;
    const float *residual; /* or NULL; may be `out`, as may `sums` */
} steno_cpu_epilogue;

/* Row r starts at `base + stride * (index ? index[r] : r)`. */
typedef struct steno_cpu_rows {
    char *base;
    ptrdiff_t stride; /* bytes */
    const int32_t *index;
} steno_cpu_rows;

static inline char *steno_cpu_row(const steno_cpu_rows *rows, int row)
{
    return rows->base + rows->stride * (rows->index ? rows->index[row] : row);
}

/* For rows of one element type. `size` is a multiple of STENO_HEAD_SIZE_STEP. */
typedef struct steno_cpu_row_kernels {
    void (*load)(const void *row, int count, float *out);
    void (*store)(const float *values, int count, void *row);
    /* out[r] = query . row r */
    void (*dot)(const float *query, const steno_cpu_rows *rows, int count, int size, float *out);
    /* out = the sum of weights[r] * row r */
    void (*mix)(const float *weights, const steno_cpu_rows *rows, int count, int size, float *out);
} steno_cpu_row_kernels;

typedef struct steno_cpu_kernels {
    const char *isa;
    steno_cpu_product f32, f16;
    steno_cpu_product int8;  /* rotated: for weights and keys */
    steno_cpu_product int16; /* two-byte softmax weights and 8-bit values, up to STENO_CPU_KEY_BLOCK deep */
    steno_cpu_row_kernels rows[2]; /* by STENO_F32 and STENO_F16 */

    /* A hint that the first bytes of these rows will be wanted soon. Hardware does not foresee short runs
     * that lie pages apart. */
    void (*fetch)(const steno_cpu_rows *rows, int first, int end, size_t bytes);
    /* `count` is a multiple of STENO_VIEW_ALIGNMENT; `out` may be `in`. */
    void (*layer_norm)(const float *in, int count, const float *gain, const float *bias, float *out);
    void (*finish)(const float *sums, int count, const steno_cpu_epilogue *epilogue, float *out);
    /* a = a_scale * a + b_scale * b; `count` is a multiple of STENO_VIEW_ALIGNMENT. */
    void (*blend)(float *a, float a_scale, const float *b, float b_scale, int count);
    /* sums += a * b, and out = values * sigmoid(gates), for such counts too. */
    void (*accumulate)(float *sums, const float *a, const float *b, int count);
    void (*gate)(const float *values, const float *gates, int count, float *out);

    /* For logits, which are finite or minus infinity once `copy_finite` has said so. */
    bool (*copy_finite)(const float *values, int count, float *out);
    float (*peak)(const float *values, int count); /* minus infinity for none */
    float (*sum_exp)(const float *values, int count, float peak);
    int (*find_above)(const float *values, int count, float threshold); /* `count` for none */
} steno_cpu_kernels;

void steno_cpu_kernels_init(steno_cpu_kernels *kernels, unsigned features);

/* The parts of that. */
void steno_cpu_float_init(steno_cpu_kernels *kernels);
void steno_cpu_integer_init(steno_cpu_kernels *kernels);
void steno_cpu_rows_init(steno_cpu_kernels *kernels);
/* Applies the levels in `features`. Higher ones overwrite lower ones; an entry that nobody overwrites stays
 * plain C. */
void steno_cpu_simd_init(steno_cpu_kernels *kernels, unsigned features);

#endif
