/* Silero VAD, v5 or v6: the probability that each 32 ms of a 16 kHz stream is speech. */
#ifndef STENO_MODELS_SILERO_SILERO_H
#define STENO_MODELS_SILERO_SILERO_H

#include "steno.h"

enum { STENO_SILERO_CHUNK = 512 }; /* samples */

/* The network and one stream's state. One thread uses it at a time. */
typedef struct steno_silero steno_silero;

/* `path` is a ggml or ONNX file, or NULL for the built-in v6.2. */
steno_status steno_silero_open(steno_silero **silero, const char *path, steno_error *error);
void steno_silero_close(steno_silero *silero);

/* Goes back to the start of a stream. */
void steno_silero_reset(steno_silero *silero);

/* One probability for each of `chunks` whole chunks, the same however the chunks are split over calls.
 * Allocates nothing. */
steno_status steno_silero_run(steno_silero *silero, const float *samples, size_t chunks, float *probabilities,
                              steno_error *error);

#endif
