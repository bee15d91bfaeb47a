/* A model in the terms of whisper-cli's JSON. */
#ifndef STENO_COMPAT_WHISPER_DESCRIPTION_H
#define STENO_COMPAT_WHISPER_DESCRIPTION_H

#include "output/whisper_cpp.h"

/* Fills the numbers. Those that only Whisper has are 0 for another family. */
steno_status description_read(whisper_cpp_model *model, const char *path, steno_error *error);

#endif
