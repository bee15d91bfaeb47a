/* Every stage of a small trained model against what Transformers made of one clip. */
#include "models/conformer/harness.h"

#include "audio/nemo_mel.h"
#include "formats/reader.h"
#include "models/conformer/state.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const double TOLERANCE = 1e-3;

static const char *fixture_path(const char *folder, const char *name, const char *extension)
{
    char relative[96];
    snprintf(relative, sizeof relative, "fixtures/%s%s%s", folder, name, extension);
    return support_shared_path(relative);
}

/* `actual` has at least as many rows, each `stride` long. */
static void compare(const steno_checkpoint *expected, const char *name, const float *actual, int stride,
                    float scale)
{
    const steno_tensor *tensor = steno_checkpoint_find(expected, name);
    assert_non_null(tensor);
    const size_t count = steno_tensor_elements(tensor), columns = (size_t)tensor->shape[1];
    float *wanted = support_allocate(count, sizeof *wanted),
          *packed = support_allocate(count, sizeof *packed);
    steno_tensor_read(tensor, 0, count, wanted);
    for (size_t i = 0; i < count; i++)
        packed[i] = actual[i / columns * (size_t)stride + i % columns] / scale;
    harness_assert_close(name, packed, wanted, count, TOLERANCE);
    free(wanted);
    free(packed);
}

static void compare_view(steno_backend *backend, const steno_checkpoint *expected, const char *name,
                         steno_view view, float scale)
{
    assert_int_equal(view.buffer->type, STENO_F32);
    float *values = support_allocate(view.buffer->elements, sizeof *values);
    assert_ok(backend->table->read_buffer(backend, view.buffer, values,
                                          view.buffer->elements * sizeof *values, &error));
    compare(expected, name, values, view.stride, scale);
    free(values);
}

static float *compute_features(const conformer_shape *shape, int *frames)
{
    size_t count;
    float *samples = support_read_audio(fixture_path("speech/", "en-02", ".flac"), &count);
    steno_nemo_mel *mel;
    assert_ok(steno_nemo_mel_open(&mel, shape->mels, &error));
    *frames = (int)(count / STENO_MEL_HOP);
    float *features = support_allocate((size_t)*frames, (size_t)shape->mels * sizeof *features);
    steno_nemo_mel_compute(mel, samples, count, 1, features);
    if (!shape->streaming)
        steno_nemo_mel_normalise(mel, features, (size_t)*frames, true);
    steno_nemo_mel_close(mel);
    free(samples);
    return features;
}

/* An encoder that stops after some layers leaves their result in its residual stream. */
static void check_after(conformer_harness *harness, int layers, conformer_clip clip,
                        const steno_checkpoint *expected)
{
    conformer_shape *shape = &harness->shape;
    steno_backend *backend = harness->loader.backend;
    const int all_layers = shape->layers;
    shape->layers = layers;
    conformer_encoder *encoder = harness_encoder(harness, 40, 0);
    shape->layers = all_layers;
    int rows;
    float *out = harness_encode(harness, encoder, clip, &rows);
    assert_int_equal(rows, steno_checkpoint_find(expected, "encoder")->shape[0]);

    char name[32] = "subsampling";
    if (layers > 0)
        snprintf(name, sizeof name, "layer.%d", layers - 1);
    compare_view(backend, expected, name, encoder->x,
                 layers == 0 && shape->scales_input ? sqrtf((float)shape->width) : 1);
    if (layers == all_layers) {
        compare_view(backend, expected, "encoder", encoder->x, 1);
        if (shape->prompts > 0)
            compare_view(backend, expected, "prompt_projector",
                         (steno_view){.buffer = encoder->scratch[1], .stride = shape->width}, 1);
        compare(expected, shape->has_ctc ? "logits" : "encoder_projector", out, harness->outputs, 1);
    }
    free(out);
}

void check_fixture(const char *name, steno_backend *backend)
{
    conformer_harness *harness = harness_open(fixture_path("", name, ""), backend);
    const conformer_shape *shape = &harness->shape;
    steno_checkpoint expected = {0};
    assert_ok(steno_reader_file(&expected, fixture_path("expected/", name, ".safetensors"),
                                steno_read_safetensors, &error));
    assert_ok(steno_checkpoint_seal(&expected, &error));

    conformer_clip clip = {.look_ahead = shape->look_aheads.items[0], .prompt = shape->default_prompt};
    float *features = compute_features(shape, &clip.frames);
    clip.features = features;
    assert_int_equal(clip.frames, steno_checkpoint_find(&expected, "mel")->shape[0]);
    compare(&expected, "mel", features, shape->mels, 1);
    for (int layers = 0; layers <= shape->layers; layers++)
        check_after(harness, layers, clip, &expected);

    free(features);
    steno_checkpoint_close(&expected);
    harness_close(harness);
}
