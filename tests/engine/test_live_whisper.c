/* Live streams of real Whisper weights. */
#include "engine/talk.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static steno_model *open_tiny(void)
{
    return fixture_open_model(support_model_path("whisper-tiny"), (fixture_setup){0});
}

static steno_samples read_hello(void)
{
    return talk_read_speech(support_source_path("samples/hello.wav"));
}

static int count_of(const char *text, const char *word)
{
    int count = 0;
    for (; (text = strstr(text, word)) != NULL; text++)
        count++;
    return count;
}

static void a_clip_comes_out_again_after_hours(void **state)
{
    (void)state;
    steno_model *model = open_tiny();
    steno_samples hello = read_hello();
    talk *caller = talk_open(model, talk_options());
    talk_say(caller, hello.items, TALK_SAMPLES(1.6));
    talk_await(caller, STENO_EVENT_PARTIAL);
    talk_pause(caller, TALK_LONG_SILENCE + 123, TALK_FAINT);
    talk_say(caller, hello.items, TALK_SAMPLES(1.6));
    assert_ok(steno_stream_flush(caller->stream, &error));
    talk_finish(caller);
    assert_true(caller->count == 2 && caller->losses == 0);
    for (int i = 0; i < 2; i++) {
        assert_non_null(strstr(caller->utterances[i].text, "ood morning"));
        assert_non_null(strstr(caller->utterances[i].text, "welcome"));
        assert_string_equal(caller->utterances[i].language, "en");
    }
    free(caller);
    free(hello.items);
    steno_model_close(model);
}

static void stable_sentences_are_committed_while_speech_goes_on(void **state)
{
    (void)state;
    steno_model *model = open_tiny();
    steno_samples hello = read_hello();
    uint32_t expected = 0;
    for (int at_once = 0; at_once < 2; at_once++) {
        steno_stream_options options = talk_options();
        options.beam_size = 1;
        talk *caller = talk_open(model, options);
        caller->write_size = at_once ? hello.count : 333;
        talk_say(caller, hello.items, hello.count);
        talk_pause(caller, TALK_SAMPLES(0.4), 0);
        talk_say(caller, hello.items, hello.count);
        const talk_utterance *utterance = &caller->utterances[0];
        if (utterance->deltas == 0)
            talk_await(caller, STENO_EVENT_DELTA);
        talk_finish(caller);
        const char *const words[] = {"morning", "welcome", "recording", "computer", "text"};
        for (size_t i = 0; i < STENO_COUNT(words); i++)
            assert_int_equal(count_of(utterance->text, words[i]), 2);
        expected = at_once ? expected : caller->fingerprint;
        assert_true(caller->count == 1 && caller->fingerprint == expected);
        free(caller);
    }
    free(hello.items);
    steno_model_close(model);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_clip_comes_out_again_after_hours),
        cmocka_unit_test(stable_sentences_are_committed_while_speech_goes_on),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
