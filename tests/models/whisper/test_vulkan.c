/* The whole of Whisper on a Vulkan device, against the CPU: real tiny weights, beams and word times. */
#include "models/fixtures.h"

#include <math.h>
#include <stdlib.h>

static steno_transcript *transcribe_sample(steno_model *model, int audio_context_ms)
{
    steno_samples audio = {0};
    fixture_append_audio(&audio, support_source_path("samples/hello.wav"));
    steno_stream_options options = fixture_stream_options();
    options.word_times = true;
    options.beam_size = 2;
    options.audio_context_ms = audio_context_ms;
    options.suppress_non_speech = audio_context_ms == 0;
    steno_transcript *transcript;
    assert_ok(steno_transcribe(&transcript, model, audio.items, audio.count, &options, &error));
    free(audio.items);
    return transcript;
}

static void compare(steno_model *gpu, steno_model *cpu, int audio_context_ms)
{
    steno_transcript *heard = transcribe_sample(gpu, audio_context_ms);
    steno_transcript *expected = transcribe_sample(cpu, audio_context_ms);
    assert_string_equal(heard->text, expected->text);
    assert_true(expected->segment_count > 0 && heard->segment_count == expected->segment_count);
    for (size_t i = 0; i < expected->segment_count; i++) {
        const steno_segment *a = heard->segments[i], *b = expected->segments[i];
        assert_true(fabsf(a->avg_logprob - b->avg_logprob) < 0.01F);
        assert_true(b->word_count > 0 && a->word_count == b->word_count);
        for (size_t w = 0; w < b->word_count; w++)
            assert_true(fabs(a->words[w].start - b->words[w].start) < 0.041 &&
                        fabs(a->words[w].end - b->words[w].end) < 0.041);
    }
    steno_transcript_free(heard);
    steno_transcript_free(expected);
}

static void vulkan_gives_the_cpus_words_and_times(void **state)
{
    (void)state;
    const char *path = support_model_path("whisper-tiny");
    steno_model *gpu =
        fixture_open_model(path, (fixture_setup){.device = "vulkan", .memory_limit = 100 << 20});
    assert_string_equal(steno_model_get_info(gpu)->device, "vulkan:0");
    const bool is_cooperative = getenv("STENO_TEST_VULKAN_COOPERATIVE");
    if (is_cooperative)
        assert_string_equal(steno_model_get_info(gpu)->tier, "cooperative");
    print_message("%s\n", steno_model_get_info(gpu)->device_name);
    steno_model *cpu = fixture_open_model(path, (fixture_setup){.precision = STENO_PRECISION_F32});
    /* CI has a lavapipe of each kind, and the one without cooperative matrices is far slower. */
    compare(gpu, cpu, is_cooperative ? 0 : 10020);
    steno_model_close(gpu);
    steno_model_close(cpu);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(vulkan_gives_the_cpus_words_and_times)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
