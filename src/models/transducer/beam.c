/* A hypothesis is a run of tokens, however they were timed: it holds the probability of having said just
 * those and of now waiting at each of the next few frames. So the beam never fills with one text at many
 * timings. The search visits the frames in order, and a step extends all that wait at the current one. */
#include "models/transducer/beam.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { REACH = 16, NOWHERE = -1 };

/* A timing so far below its hypothesis as a whole is not worth a row of the joint. */
#define NEGLIGIBLE_LOGPROB (-5.0F)

typedef struct emission {
    steno_timed_token token;
    int before; /* the emission, or NOWHERE */
} emission;

typedef struct hypothesis {
    float waiting[REACH]; /* log-probabilities with the bias, from the current frame on */
    float total;          /* of those */
    float bias;
    steno_phrase_match match;
    uint64_t hash; /* of its tokens */
    int length;
    int last;         /* the emission of its last token, at the likeliest of its timings */
    float last_score; /* of that timing */
    int state;
} hypothesis;

/* A hypothesis that waited at the current frame, and what the model said to it. */
typedef struct asker {
    hypothesis from;
    int row;
    float moves[REACH]; /* log-probability of each distance that a token moves on by */
    int duration;       /* the likeliest */
} asker;

struct transducer_beam {
    const transducer_search *search;
    int size, count, asker_count;
    int64_t frame;
    int steps; /* on this frame */
    hypothesis best[STENO_MAX_BEAM_SIZE];
    asker askers[STENO_MAX_BEAM_SIZE];
    /* Twice the size: a child copies its parent's state, though the parent may just have been dropped. */
    transducer_state states[2 * STENO_MAX_BEAM_SIZE];
    STENO_ARRAY(emission) emissions;
    float state_values[];
};

transducer_beam *steno_beam_create(const transducer_search *search, int size)
{
    const size_t state_size = steno_transducer_state_size(search->shape);
    transducer_beam *beam = calloc(1, sizeof *beam + 2 * (size_t)size * state_size * sizeof(float));
    if (!beam)
        return NULL;
    beam->search = search;
    beam->size = size;
    for (int i = 0; i < 2 * size; i++)
        beam->states[i].values = beam->state_values + (size_t)i * state_size;
    steno_beam_reset(beam);
    return beam;
}

void steno_beam_free(transducer_beam *beam)
{
    if (beam)
        free(beam->emissions.items);
    free(beam);
}

static void fill_impossible(float *logprobs)
{
    for (int i = 0; i < REACH; i++)
        logprobs[i] = -INFINITY;
}

void steno_beam_reset(transducer_beam *beam)
{
    beam->count = 1;
    beam->frame = beam->steps = 0;
    beam->emissions.count = 0;
    beam->best[0] = (hypothesis){.last = NOWHERE};
    fill_impossible(beam->best[0].waiting);
    beam->best[0].waiting[0] = 0;
    steno_transducer_state_reset(&beam->states[0], beam->search->shape);
}

bool steno_beam_is_done(const transducer_beam *beam)
{
    return beam->frame >= beam->search->end_frame;
}

static bool waits_here(const hypothesis *it)
{
    return it->waiting[0] > it->total + NEGLIGIBLE_LOGPROB;
}

bool steno_beam_ask(transducer_beam *beam, transducer_decoder *decoder)
{
    if (decoder->rows + beam->count > TRANSDUCER_STEP_ROWS)
        return false;
    const float *encoded = steno_search_frame(beam->search, beam->frame);
    const int candidates = steno_search_candidates(beam->search, beam->size + 1);
    beam->asker_count = 0;
    for (const hypothesis *it = beam->best; it < beam->best + beam->count; it++) {
        if (!waits_here(it))
            continue;
        const transducer_question question = {&beam->states[it->state], encoded};
        beam->askers[beam->asker_count++] =
            (asker){.from = *it, .row = steno_transducer_ask(decoder, question, candidates, true)};
    }
    return true;
}

/* ---- Probabilities --------------------------------------------------------------------------------- */

static float log_add(float a, float b)
{
    const float high = STENO_MAX(a, b), low = STENO_MIN(a, b);
    return low == -INFINITY ? high : high + log1pf(expf(low - high));
}

static void read_moves(asker *it, const transducer_search *search, const float *logits)
{
    const conformer_list *durations = &search->shape->durations;
    fill_impossible(it->moves);
    if (durations->count == 0)
        it->moves[0] = 0;
    float all = -INFINITY;
    for (int i = 0; i < durations->count; i++)
        all = log_add(all, logits[i]);
    for (int i = 0; i < durations->count; i++) {
        float *move = &it->moves[STENO_MIN(durations->items[i], REACH - 1)];
        *move = log_add(*move, logits[i] - all);
    }
    it->duration = steno_search_duration(search, logits);
}

/* Spreads `score` over the frames that the asker may move to, `least` ahead or more. */
static void add_arrivals(hypothesis *to, const asker *from, float score, int least)
{
    for (int i = 0; i < REACH; i++) {
        float *waiting = &to->waiting[STENO_MAX(i, least)];
        *waiting = log_add(*waiting, score + from->moves[i]);
    }
    to->total = log_add(to->total, score);
}

static void leave_frame(hypothesis *it)
{
    it->waiting[0] = it->total = -INFINITY;
    for (int i = 1; i < REACH; i++)
        it->total = log_add(it->total, it->waiting[i]);
}

/* ---- A step ---------------------------------------------------------------------------------------- */

/* An asker and one more token. */
typedef struct extension {
    const asker *parent;
    steno_candidate token;
    steno_phrase_match match;
    float bias, score;
    uint64_t hash;
} extension;

static extension extend(const transducer_search *search, const asker *parent, steno_candidate token)
{
    extension it = {.parent = parent, .token = token, .match = parent->from.match};
    it.bias = steno_search_bias(search, &it.match, token.id);
    it.score = parent->from.waiting[0] + token.logprob + it.bias;
    it.hash = (parent->from.hash + (uint64_t)token.id + 1) * 0x9E3779B97F4A7C15U;
    it.hash ^= it.hash >> 32;
    return it;
}

static hypothesis *find(transducer_beam *beam, uint64_t hash)
{
    for (hypothesis *it = beam->best; it < beam->best + beam->count; it++)
        if (it->hash == hash)
            return it;
    return NULL;
}

/* The emissions have room. */
static void arrive(transducer_beam *beam, hypothesis *to, const extension *by)
{
    const asker *parent = by->parent;
    add_arrivals(to, parent, by->score, beam->steps + 1 >= beam->search->shape->max_symbols);
    if (by->score <= to->last_score)
        return;
    to->last_score = by->score;
    to->last = (int)beam->emissions.count++;
    beam->emissions.items[to->last] = (emission){
        steno_search_token(beam->search, by->token, beam->frame, parent->duration), parent->from.last};
}

/* Keeps the `size` best, in order; the earlier one on a tie. */
static void nominate(extension *nominees, int *count, int size, const extension *it)
{
    if (*count == size && it->score <= nominees[size - 1].score)
        return;
    *count = STENO_MIN(*count + 1, size);
    int place = *count - 1;
    for (; place > 0 && nominees[place - 1].score < it->score; place--)
        nominees[place] = nominees[place - 1];
    nominees[place] = *it;
}

/* Adds what leads to a hypothesis that is in the beam already, and gives the best of the rest. */
static int follow_askers(transducer_beam *beam, const transducer_decoder *decoder, extension *nominees)
{
    int count = 0;
    for (asker *it = beam->askers; it < beam->askers + beam->asker_count; it++) {
        const steno_selection *answer = steno_transducer_answer(decoder, it->row);
        read_moves(it, beam->search, steno_transducer_duration_logits(decoder, it->row));
        add_arrivals(find(beam, it->from.hash), it, it->from.waiting[0] + logf(answer->probe_probability), 1);
        for (int i = 0; i < answer->count; i++) {
            if (answer->candidates[i].id == beam->search->shape->pieces)
                continue;
            const extension longer = extend(beam->search, it, answer->candidates[i]);
            hypothesis *known = find(beam, longer.hash);
            if (known)
                arrive(beam, known, &longer);
            else
                nominate(nominees, &count, beam->size, &longer);
        }
    }
    return count;
}

static void start_hypothesis(transducer_beam *beam, hypothesis *it, const extension *by, int state)
{
    const hypothesis *parent = &by->parent->from;
    *it = (hypothesis){
        .total = -INFINITY,
        .bias = parent->bias + by->bias,
        .match = by->match,
        .hash = by->hash,
        .length = parent->length + 1,
        .last_score = -INFINITY,
        .state = state,
    };
    fill_impossible(it->waiting);
    arrive(beam, it, by);
    memcpy(beam->states[state].values, beam->states[parent->state].values,
           steno_transducer_state_size(beam->search->shape) * sizeof(float));
    beam->states[state].pending = by->token.id;
}

static void admit(transducer_beam *beam, const extension *nominees, int count)
{
    uint64_t taken_states = 0;
    for (int i = 0; i < beam->count; i++)
        taken_states |= (uint64_t)1 << beam->best[i].state;
    int state = 0;
    for (const extension *it = nominees; it < nominees + count; it++) {
        hypothesis *worst = beam->best;
        for (hypothesis *other = beam->best; other < beam->best + beam->count; other++)
            worst = other->total < worst->total ? other : worst;
        if (beam->count == beam->size && it->score <= worst->total)
            return;
        while (taken_states >> state & 1)
            state++;
        start_hypothesis(beam, beam->count < beam->size ? &beam->best[beam->count++] : worst, it, state++);
    }
}

static void go_to_next_waiting(transducer_beam *beam)
{
    for (beam->steps++; !steno_beam_is_done(beam); beam->frame++, beam->steps = 0) {
        for (int i = 0; i < beam->count; i++)
            if (waits_here(&beam->best[i]))
                return;
        for (hypothesis *it = beam->best; it < beam->best + beam->count; it++) {
            memmove(it->waiting, it->waiting + 1, (REACH - 1) * sizeof *it->waiting);
            it->waiting[REACH - 1] = -INFINITY;
        }
    }
}

/* By the mean for each token, since a sum favours leaving words out. Half a hot word earns nothing. */
static void rank(transducer_beam *beam)
{
    float merits[STENO_MAX_BEAM_SIZE];
    for (int i = 0; i < beam->count; i++) {
        const hypothesis it = beam->best[i];
        const float unearned =
            beam->search->phrases ? steno_phrases_advanced(beam->search->phrases, it.match) : 0;
        const float merit = (it.total - unearned) / (float)(it.length + 1);
        int place = i;
        for (; place > 0 && merits[place - 1] < merit; place--) {
            merits[place] = merits[place - 1];
            beam->best[place] = beam->best[place - 1];
        }
        merits[place] = merit;
        beam->best[place] = it;
    }
    while (beam->count > 1 && beam->best[beam->count - 1].total == -INFINITY)
        beam->count--;
}

bool steno_beam_absorb(transducer_beam *beam, const transducer_decoder *decoder)
{
    if (!STENO_ARRAY_RESERVE(&beam->emissions, 2 * (size_t)beam->size))
        return false;
    for (int i = 0; i < beam->count; i++)
        leave_frame(&beam->best[i]);
    extension nominees[STENO_MAX_BEAM_SIZE] = {0};
    admit(beam, nominees, follow_askers(beam, decoder, nominees));
    go_to_next_waiting(beam);
    if (steno_beam_is_done(beam))
        rank(beam);
    return true;
}

/* ---- Results --------------------------------------------------------------------------------------- */

int steno_beam_count(const transducer_beam *beam)
{
    return beam->count;
}

bool steno_beam_read(const transducer_beam *beam, int place, transducer_tokens *tokens, float *logprob)
{
    const hypothesis *it = &beam->best[place];
    tokens->count = 0;
    if (!STENO_ARRAY_RESERVE(tokens, (size_t)it->length))
        return false;
    tokens->count = (size_t)it->length;
    for (int at = it->last, i = it->length; i-- > 0; at = beam->emissions.items[at].before)
        tokens->items[i] = beam->emissions.items[at].token;
    *logprob = STENO_MIN(it->total - it->bias, 0);
    return true;
}
