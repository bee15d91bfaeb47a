/* Options as this version knows them, from a caller that may have been built against an older one. */
#ifndef STENO_ENGINE_OPTIONS_H
#define STENO_ENGINE_OPTIONS_H

#include "steno.h"

/* `given` may be NULL. Fields that it is too old to have get their defaults. */
steno_status steno_runtime_options_read(steno_runtime_options *options, const steno_runtime_options *given,
                                        steno_error *error);
steno_status steno_model_options_read(steno_model_options *options, const steno_model_options *given,
                                      steno_error *error);
steno_status steno_stream_options_read(steno_stream_options *options, const steno_stream_options *given,
                                       steno_error *error);

#endif
