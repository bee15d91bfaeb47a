/* The two families on a FastConformer. They share all their code: Nemotron is the kind that can stream. */
#ifndef STENO_MODELS_TRANSDUCER_TRANSDUCER_H
#define STENO_MODELS_TRANSDUCER_TRANSDUCER_H

#include "models/family.h"

extern const steno_family steno_parakeet_family, steno_nemotron_family;

#endif
