#include "audio/resampler.h"

#include "audio/mel.h"
#include "base/error.h"

#include <speex/speex_resampler.h>
#include <stdlib.h>
#include <string.h>

enum { QUALITY = 7, CHUNK = 4096 };

struct steno_resampler {
    SpeexResamplerState *filter;        /* NULL at 16 kHz */
    spx_uint32_t period_in, period_out; /* the ratio of the rates, in lowest terms */
    uint64_t taken, given;              /* the caller's samples so far */
    uint64_t drained;                   /* `taken` at the last drain */
    size_t surplus;                     /* outputs still to come from the silence of the last drain */
};

steno_status steno_samples_append(steno_samples *to, const float *samples, size_t count, steno_error *error)
{
    if (count == 0)
        return STENO_OK;
    if (!STENO_ARRAY_RESERVE(to, count))
        return STENO_FAIL_MEMORY(error);
    memcpy(to->items + to->count, samples, count * sizeof *samples);
    to->count += count;
    return STENO_OK;
}

steno_status steno_resampler_open(steno_resampler **resampler, int sample_rate, steno_error *error)
{
    *resampler = NULL;
    if (sample_rate < STENO_MIN_SAMPLE_RATE || sample_rate > STENO_MAX_SAMPLE_RATE)
        return STENO_FAIL(error, STENO_ERROR_ARGUMENT, "the sample rate must be %d to %d Hz, not %d",
                          STENO_MIN_SAMPLE_RATE, STENO_MAX_SAMPLE_RATE, sample_rate);
    steno_resampler *made = calloc(1, sizeof *made);
    if (!made)
        return STENO_FAIL_MEMORY(error);
    if (sample_rate != STENO_SAMPLE_RATE) {
        made->filter = speex_resampler_init(1, (spx_uint32_t)sample_rate, STENO_SAMPLE_RATE, QUALITY, NULL);
        if (!made->filter) {
            free(made);
            return STENO_FAIL_MEMORY(error);
        }
        speex_resampler_get_ratio(made->filter, &made->period_in, &made->period_out);
        speex_resampler_skip_zeros(made->filter);
    }
    *resampler = made;
    return STENO_OK;
}

void steno_resampler_close(steno_resampler *resampler)
{
    if (resampler && resampler->filter)
        speex_resampler_destroy(resampler->filter);
    free(resampler);
}

/* How many output samples fall within the first `count` input samples. */
static uint64_t output_count(const steno_resampler *resampler, uint64_t count)
{
    return STENO_DIVIDE_UP(count * resampler->period_out, resampler->period_in);
}

/* NULL samples are silence. On failure nothing has changed. */
static steno_status run_filter(steno_resampler *resampler, const float *samples, size_t count,
                               steno_samples *out, steno_error *error)
{
    /* The one to spare keeps the filter from stopping for want of room. */
    if (!STENO_ARRAY_RESERVE(out, (size_t)output_count(resampler, count) + 1))
        return STENO_FAIL_MEMORY(error);
    for (size_t at = 0; at < count;) {
        float *next = out->items + out->count;
        spx_uint32_t taken = (spx_uint32_t)STENO_MIN(count - at, CHUNK);
        spx_uint32_t made = (spx_uint32_t)STENO_MIN(out->capacity - out->count, INT32_MAX);
        speex_resampler_process_float(resampler->filter, 0, samples ? samples + at : NULL, &taken, next,
                                      &made);
        at += taken;
        const size_t dropped = STENO_MIN(resampler->surplus, made), kept = made - dropped;
        memmove(next, next + dropped, kept * sizeof *next);
        resampler->surplus -= dropped;
        resampler->given += kept;
        out->count += kept;
    }
    return STENO_OK;
}

steno_status steno_resampler_write(steno_resampler *resampler, const float *samples, size_t count,
                                   steno_samples *out, steno_error *error)
{
    if (!resampler->filter || count == 0)
        return steno_samples_append(out, samples, count, error);
    STENO_TRY(run_filter(resampler, samples, count, out, error));
    resampler->taken += count;
    return STENO_OK;
}

/* Silence pushes the last samples out. It lasts whole periods, so the filter's phase is the same after it,
 * and dropping the outputs that belong to it leaves the clock exact. */
steno_status steno_resampler_drain(steno_resampler *resampler, steno_samples *out, steno_error *error)
{
    if (resampler->drained == resampler->taken)
        return STENO_OK;
    const uint64_t due = output_count(resampler, resampler->taken);
    const size_t periods =
        (size_t)speex_resampler_get_input_latency(resampler->filter) / resampler->period_in + 1;
    STENO_TRY(run_filter(resampler, NULL, periods * resampler->period_in, out, error));
    const size_t excess = (size_t)(resampler->given - due);
    out->count -= excess;
    resampler->given = due;
    resampler->drained = resampler->taken;
    resampler->surplus = periods * resampler->period_out - excess;
    return STENO_OK;
}

steno_seams steno_resampler_seams(const steno_resampler *resampler)
{
    if (!resampler->filter)
        return (steno_seams){1, 1, 0};
    const size_t reach = (size_t)speex_resampler_get_input_latency(resampler->filter) + 1;
    return (steno_seams){resampler->period_in, resampler->period_out, reach};
}

void steno_resampler_restart(steno_resampler *resampler)
{
    speex_resampler_reset_mem(resampler->filter);
    speex_resampler_skip_zeros(resampler->filter);
    resampler->taken = resampler->given = resampler->drained = resampler->surplus = 0;
}
