/* The greedy search of TDT, RNNT and CTC. It can go on from one run of frames to the next. */
#ifndef STENO_MODELS_TRANSDUCER_GREEDY_H
#define STENO_MODELS_TRANSDUCER_GREEDY_H

#include "models/transducer/search.h"

typedef struct transducer_greedy {
    const transducer_search *search;
    transducer_state state;
    transducer_tokens tokens; /* the owner may empty it between runs */
    int64_t frame;
    int symbols; /* emitted on this frame */
    steno_phrase_match match;
    int32_t heard, chosen; /* CTC: the likeliest token of the frame before, and what was made of it */
    int first_row, rows;   /* of the step under way */
} transducer_greedy;

/* Makes room for the tokens of so many frames; false if memory ran out. Close it even then. */
bool steno_greedy_open(transducer_greedy *greedy, const transducer_search *search, int frames);
void steno_greedy_close(transducer_greedy *greedy);
void steno_greedy_reset(transducer_greedy *greedy);

bool steno_greedy_is_done(const transducer_greedy *greedy);
/* False if the step has no room. */
bool steno_greedy_ask(transducer_greedy *greedy, transducer_decoder *decoder);
void steno_greedy_absorb(transducer_greedy *greedy, const transducer_decoder *decoder);

#endif
