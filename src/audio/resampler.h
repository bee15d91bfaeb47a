/* Any sample rate to 16 kHz, as a stream. The output does not depend on how the input is split. */
#ifndef STENO_AUDIO_RESAMPLER_H
#define STENO_AUDIO_RESAMPLER_H

#include "base/memory.h"
#include "steno.h"

enum { STENO_MIN_SAMPLE_RATE = 1000, STENO_MAX_SAMPLE_RATE = 768000 };

typedef STENO_ARRAY(float) steno_samples;

steno_status steno_samples_append(steno_samples *to, const float *samples, size_t count, steno_error *error);

typedef struct steno_resampler steno_resampler;

/* At 16 kHz it copies. */
steno_status steno_resampler_open(steno_resampler **resampler, int sample_rate, steno_error *error);
void steno_resampler_close(steno_resampler *resampler);

/* Appends to `out`, with no delay: output sample n belongs to the time n / 16000. */
steno_status steno_resampler_write(steno_resampler *resampler, const float *samples, size_t count,
                                   steno_samples *out, steno_error *error);
/* Appends what the filter holds back, so that the output lasts as long as the input. Writing may go on
 * afterwards, on the same clock, as if all before had been zeros. */
steno_status steno_resampler_drain(steno_resampler *resampler, steno_samples *out, steno_error *error);

/* ---- In pieces. A resampler that starts afresh at a *seam* of the input gives, from the end of its *reach*
 * on, the very samples that one gives which has heard all before. ---- */

typedef struct steno_seams {
    size_t inputs, outputs; /* from one to the next */
    size_t reach;           /* inputs on either side that an output depends on; 0 at 16 kHz */
} steno_seams;

steno_seams steno_resampler_seams(const steno_resampler *resampler);
/* Not at 16 kHz. */
void steno_resampler_restart(steno_resampler *resampler);

#endif
