#include "audio/nemo_mel.h"

#include "audio/filter_bank.h"
#include "audio/logarithm.h"
#include "base/error.h"
#include "base/memory.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { FRAME = 2 * STENO_MEL_REACH, FFT_SIZE = 512, MOST_AHEAD = STENO_NEMO_MEL_SPAN - STENO_MEL_REACH };

static const float PRE_EMPHASIS = 0.97F;
static const float POWER_FLOOR = 0x1p-24F;
static const float LOUDEST = 1e9F; /* keeps every power finite */

struct steno_nemo_mel {
    steno_fft fft;
    steno_filter_bank bank;
    float window[FRAME];
};

steno_status steno_nemo_mel_open(steno_nemo_mel **mel, int bands, steno_error *error)
{
    *mel = NULL;
    steno_nemo_mel *made = malloc(sizeof *made);
    if (!made)
        return STENO_FAIL_MEMORY(error);
    if (!steno_fft_init(&made->fft, FFT_SIZE) || !steno_filter_bank_init(&made->bank, &made->fft, bands)) {
        free(made);
        return STENO_FAIL(error, STENO_ERROR_UNSUPPORTED, "%d mel bands are not between 1 and %d", bands,
                          STENO_MAX_BANDS);
    }
    for (int i = 0; i < FRAME; i++) /* symmetric, unlike Whisper's */
        made->window[i] = (float)(0.5 - 0.5 * cos(2 * STENO_PI * i / (FRAME - 1)));
    *mel = made;
    return STENO_OK;
}

void steno_nemo_mel_close(steno_nemo_mel *mel)
{
    free(mel);
}

/* Writes the first `frames` pending frames, one per lane at most, and moves past them. Where the window lies
 * within the transform makes no difference to the power. */
static void emit(const steno_nemo_mel *mel, steno_nemo_mel_stream *stream, int frames, float *out)
{
    steno_lanes windowed[FFT_SIZE], power[FFT_SIZE / 2 + 1];
    steno_fft_gather(stream->pending, STENO_MEL_HOP, mel->window, FRAME, windowed);
    memset(windowed + FRAME, 0, (FFT_SIZE - FRAME) * sizeof *windowed);
    steno_fft_power(&mel->fft, windowed, power);
    steno_filter_bank_apply(&mel->bank, power, frames, out);
    const size_t count = (size_t)frames * (size_t)mel->bank.bands;
    for (size_t i = 0; i < count; i++)
        out[i] += POWER_FLOOR;
    steno_take_logarithms(out, count);

    const size_t passed = (size_t)frames * STENO_MEL_HOP, kept = STENO_NEMO_MEL_SPAN - passed;
    memmove(stream->pending, stream->pending + passed, kept * sizeof(float));
    memset(stream->pending + kept, 0, passed * sizeof(float));
    stream->ahead -= (int)passed;
}

static void take_in(steno_nemo_mel_stream *stream, const float *samples, size_t count, float gain)
{
    float scaled[1 + MOST_AHEAD], *pending = stream->pending + STENO_MEL_REACH + stream->ahead;
    scaled[0] = stream->previous;
    for (size_t i = 0; i < count; i++) {
        const float raised = STENO_MAX(samples[i] * gain, -LOUDEST);
        scaled[i + 1] = STENO_MIN(raised, LOUDEST);
    }
    for (size_t i = 0; i < count; i++)
        pending[i] = scaled[i + 1] - PRE_EMPHASIS * scaled[i];
    stream->previous = scaled[count];
    stream->ahead += (int)count;
}

size_t steno_nemo_mel_push(const steno_nemo_mel *mel, steno_nemo_mel_stream *stream, const float *samples,
                           size_t count, float gain, float *out)
{
    size_t written = 0;
    for (size_t at = 0; at < count;) {
        const size_t part = STENO_MIN(count - at, (size_t)(MOST_AHEAD - stream->ahead));
        take_in(stream, samples + at, part, gain);
        at += part;
        if (stream->ahead < STENO_MEL_REACH)
            break;
        const int frames = (stream->ahead - STENO_MEL_REACH) / STENO_MEL_HOP + 1;
        emit(mel, stream, frames, out + written * (size_t)mel->bank.bands);
        written += (size_t)frames;
    }
    return written;
}

size_t steno_nemo_mel_finish(const steno_nemo_mel *mel, steno_nemo_mel_stream *stream, float *out)
{
    const int frames = stream->ahead / STENO_MEL_HOP;
    if (frames > 0)
        emit(mel, stream, frames, out);
    *stream = (steno_nemo_mel_stream){0};
    return (size_t)frames;
}

void steno_nemo_mel_compute(const steno_nemo_mel *mel, const float *samples, size_t count, float gain,
                            float *out)
{
    steno_nemo_mel_stream stream = {0};
    const size_t written = steno_nemo_mel_push(mel, &stream, samples, count, gain, out);
    if (written < count / STENO_MEL_HOP)
        steno_nemo_mel_finish(mel, &stream, out + written * (size_t)mel->bank.bands);
}

/* Less power in every band than a tenth of the floor: below the rounding noise of 16-bit audio. */
static bool is_silent(const float *frame, size_t bands)
{
    const float silence = logf(1.1F * POWER_FLOOR);
    for (size_t band = 0; band < bands; band++)
        if (frame[band] > silence)
            return false;
    return true;
}

void steno_nemo_mel_normalise(const steno_nemo_mel *mel, float *features, size_t frames, bool as_reference)
{
    const size_t bands = (size_t)mel->bank.bands;
    double sums[STENO_MAX_BANDS] = {0}, squares[STENO_MAX_BANDS] = {0}, heard = 0;
    for (size_t frame = 0; frame < frames; frame++) {
        const float *values = features + frame * bands;
        if (!as_reference && is_silent(values, bands))
            continue;
        heard++;
        for (size_t band = 0; band < bands; band++) {
            sums[band] += values[band];
            squares[band] += (double)values[band] * values[band];
        }
    }
    float means[STENO_MAX_BANDS] = {0}, scales[STENO_MAX_BANDS] = {0};
    for (size_t band = 0; band < bands && heard > 1; band++) {
        const double mean = sums[band] / heard, variance = (squares[band] - mean * sums[band]) / (heard - 1);
        means[band] = (float)mean;
        scales[band] = (float)(1 / (sqrt(STENO_MAX(variance, 0)) + 1e-5));
    }
    /* No frame that was counted can lie further out than this, but silence beside a steady band would. */
    const float most = sqrtf((float)frames);
    for (size_t frame = 0; frame < frames; frame++)
        for (size_t band = 0; band < bands; band++, features++) {
            const float value = (*features - means[band]) * scales[band];
            *features = STENO_CLAMP(value, -most, most);
        }
}
