/* Cases for attention, stores and scores. */
#include "compute/conformance_rig.h"

#include <math.h>

enum { HEADS = 2, ROWS = 230, CACHE_ROWS = 400 };

/* Whole sequences, out of order and with gaps between them. */
static const steno_group sequences[] = {
    {.first_row = 140, .rows = 70, .first_key = 140, .keys = 70},
    {.first_row = 0, .rows = 1, .first_key = 0, .keys = 1},
    {.first_row = 3, .rows = 131, .first_key = 3, .keys = 131},
    {.first_row = 223, .rows = 7, .first_key = 223, .keys = 7},
};

/* Chunks that see themselves and some history. */
static const steno_group chunks[] = {
    {.first_row = 14, .rows = 14, .first_key = 0, .keys = 28, .position = 14},
    {.first_row = 0, .rows = 14, .first_key = 0, .keys = 14, .position = 0},
    {.first_row = 98, .rows = 14, .first_key = 28, .keys = 84, .position = 70},
    {.first_row = 112, .rows = 3, .first_key = 42, .keys = 73, .position = 70},
    {.first_row = 200, .rows = 1, .first_key = 165, .keys = 36, .position = 35},
};

/* Queries, keys and values side by side, as one product leaves them. */
static steno_attention_op self_attention(test_rig *rig, int head_size)
{
    const int width = HEADS * head_size;
    const steno_view all = rig_view(rig, rig->activation_type, ROWS, 3 * width);
    return (steno_attention_op){.heads = HEADS,
                                .scale = 1 / sqrtf((float)head_size),
                                .queries = steno_view_columns(all, 0, width),
                                .keys = steno_view_columns(all, width, width),
                                .values = steno_view_columns(all, 2 * width, width),
                                .out = rig_view(rig, rig->activation_type, ROWS, width)};
}

static void use_cache(test_rig *rig, steno_attention_op *op)
{
    const int width = op->queries.columns;
    steno_view cache = rig_view(rig, rig->cache_type, CACHE_ROWS, 2 * width);
    cache.index = rig_index(rig, CACHE_ROWS, CACHE_ROWS);
    op->keys = steno_view_columns(cache, 0, width);
    op->values = steno_view_columns(cache, width, width);
}

/* Just the distances that groups of at most `max_keys` can ask for. */
static void use_positions(test_rig *rig, steno_attention_op *op, int max_keys)
{
    const int width = op->queries.columns;
    op->relative.table = rig_view(rig, rig->activation_type, 2 * max_keys - 1, width);
    op->relative.zero_row = max_keys - 1;
    op->relative.content_bias = rig_vector(rig, width, 0, 0.5);
    op->relative.position_bias = rig_vector(rig, width, 0, 0.5);
    op->scale *= 0.6F; /* which brings the scores' deviation back to 1 */
}

static void check_attention(test_rig *rig, steno_attention_op op, const steno_group *groups, int count,
                            bool new_noise)
{
    steno_plan plan = {.limits = {{count}}};
    op.groups = rig_groups(rig, groups, count);
    steno_plan_attention(&plan, 0, op);
    rig_check_counts(rig, &plan, new_noise ? op.queries.buffer : NULL);
}

/* ---- Keys and values in views ---------------------------------------------------------------------- */

static void attention_ragged_sequences(void **state)
{
    const int head_sizes[] = {64, 32, 128, 16, 80};
    for (size_t i = 0; i < STENO_COUNT(head_sizes); i++) {
        test_rig *rig = rig_begin(state);
        check_attention(rig, self_attention(rig, head_sizes[i]), sequences, STENO_COUNT(sequences), true);
    }
}

static void attention_chunks(void **state)
{
    test_rig *rig = rig_begin(state);
    steno_attention_op op = self_attention(rig, 64);
    check_attention(rig, op, chunks, STENO_COUNT(chunks), true);
    use_cache(rig, &op);
    check_attention(rig, op, chunks, STENO_COUNT(chunks), true);
}

/* A decoder's step: every row has its own run of the index. */
static void attention_single_rows_over_cache(void **state)
{
    const int head_sizes[] = {64, 32, 128};
    const int lengths[] = {33, 1, 2, 15, 16, 17, 63, 64, 65, 129, 300};
    steno_group groups[STENO_COUNT(lengths)];
    for (int i = 0; i < (int)STENO_COUNT(groups); i++)
        groups[i] = (steno_group){.first_row = i, .rows = 1, .first_key = 9 * i, .keys = lengths[i]};
    for (size_t i = 0; i < STENO_COUNT(head_sizes); i++) {
        test_rig *rig = rig_begin(state);
        steno_attention_op op = self_attention(rig, head_sizes[i]);
        use_cache(rig, &op);
        check_attention(rig, op, groups, STENO_COUNT(groups), true);
    }
}

static void attention_causal(void **state)
{
    test_rig *rig = rig_begin(state);
    steno_group groups[75];
    for (int i = 0; i < (int)STENO_COUNT(groups); i++)
        groups[i] = (steno_group){.first_row = 5 + i, .rows = 1, .first_key = 5, .keys = i + 1};
    steno_attention_op op = self_attention(rig, 64);
    check_attention(rig, op, groups, STENO_COUNT(groups), true);
    use_cache(rig, &op);
    check_attention(rig, op, groups, STENO_COUNT(groups), true);
}

static void attention_relative_sequences(void **state)
{
    for (int head_size = 32; head_size <= 128; head_size *= 2) {
        test_rig *rig = rig_begin(state);
        steno_attention_op op = self_attention(rig, head_size);
        use_positions(rig, &op, 131);
        check_attention(rig, op, sequences, STENO_COUNT(sequences), true);
    }
}

static void attention_relative_chunks_over_cache(void **state)
{
    test_rig *rig = rig_begin(state);
    steno_attention_op op = self_attention(rig, 64);
    use_cache(rig, &op);
    use_positions(rig, &op, 84);
    check_attention(rig, op, chunks, STENO_COUNT(chunks), true);
    check_attention(rig, op, &chunks[4], 1, true);
}

static void attention_relative_to_many_keys(void **state)
{
    test_rig *rig = rig_begin(state);
    const steno_group groups[] = {{.first_row = 5, .rows = 53, .first_key = 9, .keys = 375, .position = 322},
                                  {.first_row = 60, .rows = 17, .first_key = 0, .keys = 375, .position = 0}};
    steno_attention_op op = self_attention(rig, 32);
    use_cache(rig, &op);
    use_positions(rig, &op, 375);
    check_attention(rig, op, groups, STENO_COUNT(groups), true);
}

/* Scores near +200, whose exponentials overflow, and near -200, whose exponentials all vanish. No rounding
 * changes the answer: in the first head one key dwarfs the rest, and in the second all keys are the same. */
static void attention_extreme_scores(void **state)
{
    test_rig *rig = rig_begin(state);
    enum { SIZE = 64, KEYS = 131 };
    const steno_attention_op op = self_attention(rig, SIZE);
    for (int row = 0; row < ROWS; row++)
        for (int i = SIZE; i < 2 * SIZE; i++)
            rig_row(rig, op.keys, row)[i] = 2;
    for (int row = 0; row < ROWS; row++) {
        const double *key = rig_row(rig, op.keys, 3 + steno_random_int(&rig->random, 0, KEYS - 1));
        for (int i = 0; i < 2 * SIZE; i++)
            rig_row(rig, op.queries, row)[i] = i < SIZE ? 25 * key[i] : -12.5;
    }
    const steno_group steps[] = {{.first_row = 0, .rows = 1, .first_key = 3, .keys = KEYS},
                                 {.first_row = 1, .rows = 1, .first_key = 3, .keys = KEYS}};
    check_attention(rig, op, &sequences[2], 1, false);
    check_attention(rig, op, steps, STENO_COUNT(steps), false);
}

/* Along the keys, scores climb by 1/4 for some queries and fall for the others, so a kernel that lets a row's
 * peak go stale has to raise it again and again. Every number is exact in f16. */
static void attention_rising_scores(void **state)
{
    test_rig *rig = rig_begin(state);
    const steno_attention_op op = self_attention(rig, 64);
    for (int row = 0; row < ROWS; row++) {
        for (int i = 0; i < op.keys.columns; i++) {
            rig_row(rig, op.keys, row)[i] = (row - 68) / 32.0;
            rig_row(rig, op.queries, row)[i] = row % 3 == 0 ? -1 : 1;
        }
    }
    const steno_group step = {.first_row = 0, .rows = 5, .first_key = 3, .keys = 131};
    check_attention(rig, op, &sequences[2], 1, false);
    check_attention(rig, op, &step, 1, false);
}

/* Enough keys for a GPU to share them out among workgroups, more or fewer as groups come and go. */
static void attention_beams_over_many_keys(void **state)
{
    test_rig *rig = rig_begin(state);
    enum { KEYS = 650 };
    steno_attention_op op = self_attention(rig, 64);
    op.keys = rig_view(rig, rig->cache_type, KEYS, op.queries.columns);
    op.values = rig_view(rig, rig->cache_type, KEYS, op.queries.columns);
    const steno_group groups[] = {{.first_row = 0, .rows = 5, .first_key = 0, .keys = KEYS},
                                  {.first_row = 8, .rows = 8, .first_key = 100, .keys = 129},
                                  {.first_row = 20, .rows = 1, .first_key = 7, .keys = 3},
                                  {.first_row = 30, .rows = 2, .first_key = 50, .keys = 513}};
    check_attention(rig, op, groups, STENO_COUNT(groups), true);
}

/* ---- Stores ---------------------------------------------------------------------------------------- */

enum { SLOTS = 3, MAX_KEYS = 150 };

/* A store, and the program that fills it. */
typedef struct filler {
    steno_store_op op;
    rig_program program;
    int lengths[SLOTS];
} filler;

static filler make_filler(test_rig *rig, int head_size)
{
    const int width = HEADS * head_size;
    const steno_view both = rig_view(rig, rig->activation_type, SLOTS * (MAX_KEYS + 1), 2 * width);
    filler made = {.op = {.keys = steno_view_columns(both, 0, width),
                          .values = steno_view_columns(both, width, width),
                          .store = rig_store(rig, (steno_kv_store){SLOTS, MAX_KEYS, HEADS, head_size})}};
    made.op.groups = (steno_groups){rig_table(rig, NULL, SLOTS * sizeof(steno_group), STENO_BUFFER_INPUT),
                                    MAX_KEYS, MAX_KEYS};
    steno_plan plan = {.limits = {{SLOTS}}};
    steno_plan_store(&plan, 0, made.op);
    made.program = rig_prepare(rig, &plan);
    return made;
}

/* Fills, with new noise, the slots whose length is not 0. */
static void fill(test_rig *rig, filler *store, const int lengths[SLOTS])
{
    steno_group *groups = rig_table_bytes(rig, store->op.groups.table);
    int count = 0, row = 0;
    for (int slot = SLOTS - 1; slot >= 0; slot--) {
        if (!lengths[slot])
            continue;
        groups[count++] = (steno_group){row, lengths[slot], slot, lengths[slot], 0};
        store->lengths[slot] = lengths[slot];
        row += lengths[slot] + 1;
    }
    rig_scramble(rig, store->op.keys.buffer);
    rig_check(rig, store->program, (steno_counts){{count}});
}

enum { READERS = SLOTS + 1 };

/* Groups of up to `rows` queries on every slot; two of them share one. */
static void make_readers(const filler *store, int rows, steno_group groups[READERS])
{
    for (int i = 0; i < READERS; i++) {
        const int slot = i % SLOTS;
        groups[i] = (steno_group){i * (rows + 1), STENO_MAX(rows - 2 * i, 1), slot, store->lengths[slot], 0};
    }
}

static void check_readers(test_rig *rig, const filler *store, int rows)
{
    steno_attention_op op = self_attention(rig, store->op.store->head_size);
    op.keys = op.values = (steno_view){0};
    op.store = store->op.store;
    steno_group groups[READERS];
    make_readers(store, rows, groups);
    check_attention(rig, op, groups, READERS, true);
}

static void store_read_by_beams_and_prompts(void **state)
{
    test_rig *rig = rig_begin(state);
    filler store = make_filler(rig, 64);
    fill(rig, &store, (const int[]){MAX_KEYS, 1, 67});
    const int rows[] = {1, 5, 32, 51};
    for (size_t i = 0; i < STENO_COUNT(rows); i++)
        check_readers(rig, &store, rows[i]);
}

static void store_head_sizes(void **state)
{
    test_rig *rig = rig_begin(state);
    for (int head_size = 32; head_size <= 128; head_size *= 4) {
        filler store = make_filler(rig, head_size);
        fill(rig, &store, (const int[]){33, MAX_KEYS, 128});
        check_readers(rig, &store, 5);
    }
}

/* A shorter sequence must not see the tail of the last one, and the other slots must stay. */
static void store_refilled(void **state)
{
    test_rig *rig = rig_begin(state);
    filler store = make_filler(rig, 64);
    fill(rig, &store, (const int[]){MAX_KEYS, 149, 20});
    fill(rig, &store, (const int[]){0, 0, 0});
    fill(rig, &store, (const int[]){0, 35, 0});
    check_readers(rig, &store, 5);
    fill(rig, &store, (const int[]){3, 0, 141});
    check_readers(rig, &store, 5);
}

static void scores_of_each_head(void **state)
{
    test_rig *rig = rig_begin(state);
    filler store = make_filler(rig, 64);
    fill(rig, &store, (const int[]){MAX_KEYS, 9, 67});
    steno_group groups[READERS];
    make_readers(&store, 21, groups);
    for (int head = 0; head < HEADS; head++) {
        steno_scores_op op = {.head = head, .scale = 0.125F, .store = store.op.store};
        op.groups = rig_groups(rig, groups, READERS);
        op.queries = rig_view(rig, rig->activation_type, ROWS, HEADS * 64);
        op.out = rig_view(rig, STENO_F32, ROWS, STENO_ROUND_UP(MAX_KEYS, STENO_VIEW_ALIGNMENT));
        op.out.buffer = rig_buffer(rig, STENO_F32, op.out.buffer->elements, STENO_BUFFER_OUTPUT);
        steno_plan plan = {.limits = {{READERS}}};
        steno_plan_scores(&plan, 0, op);
        rig_check_counts(rig, &plan, op.queries.buffer);
    }
}

static const struct CMUnitTest tests[] = {
    cmocka_unit_test(attention_ragged_sequences),
    cmocka_unit_test(attention_chunks),
    cmocka_unit_test(attention_single_rows_over_cache),
    cmocka_unit_test(attention_causal),
    cmocka_unit_test(attention_relative_sequences),
    cmocka_unit_test(attention_relative_chunks_over_cache),
    cmocka_unit_test(attention_relative_to_many_keys),
    cmocka_unit_test(attention_extreme_scores),
    cmocka_unit_test(attention_rising_scores),
    cmocka_unit_test(attention_beams_over_many_keys),
    cmocka_unit_test(store_read_by_beams_and_prompts),
    cmocka_unit_test(store_head_sizes),
    cmocka_unit_test(store_refilled),
    cmocka_unit_test(scores_of_each_head),
};

const conformance_cases conformance_attention_cases = {tests, STENO_COUNT(tests)};
