/* The front end of Parakeet and Nemotron, as NeMo defines it: 16 kHz samples to log-mel frames.
 *
 * Frame t is centred on sample 160 t and reaches 200 samples each way, with zeros outside the signal.
 * N samples make N / 160 frames, rounded down. */
#ifndef STENO_AUDIO_NEMO_MEL_H
#define STENO_AUDIO_NEMO_MEL_H

#include "audio/fft.h"
#include "audio/mel.h"

typedef struct steno_nemo_mel steno_nemo_mel;

/* Threads may share the result. */
steno_status steno_nemo_mel_open(steno_nemo_mel **mel, int bands, steno_error *error);
void steno_nemo_mel_close(steno_nemo_mel *mel);

/* Writes [count / 160, bands] for a whole signal times `gain`. */
void steno_nemo_mel_compute(const steno_nemo_mel *mel, const float *samples, size_t count, float gain,
                            float *out);

/* For offline models: gives each band a mean of 0 and a deviation of 1. Unless `as_reference`, frames of
 * digital silence are left out of both, because enough of them would flatten the speech beside them. */
void steno_nemo_mel_normalise(const steno_nemo_mel *mel, float *features, size_t frames, bool as_reference);

/* ---- A signal that arrives in pieces gives the very same frames. ----------------------------------- */

enum { STENO_NEMO_MEL_SPAN = (STENO_FFT_LANES - 1) * STENO_MEL_HOP + 2 * STENO_MEL_REACH };

/* All zeros is the start of a signal. */
typedef struct steno_nemo_mel_stream {
    float pending[STENO_NEMO_MEL_SPAN]; /* pre-emphasised, from the next frame's first sample on */
    int ahead;                          /* how many of them lie at or past that frame's centre */
    float previous;
} steno_nemo_mel_stream;

/* Writes the frames that these samples complete, `count / 160 + 1` at most, and gives their number. */
size_t steno_nemo_mel_push(const steno_nemo_mel *mel, steno_nemo_mel_stream *stream, const float *samples,
                           size_t count, float gain, float *out);
/* Writes the last frame, if one is waiting for samples that will not come, and starts a new signal. */
size_t steno_nemo_mel_finish(const steno_nemo_mel *mel, steno_nemo_mel_stream *stream, float *out);

#endif
