/* Silero's front end: the magnitude spectra of four frames of each chunk. */
#ifndef STENO_MODELS_SILERO_SPECTRUM_H
#define STENO_MODELS_SILERO_SPECTRUM_H

#include "audio/fft.h"

#include <stddef.h>

enum {
    STENO_SILERO_FRAME = 256, /* samples */
    STENO_SILERO_FRAMES = 4,  /* of a chunk */
    STENO_SILERO_BINS = STENO_SILERO_FRAME / 2 + 1,
};

typedef struct steno_silero_spectrum {
    steno_fft fft;
    float window[STENO_SILERO_FRAME];
} steno_silero_spectrum;

/* Frame f of chunk c goes to `first + c * chunk_stride + f * frame_stride`. */
typedef struct steno_silero_frames {
    float *first;
    size_t chunk_stride, frame_stride;
} steno_silero_frames;

void steno_silero_spectrum_init(steno_silero_spectrum *spectrum);

/* `samples` starts with the context of the first chunk. */
void steno_silero_spectrum_run(const steno_silero_spectrum *spectrum, const float *samples, size_t chunks,
                               steno_silero_frames out);

#endif
