/* The trained models through the public API, in the default precision. */
#include "models/transducer/trained.h"

#include "engine/model.h"
#include "engine/tools.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#define KITCHEN "speech/en-02.flac"
#define STATION "speech/en-06.flac"
#define LETTER "speech/en-07.flac"
#define BRIDGE "speech/en-14.flac"
#define SPANISH "speech/es-03.flac"

static char tdt[] = "parakeet-tdt", ctc[] = "parakeet-ctc", nemotron[] = "nemotron";
static const fixture_setup usual = {.threads = 1};

static void append_clip(steno_samples *audio, const char *name)
{
    const steno_samples *clip = trained_clip(name);
    for (size_t i = 0; i < clip->count; i++)
        assert_true(STENO_ARRAY_PUSH(audio, clip->items[i]));
}

/* Whatever else a test is about, the words joined are the text, and follow each other within the audio. */
static void check_words(const steno_transcript *transcript)
{
    double now = 0;
    for (size_t i = 0; i < transcript->segment_count; i++) {
        const steno_segment *segment = transcript->segments[i];
        const char *rest = segment->text;
        for (const steno_word *word = segment->words; word < segment->words + segment->word_count; word++) {
            assert_memory_equal(rest, word->text, strlen(word->text));
            assert_true(now <= word->start && word->start <= word->end && word->end <= transcript->duration);
            assert_true(word->probability > 0 && word->probability <= 1);
            rest += strlen(word->text);
            now = word->end;
        }
        assert_string_equal(rest, "");
        assert_null(strchr(segment->text, '<'));
    }
}

static steno_transcript *transcribe(steno_model *model, const steno_samples *audio,
                                    steno_stream_options options)
{
    steno_transcript *transcript;
    assert_ok(steno_transcribe(&transcript, model, audio->items, audio->count, &options, &error));
    check_words(transcript);
    return transcript;
}

/* The text is compared in lower case and without marks. */
static void expect_words(steno_model *model, const steno_samples *audio, steno_stream_options options,
                         const char *expected)
{
    steno_transcript *transcript = transcribe(model, audio, options);
    char *plain = support_allocate(strlen(transcript->text) + 1, 1), *end = plain;
    for (const char *at = transcript->text; *at; at++)
        if (!strchr(".,?!", *at))
            *end++ = (char)tolower((unsigned char)*at);
    assert_string_equal(plain, expected);
    assert_int_equal(transcript->warning_count, 0);
    free(plain);
    steno_transcript_free(transcript);
}

static void expect_warning(steno_model *model, steno_stream_options options, const char *words)
{
    steno_transcript *transcript = transcribe(model, &(steno_samples){0}, options);
    assert_int_equal(transcript->warning_count, 1);
    assert_string_equal(transcript->warnings[0]->code, "option_without_effect");
    assert_non_null(strstr(transcript->warnings[0]->message, words));
    steno_transcript_free(transcript);
}

static steno_samples part_of(const char *name, double start, double end)
{
    const size_t first = (size_t)(start * STENO_SAMPLE_RATE);
    return (steno_samples){trained_clip(name)->items + first, (size_t)(end * STENO_SAMPLE_RATE) - first, 0};
}

/* ---- No speech is lost ----------------------------------------------------------------------------- */

static void speech_at_the_very_edges_is_heard(void **state)
{
    steno_model *model = trained_open(*state, usual);
    const steno_samples tight = part_of(KITCHEN, 0.25, 1.88), brief = part_of(KITCHEN, 0.57, 0.87);
    steno_stream_options options = fixture_stream_options();
    for (int vad = 0; vad < 2; vad++) {
        options.vad = vad;
        expect_words(model, &tight, options, "please open the kitchen window");
        expect_words(model, &brief, options, "open");
    }
    steno_model_close(model);
}

static void next_to_nothing_gives_nothing(void **state)
{
    static float zeros[2 * STENO_SAMPLE_RATE];
    static const size_t counts[] = {0, 1, 159, 160, 321, STENO_COUNT(zeros)};
    steno_model *model = trained_open(*state, usual);
    steno_stream_options options = fixture_stream_options();
    for (size_t i = 0; i < 4 * STENO_COUNT(counts); i++) {
        options.vad = i % 2;
        options.beam_size = i % 4 >= 2 && *state != ctc ? 3 : 1;
        expect_words(model, &(steno_samples){zeros, counts[i / 4], 0}, options, "");
    }
    steno_model_close(model);
}

static void digital_silence_of_any_length_changes_no_word(void **state)
{
    static const double lengths[] = {0.3, 0.45, 0.6, 1, 15};
    steno_model *model = trained_open(*state, usual);
    steno_stream_options options = fixture_stream_options();
    for (size_t i = 0; i < 2 * STENO_COUNT(lengths); i++) {
        steno_samples audio = {0};
        fixture_append_silence(&audio, lengths[i / 2]);
        append_clip(&audio, LETTER);
        fixture_append_silence(&audio, lengths[i / 2]);
        append_clip(&audio, STATION);
        fixture_append_silence(&audio, lengths[i / 2]);
        options.vad = i % 2;
        expect_words(
            model, &audio, options,
            *state == ctc
                ? "can you send the letter to paris on friday we waited at the station for forty two minutes"
                : "can you send the letter to paris on friday we waited at the station for 42 minutes");
        free(audio.items);
    }
    steno_model_close(model);
}

static steno_samples long_speech(int pairs)
{
    steno_samples audio = {0};
    for (int i = 0; i < pairs; i++) {
        append_clip(&audio, LETTER);
        append_clip(&audio, BRIDGE);
    }
    return audio;
}

static void long_audio_loses_and_repeats_nothing_at_its_seams(void **state)
{
    steno_model *model = trained_open(*state, usual);
    steno_samples audio = long_speech(10);
    steno_string expected = {0};
    for (int i = 0; i < 10; i++)
        steno_string_format(&expected, " can you send the letter to paris on friday"
                                       " our teacher walked slowly over the bridge");
    expect_words(model, &audio, fixture_stream_options(), expected.items + 1);
    steno_string_free(&expected);
    free(audio.items);
    steno_model_close(model);
}

/* A sequential stream has one window out at a time. */
static void results_depend_on_neither_batch_nor_threads(void **state)
{
    steno_model *alone = trained_open(*state, usual);
    steno_model *together = trained_open(*state, (fixture_setup){.threads = 3});
    steno_samples audio = long_speech(10);
    steno_stream_options options = fixture_stream_options();
    for (options.beam_size = 1; options.beam_size <= (*state == ctc ? 1 : 2); options.beam_size++) {
        steno_stream_options one_by_one = options;
        one_by_one.sequential = true;
        steno_transcript *a = transcribe(alone, &audio, one_by_one),
                         *b = transcribe(together, &audio, options);
        assert_int_equal(a->segment_count, b->segment_count);
        for (size_t i = 0; i < a->segment_count; i++)
            fixture_assert_same_segment(a->segments[i], b->segments[i]);
        steno_transcript_free(a);
        steno_transcript_free(b);
    }
    free(audio.items);
    steno_model_close(alone);
    steno_model_close(together);
}

/* ---- Times and languages --------------------------------------------------------------------------- */

static void sentences_are_segments_and_words_are_on_time(void **state)
{
    static const double starts[] = {0.25, 0.57, 0.91, 1.02, 1.38}; /* as the synthesiser gave them */
    steno_model *model = trained_open(*state, usual);
    steno_samples audio = {0};
    append_clip(&audio, KITCHEN);
    append_clip(&audio, STATION);
    steno_transcript *transcript = transcribe(model, &audio, fixture_stream_options());
    assert_int_equal(transcript->segment_count, 2);
    assert_string_equal(transcript->segments[1]->text, " We waited at the station for 42 minutes.");
    assert_int_equal(transcript->segments[0]->word_count, STENO_COUNT(starts));
    for (size_t i = 0; i < STENO_COUNT(starts); i++) {
        const double lag = transcript->segments[0]->words[i].start - starts[i];
        assert_true(lag > -0.1 && lag < (*state == nemotron ? 0.45 : 0.15));
    }
    steno_transcript_free(transcript);
    free(audio.items);
    steno_model_close(model);
}

static void each_sentence_has_the_language_of_its_tag(void **state)
{
    steno_model *model = trained_open(*state, usual);
    steno_samples audio = {0};
    append_clip(&audio, SPANISH);
    fixture_append_silence(&audio, 30);
    append_clip(&audio, KITCHEN);
    steno_transcript *transcript = transcribe(model, &audio, fixture_stream_options());
    steno_model_close(model);
    assert_string_equal(transcript->text,
                        "Hola, mi abuelo trabaja en el jardín. Please open the kitchen window.");
    assert_string_equal(transcript->language, "es-ES");
    assert_string_equal(transcript->segments[0]->language, "es-ES");
    assert_string_equal(transcript->segments[1]->language, "en-US");
    steno_transcript_free(transcript);
    free(audio.items);
}

/* The model was trained to answer each of these prompts with its own tag. */
static void every_way_to_name_a_language_reaches_the_prompt(void **state)
{
    static const char *const names[][2] = {
        {"ja", "ja-JP"},    {"ZH", "zh-CN"},   {"Japanese", "ja-JP"},
        {"es-es", "es-ES"}, {"es", "es-US"},   {"es-MX", "es-US"},
        {"enGB", "en-GB"},  {"AUTO", "en-US"}, {"en_GB.UTF-8", "en-GB"},
    };
    steno_model *model = trained_open(*state, usual);
    steno_stream_options options = fixture_stream_options();
    for (size_t i = 0; i < STENO_COUNT(names); i++) {
        options.language = names[i][0];
        steno_transcript *transcript = transcribe(model, trained_clip(KITCHEN), options);
        assert_string_equal(transcript->segments[0]->language, names[i][1]);
        assert_string_equal(transcript->language, names[i][1]);
        steno_transcript_free(transcript);
    }
    options.language = "ko";
    steno_transcript *transcript = transcribe(model, &(steno_samples){0}, options);
    assert_string_equal(transcript->language, "ko-KR");
    steno_transcript_free(transcript);

    steno_stream *stream;
    options.language = "xx-YY";
    assert_fails(steno_stream_open(&stream, model, &options, &error), STENO_ERROR_ARGUMENT, "xx-YY");
    options.language = "Welsh";
    assert_fails(steno_stream_open(&stream, model, &options, &error), STENO_ERROR_UNSUPPORTED, "'cy'");
    options.language = "en,es";
    expect_warning(model, options, "list");
    steno_model_close(model);
}

static void idle_hints_are_warned_of_and_demands_refused(void **state)
{
    steno_model *model = trained_open(*state, usual);
    steno_stream_options options = fixture_stream_options();
    steno_stream *stream;
    options.language = "English";
    options.prompt = "Dear Sir,";
    expect_warning(model, options, "hot words");
    options.language = "de";
    assert_fails(steno_stream_open(&stream, model, &options, &error), STENO_ERROR_UNSUPPORTED, "'de'");
    options.beam_size = 2;
    assert_fails(steno_stream_open(&stream, model, &options, &error), STENO_ERROR_UNSUPPORTED, "beam search");
    options.alternatives = 2;
    assert_fails(steno_stream_open(&stream, model, &options, &error), STENO_ERROR_UNSUPPORTED,
                 "alternatives");
    options.translate = true;
    assert_fails(steno_stream_open(&stream, model, &options, &error), STENO_ERROR_UNSUPPORTED, "translate");
    steno_model_close(model);
}

/* ---- Searching ------------------------------------------------------------------------------------- */

static void alternatives_differ_and_share_one_probability(void **state)
{
    steno_model *model = trained_open(*state, usual);
    steno_stream_options options = fixture_stream_options();
    options.alternatives = 4;
    options.beam_size = 8;
    steno_transcript *transcript = transcribe(model, trained_clip(STATION), options);
    const steno_segment *segment = transcript->segments[0];
    assert_string_equal(segment->text, " We waited at the station for 42 minutes.");
    assert_int_equal(segment->alternative_count, 4);
    assert_string_equal(segment->alternatives[0].text, segment->text);
    float all = 0;
    for (size_t i = 0; i < segment->alternative_count; i++) {
        all += expf(segment->alternatives[i].logprob);
        for (size_t earlier = 0; earlier < i; earlier++)
            assert_string_not_equal(segment->alternatives[earlier].text, segment->alternatives[i].text);
    }
    assert_true(expf(segment->alternatives[0].logprob) > 0.5F && all < 1.001F);
    steno_transcript_free(transcript);

    steno_stream *stream;
    options.beam_size = 3;
    assert_fails(steno_stream_open(&stream, model, &options, &error), STENO_ERROR_ARGUMENT, "beams");
    steno_model_close(model);
}

static void a_hot_word_settles_a_doubt_and_nothing_else(void **state)
{
    static const char *const hotwords[] = {"Painted a garden", "lazy door", "Kitakyushu", "doctor phone"};
    steno_model *model = trained_open(*state, usual);
    const steno_samples *doubtful = trained_clip("speech/en-11.flac");
    steno_stream_options options = fixture_stream_options();
    options.sequential = true;
    options.vad = false;
    expect_words(model, doubtful, options, "she painted the garden door green last night");
    options.hotwords = hotwords;
    options.hotword_count = STENO_COUNT(hotwords);
    for (options.beam_size = 1; options.beam_size <= (*state == ctc ? 1 : 4); options.beam_size += 3) {
        expect_words(model, doubtful, options, "she painted a garden door green last night");
        expect_words(model, trained_clip(KITCHEN), options, "please open the kitchen window");
    }
    steno_model_close(model);
}

/* The model is nearly sure of a wrong word here. */
static void a_beam_goes_back_for_a_hot_word(void **state)
{
    static const char *const hotwords[] = {"found a little"};
    steno_model *model = trained_open(*state, usual);
    steno_stream_options options = fixture_stream_options();
    options.beam_size = 8;
    expect_words(model, trained_clip("speech/en-08.flac"), options,
                 "yes the doctor found the little black cat");
    options.hotwords = hotwords;
    options.hotword_count = STENO_COUNT(hotwords);
    expect_words(model, trained_clip("speech/en-08.flac"), options,
                 "yes the doctor found a little black cat");
    steno_model_close(model);
}

/* ---- Around the model ------------------------------------------------------------------------------ */

static void every_stage_is_timed(void **state)
{
    steno_model *model = trained_open(*state, usual);
    steno_stage_times times;
    assert_ok(steno_model_family(model)->time_stages(model->network, 2, 1, &times, &error));
    assert_true(times.features > 0 && times.encode > 0 && times.step > 0);
    assert_int_equal(times.chunk > 0, *state == nemotron);
    expect_words(model, trained_clip(KITCHEN), fixture_stream_options(), "please open the kitchen window");
    steno_model_close(model);
}

static void a_converted_model_says_the_same(void **state)
{
    char folder[64];
    snprintf(folder, sizeof folder, "fixtures/%s", (const char *)*state);
    const char *path = support_temporary_path("converted.gguf");
    assert_ok(steno_tool_convert(support_shared_path(folder), path, "q8_0", NULL, &error));
    steno_model *model = fixture_open_model(path, usual);
    const steno_model_info *info = steno_model_get_info(model);
    assert_string_equal(info->family, *state == nemotron ? "nemotron" : "parakeet");
    assert_string_equal(info->languages[0], *state == nemotron ? "en-US" : "en");
    expect_words(model, trained_clip(KITCHEN), fixture_stream_options(), "please open the kitchen window");
    steno_model_close(model);
}

#define ON_BOTH_TRANSDUCERS(test) TRAINED_TEST(test, tdt), TRAINED_TEST(test, nemotron)
#define ON_ALL_MODELS(test) ON_BOTH_TRANSDUCERS(test), TRAINED_TEST(test, ctc)

int main(void)
{
    const struct CMUnitTest tests[] = {
        ON_ALL_MODELS(speech_at_the_very_edges_is_heard),
        ON_ALL_MODELS(next_to_nothing_gives_nothing),
        ON_ALL_MODELS(digital_silence_of_any_length_changes_no_word),
        ON_ALL_MODELS(long_audio_loses_and_repeats_nothing_at_its_seams),
        ON_ALL_MODELS(results_depend_on_neither_batch_nor_threads),
        ON_BOTH_TRANSDUCERS(sentences_are_segments_and_words_are_on_time),
        TRAINED_TEST(each_sentence_has_the_language_of_its_tag, nemotron),
        TRAINED_TEST(every_way_to_name_a_language_reaches_the_prompt, nemotron),
        TRAINED_TEST(idle_hints_are_warned_of_and_demands_refused, ctc),
        ON_BOTH_TRANSDUCERS(alternatives_differ_and_share_one_probability),
        ON_ALL_MODELS(a_hot_word_settles_a_doubt_and_nothing_else),
        TRAINED_TEST(a_beam_goes_back_for_a_hot_word, tdt),
        ON_ALL_MODELS(every_stage_is_timed),
        ON_ALL_MODELS(a_converted_model_says_the_same),
    };
    return cmocka_run_group_tests(tests, NULL, trained_free_clips);
}
