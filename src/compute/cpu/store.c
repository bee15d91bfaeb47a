#include "compute/cpu/store.h"

#include "base/error.h"

#include <string.h>

enum {
    CENTRE_BYTES = STENO_MAX_HEAD_SIZE * sizeof(float),
    CENTRE_SAMPLES = 64,
    ROWS_AHEAD = 16,
    PARTS_PER_THREAD = 3
};

steno_head_layout steno_head_layout_of(const steno_cpu *cpu, int size, int max_keys)
{
    const steno_cpu_product *keys = cpu->product, *values = cpu->value_product;
    steno_head_layout layout = {
        .key_product = keys,
        .value_product = values,
        .size = size,
        .key_depth = STENO_ROUND_UP(size, keys->depth_step),
        .value_panels = STENO_DIVIDE_UP(size, values->panel_columns),
        .key_step = STENO_MAX(keys->panel_columns, values->depth_step),
    };
    layout.key_panel_bytes = steno_cpu_panel_bytes(keys, layout.key_depth);
    layout.block_bytes = (size_t)(STENO_CPU_KEY_BLOCK / keys->panel_columns) * layout.key_panel_bytes +
                         (size_t)layout.value_panels * steno_cpu_panel_bytes(values, STENO_CPU_KEY_BLOCK);
    layout.bytes = CENTRE_BYTES + (size_t)STENO_DIVIDE_UP(max_keys, STENO_CPU_KEY_BLOCK) * layout.block_bytes;
    return layout;
}

steno_key_block steno_head_block(const steno_head_layout *layout, char *head, int keys, int first)
{
    steno_key_block block = {.count = STENO_MIN(keys - first, STENO_CPU_KEY_BLOCK)};
    block.padded = STENO_ROUND_UP(block.count, layout->key_step);
    block.keys = head + CENTRE_BYTES + (size_t)(first / STENO_CPU_KEY_BLOCK) * layout->block_bytes;
    block.values =
        block.keys + (size_t)(block.padded / layout->key_product->panel_columns) * layout->key_panel_bytes;
    return block;
}

/* One head's keys or values, as the model wrote them. */
typedef struct head_rows {
    const steno_cpu *cpu;
    const steno_cpu_row_kernels *kernels;
    steno_cpu_rows rows;
    int count, size;
    size_t row_bytes;
    float centre[STENO_MAX_HEAD_SIZE];
} head_rows;

/* Any centre gives the same result, so the mean of some rows is as good as that of all. */
static head_rows open_rows(const steno_cpu *cpu, const steno_view *view, int first, int step, int count,
                           int index, int size)
{
    head_rows self = {cpu,
                      steno_cpu_kernels_for(cpu, view),
                      steno_cpu_view_from(view, first, index * size),
                      count,
                      size,
                      (size_t)size * steno_element_size(view->buffer->type),
                      {0}};
    self.rows.stride *= step;
    const int samples = STENO_MIN(count, CENTRE_SAMPLES);
    for (int i = 0; i < samples; i++) {
        float row[STENO_MAX_HEAD_SIZE];
        self.kernels->load(steno_cpu_row(&self.rows, (int)((int64_t)i * count / samples)), size, row);
        cpu->kernels.blend(self.centre, 1, row, 1 / (float)samples, size);
    }
    return self;
}

/* Fills `out[count][width]`, with zeros past the last row and column. */
static void read_centred(const head_rows *self, int first, int count, int width, float *out)
{
    for (int row = first; row < first + count; row++, out += width) {
        const int size = row < self->count ? self->size : 0;
        self->cpu->kernels.fetch(&self->rows, row + ROWS_AHEAD, STENO_MIN(row + ROWS_AHEAD + 1, self->count),
                                 self->row_bytes);
        if (size > 0) {
            self->kernels->load(steno_cpu_row(&self->rows, row), size, out);
            self->cpu->kernels.blend(out, 1, self->centre, -1, size);
        }
        if (size < width)
            memset(out + size, 0, (size_t)(width - size) * sizeof(float));
    }
}

static void pack_keys(const steno_head_layout *layout, const head_rows *keys, int first,
                      steno_key_block block, float *scratch)
{
    const int columns = layout->key_product->panel_columns;
    read_centred(keys, first, block.padded, layout->key_depth, scratch);
    for (int key = 0; key < block.padded; key += columns, block.keys += layout->key_panel_bytes)
        layout->key_product->pack_rows(scratch + (ptrdiff_t)key * layout->key_depth, layout->key_depth,
                                       block.keys);
}

static void pack_values(const steno_head_layout *layout, const head_rows *values, int first,
                        steno_key_block block, float *scratch)
{
    const steno_cpu_product *product = layout->value_product;
    const int width = layout->value_panels * product->panel_columns;
    read_centred(values, first, block.padded, width, scratch);
    for (int column = 0; column < width; column += product->panel_columns) {
        product->pack_columns(scratch + column, (size_t)width, block.padded, block.values);
        block.values += steno_cpu_panel_bytes(product, block.padded);
    }
}

/* Each part finds the centres again, so there are no more than pay. */
int steno_head_parts(const steno_cpu *cpu, int heads, int max_keys)
{
    const int wanted = STENO_DIVIDE_UP(PARTS_PER_THREAD * steno_pool_threads(cpu->head.pool), heads);
    return STENO_MIN(wanted, STENO_DIVIDE_UP(max_keys, STENO_CPU_KEY_BLOCK));
}

void steno_head_pack(const steno_cpu *cpu, const steno_head_layout *layout, steno_head_source source,
                     int part, int parts, char *head, float *scratch)
{
    const head_rows keys =
        open_rows(cpu, source.keys, source.first, 1, source.count, source.index, layout->size);
    const head_rows values =
        open_rows(cpu, source.values, source.first, 1, source.count, source.index, layout->size);
    if (part == 0)
        memcpy(head, values.centre, CENTRE_BYTES);
    for (int key = part * STENO_CPU_KEY_BLOCK; key < source.count; key += parts * STENO_CPU_KEY_BLOCK) {
        const steno_key_block block = steno_head_block(layout, head, source.count, key);
        pack_keys(layout, &keys, key, block, scratch);
        pack_values(layout, &values, key, block, scratch);
    }
}

void steno_head_pack_backwards(const steno_cpu *cpu, const steno_head_layout *layout, const steno_view *table,
                               int centre, int last, int count, int index, char *panels, float *scratch)
{
    head_rows rows = open_rows(cpu, table, last, -1, count, index, layout->size);
    /* A mean would depend on which rows this group needs, and its rounding on the group's size. */
    rows.kernels->load(steno_cpu_view_at(table, centre, index * layout->size), layout->size, rows.centre);
    const int columns = layout->key_product->panel_columns;
    for (int first = 0; first < count; first += columns, panels += layout->key_panel_bytes)
        pack_keys(layout, &rows, first, (steno_key_block){.padded = columns, .keys = panels}, scratch);
}

steno_status steno_cpu_create_store(steno_backend *backend, steno_kv_store shape,
                                    const steno_kv_store **store, steno_error *error)
{
    steno_cpu *cpu = (steno_cpu *)backend;
    steno_cpu_store *self = steno_arena_alloc(&cpu->heap.small, 1, sizeof *self);
    if (!self)
        return STENO_FAIL_MEMORY(error);
    self->head = shape;
    self->layout = steno_head_layout_of(cpu, shape.head_size, shape.max_keys);
    size_t size;
    if (steno_size_multiply((size_t)shape.slots * (size_t)shape.heads, self->layout.bytes, &size))
        self->heads = steno_heap_sparse(&cpu->heap, size);
    if (!self->heads)
        return STENO_FAIL_MEMORY(error);
    *store = &self->head;
    return STENO_OK;
}

steno_cpu_scratch steno_cpu_store_scratch(void)
{
    return (steno_cpu_scratch){.per_worker = sizeof(float[STENO_CPU_KEY_BLOCK][STENO_MAX_HEAD_SIZE])};
}

typedef struct store_job {
    const steno_cpu *cpu;
    const steno_store_op *op;
    int parts;
} store_job;

static void fill_head(const void *context, int item, void *scratch)
{
    const store_job *job = context;
    const steno_store_op *op = job->op;
    const steno_cpu_store *store = (const steno_cpu_store *)op->store;
    const int unit = item / job->parts, head = unit % store->head.heads;
    const steno_group *group =
        (const steno_group *)steno_cpu_bytes(op->groups.table) + unit / store->head.heads;
    const steno_head_source source = {&op->keys, &op->values, group->first_row, group->rows, head};
    steno_head_pack(job->cpu, &store->layout, source, item % job->parts, job->parts,
                    steno_store_head(store, group->first_key, head), scratch);
}

void steno_cpu_fill_store(const steno_cpu *cpu, const steno_store_op *op, int count)
{
    const int units = count * op->store->heads, parts = steno_head_parts(cpu, units, op->groups.max_rows);
    const size_t cycles = 4 * (size_t)(op->groups.max_rows / parts) * (size_t)op->store->head_size;
    steno_cpu_share(cpu, units * parts, cycles, fill_head, &(store_job){cpu, op, parts});
}
