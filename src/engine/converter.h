/* Brings a stream's samples to 16 kHz. From 44.1 kHz that is several times the work of the VAD and the
 * features together, so a crew does it, in overlapping pieces of half a second. Its samples come later than
 * those of one resampler, but are the same. */
#ifndef STENO_ENGINE_CONVERTER_H
#define STENO_ENGINE_CONVERTER_H

#include "audio/resampler.h"
#include "engine/chore.h"

/* All zeros is closed. */
typedef struct steno_converter {
    steno_resampler *resampler; /* which does all the work if there are no pieces */
    steno_seams seams;
    steno_crew crew;
    struct steno_conversion *pieces; /* a ring */
    size_t piece_count, sent, collected;
    size_t piece_size;   /* without its overlap */
    steno_samples input; /* of the next piece, which starts at a seam */
    size_t overlap;      /* how much of that the piece before had too */
    uint64_t seam;       /* the number of that seam */
    uint64_t given;      /* samples so far */
} steno_converter;

/* Close it even after a failure. */
steno_status steno_converter_open(steno_converter *converter, steno_crew crew, int sample_rate,
                                  steno_error *error);
void steno_converter_close(steno_converter *converter);

/* As the resampler's. Each appends to `out` what is ready, and after a drain that is everything. */
steno_status steno_converter_write(steno_converter *converter, const float *samples, size_t count,
                                   steno_samples *out, steno_error *error);
steno_status steno_converter_collect(steno_converter *converter, steno_samples *out, steno_error *error);
steno_status steno_converter_drain(steno_converter *converter, steno_samples *out, steno_error *error);

#endif
