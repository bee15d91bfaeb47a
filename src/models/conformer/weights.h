/* The encoder's weights on a back end, in the forms that its ops take. */
#ifndef STENO_MODELS_CONFORMER_WEIGHTS_H
#define STENO_MODELS_CONFORMER_WEIGHTS_H

#include "models/conformer/encoder.h"

typedef struct conformer_feed_forward {
    steno_norm norm;
    steno_linear_weights up, down;
} conformer_feed_forward;

typedef struct conformer_attention {
    steno_norm norm;
    steno_linear_weights qkv, out;
    steno_relative relative;
} conformer_attention;

typedef struct conformer_convolution {
    steno_norm norm;
    steno_linear_weights in, out;
    const steno_buffer *filter; /* with a batch norm folded in */
    steno_norm channel_norm;    /* which a streaming model has instead */
} conformer_convolution;

typedef struct conformer_layer {
    conformer_feed_forward first, second;
    conformer_attention attention;
    conformer_convolution convolution;
    steno_norm norm;
} conformer_layer;

typedef struct conformer_subsampling {
    const steno_buffer *expansion, *filters[2];
    steno_linear_weights pointwise[2], out;
} conformer_subsampling;

typedef struct conformer_prompt {
    /* Row i of the identity is prompt i's one-hot, and a product with it is a copy. */
    steno_view one_hots;
    const steno_matrix *identity;
    steno_linear_weights up, down;
} conformer_prompt;

struct conformer_weights {
    const conformer_shape *shape;
    int max_chunk; /* rows that see the same keys: a whole clip, unless the model streams */
    conformer_subsampling subsampling;
    conformer_layer layers[CONFORMER_MAX_LAYERS];
    conformer_prompt prompt;
    steno_linear_weights projection, ctc;
};

#endif
