/* The dimensions of a FastConformer model, Parakeet or Nemotron, and of its heads.
 *
 * Its tensors in a blueprint, whatever the file called them. A module has ".weight", and ".bias" where it is
 * marked b (always), a (with `has_biases`) or c (with `has_convolution_biases`). D is the width, C the
 * subsampling channels, P the predictor's width and V the number of pieces.
 *
 *     encoder.subsampling.conv_in                          [C, 1, 3, 3]  b
 *     encoder.subsampling.layers.{0,1}.depthwise_conv      [C, 1, 3, 3]  b
 *     encoder.subsampling.layers.{0,1}.pointwise_conv      [C, C]  b
 *     encoder.subsampling.linear                           [D, C * bins]  b
 *     encoder.layers.N.
 *         norm_{feed_forward1,self_att,conv,feed_forward2,out}  [D]  b
 *         feed_forward{1,2}.linear{1,2}                    [hidden, D], [D, hidden]  a
 *         self_attn.{q,k,v,o}_proj                         [D, D]  a
 *         self_attn.relative_k_proj                        [D, D]
 *         self_attn.bias_{u,v}                             [heads, D / heads], without ".weight"
 *         conv.pointwise_conv{1,2}                         [2 D, D], [D, D]  c
 *         conv.depthwise_conv                              [D, taps]  c
 *         conv.norm                                        [D]  b; offline also .running_{mean,var}
 *     prompt_projector.linear_{1,2}                        [prompt hidden, D + prompts], [D, that]  b
 *     ctc_head                                             [V + 1, D]  b
 *     encoder_projector                                    [P, D]  b
 *     decoder.embedding                                    [V + 1, P]
 *     decoder.lstm.weight_{ih,hh}_lN, .bias_{ih,hh}_lN     [4 P, P], [4 P]; gates in the order i, f, g, o
 *     decoder.decoder_projector                            [P, P]  b
 *     joint.head                                           [V + 1 + durations, P]  b */
#ifndef STENO_MODELS_CONFORMER_SHAPE_H
#define STENO_MODELS_CONFORMER_SHAPE_H

#include "models/blueprint.h"

enum {
    CONFORMER_SUBSAMPLING = 8,   /* mel frames for each row of the encoder */
    CONFORMER_MAX_FRAMES = 3000, /* of 10 ms, in a clip */
    CONFORMER_MAX_CLIP_ROWS = CONFORMER_MAX_FRAMES / CONFORMER_SUBSAMPLING + 1,
    CONFORMER_MAX_CHUNK = 32, /* rows that a streaming model sees together: its look-ahead and one */
    CONFORMER_MAX_LAYERS = 64,
    CONFORMER_MAX_PREDICTOR_LAYERS = 4,
    CONFORMER_MAX_PREDICTOR_WIDTH = 2048,
    CONFORMER_MAX_LISTED = 16,
    CONFORMER_MAX_PROMPT_NAMES = 256,
};

typedef struct conformer_list {
    int count;
    int items[CONFORMER_MAX_LISTED];
} conformer_list;

typedef struct conformer_prompt_name {
    char name[16]; /* "en-US", "es", "auto" */
    int id;
} conformer_prompt_name;

typedef struct conformer_shape {
    int mels, channels; /* of the subsampling */
    int width, hidden, layers, heads;
    int taps; /* of the depthwise convolution */
    bool has_biases, has_convolution_biases;
    bool scales_input; /* by the square root of the width */

    /* Causal convolutions with layer norm, attention in chunks, and features that are not normalised. */
    bool streaming;
    int left_context;           /* rows before a chunk that it sees */
    conformer_list look_aheads; /* the trained ones, in rows; the default comes first */

    int pieces; /* which is also the blank's id */
    bool has_ctc;
    int predictor_layers;     /* 0: no transducer */
    int predictor_width;      /* and the joint's */
    int max_symbols;          /* on one row */
    conformer_list durations; /* of TDT; none for RNNT */

    int prompts; /* slots for languages; 0: no prompt */
    int prompt_hidden, default_prompt;
    int prompt_name_count;
    conformer_prompt_name prompt_names[CONFORMER_MAX_PROMPT_NAMES];
} conformer_shape;

/* From steno's own keys after `prefix`, as in a blueprint's `keys`, and checked. Another layout is read by
 * filling a shape and passing it through both of these. */
steno_status steno_conformer_shape_read(conformer_shape *shape, const json_t *keys, const char *prefix,
                                        steno_error *error);
/* A new object that the function above reads back, or NULL. */
json_t *steno_conformer_shape_keys(const conformer_shape *shape);

/* False if the list is full, or the name is not 1 to 15 printable ASCII characters. */
bool steno_conformer_add_prompt_name(conformer_shape *shape, const char *name, size_t length, int id);

/* What one of the subsampling's three steps leaves of a length, in time or in frequency. */
static inline int64_t steno_conformer_halve(const conformer_shape *shape, int64_t length)
{
    return length == 0 ? 0 : shape->streaming ? length / 2 + 1 : (length + 1) / 2;
}

/* What all three leave: a clip's rows from its frames, or the bins from the mels. */
static inline int64_t steno_conformer_subsampled(const conformer_shape *shape, int64_t length)
{
    return steno_conformer_halve(shape, steno_conformer_halve(shape, steno_conformer_halve(shape, length)));
}

/* The `read` and `imitate` of both families. */
steno_status steno_conformer_read(steno_blueprint *blueprint, steno_error *error);
steno_status steno_conformer_imitate(steno_checkpoint *checkpoint, const char *name, steno_error *error);

#endif
