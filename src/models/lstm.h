/* What is left of an LSTM step once its products are done. */
#ifndef STENO_MODELS_LSTM_H
#define STENO_MODELS_LSTM_H

#include <stddef.h>

/* `gates` is the sum of both products and biases, in PyTorch's four runs of `size`: input, forget, candidate,
 * output. It is overwritten. Updates `cell` and writes `hidden`, which is never denormal. */
void steno_lstm_step(float *restrict gates, float *restrict cell, float *restrict hidden, size_t size);

#endif
