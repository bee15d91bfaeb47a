#include "models/fixtures.h"

#include "engine/model.h"
#include "models/whisper/shape.h"

#include <stdlib.h>
#include <string.h>

const char *fixture_generated_whisper(int mels, int vocabulary)
{
    char name[64];
    snprintf(name, sizeof name, "generated-%d-%d.gguf", mels, vocabulary);
    const char *path = support_temporary_path(name);
    if (steno_path_inspect(path).kind == STENO_PATH_FILE)
        return path;
    const whisper_shape shape = {
        .mels = mels, .width = 32, .vocabulary = vocabulary, .encoder = {2, 1, 64}, .decoder = {2, 1, 64}};
    steno_model_file file = {0};
    assert_ok(steno_family_imitate(&file.checkpoint, "whisper-tiny", &error));
    json_decref(file.checkpoint.keys);
    file.checkpoint.keys = steno_whisper_shape_keys(&shape);
    assert_ok(steno_blueprint_invent(&file.blueprint, &file.checkpoint, &error));
    assert_ok(steno_model_file_write(&file, path, STENO_F16, NULL, &error));
    steno_model_file_close(&file);
    return path;
}

steno_model *fixture_open_model(const char *path, fixture_setup setup)
{
    steno_runtime_options runtime_options;
    steno_runtime_options_init(&runtime_options, sizeof runtime_options);
    runtime_options.device = setup.device ? setup.device : "cpu";
    runtime_options.threads = setup.threads;
    runtime_options.memory_limit = setup.memory_limit;
    steno_model_options options;
    steno_model_options_init(&options, sizeof options);
    options.precision = setup.precision;
    options.max_beam_size = setup.max_beam_size;
    options.max_live_streams = setup.max_live_streams;
    steno_model *model;
    assert_ok(steno_runtime_open(&options.runtime, &runtime_options, &error));
    assert_ok(steno_model_open(&model, path, &options, &error));
    steno_runtime_close(options.runtime);
    return model;
}

steno_stream_options fixture_stream_options(void)
{
    steno_stream_options options;
    steno_stream_options_init(&options, sizeof options);
    return options;
}

static const char *shared_path(const char *folder, const char *relative)
{
    char path[256];
    snprintf(path, sizeof path, "%s/%s", folder, relative);
    return support_shared_path(path);
}

json_t *fixture_read_json(const char *relative)
{
    json_t *value = json_load_file(shared_path("fixtures", relative), 0, NULL);
    assert_non_null(value);
    return value;
}

void fixture_append_audio(steno_samples *samples, const char *path)
{
    size_t count;
    float *read = support_read_audio(path, &count);
    assert_true(STENO_ARRAY_RESERVE(samples, count));
    memcpy(samples->items + samples->count, read, count * sizeof *read);
    samples->count += count;
    free(read);
}

void fixture_append_silence(steno_samples *samples, double seconds)
{
    for (int i = 0; i < seconds * STENO_SAMPLE_RATE; i++)
        assert_true(STENO_ARRAY_PUSH(samples, 0));
}

steno_samples fixture_long_speech(void)
{
    json_t *reference = fixture_read_json("whisper/tiny-long.json");
    const json_t *files = json_object_get(reference, "files");
    steno_samples samples = {0};
    for (size_t i = 0; i < json_array_size(files); i++)
        fixture_append_audio(&samples, shared_path("speech", json_string_value(json_array_get(files, i))));
    json_decref(reference);
    return samples;
}

void fixture_assert_same_segment(const steno_segment *a, const steno_segment *b)
{
    assert_string_equal(a->text, b->text);
    assert_true(a->start == b->start && a->end == b->end && a->avg_logprob == b->avg_logprob);
    assert_int_equal(a->token_count, b->token_count);
    assert_memory_equal(a->tokens, b->tokens, a->token_count * sizeof *a->tokens);
}
