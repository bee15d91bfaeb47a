/* What every model file gives, whatever its format: tensors, keys and a vocabulary. */
#ifndef STENO_FORMATS_CHECKPOINT_H
#define STENO_FORMATS_CHECKPOINT_H

#include "base/file.h"
#include "base/memory.h"
#include "formats/tensor.h"
#include "text/vocabulary.h"

#include <jansson.h>

typedef enum steno_format_id {
    STENO_FORMAT_SAFETENSORS, /* a Hugging Face folder */
    STENO_FORMAT_GGUF,
    STENO_FORMAT_GGML, /* whisper.cpp's `.bin` */
    STENO_FORMAT_ONNX, /* Silero's weights, and nothing else */
} steno_format_id;

/* All zeros is empty. Nothing changes after it is opened, so threads may share it. */
typedef struct steno_checkpoint {
    steno_format_id format;
    const char *architecture;          /* "whisper": `model_type`, or `general.architecture` */
    STENO_ARRAY(steno_tensor) tensors; /* sorted by name; each lies whole within its file */
    /* An object. A folder gives the keys of its JSON files, and other programs' files are translated into
     * those. steno's own GGUF file gives its keys as they are. */
    json_t *keys;
    steno_vocabulary vocabulary; /* as many tokens as the file spells out, which may be none */
    STENO_ARRAY(steno_mapping) files;
    uint64_t stamp; /* differs once any of those is another file or has been written to; 0 if there is none */
    steno_arena arena; /* names, and whatever else is not in a mapped file */
} steno_checkpoint;

/* `path` is a file, a folder, or a `.safetensors` file within one. The kind is told by content. An error
 * names the file and says what it is, if that is known. On failure nothing is left to close. */
steno_status steno_checkpoint_open(steno_checkpoint *checkpoint, const char *path, steno_error *error);
void steno_checkpoint_close(steno_checkpoint *checkpoint);

/* NULL if there is none of that name. */
const steno_tensor *steno_checkpoint_find(const steno_checkpoint *checkpoint, const char *name);

/* Says that a tensor has been copied, so that its pages stop counting as this process's memory. */
void steno_checkpoint_evict(const steno_checkpoint *checkpoint, const steno_tensor *tensor);

/* For code that fills a checkpoint: sorts its tensors, and refuses a repeated name. */
steno_status steno_checkpoint_seal(steno_checkpoint *checkpoint, steno_error *error);

/* "safetensors", "gguf", "ggml", "onnx". */
const char *steno_format_name(steno_format_id format);

#endif
