/* Cases for choosing tokens. Each row of a case tries one thing. */
#include "compute/conformance_rig.h"

#include <math.h>

enum { IDS = 1003, WHISPER_IDS = 51865, WHISPER_FIRST_TIME = 50364, MAX_BOOSTS = 1024 };

typedef struct chooser {
    test_rig *rig;
    steno_select_op op;
    int rows, boost_count;
    steno_select_rule *rules;
} chooser;

/* Logits with a deviation of 3, a mask of every fourth id or so, and rules that ask for five candidates. */
static chooser make_chooser(void **state, int rows, int ids)
{
    test_rig *rig = rig_begin(state);
    chooser made = {.rig = rig, .rows = rows};
    const size_t words = STENO_DIVIDE_UP((size_t)ids, 32);
    made.op.logits = rig_view(rig, STENO_F32, rows, ids);
    made.op.rules = rig_table(rig, NULL, (size_t)rows * sizeof(steno_select_rule), STENO_BUFFER_INPUT);
    made.op.boosts = rig_table(rig, NULL, MAX_BOOSTS * sizeof(steno_boost), STENO_BUFFER_INPUT);
    made.op.mask = rig_table(rig, NULL, words * sizeof(uint32_t), STENO_BUFFER_DEVICE);
    made.op.out = rig_table(rig, NULL, (size_t)rows * sizeof(steno_selection), STENO_BUFFER_OUTPUT);
    made.rules = rig_table_bytes(rig, made.op.rules);

    uint32_t *mask = rig_table_bytes(rig, made.op.mask);
    for (size_t i = 0; i < words; i++) {
        mask[i] = steno_random_next(&rig->random);
        mask[i] &= steno_random_next(&rig->random);
    }
    for (int row = 0; row < rows; row++) {
        double *logits = rig_row(rig, made.op.logits, row);
        for (int id = 0; id < made.op.logits.stride; id++)
            logits[id] = id < ids ? 3 * logits[id] : NAN; /* the padding is not part of the row */
        made.rules[row] = (steno_select_rule){.probe = -1, .candidates = 5};
    }
    return made;
}

static double *logits_of(const chooser *choice, int row)
{
    return rig_row(choice->rig, choice->op.logits, row);
}

static void set_logits(const chooser *choice, int row, int first, int end, double value)
{
    for (int id = first; id < end; id++)
        logits_of(choice, row)[id] = value;
}

/* Give all of a row's boosts before the next row's, by rising id. */
static void boost(chooser *choice, int row, int id, float amount)
{
    steno_boost *boosts = rig_table_bytes(choice->rig, choice->op.boosts);
    assert_true(choice->boost_count < MAX_BOOSTS);
    if (choice->rules[row].boost_count++ == 0)
        choice->rules[row].first_boost = choice->boost_count;
    boosts[choice->boost_count++] = (steno_boost){id, amount};
}

/* Gives the selections, which agree with the reference. */
static const steno_selection *check(const chooser *choice)
{
    steno_plan plan = {.limits = {{choice->rows}}};
    steno_plan_select(&plan, 0, choice->op);
    rig_check_counts(choice->rig, &plan, NULL);
    return rig_table_bytes(choice->rig, choice->op.out);
}

static void select_likeliest(void **state)
{
    const chooser choice = make_chooser(state, 5, IDS);
    choice.rules[0].candidates = 1;
    choice.rules[1].candidates = STENO_MAX_CANDIDATES;
    logits_of(&choice, 2)[0] = 20;
    logits_of(&choice, 2)[IDS - 1] = 21;
    for (int id = 0; id < IDS; id++) {
        logits_of(&choice, 3)[id] += 100; /* the exponentials overflow */
        logits_of(&choice, 4)[id] -= 130; /* they vanish */
    }
    const steno_selection *out = check(&choice);
    assert_int_equal(out[1].count, STENO_MAX_CANDIDATES);
    assert_int_equal(out[2].candidates[0].id, IDS - 1);
    assert_int_equal(out[2].candidates[1].id, 0);
}

/* A kernel that keeps a short list for each lane or block loses candidates that crowd into one. */
static void select_crowded_candidates(void **state)
{
    const int steps[] = {1, 8, 32, 256, 1024};
    const chooser choice = make_chooser(state, STENO_COUNT(steps), WHISPER_IDS);
    for (int row = 0; row < choice.rows; row++) {
        choice.rules[row].candidates = STENO_MAX_CANDIDATES;
        for (int i = 0; i < 40; i++)
            logits_of(&choice, row)[7 + i * steps[row]] = 15 + rig_noise(choice.rig);
    }
    check(&choice);
}

static void select_ties(void **state)
{
    chooser choice = make_chooser(state, 3, IDS);
    set_logits(&choice, 0, 0, IDS, 1.5);
    choice.rules[0].candidates = STENO_MAX_CANDIDATES;
    for (int id = 990; id > 0; id -= 131)
        logits_of(&choice, 1)[id] = 12;
    set_logits(&choice, 2, 0, IDS, -1);
    logits_of(&choice, 2)[700] = 0.0;
    logits_of(&choice, 2)[300] = -0.0;
    boost(&choice, 2, 500, 1);
    const steno_selection *out = check(&choice);
    assert_int_equal(out[0].candidates[32].id, 32);
    assert_int_equal(out[1].candidates[0].id, 73);
    assert_int_equal(out[2].candidates[0].id, 300);
}

static void select_bans_and_mask(void **state)
{
    const chooser choice = make_chooser(state, 3, IDS);
    const steno_id_range bans[STENO_SELECT_BANS] = {{0, 101}, {333, 334}, {90, 257}, {900, IDS}};
    for (int i = 0; i < STENO_SELECT_BANS; i++) {
        choice.rules[0].bans[i] = choice.rules[2].bans[i] = bans[i];
        for (int edge = -1; edge <= 0; edge++) { /* the ids on both sides of each end */
            logits_of(&choice, 0)[STENO_MAX(bans[i].first + edge, 0)] = 15 + i;
            logits_of(&choice, 0)[STENO_MIN(bans[i].end + edge, IDS - 1)] = 15.5 + i;
        }
    }
    choice.rules[1].use_mask = choice.rules[2].use_mask = 1;
    choice.rules[1].candidates = choice.rules[2].candidates = STENO_MAX_CANDIDATES;
    check(&choice);
}

static void select_boosts(void **state)
{
    chooser choice = make_chooser(state, 4, IDS);
    logits_of(&choice, 0)[500] = 30;
    boost(&choice, 0, 0, 25);
    boost(&choice, 0, 500, -INFINITY);
    boost(&choice, 0, IDS - 1, 22);
    for (int id = 1; id < IDS; id += 2)
        boost(&choice, 2, id, (float)(2 * rig_noise(choice.rig)));
    boost(&choice, 3, 40, 50); /* a boost lifts no ban */
    choice.rules[3].bans[0] = (steno_id_range){40, 41};
    const steno_selection *out = check(&choice);
    assert_int_not_equal(out[0].candidates[0].id, 500);
    assert_int_not_equal(out[3].candidates[0].id, 40);
}

static void select_probe_before_rules(void **state)
{
    chooser choice = make_chooser(state, 3, IDS);
    choice.rules[0].probe = 0;
    choice.rules[1].probe = IDS - 1;
    choice.rules[1].use_mask = 1;
    choice.rules[1].bans[0] = (steno_id_range){500, IDS};
    choice.rules[2].probe = 77;
    choice.rules[2].temperature = 0.5F;
    boost(&choice, 2, 77, 9);
    assert_true(check(&choice)[1].probe_probability > 0);
}

static void select_mass_rule(void **state)
{
    enum { FIRST = IDS - 100, TEXT = 17 };
    chooser choice = make_chooser(state, 7, IDS);
    for (int row = 0; row < choice.rows; row++) {
        set_logits(&choice, row, FIRST, IDS, 10); /* together, 14.605 */
        logits_of(&choice, row)[TEXT] = row % 2 ? 14.7 : 14.5;
        choice.rules[row].mass_first = FIRST;
    }
    choice.rules[2].bans[0] = (steno_id_range){FIRST, FIRST + 50}; /* banned ids add no mass */
    choice.rules[3].bans[0] = (steno_id_range){TEXT, TEXT + 1};    /* and are no rivals */
    choice.rules[4].bans[0] = (steno_id_range){FIRST, IDS};
    boost(&choice, 5, IDS - 1, 4);
    choice.rules[6].temperature = 5;
    const steno_selection *out = check(&choice);
    const int winners[] = {FIRST, TEXT, TEXT, FIRST, TEXT, IDS - 1};
    for (size_t row = 0; row < STENO_COUNT(winners); row++)
        assert_int_equal(out[row].candidates[0].id, winners[row]);
    assert_true(out[6].candidates[0].id >= FIRST);
}

static void select_too_few_ids(void **state)
{
    const chooser choice = make_chooser(state, 4, IDS);
    for (int row = 0; row < choice.rows; row++) {
        choice.rules[row].bans[0] = (steno_id_range){0, 600};
        choice.rules[row].bans[1] = (steno_id_range){row < 2 ? 603 : 600, IDS};
        choice.rules[row].temperature = (float)(row % 2);
    }
    const steno_selection *out = check(&choice);
    const int counts[] = {3, 1, 0, 0};
    for (size_t row = 0; row < STENO_COUNT(counts); row++)
        assert_int_equal(out[row].count, counts[row]);
}

static void select_tiny_vocabulary(void **state)
{
    const chooser choice = make_chooser(state, 1, 3);
    assert_int_equal(check(&choice)[0].count, 3);
}

static void select_logits_not_finite(void **state)
{
    const chooser choice = make_chooser(state, 6, IDS);
    logits_of(&choice, 0)[IDS - 1] = NAN;
    logits_of(&choice, 1)[0] = INFINITY;
    logits_of(&choice, 2)[512] = -INFINITY;
    logits_of(&choice, 3)[40] = NAN;
    choice.rules[3].bans[0] = (steno_id_range){0, 100};
    logits_of(&choice, 4)[41] = NAN;
    choice.rules[4].temperature = 1;
    const steno_selection *out = check(&choice);
    for (int row = 0; row < choice.rows; row++)
        assert_int_equal(out[row].count, row < 5 ? 0 : 5);
}

static void select_seeded_draws(void **state)
{
    const chooser choice = make_chooser(state, 40, IDS);
    for (int row = 0; row < choice.rows; row++) {
        choice.rules[row].temperature = 0.2F * (float)(1 + row % 5);
        choice.rules[row].seed = steno_random_next(&choice.rig->random);
        choice.rules[row].use_mask = row % 2;
    }
    check(&choice);
}

static void select_whisper_vocabulary(void **state)
{
    chooser choice = make_chooser(state, 6, WHISPER_IDS);
    for (int row = 0; row < choice.rows; row++) {
        choice.rules[row] = (steno_select_rule){
            .probe = WHISPER_FIRST_TIME - 2,
            .use_mask = 1,
            .bans = {{50258, WHISPER_FIRST_TIME}, {WHISPER_FIRST_TIME, WHISPER_FIRST_TIME + 250 * row}},
            .mass_first = WHISPER_FIRST_TIME,
            .candidates = 6,
            .temperature = row < 4 ? 0 : 0.8F,
            .seed = (uint32_t)row};
        boost(&choice, row, 220, -INFINITY);
        boost(&choice, row, 50257, (float)(20 * (row % 2)));
    }
    check(&choice);
}

static const struct CMUnitTest tests[] = {
    cmocka_unit_test(select_likeliest),
    cmocka_unit_test(select_crowded_candidates),
    cmocka_unit_test(select_ties),
    cmocka_unit_test(select_bans_and_mask),
    cmocka_unit_test(select_boosts),
    cmocka_unit_test(select_probe_before_rules),
    cmocka_unit_test(select_mass_rule),
    cmocka_unit_test(select_too_few_ids),
    cmocka_unit_test(select_tiny_vocabulary),
    cmocka_unit_test(select_logits_not_finite),
    cmocka_unit_test(select_seeded_draws),
    cmocka_unit_test(select_whisper_vocabulary),
};

const conformance_cases conformance_select_cases = {tests, STENO_COUNT(tests)};
