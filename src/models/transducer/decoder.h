/* The predictor and the joint, for many sequences at once. They are small, and each step waits for the token
 * before it, so they run on a CPU back end of their own wherever the encoder is.
 *
 * A step is `clear`, any number of `ask`s, and `run`. A CTC model has neither network: its encoder's rows are
 * the logits, and a step only chooses among them. */
#ifndef STENO_MODELS_TRANSDUCER_DECODER_H
#define STENO_MODELS_TRANSDUCER_DECODER_H

#include "base/pool.h"
#include "models/conformer/shape.h"
#include "models/loader.h"
#include "text/pieces.h"

enum { TRANSDUCER_STEP_ROWS = 128, TRANSDUCER_NO_TOKEN = -1 };

/* What the predictor makes of the tokens so far. */
typedef struct transducer_state {
    int32_t pending; /* a last token that the next step has to take in first, or TRANSDUCER_NO_TOKEN */
    float *values;   /* [hidden, cell] of each layer, then the top one's projection for the joint */
} transducer_state;

typedef struct transducer_question {
    transducer_state *state;
    const float *encoded;
} transducer_question;

/* All zeros is closed. */
typedef struct transducer_decoder {
    const conformer_shape *shape;
    const steno_pieces *pieces;
    steno_pool *pool;
    steno_backend *backend;
    const steno_tensor *embedding;
    steno_program *layers[CONFORMER_MAX_PREDICTOR_LAYERS], *projection, *joint;
    steno_view input, recurrent, gates, projected, joined, logits;
    const steno_buffer *rules, *selections;

    transducer_question questions[TRANSDUCER_STEP_ROWS];
    int rows;
} transducer_decoder;

/* `loader` is the encoder's. Close the decoder even after a failure. */
steno_status steno_transducer_decoder_load(transducer_decoder *decoder, const conformer_shape *shape,
                                           const steno_pieces *pieces, const steno_loader *loader,
                                           steno_pool *pool, steno_error *error);
void steno_transducer_decoder_close(transducer_decoder *decoder);

/* Floats in a row of the encoder, and in a state's `values`. */
size_t steno_transducer_row_size(const conformer_shape *shape);
size_t steno_transducer_state_size(const conformer_shape *shape);
/* The state before any token. */
void steno_transducer_state_reset(transducer_state *state, const conformer_shape *shape);

void steno_transducer_clear(transducer_decoder *decoder);
/* Asks for the likeliest tokens, the blank among them, and gives the row of the answer. There must be room.
 * With `wants_blank`, the answer's probe is the blank's probability. */
int steno_transducer_ask(transducer_decoder *decoder, transducer_question question, int candidates,
                         bool wants_blank);
steno_status steno_transducer_run(transducer_decoder *decoder, steno_error *error);
/* It has a candidate at least. */
const steno_selection *steno_transducer_answer(const transducer_decoder *decoder, int row);
/* One for each of the shape's durations. */
const float *steno_transducer_duration_logits(const transducer_decoder *decoder, int row);

#endif
