#include "models/transducer/greedy.h"

#include <math.h>
#include <stdlib.h>

/* Most of RNNT's frames are blank and leave the predictor as it is, and a few rows cost little more than the
 * read of the joint's weights that one needs. So a step of few rows looks at several frames, in case. */
enum { RNNT_FRAMES_AT_ONCE = 3, FEW_ROWS = 16 };

bool steno_greedy_open(transducer_greedy *greedy, const transducer_search *search, int frames)
{
    *greedy = (transducer_greedy){.search = search};
    greedy->state.values = calloc(steno_transducer_state_size(search->shape) + 1, sizeof(float));
    const size_t most_tokens = (size_t)frames * (size_t)STENO_MAX(search->shape->max_symbols, 1);
    if (!greedy->state.values || !STENO_ARRAY_RESERVE(&greedy->tokens, most_tokens))
        return false;
    steno_greedy_reset(greedy);
    return true;
}

void steno_greedy_close(transducer_greedy *greedy)
{
    free(greedy->state.values);
    free(greedy->tokens.items);
}

void steno_greedy_reset(transducer_greedy *greedy)
{
    const conformer_shape *shape = greedy->search->shape;
    *greedy = (transducer_greedy){
        .search = greedy->search,
        .state = greedy->state,
        .tokens = {.items = greedy->tokens.items, .capacity = greedy->tokens.capacity},
        .heard = shape->pieces,
        .chosen = shape->pieces,
    };
    steno_transducer_state_reset(&greedy->state, shape);
}

bool steno_greedy_is_done(const transducer_greedy *greedy)
{
    return greedy->frame >= greedy->search->end_frame;
}

bool steno_greedy_ask(transducer_greedy *greedy, transducer_decoder *decoder)
{
    const transducer_search *search = greedy->search;
    const bool looks_ahead = search->shape->durations.count == 0 && decoder->rows < FEW_ROWS;
    const int useful = search->shape->predictor_layers == 0 ? TRANSDUCER_STEP_ROWS
                       : looks_ahead                        ? RNNT_FRAMES_AT_ONCE
                                                            : 1;
    const int room = STENO_MIN(useful, TRANSDUCER_STEP_ROWS - decoder->rows);
    greedy->first_row = decoder->rows;
    greedy->rows = (int)STENO_MIN(room, search->end_frame - greedy->frame);
    for (int i = 0; i < greedy->rows; i++) {
        const transducer_question question = {&greedy->state, steno_search_frame(search, greedy->frame + i)};
        steno_transducer_ask(decoder, question, steno_search_candidates(search, 1), false);
    }
    return greedy->rows > 0;
}

/* The likeliest token is a piece. A bias may choose another, but never turns silence into a word, nor
 * has CTC say again the piece that is just fading. */
static steno_candidate emit(transducer_greedy *greedy, const steno_selection *answer, int duration)
{
    const transducer_search *search = greedy->search;
    const steno_phrase_match before = greedy->match;
    steno_candidate best = answer->candidates[0];
    float best_score = -INFINITY;
    for (const steno_candidate *it = answer->candidates; it < answer->candidates + answer->count; it++) {
        if (it->id == search->shape->pieces || it->id == greedy->chosen)
            continue;
        steno_phrase_match match = before;
        const float score = it->logprob + steno_search_bias(search, &match, it->id);
        if (score > best_score) {
            best = *it;
            best_score = score;
            greedy->match = match;
        }
    }
    greedy->tokens.items[greedy->tokens.count++] = steno_search_token(search, best, greedy->frame, duration);
    return best;
}

static void absorb_ctc(transducer_greedy *greedy, const steno_selection *answer)
{
    const int32_t heard = answer->candidates[0].id;
    if (heard == greedy->search->shape->pieces)
        greedy->chosen = heard;
    else if (heard != greedy->heard && heard != greedy->chosen)
        greedy->chosen = emit(greedy, answer, 1).id;
    else if (greedy->tokens.count > 0)
        greedy->tokens.items[greedy->tokens.count - 1].end += TRANSDUCER_FRAME_SAMPLES;
    greedy->heard = heard;
    greedy->frame++;
}

static void absorb_transducer(transducer_greedy *greedy, const steno_selection *answer, int duration)
{
    const conformer_shape *shape = greedy->search->shape;
    const bool is_blank = answer->candidates[0].id == shape->pieces;
    if (!is_blank)
        greedy->state.pending = emit(greedy, answer, duration).id;
    if (is_blank || duration > 0 || ++greedy->symbols >= shape->max_symbols) {
        greedy->frame += STENO_MAX(duration, 1);
        greedy->symbols = 0;
    }
}

void steno_greedy_absorb(transducer_greedy *greedy, const transducer_decoder *decoder)
{
    const transducer_search *search = greedy->search;
    for (int row = greedy->first_row; row < greedy->first_row + greedy->rows; row++) {
        const steno_selection *answer = steno_transducer_answer(decoder, row);
        if (search->shape->predictor_layers == 0)
            absorb_ctc(greedy, answer);
        else if (greedy->state.pending == TRANSDUCER_NO_TOKEN) /* or the row was for a state that is gone */
            absorb_transducer(greedy, answer,
                              steno_search_duration(search, steno_transducer_duration_logits(decoder, row)));
    }
}
