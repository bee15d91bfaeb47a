/* The published Whisper models. Files do not say which one they hold, and most lack the alignment heads. */
#ifndef STENO_MODELS_WHISPER_PUBLISHED_H
#define STENO_MODELS_WHISPER_PUBLISHED_H

#include "models/whisper/shape.h"

typedef struct whisper_published {
    const char *name;
    int width, encoder_layers, decoder_layers, vocabulary;
    const char *alignment_heads; /* "layer.head layer.head"; empty where none were published */
} whisper_published;

/* Each gives NULL if there is none. A fine-tune has the shape of the model that it started from. */
const whisper_published *steno_whisper_published_by_name(const char *name);
const whisper_published *steno_whisper_published_by_shape(const whisper_shape *shape);

#endif
