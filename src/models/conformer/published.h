/* The shapes of the published models, for naming a file and for timing a shape without its weights. */
#ifndef STENO_MODELS_CONFORMER_PUBLISHED_H
#define STENO_MODELS_CONFORMER_PUBLISHED_H

#include "models/conformer/shape.h"

/* That of the published model with this shape, or else the kind of model. */
const char *steno_conformer_name(const conformer_shape *shape);

#endif
