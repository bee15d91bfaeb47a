/* Slaney's mel filters: triangles of equal area, from 0 to 8 kHz. */
#ifndef STENO_AUDIO_FILTER_BANK_H
#define STENO_AUDIO_FILTER_BANK_H

#include "audio/fft.h"

enum { STENO_MAX_BANDS = 256 };

/* Only the weights above zero are kept, band after band. A bin lies under two triangles at most. */
typedef struct steno_filter_bank {
    int bands;
    uint16_t first_bin[STENO_MAX_BANDS], bin_count[STENO_MAX_BANDS];
    float weights[2 * (STENO_FFT_MAX_SIZE / 2 + 1)];
} steno_filter_bank;

/* For the spectra of `fft`, of 16 kHz audio. False unless there are 1 to STENO_MAX_BANDS bands. */
bool steno_filter_bank_init(steno_filter_bank *bank, const steno_fft *fft, int bands);

/* Writes [frames, bands], of the spectra in the first `frames` lanes. */
void steno_filter_bank_apply(const steno_filter_bank *bank, const steno_lanes *power, int frames, float *out);

#endif
