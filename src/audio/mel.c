#include "audio/mel.h"

#include "audio/filter_bank.h"
#include "audio/logarithm.h"
#include "base/error.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

enum {
    FRAME = 2 * STENO_MEL_REACH,
    GROUP_SPAN = (STENO_FFT_LANES - 1) * STENO_MEL_HOP + FRAME, /* the samples under one frame per lane */
};

static const float SILENCE = 1e-10F; /* the least power that a band is taken to have */

struct steno_mel {
    steno_fft fft;
    steno_filter_bank bank;
    float window[FRAME];
};

steno_status steno_mel_open(steno_mel **mel, int bands, steno_error *error)
{
    *mel = NULL;
    steno_mel *made = malloc(sizeof *made);
    if (!made)
        return STENO_FAIL_MEMORY(error);
    if (!steno_fft_init(&made->fft, FRAME) || !steno_filter_bank_init(&made->bank, &made->fft, bands)) {
        free(made);
        return STENO_FAIL(error, STENO_ERROR_UNSUPPORTED, "a model may have 1 to %d mel bands, not %d",
                          STENO_MAX_BANDS, bands);
    }
    for (int i = 0; i < FRAME; i++)
        made->window[i] = (float)(0.5 - 0.5 * cos(2 * STENO_PI * i / FRAME));
    *mel = made;
    return STENO_OK;
}

void steno_mel_close(steno_mel *mel)
{
    free(mel);
}

/* GROUP_SPAN samples from `first` on: in place, or in `padded` where they pass an end of the signal. */
static const float *group_samples(steno_clip clip, ptrdiff_t first, float *padded)
{
    const ptrdiff_t start = -(ptrdiff_t)clip.before, end = (ptrdiff_t)(clip.count + clip.after);
    if (first >= start && first + GROUP_SPAN <= end)
        return clip.samples + first;
    for (ptrdiff_t i = 0; i < GROUP_SPAN; i++) {
        const ptrdiff_t at = first + i < start ? 2 * start - (first + i) : first + i;
        padded[i] = at < end ? clip.samples[at] : 0;
    }
    return padded;
}

/* Writes the logarithms of the band powers of `frames` frames, one per lane at most. */
static void transform_group(const steno_mel *mel, const float *samples, const float *window, int frames,
                            float *out)
{
    steno_lanes windowed[FRAME], power[FRAME / 2 + 1];
    steno_fft_gather(samples, STENO_MEL_HOP, window, FRAME, windowed);
    steno_fft_power(&mel->fft, windowed, power);
    steno_filter_bank_apply(&mel->bank, power, frames, out);
    const size_t count = (size_t)frames * (size_t)mel->bank.bands;
    for (size_t i = 0; i < count; i++)
        out[i] = STENO_CLAMP(out[i], SILENCE, FLT_MAX);
    steno_take_logarithms(out, count);
}

/* Band by band, which vectorises. */
static float find_loudest(const float *values, size_t frames, size_t bands, float least)
{
    float peaks[STENO_MAX_BANDS], loudest = least;
    for (size_t band = 0; band < bands; band++)
        peaks[band] = least;
    for (size_t frame = 0; frame < frames; frame++, values += bands)
        for (size_t band = 0; band < bands; band++)
            peaks[band] = STENO_MAX(values[band], peaks[band]);
    for (size_t band = 0; band < bands; band++)
        loudest = STENO_MAX(peaks[band], loudest);
    return loudest;
}

void steno_mel_compute(const steno_mel *mel, steno_clip clip, float gain, int frames, float *out)
{
    float window[FRAME];
    for (int i = 0; i < FRAME; i++)
        window[i] = gain * mel->window[i];
    /* Frames that reach no sample, which are most of a short clip's, need no transform. */
    const size_t bands = (size_t)mel->bank.bands, reach = clip.count + clip.after + STENO_MEL_REACH;
    const size_t heard = STENO_MIN((size_t)frames, STENO_DIVIDE_UP(reach, STENO_MEL_HOP));
    for (size_t frame = 0; frame < heard; frame += STENO_FFT_LANES) {
        float padded[GROUP_SPAN];
        const float *samples =
            group_samples(clip, (ptrdiff_t)frame * STENO_MEL_HOP - STENO_MEL_REACH, padded);
        transform_group(mel, samples, window, (int)STENO_MIN(heard - frame, STENO_FFT_LANES),
                        out + frame * bands);
    }
    const float silence = logf(SILENCE), log10_e = 0.43429448F;
    for (size_t i = heard * bands; i < (size_t)frames * bands; i++)
        out[i] = silence;
    const float least = find_loudest(out, heard, bands, silence) - 8 / log10_e;
    for (size_t i = 0; i < (size_t)frames * bands; i++)
        out[i] = STENO_MAX(out[i], least);
    for (size_t i = 0; i < (size_t)frames * bands; i++)
        out[i] = (out[i] * log10_e + 4) / 4;
}
