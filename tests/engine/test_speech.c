/* Real speech through real tiny weights, in the default mode: nothing lost, nothing invented. */
#include "models/fixtures.h"

#include "audio/mel.h"
#include "base/file.h"
#include "base/random.h"
#include "base/thread.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { SECOND = STENO_SAMPLE_RATE };

static steno_model *tiny;

static steno_model *model(void)
{
    if (!tiny)
        tiny = fixture_open_model(support_model_path("whisper-tiny"), (fixture_setup){.max_beam_size = 8});
    return tiny;
}

static int close_model(void **state)
{
    (void)state;
    steno_model_close(tiny);
    return 0;
}

static steno_stream_options greedy(const char *language)
{
    steno_stream_options options = fixture_stream_options();
    options.beam_size = 1;
    options.language = language;
    return options;
}

static steno_transcript *transcribe(const steno_samples *audio, steno_stream_options options)
{
    steno_transcript *transcript;
    assert_ok(steno_transcribe(&transcript, model(), audio->items, audio->count, &options, &error));
    return transcript;
}

static void append_speech(steno_samples *audio, const char *name, double pause)
{
    char path[128];
    snprintf(path, sizeof path, "speech/%s", name);
    fixture_append_audio(audio, support_shared_path(path));
    fixture_append_silence(audio, pause);
}

static void append_sample(steno_samples *audio, double pause)
{
    fixture_append_audio(audio, support_source_path("samples/hello.wav"));
    fixture_append_silence(audio, pause);
}

static int occurrences(const char *text, const char *words)
{
    int count = 0;
    for (const char *at = text; (at = strcasestr(at, words)); at++)
        count++;
    return count;
}

static void music_and_animals_give_no_words(void **state)
{
    (void)state;
    static const char *const names[] = {"nonspeech/bird.ogg", "nonspeech/music-jazz.ogg",
                                        "nonspeech/music-strings.ogg", "nonspeech/whale-underwater.ogg"};
    for (size_t i = 0; i < STENO_COUNT(names); i++) {
        steno_samples audio = {0};
        append_speech(&audio, names[i], 0);
        steno_transcript *transcript = transcribe(&audio, fixture_stream_options());
        assert_string_equal(transcript->text, "");
        if (strstr(names[i], "music"))
            assert_string_equal(transcript->warnings[transcript->warning_count - 1]->code, "sound_skipped");
        steno_transcript_free(transcript);
        free(audio.items);
    }
}

static void text_stays_within_its_utterance_across_long_gaps(void **state)
{
    (void)state;
    enum { UTTERANCES = 5 };
    steno_random random = {.seed = 4};
    steno_samples audio = {0};
    double starts[UTTERANCES], ends[UTTERANCES];
    for (int i = 0; i < UTTERANCES; i++) {
        char name[64];
        snprintf(name, sizeof name, "en/7902-96591-%04d.wav", i);
        for (int left = steno_random_int(&random, 8 * SECOND, 25 * SECOND); left > 0; left--)
            assert_true(STENO_ARRAY_PUSH(&audio, steno_random_float(&random, -0.001F, 0.001F)));
        starts[i] = (double)audio.count / SECOND;
        append_speech(&audio, name, 0);
        ends[i] = (double)audio.count / SECOND;
    }
    for (int word_times = 0; word_times < 2; word_times++) {
        steno_stream_options options = greedy("en");
        options.word_times = word_times;
        steno_transcript *transcript = transcribe(&audio, options);
        int utterance = 0;
        for (size_t i = 0; i < transcript->segment_count; i++) {
            const steno_segment *segment = transcript->segments[i];
            utterance += i > 0 && utterance + 1 < UTTERANCES && segment->start > ends[utterance];
            if (segment->start < starts[utterance] || segment->end > ends[utterance])
                fail_msg("%.2f to %.2f leaves %.2f to %.2f", segment->start, segment->end, starts[utterance],
                         ends[utterance]);
        }
        assert_int_equal(utterance, UTTERANCES - 1);
        steno_transcript_free(transcript);
    }
    free(audio.items);
}

static void a_lone_word_is_heard(void **state)
{
    (void)state;
    steno_samples audio = {0};
    fixture_append_audio(&audio, support_shared_path("fixtures/speech/en-08.flac"));
    const steno_samples word = {.items = audio.items + SECOND / 5, .count = SECOND * 3 / 10};
    steno_transcript *transcript = transcribe(&word, greedy("en"));
    assert_int_equal(occurrences(transcript->text, "yes"), 1);
    steno_transcript_free(transcript);
    free(audio.items);
}

static void the_words_do_not_depend_on_loudness(void **state)
{
    (void)state;
    steno_samples audio = {0};
    append_speech(&audio, "en/7902-96591-0003.wav", 0);
    steno_transcript *usual = transcribe(&audio, greedy("en"));
    assert_true(strlen(usual->text) > 10);
    const float changes[] = {0.003F, 3000};
    for (size_t change = 0; change < STENO_COUNT(changes); change++) {
        for (size_t i = 0; i < audio.count; i++)
            audio.items[i] *= changes[change];
        steno_transcript *changed = transcribe(&audio, greedy("en"));
        assert_string_equal(changed->text, usual->text);
        steno_transcript_free(changed);
    }
    steno_transcript_free(usual);
    free(audio.items);
}

static void a_soft_speaker_is_heard_after_a_loud_one(void **state)
{
    (void)state;
    steno_samples audio = {0};
    append_sample(&audio, 0);
    const size_t loud = audio.count;
    append_speech(&audio, "en/7902-96591-0001.wav", 0);
    for (size_t i = loud; i < audio.count; i++)
        audio.items[i] *= 0.015F;
    steno_transcript *transcript = transcribe(&audio, greedy("en"));
    if (occurrences(transcript->text, "computer") != 1 || occurrences(transcript->text, "to come") != 1)
        fail_msg("%s", transcript->text);
    steno_transcript_free(transcript);
    free(audio.items);
}

/* The words of `text` in lower case, each after one space. */
static void spell_plainly(steno_string *plain, const char *text)
{
    for (; *text; text++) {
        const char letter = (char)tolower((unsigned char)*text);
        if (isalnum((unsigned char)letter) || letter == ' ')
            steno_string_append(plain, &letter, 1);
    }
}

/* With a threshold of 0 the VAD finds no pause, and noise fills the dips, so every cut is an open one. */
static void unbroken_speech_loses_no_word_at_the_cut(void **state)
{
    (void)state;
    for (int shift = 0; shift < 3; shift++) {
        steno_samples audio = {0};
        append_speech(&audio, "en/7902-96591-0001.wav", 0);
        append_speech(&audio, "long/jfk.wav", 0);
        append_speech(&audio, "en/7902-96591-0000.wav", 0);
        while (audio.count < (size_t)(25 + shift) * SECOND)
            append_speech(&audio, "en/7902-96591-0002.wav", 0);
        audio.count = (size_t)(25 + shift) * SECOND;
        append_sample(&audio, 0);
        append_speech(&audio, "en/7902-96591-0003.wav", 0);
        for (size_t i = 0; i < audio.count; i++)
            audio.items[i] += 0.03F * sinf((float)(i % 320) * (float)(2 * STENO_PI / 320));
        steno_stream_options options = greedy("en");
        options.vad_threshold = 0;
        steno_transcript *transcript = transcribe(&audio, options);
        steno_string plain = {0};
        spell_plainly(&plain, transcript->text);
        if (occurrences(plain.items,
                        "short recording was made to check that your computer can turn speech into text") !=
                1 ||
            occurrences(plain.items, "welcome") != 1 || occurrences(plain.items, "computer") != 1)
            fail_msg("%s", transcript->text);
        steno_string_free(&plain);
        steno_transcript_free(transcript);
        free(audio.items);
    }
}

static void speech_that_really_repeats_is_kept(void **state)
{
    (void)state;
    steno_samples audio = {0};
    for (int i = 0; i < 4; i++)
        append_sample(&audio, 0);
    for (int fallback = 0; fallback < 2; fallback++) {
        steno_stream_options options = greedy("en");
        options.fallback = fallback;
        steno_transcript *transcript = transcribe(&audio, options);
        assert_int_equal(occurrences(transcript->text, "computer"), 4);
        steno_transcript_free(transcript);
    }
    free(audio.items);
}

static void a_greeting_does_not_decide_the_language(void **state)
{
    (void)state;
    steno_samples audio = {0};
    append_sample(&audio, 0);
    audio.count = 2 * SECOND;
    fixture_append_silence(&audio, 35);
    append_speech(&audio, "de/fleurs-de-000.ogg", 0);
    steno_transcript *transcript = transcribe(&audio, greedy(NULL));
    assert_string_equal(transcript->language, "de");
    for (size_t i = 0; i < transcript->segment_count; i++)
        assert_string_equal(transcript->segments[i]->language, "de");
    steno_transcript_free(transcript);

    steno_stream_options options = greedy("English, de_DE");
    options.language_per_window = true;
    transcript = transcribe(&audio, options);
    assert_string_equal(transcript->segments[0]->language, "en");
    assert_string_equal(transcript->segments[transcript->segment_count - 1]->language, "de");
    steno_transcript_free(transcript);

    options = greedy("nl,ja");
    options.fallback = false;
    transcript = transcribe(&audio, options);
    assert_string_equal(transcript->language, "nl");
    steno_transcript_free(transcript);
    free(audio.items);
}

static void speech_can_be_translated(void **state)
{
    (void)state;
    steno_samples audio = {0};
    append_speech(&audio, "es/fleurs-es-002.ogg", 0);
    steno_stream_options options = greedy(NULL);
    options.translate = true;
    steno_transcript *transcript = transcribe(&audio, options);
    assert_string_equal(transcript->language, "es");
    assert_true(occurrences(transcript->text, "the ") > 0 && occurrences(transcript->text, " de ") == 0);
    steno_transcript_free(transcript);
    free(audio.items);
}

static void hints_hold_in_every_window(void **state)
{
    (void)state;
    steno_samples audio = {0};
    for (int i = 0; i < 2; i++)
        append_speech(&audio, "en/7902-96592-0005.wav", 5);
    const char *const name = "Raystoke";
    for (int hint = 0; hint < 3; hint++) {
        steno_stream_options options = greedy("en");
        options.hotwords = &name;
        options.hotword_count = hint == 1;
        options.prompt = hint == 2 ? "This is the story of Mr. Raystoke." : NULL;
        steno_transcript *transcript = transcribe(&audio, options);
        assert_int_equal(occurrences(transcript->text, name), hint > 0 ? 2 : 0);
        steno_transcript_free(transcript);
    }
    free(audio.items);
}

static void chinese_with_eight_beams_has_whole_characters(void **state)
{
    (void)state;
    steno_samples audio = {0};
    steno_folder_listing names;
    assert_ok(steno_folder_list(&names, support_shared_path("speech/zh"), &error));
    int clips = 0;
    for (size_t i = 0; i < names.count && clips < 8; i++) {
        char name[96];
        snprintf(name, sizeof name, "zh/%s", names.items[i]);
        if (strstr(name, ".wav") && ++clips)
            append_speech(&audio, name, 1);
    }
    steno_stream_options options = fixture_stream_options();
    options.beam_size = 8;
    options.word_times = true;
    steno_transcript *transcript = transcribe(&audio, options);
    assert_string_equal(transcript->language, "zh");
    assert_true(transcript->segments[transcript->segment_count - 1]->end > transcript->duration - 3);
    for (size_t i = 0; i < transcript->segment_count; i++) {
        steno_string joined = {0};
        steno_string_append(&joined, "", 0);
        for (size_t w = 0; w < transcript->segments[i]->word_count; w++)
            steno_string_format(&joined, "%s", transcript->segments[i]->words[w].text);
        assert_string_equal(joined.items, transcript->segments[i]->text);
        assert_null(strstr(joined.items, "\xEF\xBF\xBD"));
        steno_string_free(&joined);
    }
    steno_transcript_free(transcript);
    steno_folder_listing_free(&names);
    free(audio.items);
}

static void transcribe_for_company(void *audio)
{
    const steno_samples *samples = audio;
    steno_transcript *transcript;
    steno_transcribe(&transcript, tiny, samples->items + SECOND, samples->count - SECOND, NULL, NULL);
    steno_transcript_free(transcript);
}

/* Reads the events that are ready; with `to_end`, all. Returns how many segments have matched by then. */
static size_t match_events(steno_stream *stream, const steno_transcript *expected, size_t matched,
                           bool to_end)
{
    const steno_event *event;
    while (steno_stream_next(stream, &event, to_end ? -1 : 0, NULL) == STENO_OK &&
           event->type != STENO_EVENT_END) {
        if (!event->segment)
            continue;
        assert_true(matched < expected->segment_count);
        fixture_assert_same_segment(event->segment, expected->segments[matched++]);
    }
    return matched;
}

static void results_do_not_depend_on_threads_company_or_pieces(void **state)
{
    (void)state;
    steno_samples audio = fixture_long_speech();
    audio.count = (size_t)50 * SECOND;
    steno_model *alone = fixture_open_model(support_model_path("whisper-tiny"),
                                            (fixture_setup){.threads = 1, .memory_limit = 50 << 20});
    assert_int_equal(steno_model_get_info(alone)->batch_size, 1);
    steno_transcript *expected;
    assert_ok(steno_transcribe(&expected, alone, audio.items, audio.count, NULL, &error));
    steno_model_close(alone);

    steno_stream *stream;
    steno_thread company;
    assert_ok(steno_stream_open(&stream, model(), NULL, &error));
    assert_ok(steno_thread_start(&company, transcribe_for_company, &audio, &error));
    steno_random random = {.seed = 1};
    size_t matched = 0;
    for (size_t at = 0, count; at < audio.count; at += count) {
        count = (size_t)steno_random_int(&random, 1, 3000);
        count = STENO_MIN(count, audio.count - at);
        assert_ok(steno_stream_write(stream, audio.items + at, count, &error));
        matched = match_events(stream, expected, matched, false);
    }
    assert_ok(steno_stream_finish(stream, &error));
    assert_int_equal(match_events(stream, expected, matched, true), expected->segment_count);
    steno_thread_join(&company);
    steno_stream_close(stream);
    steno_transcript_free(expected);
    free(audio.items);
}

int main(int count, char **arguments)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(music_and_animals_give_no_words),
        cmocka_unit_test(text_stays_within_its_utterance_across_long_gaps),
        cmocka_unit_test(a_lone_word_is_heard),
        cmocka_unit_test(the_words_do_not_depend_on_loudness),
        cmocka_unit_test(a_soft_speaker_is_heard_after_a_loud_one),
        cmocka_unit_test(unbroken_speech_loses_no_word_at_the_cut),
        cmocka_unit_test(speech_that_really_repeats_is_kept),
        cmocka_unit_test(a_greeting_does_not_decide_the_language),
        cmocka_unit_test(speech_can_be_translated),
        cmocka_unit_test(hints_hold_in_every_window),
        cmocka_unit_test(chinese_with_eight_beams_has_whole_characters),
        cmocka_unit_test(results_do_not_depend_on_threads_company_or_pieces),
    };
    if (count > 1)
        cmocka_set_test_filter(arguments[1]);
    return cmocka_run_group_tests(tests, NULL, close_model);
}
