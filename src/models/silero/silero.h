/* Silero VAD, v5 or v6: the probability that each 32 ms of a 16 kHz stream is speech.
 *
 * A batch of chunks is *encoded*, which needs only their own sound and is most of the work, and then *judged*
 * in the light of all before it. The probabilities are the same however the chunks are split into batches. */
#ifndef STENO_MODELS_SILERO_SILERO_H
#define STENO_MODELS_SILERO_SILERO_H

#include "steno.h"

enum {
    STENO_SILERO_CHUNK = 512,  /* samples */
    STENO_SILERO_CONTEXT = 64, /* samples before a chunk that are heard with it */
    STENO_SILERO_BATCH = 128,  /* chunks at most: enough work to be worth handing to another thread */
};

/* The network, which streams may share; one stream's state; and room to encode a batch. Different batches
 * may be encoded at the same time, and while another is judged. */
typedef struct steno_silero steno_silero;
typedef struct steno_silero_state steno_silero_state;
typedef struct steno_silero_batch steno_silero_batch;

/* `path` is a ggml or ONNX file, or NULL for the built-in v6.2. */
steno_status steno_silero_open(steno_silero **silero, const char *path, steno_error *error);
void steno_silero_close(steno_silero *silero);

/* Close these before the network. */
steno_status steno_silero_state_open(steno_silero_state **state, const steno_silero *silero,
                                     steno_error *error);
void steno_silero_state_close(steno_silero_state *state);
steno_status steno_silero_batch_open(steno_silero_batch **batch, const steno_silero *silero,
                                     steno_error *error);
void steno_silero_batch_close(steno_silero_batch *batch);

/* `samples` holds the context, which is zeros at the start of a stream, and then the chunks. Neither of these
 * allocates. */
steno_status steno_silero_encode(steno_silero_batch *batch, const float *samples, size_t chunks,
                                 steno_error *error);
/* One probability for each of the batch's chunks. */
steno_status steno_silero_judge(steno_silero_state *state, const steno_silero_batch *batch,
                                float *probabilities, steno_error *error);
/* The next batch to be judged starts a stream. */
void steno_silero_reset(steno_silero_state *state);

#endif
