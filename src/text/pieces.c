#include "text/pieces.h"

#include "text/utf8.h"

#include <stdlib.h>
#include <string.h>
#include <utf8proc.h>

#define SPACE_MARK "▁"
#define SENTENCE_ENDS ".!?…。！？।॥؟"
#define CLOSING_MARKS SENTENCE_ENDS ",;:)]}，、；：）」』،"

/* Moves past one character of valid UTF-8. */
static int32_t next_character(const char **text)
{
    utf8proc_int32_t code;
    *text += utf8proc_iterate((const utf8proc_uint8_t *)*text, -1, &code);
    return code;
}

static bool is_one_of(int32_t code, const char *marks)
{
    while (*marks)
        if (next_character(&marks) == code)
            return true;
    return false;
}

/* 0 for what is no letter. */
static unsigned script_of(int32_t code)
{
    static const struct {
        int32_t first, last;
        steno_script script;
    } blocks[] = {
        {0x0000, 0x02FF, STENO_SCRIPT_LATIN},
        {0x0370, 0x03FF, STENO_SCRIPT_GREEK},
        {0x0400, 0x052F, STENO_SCRIPT_CYRILLIC},
        {0x0E00, 0x109F, STENO_SCRIPT_UNSPACED}, /* Thai to Myanmar */
        {0x1780, 0x17FF, STENO_SCRIPT_UNSPACED}, /* Khmer */
        {0x1E00, 0x1EFF, STENO_SCRIPT_LATIN},
        {0x1F00, 0x1FFF, STENO_SCRIPT_GREEK},
        {0x3000, 0x312F, STENO_SCRIPT_UNSPACED}, /* kana */
        {0x3400, 0x9FFF, STENO_SCRIPT_UNSPACED},
        {0x20000, 0x323AF, STENO_SCRIPT_UNSPACED}, /* Han */
    };
    const utf8proc_category_t category = utf8proc_category(code);
    if (category < UTF8PROC_CATEGORY_LU || category > UTF8PROC_CATEGORY_LO)
        return 0;
    for (size_t i = 0; i < STENO_COUNT(blocks); i++)
        if (code >= blocks[i].first && code <= blocks[i].last)
            return blocks[i].script;
    return STENO_SCRIPT_OTHER;
}

/* Of valid UTF-8, as much as can be composed in linear time: utf8proc sorts a run of combining marks by
 * swapping neighbours. No language needs more than 30 in a row (Unicode's annex 15). */
static size_t composable_size(const char *text)
{
    enum { LONGEST_RUN = 30 };
    const char *end = text;
    for (int run = 0; *end && run <= LONGEST_RUN;) {
        const utf8proc_category_t category = utf8proc_category(next_character(&end));
        run = category >= UTF8PROC_CATEGORY_MN && category <= UTF8PROC_CATEGORY_ME ? run + 1 : 0;
    }
    return (size_t)(end - text);
}

static void append_composed(steno_string *composed, const char *text)
{
    steno_string valid = {0};
    steno_utf8_append_valid(&valid, text, strlen(text));
    steno_string_append(composed, "", 0);
    composed->failed = composed->failed || valid.failed;
    for (size_t at = 0, size; !composed->failed && at < valid.count; at += size) {
        size = composable_size(valid.items + at);
        utf8proc_uint8_t *part;
        const utf8proc_ssize_t part_size =
            utf8proc_map((const utf8proc_uint8_t *)valid.items + at, (utf8proc_ssize_t)size, &part,
                         UTF8PROC_STABLE | UTF8PROC_COMPOSE);
        composed->failed = part_size < 0;
        steno_string_append(composed, part, (size_t)part_size);
        free(part);
    }
    steno_string_free(&valid);
}

unsigned steno_fold_case(steno_string *folded, const char *text)
{
    steno_string composed = {0};
    append_composed(&composed, text);
    steno_string_append(folded, "", 0);
    folded->failed = folded->failed || composed.failed;
    unsigned script = 0;
    for (const char *at = composed.items; !folded->failed && *at;) {
        const int32_t code = next_character(&at);
        utf8proc_uint8_t bytes[4];
        if (code > ' ' && utf8proc_category(code) != UTF8PROC_CATEGORY_ZS)
            steno_string_append(folded, bytes, (size_t)utf8proc_encode_char(utf8proc_tolower(code), bytes));
        else if (folded->count == 0 || folded->items[folded->count - 1] != ' ')
            steno_string_append(folded, " ", 1);
        script = script ? script : script_of(code);
    }
    steno_string_free(&composed);
    return script;
}

static void classify_text(steno_piece_meaning *meaning)
{
    bool only_closes = true;
    for (const char *at = meaning->text; *at;) {
        const int32_t code = next_character(&at);
        const utf8proc_category_t category = utf8proc_category(code);
        const bool is_letter = category >= UTF8PROC_CATEGORY_LU && category <= UTF8PROC_CATEGORY_NO;
        if (is_letter && meaning->letters++ == 0) {
            meaning->starts_upper = category == UTF8PROC_CATEGORY_LU;
            meaning->starts_lower = category == UTF8PROC_CATEGORY_LL;
        }
        meaning->scripts |= script_of(code);
        meaning->ends_sentence = !is_letter && (meaning->ends_sentence || is_one_of(code, SENTENCE_ENDS));
        only_closes = only_closes && !is_letter && is_one_of(code, CLOSING_MARKS);
    }
    meaning->kind = !*meaning->text ? STENO_TOKEN_SPACE
                    : only_closes   ? STENO_TOKEN_PUNCTUATION
                                    : STENO_TOKEN_TEXT;
}

/* `spelling` is the piece as valid UTF-8, with plain spaces. */
static bool describe(steno_piece_meaning *meaning, const steno_string *spelling, steno_arena *arena)
{
    const char *text = spelling->items;
    const size_t size = spelling->count;
    if (size > 2 && text[0] == '<' && text[size - 1] == '>') {
        const bool is_ending =
            strcmp(text, "<EOU>") == 0 || strcmp(text, "<EOB>") == 0; /* B: a backchannel */
        meaning->kind = is_ending ? STENO_TOKEN_END_OF_UTTERANCE : STENO_TOKEN_TAG;
        meaning->text = steno_arena_copy(arena, text + 1, size - 2);
        meaning->folded = "";
        return meaning->text != NULL;
    }
    steno_string folded = {0};
    steno_fold_case(&folded, text);
    meaning->folded = folded.failed ? NULL : steno_arena_copy(arena, folded.items, folded.count);
    steno_string_free(&folded);
    const size_t spaces = strspn(text, " ");
    meaning->follows_space = spaces > 0;
    meaning->text = steno_arena_copy(arena, text + spaces, size - spaces);
    if (!meaning->text || !meaning->folded)
        return false;
    classify_text(meaning);
    return true;
}

static void spell(steno_string *spelling, steno_piece piece)
{
    const size_t mark_size = strlen(SPACE_MARK);
    size_t start = 0;
    spelling->count = 0;
    for (size_t at = 0; at + mark_size <= piece.size; at++) {
        if (memcmp(piece.bytes + at, SPACE_MARK, mark_size) == 0) {
            steno_utf8_append_valid(spelling, piece.bytes + start, at - start);
            steno_string_append(spelling, " ", 1);
            start = at + mark_size;
        }
    }
    steno_utf8_append_valid(spelling, piece.bytes + start, piece.size - start);
}

bool steno_pieces_read(steno_pieces *pieces, const steno_vocabulary *vocabulary, int count)
{
    *pieces = (steno_pieces){.count = count};
    pieces->of = steno_arena_alloc(&pieces->arena, (size_t)count, sizeof *pieces->of);
    steno_string spelling = {0};
    bool is_whole = pieces->of != NULL;
    for (int id = 0; is_whole && id < count; id++) {
        spell(&spelling, steno_vocabulary_piece(vocabulary, id));
        is_whole = !spelling.failed && describe(&pieces->of[id], &spelling, &pieces->arena);
    }
    steno_string_free(&spelling);
    return is_whole;
}

void steno_pieces_free(steno_pieces *pieces)
{
    steno_arena_free(&pieces->arena);
    *pieces = (steno_pieces){0};
}
