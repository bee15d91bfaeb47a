/* `steno live`: one thread reads audio, writes it to a live stream, and shows the events that are ready. */
#include "cli/commands.h"

#include "base/error.h"
#include "cli/captions.h"
#include "cli/capture.h"
#include "cli/hotwords.h"
#include "cli/platform.h"
#include "cli/setup.h"
#include "cli/terminal.h"

#include <stdlib.h>

typedef struct live_run {
    cli_capture capture;
    cli_captions captions;
    steno_stream *stream;
    bool has_ended;
    steno_error bad_input; /* it ends the audio, as Ctrl-C does */
} live_run;

/* All that are ready, once the first has come or `timeout_ms` has passed. */
static steno_status show_events(live_run *run, int timeout_ms, steno_error *error)
{
    for (; !run->has_ended; timeout_ms = 0) {
        const steno_event *event;
        const steno_status status = steno_stream_next(run->stream, &event, timeout_ms, error);
        if (status != STENO_OK)
            return status == STENO_AGAIN ? STENO_OK : status;
        run->has_ended = event->type == STENO_EVENT_END;
        STENO_TRY(captions_show(&run->captions, event, error));
    }
    return STENO_OK;
}

static steno_status write_samples(live_run *run, size_t count, steno_error *error)
{
    steno_status status;
    while ((status = steno_stream_write(run->stream, run->capture.samples, count, error)) == STENO_AGAIN)
        STENO_TRY(show_events(run, -1, error));
    if (status != STENO_ERROR_ARGUMENT)
        return status;
    steno_error_set(&run->bad_input, STENO_ERROR_FORMAT,
                    "standard input holds values that cannot be f32le audio; check --pcm-format");
    return STENO_OK;
}

static steno_status listen_to_end(live_run *run, steno_error *error)
{
    capture_start(&run->capture);
    while (!run->capture.has_ended && run->bad_input.status == STENO_OK) {
        size_t count;
        if (capture_read(&run->capture, &count, &run->bad_input) == STENO_OK && count > 0)
            STENO_TRY(write_samples(run, count, error));
        STENO_TRY(show_events(run, 0, error));
    }
    STENO_TRY(steno_stream_finish(run->stream, error));
    while (!run->has_ended)
        STENO_TRY(show_events(run, -1, error));
    *error = run->bad_input;
    return error->status;
}

static int listen_with(live_run *run, steno_model *model, const cli_settings *settings)
{
    steno_error error;
    steno_stream_options options = settings->stream;
    options.live = true;
    options.sample_rate = run->capture.sample_rate;
    if (steno_stream_open(&run->stream, model, &options, &error) != STENO_OK)
        return terminal_refuse(&error);
    const steno_status status = listen_to_end(run, &error);
    captions_close(&run->captions);
    steno_stream_close(run->stream);
    if (status != STENO_OK)
        return terminal_fail(&error);
    return platform_interrupted() ? EXIT_INTERRUPTED : EXIT_SUCCESS;
}

static steno_status prepare(live_run *run, cli_settings *settings, steno_error *error)
{
    const format_set formats = settings->destination.formats;
    run->captions.as_json = formats == 1U << OUTPUT_JSON;
    if (formats != 0 && formats != 1U << OUTPUT_TEXT && !run->captions.as_json)
        return STENO_FAIL(error, STENO_ERROR_ARGUMENT, "'steno live' writes either text or json");
    settings->model.max_live_streams = 1;
    STENO_TRY(hotwords_gather(settings, error));
    return capture_open(&run->capture, settings, error);
}

static int load_and_listen(live_run *run, cli_settings *settings)
{
    steno_error error;
    steno_runtime *runtime;
    if (prepare(run, settings, &error) != STENO_OK || setup_runtime(&runtime, settings, &error) != STENO_OK)
        return terminal_refuse(&error);
    steno_model *model = NULL;
    const steno_status status = setup_model(&model, settings_model_name(settings), settings, runtime, &error);
    const int exit_status = status == STENO_OK ? listen_with(run, model, settings) : terminal_fail(&error);
    steno_model_close(model);
    steno_runtime_close(runtime);
    return exit_status;
}

int command_live(cli_settings *settings)
{
    live_run *run = calloc(1, sizeof *run);
    if (!run) {
        terminal_say(TERMINAL_ERROR, "there is not enough memory");
        return EXIT_FAILURE;
    }
    const int exit_status = load_and_listen(run, settings);
    capture_close(&run->capture);
    free(run);
    return exit_status;
}
