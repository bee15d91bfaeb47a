#include "text/wording.h"

#include "audio/mel.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    /* Shorter than any stretch of speech without words that the engine decodes again: it looks for those
     * only between segments. */
    LONG_PAUSE = 12 * STENO_SAMPLE_RATE / 10,
    LONGEST_SEGMENT = 20 * STENO_SAMPLE_RATE,
    SHORTEST_PART = 5 * STENO_SAMPLE_RATE, /* of a sentence that is too long */
    LONGEST_ABBREVIATION = 3,              /* letters: "Mrs." */
};

static double seconds(int64_t samples)
{
    return (double)samples / STENO_SAMPLE_RATE;
}

/* In a script without spaces, every piece is a word. */
static bool starts_word(const steno_piece_meaning *piece, bool follows_space)
{
    return piece->kind == STENO_TOKEN_TEXT && (follows_space || (piece->scripts & STENO_SCRIPT_UNSPACED));
}

/* ---- Words ----------------------------------------------------------------------------------------- */

static void append(steno_wording *wording, const char *text)
{
    steno_string_append(&wording->text, text, strlen(text));
    steno_string_append(&wording->word_texts, text, strlen(text));
    steno_string_append(&wording->token_texts, text, strlen(text));
}

/* The arrays have room. What is appended from now on is its text. */
static void open_token(steno_wording *wording, const steno_timed_token *token)
{
    if (wording->tokens.count > 0)
        steno_string_append(&wording->token_texts, "", 1);
    wording->tokens.items[wording->tokens.count++] = token->id;
    wording->token_details.items[wording->token_details.count++] =
        (steno_token){.start = seconds(token->start),
                      .end = seconds(token->end),
                      .probability = token->probability,
                      .id = token->id};
}

/* The array has room. */
static void open_word(steno_wording *wording, const steno_piece_meaning *piece, int64_t start,
                      bool follows_space)
{
    const bool is_first = wording->words.count == 0;
    if (!is_first) {
        steno_word *before = &wording->words.items[wording->words.count - 1];
        before->end = STENO_CLAMP(seconds(start), before->start, before->end);
        steno_string_append(&wording->word_texts, "", 1);
    }
    wording->words.items[wording->words.count++] =
        (steno_word){.start = seconds(start), .end = seconds(start), .probability = 1};
    if (is_first ? piece->kind == STENO_TOKEN_TEXT && !(piece->scripts & STENO_SCRIPT_UNSPACED)
                 : follows_space)
        append(wording, " ");
}

/* A mark takes no time: it comes late, and its duration is that of the pause after it. */
static void extend_word(steno_wording *wording, const steno_piece_meaning *piece,
                        const steno_timed_token *token)
{
    steno_word *word = &wording->words.items[wording->words.count - 1];
    if (piece->letters > 0)
        word->end = STENO_MAX(word->end, seconds(token->end));
    word->probability = STENO_MIN(word->probability, token->probability);
    append(wording, piece->text);
}

static void finish_segment(steno_wording *wording, double logprob)
{
    steno_word *words = wording->words.items;
    const size_t count = wording->words.count;
    const char *text = wording->word_texts.items;
    for (size_t i = 0; i < count; i++, text += strlen(text) + 1)
        words[i].text = text;
    text = wording->token_texts.items;
    for (size_t i = 0; i < wording->token_details.count; i++, text += strlen(text) + 1)
        wording->token_details.items[i].text = text;
    wording->segment = (steno_segment){
        .start = count > 0 ? words[0].start : 0,
        .end = count > 0 ? words[count - 1].end : 0,
        .text = wording->text.items,
        .tokens = wording->tokens.items,
        .token_count = wording->tokens.count,
        .words = words,
        .word_count = count,
        .avg_logprob = wording->tokens.count > 0 ? (float)(logprob / (double)wording->tokens.count) : NAN,
        .no_speech_prob = NAN,
        .token_details = wording->token_details.items,
        .temperature = NAN,
        .compression_ratio = NAN,
    };
}

bool steno_wording_spell(steno_wording *wording, const steno_pieces *pieces, const steno_timed_token *tokens,
                         size_t count)
{
    wording->text.count = wording->word_texts.count = wording->token_texts.count = 0;
    wording->words.count = wording->tokens.count = wording->token_details.count = 0;
    if (!STENO_ARRAY_RESERVE(&wording->words, count) || !STENO_ARRAY_RESERVE(&wording->tokens, count) ||
        !STENO_ARRAY_RESERVE(&wording->token_details, count))
        return false;
    append(wording, "");
    const steno_timed_token *space = NULL; /* the one that waits for its word; a number starts with it */
    bool follows_space = false;
    double logprob = 0;
    for (const steno_timed_token *token = tokens; token < tokens + count; token++) {
        const steno_piece_meaning *piece = &pieces->of[token->id];
        if (piece->kind == STENO_TOKEN_TAG || piece->kind == STENO_TOKEN_END_OF_UTTERANCE) {
            space = NULL;
            continue;
        }
        open_token(wording, token);
        logprob += logf(token->probability);
        follows_space = follows_space || piece->follows_space;
        if (piece->kind == STENO_TOKEN_SPACE) {
            space = token;
            continue;
        }
        const bool starts_at_space = space && !piece->follows_space && token->start - space->end < LONG_PAUSE;
        if (wording->words.count == 0 || starts_word(piece, follows_space))
            open_word(wording, piece, starts_at_space ? space->start : token->start, follows_space);
        extend_word(wording, piece, token);
        space = NULL;
        follows_space = false;
    }
    if (wording->text.failed || wording->word_texts.failed || wording->token_texts.failed)
        return false;
    finish_segment(wording, logprob);
    return true;
}

void steno_wording_free(steno_wording *wording)
{
    steno_string_free(&wording->text);
    steno_string_free(&wording->word_texts);
    steno_string_free(&wording->token_texts);
    free(wording->token_details.items);
    free(wording->words.items);
    free(wording->tokens.items);
    *wording = (steno_wording){0};
}

/* ---- Sentences ------------------------------------------------------------------------------------- */

typedef struct word_extent {
    size_t next; /* the first token of the word after it, be that a space */
    int64_t start, end;
    int letters;
    bool starts_upper, starts_lower, ends_sentence;
} word_extent;

static word_extent measure_word(const steno_pieces *pieces, const steno_timed_token *tokens, size_t first,
                                size_t count)
{
    word_extent word = {.next = count, .start = -1};
    bool follows_space = false;
    for (size_t i = first; i < count; i++) {
        const steno_piece_meaning *piece = &pieces->of[tokens[i].id];
        follows_space = follows_space || piece->follows_space;
        if (piece->kind != STENO_TOKEN_TEXT && piece->kind != STENO_TOKEN_PUNCTUATION)
            continue;
        if (word.start >= 0 && starts_word(piece, follows_space)) {
            word.next = i - (tokens[i - 1].kind == STENO_TOKEN_SPACE);
            break;
        }
        if (word.start < 0)
            word.start = word.end = tokens[i].start;
        if (word.letters == 0) {
            word.starts_upper = piece->starts_upper;
            word.starts_lower = piece->starts_lower;
        }
        if (piece->letters > 0)
            word.end = tokens[i].end;
        word.letters += piece->letters;
        word.ends_sentence = piece->ends_sentence || (word.ends_sentence && piece->letters == 0);
        follows_space = false;
    }
    return word;
}

/* A tag after the mark leaves no doubt. */
static bool is_between_sentences(const word_extent *word, const word_extent *next,
                                 const steno_timed_token *tokens)
{
    const steno_token_kind last = tokens[word->next - 1].kind;
    if (last == STENO_TOKEN_END_OF_UTTERANCE || (last == STENO_TOKEN_TAG && word->ends_sentence))
        return true;
    const bool may_be_abbreviation = word->starts_upper && word->letters <= LONGEST_ABBREVIATION;
    return word->ends_sentence && !may_be_abbreviation && !next->starts_lower;
}

size_t steno_first_sentence(const steno_pieces *pieces, const steno_timed_token *tokens, size_t count)
{
    word_extent word = measure_word(pieces, tokens, 0, count);
    const int64_t start = word.start;
    int64_t widest_pause = INT64_MIN;
    size_t at_widest_pause = 0;
    while (word.next < count) {
        const word_extent next = measure_word(pieces, tokens, word.next, count);
        const int64_t pause = next.start - word.end;
        if (pause >= LONG_PAUSE || is_between_sentences(&word, &next, tokens))
            return word.next;
        if (at_widest_pause == 0 || word.end - start < SHORTEST_PART || pause >= widest_pause) {
            widest_pause = word.end - start < SHORTEST_PART ? INT64_MIN : pause;
            at_widest_pause = word.next;
        }
        if (next.end - start > LONGEST_SEGMENT)
            return at_widest_pause;
        word = next;
    }
    return count;
}
