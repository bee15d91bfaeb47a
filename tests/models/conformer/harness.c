#include "models/conformer/harness.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static conformer_harness *load(conformer_harness *harness, steno_backend *backend)
{
    conformer_shape *shape = &harness->shape;
    assert_ok(steno_conformer_shape_read(shape, harness->blueprint.keys, "", &error));
    harness->outputs = shape->has_ctc ? shape->pieces + 1 : shape->predictor_width;
    harness->loader = (steno_loader){.blueprint = &harness->blueprint, .backend = backend};
    harness->weights = steno_conformer_weights_load(&harness->loader, &harness->arena, shape);
    assert_ok(steno_loader_status(&harness->loader, &error));
    return harness;
}

conformer_harness *harness_open(const char *path, steno_backend *backend)
{
    conformer_harness *harness = support_allocate(1, sizeof *harness);
    assert_ok(steno_checkpoint_open(&harness->checkpoint, path, &error));
    assert_ok(steno_blueprint_read(&harness->blueprint, &harness->checkpoint, &error));
    return load(harness, backend);
}

conformer_harness *harness_invent(bool streaming, steno_backend *backend)
{
    conformer_harness *harness = support_allocate(1, sizeof *harness);
    conformer_shape *shape = &harness->shape;
    steno_checkpoint *checkpoint = &harness->checkpoint;
    assert_ok(steno_conformer_imitate(checkpoint, streaming ? "nemotron-3.5" : "parakeet-v3", &error));
    assert_ok(steno_conformer_shape_read(shape, checkpoint->keys, "", &error));
    shape->mels = 16;
    shape->channels = shape->predictor_width = 32;
    shape->width = shape->hidden = 64;
    shape->layers = shape->heads = 2;
    shape->has_biases = shape->has_convolution_biases = shape->scales_input = true;
    shape->pieces = 8;
    if (streaming) {
        shape->left_context = 10;
        shape->prompt_hidden = 64;
    }
    json_decref(checkpoint->keys);
    checkpoint->keys = steno_conformer_shape_keys(shape);
    assert_ok(steno_blueprint_invent(&harness->blueprint, checkpoint, &error));
    return load(harness, backend);
}

void harness_close(conformer_harness *harness)
{
    steno_backend_close(harness->loader.backend);
    steno_arena_free(&harness->arena);
    steno_blueprint_close(&harness->blueprint);
    steno_checkpoint_close(&harness->checkpoint);
    free(harness);
}

conformer_encoder *harness_encoder(conformer_harness *harness, int rows, int streams)
{
    const conformer_capacity capacity = {.rows = rows, .streams = streams, .ctc = harness->shape.has_ctc};
    conformer_encoder *encoder =
        steno_conformer_encoder_load(&harness->loader, &harness->arena, harness->weights, capacity);
    assert_ok(steno_loader_status(&harness->loader, &error));
    return encoder;
}

void harness_run(conformer_encoder *encoder)
{
    steno_conformer_start(encoder);
    for (bool done = false; !done;)
        assert_ok(steno_conformer_advance(encoder, &done, &error));
}

void harness_read(const conformer_harness *harness, const conformer_encoder *encoder, conformer_rows rows,
                  float *out)
{
    for (int row = 0; row < rows.count; row++, out += harness->outputs)
        memcpy(out, steno_conformer_row(encoder, rows.first + row), (size_t)harness->outputs * sizeof *out);
}

float *harness_encode(const conformer_harness *harness, conformer_encoder *encoder, conformer_clip clip,
                      int *rows)
{
    conformer_rows placed;
    steno_conformer_clear(encoder);
    assert_true(steno_conformer_put_clip(encoder, clip, &placed));
    harness_run(encoder);
    float *out = support_allocate((size_t)placed.count + 1, (size_t)harness->outputs * sizeof *out);
    harness_read(harness, encoder, placed, out);
    *rows = placed.count;
    return out;
}

void harness_assert_close(const char *what, const float *actual, const float *expected, size_t count,
                          double tolerance)
{
    float largest = 0;
    for (size_t i = 0; i < count; i++)
        largest = fmaxf(largest, fabsf(expected[i]));
    for (size_t i = 0; i < count; i++)
        if (!(fabsf(actual[i] - expected[i]) <= tolerance * largest))
            fail_msg("%s: value %zu of %zu is %.9g, not %.9g", what, i, count, actual[i], expected[i]);
}
