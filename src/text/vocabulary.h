/* Tokens as byte strings. A token is not a C string, and need not be valid UTF-8 by itself. */
#ifndef STENO_TEXT_VOCABULARY_H
#define STENO_TEXT_VOCABULARY_H

#include "base/memory.h"

typedef struct steno_piece {
    const char *bytes;
    size_t size;
} steno_piece;

typedef STENO_ARRAY(int32_t) steno_tokens;

/* All zeros is empty. */
typedef struct steno_vocabulary {
    steno_string bytes;
    STENO_ARRAY(uint32_t) ends; /* of each token within `bytes`; the count is the number of tokens */
} steno_vocabulary;

/* Gives the next id to these bytes; false if memory ran out. */
bool steno_vocabulary_add(steno_vocabulary *vocabulary, const void *bytes, size_t size);
/* Empty for an id that the vocabulary does not hold. */
steno_piece steno_vocabulary_piece(const steno_vocabulary *vocabulary, int32_t id);
void steno_vocabulary_free(steno_vocabulary *vocabulary);

#endif
