/* Cases for the row-wise ops: linear and norm. */
#include "compute/conformance_rig.h"

/* Back ends have one kernel for a decoder's few rows and another for many, so every case runs both. */
enum { FEW_ROWS = 5, MANY_ROWS = 83, INPUTS = 160, OUTPUTS = 104 };

/* Changes the plain product in one respect. */
typedef void linear_edit(test_rig *rig, steno_linear_op *op, int rows);

static steno_linear_op product(test_rig *rig, const steno_matrix *weights, int rows)
{
    steno_linear_op op = {.weights = weights};
    const steno_dtype out_type = weights->outputs % STENO_VIEW_ALIGNMENT ? STENO_F32 : rig->activation_type;
    op.in = rig_view(rig, rig->activation_type, rows, weights->inputs);
    op.out = rig_view(rig, out_type, rows, weights->outputs);
    return op;
}

static void check_linear(test_rig *rig, steno_linear_op op, int rows, bool new_noise)
{
    steno_plan plan = {.limits = {{rows}}};
    steno_plan_linear(&plan, 0, op);
    rig_check_counts(rig, &plan, new_noise ? op.in.buffer : NULL);
}

static void check_weights(test_rig *rig, const steno_matrix *weights, linear_edit *edit)
{
    const int limits[] = {FEW_ROWS, MANY_ROWS};
    for (size_t i = 0; i < STENO_COUNT(limits); i++) {
        steno_linear_op op = product(rig, weights, limits[i]);
        if (edit)
            edit(rig, &op, limits[i]);
        check_linear(rig, op, limits[i], !edit);
    }
}

static void check_edit(void **state, linear_edit *edit)
{
    test_rig *rig = rig_begin(state);
    check_weights(rig, rig_matrix(rig, INPUTS, OUTPUTS), edit);
}

/* ---- Edits ----------------------------------------------------------------------------------------- */

static void add_bias(test_rig *rig, steno_linear_op *op, int rows)
{
    (void)rows;
    op->bias = rig_vector(rig, op->weights->outputs, 0, 0.5);
}

static void use_f32(test_rig *rig, steno_linear_op *op, int rows)
{
    op->in = rig_view(rig, STENO_F32, rows, op->in.columns);
    op->out = rig_view(rig, STENO_F32, rows, op->out.columns);
}

/* Rows far from 0, rows so quiet that epsilon matters, and rows of zeros. */
static void vary_rows(test_rig *rig, steno_view view, int rows)
{
    static const double means[] = {0, 3, 0, -40, 0}, deviations[] = {1, 1, 0.002, 100, 0};
    for (int row = 0; row < rows; row++) {
        const size_t kind = (size_t)row % STENO_COUNT(means);
        double *values = rig_row(rig, view, row);
        for (int i = 0; i < view.columns; i++)
            values[i] = means[kind] + deviations[kind] * values[i];
    }
}

static void add_norm(test_rig *rig, steno_linear_op *op, int rows)
{
    op->in = rig_view(rig, STENO_F32, rows, op->in.columns);
    op->norm = rig_norm(rig, op->in.columns);
    vary_rows(rig, op->in, rows);
}

static void add_residual(test_rig *rig, steno_linear_op *op, int rows)
{
    op->out = rig_view(rig, STENO_F32, rows, op->out.columns);
    op->residual = rig_dense_view(rig, STENO_F32, rows, op->out.columns);
}

static void add_in_place(test_rig *rig, steno_linear_op *op, int rows)
{
    add_bias(rig, op, rows);
    op->scale = 0.5F;
    op->out = op->residual = rig_view(rig, STENO_F32, rows, op->out.columns);
}

static void add_everything(test_rig *rig, steno_linear_op *op, int rows)
{
    add_norm(rig, op, rows);
    add_bias(rig, op, rows);
    add_residual(rig, op, rows);
    op->activation = STENO_ACTIVATION_GELU;
    op->scale = -1.5F;
}

static steno_view indexed_view(test_rig *rig, steno_dtype type, int rows, int columns)
{
    const steno_view pool = rig_view(rig, type, 2 * rows, columns);
    return steno_view_indexed(pool, rig_index(rig, rows, 2 * rows));
}

static void index_everything(test_rig *rig, steno_linear_op *op, int rows)
{
    op->in = indexed_view(rig, rig->activation_type, rows, op->in.columns);
    op->residual = indexed_view(rig, STENO_F32, rows, op->out.columns);
    op->out = indexed_view(rig, STENO_F32, rows, op->out.columns);
    int32_t *index = rig_table_bytes(rig, op->in.index);
    index[2] = index[0]; /* a row that is only read may be named twice */
}

static void index_normed_input(test_rig *rig, steno_linear_op *op, int rows)
{
    op->in = indexed_view(rig, STENO_F32, rows, op->in.columns);
    op->norm = rig_norm(rig, op->in.columns);
}

static void add_cache(test_rig *rig, steno_linear_op *op, int rows)
{
    const int queries = op->weights->outputs / 3;
    add_norm(rig, op, rows);
    add_bias(rig, op, rows);
    op->out = rig_view(rig, rig->activation_type, rows, queries);
    op->cache = indexed_view(rig, rig->cache_type, rows, 2 * queries);
}

/* Three taps over frames that the host wrote, `step` frames apart. */
static void convolve(test_rig *rig, steno_linear_op *op, int rows, int step)
{
    const int channels = op->in.columns / 3;
    const size_t elements = (size_t)(step * rows + 2) * (size_t)channels;
    op->in = (steno_view){.buffer = rig_buffer(rig, STENO_F32, elements, STENO_BUFFER_INPUT),
                          .columns = 3 * channels,
                          .stride = step * channels};
    op->activation = STENO_ACTIVATION_GELU;
    add_bias(rig, op, rows);
}

static void convolve_every_frame(test_rig *rig, steno_linear_op *op, int rows)
{
    convolve(rig, op, rows, 1);
}

static void convolve_indexed_frames(test_rig *rig, steno_linear_op *op, int rows)
{
    convolve(rig, op, rows, 2);
    op->in.stride /= 2;
    op->in.index = rig_index(rig, rows, 2 * rows);
}

static void write_to_host(test_rig *rig, steno_linear_op *op, int rows)
{
    op->out.buffer = rig_buffer(rig, STENO_F32, op->out.buffer->elements, STENO_BUFFER_OUTPUT);
    add_bias(rig, op, rows);
}

/* Trained models have a few channels that dwarf the rest; padding gives rows of zeros. */
static void add_outliers(test_rig *rig, steno_linear_op *op, int rows)
{
    for (int row = 0; row < rows; row++) {
        double *values = rig_row(rig, op->in, row);
        values[37] += 30;
        for (int i = 0; row % 4 == 3 && i < op->in.columns; i++)
            values[i] = 0;
    }
}

/* A norm that measures from a row's first value must not mind if that is an outlier, or far from 0. */
static void norm_outliers(test_rig *rig, steno_linear_op *op, int rows)
{
    op->in = rig_view(rig, STENO_F32, rows, op->in.columns);
    op->norm = rig_norm(rig, op->in.columns);
    for (int row = 0; row < rows; row++)
        for (int i = 0; i < (row % 2 ? op->in.columns : 1); i++)
            rig_row(rig, op->in, row)[i] += row % 2 ? 20 : 3000;
}

/* ---- Linear ---------------------------------------------------------------------------------------- */

static void linear_plain(void **state)
{
    check_edit(state, NULL);
}

static void linear_f32_views(void **state)
{
    check_edit(state, use_f32);
}

static void linear_norm(void **state)
{
    check_edit(state, add_norm);
    check_edit(state, norm_outliers);
}

static void linear_residual(void **state)
{
    check_edit(state, add_residual);
}

static void linear_residual_in_place(void **state)
{
    check_edit(state, add_in_place);
}

static void linear_every_stage_in_order(void **state)
{
    check_edit(state, add_everything);
}

static void linear_indexed_views(void **state)
{
    check_edit(state, index_everything);
}

static void linear_indexed_norm(void **state)
{
    check_edit(state, index_normed_input);
}

static void linear_outliers_and_zero_rows(void **state)
{
    check_edit(state, add_outliers);
}

static void linear_activations(void **state)
{
    test_rig *rig = rig_begin(state);
    const steno_matrix *weights = rig_matrix(rig, INPUTS, OUTPUTS);
    for (int activation = STENO_ACTIVATION_GELU; activation <= STENO_ACTIVATION_SILU; activation++) {
        for (int rows = FEW_ROWS; rows <= MANY_ROWS; rows += MANY_ROWS - FEW_ROWS) {
            steno_linear_op op = product(rig, weights, rows);
            op.activation = (steno_activation)activation;
            add_bias(rig, &op, rows);
            reference_find(rig->twins, op.bias)->values[9] = -200; /* exp() of its negative overflows */
            check_linear(rig, op, rows, true);
        }
    }
}

static void linear_stacked_parts_into_cache(void **state)
{
    test_rig *rig = rig_begin(state);
    const rig_weights weights = {
        .inputs = INPUTS, .outputs = {48, 48, 48}, .types = {STENO_F16, STENO_F32, STENO_F16}};
    check_weights(rig, rig_matrix_from(rig, weights), add_cache);
}

static void linear_overlapping_rows(void **state)
{
    test_rig *rig = rig_begin(state);
    const rig_weights weights = {.inputs = 240, .outputs = {OUTPUTS}, .taps = 3, .keep_float = true};
    const steno_matrix *matrix = rig_matrix_from(rig, weights);
    check_weights(rig, matrix, convolve_every_frame);
    check_weights(rig, matrix, convolve_indexed_frames);
}

static void linear_source_types(void **state)
{
    test_rig *rig = rig_begin(state);
    const rig_weights sources[] = {
        {.inputs = INPUTS, .outputs = {OUTPUTS}, .types = {STENO_F32}},
        {.inputs = INPUTS, .outputs = {OUTPUTS}, .types = {STENO_BF16}},
        {.inputs = INPUTS, .outputs = {OUTPUTS - 27, 27}, .types = {STENO_Q8_0, STENO_Q8_0}},
        {.inputs = INPUTS, .outputs = {OUTPUTS}, .types = {STENO_Q8_0}, .keep_float = true},
    };
    for (size_t i = 0; i < STENO_COUNT(sources); i++)
        check_weights(rig, rig_matrix_from(rig, sources[i]), NULL);
}

static void linear_odd_outputs(void **state)
{
    test_rig *rig = rig_begin(state);
    const steno_matrix *weights = rig_matrix(rig, 64, 301);
    check_weights(rig, weights, write_to_host);
    check_weights(rig, weights, add_everything);
}

static void linear_odd_sizes(void **state)
{
    test_rig *rig = rig_begin(state);
    const struct {
        int rows, inputs, outputs;
    } shapes[] = {{1, 8, 200}, {2, 240, 97}, {9, 1288, 136}, {17, 392, 88}, {33, 24, 264}, {261, 136, 152}};
    for (size_t i = 0; i < STENO_COUNT(shapes); i++) {
        const steno_matrix *weights = rig_matrix(rig, shapes[i].inputs, shapes[i].outputs);
        check_linear(rig, product(rig, weights, shapes[i].rows), shapes[i].rows, true);
    }
}

/* ---- Norm ------------------------------------------------------------------------------------------ */

static void check_norm(test_rig *rig, steno_view in, steno_view out, int rows)
{
    steno_plan plan = {.limits = {{rows}}};
    vary_rows(rig, in, rows);
    steno_plan_norm(&plan, 0, (steno_norm_op){.in = in, .out = out, .norm = rig_norm(rig, in.columns)});
    rig_check_counts(rig, &plan, NULL);
}

static void norm_to_activations(void **state)
{
    test_rig *rig = rig_begin(state);
    const int widths[] = {24, 384, 1288};
    for (size_t i = 0; i < STENO_COUNT(widths); i++) {
        const steno_view in = rig_view(rig, STENO_F32, 37, widths[i]);
        check_norm(rig, in, rig_view(rig, rig->activation_type, 37, widths[i]), 37);
    }
}

static void norm_in_place(void **state)
{
    test_rig *rig = rig_begin(state);
    const steno_view view = rig_view(rig, STENO_F32, 11, 136);
    check_norm(rig, view, view, 11);
}

static const struct CMUnitTest tests[] = {
    cmocka_unit_test(linear_plain),
    cmocka_unit_test(linear_f32_views),
    cmocka_unit_test(linear_norm),
    cmocka_unit_test(linear_residual),
    cmocka_unit_test(linear_residual_in_place),
    cmocka_unit_test(linear_every_stage_in_order),
    cmocka_unit_test(linear_indexed_views),
    cmocka_unit_test(linear_indexed_norm),
    cmocka_unit_test(linear_outliers_and_zero_rows),
    cmocka_unit_test(linear_activations),
    cmocka_unit_test(linear_stacked_parts_into_cache),
    cmocka_unit_test(linear_overlapping_rows),
    cmocka_unit_test(linear_source_types),
    cmocka_unit_test(linear_odd_outputs),
    cmocka_unit_test(linear_odd_sizes),
    cmocka_unit_test(norm_to_activations),
    cmocka_unit_test(norm_in_place),
};

const conformance_cases conformance_row_cases = {tests, STENO_COUNT(tests)};
