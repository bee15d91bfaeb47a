#include "models/transducer/search.h"

#include <math.h>

/* Enough to settle a short phrase that could be in either of two languages, and too little to respell a
 * foreign name that is clearly heard. */
#define SHUNNED_SCRIPT_PENALTY 6.0F

const float *steno_search_frame(const transducer_search *search, int64_t frame)
{
    return search->encoded + (size_t)(frame - search->first_frame) * steno_transducer_row_size(search->shape);
}

int steno_search_candidates(const transducer_search *search, int wanted)
{
    return search->phrases || search->shunned_scripts ? STENO_MAX_CANDIDATES : wanted;
}

float steno_search_bias(const transducer_search *search, steno_phrase_match *match, int32_t id)
{
    const steno_piece_meaning *piece = &search->pieces->of[id];
    const float bonus = search->phrases ? steno_phrases_follow(search->phrases, match, piece) : 0;
    const bool is_shunned = (piece->scripts & search->shunned_scripts) && match->size == 0;
    return is_shunned ? bonus - SHUNNED_SCRIPT_PENALTY : bonus;
}

int steno_search_duration(const transducer_search *search, const float *duration_logits)
{
    const conformer_list *durations = &search->shape->durations;
    int best = 0;
    for (int i = 1; i < durations->count; i++)
        if (duration_logits[i] > duration_logits[best])
            best = i;
    return durations->count > 0 ? durations->items[best] : 0;
}

steno_timed_token steno_search_token(const transducer_search *search, steno_candidate candidate,
                                     int64_t frame, int duration)
{
    const int frames = search->shape->durations.count > 0 ? duration : 1;
    return (steno_timed_token){
        .id = candidate.id,
        .kind = search->pieces->of[candidate.id].kind,
        .start = frame * TRANSDUCER_FRAME_SAMPLES,
        .end = (frame + frames) * TRANSDUCER_FRAME_SAMPLES,
        .probability = expf(candidate.logprob),
    };
}
