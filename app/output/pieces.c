#include "output/pieces.h"

#include "output/printable.h"
#include "output/records.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <utf8proc.h>

/* Milliseconds of silence that are heard as a pause. */
enum { PAUSE = 300 };

/* A grapheme, which is a piece until it is joined to the one before. */
typedef struct cell {
    output_piece piece;
    int32_t character; /* its first */
    bool starts_word;  /* by the model's division */
} cell;

typedef STENO_ARRAY(cell) cell_list;

/* ---- Characters ------------------------------------------------------------------------------------ */

static bool is_among(int32_t character, const char *set)
{
    while (*set)
        if (output_next_character(&set) == character)
            return true;
    return false;
}

static bool ends_sentence(int32_t character)
{
    return is_among(character, ".?!…。？！｡؟۔।॥։።");
}

static bool ends_clause(int32_t character)
{
    return is_among(character, ",;:—–，、；：､،؛");
}

/* Quotation marks open in one language and close in another, so only the spaces around them tell. */
static bool is_quote(int32_t character)
{
    return is_among(character, "\"'“”‘’«»‹›");
}

static bool is_hiragana(int32_t character)
{
    return character >= 0x3041 && character <= 0x309F;
}

/* Chinese and Japanese, with their punctuation. Korean has spaces. */
static bool breaks_anywhere(int32_t character)
{
    return (character >= 0x2E80 && character <= 0x312F) || (character >= 0x3190 && character <= 0x9FFF) ||
           (character >= 0xF900 && character <= 0xFAFF) || (character >= 0xFF00 && character <= 0xFF9F) ||
           (character >= 0x20000 && character <= 0x3FFFF);
}

static bool cannot_start_line(int32_t character)
{
    return ends_sentence(character) || ends_clause(character) ||
           utf8proc_category(character) == UTF8PROC_CATEGORY_PE ||
           is_among(character, "%％・ー々〜～ゝゞヽヾぁぃぅぇぉっゃゅょゎァィゥェォッャュョヮヵヶ");
}

static bool cannot_end_line(int32_t character)
{
    return utf8proc_category(character) == UTF8PROC_CATEGORY_PS || is_among(character, "¿¡");
}

/* ---- Breaks ---------------------------------------------------------------------------------------- */

/* `list` has a space before and after each word. The first letter of `word` may be a capital. */
static bool is_listed(const char *word, size_t size, const char *list)
{
    char key[16];
    if (size == 0 || size > sizeof key - 3)
        return false;
    snprintf(key, sizeof key, " %c%.*s ", tolower((unsigned char)word[0]), (int)size - 1, word + 1);
    return strstr(list, key) != NULL;
}

/* English, and the commonest of Spanish, French, German, Italian and Portuguese. */
static const char leaning_words[] =
    " a an the of to in on at by for from with into my our your his their its and or but i very"
    " el la los las un una de del en y le les une des du et à au aux der die das den dem ein eine einen"
    " einer und im zu von mit il di della e o os um uma da ";
static const char linking_words[] =
    " and or but because so that which who when where while if although though until unless whether as than"
    " to with for from in on at by about after before without y pero que porque et mais qui und oder aber ";
static const char titles[] = " mr. mrs. ms. dr. prof. st. sr. sra. mme. vs. e.g. i.e. ";

/* The last character that is not a closing quotation mark or bracket. */
static int32_t last_mark(const char *word, size_t size)
{
    int32_t mark = 0;
    for (const char *at = word; at < word + size;) {
        const int32_t character = output_next_character(&at);
        if (character != ' ' && !is_quote(character) && utf8proc_category(character) != UTF8PROC_CATEGORY_PE)
            mark = character;
    }
    return mark;
}

/* Improves on or spoils the kind of break that the two characters at the join gave. */
static output_break judge_break(const output_piece_list *pieces, const output_piece *piece)
{
    if (pieces->count == 0)
        return BREAK_SENTENCE;
    if (piece->before >= BREAK_FORCED)
        return piece->before;
    const output_piece *previous = &pieces->items[pieces->count - 1];
    const char *last = pieces->text.items + previous->offset, *next = pieces->text.items + piece->offset;
    const int32_t mark = last_mark(last, previous->size);
    const bool is_initial =
        previous->size == 2 && mark == '.' && last[0] != 'I' && isupper((unsigned char)last[0]);
    if (is_initial || is_listed(last, previous->size, titles))
        return BREAK_BOND;
    if (ends_sentence(mark)) {
        const char *at = next;
        return utf8proc_category(output_next_character(&at)) == UTF8PROC_CATEGORY_LL ? BREAK_CLAUSE
                                                                                     : BREAK_SENTENCE;
    }
    if (ends_clause(mark))
        return BREAK_CLAUSE;
    if (is_listed(last, previous->size, leaning_words))
        return BREAK_BOND;
    if (piece->start - previous->end >= PAUSE)
        return BREAK_PAUSE;
    return is_listed(next, piece->size, linking_words) ? BREAK_PHRASE : piece->before;
}

/* Whether a quotation mark belongs to what is before it: it does if no word follows at once. */
static bool closes_quote(const cell *cells, size_t index, size_t count)
{
    const cell *mark = &cells[index];
    if (!mark->piece.has_space)
        return is_among(mark->character, "”’»›") || (is_among(mark->character, "\"'") && index > 0 &&
                                                     cannot_start_line(cells[index - 1].character));
    return is_among(mark->character, "”»›") &&
           (index + 1 == count || mark[1].piece.has_space || cannot_start_line(mark[1].character));
}

static output_break break_before(const cell *cells, size_t index, size_t count)
{
    const cell *next = &cells[index];
    if (cannot_start_line(next->character) || closes_quote(cells, index, count))
        return BREAK_FORBIDDEN;
    if (index == 0)
        return BREAK_PHRASE;
    const cell *previous = next - 1;
    const int32_t last = previous->character;
    const bool opens_quote = is_quote(last) && previous->piece.before != BREAK_FORBIDDEN &&
                             (previous->piece.before != BREAK_FORCED || !next->piece.has_space);
    if (cannot_end_line(last) || opens_quote)
        return BREAK_FORBIDDEN;
    if (next->piece.has_space) /* the Chinese that a model writes without punctuation has spaces for it */
        return breaks_anywhere(last) && breaks_anywhere(next->character) ? BREAK_CLAUSE : BREAK_WORD;
    if (!breaks_anywhere(last) && !breaks_anywhere(next->character))
        return last == 0x2014 ? BREAK_WORD : BREAK_FORCED;
    /* A Japanese phrase ends in hiragana: its endings and particles. */
    if (is_hiragana(last) != is_hiragana(next->character))
        return is_hiragana(last) ? BREAK_PHRASE : BREAK_BOND;
    return next->starts_word && !is_hiragana(last) ? BREAK_WORD : BREAK_CHARACTER;
}

/* ---- Cells ----------------------------------------------------------------------------------------- */

typedef struct scanner {
    output_piece_list *pieces;
    cell_list cells;
    int32_t previous; /* character */
    utf8proc_int32_t grapheme_state;
    bool has_space;
} scanner;

static bool scan_character(scanner *scan, int32_t character, bool starts_word)
{
    steno_string *text = &scan->pieces->text;
    const bool starts_grapheme =
        utf8proc_grapheme_break_stateful(scan->previous, character, &scan->grapheme_state);
    scan->previous = character;
    if (character == ' ' || character == 0x3000) {
        scan->has_space = true;
        return true;
    }
    if (starts_grapheme || scan->has_space || scan->cells.count == 0) {
        steno_string_append(text, " ", scan->has_space);
        const cell added = {{.offset = text->count, .has_space = scan->has_space}, character, starts_word};
        if (!STENO_ARRAY_PUSH(&scan->cells, added))
            return false;
    }
    output_append_character(text, character);
    output_piece *piece = &scan->cells.items[scan->cells.count - 1].piece;
    piece->size = text->count - piece->offset;
    piece->width += utf8proc_charwidth(character);
    scan->has_space = false;
    return !text->failed;
}

/* Adds the graphemes of a word or a segment, and shares its time among them by width. */
static bool scan_text(scanner *scan, const char *text, double start_time, double end_time)
{
    const size_t first = scan->cells.count;
    while (*text)
        if (!scan_character(scan, output_printable(output_next_character(&text)), scan->cells.count == first))
            return false;

    int64_t total = 0, done = 0;
    for (size_t i = first; i < scan->cells.count; i++)
        total += STENO_MAX(scan->cells.items[i].piece.width, 1);
    const int64_t start = STENO_MAX(output_milliseconds(start_time), scan->pieces->end);
    const double length = (double)STENO_MAX(output_milliseconds(end_time) - start, 0);
    for (size_t i = first; i < scan->cells.count; i++) {
        output_piece *piece = &scan->cells.items[i].piece;
        piece->start = start + (int64_t)(length * ((double)done / (double)total));
        done += STENO_MAX(piece->width, 1);
        piece->end = scan->pieces->end = start + (int64_t)(length * ((double)done / (double)total));
    }
    return true;
}

static void mark_breaks(cell *cells, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        output_piece *piece = &cells[i].piece;
        piece->before = break_before(cells, i, count);
        if (i == 0 || piece->start - cells[i - 1].piece.end < OUTPUT_LONG_GAP)
            continue;
        /* Punctuation is not spoken, so it stays with its word, wherever it was timed. */
        if (cannot_start_line(cells[i].character))
            piece->start = piece->end = cells[i - 1].piece.end;
        else
            piece->before = BREAK_PAUSE;
    }
}

static output_piece join_cells(const cell *cells, size_t count)
{
    output_piece piece = cells[0].piece;
    for (size_t i = 1; i < count; i++)
        piece.width += cells[i].piece.has_space + cells[i].piece.width;
    const output_piece *last = &cells[count - 1].piece;
    piece.size = last->offset + last->size - piece.offset;
    piece.end = last->end;
    return piece;
}

static bool add_piece(output_piece_list *pieces, output_piece piece)
{
    piece.before = judge_break(pieces, &piece);
    return STENO_ARRAY_PUSH(pieces, piece);
}

/* Makes a piece of each run of cells without a place to break, unless it is too wide for a line. */
static bool add_runs(output_piece_list *pieces, const cell *cells, size_t count)
{
    for (size_t first = 0, end; first < count; first = end) {
        for (end = first + 1; end < count && cells[end].piece.before >= BREAK_FORCED;)
            end++;
        const output_piece run = join_cells(cells + first, end - first);
        const bool fits = run.width <= pieces->max_width;
        if (fits && !add_piece(pieces, run))
            return false;
        for (size_t i = first; !fits && i < end; i++)
            if (!add_piece(pieces, cells[i].piece))
                return false;
    }
    return true;
}

bool output_pieces_add(output_piece_list *pieces, const steno_segment *segment)
{
    scanner scan = {.pieces = pieces, .previous = ' '};
    bool succeeded = segment->word_count > 0 || scan_text(&scan, segment->text, segment->start, segment->end);
    for (size_t i = 0; succeeded && i < segment->word_count; i++)
        succeeded = scan_text(&scan, segment->words[i].text, segment->words[i].start, segment->words[i].end);
    if (succeeded) {
        mark_breaks(scan.cells.items, scan.cells.count);
        succeeded = add_runs(pieces, scan.cells.items, scan.cells.count);
    }
    free(scan.cells.items);
    return succeeded;
}

void output_pieces_drop(output_piece_list *pieces, size_t count)
{
    if (count == 0)
        return;
    const size_t bytes = count < pieces->count ? pieces->items[count].offset : pieces->text.count;
    pieces->text.count -= bytes;
    memmove(pieces->text.items, pieces->text.items + bytes, pieces->text.count + 1);
    pieces->count -= count;
    memmove(pieces->items, pieces->items + count, pieces->count * sizeof *pieces->items);
    for (size_t i = 0; i < pieces->count; i++)
        pieces->items[i].offset -= bytes;
}

void output_pieces_free(output_piece_list *pieces)
{
    free(pieces->items);
    steno_string_free(&pieces->text);
}
