/* A finished window as segments. */
#include "base/error.h"
#include "models/transducer/job.h"
#include "models/transducer/languages.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Seconds that speech may start before its first token. TDT and CTC mark a word's start; RNNT waits. */
#define PROMPT_LEAD 0.08
#define LATE_LEAD 0.4

/* The frames in which a CTC model repeats a piece are fewer than those in which it is spoken. */
enum { LONGEST_CTC_PIECE = 3 * TRANSDUCER_FRAME_SAMPLES };

/* Pressed a second time on music, a beam finds some "Yeah." A warning is better than such a guess. */
enum { FEW_TOKENS = 6 };
#define DOUBTFUL_LOGPROB (-1.5F)

typedef struct reader {
    const transducer_job *job;
    steno_decoding *decoding;
    transducer_tokens tokens;
    steno_wording wording;
} reader;

/* Tokens may come after the audio has ended. */
static void fit_times(const transducer_job *job, transducer_tokens *tokens)
{
    const int64_t end = (int64_t)job->samples;
    for (size_t i = 0; i < tokens->count; i++) {
        steno_timed_token *token = &tokens->items[i];
        if (job->network->shape.predictor_layers == 0 && i + 1 < tokens->count)
            token->end = STENO_CLAMP(token->start + LONGEST_CTC_PIECE, token->end, token[1].start);
        token->start = STENO_MIN(token->start, end);
        token->end = STENO_MIN(token->end, end);
    }
}

static bool spell(reader *it, const steno_timed_token *tokens, size_t count)
{
    return steno_wording_spell(&it->wording, &it->job->network->pieces, tokens, count);
}

static const steno_token *keep_token_details(const steno_wording *wording, steno_arena *arena)
{
    const size_t count = wording->token_details.count;
    const char *texts = steno_arena_copy(arena, wording->token_texts.items, wording->token_texts.count);
    steno_token *tokens = steno_arena_copy(arena, wording->token_details.items, count * sizeof *tokens);
    for (size_t i = 0; tokens && texts && i < count; i++)
        tokens[i].text = texts + (tokens[i].text - wording->token_texts.items);
    return texts ? tokens : NULL;
}

/* What was last spelled, in the decoding's arena. */
static bool keep(reader *it, steno_segment *copy)
{
    const steno_wording *wording = &it->wording;
    steno_arena *arena = &it->decoding->arena;
    *copy = wording->segment;
    const char *word_texts = steno_arena_copy(arena, wording->word_texts.items, wording->word_texts.count);
    steno_word *words = steno_arena_copy(arena, copy->words, copy->word_count * sizeof *words);
    copy->words = words;
    copy->text = steno_arena_copy(arena, copy->text, wording->text.count);
    copy->tokens = steno_arena_copy(arena, copy->tokens, copy->token_count * sizeof *copy->tokens);
    for (size_t i = 0; words && word_texts && i < copy->word_count; i++)
        words[i].text = word_texts + (words[i].text - wording->word_texts.items);
    copy->token_details = keep_token_details(wording, arena);
    return words && word_texts && copy->text && copy->tokens && copy->token_details;
}

/* Does nothing for tokens without a word. */
static bool add_segment(reader *it, const steno_timed_token *tokens, size_t count, int language)
{
    const transducer_network *network = it->job->network;
    steno_decoding *decoding = it->decoding;
    if (!spell(it, tokens, count))
        return false;
    steno_segment *spelled = &it->wording.segment, copy;
    if (spelled->word_count == 0)
        return true;
    spelled->language = steno_transducer_language_name(network, language);

    const bool is_late = network->shape.predictor_layers > 0 && network->shape.durations.count == 0;
    const size_t claims = decoding->claims.count;
    const double earliest = claims > 0 ? decoding->claims.items[claims - 1].end : 0;
    const double start = spelled->start - (is_late ? LATE_LEAD : PROMPT_LEAD);
    const steno_claim claim = {STENO_CLAMP(start, earliest, spelled->start), spelled->end};
    return keep(it, &copy) && STENO_ARRAY_PUSH(&decoding->segments, copy) &&
           STENO_ARRAY_PUSH(&decoding->claims, claim);
}

/* A tag speaks for all since the tag before it, and the last one for the rest too. */
static int language_from(const reader *it, size_t first, int otherwise)
{
    for (size_t i = first; i < it->tokens.count; i++) {
        const int tagged = steno_transducer_tagged_language(it->job->network, &it->tokens.items[i], 1,
                                                            STENO_DETECT_LANGUAGE);
        if (tagged != STENO_DETECT_LANGUAGE)
            return tagged;
    }
    return otherwise;
}

/* Alternatives are of the whole window, which is then one segment. */
static bool add_segments(reader *it)
{
    int language = it->job->language;
    for (size_t first = 0, count; first < it->tokens.count; first += count) {
        const steno_timed_token *rest = it->tokens.items + first;
        count = it->tokens.count - first;
        if (it->job->alternatives == 0)
            count = steno_first_sentence(&it->job->network->pieces, rest, count);
        language = language_from(it, first, language);
        if (!add_segment(it, rest, count, language))
            return false;
    }
    return true;
}

static bool is_listed(const steno_segment *segment, const char *text)
{
    for (size_t i = 0; i < segment->alternative_count; i++)
        if (strcmp(segment->alternatives[i].text, text) == 0)
            return true;
    return false;
}

/* Different pieces may spell the same text. */
static bool add_alternatives(reader *it, steno_segment *segment)
{
    steno_arena *arena = &it->decoding->arena;
    const size_t wanted = (size_t)it->job->alternatives;
    steno_alternative *alternatives = steno_arena_alloc(arena, wanted, sizeof *alternatives);
    if (!alternatives)
        return false;
    segment->alternatives = alternatives;
    for (int place = 0; place < steno_beam_count(it->job->beam) && segment->alternative_count < wanted;
         place++) {
        float logprob;
        steno_segment copy;
        if (!steno_beam_read(it->job->beam, place, &it->tokens, &logprob))
            return false;
        fit_times(it->job, &it->tokens);
        if (!spell(it, it->tokens.items, it->tokens.count) || !keep(it, &copy))
            return false;
        if (!is_listed(segment, copy.text))
            alternatives[segment->alternative_count++] =
                (steno_alternative){.text = copy.text,
                                    .tokens = copy.tokens,
                                    .token_count = copy.token_count,
                                    .logprob = logprob,
                                    .token_details = copy.token_details};
    }
    return true;
}

static bool read_best(reader *it)
{
    if (it->job->beam) {
        float logprob;
        if (!steno_beam_read(it->job->beam, 0, &it->tokens, &logprob))
            return false;
        if (it->job->is_retry && it->tokens.count <= FEW_TOKENS && logprob < DOUBTFUL_LOGPROB)
            it->tokens.count = 0;
        return true;
    }
    const transducer_tokens *found = &it->job->greedy.tokens;
    for (size_t i = 0; i < found->count; i++)
        if (!STENO_ARRAY_PUSH(&it->tokens, found->items[i]))
            return false;
    return true;
}

static void log_softmax(float *row, size_t size)
{
    float greatest = row[0];
    for (size_t i = 1; i < size; i++)
        greatest = STENO_MAX(greatest, row[i]);
    double sum = 0;
    for (size_t i = 0; i < size; i++)
        sum += expf(row[i] - greatest);
    const float total = greatest + (float)log(sum);
    for (size_t i = 0; i < size; i++)
        row[i] -= total;
}

/* A CTC model's rows are its logits. */
static bool add_scores(const transducer_search *search, steno_decoding *decoding)
{
    const size_t rows = (size_t)search->end_frame, size = steno_transducer_row_size(search->shape);
    float *scores = steno_arena_copy(&decoding->arena, search->encoded, rows * size * sizeof *scores);
    for (size_t row = 0; scores && row < rows; row++)
        log_softmax(scores + row * size, size);
    decoding->scores = scores;
    decoding->score_rows = rows;
    return scores != NULL;
}

steno_status steno_transducer_read_window(steno_job *head, steno_decoding *decoding, steno_error *error)
{
    const transducer_job *job = (const transducer_job *)head;
    reader it = {.job = job, .decoding = decoding};
    decoding->consumed = job->samples;
    decoding->language = job->language;
    bool is_whole = read_best(&it);
    fit_times(job, &it.tokens);
    is_whole = is_whole && add_segments(&it);
    if (is_whole && job->alternatives > 0 && decoding->segments.count > 0)
        is_whole = add_alternatives(&it, &decoding->segments.items[0]);
    if (is_whole && job->wants_scores)
        is_whole = add_scores(&job->search, decoding);
    steno_wording_free(&it.wording);
    free(it.tokens.items);
    return is_whole ? STENO_OK : STENO_FAIL_MEMORY(error);
}
