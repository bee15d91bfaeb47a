/* GPT-2's rule for cutting text into the words that BPE then works within. */
#ifndef STENO_TEXT_PRETOKENIZER_H
#define STENO_TEXT_PRETOKENIZER_H

#include <stddef.h>

/* The size of the first word of `text`; 0 if the text is empty or does not start with a UTF-8 character. */
size_t steno_pretokenize(const char *text, size_t size);

#endif
