/* A model's shape from the configuration that Transformers saves. */
#ifndef STENO_MODELS_CONFORMER_CONFIG_H
#define STENO_MODELS_CONFORMER_CONFIG_H

#include "models/conformer/shape.h"

/* The shape is not checked yet. */
steno_status steno_conformer_read_config(conformer_shape *shape, const steno_checkpoint *folder,
                                         steno_error *error);

#endif
