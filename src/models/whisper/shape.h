/* A Whisper model's dimensions and special tokens. */
#ifndef STENO_MODELS_WHISPER_SHAPE_H
#define STENO_MODELS_WHISPER_SHAPE_H

#include "models/blueprint.h"

enum {
    WHISPER_FRAMES = 3000,          /* of 10 ms */
    WHISPER_AUDIO_POSITIONS = 1500, /* of 20 ms, as timestamps are */
    WHISPER_TEXT_POSITIONS = 448,
    WHISPER_MAX_TOKENS = WHISPER_TEXT_POSITIONS / 2, /* generated for one window */
    WHISPER_MAX_CONTEXT = WHISPER_MAX_TOKENS - 1,    /* of earlier text before it */
    WHISPER_MAX_LAYERS = 64,
    WHISPER_MAX_WIDTH = 4096,
    WHISPER_MAX_ALIGNMENT_HEADS = 32,
};

#define WHISPER_SECONDS_PER_POSITION 0.02

typedef struct whisper_stack {
    int layers, heads, hidden;
} whisper_stack;

typedef struct whisper_head {
    int layer, head;
} whisper_head;

/* Ids below `end_of_text` are text. */
typedef struct whisper_special_tokens {
    int32_t end_of_text, start, first_language;
    int32_t translate, transcribe, start_of_lm, previous, no_speech, no_timestamps;
    int32_t first_timestamp;
} whisper_special_tokens;

typedef struct whisper_shape {
    int mels, width, vocabulary;
    whisper_stack encoder, decoder;
    bool multilingual;
    bool has_own_output; /* the logits do not come from the token embedding */
    int languages;
    whisper_special_tokens special;
    /* The cross-attention heads that follow the speech, for word times. */
    whisper_head alignment_heads[WHISPER_MAX_ALIGNMENT_HEADS];
    int alignment_head_count;
} whisper_shape;

/* From keys spelled as in Hugging Face's configuration, after `prefix`. */
steno_status steno_whisper_shape_read(whisper_shape *shape, const json_t *keys, const char *prefix,
                                      steno_error *error);
/* A new object that the function above reads back, or NULL. */
json_t *steno_whisper_shape_keys(const whisper_shape *shape);

/* The family's `read` and `imitate`. */
steno_status steno_whisper_read(steno_blueprint *blueprint, steno_error *error);
steno_status steno_whisper_imitate(steno_checkpoint *checkpoint, const char *name, steno_error *error);

#endif
