/* Whisper: an encoder over 30 s of log-mel frames, and a decoder that writes text and timestamps. */
#ifndef STENO_MODELS_WHISPER_WHISPER_H
#define STENO_MODELS_WHISPER_WHISPER_H

#include "models/family.h"

extern const steno_family steno_whisper_family;

#endif
