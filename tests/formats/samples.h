/* Building small model files byte by byte, and damaging them. */
#ifndef STENO_TESTS_FORMATS_SAMPLES_H
#define STENO_TESTS_FORMATS_SAMPLES_H

#include "formats/reader.h"
#include "support/support.h"

void put_text(steno_string *file, const char *text);
void put_u32(steno_string *file, uint32_t value);
void put_u64(steno_string *file, uint64_t value);
/* The floats `first`, `first + 1`... */
void put_ramp(steno_string *file, float first, int count);

/* Writes the bytes to a temporary file, frees them, and gives the path. */
const char *save(steno_string *file, const char *name);

/* The tensor of this name, which must hold the values `first`, `first + 1`... */
const steno_tensor *expect_ramp(const steno_checkpoint *checkpoint, const char *name, float first,
                                size_t count);
void expect_token(const steno_checkpoint *checkpoint, int32_t id, const char *bytes, size_t size);
/* `expected` is the JSON of all keys. */
void expect_keys(const steno_checkpoint *checkpoint, const char *expected);

/* Opening `path` gives `status` and a sentence that holds both the path and `words`. */
void expect_refusal(const char *path, steno_status status, const char *words);

/* Saved as `path`, every shorter start of the file is refused; as cut off, once its kind can be told. */
void expect_every_cut_refused(const steno_string *file, const char *path);
/* Seeded damage gives an error in valid UTF-8, or tensors that can be read. The reader is given heap
 * memory, whose edges sanitizers watch. */
void expect_damage_survived(const steno_string *file, steno_reader *read);

#endif
