/* Windows of log-mel frames in; each decoder layer's cross keys and values out. */
#ifndef STENO_MODELS_WHISPER_ENCODER_H
#define STENO_MODELS_WHISPER_ENCODER_H

#include "models/whisper/block.h"

enum { WHISPER_ENCODER_BUCKETS = 4, WHISPER_MAX_ENCODED_TOGETHER = 1 << (WHISPER_ENCODER_BUCKETS - 1) };
enum { WHISPER_MAX_JOBS = 8 }; /* each has a slot in the stores */

typedef struct whisper_encoder {
    const whisper_shape *shape;
    steno_backend *backend;
    int capacity; /* windows in one run: a power of two */
    const steno_kv_store *stores[WHISPER_MAX_LAYERS];
    int contexts[WHISPER_MAX_JOBS]; /* how many positions each slot holds */

    steno_view features;         /* input: each window's frames between two rows of zeros */
    const steno_buffer *windows; /* input: each window's rows */
    const steno_buffer *slots;   /* input: where in the stores each window goes */
    steno_program *programs[WHISPER_ENCODER_BUCKETS]; /* for 1, 2, 4 and 8 windows */
    steno_program *running;
    int rows; /* of the next run, up to its last window's end */
} whisper_encoder;

/* Bytes of scratch for each window of a run. */
uint64_t steno_whisper_encoder_bytes(const whisper_shape *shape, const steno_backend *backend);

void steno_whisper_encoder_load(whisper_encoder *encoder, steno_loader *loader, const whisper_shape *shape,
                                int capacity, int slots);

/* Sets the windows of the next run, in order of `place`. `features` is [WHISPER_FRAMES, mels], of which
 * `context` positions are heard. */
void steno_whisper_encoder_put(whisper_encoder *encoder, int place, const float *features, int context,
                               int slot);
/* As the back end's `start` and `advance`. */
void steno_whisper_encoder_start(whisper_encoder *encoder, int windows);
steno_status steno_whisper_encoder_advance(whisper_encoder *encoder, bool *done, steno_error *error);

#endif
