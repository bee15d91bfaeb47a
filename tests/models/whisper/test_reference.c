/* Real tiny weights in f32 against what openai-whisper made of the same audio, token for token. */
#include "models/fixtures.h"

#include "base/compiler.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { END_OF_TEXT = 50257 };
#define SAME_TIME 0.0051     /* the reference's times were saved in hundredths */
#define SAME_WORD_TIME 0.041 /* two positions */

static steno_transcript *transcribe(steno_model *model, const steno_samples *audio,
                                    steno_stream_options options)
{
    options.sequential = true;
    options.vad = options.fallback = false;
    steno_transcript *transcript;
    assert_ok(steno_transcribe(&transcript, model, audio->items, audio->count, &options, &error));
    return transcript;
}

static double number(const json_t *object, const char *key)
{
    return json_number_value(json_object_get(object, key));
}

static bool has_tokens(const steno_segment *segment, const json_t *expected)
{
    const json_t *tokens = json_object_get(expected, "tokens");
    size_t count = 0;
    for (size_t i = 0; i < json_array_size(tokens); i++) {
        const json_int_t token = json_integer_value(json_array_get(tokens, i));
        if (token < END_OF_TEXT && (count == segment->token_count || segment->tokens[count++] != token))
            return false;
    }
    return count == segment->token_count;
}

/* Timestamp tokens are compared as times. steno's do not run past the end of the audio. */
static bool has_times(const steno_segment *segment, const json_t *expected, double duration)
{
    return fabs(segment->start - STENO_MIN(number(expected, "start"), duration)) < SAME_TIME &&
           fabs(segment->end - STENO_MIN(number(expected, "end"), duration)) < SAME_TIME;
}

static bool has_scores(const steno_segment *segment, const json_t *expected)
{
    return !json_object_get(expected, "avg_logprob") ||
           (fabs(segment->avg_logprob - number(expected, "avg_logprob")) < 0.002 &&
            fabs(segment->no_speech_prob - number(expected, "no_speech_prob")) < 0.002);
}

static bool matches(const steno_transcript *transcript, const json_t *segments, const char *name)
{
    bool same = transcript->segment_count == json_array_size(segments);
    for (size_t i = 0; same && i < transcript->segment_count; i++) {
        const steno_segment *segment = transcript->segments[i];
        const json_t *expected = json_array_get(segments, i);
        same = has_tokens(segment, expected) && has_times(segment, expected, transcript->duration) &&
               has_scores(segment, expected);
    }
    if (!same)
        print_message("%s differs: %s\n", name, transcript->text);
    return same;
}

typedef struct word_tally {
    size_t words, on_time;
} word_tally;

static void tally_words(word_tally *tally, const steno_transcript *transcript, const json_t *segments)
{
    for (size_t i = 0; i < json_array_size(segments); i++) {
        const json_t *words = json_object_get(json_array_get(segments, i), "words");
        const steno_segment *segment = i < transcript->segment_count ? transcript->segments[i] : NULL;
        tally->words += json_array_size(words);
        for (size_t w = 0; segment && w < STENO_MIN(json_array_size(words), segment->word_count); w++) {
            const json_t *expected = json_array_get(words, w);
            const steno_word word = segment->words[w];
            tally->on_time +=
                strcmp(word.text, json_string_value(json_array_get(expected, 0))) == 0 &&
                fabs(word.start - json_number_value(json_array_get(expected, 1))) < SAME_WORD_TIME &&
                fabs(word.end - json_number_value(json_array_get(expected, 2))) < SAME_WORD_TIME;
        }
    }
}

static steno_model *open_tiny(void)
{
    return fixture_open_model(support_model_path("whisper-tiny"),
                              (fixture_setup){.precision = STENO_PRECISION_F32});
}

static steno_transcript *transcribe_clip(steno_model *model, const char *name, int beam_size, bool word_times)
{
    char path[128];
    snprintf(path, sizeof path, "speech/%s", name);
    steno_samples audio = {0};
    fixture_append_audio(&audio, support_shared_path(path));
    steno_stream_options options = fixture_stream_options();
    options.beam_size = beam_size;
    options.word_times = word_times;
    steno_transcript *transcript = transcribe(model, &audio, options);
    free(audio.items);
    return transcript;
}

static void check_short_clips(const char *key, int beam_size)
{
    json_t *reference = fixture_read_json("whisper/tiny.json"), *clip;
    steno_model *model = open_tiny();
    const char *name;
    size_t different = 0;
    json_object_foreach(reference, name, clip)
    {
        steno_transcript *transcript = transcribe_clip(model, name, beam_size, false);
        assert_string_equal(transcript->language, json_string_value(json_object_get(clip, "language")));
        different += !matches(transcript, json_object_get(clip, key), name);
        steno_transcript_free(transcript);
    }
    print_message("%zu of %zu clips differ\n", different, json_object_size(reference));
    assert_true(different <= 1); /* a near tie may fall either way with another order of sums */
    steno_model_close(model);
    json_decref(reference);
}

static void check_long_audio(const char *key, int beam_size, bool prompted)
{
    json_t *reference = fixture_read_json("whisper/tiny-long.json");
    steno_model *model = open_tiny();
    steno_samples audio = fixture_long_speech();
    steno_stream_options options = fixture_stream_options();
    options.language = "en";
    options.beam_size = beam_size;
    options.prompt = prompted ? json_string_value(json_object_get(reference, "prompt")) : NULL;
    steno_transcript *transcript = transcribe(model, &audio, options);
    assert_true(matches(transcript, json_object_get(reference, key), key));
    steno_transcript_free(transcript);
    free(audio.items);
    steno_model_close(model);
    json_decref(reference);
}

static void short_clips_greedy(void **state)
{
    (void)state;
    check_short_clips("greedy", 1);
}

static void short_clips_with_five_beams(void **state)
{
    (void)state;
    check_short_clips("beam5", 5);
}

static void long_audio_greedy(void **state)
{
    (void)state;
    check_long_audio("greedy", 1, false);
}

static void long_audio_with_five_beams(void **state)
{
    (void)state;
    check_long_audio("beam5", 5, false);
}

static void long_audio_with_a_prompt(void **state)
{
    (void)state;
    check_long_audio("greedy_prompted", 1, true);
}

static void word_times(void **state)
{
    (void)state;
    json_t *reference = fixture_read_json("whisper/tiny.json"), *clip;
    steno_model *model = open_tiny();
    const char *name;
    word_tally tally = {0};
    json_object_foreach(reference, name, clip)
    {
        steno_transcript *transcript = transcribe_clip(model, name, 1, true);
        tally_words(&tally, transcript, json_object_get(clip, "greedy_words"));
        steno_transcript_free(transcript);
    }
    print_message("%zu of %zu words are within 0.04 s\n", tally.on_time, tally.words);
    assert_true(tally.words > 100 && tally.on_time * 100 >= tally.words * 95);
    steno_model_close(model);
    json_decref(reference);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(short_clips_greedy),       cmocka_unit_test(short_clips_with_five_beams),
        cmocka_unit_test(long_audio_greedy),        cmocka_unit_test(long_audio_with_five_beams),
        cmocka_unit_test(long_audio_with_a_prompt), cmocka_unit_test(word_times),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
