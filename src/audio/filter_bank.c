#include "audio/filter_bank.h"

#include "base/compiler.h"

#include <math.h>

/* The scale is linear up to the knee. Above it, 27 mels multiply the frequency by 6.4. */
static const double TOP_HZ = 8000, KNEE_HZ = 1000, KNEE_MEL = 15;

/* Edge `edge` of `bands + 2`, which are evenly spaced in mels. */
static double edge_hz(int edge, int bands)
{
    const double top_mel = KNEE_MEL + 27 * log(TOP_HZ / KNEE_HZ) / log(6.4);
    const double mel = top_mel * edge / (bands + 1);
    return mel < KNEE_MEL ? KNEE_HZ * mel / KNEE_MEL : KNEE_HZ * pow(6.4, (mel - KNEE_MEL) / 27);
}

bool steno_filter_bank_init(steno_filter_bank *bank, const steno_fft *fft, int bands)
{
    if (bands < 1 || bands > STENO_MAX_BANDS)
        return false;
    *bank = (steno_filter_bank){.bands = bands};
    const int last_bin = fft->size / 2;
    const double bin_hz = TOP_HZ / last_bin;
    float *weight = bank->weights;
    for (int band = 0; band < bands; band++) {
        const double low = edge_hz(band, bands), peak = edge_hz(band + 1, bands),
                     high = edge_hz(band + 2, bands);
        const int first = (int)(low / bin_hz) + 1;
        bank->first_bin[band] = (uint16_t)first;
        for (int bin = first; bin <= last_bin && bin * bin_hz < high; bin++) {
            const double hz = bin * bin_hz;
            *weight++ =
                (float)(fmin((hz - low) / (peak - low), (high - hz) / (high - peak)) * 2 / (high - low));
            bank->bin_count[band]++;
        }
    }
    return true;
}

static void apply(const steno_filter_bank *bank, const steno_lanes *power, int frames, float *out)
{
    steno_lanes sums[STENO_MAX_BANDS];
    const float *weight = bank->weights;
    for (int band = 0; band < bank->bands; band++) {
        const steno_lanes *bins = power + bank->first_bin[band];
        steno_lanes sum = {{0}};
        for (int i = 0; i < bank->bin_count[band]; i++, weight++) {
            STENO_DO_NOT_UNROLL
            for (int lane = 0; lane < STENO_FFT_LANES; lane++)
                sum.lane[lane] += *weight * bins[i].lane[lane];
        }
        sums[band] = sum;
    }
    for (int lane = 0; lane < frames; lane++)
        for (int band = 0; band < bank->bands; band++)
            *out++ = sums[band].lane[lane];
}

STENO_WIDEN(apply, (const steno_filter_bank *bank, const steno_lanes *power, int frames, float *out),
            (bank, power, frames, out))

void steno_filter_bank_apply(const steno_filter_bank *bank, const steno_lanes *power, int frames, float *out)
{
    apply_widest(bank, power, frames, out);
}
