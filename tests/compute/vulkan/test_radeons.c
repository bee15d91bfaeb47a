/* The two faults that other programs have on laptop Radeons, through the public API on the played GPUs. */
#include "compute/vulkan/played.h"
#include "engine/model.h"
#include "models/fixtures.h"

#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { VOCABULARY = 51865, END_OF_TEXT = 50257, LAST_POSITION = 4, MOST_BEAMS = 16 };

static char *program;

/* A tensor's values, which the blueprint takes from there from now on. */
static float *edit(steno_blueprint *blueprint, const char *name, size_t *columns)
{
    steno_tensor *tensor = (steno_tensor *)&steno_blueprint_find(blueprint, name)->tensor;
    float *values = steno_arena_alloc(&blueprint->arena, steno_tensor_elements(tensor), sizeof *values);
    assert_non_null(values);
    steno_tensor_read(tensor, 0, steno_tensor_elements(tensor), values);
    tensor->type = STENO_F32;
    tensor->data = (const uint8_t *)values;
    *columns = (size_t)tensor->shape[1];
    return values;
}

/* The generated Whisper would babble for 224 tokens, which lavapipe has no time for. In this one the first
 * channel of a position says whether the text ends there. */
static const char *terse_whisper(void)
{
    const char *path = support_temporary_path("terse.gguf");
    steno_model_file file;
    size_t width;
    assert_ok(steno_model_file_open(&file, fixture_generated_whisper(80, VOCABULARY), &error));
    float *tokens = edit(&file.blueprint, "decoder.embed_tokens.weight", &width);
    float *positions = edit(&file.blueprint, "decoder.embed_positions.weight", &width);
    tokens[END_OF_TEXT * width] = 4;
    for (size_t i = 0; i < 448; i++)
        positions[i * width] = i < LAST_POSITION ? -1 : 5;
    assert_ok(steno_model_file_write(&file, path, STENO_F16, NULL, &error));
    steno_model_file_close(&file);
    return path;
}

/* Lavapipe's optimiser pays for the few kernels that this process runs many times, but not for the many that
 * a self-test runs once. So the probe goes without it. */
static steno_status probe_in_child(void *user, const char *request)
{
    (void)user;
    char *const arguments[] = {"env", "GALLIVM_PERF=nopt", program, (char *)request, NULL};
    pid_t child;
    const bool ran =
        posix_spawnp(&child, "env", NULL, NULL, arguments, environ) == 0 && waitpid(child, NULL, 0) == child;
    return ran ? STENO_OK : STENO_ERROR_IO;
}

/* Both GPUs have cooperative matrices, so an older lavapipe cannot stand in for them. */
static steno_runtime *open_played(const char *profile)
{
    if (strcmp(played_tier(), "cooperative") != 0)
        skip();
    played_begin(profile);
    steno_runtime_options options;
    steno_runtime_options_init(&options, sizeof options);
    options.cache_folder = support_temporary_path(profile);
    options.probe = probe_in_child;
    steno_runtime *runtime;
    assert_ok(steno_runtime_open(&runtime, &options, &error));
    return runtime;
}

static void assert_on_gpu(const steno_model *model, const char *name)
{
    const steno_model_info *info = steno_model_get_info(model);
    assert_string_equal(info->device, "vulkan:0");
    assert_non_null(strstr(info->device_name, name));
    assert_string_equal(info->tier, "cooperative");
    assert_null(info->fallback_reason);
    assert_int_equal(played_count(" rejected "), 0);
}

static steno_model *open_on(steno_runtime *runtime, const char *path, int beams)
{
    steno_model_options options;
    steno_model_options_init(&options, sizeof options);
    options.runtime = runtime;
    options.max_beam_size = beams;
    steno_model *model;
    assert_ok(steno_model_open(&model, path, &options, &error));
    return model;
}

static void every_family_loads_on_the_880m(void **state)
{
    (void)state;
    const char *const paths[] = {
        support_shared_path("fixtures/parakeet-tdt"), support_shared_path("fixtures/parakeet-ctc"),
        support_shared_path("fixtures/nemotron"), fixture_generated_whisper(80, VOCABULARY)};
    steno_runtime *runtime = open_played("radeon-880m");
    for (size_t i = 0; i < STENO_COUNT(paths); i++) {
        steno_model *model = open_on(runtime, paths[i], 0);
        assert_on_gpu(model, "880M");
        steno_model_close(model);
    }
    steno_runtime_close(runtime);
    assert_int_equal(played_count(" rejected "), 0);
}

static void transcribe_with(steno_model *model, const steno_samples *audio, int beams, bool vad)
{
    steno_stream_options options = fixture_stream_options();
    options.language = "en";
    options.fallback = false;
    options.beam_size = beams;
    options.vad = vad;
    options.word_times = beams % 8 == 0;
    options.audio_context_ms = beams == 8 && vad ? 0 : 3000; /* lavapipe takes long over a whole window */
    const char *submission = "vkQueueSubmit vulkan:0 cooperative";
    const int before = played_count(submission);
    steno_transcript *transcript;
    assert_ok(steno_transcribe(&transcript, model, audio->items, audio->count, &options, &error));
    assert_true(transcript->segment_count > 0);
    assert_true(played_count(submission) - before >= 3); /* the prefix, and steps of the search */
    steno_transcript_free(transcript);
}

static void no_beam_count_compiles_or_allocates_on_the_780m(void **state)
{
    (void)state;
    steno_samples audio = {0};
    fixture_append_audio(&audio, support_source_path("samples/hello.wav"));
    audio.count = 2 * STENO_SAMPLE_RATE;
    steno_runtime *runtime = open_played("radeon-780m");
    steno_model *model = open_on(runtime, terse_whisper(), MOST_BEAMS);
    assert_on_gpu(model, "780M");
    assert_true(played_count("vkCreateComputePipelines") > 0 && played_count("vkAllocateMemory") > 0);
    played_empty_log();
    played_inject("crash vkCreateComputePipelines\n");
    for (int beams = 1; beams <= MOST_BEAMS; beams++) {
        /* The VAD runs on the CPU and only changes the audio, so by default the counts take turns with it. */
        const bool vad = beams % 2 == 0;
        transcribe_with(model, &audio, beams, vad);
        if (beams == 8 || getenv("STENO_TEST_LARGE"))
            transcribe_with(model, &audio, beams, !vad);
    }
    assert_on_gpu(model, "780M");
    assert_int_equal(played_count("vkCreate") + played_count("vkAllocate"), 0);
    steno_model_close(model);
    steno_runtime_close(runtime);
    free(audio.items);
}

int main(int count, char **arguments)
{
    if (count == 2)
        return steno_probe(arguments[1], NULL) != STENO_OK;
    program = arguments[0];
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_family_loads_on_the_880m),
        cmocka_unit_test(no_beam_count_compiles_or_allocates_on_the_780m),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
