/* Passing live audio through a model: one thread reads it, writes it to a stream, and passes on the events
 * that are ready. */
#ifndef STENO_CLI_LISTEN_H
#define STENO_CLI_LISTEN_H

#include "cli/capture.h"

/* A failure ends the stream. */
typedef steno_status listen_callback(void *user, const steno_event *event, steno_error *error);

/* Until the input ends, or Ctrl-C. Options that the model refuses are STENO_ERROR_ARGUMENT, or
 * STENO_ERROR_UNSUPPORTED. */
steno_status listen_transcribe(cli_capture *capture, steno_model *model, steno_stream_options options,
                               listen_callback *on_event, void *user, steno_error *error);

#endif
