/* What the greedy search and the beam search have in common. */
#ifndef STENO_MODELS_TRANSDUCER_SEARCH_H
#define STENO_MODELS_TRANSDUCER_SEARCH_H

#include "audio/mel.h"
#include "models/transducer/decoder.h"
#include "text/phrases.h"
#include "text/wording.h"

enum { TRANSDUCER_FRAME_SAMPLES = CONFORMER_SUBSAMPLING * STENO_MEL_HOP };

typedef STENO_ARRAY(steno_timed_token) transducer_tokens;

/* A frame is a row of the encoder. */
typedef struct transducer_search {
    const conformer_shape *shape;
    const steno_pieces *pieces;
    const steno_phrases *phrases; /* or NULL */
    unsigned shunned_scripts;

    float *encoded; /* the frames from `first_frame` up to `end_frame` */
    int64_t first_frame, end_frame;
} transducer_search;

const float *steno_search_frame(const transducer_search *search, int64_t frame);
/* How many tokens to ask for, if the best `wanted` may have to be found among more. */
int steno_search_candidates(const transducer_search *search, int wanted);
/* What hot words and the language's script add to a piece's log-probability. Moves `match` past it. */
float steno_search_bias(const transducer_search *search, steno_phrase_match *match, int32_t id);

/* The likeliest of TDT's durations; 0 for RNNT, whose tokens leave the search where it is. */
int steno_search_duration(const transducer_search *search, const float *duration_logits);
/* A token that has no duration of its own lasts one frame. */
steno_timed_token steno_search_token(const transducer_search *search, steno_candidate candidate,
                                     int64_t frame, int duration);

#endif
