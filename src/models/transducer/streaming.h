/* Live streams of a cache-aware model. */
#ifndef STENO_MODELS_TRANSDUCER_STREAMING_H
#define STENO_MODELS_TRANSDUCER_STREAMING_H

#include "models/transducer/job.h"

extern const steno_streaming steno_transducer_streaming;

/* Offers its frames to the next run. False if it has to wait for another. */
bool steno_transducer_put_stream(transducer_job *job, conformer_encoder *encoder);

#endif
