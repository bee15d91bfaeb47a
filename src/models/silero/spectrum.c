#include "models/silero/spectrum.h"

#include "base/compiler.h"
#include "models/silero/silero.h"

#include <math.h>

enum {
    HOP = STENO_SILERO_FRAME / 2,
    HEARD = STENO_SILERO_CONTEXT + STENO_SILERO_CHUNK,
    SPAN = (STENO_SILERO_FRAMES - 1) * HOP + STENO_SILERO_FRAME, /* what was heard, then its end mirrored */
    CHUNKS_AT_ONCE = STENO_FFT_LANES / STENO_SILERO_FRAMES,
};

/* Float audio can hold the endless tail of a fade, whose squares are denormal and slow. */
static inline float audible(float sample)
{
    return fabsf(sample) >= 1e-9F ? sample : 0; /* 180 dB below full scale */
}

static void fill_span(float *restrict span, const float *restrict heard)
{
    for (int i = 0; i < HEARD; i++)
        span[i] = audible(heard[i]);
    for (int i = 0; i < SPAN - HEARD; i++)
        span[HEARD + i] = span[HEARD - 2 - i];
}

/* Of the spans of CHUNKS_AT_ONCE chunks, a frame to a lane. */
static void transform(const steno_silero_spectrum *spectrum, const float *spans, steno_lanes *magnitudes)
{
    steno_lanes frames[STENO_SILERO_FRAME];
    for (int i = 0; i < STENO_SILERO_FRAME; i++) {
        STENO_UNROLL
        for (int lane = 0; lane < STENO_FFT_LANES; lane++) {
            const int start = lane / STENO_SILERO_FRAMES * SPAN + lane % STENO_SILERO_FRAMES * HOP;
            frames[i].lane[lane] = spectrum->window[i] * spans[start + i];
        }
    }
    steno_fft_power(&spectrum->fft, frames, magnitudes);
    for (int bin = 0; bin < STENO_SILERO_BINS; bin++)
        for (int lane = 0; lane < STENO_FFT_LANES; lane++)
            magnitudes[bin].lane[lane] = sqrtf(magnitudes[bin].lane[lane]);
}

void steno_silero_spectrum_run(const steno_silero_spectrum *spectrum, const float *samples, size_t chunks,
                               steno_silero_frames out)
{
    float spans[CHUNKS_AT_ONCE * SPAN] = {0};
    steno_lanes magnitudes[STENO_SILERO_BINS];
    for (size_t first = 0; first < chunks; first += CHUNKS_AT_ONCE) {
        const size_t count = STENO_MIN(chunks - first, CHUNKS_AT_ONCE);
        for (size_t i = 0; i < count; i++)
            fill_span(spans + i * SPAN, samples + (first + i) * STENO_SILERO_CHUNK);
        transform(spectrum, spans, magnitudes);
        for (size_t lane = 0; lane < count * STENO_SILERO_FRAMES; lane++) {
            const size_t chunk = first + lane / STENO_SILERO_FRAMES, frame = lane % STENO_SILERO_FRAMES;
            float *row = out.first + chunk * out.chunk_stride + frame * out.frame_stride;
            for (int bin = 0; bin < STENO_SILERO_BINS; bin++)
                row[bin] = magnitudes[bin].lane[lane];
        }
    }
}

void steno_silero_spectrum_init(steno_silero_spectrum *spectrum)
{
    steno_fft_init(&spectrum->fft, STENO_SILERO_FRAME);
    for (int i = 0; i < STENO_SILERO_FRAME; i++)
        spectrum->window[i] = 0.5F - 0.5F * spectrum->fft.cosine[i]; /* periodic Hann */
}
