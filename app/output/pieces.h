/* Cutting segments into the pieces that subtitles keep whole: mostly words, or characters in Chinese and
 * Japanese. Each knows how well a line or a cue could start with it. */
#ifndef STENO_APP_OUTPUT_PIECES_H
#define STENO_APP_OUTPUT_PIECES_H

#include "output/output.h"

/* Milliseconds of silence that no cue spans. */
enum { OUTPUT_LONG_GAP = 1000 };

/* Places to break, from the best to the worst. */
typedef enum output_break {
    BREAK_SENTENCE,
    BREAK_CLAUSE,
    BREAK_PAUSE,
    BREAK_LINK,   /* between segments, or before a word such as "and" */
    BREAK_PHRASE, /* before a word such as "the" or "of" */
    BREAK_WORD,
    BREAK_CHARACTER, /* where a script without spaces allows it, perhaps inside a word */
    BREAK_BOND,      /* after any of those words, or within a name */
    BREAK_FORCED,    /* inside a word that is too long */
    BREAK_FORBIDDEN, /* before closing punctuation, or after opening */
    BREAK_KINDS,
} output_break;

typedef struct output_piece {
    size_t offset, size; /* in the list's `text` */
    int width;           /* columns */
    int64_t start, end;  /* milliseconds; they never go back */
    int64_t pause;       /* before it: a gap, or time that is too long for it to have been spoken in */
    output_break before;
    bool has_space; /* before it, unless it starts a line */
} output_piece;

typedef struct output_piece_list {
    int max_width; /* of a piece, unless it is a single grapheme */
    output_piece *items;
    size_t count, capacity;
    steno_string text; /* printable */
    int64_t end;       /* of the last piece, even if it has been dropped */
} output_piece_list;

/* Without word times, the segment's time is shared out by width. False if memory ran out. */
bool output_pieces_add(output_piece_list *pieces, const steno_segment *segment);
/* Forgets the first `count`. */
void output_pieces_drop(output_piece_list *pieces, size_t count);
void output_pieces_free(output_piece_list *pieces);

#endif
