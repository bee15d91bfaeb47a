/* A transducer with made-up weights that talks as much as a trained one. */
#ifndef STENO_BENCH_BABBLER_H
#define STENO_BENCH_BABBLER_H

#include "steno.h"

/* `shape` is a published model's name, or the path of a model whose weights are then ignored. The precision
 * must be f16 or f32. */
steno_status babbler_open(steno_model **opened, const char *shape, const steno_model_options *options,
                          steno_error *error);

#endif
