#include "engine/balance.h"

#include <math.h>
#include <string.h>

enum { BINS_PER_SECOND = 100, BIN = STENO_SAMPLE_RATE / BINS_PER_SECOND };

#define CLEAR_LEAD 1.1

static int64_t count_bins(const steno_balance *balance)
{
    return (int64_t)balance->sums.count / balance->channels;
}

bool steno_balance_mix(steno_balance *balance, const float *frames, size_t count, float *mixed)
{
    const size_t channels = (size_t)balance->channels;
    for (size_t i = 0; i < count; i++, frames += channels) {
        const int64_t bin = balance->frames++ * BINS_PER_SECOND / balance->sample_rate - balance->first_bin;
        while (balance->sums.count < (size_t)(bin + 1) * channels)
            if (!STENO_ARRAY_PUSH(&balance->sums, 0))
                return false;
        float *sums = balance->sums.items + (size_t)bin * channels, total = 0;
        for (size_t channel = 0; channel < channels; channel++) {
            sums[channel] += fabsf(frames[channel]);
            total += frames[channel];
        }
        mixed[i] = total / (float)channels;
    }
    return true;
}

int steno_balance_loudest(const steno_balance *balance, steno_span span)
{
    const int64_t first = STENO_MAX(span.start / BIN - balance->first_bin, 0);
    const int64_t end = STENO_MIN(span.end / BIN - balance->first_bin, count_bins(balance));
    double loudest = 0, second = 0;
    int winner = 0;
    for (int channel = 0; channel < balance->channels; channel++) {
        double sum = 0;
        for (int64_t bin = first; bin < end; bin++)
            sum += balance->sums.items[bin * balance->channels + channel];
        second = STENO_MAX(second, STENO_MIN(sum, loudest));
        winner = sum > loudest ? channel : winner;
        loudest = STENO_MAX(loudest, sum);
    }
    return loudest > CLEAR_LEAD * second ? winner + 1 : 0;
}

void steno_balance_forget(steno_balance *balance, int64_t position)
{
    /* The last bin may still be filling. Moving no more than is dropped keeps the cost linear. */
    const int64_t bins = STENO_MIN(position / BIN - balance->first_bin, count_bins(balance) - 1);
    if (bins <= 0 || bins < count_bins(balance) - bins)
        return;
    const size_t dropped = (size_t)(bins * balance->channels);
    balance->first_bin += bins;
    balance->sums.count -= dropped;
    memmove(balance->sums.items, balance->sums.items + dropped, balance->sums.count * sizeof(float));
}
