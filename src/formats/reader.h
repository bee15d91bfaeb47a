/* The reader of each format, and what they share. A reader's errors say "it"; `steno_reader_file` puts the
 * file's name before them. */
#ifndef STENO_FORMATS_READER_H
#define STENO_FORMATS_READER_H

#include "base/error.h"
#include "formats/bytes.h"
#include "formats/checkpoint.h"

enum {
    /* In a file's keys or JSON. Each takes 40 to 250 bytes once parsed; Whisper's tokenizer has 110,000. */
    STENO_READER_MAX_VALUES = 1 << 21,
    /* A model may say a token thousands of times for one window; real tokens have tens of bytes. */
    STENO_READER_LONGEST_TOKEN = 1024,
};

/* Each `is` looks at the first few bytes only; each `read` is given the whole file. */
bool steno_is_gguf(steno_cursor file);
steno_status steno_read_gguf(steno_checkpoint *checkpoint, steno_cursor file, steno_error *error);
bool steno_is_ggml(steno_cursor file);
steno_status steno_read_ggml(steno_checkpoint *checkpoint, steno_cursor file, steno_error *error);
bool steno_is_onnx(steno_cursor file);
steno_status steno_read_onnx(steno_checkpoint *checkpoint, steno_cursor file, steno_error *error);
bool steno_is_safetensors(steno_cursor file);
steno_status steno_read_safetensors(steno_checkpoint *checkpoint, steno_cursor file, steno_error *error);
/* A folder's `tokenizer.model`, which gives only the vocabulary. */
steno_status steno_read_sentencepiece(steno_checkpoint *checkpoint, steno_cursor file, steno_error *error);

/* A Hugging Face folder, by its own path or that of its weights. Errors name the file at fault. */
steno_status steno_read_folder(steno_checkpoint *checkpoint, const char *path, steno_error *error);

/* After a reader: seals the checkpoint, and translates or refuses another program's layout. */
steno_status steno_reader_finish(steno_checkpoint *checkpoint, steno_error *error);

typedef steno_status steno_reader(steno_checkpoint *checkpoint, steno_cursor file, steno_error *error);

/* Maps a file for the checkpoint's lifetime, and reads it. */
steno_status steno_reader_file(steno_checkpoint *checkpoint, const char *path, steno_reader *read,
                               steno_error *error);
/* Names `path` in the error if `status` is a failure, and returns it. */
steno_status steno_reader_blame(steno_status status, const char *path, steno_error *error);

/* A name from a file, made safe to print, that lives as long as the checkpoint; NULL if memory ran out. */
const char *steno_reader_name(steno_checkpoint *checkpoint, const void *bytes, size_t size);

/* Refuses JSON that would take too much memory to parse. */
steno_status steno_reader_check_json(steno_cursor text, steno_error *error);

/* Gives a named tensor its type and shape (outermost first), or refuses them. Its size cannot overflow. */
steno_status steno_reader_shape(steno_tensor *tensor, uint32_t type, const uint64_t *sizes, size_t rank,
                                steno_error *error);

#define STENO_FAIL_CUT(error)                                                                                \
    STENO_FAIL(error, STENO_ERROR_FORMAT, "it is cut off; download or copy it again")
#define STENO_FAIL_DAMAGED(error, ...)                                                                       \
    (steno_error_set(error, STENO_ERROR_FORMAT, __VA_ARGS__), steno_reader_explain_damage(error),            \
     STENO_ERROR_FORMAT)

/* Turns the fault that `error` states into a sentence about a damaged file. */
void steno_reader_explain_damage(steno_error *error);

#endif
