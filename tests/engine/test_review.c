/* Cutting and reviewing, on tapes with made-up speech marks and made-up decodings. */
#include "support/support.h"

#include "base/random.h"
#include "engine/review.h"

#include <math.h>
#include <stdlib.h>

typedef struct seconds {
    double start, end;
} seconds;

static steno_tape tape_of(double length, const seconds *speech, size_t count)
{
    steno_tape tape = {0};
    assert_true(STENO_ARRAY_RESERVE(&tape.samples, (size_t)STENO_SAMPLES(length)));
    tape.samples.count = (size_t)STENO_SAMPLES(length);
    for (int64_t at = 0; at + STENO_CHUNK <= STENO_SAMPLES(length); at += STENO_CHUNK) {
        steno_chunk chunk = {0};
        for (size_t i = 0; i < count; i++)
            if (STENO_SECONDS(at) >= speech[i].start && STENO_SECONDS(at) < speech[i].end)
                chunk = (steno_chunk){.power = 0.01F, .is_speech = true};
        assert_true(STENO_ARRAY_PUSH(&tape.chunks, chunk));
    }
    return tape;
}

#define TAPE(length, ...) tape_of(length, (seconds[]){__VA_ARGS__}, STENO_COUNT(((seconds[]){__VA_ARGS__})))

static void assert_span(steno_span span, double start, double end)
{
    if (fabs(STENO_SECONDS(span.start) - start) > 0.04 || fabs(STENO_SECONDS(span.end) - end) > 0.04)
        fail_msg("%.2f to %.2f is not %.2f to %.2f", STENO_SECONDS(span.start), STENO_SECONDS(span.end),
                 start, end);
}

static steno_cutting cutting;

static void cut_with(int window_ms, int pad_ms, int silence_ms)
{
    cutting = steno_cutting_for(&(steno_stream_options){
        .max_window_ms = window_ms, .vad_pad_ms = pad_ms, .vad_min_silence_ms = silence_ms});
}

static void cut_as_usual(void)
{
    cut_with(30000, 300, 0);
}

static steno_cut cut_from(const steno_tape *tape, int64_t start)
{
    return steno_cut_at_pauses(&cutting, tape, (steno_span){start, steno_tape_end(tape)}, true);
}

/* ---- Cutting --------------------------------------------------------------------------------------- */

static void a_long_pause_ends_a_window_and_is_skipped(void **state)
{
    (void)state;
    steno_tape tape = TAPE(40, {5, 8}, {9, 12}, {25, 27}, {33, 33.05});
    const struct {
        enum steno_cut_kind kind;
        double end;
    } expected[] = {{STENO_CUT_SKIP, 4.7},    {STENO_CUT_CLOSED, 12.3}, {STENO_CUT_SKIP, 24.7},
                    {STENO_CUT_CLOSED, 27.3}, {STENO_CUT_SKIP, 32.72},  {STENO_CUT_SKIP, 33.36},
                    {STENO_CUT_SKIP, 40}};
    steno_cut cut = {0};
    for (size_t i = 0; i < STENO_COUNT(expected); i++) {
        const int64_t start = cut.span.end;
        cut = cut_from(&tape, start);
        assert_int_equal(cut.kind, expected[i].kind);
        assert_span(cut.span, STENO_SECONDS(start), expected[i].end);
    }
    steno_tape_free(&tape);
}

static void a_full_window_ends_in_a_clear_pause(void **state)
{
    (void)state;
    steno_tape tape = TAPE(60, {0, 5}, {6, 24}, {24.8, 28.5}, {28.65, 60});
    const steno_cut cut = cut_from(&tape, 0);
    assert_int_equal(cut.kind, STENO_CUT_CLOSED);
    assert_span(cut.span, 0, 24.3);
    steno_tape_free(&tape);
}

static void unbroken_speech_is_cut_open_unless_it_dips(void **state)
{
    (void)state;
    steno_tape tape = TAPE(60, {0, 60});
    for (size_t i = 850; i < 855; i++)
        tape.chunks.items[i].power /= 4;
    steno_cut cut = cut_from(&tape, 0);
    assert_int_equal(cut.kind, STENO_CUT_OPEN);
    assert_span(cut.span, 0, 30);
    for (size_t i = 850; i < 855; i++)
        tape.chunks.items[i].power /= 100;
    cut = cut_from(&tape, 0);
    assert_int_equal(cut.kind, STENO_CUT_CLOSED);
    assert_span(cut.span, 0, 27.28);
    steno_tape_free(&tape);
}

/* Lets more of the tape be `known` until there is a cut. */
static steno_cut cut_as_it_arrives(const steno_tape *tape, int64_t cursor, int64_t *known,
                                   steno_random *random)
{
    for (;;) {
        if (*known > cursor) {
            const steno_cut cut = steno_cut_at_pauses(&cutting, tape, (steno_span){cursor, *known},
                                                      *known == steno_tape_end(tape));
            if (cut.kind != STENO_CUT_NOT_YET)
                return cut;
        }
        const int64_t more = steno_random_int(random, 1, 40000);
        *known = STENO_MIN(*known + more, steno_tape_end(tape));
    }
}

static void cuts_cover_all_speech_and_do_not_depend_on_arrival(void **state)
{
    (void)state;
    for (uint32_t seed = 0; seed < 40; seed++) {
        steno_random random = {.seed = seed};
        if (seed >= 20) {
            const int window =
                seed % 4 == 0 ? 30000 : steno_random_int(&random, 1000, seed % 2 ? 3000 : 30000);
            const int pad = steno_random_int(&random, 0, seed % 3 ? 400 : 9000);
            cut_with(window, pad, steno_random_int(&random, 0, seed % 5 ? 500 : 60000));
        }
        seconds speech[60];
        double at = 0;
        for (size_t i = 0; i < STENO_COUNT(speech); i++) {
            speech[i].start = at + powf(steno_random_float(&random, 0, 1), 6) * 70;
            speech[i].end = at = speech[i].start + 0.25 + powf(steno_random_float(&random, 0, 1), 3) * 45;
        }
        steno_tape tape = tape_of(at + seed % 2, speech, STENO_COUNT(speech));
        int64_t known = 0;
        bool ended_in_speech = false;
        for (int64_t cursor = 0; cursor < steno_tape_end(&tape);) {
            const steno_cut whole = cut_from(&tape, cursor);
            const steno_cut early = cut_as_it_arrives(&tape, cursor, &known, &random);
            assert_true(early.kind == whole.kind && early.span.end == whole.span.end);
            assert_true(whole.span.start == cursor && whole.span.end > cursor);
            assert_true(steno_span_length(whole.span) <= cutting.window || whole.kind == STENO_CUT_SKIP);
            /* After an open cut, the next window really starts where the text leaves off. A short window may
             * have to end in speech, and leave less than a syllable. */
            assert_true(whole.kind != STENO_CUT_SKIP || ended_in_speech ||
                        steno_tape_count_speech(&tape, whole.span) == 0);
            ended_in_speech =
                whole.kind == STENO_CUT_OPEN || (cutting.window < STENO_WINDOW_SAMPLES &&
                                                 steno_tape_chunk_at(&tape, whole.span.end).is_speech);
            cursor = whole.span.end;
        }
        steno_tape_free(&tape);
    }
    cut_as_usual();
}

/* ---- Reviewing ------------------------------------------------------------------------------------- */

typedef struct trial {
    steno_tape tape;
    steno_decoding decoding;
    steno_review review;
} trial;

static void begin(trial *t, steno_tape tape, enum steno_cut_kind kind, bool may_retry)
{
    *t = (trial){.tape = tape, .decoding = {.consumed = tape.samples.count}};
    t->review = (steno_review){
        .tape = &t->tape, .cut = {kind, {0, steno_tape_end(&tape)}}, .has_vad = true, .may_retry = may_retry};
}

static void say(trial *t, double start, double end, const char *text, size_t tokens)
{
    const steno_segment segment = {.start = start, .end = end, .text = text, .token_count = tokens};
    assert_true(STENO_ARRAY_PUSH(&t->decoding.segments, segment));
    assert_true(STENO_ARRAY_PUSH(&t->decoding.claims, ((steno_claim){start, end})));
}

static void end_trial(trial *t)
{
    free(t->review.findings.items);
    steno_decoding_free(&t->decoding);
    steno_tape_free(&t->tape);
}

typedef struct expectation {
    enum steno_finding_kind kind;
    double start, end;
} expectation;

static void expect_findings(trial *t, const expectation *expected, size_t count)
{
    assert_true(steno_review_window(&t->review, &t->decoding));
    assert_int_equal(t->review.findings.count, count);
    for (size_t i = 0; i < count; i++) {
        assert_int_equal(t->review.findings.items[i].kind, expected[i].kind);
        assert_span(t->review.findings.items[i].span, expected[i].start, expected[i].end);
    }
    end_trial(t);
}

#define EXPECT(t, ...)                                                                                       \
    expect_findings(t, (expectation[]){__VA_ARGS__}, STENO_COUNT(((expectation[]){__VA_ARGS__})))

static void segments_are_trimmed_to_their_speech(void **state)
{
    (void)state;
    trial t;
    begin(&t, TAPE(10, {0.3, 4}, {6, 9.7}), STENO_CUT_CLOSED, true);
    say(&t, 0, 4.1, "a", 12);
    say(&t, 4.1, 14, "b", 12);
    say(&t, 14, 16, "thanks for watching", 4);
    EXPECT(&t, {STENO_FOUND_SEGMENT, 0.22, 4}, {STENO_FOUND_SEGMENT, 5.92, 9.7});
}

static void skipped_speech_is_tried_again_and_then_reported(void **state)
{
    (void)state;
    for (int may_retry = 0; may_retry < 2; may_retry++) {
        trial t;
        begin(&t, TAPE(20, {0, 4}, {6, 12}, {14, 20}), STENO_CUT_CLOSED, may_retry);
        say(&t, 0, 4, "a", 12);
        say(&t, 14, 20, "c", 12);
        EXPECT(&t, {STENO_FOUND_SEGMENT, 0, 4}, {may_retry ? STENO_FOUND_RETRY : STENO_FOUND_LOSS, 5.7, 12.3},
               {STENO_FOUND_SEGMENT, 14, 20});
    }
}

static void a_gap_between_doubtful_times_has_the_window_redone(void **state)
{
    (void)state;
    trial t;
    begin(&t, TAPE(20, {0, 8}, {9, 20}), STENO_CUT_CLOSED, true);
    t.review.doubts_times = true;
    say(&t, 0, 14, "the last words, too early", 50);
    EXPECT(&t, {STENO_FOUND_REMAINDER, 0, 8.3}, {STENO_FOUND_REMAINDER, 8.3, 20});
    assert_true(t.review.spoils_history);
}

static void a_wordless_window_is_tried_again_in_halves(void **state)
{
    (void)state;
    trial t;
    begin(&t, TAPE(20, {0, 8}, {9, 20}), STENO_CUT_CLOSED, true);
    EXPECT(&t, {STENO_FOUND_RETRY, 0, 8.3}, {STENO_FOUND_RETRY, 8.3, 20});
}

static void a_few_words_for_much_speech_are_tried_again(void **state)
{
    (void)state;
    trial t;
    begin(&t, TAPE(20, {0, 4}, {5, 20}), STENO_CUT_CLOSED, true);
    say(&t, 0, 4, "a", 12);
    say(&t, 4, 20, "and so on", 3);
    EXPECT(&t, {STENO_FOUND_SEGMENT, 0, 4}, {STENO_FOUND_RETRY, 4.72, 20});
}

static void words_for_bursts_of_music_are_not_believed(void **state)
{
    (void)state;
    for (int doubts = 0; doubts < 2; doubts++) {
        trial t;
        begin(&t, TAPE(4, {0.32, 0.6}, {3.2, 3.7}), STENO_CUT_CLOSED, true);
        say(&t, 0, 4, "Thank you.", 3);
        t.decoding.segments.items[0].no_speech_prob = doubts ? 0.9F : 0.4F;
        EXPECT(&t, doubts ? (expectation){STENO_FOUND_LOSS, 0, 4}
                          : (expectation){STENO_FOUND_SEGMENT, 0.22, 3.7});
    }
}

static void a_loop_is_never_reported(void **state)
{
    (void)state;
    for (int may_retry = 0; may_retry < 2; may_retry++) {
        trial t;
        begin(&t, TAPE(20, {0, 8}, {9, 20}), STENO_CUT_CLOSED, may_retry);
        t.decoding.looped = t.decoding.ran_on = true;
        say(&t, 0, 2, "a", 6);
        for (int i = 1; i < 9; i++)
            say(&t, 2 * i, 2 * i + 2, "again", 6);
        if (may_retry)
            EXPECT(&t, {STENO_FOUND_RETRY, 0, 8.3}, {STENO_FOUND_RETRY, 8.3, 20});
        else
            EXPECT(&t, {STENO_FOUND_SEGMENT, 0, 2}, {STENO_FOUND_SEGMENT, 2, 4}, {STENO_FOUND_LOSS, 4, 20});
        assert_true(t.review.spoils_history);
    }
}

static void repetition_that_ends_properly_is_believed_at_last(void **state)
{
    (void)state;
    trial t;
    begin(&t, TAPE(4, {0, 4}), STENO_CUT_CLOSED, false);
    t.decoding.looped = true;
    say(&t, 0, 2, "again", 6);
    say(&t, 2, 4, "again", 6);
    EXPECT(&t, {STENO_FOUND_REPETITION, 0, 4}, {STENO_FOUND_SEGMENT, 0, 2}, {STENO_FOUND_SEGMENT, 2, 4});
}

static void what_the_model_left_over_gets_a_window(void **state)
{
    (void)state;
    trial t;
    begin(&t, TAPE(20, {0, 18}, {19, 19.7}), STENO_CUT_CLOSED, false);
    say(&t, 0, 18.2, "a", 50);
    t.decoding.consumed = STENO_SAMPLES(18.2);
    EXPECT(&t, {STENO_FOUND_SEGMENT, 0, 18}, {STENO_FOUND_REMAINDER, 18.2, 20});
}

static void an_open_cut_leaves_its_last_segment_to_the_next_window(void **state)
{
    (void)state;
    trial t;
    begin(&t, TAPE(28, {0, 28}), STENO_CUT_OPEN, true);
    say(&t, 0, 23, "a", 70);
    say(&t, 23, 28, "half a wo", 15);
    EXPECT(&t, {STENO_FOUND_SEGMENT, 0, 23});
    assert_int_equal(t.review.end, STENO_SAMPLES(23));

    begin(&t, TAPE(30, {0, 30}), STENO_CUT_OPEN, true);
    for (size_t i = 850; i < 855; i++)
        t.tape.chunks.items[i].power /= 4;
    say(&t, 0, 30, "one segment that ends in half a wo", 90);
    EXPECT(&t, {STENO_FOUND_REMAINDER, 0, 27.28});
    assert_span((steno_span){0, t.review.end}, 0, 27.28);
}

static void begin_at_random(trial *t, steno_random *random)
{
    const bool is_open = steno_random_int(random, 0, 3) == 0;
    const double length = is_open ? 30 : steno_random_float(random, 0.3F, 30);
    const double pause = length * steno_random_float(random, 0.1F, 0.9F);
    begin(t, TAPE(length, {0, pause}, {pause + steno_random_float(random, 0, 2), length}),
          is_open ? STENO_CUT_OPEN : STENO_CUT_CLOSED, steno_random_int(random, 0, 1));
    t->review.has_vad = steno_random_int(random, 0, 3) > 0;
    t->review.doubts_times = steno_random_int(random, 0, 1);
    t->decoding.looped = steno_random_int(random, 0, 5) == 0;
    t->decoding.ran_on = steno_random_int(random, 0, 1);
    double at = 0;
    for (int count = steno_random_int(random, 0, 4); count > 0; count--) {
        const double start = at + steno_random_int(random, 0, 1) * 3.0;
        at = start + steno_random_float(random, 0.02F, 12);
        say(t, start, at, "text", (size_t)steno_random_int(random, 1, 40));
    }
    if (at > 0 && at < length && steno_random_int(random, 0, 1))
        t->decoding.consumed = (size_t)STENO_SAMPLES(at);
}

/* Whatever a model says, a stream must come to an end: a remainder is shorter than its window, and only
 * remainders are not counted as tries. */
static void every_review_makes_progress(void **state)
{
    (void)state;
    for (uint32_t seed = 0; seed < 2000; seed++) {
        trial t;
        begin_at_random(&t, &(steno_random){.seed = seed});
        assert_true(steno_review_window(&t.review, &t.decoding));
        assert_in_range(t.review.end, 1, t.review.cut.span.end);
        for (size_t i = 0; i < t.review.findings.count; i++) {
            const steno_finding found = t.review.findings.items[i];
            assert_true(0 <= found.span.start && found.span.start <= found.span.end &&
                        found.span.end <= t.review.cut.span.end);
            if (found.kind == STENO_FOUND_REMAINDER)
                assert_in_range(steno_span_length(found.span), 1, t.review.cut.span.end - 1);
            if (found.kind == STENO_FOUND_RETRY)
                assert_true(t.review.may_retry && steno_span_length(found.span) > 0);
        }
        end_trial(&t);
    }
}

int main(void)
{
    cut_as_usual();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_long_pause_ends_a_window_and_is_skipped),
        cmocka_unit_test(a_full_window_ends_in_a_clear_pause),
        cmocka_unit_test(unbroken_speech_is_cut_open_unless_it_dips),
        cmocka_unit_test(cuts_cover_all_speech_and_do_not_depend_on_arrival),
        cmocka_unit_test(segments_are_trimmed_to_their_speech),
        cmocka_unit_test(skipped_speech_is_tried_again_and_then_reported),
        cmocka_unit_test(a_gap_between_doubtful_times_has_the_window_redone),
        cmocka_unit_test(a_wordless_window_is_tried_again_in_halves),
        cmocka_unit_test(a_few_words_for_much_speech_are_tried_again),
        cmocka_unit_test(words_for_bursts_of_music_are_not_believed),
        cmocka_unit_test(a_loop_is_never_reported),
        cmocka_unit_test(repetition_that_ends_properly_is_believed_at_last),
        cmocka_unit_test(what_the_model_left_over_gets_a_window),
        cmocka_unit_test(an_open_cut_leaves_its_last_segment_to_the_next_window),
        cmocka_unit_test(every_review_makes_progress),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
