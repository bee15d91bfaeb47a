/* What parakeet.cpp's programs and library are asked for, in steno's terms. */
#ifndef STENO_COMPAT_PARAKEET_REQUEST_H
#define STENO_COMPAT_PARAKEET_REQUEST_H

#include "engine/tools.h"

/* The release of parakeet.cpp whose interfaces these are. */
#define PARAKEET_RELEASE "0.5.0"

/* As the C interface numbers them. */
enum { PARAKEET_USUAL_DECODER, PARAKEET_CTC, PARAKEET_TRANSDUCER };

typedef enum parakeet_mode {
    PARAKEET_TEXT,
    PARAKEET_WORD_LINES,
    PARAKEET_TRANSCRIPT,
    PARAKEET_NBEST,
    PARAKEET_STREAM,
} parakeet_mode;

typedef struct parakeet_request {
    parakeet_mode mode;
    int decoder;
    const char *language; /* may be NULL or "" */
    int beam_size, nbest; /* of PARAKEET_NBEST, as is the next */
    bool normalises_scores;
} parakeet_request;

/* The part that needs no model. */
steno_status parakeet_request_check(const parakeet_request *request, steno_error *error);
/* `model` is one that was opened for the request's decoder. */
steno_status parakeet_request_options(steno_stream_options *options, const parakeet_request *request,
                                      const steno_model *model, steno_error *error);

typedef struct parakeet_device {
    char name[48]; /* for `steno_runtime_options.device` */
} parakeet_device;

/* From PARAKEET_DEVICE. */
steno_status parakeet_device_read(parakeet_device *device, steno_error *error);

#endif
