/* Hot words, matched on the text and not on tokens: any way of spelling a phrase in pieces counts, so no
 * tokenizer is needed. Case is left to the model. */
#ifndef STENO_TEXT_PHRASES_H
#define STENO_TEXT_PHRASES_H

#include "text/pieces.h"

typedef struct steno_phrases steno_phrases;

/* The text so far ends in the first `size` bytes of this phrase. All zeros is no match. */
typedef struct steno_phrase_match {
    int32_t phrase, size;
} steno_phrase_match;

/* Blank texts are left out. NULL if memory ran out. Threads may share the result. */
steno_phrases *steno_phrases_create(const char *const *texts, size_t count);
void steno_phrases_free(steno_phrases *phrases);

/* Moves `match` past a piece, and returns what that adds to the text's log-probability: more the further
 * into a phrase it gets, and less than 0 where it gives up one that it had begun. */
float steno_phrases_follow(const steno_phrases *phrases, steno_phrase_match *match,
                           const steno_piece_meaning *piece);
/* What has been added for a phrase that is not yet whole. */
float steno_phrases_advanced(const steno_phrases *phrases, steno_phrase_match match);

#endif
