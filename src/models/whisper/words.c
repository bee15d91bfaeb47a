#include "models/whisper/words.h"

#include "base/error.h"
#include "base/median.h"
#include "models/whisper/shape.h"

#include <math.h>
#include <string.h>

#define ASCII_PUNCTUATION "!\"#$%&'()*+,-./:;<=>?@[\\]^_`{|}~"
#define SENTENCE_ENDS ".。!！?？"
#define OPENING_MARKS "\"'“¿([{-"
#define CLOSING_MARKS "\"'.。,，!！?？:：”)]}、"
#define LONGEST_TYPICAL_WORD 0.7 /* seconds */
#define SEGMENT_SLACK 0.5        /* seconds that a word may overhang its segment's timestamps */

bool steno_whisper_language_has_spaces(const char *code)
{
    static const char *const without[] = {"zh", "ja", "th", "lo", "my", "yue"};
    for (size_t i = 0; i < STENO_COUNT(without); i++)
        if (strcmp(code, without[i]) == 0)
            return false;
    return true;
}

static bool is_one_of(const char *text, const char *marks)
{
    return *text && strstr(marks, text);
}

/* ---- Cutting tokens into words --------------------------------------------------------------------- */

static bool starts_word(steno_piece piece, bool has_spaces)
{
    if (steno_whisper_continues_character(piece))
        return false;
    if (!has_spaces || piece.bytes[0] == ' ')
        return true;
    return piece.size == 1 && piece.bytes[0] && strchr(ASCII_PUNCTUATION, piece.bytes[0]);
}

/* `first` is the place of the segment's tokens among the window's. Returns NULL if memory ran out. */
static steno_word *cut_words(steno_decoding *decoding, steno_segment *segment,
                             const whisper_timed_tokens *tokens, size_t first)
{
    steno_word *words = steno_arena_alloc(&decoding->arena, segment->token_count, sizeof *words);
    for (size_t from = 0, end; words && from < segment->token_count; from = end) {
        float probability = expf(tokens->logprobs[first + from]);
        for (end = from + 1; end < segment->token_count; end++) {
            if (starts_word(steno_vocabulary_piece(tokens->vocabulary, segment->tokens[end]),
                            tokens->has_spaces))
                break;
            probability += expf(tokens->logprobs[first + end]);
        }
        const char *text =
            steno_decoding_spell(decoding, tokens->vocabulary, segment->tokens + from, end - from);
        if (!text)
            return NULL;
        words[segment->word_count++] = (steno_word){
            .text = text,
            .start = tokens->starts[first + from] * WHISPER_SECONDS_PER_POSITION,
            .end = tokens->starts[first + end] * WHISPER_SECONDS_PER_POSITION,
            .probability = probability / (float)(end - from),
        };
    }
    return words;
}

static void time_tokens(const steno_segment *segment, const int *starts)
{
    steno_token *details = (steno_token *)segment->token_details;
    for (size_t i = 0; i < segment->token_count; i++) {
        details[i].start = starts[i] * WHISPER_SECONDS_PER_POSITION;
        details[i].end = starts[i + 1] * WHISPER_SECONDS_PER_POSITION;
    }
}

/* Gives `host` the text of two words; false if memory ran out. */
static bool join(steno_arena *arena, steno_word *host, const char *first, const char *second)
{
    const size_t size = strlen(first) + strlen(second) + 1;
    char *text = steno_arena_alloc(arena, size, 1);
    if (text) {
        snprintf(text, size, "%s%s", first, second);
        host->text = text;
    }
    return text != NULL;
}

static bool is_opening(const char *text)
{
    return text[0] == ' ' && (text[1] == '\0' || is_one_of(text + 1, OPENING_MARKS));
}

/* A mark joins the word that it belongs to, which keeps its own times. */
static bool attach_punctuation(steno_arena *arena, steno_word *words, size_t *count)
{
    size_t kept = 0;
    bool awaits_word = false;
    for (size_t i = 0; i < *count; i++) {
        steno_word word = words[i];
        const bool opens = is_opening(word.text);
        if (awaits_word) {
            if (!join(arena, &word, words[--kept].text, word.text))
                return false;
        } else if (kept > 0 && (!*word.text || is_one_of(word.text, CLOSING_MARKS))) {
            if (!join(arena, &words[kept - 1], words[kept - 1].text, word.text))
                return false;
            continue;
        }
        words[kept++] = word;
        awaits_word = opens;
    }
    *count = kept;
    return true;
}

/* ---- Times. Warping gives every moment to some token, so words beside a pause come out too long. ---- */

static double typical_length(const steno_decoding *decoding)
{
    double lengths[WHISPER_MAX_TOKENS];
    size_t count = 0;
    for (size_t i = 0; i < decoding->segments.count; i++) {
        const steno_segment *segment = &decoding->segments.items[i];
        for (const steno_word *word = segment->words; word < segment->words + segment->word_count; word++)
            if (word->end > word->start)
                lengths[count++] = word->end - word->start;
    }
    const double median = steno_median(lengths, count);
    return STENO_MIN(LONGEST_TYPICAL_WORD, median);
}

/* `before` is the text of the word before the first. */
static void shorten_at_sentence_ends(steno_word *words, size_t count, const char *before, double longest)
{
    for (steno_word *word = words; word < words + count; before = word++->text) {
        if (!before || word->end - word->start <= longest)
            continue;
        if (is_one_of(word->text, SENTENCE_ENDS))
            word->end = word->start + longest;
        else if (is_one_of(before, SENTENCE_ENDS))
            word->start = word->end - longest;
    }
}

static void shorten_after_pause(steno_word *words, size_t count, double previous_end, double longest)
{
    const bool is_stretched =
        words[0].end - words[0].start > longest || (count > 1 && words[1].end - words[0].start > 2 * longest);
    if (words[0].end - previous_end <= 2 * longest || !is_stretched)
        return;
    if (count > 1 && words[1].end - words[1].start > longest)
        words[0].end = words[1].start = STENO_MAX(words[1].end / 2, words[1].end - longest);
    words[0].start = STENO_MAX(0, words[0].end - longest);
}

/* The words are trusted over the timestamps, unless they reach far past them. */
static void reconcile(steno_segment *segment, steno_word *first, steno_word *last, double typical)
{
    if (segment->start < first->end && segment->start - SEGMENT_SLACK > first->start)
        first->start = STENO_MAX(0, STENO_MIN(first->end - typical, segment->start));
    else
        segment->start = first->start;
    if (segment->end > last->start && segment->end + SEGMENT_SLACK < last->end)
        last->end = STENO_MAX(last->start + typical, segment->end);
    else
        segment->end = last->end;
}

steno_status steno_whisper_add_words(steno_decoding *decoding, const whisper_timed_tokens *tokens,
                                     steno_error *error)
{
    steno_segment *const segments = decoding->segments.items;
    const size_t count = decoding->segments.count;
    for (size_t i = 0, first = 0; i < count; first += segments[i++].token_count) {
        time_tokens(&segments[i], tokens->starts + first);
        segments[i].words = cut_words(decoding, &segments[i], tokens, first);
        if (!segments[i].words)
            return STENO_FAIL_MEMORY(error);
    }
    const double typical = typical_length(decoding);
    const char *before = NULL;
    double previous_end = tokens->previous_word_end;
    for (steno_segment *segment = segments; segment < segments + count; segment++) {
        if (segment->word_count == 0)
            continue;
        steno_word *words = (steno_word *)segment->words;
        shorten_at_sentence_ends(words, segment->word_count, before, 2 * typical);
        before = words[segment->word_count - 1].text;
        if (!attach_punctuation(&decoding->arena, words, &segment->word_count))
            return STENO_FAIL_MEMORY(error);
        shorten_after_pause(words, segment->word_count, previous_end, 2 * typical);
        reconcile(segment, &words[0], &words[segment->word_count - 1], typical);
        previous_end = segment->end;
    }
    return STENO_OK;
}
