#include "cli/listen.h"

#include "base/error.h"

typedef struct listening {
    cli_capture *capture;
    steno_stream *stream;
    listen_callback *on_event;
    void *user;
    bool has_ended;
    steno_error bad_input; /* it ends the audio, as Ctrl-C does */
} listening;

/* All that are ready, once the first has come or `timeout_ms` has passed. */
static steno_status pass_events(listening *run, int timeout_ms, steno_error *error)
{
    for (; !run->has_ended; timeout_ms = 0) {
        const steno_event *event;
        const steno_status status = steno_stream_next(run->stream, &event, timeout_ms, error);
        if (status != STENO_OK)
            return status == STENO_AGAIN ? STENO_OK : status;
        run->has_ended = event->type == STENO_EVENT_END;
        STENO_TRY(run->on_event(run->user, event, error));
    }
    return STENO_OK;
}

static steno_status write_samples(listening *run, size_t count, steno_error *error)
{
    steno_status status;
    while ((status = steno_stream_write(run->stream, run->capture->samples, count, error)) == STENO_AGAIN)
        STENO_TRY(pass_events(run, -1, error));
    if (status != STENO_ERROR_ARGUMENT)
        return status;
    steno_error_set(&run->bad_input, STENO_ERROR_FORMAT,
                    "standard input holds values that cannot be f32le audio; check --pcm-format");
    return STENO_OK;
}

static steno_status listen_to_end(listening *run, steno_error *error)
{
    capture_start(run->capture);
    while (!run->capture->has_ended && run->bad_input.status == STENO_OK) {
        size_t count;
        if (capture_read(run->capture, &count, &run->bad_input) == STENO_OK && count > 0)
            STENO_TRY(write_samples(run, count, error));
        STENO_TRY(pass_events(run, 0, error));
    }
    STENO_TRY(steno_stream_finish(run->stream, error));
    while (!run->has_ended)
        STENO_TRY(pass_events(run, -1, error));
    *error = run->bad_input;
    return error->status;
}

steno_status listen_transcribe(cli_capture *capture, steno_model *model, steno_stream_options options,
                               listen_callback *on_event, void *user, steno_error *error)
{
    listening run = {.capture = capture, .on_event = on_event, .user = user};
    options.live = true;
    options.sample_rate = capture->sample_rate;
    STENO_TRY(steno_stream_open(&run.stream, model, &options, error));
    const steno_status status = listen_to_end(&run, error);
    steno_stream_close(run.stream);
    return status;
}
