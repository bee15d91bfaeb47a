/* What the files of the CPU back end share. */
#ifndef STENO_COMPUTE_CPU_STATE_H
#define STENO_COMPUTE_CPU_STATE_H

#include "compute/cpu/copy.h"
#include "compute/cpu/heap.h"
#include "compute/cpu/kernels.h"

/* Bytes that an op needs while it runs. No op leaves anything there for the next. */
typedef struct steno_cpu_scratch {
    size_t shared, per_worker;
} steno_cpu_scratch;

typedef struct steno_cpu {
    steno_backend head;
    steno_cpu_kernels kernels;
    /* The products that the precision asks for: with weights or keys, with weights that stay float, and with
     * values. */
    const steno_cpu_product *product, *float_product, *value_product;
    steno_heap heap;
    steno_pages shared_scratch, worker_scratch;
    steno_cpu_copy copy;
    steno_cpu_effort effort;
} steno_cpu;

extern const steno_backend_table steno_cpu_table;

typedef struct steno_cpu_buffer {
    steno_buffer head;
    char *bytes;
} steno_cpu_buffer;

enum { STENO_CPU_DIRECTIONS = 4 };

typedef struct steno_cpu_matrix {
    steno_matrix head;
    const steno_cpu_product *product;
    int depth; /* the inputs, padded with zeros */
    int panel_count;
    size_t panel_bytes;
    const char *panels;
    /* The rows of a vocabulary matrix lie mostly along a few directions, which would use up their 8 bits. So
     * a tall quantised matrix is its panels plus `shares` times `directions`, in f32. Otherwise both are
     * empty. */
    steno_cpu_rows directions; /* [STENO_CPU_DIRECTIONS][depth] */
    steno_cpu_rows shares;     /* [STENO_CPU_DIRECTIONS][the panels' columns] */
} steno_cpu_matrix;

static inline size_t steno_cpu_matrix_bytes(const steno_cpu_matrix *matrix)
{
    return (size_t)matrix->panel_count * matrix->panel_bytes;
}

static inline void *steno_cpu_bytes(const steno_buffer *buffer)
{
    return buffer ? ((const steno_cpu_buffer *)buffer)->bytes : NULL;
}

/* `format` is one of STENO_CPU_FORMATS. */
static inline const steno_cpu_product *steno_cpu_product_of(const steno_cpu_kernels *kernels, int format)
{
    const steno_cpu_product *products[] = {[STENO_CPU_F32] = &kernels->f32,
                                           [STENO_CPU_F16] = &kernels->f16,
                                           [STENO_CPU_INT8] = &kernels->int8,
                                           [STENO_CPU_INT16] = &kernels->int16};
    return products[format];
}

/* The part of a view that starts at this row and column. */
static inline steno_cpu_rows steno_cpu_view_from(const steno_view *view, int row, int column)
{
    const size_t element = steno_element_size(view->buffer->type);
    const ptrdiff_t stride = view->stride * (ptrdiff_t)element;
    char *base = (char *)steno_cpu_bytes(view->buffer) + (view->offset + (size_t)column) * element;
    const int32_t *index = steno_cpu_bytes(view->index);
    return index ? (steno_cpu_rows){base, stride, index + row}
                 : (steno_cpu_rows){base + stride * row, stride, NULL};
}

static inline void *steno_cpu_view_at(const steno_view *view, int row, int column)
{
    const steno_cpu_rows rows = steno_cpu_view_from(view, row, column);
    return steno_cpu_row(&rows, 0);
}

static inline const steno_cpu_row_kernels *steno_cpu_kernels_for(const steno_cpu *cpu, const steno_view *view)
{
    return &cpu->kernels.rows[view->buffer->type];
}

/* Asks for a rectangle of a view that will be read or written soon. */
static inline void steno_cpu_fetch(const steno_cpu *cpu, const steno_view *view, int row, int rows,
                                   int column, int columns)
{
    const steno_cpu_rows from = steno_cpu_view_from(view, row, column);
    cpu->kernels.fetch(&from, 0, rows, (size_t)columns * steno_element_size(view->buffer->type));
}

/* ---- share.c --------------------------------------------------------------------------------------- */

/* `scratch` is the calling worker's own. */
typedef void steno_cpu_work(const void *job, int item, void *scratch);

bool steno_cpu_reserve(steno_cpu *cpu, steno_cpu_scratch scratch);
/* Does items 0 to `count` - 1, on as many threads as pay. `cycles` is a rough guess for one item. */
void steno_cpu_share(const steno_cpu *cpu, int count, size_t cycles, steno_cpu_work *work, const void *job);

/* ---- The ops. `count` is the live rows or groups, and `limit` the most that it can be. ---------------- */

steno_status steno_cpu_create_matrix(steno_backend *backend, const steno_matrix_source *source,
                                     const steno_matrix **matrix, steno_error *error);
steno_cpu_scratch steno_cpu_linear_scratch(const steno_linear_op *op, int limit);
void steno_cpu_linear(const steno_cpu *cpu, const steno_linear_op *op, int count);
void steno_cpu_norm(const steno_cpu *cpu, const steno_norm_op *op, int count);

steno_cpu_scratch steno_cpu_convolve_scratch(const steno_convolve_op *op);
void steno_cpu_convolve(const steno_cpu *cpu, const steno_convolve_op *op, int count);
steno_cpu_scratch steno_cpu_subsample_scratch(const steno_subsample_op *op);
void steno_cpu_subsample(const steno_cpu *cpu, const steno_subsample_op *op, int count);

steno_status steno_cpu_create_store(steno_backend *backend, steno_kv_store shape,
                                    const steno_kv_store **store, steno_error *error);
steno_cpu_scratch steno_cpu_store_scratch(void);
void steno_cpu_fill_store(const steno_cpu *cpu, const steno_store_op *op, int count);
steno_cpu_scratch steno_cpu_attention_scratch(const steno_cpu *cpu, const steno_attention_op *op, int limit);
void steno_cpu_attention(const steno_cpu *cpu, const steno_attention_op *op, int count);
steno_cpu_scratch steno_cpu_scores_scratch(void);
void steno_cpu_scores(const steno_cpu *cpu, const steno_scores_op *op, int count);

void steno_cpu_select(const steno_cpu *cpu, const steno_select_op *op, int count);

void steno_cpu_count_effort(steno_cpu *cpu, const steno_op *op, int count);

#endif
