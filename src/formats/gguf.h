/* What the GGUF reader and writer agree on. docs/model-files.md describes steno's own keys. */
#ifndef STENO_FORMATS_GGUF_H
#define STENO_FORMATS_GGUF_H

#define STENO_GGUF_MAGIC "GGUF"
#define STENO_GGUF_ARCHITECTURE "general.architecture"
#define STENO_GGUF_ALIGNMENT "general.alignment"
#define STENO_GGUF_LAYOUT "steno.layout_version"
#define STENO_GGUF_TOKEN_BYTES "steno.vocabulary.bytes"
#define STENO_GGUF_TOKEN_LENGTHS "steno.vocabulary.lengths"

enum {
    STENO_GGUF_VERSION = 3,
    STENO_GGUF_LAYOUT_VERSION = 1,
    STENO_GGUF_DEFAULT_ALIGNMENT = 32,
    STENO_GGUF_LONGEST_NAME = 63, /* of a tensor, in bytes */
};

typedef enum steno_gguf_type {
    STENO_GGUF_U8,
    STENO_GGUF_I8,
    STENO_GGUF_U16,
    STENO_GGUF_I16,
    STENO_GGUF_U32,
    STENO_GGUF_I32,
    STENO_GGUF_F32,
    STENO_GGUF_BOOL,
    STENO_GGUF_STRING,
    STENO_GGUF_ARRAY,
    STENO_GGUF_U64,
    STENO_GGUF_I64,
    STENO_GGUF_F64,
    STENO_GGUF_TYPE_COUNT
} steno_gguf_type;

#endif
