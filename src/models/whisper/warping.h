/* When each token was said: dynamic time warping over the alignment heads' attention. */
#ifndef STENO_MODELS_WHISPER_WARPING_H
#define STENO_MODELS_WHISPER_WARPING_H

#include "steno.h"

typedef struct whisper_attention {
    float *scores; /* [heads, rows, positions], before the softmax; used up */
    int heads, rows, positions;
} whisper_attention;

/* Fills `starts` with the first position of each of the `count` rows from `first_row` on. */
steno_status steno_whisper_warp(whisper_attention attention, int first_row, int count, int *starts,
                                steno_error *error);

#endif
