#include "compute/backend.h"
#include "support/support.h"

#include <stdlib.h>

/* Recording reads only the public heads of operands, so these need no back end. */
enum { ROWS = 10, WIDTH = 64, ROOM = 4 * ROWS * WIDTH };

static const steno_buffer a = {.type = STENO_F32, .elements = ROOM},
                          b = {.type = STENO_F32, .elements = ROOM},
                          c = {.type = STENO_F32, .elements = ROOM},
                          d = {.type = STENO_F32, .elements = ROOM};
static const steno_buffer halves = {.type = STENO_F16, .elements = ROOM};
static const steno_buffer input = {.type = STENO_F32, .use = STENO_BUFFER_INPUT, .elements = ROOM};
static const steno_buffer vector = {.type = STENO_F32, .elements = WIDTH};
static const steno_buffer short_vector = {.type = STENO_F32, .elements = WIDTH - 1};
static const steno_buffer table = {.type = STENO_I32, .use = STENO_BUFFER_INPUT, .elements = ROOM};
static const steno_buffer short_table = {.type = STENO_I32, .use = STENO_BUFFER_INPUT, .elements = 1};
static const steno_buffer selections = {.type = STENO_I32, .use = STENO_BUFFER_OUTPUT, .elements = ROOM};
static const steno_matrix square = {.outputs = WIDTH, .inputs = WIDTH};
static const steno_kv_store store = {.slots = 2, .max_keys = ROWS, .heads = 2, .head_size = WIDTH / 2};
static const steno_groups groups = {.table = &table, .max_rows = ROWS, .max_keys = ROWS};

static steno_view view(const steno_buffer *buffer)
{
    return (steno_view){.buffer = buffer, .columns = WIDTH, .stride = WIDTH};
}

static steno_plan new_plan(void)
{
    return (steno_plan){.limits = {{ROWS}}};
}

/* ---- An op of each kind that is right -------------------------------------------------------------- */

static steno_linear_op product(const steno_buffer *in, const steno_buffer *out)
{
    return (steno_linear_op){.in = view(in), .weights = &square, .out = view(out)};
}

static steno_linear_op right_linear(void)
{
    return product(&a, &b);
}

static steno_norm_op right_norm(void)
{
    return (steno_norm_op){.in = view(&a), .out = view(&b), .norm = {&vector, &vector}};
}

static steno_convolve_op right_convolve(void)
{
    return (steno_convolve_op){.in = view(&a),
                               .taps = 9,
                               .sources = &table,
                               .filter = &c,
                               .out = steno_view_columns(view(&b), 0, WIDTH / 2)};
}

static steno_subsample_op right_subsample(void)
{
    return (steno_subsample_op){
        .in = view(&a), .in_bins = 4, .bins = 2, .sources = &table, .filter = &c, .out = view(&b)};
}

static steno_attention_op right_attention(void)
{
    return (steno_attention_op){.groups = groups,
                                .heads = 2,
                                .queries = view(&a),
                                .keys = view(&b),
                                .values = view(&c),
                                .out = view(&d)};
}

static steno_store_op right_store(void)
{
    return (steno_store_op){.groups = groups, .keys = view(&a), .values = view(&b), .store = &store};
}

static steno_scores_op right_scores(void)
{
    return (steno_scores_op){.groups = groups, .queries = view(&c), .store = &store, .out = view(&d)};
}

static steno_select_op right_select(void)
{
    return (steno_select_op){
        .logits = view(&d), .rules = &table, .boosts = &table, .mask = &table, .out = &selections};
}

/* ---- Checks ---------------------------------------------------------------------------------------- */

/* `fault` is NULL if the plan is right. */
static void expect(steno_plan *plan, const char *fault, int line)
{
    free(plan->ops.items);
    if (fault)
        support_expect_words(__FILE__, line, plan->error.message, fault);
    else if (plan->error.status != STENO_OK)
        support_fail(__FILE__, line, plan->error.message);
}

/* Records the right op of a kind, after expressions that change `op`. */
#define TRY(kind, fault, ...)                                                                                \
    do {                                                                                                     \
        steno_plan plan = new_plan();                                                                        \
        steno_##kind##_op op = right_##kind();                                                               \
        (__VA_ARGS__);                                                                                       \
        steno_plan_##kind(&plan, 0, op);                                                                     \
        expect(&plan, fault, __LINE__);                                                                      \
    } while (0)

static void views_are_checked(void **state)
{
    (void)state;
    TRY(linear, NULL, op.out.offset = ROOM - ROWS * WIDTH);
    TRY(linear, "leaves its buffer", op.out.offset = ROOM - ROWS * WIDTH + 8);
    TRY(linear, "is missing", op.in.buffer = NULL);
    TRY(linear, "wrong type", op.in.buffer = &table);
    TRY(linear, "wrong width", op.in.columns = WIDTH - 8);
    TRY(linear, "not aligned", op.in.offset = 4);
    TRY(linear, "not aligned", op.in.stride = WIDTH + 4);
    TRY(linear, NULL, op.in.stride = 8);
    TRY(linear, "written rows overlap", op.out.stride = 8);
    TRY(linear, NULL, op.in.buffer = &input);
    TRY(linear, "an input is written", op.out.buffer = &input);
    TRY(linear, NULL, op.in.index = op.out.index = &table);
    TRY(linear, "index is too short", op.in.index = &short_table);
    TRY(norm, "may not be indexed", op.in.index = &table);
}

static void linear_is_checked(void **state)
{
    (void)state;
    static const steno_matrix ragged = {.outputs = 61, .inputs = WIDTH};
    TRY(linear, "weights are missing", op.weights = NULL);
    TRY(linear, "written while it is read", op.out = op.in);
    TRY(linear, "bias does not fit", op.bias = &short_vector);
    TRY(linear, NULL, op.norm = right_norm().norm, op.bias = &vector);
    TRY(linear, "wrong type", op.norm = right_norm().norm, op.in.buffer = &halves);
    TRY(linear, "parameters do not fit", op.norm.gain = &vector);
    TRY(linear, NULL, op.weights = &ragged, op.out.columns = 61);
    TRY(linear, "not aligned", op.weights = &ragged, op.out.columns = 61, op.out.buffer = &halves);
    TRY(linear, NULL, op.residual = op.out);
    TRY(linear, "without being it", op.residual = op.out, op.residual.offset = 8);
    TRY(linear, "wrong type", op.residual = view(&c), op.out.buffer = &halves);
}

static void caches_are_checked(void **state)
{
    (void)state;
    const steno_view cache = steno_view_columns(view(&halves), 0, WIDTH - 16);
    TRY(linear, NULL, op.cache = cache, op.out.columns = 16);
    TRY(linear, "wrong width", op.cache = cache, op.out.columns = 32);
    TRY(linear, "multiple of 16", op.cache = cache, op.cache.columns = WIDTH - 8, op.out.columns = 8);
    TRY(linear, "residual comes with a cache", op.cache = cache, op.out.columns = 16, op.residual = op.out);
}

static void norm_is_checked(void **state)
{
    (void)state;
    TRY(norm, NULL, op.out = op.in);
    TRY(norm, NULL, op.out.buffer = &halves);
    TRY(norm, "wrong type", op.in.buffer = &halves);
    TRY(norm, "without being it", op.out = op.in, op.out.offset = 8);
    TRY(norm, "parameters do not fit", op.norm.bias = &short_vector);
}

static void depthwise_ops_are_checked(void **state)
{
    (void)state;
    TRY(convolve, NULL, op.norm = (steno_norm){&vector, &vector});
    TRY(convolve, "wrong width", op.out = view(&b));
    TRY(convolve, "number of taps", op.taps = STENO_MAX_TAPS + 1);
    TRY(convolve, "too short", op.sources = &short_table);
    TRY(convolve, "filter does not fit", op.filter = &vector);
    TRY(convolve, "written while it is read", op.out.buffer = &a);
    TRY(subsample, NULL, op.expansion = &d, op.in.columns = 8);
    TRY(subsample, "wrong width", op.in.columns = 8);
    TRY(subsample, "wrong type", op.expansion = &d, op.in.buffer = &halves);
    TRY(subsample, "whole lines", op.bins = 3);
    TRY(subsample, "too short", op.sources = &short_table);
    TRY(subsample, "filter does not fit", op.expansion = &vector);
}

static void attention_is_checked(void **state)
{
    (void)state;
    const steno_view none = {0};
    const steno_relative relative = {view(&halves), ROWS, &vector, &vector};
    TRY(attention, NULL, op.keys.index = op.values.index = &table);
    TRY(attention, "differ in type or index", op.keys.index = &table);
    TRY(attention, "differ in type or index", op.values.buffer = &halves);
    TRY(attention, "groups is too short", op.groups.table = &short_table);
    TRY(attention, "no bounds", op.groups.max_keys = 0);
    TRY(attention, "head size", op.heads = 0);
    TRY(attention, "head size", op.heads = 8);
    TRY(attention, "written while it is read", op.out = op.values);
    TRY(attention, NULL, op.relative = relative);
    TRY(attention, "biases", op.relative = relative, op.relative.position_bias = NULL);
    TRY(attention, "leaves its buffer", op.relative = relative, op.relative.zero_row = 4 * ROWS);
    TRY(attention, NULL, op.store = &store, op.keys = op.values = none);
    TRY(attention, "a store comes with", op.store = &store);
    TRY(attention, "other heads", op.store = &store, op.keys = op.values = none, op.heads = 1);
}

static void stores_and_scores_are_checked(void **state)
{
    (void)state;
    TRY(store, "store is missing", op.store = NULL);
    TRY(store, "more keys than the store", op.groups.max_keys = ROWS + 1);
    TRY(store, "wrong width", op.values.columns = WIDTH / 2);
    TRY(scores, NULL, op.head = 1, op.out.columns = ROWS);
    TRY(scores, "no such head", op.head = 2);
    TRY(scores, "narrower than the keys", op.out.columns = ROWS - 1);
    TRY(scores, "wrong type", op.out.buffer = &halves);
}

static void select_is_checked(void **state)
{
    (void)state;
    TRY(select, NULL, op.logits.columns = 61);
    TRY(select, "wrong type", op.logits.buffer = &halves);
    TRY(select, "too short", op.rules = &short_table);
    TRY(select, "too short", op.mask = &short_table);
    TRY(select, "too short", op.boosts = NULL);
    TRY(select, "an input is written", op.out = &table);
}

static void counts_need_a_limit(void **state)
{
    (void)state;
    const int counts[] = {-1, 1, STENO_PLAN_COUNTS};
    for (size_t i = 0; i < STENO_COUNT(counts); i++) {
        steno_plan plan = new_plan();
        steno_plan_norm(&plan, counts[i], right_norm());
        expect(&plan, "no limit", __LINE__);
    }
}

static void first_fault_is_reported_when_preparing(void **state)
{
    (void)state;
    steno_plan plan = new_plan();
    steno_plan_linear(&plan, 0, right_linear());
    steno_plan_norm(&plan, 0, (steno_norm_op){0});
    steno_plan_select(&plan, 0, (steno_select_op){0});
    steno_program *program;
    assert_fails(steno_plan_prepare(&plan, NULL, &program, &error), STENO_ERROR_INTERNAL,
                 "op 1 of a plan (norm)");
    assert_null(plan.ops.items);
}

static void scale_defaults_to_one(void **state)
{
    (void)state;
    steno_plan plan = new_plan();
    steno_plan_linear(&plan, 0, right_linear());
    assert_true(plan.ops.items[0].linear.scale == 1);
    expect(&plan, NULL, __LINE__);
}

/* ---- Waiting --------------------------------------------------------------------------------------- */

/* `expected` has a 'w' for each op that waits and a '.' for each that does not. */
static void expect_waits(steno_plan *plan, const char *expected)
{
    char waits[16] = {0};
    for (size_t i = 0; i < plan->ops.count; i++)
        waits[i] = plan->ops.items[i].waits ? 'w' : '.';
    assert_string_equal(waits, expected);
    expect(plan, NULL, __LINE__);
}

static void products_wait_only_on_hazards(void **state)
{
    (void)state;
    const struct {
        const steno_buffer *in_out[4][2];
        const char *waits;
    } cases[] = {
        {{{&a, &b}, {&b, &c}}, ".w"},                            /* reads what was written */
        {{{&a, &b}, {&c, &a}}, ".w"},                            /* writes what was read */
        {{{&a, &b}, {&c, &b}}, ".w"},                            /* writes what was written */
        {{{&a, &b}, {&a, &c}}, ".."},                            /* only reads are shared */
        {{{&a, &b}, {&a, &c}, {&b, &d}}, "..w"},                 /* the hazard is further back */
        {{{&a, &b}, {&b, &c}, {&b, &d}}, ".w."},                 /* an earlier wait covers it */
        {{{&a, &b}, {&b, &c}, {&a, &d}, {&c, &halves}}, ".w.w"}, /* but not the waiting op itself */
    };
    for (size_t i = 0; i < STENO_COUNT(cases); i++) {
        steno_plan plan = new_plan();
        for (size_t op = 0; cases[i].waits[op]; op++)
            steno_plan_linear(&plan, 0, product(cases[i].in_out[op][0], cases[i].in_out[op][1]));
        expect_waits(&plan, cases[i].waits);
    }
}

static void every_operand_of_attention_is_awaited(void **state)
{
    (void)state;
    const steno_buffer *operands[] = {&a, &b, &c, &d, &halves};
    steno_attention_op attention = right_attention();
    attention.relative = (steno_relative){view(&halves), ROWS, &vector, &vector};
    for (size_t i = 0; i < STENO_COUNT(operands); i++) {
        steno_plan plan = new_plan();
        steno_plan_linear(&plan, 0, product(&input, operands[i]));
        steno_plan_attention(&plan, 0, attention);
        expect_waits(&plan, ".w");
    }
}

static void caches_residuals_and_stores_are_awaited(void **state)
{
    (void)state;
    steno_linear_op caching = product(&input, &halves), adding = product(&input, &b);
    caching.out.columns = WIDTH / 2;
    caching.cache = steno_view_columns(view(&c), 0, WIDTH / 2);
    adding.residual = view(&c);

    steno_plan plan = new_plan();
    steno_plan_linear(&plan, 0, caching);
    steno_plan_linear(&plan, 0, adding);
    steno_plan_store(&plan, 0, right_store());
    steno_plan_scores(&plan, 0, right_scores());
    steno_plan_select(&plan, 0, right_select());
    expect_waits(&plan, ".wwww");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(views_are_checked),
        cmocka_unit_test(linear_is_checked),
        cmocka_unit_test(caches_are_checked),
        cmocka_unit_test(norm_is_checked),
        cmocka_unit_test(depthwise_ops_are_checked),
        cmocka_unit_test(attention_is_checked),
        cmocka_unit_test(stores_and_scores_are_checked),
        cmocka_unit_test(select_is_checked),
        cmocka_unit_test(counts_need_a_limit),
        cmocka_unit_test(first_fault_is_reported_when_preparing),
        cmocka_unit_test(scale_defaults_to_one),
        cmocka_unit_test(products_wait_only_on_hazards),
        cmocka_unit_test(every_operand_of_attention_is_awaited),
        cmocka_unit_test(caches_residuals_and_stores_are_awaited),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
