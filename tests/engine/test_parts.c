/* What happens to a segment on the timeline: the limit on its length, and its loudest channel. */
#include "support/support.h"

#include "base/random.h"
#include "engine/timeline.h"

#include <stdlib.h>
#include <string.h>

static const steno_token tokens[] = {
    {" Un", 0, 1, 1, 0}, {"believ", 1, 2, 1, 1}, {"able", 2, 3, 1, 2}, {",", 3, 3, 1, 3}, {" it", 4, 5, 1, 4},
    {" is", 5, 6, 1, 5}, {" ", 6, 6, 1, 6},      {"饕", 6, 7, 1, 7},   {"", 7, 8, 1, 8},  {"餮", 8, 9, 1, 9}};
static const steno_word words[] = {
    {" Unbelievable,", 0, 3, 1}, {" it", 4, 5, 1}, {" is", 5, 6, 1}, {" 饕", 6, 8, 1}, {"餮", 8, 9, 1}};
static const int32_t ids[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9};

static void expect_whole(const steno_segment *part)
{
    steno_string by_words = {0}, by_tokens = {0};
    for (size_t i = 0; i < part->word_count; i++)
        steno_string_format(&by_words, "%s", part->words[i].text);
    for (size_t i = 0; i < part->token_count; i++) {
        steno_string_format(&by_tokens, "%s", part->token_details[i].text);
        assert_int_equal(part->token_details[i].id, part->tokens[i]);
    }
    assert_string_equal(by_words.items, part->text);
    assert_string_equal(by_tokens.items, part->text);
    steno_string_free(&by_words);
    steno_string_free(&by_tokens);
}

/* Each part as "start-end:text|", with brackets for the timestamp tokens. */
static void expect_parts(steno_length_limit limit, const char *expected)
{
    const steno_segment segment = {.end = 9,
                                   .text = " Unbelievable, it is 饕餮",
                                   .tokens = ids,
                                   .token_details = tokens,
                                   .token_count = STENO_COUNT(tokens),
                                   .words = words,
                                   .word_count = STENO_COUNT(words),
                                   .opening = &tokens[8],
                                   .closing = &tokens[8]};
    steno_timeline timeline = {.start_time = 10, .limit = limit};
    assert_ok(steno_timeline_add_segment(&timeline, NULL, &segment, &error));
    steno_string found = {0};
    for (const steno_entry *entry = timeline.first; entry; entry = entry->next) {
        const steno_segment *part = &entry->segment;
        expect_whole(part);
        assert_true(part->token_details[0].start == part->start);
        steno_string_format(&found, "%s%g-%g:%s%s|", part->opening ? "[" : "", part->start - 10,
                            part->end - 10, part->text, part->closing ? "]" : "");
    }
    assert_string_equal(found.items, expected);
    steno_string_free(&found);
    steno_timeline_free(&timeline);
}

static void segments_are_split_between_words(void **state)
{
    (void)state;
    expect_parts((steno_length_limit){0, false}, "[0-9: Unbelievable, it is 饕餮]|");
    expect_parts((steno_length_limit){23, false}, "[0-9: Unbelievable, it is 饕餮]|");
    expect_parts((steno_length_limit){22, false}, "[0-8: Unbelievable, it is 饕|8-9:餮]|");
    expect_parts((steno_length_limit){6, false}, "[0-3: Unbelievable,|4-6: it is|6-9: 饕餮]|");
    expect_parts((steno_length_limit){1, false}, "[0-3: Unbelievable,|4-5: it|5-6: is|6-8: 饕|8-9:餮]|");
}

static void or_between_tokens_but_never_within_a_character(void **state)
{
    (void)state;
    expect_parts((steno_length_limit){9, true}, "[0-2: Unbeliev|2-5:able, it|5-9: is 饕餮]|");
    expect_parts((steno_length_limit){1, true},
                 "[0-1: Un|1-2:believ|2-3:able|3-3:,|4-5: it|5-6: is|6-8: 饕|8-9:餮]|");
}

/* For an hour at 1,100 Hz, the second's number chooses the gains of three channels. */
static void the_loudest_channel_is_found_in_flat_memory(void **state)
{
    (void)state;
    enum { RATE = 1100 };
    static const float gains[][3] = {{1, 0.9F, 0}, {0.5F, 0, 0.7F}, {1, 0.95F, 0}, {0, 0, 0}, {0, 0.01F, 0}};
    static const int loudest[] = {1, 3, 0, 0, 2};
    steno_balance balance = {.channels = 3, .sample_rate = RATE};
    steno_timeline timeline = {.balance = &balance};
    steno_random random = {0};
    for (int second = 0; second < 3600; second++) {
        float frames[RATE][3], mixed[RATE];
        for (int i = 0; i < RATE; i++) {
            const float sample = steno_random_float(&random, -1, 1);
            for (int channel = 0; channel < 3; channel++)
                frames[i][channel] = sample * gains[second % 5][channel];
        }
        const int cut = steno_random_int(&random, 0, RATE - 1);
        assert_true(steno_balance_mix(&balance, frames[0], (size_t)cut, mixed));
        assert_true(steno_balance_mix(&balance, frames[cut], (size_t)(RATE - cut), mixed + cut));
        assert_true(mixed[cut] == (frames[cut][0] + frames[cut][1] + frames[cut][2]) / 3);
        const steno_segment segment = {.start = second, .end = second + 1, .text = ""};
        assert_ok(steno_timeline_add_segment(&timeline, NULL, &segment, &error));
        steno_entry *entry = steno_timeline_take(&timeline);
        assert_int_equal(entry->segment.loudest_channel, loudest[second % 5]);
        steno_timeline_give_back(&timeline, entry);
    }
    assert_true(balance.sums.capacity < 4000);
    free(balance.sums.items);
    steno_timeline_free(&timeline);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(segments_are_split_between_words),
        cmocka_unit_test(or_between_tokens_but_never_within_a_character),
        cmocka_unit_test(the_loudest_channel_is_found_in_flat_memory),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
