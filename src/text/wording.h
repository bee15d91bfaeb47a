/* Pieces with times, made into words and sentences. */
#ifndef STENO_TEXT_WORDING_H
#define STENO_TEXT_WORDING_H

#include "steno.h"
#include "text/pieces.h"

typedef struct steno_timed_token {
    int32_t id;
    steno_token_kind kind;
    int64_t start, end; /* samples, within the audio that the model has had since it last started afresh */
    float probability;
} steno_timed_token;

/* A segment and its storage, which is used again and again. All zeros is empty. */
typedef struct steno_wording {
    steno_segment segment;
    steno_string text, word_texts, token_texts; /* the last two with a NUL after each */
    STENO_ARRAY(steno_word) words;
    steno_tokens tokens;
    STENO_ARRAY(steno_token) token_details;
} steno_wording;

/* Fills all of the segment but its language. The text of more tokens only adds to the text of fewer. False
 * if memory ran out. */
bool steno_wording_spell(steno_wording *wording, const steno_pieces *pieces, const steno_timed_token *tokens,
                         size_t count);
void steno_wording_free(steno_wording *wording);

/* How many of the tokens make the first segment: a sentence with its marks and tags, but no more than goes
 * before a long pause or is easy to read. */
size_t steno_first_sentence(const steno_pieces *pieces, const steno_timed_token *tokens, size_t count);

#endif
