/* Attention by online softmax, over blocks of keys that are counted from the group's first.
 *
 * Where many rows share their keys, or the keys are in a store, heads are packed and tiles of rows go through
 * the product kernels. Otherwise each row reads the keys where they lie. The choice follows from the op
 * alone, so a row's result does not depend on the other rows. */
#include "compute/cpu/store.h"

#include <math.h>
#include <string.h>

enum {
    BLOCK = STENO_CPU_KEY_BLOCK,
    MIN_ROWS_TO_PACK = 16,
    MAX_TILE_ROWS = 16,   /* no product with values has more */
    BAND_ROWS = 48,       /* of one item */
    WAVE_BYTES = 4 << 20, /* of heads packed at once, which bounds the scratch */
    STREAM_DISTANCE = 4 << 10,
};

/* A row's weighted values so far, and the softmax of the keys so far. */
typedef struct running_row {
    float values[STENO_MAX_HEAD_SIZE];
    steno_cpu_softmax softmax;
} running_row;

typedef struct packed_queries {
    char inputs[MAX_TILE_ROWS][sizeof(float[STENO_MAX_HEAD_SIZE])];
    float scales[MAX_TILE_ROWS];
} packed_queries;

/* A worker's scratch. Packed inputs are no larger than the floats they came from. */
typedef struct workspace {
    float scores[MAX_TILE_ROWS][BLOCK];
    float values[MAX_TILE_ROWS][STENO_MAX_HEAD_SIZE];
    float position_terms[MAX_TILE_ROWS][2 * BLOCK]; /* room for a tile's skew and whole panels */
    packed_queries queries, position_queries;
    running_row rows[MAX_TILE_ROWS];
} workspace;

/* A *unit* is one head of one group, and an item is one band of a unit's rows. */
typedef struct attention_job {
    const steno_cpu *cpu;
    const steno_attention_op *op;
    int size; /* of a head */
    int first_unit, bands;
    int parts; /* of the packing of a unit */
    steno_head_layout layout;
    size_t unit_bytes; /* a packed head, and after it the positions that its group needs */
} attention_job;

typedef struct band {
    const steno_group *group;
    int head, first_row, end_row;
} band;

static band band_of(const steno_groups *groups, int group_index, int head, int index)
{
    const steno_group *group = (const steno_group *)steno_cpu_bytes(groups->table) + group_index;
    const int first = index * BAND_ROWS, end = STENO_MIN(first + BAND_ROWS, group->rows);
    return (band){group, head, group->first_row + first, group->first_row + end};
}

static band band_of_item(const attention_job *job, int item)
{
    const int unit = job->first_unit + item / job->bands;
    return band_of(&job->op->groups, unit / job->op->heads, unit % job->op->heads, item % job->bands);
}

/* scale * (query + bias), where the bias may be NULL. */
static void read_query(const steno_cpu *cpu, const steno_view *queries, const steno_buffer *bias, float scale,
                       int row, int head, int size, float *out)
{
    steno_cpu_kernels_for(cpu, queries)->load(steno_cpu_view_at(queries, row, head * size), size, out);
    const float *addend = bias ? (const float *)steno_cpu_bytes(bias) + (ptrdiff_t)head * size : out;
    cpu->kernels.blend(out, scale, addend, bias ? scale : 0, size);
}

/* Scores of keys that are only padding must get no weight. */
static void mask_padding(float *scores, int count, int padded)
{
    for (int key = count; key < padded; key++)
        scores[key] = -INFINITY;
}

static void merge_block(const attention_job *job, running_row *row, bool is_first, const float *values,
                        steno_cpu_softmax block)
{
    if (is_first) {
        memcpy(row->values, values, (size_t)job->size * sizeof(float));
        row->softmax = block;
        return;
    }
    const bool rises = block.peak > row->softmax.peak;
    const float fade = expf(-fabsf(block.peak - row->softmax.peak));
    const float old_weight = rises ? fade : 1, new_weight = rises ? 1 : fade;
    job->cpu->kernels.blend(row->values, old_weight, values, new_weight, job->size);
    row->softmax.total = old_weight * row->softmax.total + new_weight * block.total;
    row->softmax.peak = rises ? block.peak : row->softmax.peak;
}

static void write_row(const attention_job *job, running_row *running, const float *centre, int row, int head)
{
    const steno_view *out = &job->op->out;
    job->cpu->kernels.blend(running->values, 1 / running->softmax.total, centre, 1, job->size);
    steno_cpu_kernels_for(job->cpu, out)
        ->store(running->values, job->size, steno_cpu_view_at(out, row, head * job->size));
}

/* ---- Row by row ------------------------------------------------------------------------------------ */

static void add_position_scores(const attention_job *job, band at, int row, int first_key, int count,
                                float *scores)
{
    const steno_relative *relative = &job->op->relative;
    float query[STENO_MAX_HEAD_SIZE], terms[BLOCK];
    read_query(job->cpu, &job->op->queries, relative->position_bias, job->op->scale, row, at.head, job->size,
               query);
    const int distance = at.group->position + (row - at.group->first_row) - first_key;
    steno_cpu_rows table =
        steno_cpu_view_from(&relative->table, relative->zero_row + distance, at.head * job->size);
    table.stride = -table.stride; /* each further key is one nearer */
    steno_cpu_kernels_for(job->cpu, &relative->table)->dot(query, &table, count, job->size, terms);
    for (int key = 0; key < count; key++)
        scores[key] += terms[key];
}

static void attend_row(const attention_job *job, band at, int row, workspace *space)
{
    static const float no_centre[STENO_MAX_HEAD_SIZE];
    const steno_attention_op *op = job->op;
    const steno_cpu_row_kernels *kernels = steno_cpu_kernels_for(job->cpu, &op->keys);
    const steno_cpu_product *floats = &job->cpu->kernels.f32;
    float query[STENO_MAX_HEAD_SIZE], *scores = space->scores[0];
    read_query(job->cpu, &op->queries, op->relative.content_bias, op->scale, row, at.head, job->size, query);
    for (int first = 0; first < at.group->keys; first += BLOCK) {
        const int count = STENO_MIN(at.group->keys - first, BLOCK),
                  padded = STENO_ROUND_UP(count, floats->depth_step);
        const int key = at.group->first_key + first, column = at.head * job->size;
        const steno_cpu_rows keys = steno_cpu_view_from(&op->keys, key, column);
        const steno_cpu_rows values = steno_cpu_view_from(&op->values, key, column);
        kernels->dot(query, &keys, count, job->size, scores);
        if (op->relative.table.buffer)
            add_position_scores(job, at, row, first, count, scores);
        mask_padding(scores, count, padded);
        const steno_cpu_softmax softmax = floats->pack_softmax(scores, padded, 1, (char *)scores);
        kernels->mix(scores, &values, count, job->size, space->values[0]);
        merge_block(job, space->rows, first == 0, space->values[0], softmax);
    }
    write_row(job, space->rows, no_centre, row, at.head);
}

static void attend_rows(const void *context, int item, void *scratch)
{
    const band at = band_of_item(context, item);
    for (int row = at.first_row; row < at.end_row; row++)
        attend_row(context, at, row, scratch);
}

/* ---- Tile by tile ---------------------------------------------------------------------------------- */

/* The rows of the next tile, when the `left` ones are spread evenly. */
static int tile_height(const steno_head_layout *layout, int left)
{
    const int most = STENO_MIN(layout->key_product->tile_rows, layout->value_product->tile_rows);
    return STENO_DIVIDE_UP(left, STENO_DIVIDE_UP(left, most));
}

static void pack_queries(const steno_cpu *cpu, const steno_head_layout *layout, const steno_view *queries,
                         const steno_buffer *bias, float scale, band tile, packed_queries *out)
{
    for (int row = 0; row < tile.end_row - tile.first_row; row++) {
        float query[STENO_MAX_HEAD_SIZE];
        read_query(cpu, queries, bias, scale, tile.first_row + row, tile.head, layout->size, query);
        memset(query + layout->size, 0, (size_t)(layout->key_depth - layout->size) * sizeof(float));
        out->scales[row] = layout->key_product->pack_input(query, layout->key_depth, out->inputs[row]);
    }
}

static void score_block(const steno_head_layout *layout, steno_key_block block, int rows, workspace *space)
{
    layout->key_product->multiply(&(steno_cpu_tile){
        .inputs = space->queries.inputs[0],
        .input_stride = sizeof space->queries.inputs[0],
        .rows = rows,
        .panels = block.keys,
        .panel_count = block.padded / layout->key_product->panel_columns,
        .depth = layout->key_depth,
        .sums = space->scores[0],
        .sum_stride = BLOCK,
        .ahead = block.keys + STREAM_DISTANCE,
        .ahead_step = STENO_CPU_LINE,
    });
}

/* Positions are packed from the group's greatest distance down, so a row's terms lie in the order of its
 * keys, and start one column before those of the row above. One product covers the whole tile's. */
static void add_position_block(const attention_job *job, band tile, const char *positions, int first_key,
                               steno_key_block block, workspace *space)
{
    const steno_cpu_product *product = job->layout.key_product;
    const int rows = tile.end_row - tile.first_row;
    const int lowest = tile.group->first_row + tile.group->rows - tile.end_row + first_key;
    const int skew = lowest % product->panel_columns + rows - 1;
    positions += (size_t)(lowest / product->panel_columns) * job->layout.key_panel_bytes;
    product->multiply(&(steno_cpu_tile){
        .inputs = space->position_queries.inputs[0],
        .input_stride = sizeof space->position_queries.inputs[0],
        .rows = rows,
        .panels = positions,
        .panel_count = STENO_DIVIDE_UP(skew + block.count, product->panel_columns),
        .depth = job->layout.key_depth,
        .sums = space->position_terms[0],
        .sum_stride = STENO_COUNT(space->position_terms[0]),
        .ahead = positions,
    });
    for (int row = 0; row < rows; row++)
        job->cpu->kernels.blend(space->scores[row], 1, space->position_terms[row] + skew - row,
                                space->position_queries.scales[row] / space->queries.scales[row],
                                block.padded);
}

static void mix_block(const steno_head_layout *layout, steno_key_block block, int rows, workspace *space)
{
    layout->value_product->multiply(&(steno_cpu_tile){
        .inputs = (const char *)space->scores[0],
        .input_stride = sizeof space->scores[0],
        .rows = rows,
        .panels = block.values,
        .panel_count = layout->value_panels,
        .depth = block.padded,
        .sums = space->values[0],
        .sum_stride = STENO_MAX_HEAD_SIZE,
        .ahead = block.values + STREAM_DISTANCE,
        .ahead_step = STENO_CPU_LINE,
    });
}

static void attend_tile(const attention_job *job, band at, char *head, int first_row, int rows,
                        workspace *space)
{
    const steno_head_layout *layout = &job->layout;
    const steno_relative *relative = &job->op->relative;
    const int next = first_row + rows, column = at.head * job->size;
    const band tile = {at.group, at.head, first_row, next};
    pack_queries(job->cpu, layout, &job->op->queries, relative->content_bias, job->op->scale, tile,
                 &space->queries);
    if (relative->table.buffer)
        pack_queries(job->cpu, layout, &job->op->queries, relative->position_bias, job->op->scale, tile,
                     &space->position_queries);
    steno_cpu_fetch(job->cpu, &job->op->out, first_row, rows, column, job->size);
    steno_cpu_fetch(job->cpu, &job->op->queries, next, STENO_MIN(rows, at.end_row - next), column, job->size);
    for (int first = 0; first < at.group->keys; first += BLOCK) {
        const steno_key_block block = steno_head_block(layout, head, at.group->keys, first);
        steno_cpu_softmax softmax[MAX_TILE_ROWS];
        score_block(layout, block, rows, space);
        if (relative->table.buffer)
            add_position_block(job, tile, head + layout->bytes, first, block, space);
        for (int row = 0; row < rows; row++) {
            float *scores = space->scores[row];
            mask_padding(scores, block.count, block.padded);
            softmax[row] = layout->value_product->pack_softmax(scores, block.padded,
                                                               space->queries.scales[row], (char *)scores);
        }
        mix_block(layout, block, rows, space);
        for (int row = 0; row < rows; row++)
            merge_block(job, &space->rows[row], first == 0, space->values[row], softmax[row]);
    }
    for (int row = 0; row < rows; row++)
        write_row(job, &space->rows[row], (const float *)head, first_row + row, at.head);
}

static char *wave_head(const attention_job *job, int unit)
{
    return job->cpu->shared_scratch.bytes + (size_t)unit * job->unit_bytes;
}

static void attend_tiles(const void *context, int item, void *scratch)
{
    const attention_job *job = context;
    const steno_cpu_store *store = (const steno_cpu_store *)job->op->store;
    const band at = band_of_item(job, item);
    char *head =
        store ? steno_store_head(store, at.group->first_key, at.head) : wave_head(job, item / job->bands);
    for (int row = at.first_row, rows; row < at.end_row; row += rows) {
        rows = tile_height(&job->layout, at.end_row - row);
        attend_tile(job, at, head, row, rows, scratch);
    }
}

static void pack_unit(const void *context, int item, void *scratch)
{
    const attention_job *job = context;
    const int unit = item / job->parts, part = item % job->parts;
    const band at = band_of_item(job, unit * job->bands);
    const steno_head_source source = {&job->op->keys, &job->op->values, at.group->first_key, at.group->keys,
                                      at.head};
    steno_head_pack(job->cpu, &job->layout, source, part, job->parts, wave_head(job, unit), scratch);
    const steno_relative *relative = &job->op->relative;
    if (relative->table.buffer && part == job->parts - 1)
        steno_head_pack_backwards(job->cpu, &job->layout, &relative->table, relative->zero_row,
                                  relative->zero_row + at.group->position + at.group->rows - 1,
                                  at.group->rows + at.group->keys - 1, at.head,
                                  wave_head(job, unit) + job->layout.bytes, scratch);
}

/* ---- The ops --------------------------------------------------------------------------------------- */

static bool packs_keys(const steno_attention_op *op)
{
    return !op->store && op->groups.max_rows >= MIN_ROWS_TO_PACK;
}

static attention_job job_of(const steno_cpu *cpu, const steno_attention_op *op)
{
    const int size = op->queries.columns / op->heads;
    attention_job job = {
        .cpu = cpu,
        .op = op,
        .size = size,
        .bands = STENO_DIVIDE_UP(op->groups.max_rows, BAND_ROWS),
        .layout = op->store ? ((const steno_cpu_store *)op->store)->layout
                            : steno_head_layout_of(cpu, size, op->groups.max_keys),
    };
    const int positions = op->relative.table.buffer ? op->groups.max_rows + op->groups.max_keys : 0;
    const int panels = STENO_DIVIDE_UP(positions, job.layout.key_product->panel_columns);
    job.unit_bytes = job.layout.bytes + (size_t)panels * job.layout.key_panel_bytes;
    return job;
}

static int wave_units(const attention_job *job, int left)
{
    return (int)STENO_CLAMP(WAVE_BYTES / job->unit_bytes, 1, (size_t)left);
}

steno_cpu_scratch steno_cpu_attention_scratch(const steno_cpu *cpu, const steno_attention_op *op, int limit)
{
    if (!packs_keys(op))
        return (steno_cpu_scratch){.per_worker = sizeof(workspace)};
    const attention_job job = job_of(cpu, op);
    return (steno_cpu_scratch){
        .shared = (size_t)wave_units(&job, limit * op->heads) * job.unit_bytes,
        .per_worker = STENO_MAX(sizeof(workspace), steno_cpu_store_scratch().per_worker),
    };
}

/* Judged by the first group. */
static size_t cycles_per_item(const steno_groups *groups, int size)
{
    const steno_group *group = steno_cpu_bytes(groups->table);
    return (size_t)(STENO_MIN(group->rows, BAND_ROWS) + 4) * (size_t)(group->keys + 16) * (size_t)size / 16;
}

void steno_cpu_attention(const steno_cpu *cpu, const steno_attention_op *op, int count)
{
    attention_job job = job_of(cpu, op);
    const int units = count * op->heads;
    const size_t cycles = cycles_per_item(&op->groups, job.size);
    if (!packs_keys(op)) {
        steno_cpu_share(cpu, units * job.bands, cycles, op->store ? attend_tiles : attend_rows, &job);
        return;
    }
    while (job.first_unit < units) {
        const int wave = wave_units(&job, units - job.first_unit);
        job.parts = steno_head_parts(cpu, wave, op->groups.max_keys);
        steno_cpu_share(cpu, wave * job.parts, cycles, pack_unit, &job);
        steno_cpu_share(cpu, wave * job.bands, cycles, attend_tiles, &job);
        job.first_unit += wave;
    }
}

typedef struct scores_job {
    const steno_cpu *cpu;
    const steno_scores_op *op;
    int bands;
} scores_job;

static void score_band(const void *context, int item, void *scratch)
{
    const scores_job *job = context;
    const steno_scores_op *op = job->op;
    const steno_cpu_store *store = (const steno_cpu_store *)op->store;
    const band at = band_of(&op->groups, item / job->bands, op->head, item % job->bands);
    char *head = steno_store_head(store, at.group->first_key, at.head);
    workspace *space = scratch;
    for (int first_row = at.first_row, rows; first_row < at.end_row; first_row += rows) {
        rows = tile_height(&store->layout, at.end_row - first_row);
        pack_queries(job->cpu, &store->layout, &op->queries, NULL, op->scale,
                     (band){at.group, at.head, first_row, first_row + rows}, &space->queries);
        for (int first = 0; first < at.group->keys; first += BLOCK) {
            const steno_key_block block = steno_head_block(&store->layout, head, at.group->keys, first);
            score_block(&store->layout, block, rows, space);
            for (int row = 0; row < rows; row++)
                job->cpu->kernels.finish(
                    space->scores[row], block.count,
                    &(steno_cpu_epilogue){.input_scale = space->queries.scales[row], .scale = 1},
                    steno_cpu_view_at(&op->out, first_row + row, first));
        }
    }
}

steno_cpu_scratch steno_cpu_scores_scratch(void)
{
    return (steno_cpu_scratch){.per_worker = sizeof(workspace)};
}

void steno_cpu_scores(const steno_cpu *cpu, const steno_scores_op *op, int count)
{
    const scores_job job = {cpu, op, STENO_DIVIDE_UP(op->groups.max_rows, BAND_ROWS)};
    steno_cpu_share(cpu, count * job.bands, cycles_per_item(&op->groups, op->store->head_size), score_band,
                    &job);
}
