/* The beam search of TDT and RNNT. */
#ifndef STENO_MODELS_TRANSDUCER_BEAM_H
#define STENO_MODELS_TRANSDUCER_BEAM_H

#include "models/transducer/search.h"

typedef struct transducer_beam transducer_beam;

/* NULL if memory ran out. */
transducer_beam *steno_beam_create(const transducer_search *search, int size);
void steno_beam_free(transducer_beam *beam);
void steno_beam_reset(transducer_beam *beam);

bool steno_beam_is_done(const transducer_beam *beam);
/* False if the step has no room. */
bool steno_beam_ask(transducer_beam *beam, transducer_decoder *decoder);
/* False if memory ran out. */
bool steno_beam_absorb(transducer_beam *beam, const transducer_decoder *decoder);

/* Once it is done: how many different runs of tokens it found. The best comes first. */
int steno_beam_count(const transducer_beam *beam);
/* Replaces `tokens`; false if memory ran out. `logprob` is the model's own, over all the timings seen. */
bool steno_beam_read(const transducer_beam *beam, int place, transducer_tokens *tokens, float *logprob);

#endif
