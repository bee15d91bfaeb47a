/* Telling people what they gave in place of a model. */
#ifndef STENO_FORMATS_FOREIGN_H
#define STENO_FORMATS_FOREIGN_H

#include "formats/bytes.h"
#include "formats/checkpoint.h"

/* What a file is and what to do about it, as a sentence that starts with "it"; NULL if it is not known. */
const char *steno_foreign_file(steno_cursor file);

/* Only the kinds that a failed download or clone leaves in place of any file. */
const char *steno_foreign_placeholder(steno_cursor file);

/* The same for a GGUF file of a model that steno runs, in a layout that it does not read. */
const char *steno_foreign_gguf(const steno_checkpoint *checkpoint);

/* The same for a folder with no safetensors weights, by the names of its files; never NULL. */
const char *steno_foreign_folder(const char *path);

#endif
