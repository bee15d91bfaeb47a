/* The pure parts of decoding: which tokens may come, beam search, timestamps, and words. */
#include "models/fixtures.h"

#include "models/whisper/rules.h"
#include "models/whisper/slices.h"
#include "models/whisper/warping.h"

enum { END = 50257, ZERO = 50364, VOCABULARY = 51865 };

static whisper_shape shape_of(const char *name)
{
    steno_checkpoint checkpoint;
    whisper_shape shape;
    assert_ok(steno_whisper_imitate(&checkpoint, name, &error));
    assert_ok(steno_whisper_shape_read(&shape, checkpoint.keys, "", &error));
    steno_checkpoint_close(&checkpoint);
    return shape;
}

static void special_tokens_follow_from_the_vocabulary(void **state)
{
    (void)state;
    const whisper_shape english = shape_of("whisper-base.en"), v2 = shape_of("whisper-large-v2");
    const whisper_shape v3 = shape_of("whisper-large-v3-turbo");
    const whisper_special_tokens expected[] = {
        {50256, 50257, 50258, 50357, 50358, 50359, 50360, 50361, 50362, 50363},
        {50257, 50258, 50259, 50358, 50359, 50360, 50361, 50362, 50363, 50364},
        {50257, 50258, 50259, 50359, 50360, 50361, 50362, 50363, 50364, 50365},
    };
    assert_memory_equal(&english.special, &expected[0], sizeof *expected);
    assert_memory_equal(&v2.special, &expected[1], sizeof *expected);
    assert_memory_equal(&v3.special, &expected[2], sizeof *expected);
    assert_true(english.languages == 1 && v2.languages == 99 && v3.languages == 100 && v3.mels == 128);
}

static void alignment_heads_are_found_from_the_shape(void **state)
{
    (void)state;
    const whisper_shape small = shape_of("whisper-small"), distilled = shape_of("distil-large-v3");
    assert_int_equal(small.alignment_head_count, 10);
    assert_true(small.alignment_heads[9].layer == 10 && small.alignment_heads[9].head == 5);
    assert_int_equal(shape_of("whisper-large-v2").alignment_head_count, 23);
    assert_int_equal(distilled.alignment_head_count, 20);
    assert_int_equal(distilled.alignment_heads[0].layer, 1);

    json_t *keys = steno_whisper_shape_keys(&distilled);
    json_object_set_new(keys, "alignment_heads", json_pack("[[ii][ii]]", 1, 3, 25, 6));
    whisper_shape pruned;
    assert_ok(steno_whisper_shape_read(&pruned, keys, "", &error));
    assert_int_equal(pruned.alignment_head_count, 20);
    json_decref(keys);
}

static void the_mask_holds_the_references_tokens(void **state)
{
    (void)state;
    static const int32_t banned[] = {
        1,     2,     7,     8,     9,     10,    14,    25,    26,    27,    28,    29,    31,
        58,    59,    60,    61,    62,    63,    90,    91,    92,    93,    359,   503,   522,
        542,   873,   893,   902,   918,   922,   931,   1350,  1853,  1982,  2460,  2627,  3246,
        3253,  3268,  3536,  3846,  3961,  4183,  4667,  6585,  6647,  7273,  9061,  9383,  10428,
        10929, 11938, 12033, 12331, 12562, 13793, 14157, 14635, 15265, 15618, 16553, 16604, 18362,
        18956, 20075, 21675, 22520, 26130, 26161, 26435, 28279, 29464, 31650, 32302, 32470, 36865,
        42863, 47425, 49870, 50254, 50258, 50358, 50359, 50360, 50361, 50362, 50363,
    };
    uint32_t mask[STENO_DIVIDE_UP(VOCABULARY, 32)] = {0}, expected[STENO_COUNT(mask)] = {0};
    for (size_t i = 0; i < STENO_COUNT(banned); i++)
        expected[banned[i] / 32] |= 1U << banned[i] % 32;
    steno_checkpoint checkpoint;
    steno_bpe *bpe;
    const whisper_shape shape = shape_of("whisper-tiny");
    assert_ok(steno_checkpoint_open(&checkpoint, support_model_path("whisper-tiny"), &error));
    assert_ok(steno_bpe_open(&bpe, &checkpoint.vocabulary, END, &error));
    assert_ok(steno_whisper_fill_mask(mask, &shape, bpe, &error));
    assert_memory_equal(mask, expected, sizeof mask);
    steno_bpe_close(bpe);
    steno_checkpoint_close(&checkpoint);
}

static bool allows(const int32_t *generated, int count, int32_t id)
{
    const whisper_shape shape = {.vocabulary = VOCABULARY,
                                 .special = {.end_of_text = END, .first_timestamp = ZERO}};
    const steno_select_rule rule = steno_whisper_next_token_rule(&shape, generated, count, 100);
    for (int i = 0; i < STENO_SELECT_BANS; i++)
        if (id >= rule.bans[i].first && id < rule.bans[i].end)
            return false;
    return true;
}

static void timestamps_come_in_pairs_and_never_go_back(void **state)
{
    (void)state;
    const int32_t said[] = {ZERO + 5, 400, ZERO + 60, ZERO + 60};
    assert_true(allows(said, 0, ZERO + 50) && !allows(said, 0, ZERO + 51) && !allows(said, 0, END));
    assert_true(allows(said, 1, 400) && !allows(said, 1, ZERO + 900));
    assert_true(allows(said, 2, 400) && allows(said, 2, ZERO + 6) && !allows(said, 2, ZERO + 5));
    assert_true(allows(said, 3, END) && allows(said, 3, ZERO + 60));
    assert_true(!allows(said, 3, 400) && !allows(said, 3, ZERO + 59));
    assert_true(allows(said, 4, 400) && !allows(said, 4, ZERO + 900));
    const int32_t late[] = {ZERO, 400, ZERO + 60, ZERO + 100};
    assert_true(!allows(said, 4, END) && allows(late, 4, END));
}

static void a_beam_that_starts_worse_can_win(void **state)
{
    (void)state;
    const whisper_shape shape = shape_of("whisper-tiny");
    static whisper_beam beams[4];
    static whisper_search search;
    search = (whisper_search){
        .shape = &shape, .width = 2, .step_limit = 9, .beams = beams, .spare_beams = beams + 2};
    steno_whisper_search_start(&search);
    assert_int_equal(search.live, 1);
    steno_whisper_search_step(&search, &(steno_selection){0, 3, {{1, -0.5F}, {2, -1}, {3, -4}}});
    const steno_selection second[] = {{0, 3, {{4, -2}, {5, -2.5F}, {6, -3}}},
                                      {0, 3, {{7, -0.25F}, {8, -5}, {9, -6}}}};
    steno_whisper_search_step(&search, second);
    const steno_selection ends = {0, 3, {{END, -0.25F}, {1, -9}, {2, -9}}};
    steno_whisper_search_step(&search, (steno_selection[]){ends, ends});
    assert_int_equal(search.live, 0);
    assert_true(search.best.length == 2 && search.best.tokens[0] == 2 && search.best.tokens[1] == 7);
    assert_true(search.best.logprob == -1.5F && search.best.ancestors[1] == 1);
}

static whisper_slices slice(const int32_t *tokens, int count)
{
    const whisper_shape shape = {.special = {.end_of_text = END, .first_timestamp = ZERO}};
    whisper_beam beam = {.length = count};
    for (int i = 0; i < count; i++)
        beam.tokens[i] = tokens[i];
    whisper_slices slices;
    steno_whisper_slice(&slices, &shape, &beam, 12.5);
    return slices;
}

static void an_unfinished_segment_is_left_for_the_next_window(void **state)
{
    (void)state;
    const int32_t said[] = {ZERO, 11, ZERO + 100, ZERO + 150, 12, 13, ZERO + 200};
    whisper_slices slices = slice(said, 7);
    assert_true(slices.count == 2 && !slices.is_cut_short && slices.text_count == 3);
    assert_true(slices.items[1].start_time == 3 && slices.items[1].end_time == 4);
    slices = slice(said, 6);
    assert_true(slices.count == 1 && slices.is_cut_short && slices.text_count == 1);
    slices = slice(said, 2);
    assert_true(slices.count == 1 && !slices.is_cut_short && slices.items[0].end_time == 12.5);
}

static void warping_follows_the_attention(void **state)
{
    (void)state;
    enum { ROWS = 4, POSITIONS = 60 };
    const int edges[ROWS + 1] = {0, 10, 25, 48, POSITIONS};
    float scores[ROWS][POSITIONS];
    for (int row = 0; row < ROWS; row++)
        for (int at = 0; at < POSITIONS; at++)
            scores[row][at] = at >= edges[row] && at < edges[row + 1] ? 5.0F : 0;
    int starts[ROWS];
    assert_ok(
        steno_whisper_warp((whisper_attention){scores[0], 1, ROWS, POSITIONS}, 0, ROWS, starts, &error));
    assert_memory_equal(starts, edges, sizeof starts);
    assert_ok(steno_whisper_warp((whisper_attention){scores[0], 1, ROWS, 1}, 0, ROWS, starts, &error));
    assert_memory_equal(starts, (int[ROWS]){0}, sizeof starts);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(special_tokens_follow_from_the_vocabulary),
        cmocka_unit_test(alignment_heads_are_found_from_the_shape),
        cmocka_unit_test(the_mask_holds_the_references_tokens),
        cmocka_unit_test(timestamps_come_in_pairs_and_never_go_back),
        cmocka_unit_test(a_beam_that_starts_worse_can_win),
        cmocka_unit_test(an_unfinished_segment_is_left_for_the_next_window),
        cmocka_unit_test(warping_follows_the_attention),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
