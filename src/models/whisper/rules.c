#include "models/whisper/rules.h"

#include "base/error.h"

#include <math.h>
#include <stdlib.h>

enum { LATEST_FIRST_TIMESTAMP = 50 }; /* 1 s */

static const char *const symbols[] = {
    "\"",  "#",  "(",  ")",  "*",   "+",  "/",  ":",   ";",   "<",  "=",  ">",  "@",  "[",   "\\",  "]",
    "^",   "_",  "`",  "{",  "|",   "}",  "~",  "「",  "」",  "『", "』", "<<", ">>", "<<<", ">>>", "--",
    "---", "-(", "-[", "('", "(\"", "((", "))", "(((", ")))", "[[", "]]", "{{", "}}", "♪♪",  "♪♪♪",
};

/* These take several tokens, and no word starts with the first. */
static const char *const musical_signs[] = {"♩", "♪", "♫", "♬", "♭", "♮", "♯"};

static void set_bit(uint32_t *mask, int32_t id)
{
    mask[id / 32] |= 1U << (id % 32);
}

/* Bans the first token of `lead` + `symbol`, if it is no longer than `most_tokens`. */
static steno_status ban_symbol(uint32_t *mask, const steno_bpe *bpe, const char *lead, const char *symbol,
                               size_t most_tokens, steno_error *error)
{
    char text[16];
    snprintf(text, sizeof text, "%s%s", lead, symbol);
    steno_tokens tokens = {0};
    const steno_status status = steno_bpe_encode(bpe, text, &tokens, error);
    if (status == STENO_OK && tokens.count <= most_tokens)
        set_bit(mask, tokens.items[0]);
    free(tokens.items);
    return status;
}

static steno_status ban_symbols(uint32_t *mask, const steno_bpe *bpe, const char *const *list, size_t count,
                                size_t most_tokens, steno_error *error)
{
    for (size_t i = 0; i < count; i++) {
        STENO_TRY(ban_symbol(mask, bpe, "", list[i], most_tokens, error));
        STENO_TRY(ban_symbol(mask, bpe, " ", list[i], most_tokens, error));
    }
    return STENO_OK;
}

steno_status steno_whisper_fill_mask(uint32_t *mask, const whisper_shape *shape, const steno_bpe *bpe,
                                     steno_error *error)
{
    set_bit(mask, shape->special.start);
    for (int32_t id = shape->special.translate; id < shape->special.first_timestamp; id++)
        set_bit(mask, id);
    STENO_TRY(ban_symbols(mask, bpe, symbols, STENO_COUNT(symbols), 1, error));
    STENO_TRY(ban_symbols(mask, bpe, musical_signs, STENO_COUNT(musical_signs), SIZE_MAX, error));
    /* Within a word these two are needed. */
    STENO_TRY(ban_symbol(mask, bpe, " ", "-", 1, error));
    return ban_symbol(mask, bpe, " ", "'", 1, error);
}

/* Text runs between timestamps, which never go back: <0.00> text <2.40><2.40> text <5.00>. */
steno_select_rule steno_whisper_next_token_rule(const whisper_shape *shape, const int32_t *generated,
                                                int count, int whole_until)
{
    const int32_t zero = shape->special.first_timestamp, end = shape->vocabulary;
    steno_select_rule rule = {.probe = -1, .use_mask = 1, .mass_first = zero};
    if (count == 0) {
        rule.bans[0] = (steno_id_range){0, zero};
        rule.bans[1] = (steno_id_range){zero + LATEST_FIRST_TIMESTAMP + 1, end};
        return rule;
    }
    int latest = count - 1;
    while (generated[latest] < zero)
        latest--;
    const bool ends_in_timestamp = latest == count - 1;
    const bool has_closed_text = ends_in_timestamp && count > 1 && generated[count - 2] < zero;
    if (has_closed_text) {
        rule.bans[0] = (steno_id_range){0, shape->special.end_of_text};
        rule.bans[1] = (steno_id_range){zero, generated[latest]};
    } else {
        rule.bans[0] = (steno_id_range){zero, ends_in_timestamp ? end : generated[latest] + 1};
        if (ends_in_timestamp && count > 1 && generated[latest] - zero < whole_until)
            rule.bans[1] = (steno_id_range){shape->special.end_of_text, zero};
    }
    return rule;
}

void steno_whisper_allow_non_speech(steno_select_rule *rule, const whisper_shape *shape)
{
    rule->use_mask = 0;
    rule->bans[2] = (steno_id_range){shape->special.start, shape->special.first_timestamp};
}

steno_select_rule steno_whisper_language_rule(const whisper_shape *shape, const bool *allowed,
                                              steno_boost *boosts)
{
    enum { LANGUAGES_WEIGHED = 8 }; /* the rest are too unlikely to matter */
    const int32_t first = shape->special.first_language;
    steno_select_rule rule = {
        .probe = -1,
        .bans = {{0, first}, {first + shape->languages, shape->vocabulary}},
        .candidates = LANGUAGES_WEIGHED,
    };
    for (int language = 0; language < shape->languages; language++)
        if (allowed && !allowed[language])
            boosts[rule.boost_count++] = (steno_boost){first + language, -INFINITY};
    return rule;
}
