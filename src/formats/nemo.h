/* Parakeet and Nemotron as parakeet.cpp, NeMo-Speech.cpp and whisper.cpp store them. All three keep NeMo's
 * tensor names, and each has keys of its own. They are translated into what Transformers would have saved,
 * so that a model's code knows one layout. */
#ifndef STENO_FORMATS_NEMO_H
#define STENO_FORMATS_NEMO_H

#include "formats/checkpoint.h"

bool steno_is_nemo(const steno_checkpoint *checkpoint);

/* Replaces a sealed checkpoint's architecture, keys and tensor names, and gives it its vocabulary. */
steno_status steno_nemo_translate(steno_checkpoint *checkpoint, steno_error *error);

/* The part of that which renames the tensors. Transformers has other names for a streaming model's. */
steno_status steno_nemo_rename(steno_checkpoint *checkpoint, bool streaming, steno_error *error);

#endif
