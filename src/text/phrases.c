/* The phrases are a sorted list, in which those that begin alike lie together: a trie without nodes. */
#include "text/phrases.h"

#include <stdlib.h>
#include <string.h>

/* A first letter should win only a close call, or every word would start like some hot word. Half a name
 * that has been heard is good evidence for its other half. */
#define BONUS_TO_START 1.0F
#define BONUS_PER_LETTER 0.8F
#define GREATEST_BONUS 8.0F

struct steno_phrases {
    const char **texts; /* folded; each starts with a space if its script has them */
    size_t count;
    steno_arena arena;
};

static int compare_texts(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static bool add(steno_phrases *phrases, const char *text)
{
    steno_string folded = {0};
    steno_string_append(&folded, " ", 1);
    const size_t first = steno_fold_case(&folded, text) == STENO_SCRIPT_UNSPACED;
    bool is_whole = !folded.failed;
    if (is_whole && folded.count > 1) {
        const size_t end = folded.count - (folded.items[folded.count - 1] == ' ');
        phrases->texts[phrases->count] = steno_arena_copy(&phrases->arena, folded.items + first, end - first);
        is_whole = phrases->texts[phrases->count++] != NULL;
    }
    steno_string_free(&folded);
    return is_whole;
}

steno_phrases *steno_phrases_create(const char *const *texts, size_t count)
{
    steno_phrases *phrases = calloc(1, sizeof *phrases);
    if (!phrases)
        return NULL;
    phrases->texts = (const char **)steno_arena_alloc(&phrases->arena, count, sizeof *phrases->texts);
    bool is_whole = phrases->texts != NULL;
    for (size_t i = 0; is_whole && i < count; i++)
        is_whole = add(phrases, texts[i]);
    if (!is_whole) {
        steno_phrases_free(phrases);
        return NULL;
    }
    qsort((void *)phrases->texts, phrases->count, sizeof *phrases->texts, compare_texts);
    return phrases;
}

void steno_phrases_free(steno_phrases *phrases)
{
    if (phrases)
        steno_arena_free(&phrases->arena);
    free(phrases);
}

/* 0 if `text` begins with `head` and then `tail`. */
static int compare_beginning(const char *text, steno_piece head, const char *tail)
{
    const int order = strncmp(text, head.bytes, head.size);
    return order ? order : strncmp(text + head.size, tail, strlen(tail));
}

/* The first phrase that begins with `head` and then `tail`, which is the shortest if any ends there. */
static steno_phrase_match find(const steno_phrases *phrases, steno_piece head, const char *tail)
{
    size_t low = 0;
    for (size_t high = phrases->count; low < high;) {
        const size_t middle = low + (high - low) / 2;
        if (compare_beginning(phrases->texts[middle], head, tail) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    if (low == phrases->count || compare_beginning(phrases->texts[low], head, tail) != 0)
        return (steno_phrase_match){0};
    return (steno_phrase_match){(int32_t)low, (int32_t)(head.size + strlen(tail))};
}

static float bonus_of(const steno_phrases *phrases, steno_phrase_match match)
{
    float letters = 0;
    for (int32_t i = 0; i < match.size; i++) {
        const unsigned char byte = (unsigned char)phrases->texts[match.phrase][i];
        /* A character of three bytes is mostly a syllable. */
        letters += byte >= 0xE0 ? 2 : (float)(byte != ' ' && (byte & 0xC0) != 0x80);
    }
    return letters > 0 ? STENO_MIN(BONUS_TO_START + BONUS_PER_LETTER * letters, GREATEST_BONUS) : 0;
}

float steno_phrases_advanced(const steno_phrases *phrases, steno_phrase_match match)
{
    return match.size > 0 && phrases->texts[match.phrase][match.size] ? bonus_of(phrases, match) : 0;
}

float steno_phrases_follow(const steno_phrases *phrases, steno_phrase_match *match,
                           const steno_piece_meaning *piece)
{
    if (!*piece->folded)
        return 0;
    const float advanced = steno_phrases_advanced(phrases, *match);
    const char *matched = match->size > 0 ? phrases->texts[match->phrase] : "";
    const size_t size = (size_t)match->size;
    /* The longest match that starts at a word, or with this piece. */
    *match = (steno_phrase_match){0};
    for (size_t from = 0; from <= size && match->size == 0; from++)
        if (from == 0 || from == size || matched[from] == ' ')
            *match = find(phrases, (steno_piece){matched + from, size - from}, piece->folded);
    if (match->size == 0 && (piece->scripts & STENO_SCRIPT_UNSPACED))
        *match = find(phrases, (steno_piece){"", 0}, piece->folded + piece->follows_space);
    return bonus_of(phrases, *match) - advanced;
}
