/* What the readers of whisper.cpp's `.bin` files share. */
#ifndef STENO_FORMATS_GGML_H
#define STENO_FORMATS_GGML_H

#include "formats/reader.h"

steno_status steno_ggml_read_vocabulary(steno_vocabulary *vocabulary, steno_cursor *file, steno_error *error);
/* The records up to the end of the file. `file_type` is 1000 x the version of the block formats, plus the
 * number of the main one. Only the `expected` count can show that a file was cut between two records. */
steno_status steno_ggml_read_tensors(steno_checkpoint *checkpoint, steno_cursor file, uint32_t file_type,
                                     uint64_t expected, steno_error *error);

/* Both take the file after its magic number. */
bool steno_is_ggml_parakeet(steno_cursor file);
steno_status steno_read_ggml_parakeet(steno_checkpoint *checkpoint, steno_cursor file, steno_error *error);

#endif
