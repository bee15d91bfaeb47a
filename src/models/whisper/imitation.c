/* A published model's keys with a stand-in vocabulary, for timing a shape without its weights. */
#include "base/error.h"
#include "models/whisper/published.h"

enum { HEAD_SIZE = 64, TEXT_TOKENS = 50257, LARGE_V3_VOCABULARY = 51866 };

/* Every byte, as BPE needs, and then numbered words. */
static bool invent_vocabulary(steno_vocabulary *vocabulary)
{
    bool added = true;
    for (int id = 0; added && id < TEXT_TOKENS; id++) {
        char piece[16] = {(char)id};
        const int size = id < 256 ? 1 : snprintf(piece, sizeof piece, " w%d", id);
        added = steno_vocabulary_add(vocabulary, piece, (size_t)size);
    }
    return added;
}

steno_status steno_whisper_imitate(steno_checkpoint *checkpoint, const char *name, steno_error *error)
{
    const whisper_published *model = steno_whisper_published_by_name(name);
    if (!model)
        return STENO_ERROR_ARGUMENT;
    const whisper_shape shape = {
        .mels = model->vocabulary == LARGE_V3_VOCABULARY ? 128 : 80,
        .width = model->width,
        .vocabulary = model->vocabulary,
        .encoder = {model->encoder_layers, model->width / HEAD_SIZE, 4 * model->width},
        .decoder = {model->decoder_layers, model->width / HEAD_SIZE, 4 * model->width},
    };
    *checkpoint = (steno_checkpoint){.architecture = "whisper", .keys = steno_whisper_shape_keys(&shape)};
    return checkpoint->keys && invent_vocabulary(&checkpoint->vocabulary) ? STENO_OK
                                                                          : STENO_FAIL_MEMORY(error);
}
