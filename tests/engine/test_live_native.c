/* Live streams of a model that streams natively, on a family whose input can be seen and whose faults can be
 * chosen. */
#include "engine/parrot.h"
#include "engine/talk.h"

#include "base/thread.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static steno_samples hello; /* two sentences */
static const size_t sentence = TALK_SAMPLES(1.6);

static int set_up(void **state)
{
    hello = talk_read_speech(support_source_path("samples/hello.wav"));
    *state = parrot_open(1);
    return 0;
}

static int tear_down(void **state)
{
    steno_model_close(*state);
    free(hello.items);
    return 0;
}

static bool is_whole_sentence(const talk_utterance *utterance)
{
    const char *text = utterance->text;
    return text[0] == ' ' && text[strlen(text) - 1] == '.' && !strstr(text, PARROT_RESCUE);
}

/* A sentence, a pause, and the sentence again. */
static talk *say_twice(steno_model *model, steno_stream_options options, int64_t pause, float level)
{
    talk *caller = talk_open(model, options);
    talk_say(caller, hello.items, sentence);
    talk_pause(caller, pause, level);
    talk_say(caller, hello.items, sentence);
    talk_pause(caller, TALK_SAMPLES(2), 0);
    talk_finish(caller);
    return caller;
}

/* ---- Silence --------------------------------------------------------------------------------------- */

static void the_model_hears_the_same_after_any_silence(void **state)
{
    static float first[PARROT_MEMORY];
    const int64_t pauses[] = {TALK_SAMPLES(15), TALK_SAMPLES(15) + 1, TALK_SAMPLES(15) + 511,
                              TALK_SAMPLES(61) + 777, TALK_LONG_SILENCE + 159};
    for (int is_noisy = 0; is_noisy < 2; is_noisy++) {
        char text[sizeof((talk_utterance *)NULL)->text];
        size_t count = 0;
        for (size_t i = 0; i < STENO_COUNT(pauses); i++) {
            parrot.fed = 0;
            talk *caller = say_twice(*state, talk_options(), pauses[i], is_noisy ? TALK_FAINT : 0);
            const talk_utterance *second = &caller->utterances[1];
            if (i == 0) {
                count = parrot.heard_count;
                memcpy(first, parrot.heard, sizeof first);
                memcpy(text, second->text, sizeof text);
            }
            assert_true(parrot.heard_count == count && count > sentence + TALK_SAMPLES(2));
            assert_memory_equal(parrot.heard, first, count * sizeof *first);
            assert_true(caller->count == 2 && is_whole_sentence(second) && parrot.fed < TALK_SAMPLES(10));
            assert_string_equal(second->text, text);
            assert_true(fabs(second->start - (double)(pauses[i] + (int64_t)sentence) / TALK_SECOND) < 0.15);
            free(caller);
        }
    }
}

static void speech_after_any_pause_comes_out_with_endpoints_or_without(void **state)
{
    const double pauses[] = {0, 0.5, 1.5, 2.9, 3.1, 3.3, 3.7, 20};
    for (size_t i = 0; i < 2 * STENO_COUNT(pauses); i++) {
        steno_stream_options options = talk_options();
        options.endpoint_ms = i % 2 ? 0 : 800;
        const double pause = pauses[i / 2];
        talk *caller = say_twice(*state, options, TALK_SAMPLES(pause), 0);
        const talk_utterance *last = &caller->utterances[caller->count - 1];
        assert_int_equal(caller->count, options.endpoint_ms && pause > 1 ? 2 : 1);
        assert_int_equal(last->cause, options.endpoint_ms ? STENO_ENDPOINT_PAUSE : STENO_ENDPOINT_FLUSH);
        assert_true(is_whole_sentence(last) && last->deltas >= 8 * (3 - caller->count) && last->partials > 0);
        assert_int_equal(caller->losses + parrot.windows, 0);
        free(caller);
    }
}

static void steady_streaming_allocates_nothing(void **state)
{
    talk *caller = talk_open(*state, talk_options());
    assert_true(talk_allocations > 0);
    caller->write_size = TALK_SAMPLES(0.16);
    caller->is_paced = true;
    talk_allocations = 0;
    for (int round = 0; round < 12; round++) {
        talk_say(caller, hello.items, hello.count);
        talk_pause(caller, TALK_SAMPLES(round < 6 ? 0 : (round - 5) * 1.1), TALK_FAINT);
    }
    assert_int_equal(talk_allocations, 0);
    assert_true(caller->count >= 6);
    talk_finish(caller);
    free(caller);
}

/* ---- Endpoints ------------------------------------------------------------------------------------- */

static talk *converse(steno_model *model, steno_stream_options options, size_t write_size, bool is_paced)
{
    talk *caller = talk_open(model, options);
    caller->write_size = write_size;
    caller->is_paced = is_paced;
    for (int round = 0; round < 4; round++) {
        talk_say(caller, hello.items, hello.count - (size_t)round * 4321);
        if (round == 1)
            assert_ok(steno_stream_flush(caller->stream, &error));
        else
            talk_pause(caller, TALK_SAMPLES(1.1 + 1.3 * round), TALK_FAINT);
    }
    talk_finish(caller);
    return caller;
}

static void events_do_not_depend_on_how_the_audio_comes(void **state)
{
    const size_t sizes[] = {TALK_SAMPLES(60), 37, 512, 2560, 7919};
    for (int is_faulty = 0; is_faulty < 2; is_faulty++) {
        parrot.blank_from = 20;
        parrot.blank_until = is_faulty ? INT32_MAX : 0;
        uint32_t expected = 0;
        for (size_t i = 0; i < STENO_COUNT(sizes); i++) {
            talk *caller = converse(*state, talk_options(), sizes[i], i % 2);
            expected = i == 0 ? caller->fingerprint : expected;
            assert_true(caller->count == 4 && caller->fingerprint == expected);
            free(caller);
        }
        assert_int_equal(parrot.windows > 0, is_faulty);
    }
}

static void endpoints_do_not_change_the_words(void **state)
{
    const int endpoints_ms[] = {0, 200, 800, 2500}, chunks_ms[] = {0, 80, 1120};
    steno_string expected = {0};
    for (size_t i = 0; i < STENO_COUNT(endpoints_ms) * STENO_COUNT(chunks_ms); i++) {
        steno_stream_options options = talk_options();
        options.endpoint_ms = endpoints_ms[i % STENO_COUNT(endpoints_ms)];
        options.chunk_ms = chunks_ms[i / STENO_COUNT(endpoints_ms)];
        talk *caller = say_twice(*state, options, TALK_SAMPLES(1.5), 0);
        steno_string text = {0};
        for (int u = 0; u < caller->count; u++)
            steno_string_format(i == 0 ? &expected : &text, "%s", caller->utterances[u].text);
        assert_true(i == 0 || (text.items && expected.items && strcmp(text.items, expected.items) == 0));
        steno_string_free(&text);
        free(caller);
    }
    steno_string_free(&expected);
}

static void an_endpoint_needs_acoustic_silence(void **state)
{
    parrot.blank_from = 30;
    parrot.blank_until = 45;
    talk *caller = talk_open(*state, talk_options());
    talk_say(caller, hello.items, hello.count);
    talk_pause(caller, TALK_SAMPLES(2), 0);
    talk_finish(caller);
    const double silence = caller->utterances[0].end - (double)hello.count / TALK_SECOND;
    assert_true(caller->count == 1 && silence > 0.7 && silence < 1);
    free(caller);
}

static void late_marks_stay_with_their_utterance(void **state)
{
    /* The endpoint is 10 frames into the pause. The last mark is too late for it. */
    const int delays[] = {8, 14, 19, 30};
    for (size_t i = 0; i < STENO_COUNT(delays); i++) {
        parrot.mark_delay = delays[i];
        talk *caller = say_twice(*state, talk_options(), TALK_SAMPLES(2.8), 0);
        assert_int_equal(caller->count, 2);
        assert_int_equal(is_whole_sentence(&caller->utterances[0]), delays[i] < 30);
        assert_string_equal(caller->utterances[0].language, delays[i] < 30 ? "en" : "");
        assert_int_equal(caller->utterances[1].text[0], ' ');
        free(caller);
    }
}

static void a_monologue_is_cut_between_words(void **state)
{
    for (int has_breaths = 0; has_breaths < 2; has_breaths++) {
        talk *caller = talk_open(*state, talk_options());
        while (caller->written < 65) {
            talk_say(caller, hello.items + TALK_SAMPLES(2.5), TALK_SAMPLES(3));
            talk_pause(caller, has_breaths ? TALK_SAMPLES(0.7) : 0, 0);
        }
        talk_finish(caller);
        assert_true(caller->count >= 3 && caller->losses + parrot.windows == 0);
        for (int i = 0; i < caller->count - 1; i++) {
            const talk_utterance *utterance = &caller->utterances[i];
            const double length = utterance->end - utterance->start;
            assert_true(utterance->cause == STENO_ENDPOINT_LENGTH && utterance[1].text[0] == ' ');
            assert_true(length >= 20 && length < (has_breaths ? 25 : 29.1));
        }
        free(caller);
    }
}

static void a_flush_ends_the_utterance_at_once(void **state)
{
    parrot.mark_delay = 6;
    talk *caller = talk_open(*state, talk_options());
    const size_t counts[] = {sentence, 0, TALK_SAMPLES(0.3), sentence};
    for (int i = 0; i < (int)STENO_COUNT(counts); i++) {
        talk_say(caller, hello.items, counts[i]);
        assert_ok(steno_stream_flush(caller->stream, &error));
        talk_await(caller, STENO_EVENT_ENDPOINT);
        const talk_utterance *utterance = &caller->utterances[i];
        assert_true(utterance->cause == STENO_ENDPOINT_FLUSH &&
                    fabs(utterance->end - caller->written) < 1e-6);
        assert_true(counts[i] ? is_whole_sentence(utterance) : !*utterance->text);
    }
    assert_string_equal(caller->utterances[3].text, caller->utterances[0].text);
    talk_finish(caller);
    assert_int_equal(caller->count, 4);
    free(caller);
}

static void no_audio_gives_only_the_end(void **state)
{
    for (int seconds = 0; seconds < 10; seconds += 5) {
        talk *caller = talk_open(*state, talk_options());
        talk_pause(caller, TALK_SAMPLES(seconds), TALK_FAINT);
        talk_finish(caller);
        assert_true(caller->count == 0 && parrot.fed == 0);
        free(caller);
    }
}

/* ---- Speech without words -------------------------------------------------------------------------- */

static void an_utterance_without_words_is_decoded_again(void **state)
{
    parrot.locks_in_silence = true;
    talk *caller = talk_open(*state, talk_options());
    for (int i = 0; i < 3; i++) {
        talk_say(caller, hello.items, sentence);
        talk_pause(caller, TALK_SAMPLES(1.5), 0);
    }
    talk_finish(caller);
    assert_true(caller->count == 3 && caller->losses == 0 && is_whole_sentence(&caller->utterances[0]));
    assert_string_equal(caller->utterances[1].text, PARROT_RESCUE);
    assert_true(is_whole_sentence(&caller->utterances[2])); /* the stream has started afresh */
    free(caller);
}

static void speech_that_cannot_be_rescued_gets_a_warning(void **state)
{
    parrot.locks_in_silence = true;
    for (int fallback = 0; fallback < 2; fallback++) {
        steno_stream_options options = talk_options();
        options.fallback = parrot.windows_are_blank = fallback;
        talk *caller = say_twice(*state, options, TALK_SAMPLES(2), 0);
        assert_true(caller->count == 2 && !*caller->utterances[1].text && caller->losses == 1);
        assert_true(fabs(caller->lost_from - 3.5) < 0.4 && fabs(caller->lost_until - 5.3) < 0.4);
        assert_int_equal(parrot.windows, fallback ? 2 : 0);
        free(caller);
    }
}

static void a_gap_in_an_utterance_is_filled_in_its_place(void **state)
{
    /* The model comes back by itself; or has to be started afresh. */
    const int ends[] = {65, INT32_MAX};
    for (size_t i = 0; i < STENO_COUNT(ends); i++) {
        parrot.blank_from = 30;
        parrot.blank_until = ends[i];
        parrot.resets = 0;
        talk *caller = talk_open(*state, talk_options());
        talk_say(caller, hello.items, hello.count);
        talk_say(caller, hello.items, sentence);
        talk_finish(caller);
        const talk_utterance *utterance = &caller->utterances[0];
        const char *rescue = strstr(utterance->text, PARROT_RESCUE " ");
        assert_true(caller->count == 1 && utterance->segments == 3 && rescue && rescue > utterance->text);
        assert_int_equal(parrot.resets, 1 + i);
        free(caller);
    }
}

static void soft_speech_wakes_the_model(void **state)
{
    for (size_t i = 0; i < hello.count; i++)
        hello.items[i] *= 0.004F;
    talk *caller = say_twice(*state, talk_options(), TALK_SAMPLES(10), 0);
    assert_true(caller->count == 2 && parrot.resets >= 2 && parrot.fed > 2 * (int64_t)sentence);
    assert_true(is_whole_sentence(&caller->utterances[0]) && is_whole_sentence(&caller->utterances[1]));
    free(caller);
}

/* ---- Company --------------------------------------------------------------------------------------- */

static void live_work_takes_the_place_of_a_file(void **state)
{
    parrot.holds_files = parrot.locks_in_silence = true;
    steno_stream *file;
    assert_ok(steno_stream_open(&file, *state, NULL, &error));
    assert_ok(steno_stream_write(file, hello.items, hello.count, &error));
    assert_ok(steno_stream_finish(file, &error));
    while (parrot.admissions == 0)
        steno_thread_yield();
    talk *caller = say_twice(*state, talk_options(), TALK_SAMPLES(2), 0);
    assert_string_equal(caller->utterances[1].text, PARROT_RESCUE);
    while (parrot.admissions == 1) /* the live result does not wait for the file to be let in again */
        steno_thread_yield();
    assert_int_equal(parrot.admissions, 2);
    steno_stream_close(file);
    free(caller);
}

static void a_writer_that_does_not_read_is_held_back(void **state)
{
    talk *caller = talk_open(*state, talk_options());
    int writes = 0;
    while (steno_stream_write(caller->stream, hello.items, hello.count, NULL) == STENO_OK)
        assert_true(++writes < 100);
    talk_finish(caller);
    assert_true(caller->count > 0);
    assert_true(fabs(caller->utterances[caller->count - 1].end - writes * (double)hello.count / TALK_SECOND) <
                1e-6);
    free(caller);
}

static void options_are_checked(void **state)
{
    steno_stream *stream;
    steno_stream_options options = talk_options();
    options.chunk_ms = 160;
    assert_fails(steno_stream_open(&stream, *state, &options, &error), STENO_ERROR_UNSUPPORTED,
                 "320, 80, 1120");
    options = talk_options(), options.endpoint_ms = -1;
    assert_fails(steno_stream_open(&stream, *state, &options, &error), STENO_ERROR_ARGUMENT, "endpoint");
    options = talk_options(), options.sequential = true;
    talk *caller = talk_open(*state, options);
    talk_finish(caller);
    assert_int_equal(caller->other_warnings, 1);
    free(caller);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(the_model_hears_the_same_after_any_silence),
        TEST(speech_after_any_pause_comes_out_with_endpoints_or_without),
        TEST(steady_streaming_allocates_nothing),
        TEST(events_do_not_depend_on_how_the_audio_comes),
        TEST(endpoints_do_not_change_the_words),
        TEST(an_endpoint_needs_acoustic_silence),
        TEST(late_marks_stay_with_their_utterance),
        TEST(a_monologue_is_cut_between_words),
        TEST(a_flush_ends_the_utterance_at_once),
        TEST(no_audio_gives_only_the_end),
        TEST(an_utterance_without_words_is_decoded_again),
        TEST(speech_that_cannot_be_rescued_gets_a_warning),
        TEST(a_gap_in_an_utterance_is_filled_in_its_place),
        TEST(soft_speech_wakes_the_model),
        TEST(live_work_takes_the_place_of_a_file),
        TEST(a_writer_that_does_not_read_is_held_back),
        TEST(options_are_checked),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
