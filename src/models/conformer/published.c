#include "models/conformer/published.h"

#include "base/error.h"

#include <string.h>

typedef struct published_model {
    const char *name, *short_name;
    int pieces;
    int left_context; /* 0: offline, with TDT */
    conformer_list look_aheads;
    int prompts;
} published_model;

static const published_model models[] = {
    {"parakeet-tdt-0.6b-v3", "parakeet-v3", 8192, 0, {0}, 0},
    {"parakeet-tdt-0.6b-v2", "parakeet-v2", 1024, 0, {0}, 0},
    {"nemotron-3.5-asr-streaming-0.6b", "nemotron-3.5", 13087, 56, {5, {3, 0, 6, 13, 1}}, 128},
    {"nemotron-speech-streaming-en-0.6b", "nemotron-en", 1024, 70, {4, {13, 6, 1, 0}}, 0},
};

static conformer_shape shape_of(const published_model *model)
{
    conformer_shape shape = {
        .mels = 128,
        .channels = 256,
        .width = 1024,
        .hidden = 4096,
        .layers = 24,
        .heads = 8,
        .taps = 9,
        .streaming = model->left_context > 0,
        .left_context = model->left_context,
        .look_aheads = model->look_aheads,
        .pieces = model->pieces,
        .predictor_layers = 2,
        .predictor_width = 640,
        .max_symbols = 10,
        .prompts = model->prompts,
    };
    if (!shape.streaming)
        shape.durations = (conformer_list){5, {0, 1, 2, 3, 4}};
    if (shape.prompts > 0) {
        shape.prompt_hidden = 2048;
        shape.default_prompt = 101;
        shape.prompt_names[shape.prompt_name_count++] = (conformer_prompt_name){"auto", 101};
        shape.prompt_names[shape.prompt_name_count++] = (conformer_prompt_name){"en-US", 0};
    }
    return shape;
}

const char *steno_conformer_name(const conformer_shape *shape)
{
    for (const published_model *it = models; it < models + STENO_COUNT(models); it++) {
        const conformer_shape known = shape_of(it);
        if (known.mels == shape->mels && known.width == shape->width && known.layers == shape->layers &&
            known.pieces == shape->pieces && known.left_context == shape->left_context &&
            known.durations.count == shape->durations.count && !shape->has_ctc)
            return it->name;
    }
    if (shape->streaming)
        return "nemotron";
    if (shape->predictor_layers == 0)
        return "parakeet-ctc";
    return shape->durations.count > 0 ? "parakeet-tdt" : "parakeet-rnnt";
}

/* Numbered words. */
static bool invent_vocabulary(steno_vocabulary *vocabulary, int pieces)
{
    bool added = true;
    for (int id = 0; added && id < pieces; id++) {
        char piece[24];
        const int size = snprintf(piece, sizeof piece, "\xE2\x96\x81w%d", id);
        added = steno_vocabulary_add(vocabulary, piece, (size_t)size);
    }
    return added;
}

steno_status steno_conformer_imitate(steno_checkpoint *checkpoint, const char *name, steno_error *error)
{
    for (const published_model *it = models; it < models + STENO_COUNT(models); it++) {
        if (strcmp(name, it->name) != 0 && strcmp(name, it->short_name) != 0)
            continue;
        const conformer_shape shape = shape_of(it);
        *checkpoint = (steno_checkpoint){.architecture = shape.streaming ? "nemotron" : "parakeet",
                                         .keys = steno_conformer_shape_keys(&shape)};
        return checkpoint->keys && invent_vocabulary(&checkpoint->vocabulary, shape.pieces)
                   ? STENO_OK
                   : STENO_FAIL_MEMORY(error);
    }
    return STENO_ERROR_ARGUMENT;
}
