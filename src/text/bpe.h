/* Text to tokens by GPT-2's byte-level BPE, in which a token's id is also its merge rank. */
#ifndef STENO_TEXT_BPE_H
#define STENO_TEXT_BPE_H

#include "steno.h"
#include "text/vocabulary.h"

typedef struct steno_bpe steno_bpe;

/* Uses ids below `count` of `vocabulary`, which must outlive it. Threads may share the result. */
steno_status steno_bpe_open(steno_bpe **bpe, const steno_vocabulary *vocabulary, int count,
                            steno_error *error);
void steno_bpe_close(steno_bpe *bpe);

/* The id of exactly these bytes, or -1. */
int32_t steno_bpe_find(const steno_bpe *bpe, const char *bytes, size_t size);
/* Appends the tokens of `text`; refuses text that is not UTF-8. */
steno_status steno_bpe_encode(const steno_bpe *bpe, const char *text, steno_tokens *tokens,
                              steno_error *error);

#endif
