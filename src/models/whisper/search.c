#include "models/whisper/search.h"

#include "base/random.h"
#include "models/whisper/rules.h"

void steno_whisper_search_start(whisper_search *search)
{
    search->step = search->finished = 0;
    /* Equal beams count once, but equal draws go their own ways. */
    search->live = search->temperature > 0 ? search->width : 1;
    for (int i = 0; i < search->live; i++)
        search->beams[i] = (whisper_beam){0};
}

steno_select_rule steno_whisper_search_rule(const whisper_search *search, int beam)
{
    steno_select_rule rule = steno_whisper_next_token_rule(search->shape, search->beams[beam].tokens,
                                                           search->beams[beam].length, search->whole_until);
    if (search->allows_non_speech)
        steno_whisper_allow_non_speech(&rule, search->shape);
    /* One more than the width, as one of them may be the end token. */
    rule.candidates = search->temperature > 0 ? 1 : search->width + 1;
    rule.temperature = search->temperature;
    rule.seed = steno_random_at(search->seed, (uint32_t)(search->step * STENO_MAX_BEAM_SIZE + beam));
    return rule;
}

static void finish(whisper_search *search, const whisper_beam *beam, float logprob)
{
    if (search->finished == search->width)
        return;
    const whisper_beam *best = &search->best;
    if (search->finished++ == 0 || logprob / (double)beam->length > best->logprob / (double)best->length) {
        search->best = *beam;
        search->best.logprob = logprob;
    }
}

/* Follows a beam with a candidate; gives the new count of the next step's beams. */
static int follow(whisper_search *search, int parent, steno_candidate candidate, int children)
{
    const whisper_beam *beam = &search->beams[parent];
    const float logprob = beam->logprob + candidate.logprob;
    if (candidate.id == search->shape->special.end_of_text) {
        finish(search, beam, logprob);
        return children;
    }
    whisper_beam *child = &search->spare_beams[children];
    *child = *beam;
    child->tokens[child->length] = candidate.id;
    child->token_logprobs[child->length] = candidate.logprob;
    child->ancestors[child->length] = (uint8_t)parent;
    child->length++;
    child->logprob = logprob;
    return children + 1;
}

/* Each beam's candidates come sorted, so going down all offers from the best is a merge. */
static int follow_best_offers(whisper_search *search, const steno_selection *selections)
{
    int taken[STENO_MAX_BEAM_SIZE] = {0};
    int children = 0;
    while (children < search->width) {
        int best = -1;
        float best_logprob = 0;
        for (int i = 0; i < search->live; i++) {
            if (taken[i] == selections[i].count)
                continue;
            const float logprob = search->beams[i].logprob + selections[i].candidates[taken[i]].logprob;
            if (best < 0 || logprob > best_logprob) {
                best = i;
                best_logprob = logprob;
            }
        }
        if (best < 0)
            break;
        children = follow(search, best, selections[best].candidates[taken[best]++], children);
    }
    return children;
}

static int follow_draws(whisper_search *search, const steno_selection *selections)
{
    int children = 0;
    for (int i = 0; i < search->live; i++)
        children = follow(search, i, selections[i].candidates[0], children);
    return children;
}

void steno_whisper_search_step(whisper_search *search, const steno_selection *selections)
{
    search->live =
        search->temperature > 0 ? follow_draws(search, selections) : follow_best_offers(search, selections);
    whisper_beam *parents = search->beams;
    search->beams = search->spare_beams;
    search->spare_beams = parents;
    if (++search->step == search->step_limit)
        for (int i = 0; i < search->live; i++)
            finish(search, &search->beams[i], search->beams[i].logprob);
    if (search->step == search->step_limit || search->finished == search->width)
        search->live = 0;
}
