/* Power spectra of real frames. Several frames go side by side, so that plain loops vectorise. */
#ifndef STENO_AUDIO_FFT_H
#define STENO_AUDIO_FFT_H

#include <stdbool.h>
#include <stdint.h>

enum { STENO_FFT_LANES = 8, STENO_FFT_MAX_SIZE = 512 };

/* One sample, bin or band of each frame. No frame's result depends on its lane or on its neighbours. */
typedef struct steno_lanes {
    float lane[STENO_FFT_LANES];
} steno_lanes;

/* Threads may share it. */
typedef struct steno_fft {
    int size;
    float cosine[STENO_FFT_MAX_SIZE], sine[STENO_FFT_MAX_SIZE]; /* of -2 pi k / size */
    uint8_t place[STENO_FFT_MAX_SIZE / 2];                      /* where the passes leave each bin */
} steno_fft;

/* False unless `size` is even, at most the maximum, and has no prime factor but 2 and 5. */
bool steno_fft_init(steno_fft *fft, int size);

/* Lane l of `out[i]` becomes `signal[l * hop + i] * window[i]`, for `count` of i. */
void steno_fft_gather(const float *signal, int hop, const float *window, int count, steno_lanes *out);
/* From `size` samples, which are overwritten, to the unnormalised power of bins 0 to `size / 2`. */
void steno_fft_power(const steno_fft *fft, steno_lanes *samples, steno_lanes *power);

#endif
