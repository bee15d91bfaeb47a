/* Natural logarithms in bulk. libm's do not vectorise, and would take as long as the FFT. */
#ifndef STENO_AUDIO_LOGARITHM_H
#define STENO_AUDIO_LOGARITHM_H

#include <stddef.h>

/* In place, of finite and normal positive numbers, to within 2e-7 of each result. */
void steno_take_logarithms(float *values, size_t count);

#endif
