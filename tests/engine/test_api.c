/* steno.h as a program uses and misuses it, on generated models. */
#include "models/fixtures.h"

#include "audio/mel.h"
#include "base/random.h"
#include "base/thread.h"
#include "engine/tools.h"

#include <math.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>

enum { ENGLISH = 51864, MULTILINGUAL = 51865, LARGE_V3 = 51866, SECOND = STENO_SAMPLE_RATE };

static float noise[2 * SECOND];

static int make_noise(void **state)
{
    (void)state;
    steno_random random = {0};
    for (size_t i = 0; i < STENO_COUNT(noise); i++)
        noise[i] = steno_random_float(&random, -0.1F, 0.1F);
    return 0;
}

static steno_model *open_generated(void)
{
    return fixture_open_model(fixture_generated_whisper(80, MULTILINGUAL), (fixture_setup){0});
}

/* The generated model babbles at noise, and that is taken as it is. */
static steno_stream_options babbling(void)
{
    steno_stream_options options = fixture_stream_options();
    options.sequential = true;
    options.vad = options.fallback = false;
    options.beam_size = 1;
    return options;
}

static void every_vocabulary_and_mel_count_runs(void **state)
{
    (void)state;
    const int kinds[][3] = {{80, ENGLISH, 1}, {128, LARGE_V3, 100}};
    for (size_t i = 0; i < STENO_COUNT(kinds); i++) {
        steno_model *model =
            fixture_open_model(fixture_generated_whisper(kinds[i][0], kinds[i][1]), (fixture_setup){0});
        assert_int_equal(steno_model_get_info(model)->language_count, kinds[i][2]);
        steno_stream_options options = babbling();
        options.word_times = true;
        steno_transcript *transcript;
        assert_ok(steno_transcribe(&transcript, model, noise, SECOND / 50, &options, &error));
        assert_non_null(transcript->language);
        assert_true(transcript->duration == 0.02);
        for (size_t s = 0; s < transcript->segment_count; s++)
            assert_true(transcript->segments[s]->end <= 0.02 && transcript->segments[s]->no_speech_prob > 0);
        steno_transcript_free(transcript);
        steno_model_close(model);
    }
}

static void no_audio_and_silence_give_no_words(void **state)
{
    (void)state;
    steno_model *model = open_generated();
    static const float silence[3 * SECOND];
    const size_t counts[] = {0, 1, 511, STENO_COUNT(silence)};
    for (size_t i = 0; i < 2 * STENO_COUNT(counts); i++) {
        steno_stream_options options = fixture_stream_options();
        options.vad = i % 2;
        steno_transcript *transcript;
        const size_t count = counts[i / 2];
        assert_ok(steno_transcribe(&transcript, model, silence, count, &options, &error));
        assert_string_equal(transcript->text, "");
        assert_true(!transcript->language && transcript->warning_count == 0);
        assert_true(transcript->duration == (double)count / SECOND);
        steno_transcript_free(transcript);
    }
    steno_model_close(model);
}

static void expect_refusal(steno_model *model, steno_stream_options options, steno_status status,
                           const char *words)
{
    steno_stream *stream;
    assert_fails(steno_stream_open(&stream, model, &options, &error), status, words);
    assert_null(stream);
}

static void impossible_options_are_refused(void **state)
{
    (void)state;
    steno_model *model = fixture_open_model(fixture_generated_whisper(80, ENGLISH), (fixture_setup){0});
    const steno_stream_options usual = fixture_stream_options();
    steno_stream_options options = usual;
    options.language = "en, Klingon";
    expect_refusal(model, options, STENO_ERROR_ARGUMENT, "'Klingon' is not a language");
    options.language = "German";
    expect_refusal(model, options, STENO_ERROR_UNSUPPORTED, "does not know the language 'de'");
    options = usual, options.translate = true;
    expect_refusal(model, options, STENO_ERROR_UNSUPPORTED, "translate");
    options = usual, options.beam_size = 33;
    expect_refusal(model, options, STENO_ERROR_ARGUMENT, "beam size");
    options = usual, options.sample_rate = 0;
    expect_refusal(model, options, STENO_ERROR_ARGUMENT, "sample rate");
    options = usual, options.vad_threshold = NAN;
    expect_refusal(model, options, STENO_ERROR_ARGUMENT, "threshold");
    options = usual, options.prompt = "\xFF";
    expect_refusal(model, options, STENO_ERROR_ARGUMENT, "UTF-8");
    expect_refusal(model, (steno_stream_options){0}, STENO_ERROR_ARGUMENT, "init function");
    steno_model_close(model);
}

static void options_of_other_versions_are_understood(void **state)
{
    (void)state;
    steno_model *model = open_generated();
    struct {
        steno_stream_options options;
        int from_the_future;
    } newer;
    memset(&newer, 0xFF, sizeof newer);
    steno_stream *stream;
    steno_stream_options_init(&newer.options, offsetof(steno_stream_options, language));
    assert_ok(steno_stream_open(&stream, model, &newer.options, &error));
    steno_stream_close(stream);
    steno_stream_options_init(&newer.options, sizeof newer);
    assert_ok(steno_stream_open(&stream, model, &newer.options, &error));
    steno_stream_close(stream);
    newer.from_the_future = 1;
    assert_fails(steno_stream_open(&stream, model, &newer.options, &error), STENO_ERROR_UNSUPPORTED, "newer");
    steno_model_close(model);
}

static void hints_without_effect_get_a_warning(void **state)
{
    (void)state;
    steno_model *model = open_generated();
    char prompt[1000] = {0};
    memset(prompt, 'x', sizeof prompt - 1);
    steno_stream_options options = fixture_stream_options();
    options.language = "de-AT";
    options.language_per_window = true;
    options.prompt = prompt;
    steno_transcript *transcript;
    assert_ok(steno_transcribe(&transcript, model, NULL, 0, &options, &error));
    assert_string_equal(transcript->language, "de");
    assert_int_equal(transcript->warning_count, 2);
    assert_string_equal(transcript->warnings[0]->code, "option_without_effect");
    assert_string_equal(transcript->warnings[1]->code, "hints_too_long");
    steno_transcript_free(transcript);
    steno_model_close(model);
}

static steno_event_type next_type(steno_stream *stream)
{
    const steno_event *event;
    do
        assert_ok(steno_stream_next(stream, &event, -1, &error));
    while (event->type == STENO_EVENT_PROGRESS);
    return event->type;
}

static void a_stream_outlives_bad_samples_a_flush_and_its_model(void **state)
{
    (void)state;
    steno_model *model = open_generated();
    steno_stream *stream;
    const steno_event *event;
    assert_ok(steno_stream_open(&stream, model, NULL, &error));
    steno_model_close(model);
    assert_fails(steno_stream_write(stream, (float[]){0, NAN}, 2, &error), STENO_ERROR_ARGUMENT, "sample 1");
    assert_int_equal(steno_stream_next(stream, &event, 1, NULL), STENO_AGAIN);
    assert_ok(steno_stream_write(stream, (float[100]){0}, 100, &error));
    assert_ok(steno_stream_flush(stream, &error));
    assert_int_equal(next_type(stream), STENO_EVENT_ENDPOINT);
    assert_ok(steno_stream_finish(stream, &error));
    assert_fails(steno_stream_write(stream, noise, 1, &error), STENO_ERROR_ARGUMENT, "finished");
    assert_int_equal(next_type(stream), STENO_EVENT_END);
    assert_int_equal(next_type(stream), STENO_EVENT_END);
    steno_stream_close(stream);
}

static void cancel(void *stream)
{
    steno_stream_cancel(stream);
}

static void a_writer_is_held_back_and_a_reader_is_woken(void **state)
{
    (void)state;
    steno_model *model = open_generated();
    const steno_stream_options options = babbling();
    steno_stream *stream;
    assert_ok(steno_stream_open(&stream, model, &options, &error));
    int writes = 0;
    while (steno_stream_write(stream, noise, STENO_COUNT(noise), NULL) == STENO_OK)
        assert_true(++writes < 1000);
    steno_thread thread;
    assert_ok(steno_thread_start(&thread, cancel, stream, &error));
    const steno_event *event;
    steno_status status;
    while ((status = steno_stream_next(stream, &event, -1, NULL)) == STENO_OK)
        continue;
    steno_thread_join(&thread);
    assert_int_equal(status, STENO_ERROR_CANCELLED);
    assert_fails(steno_stream_write(stream, noise, 1, &error), STENO_ERROR_CANCELLED, "cancelled");
    steno_stream_close(stream);
    steno_model_close(model);
}

static bool count_down(void *polls_left)
{
    return --*(int *)polls_left <= 0;
}

static void a_load_can_be_cancelled_at_any_point(void **state)
{
    (void)state;
    steno_runtime_options runtime_options;
    steno_runtime_options_init(&runtime_options, sizeof runtime_options);
    runtime_options.device = "cpu";
    steno_model_options options;
    steno_model_options_init(&options, sizeof options);
    assert_ok(steno_runtime_open(&options.runtime, &runtime_options, &error));
    options.is_cancelled = count_down;
    for (int polls = 1; polls < 30; polls += 7) {
        int polls_left = polls;
        options.cancel_user = &polls_left;
        steno_model *model;
        assert_fails(steno_model_open(&model, fixture_generated_whisper(80, MULTILINGUAL), &options, &error),
                     STENO_ERROR_CANCELLED, "cancelled");
    }
    steno_runtime_close(options.runtime);
}

static void a_memory_limit_makes_the_batch_smaller(void **state)
{
    (void)state;
    const char *path = fixture_generated_whisper(80, MULTILINGUAL);
    steno_model *model = fixture_open_model(path, (fixture_setup){.memory_limit = 6 << 20});
    const steno_model_info *info = steno_model_get_info(model);
    assert_in_range(info->batch_size, 1, 2);
    steno_stream_options options = fixture_stream_options();
    options.beam_size = 32;
    expect_refusal(model, options, STENO_ERROR_ARGUMENT, "max_beam_size");
    steno_model_close(model);
}

static void a_converted_model_is_the_same_model(void **state)
{
    (void)state;
    const char *first = fixture_generated_whisper(128, LARGE_V3),
               *second = support_temporary_path("q8_0.gguf");
    assert_ok(steno_tool_convert(first, second, "q8_0", NULL, &error));
    json_t *before, *after;
    assert_ok(steno_tool_describe(&before, first, &error));
    assert_ok(steno_tool_describe(&after, second, &error));
    assert_true(json_equal(json_object_get(before, "shape"), json_object_get(after, "shape")));
    assert_true(json_equal(json_object_get(before, "parameters"), json_object_get(after, "parameters")));
    assert_int_equal(json_integer_value(json_object_get(json_object_get(after, "types"), "q8_0")),
                     1 + 2 * 6 + 2 * 10);
    json_decref(before);
    json_decref(after);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_vocabulary_and_mel_count_runs),
        cmocka_unit_test(no_audio_and_silence_give_no_words),
        cmocka_unit_test(impossible_options_are_refused),
        cmocka_unit_test(options_of_other_versions_are_understood),
        cmocka_unit_test(hints_without_effect_get_a_warning),
        cmocka_unit_test(a_stream_outlives_bad_samples_a_flush_and_its_model),
        cmocka_unit_test(a_writer_is_held_back_and_a_reader_is_woken),
        cmocka_unit_test(a_load_can_be_cancelled_at_any_point),
        cmocka_unit_test(a_memory_limit_makes_the_batch_smaller),
        cmocka_unit_test(a_converted_model_is_the_same_model),
    };
    return cmocka_run_group_tests(tests, make_noise, NULL);
}
