/* The vocabulary of a Hugging Face folder. */
#ifndef STENO_FORMATS_TOKENIZER_JSON_H
#define STENO_FORMATS_TOKENIZER_JSON_H

#include "steno.h"
#include "text/vocabulary.h"

/* From a `vocab.json` or a `tokenizer.json`. With `byte_level`, tokens are in GPT-2's spelling, in which a
 * printable character stands for each byte; without it, they are taken as they are, added tokens too. An id
 * that the file leaves out gets an empty token. */
steno_status steno_tokenizer_json_read(steno_vocabulary *vocabulary, const char *path, bool byte_level,
                                       steno_error *error);

#endif
