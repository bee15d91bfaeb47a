/* Passing one recording through a model: a stream for each channel, fed and read on the calling thread. */
#ifndef STENO_APP_MEDIA_RECORDING_H
#define STENO_APP_MEDIA_RECORDING_H

#include "media/media.h"

typedef struct recording_request {
    media_reader *reader;
    const char *name; /* for sentences */
    steno_model *model;
    const steno_stream_options *options; /* but for the rate and the start, which are the reader's */
    /* With a reader that splits channels: one stream for them all, whose segments name the loudest. */
    bool joins_channels;
    /* `position` is how far all channels have come, in seconds from the first sample. A failure ends the
     * recording. */
    steno_status (*on_event)(void *user, int channel, const steno_event *event, double position,
                             steno_error *error);
    /* Polled at least ten times a second, except while the reader waits for its input. May be NULL. */
    bool (*is_cancelled)(void *user);
    void *user;
} recording_request;

/* When it is cancelled or fails, whatever had been decoded is still passed on. */
steno_status recording_transcribe(const recording_request *request, steno_error *error);

/* The same in steps, for a caller that sets the pace. */
typedef struct recording_state recording_state;

steno_status recording_open(recording_state **opened, const recording_request *request, steno_error *error);
/* Feeds a block or waits a moment for the model, and gives STENO_AGAIN until the recording has ended. */
steno_status recording_step(recording_state *state, steno_error *error);
/* Drops the work that is left, and passes nothing more on. */
void recording_close(recording_state *state);

#endif
