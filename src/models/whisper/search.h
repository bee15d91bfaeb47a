/* One try at a window's tokens: beam search at temperature 0, independent draws above it. It knows nothing
 * of the network: it says what it wants of each beam, and is given the candidates. */
#ifndef STENO_MODELS_WHISPER_SEARCH_H
#define STENO_MODELS_WHISPER_SEARCH_H

#include "compute/ops.h"
#include "models/whisper/shape.h"

typedef struct whisper_beam {
    int length;    /* without the end token */
    float logprob; /* summed, with the end token's */
    int32_t tokens[WHISPER_MAX_TOKENS];
    float token_logprobs[WHISPER_MAX_TOKENS];
    /* Which live beam this one was at each step. That says where the step's keys and values are cached, so
     * reordering beams copies no cache. */
    uint8_t ancestors[WHISPER_MAX_TOKENS];
} whisper_beam;

typedef struct whisper_search {
    /* Set these, then call `steno_whisper_search_start`. */
    const whisper_shape *shape;
    int width;
    int step_limit;
    int whole_until; /* as for `steno_whisper_next_token_rule` */
    bool allows_non_speech;
    float temperature;
    uint32_t seed;
    whisper_beam *beams, *spare_beams; /* `width` of each; the search swaps them */

    int step;
    int live;     /* the first of `beams`; 0 once the search is over */
    int finished; /* how many beams have */
    whisper_beam best;
} whisper_search;

void steno_whisper_search_start(whisper_search *search);
steno_select_rule steno_whisper_search_rule(const whisper_search *search, int beam);
/* Takes a selection for each live beam. */
void steno_whisper_search_step(whisper_search *search, const steno_selection *selections);

#endif
