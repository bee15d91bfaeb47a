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
static const char linking_words[] =
    " and or but because so that which who when where while if although unless whether"
    " y pero que porque et ou mais qui und oder aber dass weil wenn e ma che mas ";
static const char leading_words[] =
    " a an the my our your his their its i of to in on at by for from with into about after before since"
    " without between as than el la los las un una de del en con por para le les une des du à au aux dans"
    " pour par sur avec der die das den dem ein eine einen einer einem im am zu zum zur von vom mit auf für"
    " bei nach il di della per o os um uma da ";
static const char titles[] = " mr. mrs. ms. dr. prof. st. sr. sra. mme. vs. e.g. i.e. ";

static utf8proc_category_t first_category(const char *word)
{
    return utf8proc_category(output_next_character(&word));
}

static bool is_capital(const char *word)
{
    return first_category(word) == UTF8PROC_CATEGORY_LU;
}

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
    const bool is_initial = previous->size == 2 && mark == '.' && last[0] != 'I' && is_capital(last);
    if (is_initial || is_listed(last, previous->size, titles))
        return BREAK_BOND;
    if (ends_sentence(mark))
        return first_category(next) == UTF8PROC_CATEGORY_LL ? BREAK_CLAUSE : BREAK_SENTENCE;
    if (ends_clause(mark))
        return BREAK_CLAUSE;
    if (is_listed(last, previous->size, linking_words) || is_listed(last, previous->size, leading_words))
        return piece->pause >= 2 * PAUSE ? BREAK_PHRASE : BREAK_BOND;
    if (piece->pause >= PAUSE)
        return BREAK_PAUSE;
    if (is_listed(next, piece->size, linking_words))
        return BREAK_LINK;
    if (is_listed(next, piece->size, leading_words))
        return STENO_MIN(piece->before, BREAK_PHRASE);
    const bool is_name = piece->before == BREAK_WORD && is_capital(last) && is_capital(next);
    return is_name ? BREAK_BOND : piece->before;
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
        return BREAK_LINK;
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

/* Word times from attention leave no gaps: a pause is part of the word after it. Gives the milliseconds
 * that a word lasts beyond slow speech. */
static int64_t hidden_pause(const cell *cells, size_t count)
{
    int64_t spoken = 250;
    for (size_t i = 0; i < count; i++) {
        const bool is_digit = utf8proc_category(cells[i].character) == UTF8PROC_CATEGORY_ND;
        spoken += is_digit ? 400 : 80 * cells[i].piece.width;
    }
    const cell *last = &cells[count - 1];
    const bool may_trail = ends_sentence(last->character) || ends_clause(last->character);
    return may_trail ? 0 : STENO_MAX(last->piece.end - cells[0].piece.start - spoken, 0);
}

static void share_time(cell *cells, size_t count, int64_t start, int64_t length)
{
    double total = 0, done = 0;
    for (size_t i = 0; i < count; i++)
        total += STENO_MAX(cells[i].piece.width, 1);
    for (size_t i = 0; i < count; i++) {
        output_piece *piece = &cells[i].piece;
        piece->start = start + (int64_t)((double)length * (done / total));
        done += STENO_MAX(piece->width, 1);
        piece->end = start + (int64_t)((double)length * (done / total));
    }
}

/* Adds the graphemes of a word or a segment, and shares its time among them by width. */
static bool scan_text(scanner *scan, const char *text, double start_time, double end_time)
{
    const size_t first = scan->cells.count;
    while (*text)
        if (!scan_character(scan, output_printable(output_next_character(&text)), scan->cells.count == first))
            return false;
    const size_t count = scan->cells.count - first;
    if (count == 0)
        return true;

    cell *cells = scan->cells.items + first;
    const int64_t start = STENO_MAX(output_milliseconds(start_time), scan->pieces->end);
    const int64_t end = STENO_MAX(output_milliseconds(end_time), start);
    share_time(cells, count, start, end - start);
    cells[0].piece.pause = start - scan->pieces->end + hidden_pause(cells, count);
    scan->pieces->end = end;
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
