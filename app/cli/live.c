/* `steno live`. */
#include "cli/commands.h"

#include "base/error.h"
#include "cli/captions.h"
#include "cli/hotwords.h"
#include "cli/listen.h"
#include "cli/platform.h"
#include "cli/setup.h"
#include "cli/terminal.h"

#include <stdlib.h>

typedef struct live_run {
    cli_capture capture;
    cli_captions captions;
} live_run;

static steno_status show_event(void *captions, const steno_event *event, steno_error *error)
{
    return captions_show(captions, event, error);
}

static int listen_with(live_run *run, steno_model *model, const cli_settings *settings)
{
    steno_error error;
    const steno_status status =
        listen_transcribe(&run->capture, model, settings->stream, show_event, &run->captions, &error);
    captions_close(&run->captions);
    if (status != STENO_OK)
        return terminal_refuse(&error);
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
