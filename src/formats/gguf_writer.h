/* Writes a checkpoint as one GGUF file that `steno_checkpoint_open` reads back. */
#ifndef STENO_FORMATS_GGUF_WRITER_H
#define STENO_FORMATS_GGUF_WRITER_H

#include "formats/checkpoint.h"

typedef struct steno_gguf_entry {
    steno_tensor tensor; /* under the name and shape to write */
    steno_dtype type;    /* to store it as: one that `steno_dtype_encode` writes */
} steno_gguf_entry;

typedef struct steno_gguf_contents {
    const char *architecture;
    const json_t *keys; /* strings, booleans, integers, reals, and flat arrays of one of those */
    const steno_vocabulary *vocabulary;
    const steno_gguf_entry *entries;
    size_t entry_count;
    const steno_checkpoint *source;   /* its pages are let go as they are written */
    bool (*is_cancelled)(void *user); /* asked before each tensor; may be NULL */
    void *cancel_user;
} steno_gguf_contents;

/* The file appears whole or not at all. Memory does not grow with a tensor's size. */
steno_status steno_gguf_write(const char *path, const steno_gguf_contents *contents, steno_error *error);

#endif
