/* nemo-speech's subtitles. Each expected file is what NeMo-Speech.cpp 0.1.0 makes of the same words. */
#include "support/support.h"

#include "server/nemo_transcript.h"

#include <stdlib.h>
#include <string.h>

/* `words` is each word, its start and its end in milliseconds. */
static void expect_subtitles(double duration, const char *words, const char *expected)
{
    nemo_transcript transcript = {.duration = duration};
    for (const char *at = words; *at;) {
        const size_t size = 1 + strcspn(at + 1, " ");
        char *end;
        nemo_word word = {.text = steno_arena_copy(&transcript.arena, at, size)};
        word.start = strtol(at + size, &end, 10);
        word.end = strtol(end, &end, 10);
        assert_true(word.text && STENO_ARRAY_PUSH(&transcript.words, word));
        at = end;
    }
    steno_string out = {0};
    nemo_append_subtitles(&out, &transcript, OUTPUT_SRT);
    assert_string_equal(out.items, expected);
    steno_string_free(&out);
    free(transcript.words.items);
    steno_arena_free(&transcript.arena);
}

static void a_cue_ends_with_a_sentence_that_can_be_read_or_at_a_pause(void **state)
{
    (void)state;
    expect_subtitles(
        9, "Yes. 0 160 No. 240 400 Ask 480 640 Dr. 720 1200 Ortiz. 1280 1760 Then 1840 2000 wait 2880 3040",
        "1\n00:00:00,000 --> 00:00:01,760\nYes. No. Ask Dr. Ortiz.\n\n"
        "2\n00:00:01,840 --> 00:00:02,674\nThen\n\n"
        "3\n00:00:02,880 --> 00:00:03,714\nwait\n\n");
}

static void a_full_cue_goes_back_to_its_last_clause(void **state)
{
    (void)state;
    expect_subtitles(
        12,
        "When 0 160 the 160 240 morning 240 640 train 640 960 arrived, 960 1520 nobody 1600 1920 "
        "on 1920 2000 the 2000 2080 crowded 2080 2480 platform 2480 3040 recognised 3040 3680 "
        "señora 3680 4080 Lucía 4080 4480 or 4480 4560 her 4560 4720 luggage. 4720 5360",
        "1\n00:00:00,000 --> 00:00:01,600\nWhen the morning train arrived,\n\n"
        "2\n00:00:01,600 --> 00:00:05,360\nnobody on the crowded platform\n"
        "recognised señora Lucía or her luggage.\n\n");
}

static void a_cue_stays_long_enough_to_read_and_at_most_seven_seconds(void **state)
{
    (void)state;
    expect_subtitles(
        4,
        "Well, 0 320 the 320 400 little 400 720 black 720 1040 cat 1040 1280 found 1280 1600 "
        "another 1600 2000 basket 2000 2400",
        "1\n00:00:00,000 --> 00:00:02,667\nWell, the little black\ncat found another basket\n\n");
    expect_subtitles(9.5, "a 0 2000 slow 2400 4400 count 4800 6800 ends 7200 9200",
                     "1\n00:00:00,000 --> 00:00:06,800\na slow count\n\n"
                     "2\n00:00:07,200 --> 00:00:09,200\nends\n\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_cue_ends_with_a_sentence_that_can_be_read_or_at_a_pause),
        cmocka_unit_test(a_full_cue_goes_back_to_its_last_clause),
        cmocka_unit_test(a_cue_stays_long_enough_to_read_and_at_most_seven_seconds),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
