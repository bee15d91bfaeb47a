/* Tokens with times to words with times, by the reference's rules. */
#ifndef STENO_MODELS_WHISPER_WORDS_H
#define STENO_MODELS_WHISPER_WORDS_H

#include "models/family.h"

/* The text tokens of a window's segments, joined. */
typedef struct whisper_timed_tokens {
    const steno_vocabulary *vocabulary;
    const float *logprobs;
    const int *starts; /* encoder positions; one more than there are tokens, for the last one's end */
    bool has_spaces;   /* the language puts them between words */
    double previous_word_end;
} whisper_timed_tokens;

/* Whether a token's bytes add to the character that the token before it began. */
static inline bool steno_whisper_continues_character(steno_piece piece)
{
    return piece.size == 0 || ((unsigned char)piece.bytes[0] & 0xC0) == 0x80;
}

bool steno_whisper_language_has_spaces(const char *code);

/* Gives each of the decoding's segments its words and its tokens' times, and fits its times to them. */
steno_status steno_whisper_add_words(steno_decoding *decoding, const whisper_timed_tokens *tokens,
                                     steno_error *error);

#endif
