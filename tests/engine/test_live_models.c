/* Live streams of the small trained Nemotron and Parakeet, on the device that the build names. */
#include "engine/talk.h"

#include "engine/model.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Software Vulkan is slow, so it gets fewer cases. */
#ifdef ON_VULKAN
#define DEVICE "vulkan"
#else
#define DEVICE "cpu"
#endif

#define SENTENCE " Please open the kitchen window."

typedef struct subject {
    const char *folder;
    bool streams_natively;
} subject;

static steno_model *open_subject(void **state)
{
    const subject *tested = *state;
    steno_model *model =
        fixture_open_model(support_shared_path(tested->folder), (fixture_setup){.device = DEVICE});
    assert_memory_equal(steno_model_get_info(model)->device, DEVICE, strlen(DEVICE));
    assert_int_equal(steno_model_get_info(model)->chunk_count > 0, tested->streams_natively);
    return model;
}

/* Its first and its last sample are speech. */
static steno_samples read_sentence(void)
{
    return talk_read_speech(support_shared_path("fixtures/speech/en-02.flac"));
}

static void a_clip_comes_out_again_after_any_silence(void **state)
{
    const struct {
        int64_t samples;
        float level;
        int endpoint_ms;
    } pauses[] = {
        {TALK_LONG_SILENCE + 77, TALK_FAINT, 800},
        {TALK_SAMPLES(15) + 1001, 0, 0},
#ifndef ON_VULKAN
        {TALK_SAMPLES(1.5) + 1, 0, 800},
        {TALK_SAMPLES(15) + 333, TALK_FAINT, 2500},
#endif
    };
    steno_model *model = open_subject(state);
    steno_samples clip = read_sentence();
    for (size_t i = 0; i < STENO_COUNT(pauses); i++) {
        steno_stream_options options = talk_options();
        options.endpoint_ms = pauses[i].endpoint_ms;
        options.chunk_ms = 1120;
        talk *caller = talk_open(model, options);
        talk_say(caller, clip.items, clip.count);
        talk_pause(caller, pauses[i].samples, pauses[i].level);
        talk_say(caller, clip.items, clip.count);
        talk_finish(caller);
        assert_true(caller->count == (options.endpoint_ms ? 2 : 1) && caller->losses == 0);
        for (int u = 0; u < caller->count; u++)
            assert_string_equal(caller->utterances[u].text,
                                options.endpoint_ms ? SENTENCE : SENTENCE SENTENCE);
        free(caller);
    }
    free(clip.items);
    steno_model_close(model);
}

static void a_short_word_is_heard(void **state)
{
    steno_model *model = open_subject(state);
    steno_samples clip = talk_read_speech(support_shared_path("fixtures/speech/en-08.flac"));
    talk *caller = talk_open(model, talk_options());
    talk_say(caller, clip.items, TALK_SAMPLES(0.3));
    talk_finish(caller);
    assert_int_equal(caller->count, 1);
    assert_memory_equal(caller->utterances[0].text, " Yes", 4);
    free(caller);
    free(clip.items);
    steno_model_close(model);
}

#ifndef ON_VULKAN

static talk *read_aloud(steno_model *model, int chunk_ms, size_t write_size, const steno_samples *audio)
{
    steno_stream_options options = talk_options();
    options.chunk_ms = chunk_ms;
    talk *caller = talk_open(model, options);
    caller->write_size = write_size;
    talk_say(caller, audio->items, audio->count);
    talk_finish(caller);
    return caller;
}

static void text_is_committed_early_and_the_same_however_it_comes(void **state)
{
    steno_model *model = open_subject(state);
    steno_samples audio = {0};
    const char *const files[] = {"fixtures/speech/en-13.flac", "fixtures/speech/en-02.flac",
                                 "fixtures/speech/en-15.flac", "fixtures/speech/en-14.flac"};
    for (size_t i = 0; i < STENO_COUNT(files); i++) {
        steno_samples clip = talk_read_speech(support_shared_path(files[i]));
        for (size_t at = 0; at < clip.count; at++)
            assert_true(STENO_ARRAY_PUSH(&audio, clip.items[at]));
        fixture_append_silence(&audio, 0.4);
        free(clip.items);
    }
    talk *at_once = read_aloud(model, 0, audio.count, &audio), *in_bits = read_aloud(model, 0, 331, &audio);
    const talk_utterance *utterance = &at_once->utterances[0];
    assert_string_equal(utterance->text,
                        " Thank you for the beautiful flowers." SENTENCE
                        " They sold the broken computer yesterday. Our teacher walked slowly "
                        "over the bridge.");
    assert_true(at_once->count == 1 && utterance->deltas >= 4 && utterance->partials > 0);
    assert_string_equal(in_bits->utterances[0].text, utterance->text);
    assert_int_equal(in_bits->fingerprint, at_once->fingerprint);
    free(at_once);
    free(in_bits);
    free(audio.items);
    steno_model_close(model);
}

static void every_chunk_gives_the_sentence_and_its_language(void **state)
{
    steno_model *model = open_subject(state);
    const steno_model_info *info = steno_model_get_info(model);
    steno_samples clip = read_sentence();
    for (int i = 0; i < info->chunk_count; i++) {
        talk *caller = read_aloud(model, info->chunks_ms[i], TALK_SAMPLES(0.16), &clip);
        assert_string_equal(caller->utterances[0].text, SENTENCE);
        assert_string_equal(caller->utterances[0].language, "en-US");
        assert_true(caller->utterances[0].deltas >= 5);
        free(caller);
    }
    free(clip.items);
    steno_model_close(model);
}

static void soft_speech_is_heard_as_it_comes(void **state)
{
    steno_model *model = open_subject(state);
    steno_samples clip = read_sentence();
    for (size_t i = 0; i < clip.count; i++)
        clip.items[i] *= 0.003F;
    talk *at_once = read_aloud(model, 0, clip.count, &clip), *in_bits = read_aloud(model, 0, 331, &clip);
    assert_string_equal(at_once->utterances[0].text, SENTENCE);
    assert_true(at_once->utterances[0].deltas >= 5 && in_bits->fingerprint == at_once->fingerprint);
    free(at_once);
    free(in_bits);
    free(clip.items);
    steno_model_close(model);
}

static size_t (*real_take)(steno_job *job, const steno_timed_token **tokens, int64_t *decoded);

static size_t take_nothing(steno_job *job, const steno_timed_token **tokens, int64_t *decoded)
{
    real_take(job, tokens, decoded);
    return 0;
}

static void the_words_of_a_stream_that_is_locked_onto_blank_are_recovered(void **state)
{
    steno_model *model = open_subject(state);
    steno_streaming locked = *model->network->streaming;
    real_take = locked.take;
    locked.take = take_nothing;
    model->network->streaming = &locked;
    steno_samples clip = read_sentence();
    talk *caller = read_aloud(model, 0, TALK_SECOND, &clip);
    assert_string_equal(caller->utterances[0].text, SENTENCE);
    assert_true(caller->utterances[0].deltas == 1 && caller->losses == 0);
    free(caller);
    free(clip.items);
    steno_model_close(model);
}

static void streams_in_company_give_what_they_give_alone(void **state)
{
    enum { MOST = 64, WRITE = 2560 };
    steno_model *model = open_subject(state);
    const int count = steno_model_get_info(model)->max_live_streams;
    assert_true(count > 1 && count <= MOST);
    steno_samples clip = read_sentence();
    talk *alone = read_aloud(model, 0, WRITE, &clip), *callers[MOST];
    for (int i = 0; i < count; i++)
        callers[i] = talk_open(model, talk_options());
    steno_stream *surplus;
    const steno_stream_options options = talk_options();
    assert_fails(steno_stream_open(&surplus, model, &options, &error), STENO_ERROR_MEMORY, "live streams");
    for (size_t at = 0; at < clip.count; at += WRITE)
        for (int i = 0; i < count; i++)
            talk_say(callers[i], clip.items + at, STENO_MIN(WRITE, clip.count - at));
    for (int i = 0; i < count; i++) {
        talk_finish(callers[i]);
        assert_int_equal(callers[i]->fingerprint, alone->fingerprint);
        free(callers[i]);
    }
    free(alone);
    free(clip.items);
    steno_model_close(model);
}

/* Buffers grow to fit the first utterance. */
static void steady_streaming_allocates_nothing(void **state)
{
    steno_model *model = open_subject(state);
    steno_samples clip = read_sentence();
    talk *caller = talk_open(model, talk_options());
    caller->write_size = TALK_SAMPLES(0.16);
    caller->is_paced = true;
    for (int round = 0; round < 3; round++) {
        if (round == 1)
            talk_allocations = 0;
        talk_say(caller, clip.items, clip.count);
        talk_pause(caller, TALK_SAMPLES(6), 0);
    }
    assert_true(talk_allocations == 0 && caller->count == 3);
    talk_finish(caller);
    free(caller);
    free(clip.items);
    steno_model_close(model);
}

#endif

int main(void)
{
    subject nemotron = {"fixtures/nemotron", true}, parakeet = {"fixtures/parakeet-tdt", false};
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_prestate(a_clip_comes_out_again_after_any_silence, &nemotron),
        cmocka_unit_test_prestate(a_short_word_is_heard, &nemotron),
        cmocka_unit_test_prestate(a_clip_comes_out_again_after_any_silence, &parakeet),
        cmocka_unit_test_prestate(a_short_word_is_heard, &parakeet),
#ifndef ON_VULKAN
        cmocka_unit_test_prestate(text_is_committed_early_and_the_same_however_it_comes, &nemotron),
        cmocka_unit_test_prestate(text_is_committed_early_and_the_same_however_it_comes, &parakeet),
        cmocka_unit_test_prestate(every_chunk_gives_the_sentence_and_its_language, &nemotron),
        cmocka_unit_test_prestate(soft_speech_is_heard_as_it_comes, &nemotron),
        cmocka_unit_test_prestate(the_words_of_a_stream_that_is_locked_onto_blank_are_recovered, &nemotron),
        cmocka_unit_test_prestate(streams_in_company_give_what_they_give_alone, &nemotron),
        cmocka_unit_test_prestate(steady_streaming_allocates_nothing, &nemotron),
#endif
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
