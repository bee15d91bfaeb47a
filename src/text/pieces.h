/* What the pieces of a SentencePiece vocabulary stand for. The list of pieces is all that is needed. */
#ifndef STENO_TEXT_PIECES_H
#define STENO_TEXT_PIECES_H

#include "text/vocabulary.h"

typedef enum steno_token_kind {
    STENO_TOKEN_TEXT,
    STENO_TOKEN_SPACE,            /* alone; it belongs with whatever follows */
    STENO_TOKEN_PUNCTUATION,      /* it closes the word before it, and often comes late */
    STENO_TOKEN_TAG,              /* a language, or another mark that is no part of the text */
    STENO_TOKEN_END_OF_UTTERANCE, /* a tag of models that find endpoints themselves */
} steno_token_kind;

/* Bits. */
typedef enum steno_script {
    STENO_SCRIPT_LATIN = 1,
    STENO_SCRIPT_GREEK = 2,
    STENO_SCRIPT_CYRILLIC = 4,
    STENO_SCRIPT_UNSPACED = 8, /* any that puts no spaces between words */
    STENO_SCRIPT_OTHER = 16,
} steno_script;

typedef struct steno_piece_meaning {
    steno_token_kind kind;
    const char *text;   /* valid UTF-8, without the space before it; a tag's is without its brackets */
    const char *folded; /* from `steno_fold_case`, with that space */
    unsigned scripts;   /* of its letters */
    int letters;        /* and digits */
    bool follows_space, starts_upper, starts_lower;
    bool ends_sentence;
} steno_piece_meaning;

/* All zeros is empty. */
typedef struct steno_pieces {
    steno_piece_meaning *of; /* by id */
    int count;
    steno_arena arena;
} steno_pieces;

/* Reads ids 0 to `count` - 1; false if memory ran out. Free it even then. */
bool steno_pieces_read(steno_pieces *pieces, const steno_vocabulary *vocabulary, int count);
void steno_pieces_free(steno_pieces *pieces);

/* Appends text in the form in which it is compared: composed, in lower case, and with one plain space for
 * each run of white space. Returns the script of its first letter, or 0. */
unsigned steno_fold_case(steno_string *folded, const char *text);

#endif
