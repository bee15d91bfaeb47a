/* The options that tune cutting and Whisper's decoding, each by its effect on real tiny weights. */
#include "models/fixtures.h"

#include "audio/mel.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static steno_model *tiny;
static steno_samples sample;

static int close_model(void **state)
{
    (void)state;
    steno_model_close(tiny);
    free(sample.items);
    return 0;
}

static steno_stream_options greedy(void)
{
    if (!tiny) {
        tiny = fixture_open_model(support_model_path("whisper-tiny"), (fixture_setup){0});
        fixture_append_audio(&sample, support_source_path("samples/hello.wav"));
    }
    steno_stream_options options = fixture_stream_options();
    options.beam_size = 1;
    options.language = "en";
    options.audio_context_ms = 15000; /* only to save time */
    return options;
}

static steno_transcript *transcribe(const steno_samples *audio, steno_stream_options options)
{
    steno_transcript *transcript;
    assert_ok(steno_transcribe(&transcript, tiny, audio->items, audio->count / (size_t)options.channels,
                               &options, &error));
    return transcript;
}

/* What the tests compare of a transcript of the sample. */
typedef struct outcome {
    char text[512];
    steno_segment first, last; /* without what they point to */
    size_t segments;
} outcome;

static outcome hear(steno_stream_options options)
{
    steno_transcript *transcript = transcribe(&sample, options);
    outcome heard = {.segments = transcript->segment_count};
    snprintf(heard.text, sizeof heard.text, "%s", transcript->text);
    if (heard.segments > 0) {
        heard.first = *transcript->segments[0];
        heard.last = *transcript->segments[heard.segments - 1];
    }
    steno_transcript_free(transcript);
    return heard;
}

static void tries_follow_the_temperatures_and_thresholds(void **state)
{
    (void)state;
    steno_stream_options options = greedy();
    options.sequential = true; /* the reference's loop keeps the last try */
    options.vad = false;
    const outcome usual = hear(options);
    assert_true(usual.first.temperature == 0 && usual.first.compression_ratio > 1 &&
                usual.first.compression_ratio < 2);

    options.temperature = 0.1F;
    options.temperature_step = 0.5F;
    options.best_of = 3;
    assert_true(hear(options).first.temperature == 0.1F);
    options.compression_threshold = 0.5F;
    assert_true(fabsf(hear(options).first.temperature - 0.6F) < 1e-6F);
    options.temperature_step = 0;
    options.logprob_threshold = 0;
    assert_true(hear(options).first.temperature == 0.1F);
    options.no_speech_threshold = 0;
    assert_int_equal(hear(options).segments, 0);
}

static void non_speech_tokens_may_be_allowed(void **state)
{
    (void)state;
    steno_stream_options options = greedy();
    steno_samples music = {0};
    fixture_append_audio(&music, support_shared_path("speech/nonspeech/music-jazz.ogg"));
    music.count = STENO_MIN(music.count, (size_t)10 * STENO_SAMPLE_RATE);
    options.vad = options.fallback = false;
    options.no_speech_threshold = 1;
    for (int allows = 0; allows < 2; allows++) {
        options.suppress_non_speech = !allows;
        steno_transcript *transcript = transcribe(&music, options);
        assert_int_equal(strpbrk(transcript->text, "[(") || strstr(transcript->text, "♪"), allows);
        steno_transcript_free(transcript);
    }
    free(music.items);
}

/* A window's log probability is a fingerprint of all that it followed. */
static void the_context_is_limited_and_the_prompt_carried(void **state)
{
    (void)state;
    steno_stream_options options = greedy();
    options.max_window_ms = 5000;
    const float alone = hear(options).last.avg_logprob;
    options.sequential = true;
    const float after_all = hear(options).last.avg_logprob;
    options.max_context = 2;
    const float after_two = hear(options).last.avg_logprob;
    assert_true(after_all != alone && after_two != alone && after_two != after_all);
    options.max_context = 0;
    options.prompt = "Hello there.";
    assert_true(hear(options).last.avg_logprob == alone);
    options.carry_prompt = true;
    const float after_prompt = hear(options).last.avg_logprob;
    options.sequential = false;
    assert_true(after_prompt != alone && hear(options).last.avg_logprob == after_prompt);
}

static void a_short_audio_context_serves_windows_that_fit(void **state)
{
    (void)state;
    steno_stream_options options = greedy();
    options.audio_context_ms = 0;
    const outcome usual = hear(options);
    options.audio_context_ms = 15020;
    const outcome fitting = hear(options);
    assert_non_null(strstr(fitting.text, "turn speech into text"));
    assert_true(fitting.first.avg_logprob != usual.first.avg_logprob);
    options.audio_context_ms = 3000;
    assert_true(hear(options).first.avg_logprob == usual.first.avg_logprob);
}

/* The sample's greeting takes 1.5 s, and 0.5 s later comes a sentence of 4.5 s. */
static void short_speech_may_be_taken_for_noise(void **state)
{
    (void)state;
    steno_stream_options options = greedy();
    options.vad_min_speech_ms = 2500;
    options.vad_min_silence_ms = 200;
    const outcome without_greeting = hear(options);
    assert_true(!strstr(without_greeting.text, "morning") && strstr(without_greeting.text, "computer"));
    options.vad_pad_ms = 2500;
    assert_non_null(strstr(hear(options).text, "morning"));
    options.vad_min_speech_ms = 5500;
    assert_int_equal(hear(options).segments, 0);
    options.vad_min_silence_ms = 1000;
    assert_non_null(strstr(hear(options).text, "morning"));
}

static void short_speech_is_judged_the_same_however_it_arrives(void **state)
{
    (void)state;
    steno_stream_options options = greedy();
    options.vad_min_speech_ms = 2500;
    options.vad_min_silence_ms = 200;
    options.max_window_ms = 1500;
    options.always_detect_language = true;
    steno_transcript *whole = transcribe(&sample, options);
    steno_stream *stream;
    assert_ok(steno_stream_open(&stream, tiny, &options, &error));
    for (size_t at = 0; at < sample.count; at += 700)
        assert_ok(steno_stream_write(stream, sample.items + at, STENO_MIN(700, sample.count - at), &error));
    assert_ok(steno_stream_finish(stream, &error));
    const steno_event *event;
    size_t count = 0;
    do {
        assert_ok(steno_stream_next(stream, &event, -1, &error));
        if (event->segment) {
            assert_true(count < whole->segment_count && event->segment->start > 1.7);
            assert_true(event->segment->end - event->segment->start <= 1.5);
            fixture_assert_same_segment(event->segment, whole->segments[count++]);
        }
    } while (event->type != STENO_EVENT_END);
    assert_true(count >= 3 && count == whole->segment_count);
    assert_true(event->progress->language_probabilities[0] > 0.5F &&
                event->progress->language_probabilities[0] <= 1);
    steno_stream_close(stream);
    steno_transcript_free(whole);
}

static void tokens_have_whole_characters_and_times_within_their_segment(void **state)
{
    (void)state;
    steno_stream_options options = greedy();
    steno_samples audio = {0};
    fixture_append_silence(&audio, 5);
    fixture_append_audio(&audio, support_shared_path("speech/zh/BAC009S0252W0139.wav"));
    options.language = "zh";
    options.start_time = 100;
    options.max_segment_length = 4;
    steno_transcript *transcript = transcribe(&audio, options);
    size_t tails = 0;
    double time = 105;
    for (size_t i = 0; i < transcript->segment_count; i++) {
        const steno_segment *segment = transcript->segments[i];
        const char *text = segment->text;
        assert_true(strlen(text) <= 12 && segment->start >= time);
        time = segment->start;
        for (const steno_token *it = segment->token_details;
             it < segment->token_details + segment->token_count; it++) {
            assert_true(it->start >= time && it->end >= it->start && it->end <= segment->end);
            assert_true(it->probability > 0 && it->probability <= 1 && !strstr(it->text, "\xEF\xBF\xBD"));
            assert_memory_equal(it->text, text, strlen(it->text));
            text += strlen(it->text);
            tails += !*it->text;
            time = it->end;
        }
        assert_string_equal(text, "");
    }
    assert_true(tails > 0 && transcript->segment_count >= 4);
    assert_true(fabs(transcript->segments[0]->opening->start - 105) < 1);
    steno_transcript_free(transcript);
    free(audio.items);
}

static void channels_are_mixed(void **state)
{
    (void)state;
    steno_stream_options options = greedy();
    const steno_samples stereo = {.items = support_allocate(2 * sample.count, sizeof(float)),
                                  .count = 2 * sample.count};
    for (size_t i = 0; i < sample.count; i++)
        stereo.items[2 * i + 1] = 2 * sample.items[i];
    steno_transcript *mono = transcribe(&sample, options);
    options.channels = 2;
    steno_transcript *mixed = transcribe(&stereo, options);
    assert_true(mono->segment_count > 0 && mixed->segment_count == mono->segment_count);
    for (size_t i = 0; i < mono->segment_count; i++) {
        fixture_assert_same_segment(mixed->segments[i], mono->segments[i]);
        assert_true(mixed->segments[i]->loudest_channel == 2 && mono->segments[i]->loudest_channel == 0);
    }
    steno_transcript_free(mono);
    steno_transcript_free(mixed);
    stereo.items[stereo.count - 1] = NAN;
    assert_fails(steno_transcribe(&mixed, tiny, stereo.items, sample.count, &options, &error),
                 STENO_ERROR_ARGUMENT, "finite");
    free(stereo.items);
}

#define ASSERT_REFUSED(field, value, words)                                                                  \
    do {                                                                                                     \
        steno_stream_options options = greedy();                                                             \
        options.field = value;                                                                               \
        steno_stream *stream;                                                                                \
        assert_fails(steno_stream_open(&stream, tiny, &options, &error), STENO_ERROR_ARGUMENT, words);       \
    } while (0)

static void impossible_values_are_refused(void **state)
{
    (void)state;
    ASSERT_REFUSED(channels, 0, "channels");
    ASSERT_REFUSED(max_segment_length, -1, "longest segment");
    ASSERT_REFUSED(max_window_ms, 999, "longest window");
    ASSERT_REFUSED(vad_pad_ms, -1, "padding");
    ASSERT_REFUSED(audio_context_ms, 30001, "audio context");
    ASSERT_REFUSED(temperature, 1.5F, "temperature");
    ASSERT_REFUSED(temperature_step, 1e-6F, "step");
    ASSERT_REFUSED(best_of, 33, "draw");
    ASSERT_REFUSED(logprob_threshold, NAN, "threshold");
}

static void another_family_warns_of_whispers_options(void **state)
{
    (void)state;
    steno_model *model = fixture_open_model(support_shared_path("fixtures/parakeet-tdt"), (fixture_setup){0});
    steno_stream_options options = fixture_stream_options();
    options.best_of = 5;
    steno_transcript *transcript;
    assert_ok(steno_transcribe(&transcript, model, NULL, 0, &options, &error));
    assert_int_equal(transcript->warning_count, 1);
    assert_string_equal(transcript->warnings[0]->code, "option_without_effect");
    steno_transcript_free(transcript);
    steno_model_close(model);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(tries_follow_the_temperatures_and_thresholds),
        cmocka_unit_test(non_speech_tokens_may_be_allowed),
        cmocka_unit_test(the_context_is_limited_and_the_prompt_carried),
        cmocka_unit_test(a_short_audio_context_serves_windows_that_fit),
        cmocka_unit_test(short_speech_may_be_taken_for_noise),
        cmocka_unit_test(short_speech_is_judged_the_same_however_it_arrives),
        cmocka_unit_test(tokens_have_whole_characters_and_times_within_their_segment),
        cmocka_unit_test(channels_are_mixed),
        cmocka_unit_test(impossible_values_are_refused),
        cmocka_unit_test(another_family_warns_of_whispers_options),
    };
    return cmocka_run_group_tests(tests, NULL, close_model);
}
