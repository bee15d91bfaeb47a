/* Silero's weights, built in or from a file, checked and under one set of names:
 * "conv0" to "conv3", "lstm.input", "lstm.recurrent" and "head", each with a weight and a bias. */
#ifndef STENO_MODELS_SILERO_WEIGHTS_H
#define STENO_MODELS_SILERO_WEIGHTS_H

#include "models/blueprint.h"

enum { STENO_SILERO_HIDDEN = 128, STENO_SILERO_GATES = 4 * STENO_SILERO_HIDDEN, STENO_SILERO_TAPS = 3 };

typedef struct steno_silero_weights {
    steno_checkpoint checkpoint;
    steno_blueprint blueprint; /* "conv0" has inputs of zeros added, up to a view's alignment */
} steno_silero_weights;

/* `path` is NULL for the built-in ones. Close them even after a failure. */
steno_status steno_silero_weights_open(steno_silero_weights *weights, const char *path, steno_error *error);
void steno_silero_weights_close(steno_silero_weights *weights);

#endif
