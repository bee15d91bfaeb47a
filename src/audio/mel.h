/* Whisper's front end: 16 kHz samples to log-mel frames. */
#ifndef STENO_AUDIO_MEL_H
#define STENO_AUDIO_MEL_H

#include "steno.h"

enum { STENO_SAMPLE_RATE = 16000, STENO_MEL_HOP = 160, STENO_MEL_REACH = 200 };

/* Part of a longer signal: `samples[-before]` to `samples[count + after - 1]` may be read. */
typedef struct steno_clip {
    const float *samples;
    size_t count;
    size_t before, after;
} steno_clip;

typedef struct steno_mel steno_mel;

/* Threads may share the result. */
steno_status steno_mel_open(steno_mel **mel, int bands, steno_error *error);
void steno_mel_close(steno_mel *mel);

/* Writes [frames, bands]; frame t is centred on sample 160 t and reaches 200 samples each way. The signal
 * is mirrored before its start and zero past its end, and is multiplied by `gain`. Values are floored at 8
 * decades below the loudest of these frames, and scaled as Whisper's are. */
void steno_mel_compute(const steno_mel *mel, steno_clip clip, float gain, int frames, float *out);

#endif
