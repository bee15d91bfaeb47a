/* Passing one recording through a model: a stream for each channel, fed and read on the calling thread. */
#ifndef STENO_APP_MEDIA_RECORDING_H
#define STENO_APP_MEDIA_RECORDING_H

#include "media/media.h"

typedef struct recording_request {
    media_reader *reader;
    const char *name; /* for sentences */
    steno_model *model;
    const steno_stream_options *options; /* but for the rate and the start, which are the reader's */
    /* `position` is how far all channels have come, in seconds from the first sample. A failure ends the
     * recording. */
    steno_status (*on_event)(void *user, int channel, const steno_event *event, double position,
                             steno_error *error);
    /* Polled at least ten times a second, except while the reader waits for its input. */
    bool (*is_cancelled)(void *user);
    void *user;
} recording_request;

/* When it is cancelled or fails, whatever had been decoded is still passed on. */
steno_status recording_transcribe(const recording_request *request, steno_error *error);

#endif
