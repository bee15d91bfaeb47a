/* Cases for whole plans: transformer layers whose ops depend on each other and share scratch buffers. */
#include "compute/conformance_rig.h"

#include <math.h>
#include <string.h>

enum { HEAD_SIZE = 64, WINDOWS = 2 };
enum count { ROWS, GROUPS };

typedef struct model_shape {
    int width, layers, frames, beams, ids;
    steno_dtype weight_type;
} model_shape;

static const model_shape toy = {
    .width = 128, .layers = 2, .frames = 45, .beams = 3, .ids = 501, .weight_type = STENO_F16};

typedef struct recorder {
    test_rig *rig;
    model_shape shape;
    steno_plan plan;
    steno_view stream, wide, narrow; /* the residual stream, and scratch of 4 widths and of 1 */
} recorder;

static recorder make_recorder(test_rig *rig, model_shape shape, int rows)
{
    recorder made = {.rig = rig, .shape = shape, .plan = {.limits = {{[ROWS] = rows, [GROUPS] = WINDOWS}}}};
    made.stream = rig_dense_view(rig, STENO_F32, rows, shape.width);
    made.wide = rig_dense_view(rig, rig->activation_type, rows, 4 * shape.width);
    made.narrow = rig_dense_view(rig, rig->activation_type, rows, shape.width);
    return made;
}

/* Gives `op` its parameters: a norm if it reads the stream, and a residual if it writes it. */
static void record_linear(recorder *model, steno_linear_op op)
{
    const int outputs = op.out.columns + op.cache.columns;
    const rig_weights weights = {
        .inputs = op.in.columns, .outputs = {outputs}, .types = {model->shape.weight_type}};
    op.weights = rig_matrix_from(model->rig, weights);
    op.bias = rig_vector(model->rig, outputs, 0, 0.1);
    if (op.in.buffer == model->stream.buffer)
        op.norm = rig_norm(model->rig, op.in.columns);
    if (op.out.buffer == model->stream.buffer)
        op.residual = op.out;
    steno_plan_linear(&model->plan, ROWS, op);
}

static steno_view part(const recorder *model, steno_view view, int first, int count)
{
    return steno_view_columns(view, first * model->shape.width, count * model->shape.width);
}

/* The queries are the first part of the wide scratch. */
static void record_attention(recorder *model, enum count count, steno_attention_op op)
{
    op.heads = model->shape.width / HEAD_SIZE;
    op.scale = 1 / sqrtf(HEAD_SIZE);
    op.queries = part(model, model->wide, 0, 1);
    op.out = model->narrow;
    steno_plan_attention(&model->plan, count, op);
    record_linear(model, (steno_linear_op){.in = model->narrow, .out = model->stream});
}

static void record_feed_forward(recorder *model)
{
    record_linear(model, (steno_linear_op){
                             .in = model->stream, .activation = STENO_ACTIVATION_GELU, .out = model->wide});
    record_linear(model, (steno_linear_op){.in = model->wide, .out = model->stream});
}

/* Encodes two windows of different lengths, and gives the store of their cross keys and values. */
static const steno_kv_store *check_encoder(test_rig *rig, model_shape shape, const int frames[WINDOWS])
{
    const int rows = frames[0] + frames[1];
    const steno_group sequences[] = {{0, frames[0], 0, frames[0], 0},
                                     {frames[0], frames[1], frames[0], frames[1], 0}};
    const steno_group slots[] = {{0, frames[0], 0, frames[0], 0}, {frames[0], frames[1], 1, frames[1], 0}};
    recorder model = make_recorder(rig, shape, WINDOWS * shape.frames);
    const steno_attention_op attention = {.groups = rig_groups(rig, sequences, WINDOWS),
                                          .keys = part(&model, model.wide, 1, 1),
                                          .values = part(&model, model.wide, 2, 1)};
    for (int layer = 0; layer < shape.layers; layer++) {
        record_linear(&model, (steno_linear_op){.in = model.stream, .out = part(&model, model.wide, 0, 3)});
        record_attention(&model, GROUPS, attention);
        record_feed_forward(&model);
    }

    const steno_kv_store *store =
        rig_store(rig, (steno_kv_store){WINDOWS, shape.frames, shape.width / HEAD_SIZE, HEAD_SIZE});
    const steno_norm_op last = {.in = model.stream, .out = model.narrow, .norm = rig_norm(rig, shape.width)};
    steno_plan_norm(&model.plan, ROWS, last);
    record_linear(&model, (steno_linear_op){.in = model.narrow, .out = part(&model, model.wide, 1, 2)});
    steno_plan_store(
        &model.plan, GROUPS,
        (steno_store_op){rig_groups(rig, slots, WINDOWS), attention.keys, attention.values, store});
    rig_check(rig, rig_prepare(rig, &model.plan), (steno_counts){{[ROWS] = rows, [GROUPS] = WINDOWS}});
    return store;
}

/* ---- A decoder, step by step ----------------------------------------------------------------------- */

enum { STEPS = 4 };

typedef struct decoder_tables {
    steno_groups beams, windows;
    const steno_buffer *new_rows; /* [rows]: where a step writes its keys and values */
    const steno_buffer *history;  /* [rows, STEPS]: where each beam's are */
} decoder_tables;

static void record_select(recorder *model, int rows)
{
    test_rig *rig = model->rig;
    steno_select_op op = {.logits = rig_dense_view(rig, STENO_F32, rows, model->shape.ids)};
    op.rules = rig_table(rig, NULL, (size_t)rows * sizeof(steno_select_rule), STENO_BUFFER_INPUT);
    op.boosts = rig_table(rig, NULL, sizeof(steno_boost), STENO_BUFFER_INPUT);
    op.mask = rig_table(rig, NULL, STENO_DIVIDE_UP((size_t)model->shape.ids, 32) * 4, STENO_BUFFER_DEVICE);
    op.out = rig_table(rig, NULL, (size_t)rows * sizeof(steno_selection), STENO_BUFFER_OUTPUT);
    steno_select_rule *rules = rig_table_bytes(rig, op.rules);
    for (int row = 0; row < rows; row++)
        rules[row].candidates = model->shape.beams + 1;
    record_linear(model, (steno_linear_op){.in = model->stream, .out = op.logits});
    steno_plan_select(&model->plan, ROWS, op);
}

static void record_decoder_layer(recorder *model, const decoder_tables *tables, const steno_kv_store *store)
{
    const int cache_rows = model->plan.limits.of[ROWS] * STEPS;
    const steno_view cache =
        rig_dense_view(model->rig, model->rig->cache_type, cache_rows, 2 * model->shape.width);
    const steno_view history = steno_view_indexed(cache, tables->history);
    const steno_view queries = part(model, model->wide, 0, 1);
    record_linear(model, (steno_linear_op){.in = model->stream,
                                           .out = queries,
                                           .cache = steno_view_indexed(cache, tables->new_rows)});
    record_attention(model, ROWS,
                     (steno_attention_op){.groups = tables->beams,
                                          .keys = part(model, history, 0, 1),
                                          .values = part(model, history, 1, 1)});
    record_linear(model, (steno_linear_op){.in = model->stream, .out = queries});
    record_attention(model, GROUPS, (steno_attention_op){.groups = tables->windows, .store = store});
    record_feed_forward(model);
}

/* Every beam takes over the history of another, and adds a row to it. */
static void advance_beams(test_rig *rig, const decoder_tables *tables, int rows, int step)
{
    steno_group *beams = rig_table_bytes(rig, tables->beams.table);
    int32_t *new_rows = rig_table_bytes(rig, tables->new_rows);
    int32_t(*history)[STEPS] = rig_table_bytes(rig, tables->history);
    for (int row = 0; row < rows; row++) {
        memmove(history[row], history[steno_random_int(&rig->random, 0, rows - 1)], sizeof *history);
        history[row][step] = new_rows[row] = row * STEPS + step;
        beams[row] = (steno_group){row, 1, row * STEPS, step + 1, 0};
    }
}

static void check_model(void **state, model_shape shape)
{
    test_rig *rig = rig_begin(state);
    const int frames[WINDOWS] = {shape.frames, shape.frames / 8 + 1};
    const steno_kv_store *store = check_encoder(rig, shape, frames);

    const int rows = WINDOWS * shape.beams;
    const steno_group windows[] = {{0, shape.beams, 0, frames[0], 0},
                                   {shape.beams, shape.beams, 1, frames[1], 0}};
    decoder_tables tables = {.windows = rig_groups(rig, windows, WINDOWS)};
    tables.beams = (steno_groups){
        rig_table(rig, NULL, (size_t)rows * sizeof(steno_group), STENO_BUFFER_INPUT), 1, STEPS};
    tables.new_rows = rig_table(rig, NULL, (size_t)rows * sizeof(int32_t), STENO_BUFFER_INPUT);
    tables.history = rig_table(rig, NULL, (size_t)rows * STEPS * sizeof(int32_t), STENO_BUFFER_INPUT);
    recorder model = make_recorder(rig, shape, rows);
    for (int layer = 0; layer < shape.layers; layer++)
        record_decoder_layer(&model, &tables, store);
    record_select(&model, rows);

    const rig_program program = rig_prepare(rig, &model.plan);
    for (int step = 0; step < STEPS; step++) {
        const int live = step < STEPS / 2 ? WINDOWS : 1;
        advance_beams(rig, &tables, live * shape.beams, step);
        rig_scramble(rig, model.stream.buffer);
        rig_check(rig, program, (steno_counts){{[ROWS] = live * shape.beams, [GROUPS] = live}});
    }
}

/* ---- Cases ----------------------------------------------------------------------------------------- */

static void plan_encoder_and_decoder(void **state)
{
    check_model(state, toy);
}

/* Each op takes its rows from its own count, and a count of 0 skips only its own ops. */
static void plan_separate_counts(void **state)
{
    test_rig *rig = rig_begin(state);
    steno_plan plan = {.limits = {{9, 9, 9, 9}}};
    steno_view in = rig_view(rig, STENO_F32, 9, 136);
    for (int count = 0; count < STENO_PLAN_COUNTS; count++) {
        const steno_view out = rig_view(rig, STENO_F32, 9, 136);
        steno_plan_norm(&plan, count, (steno_norm_op){.in = in, .out = out, .norm = rig_norm(rig, 136)});
        in = out;
    }
    const rig_program program = rig_prepare(rig, &plan);
    rig_check(rig, program, (steno_counts){{2, 0, 9, 5}});
    rig_check(rig, program, (steno_counts){{9, 7, 0, 1}});
}

static void plan_interrupted(void **state)
{
    test_rig *rig = rig_begin(state);
    const steno_counts all = {{[ROWS] = 40}};
    rig_program programs[2];
    for (size_t i = 0; i < STENO_COUNT(programs); i++) {
        recorder model = make_recorder(rig, toy, all.of[ROWS]);
        record_feed_forward(&model);
        programs[i] = rig_prepare(rig, &model.plan);
    }
    /* A run that is abandoned before its first slice leaves nothing behind. */
    rig->backend->table->start(rig->backend, programs[0].program, (steno_counts){{0}});
    rig_check(rig, programs[1], all);
    rig_check(rig, programs[0], all);
}

static void buffers_start_zeroed(void **state)
{
    steno_backend *backend = rig_begin(state)->backend;
    static const int32_t zeros[1001];
    for (int use = STENO_BUFFER_DEVICE; use <= STENO_BUFFER_OUTPUT; use++) {
        const steno_buffer *buffer;
        int32_t read[STENO_COUNT(zeros)] = {1};
        assert_ok(backend->table->create_buffer(backend, STENO_I32, STENO_COUNT(zeros), (steno_buffer_use)use,
                                                &buffer, &error));
        assert_ok(backend->table->read_buffer(backend, buffer, read, sizeof read, &error));
        assert_memory_equal(read, zeros, sizeof zeros);
    }
}

static void large_whisper_base_layer(void **state)
{
    check_model(state, (model_shape){512, 1, 1500, 5, 51865, STENO_F16});
}

static void large_whisper_large_layer_from_q8(void **state)
{
    check_model(state, (model_shape){1280, 1, 333, 16, 5003, STENO_Q8_0});
}

static const struct CMUnitTest tests[] = {
    cmocka_unit_test(buffers_start_zeroed),
    cmocka_unit_test(plan_separate_counts),
    cmocka_unit_test(plan_interrupted),
    cmocka_unit_test(plan_encoder_and_decoder),
};

static const struct CMUnitTest large_tests[] = {
    cmocka_unit_test(large_whisper_base_layer),
    cmocka_unit_test(large_whisper_large_layer_from_q8),
};

const conformance_cases conformance_plan_cases = {tests, STENO_COUNT(tests)};
const conformance_cases conformance_large_cases = {large_tests, STENO_COUNT(large_tests)};
