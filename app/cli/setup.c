#include "cli/setup.h"

#include "base/error.h"
#include "cli/meter.h"
#include "cli/options.h"
#include "cli/platform.h"
#include "cli/quantity.h"
#include "cli/terminal.h"
#include "hub/cache.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define PROBE_OPTION "--gpu-probe"
/* A first start takes seconds, even with a slow compiler on a busy machine. */
#define PROBE_SECONDS 120

bool setup_is_interrupted(void *user)
{
    (void)user;
    return platform_interrupted();
}

void setup_start(int count, char **arguments)
{
    platform_start();
    if (count != 3 || strcmp(arguments[1], PROBE_OPTION) != 0)
        return;
    platform_expect_crash();
    /* What it found is in the cache folder. Drivers are known to crash in what `exit` would run. */
    steno_error error;
    if (steno_probe(arguments[2], &error) != STENO_ERROR_ARGUMENT)
        _Exit(EXIT_SUCCESS);
    fprintf(stderr, "%s\n", error.message);
    _Exit(EXIT_USAGE);
}

static steno_status probe_in_child(void *user, const char *request)
{
    (void)user;
    return platform_run_self(PROBE_OPTION, request, PROBE_SECONDS);
}

/* Lasts as long as the program. A probe answers through it, so where the cache cannot be written, as in many
 * containers, another folder stands in. */
static const char *find_cache_folder(bool may_probe)
{
    static char *usual, *spare;
    if (!usual)
        usual = hub_runtime_cache();
    if (!may_probe || (usual && steno_folder_create(usual, NULL) == STENO_OK && platform_can_write_in(usual)))
        return usual;
    if (!spare)
        spare = platform_private_folder();
    return spare ? spare : usual;
}

steno_runtime_options setup_runtime_options(const cli_settings *settings)
{
    steno_runtime_options options = settings->runtime;
    options.log = terminal_log;
    options.cache_folder = find_cache_folder(!options.device || strcmp(options.device, "cpu") != 0);
    options.probe = probe_in_child;
    return options;
}

steno_status setup_runtime(steno_runtime **runtime, const cli_settings *settings, steno_error *error)
{
    const steno_runtime_options options = setup_runtime_options(settings);
    return steno_runtime_open(runtime, &options, error);
}

typedef struct download_display {
    bool announced[HUB_DOWNLOADING + 1];
    progress_meter meter;
} download_display;

/* A log gets one line for each stage, so that a long wait is explained there too. */
static void show_download(void *user, const hub_progress *progress)
{
    download_display *display = user;
    const bool first = !display->announced[progress->stage];
    display->announced[progress->stage] = true;
    if (progress->stage == HUB_WAITING) {
        if (first)
            terminal_say(TERMINAL_NOTE, "waiting for another download of %s", progress->model);
        return;
    }
    const quantity_text total = quantity_size(progress->total);
    if (first)
        terminal_say(TERMINAL_NOTE, "downloading %s (%s)", progress->model, total.text);
    char amount[80];
    snprintf(amount, sizeof amount, "%s of %s", quantity_size(progress->done).text, total.text);
    meter_show(&display->meter, progress->total ? (double)progress->done / (double)progress->total : NAN,
               amount);
}

steno_status setup_download(char **path, const char *name, hub_options options, steno_error *error)
{
    download_display display = {0};
    options.on_progress = show_download;
    options.is_cancelled = setup_is_interrupted;
    options.user = &display;
    const steno_status status = hub_resolve(path, name, &options, error);
    terminal_status_clear();
    return status;
}

steno_status setup_model_path(char **path, const char *name, bool offline, steno_error *error)
{
    return setup_download(path, name, (hub_options){.offline = offline}, error);
}

steno_model_options setup_model_options(const cli_settings *settings, steno_runtime *runtime)
{
    steno_model_options options = settings->model;
    options.runtime = runtime;
    options.max_beam_size = settings->stream.beam_size;
    options.is_cancelled = setup_is_interrupted;
    return options;
}

steno_status setup_model(steno_model **model, const char *name, const cli_settings *settings,
                         steno_runtime *runtime, steno_error *error)
{
    char *path;
    STENO_TRY(setup_model_path(&path, name, settings->offline, error));
    const steno_model_options options = setup_model_options(settings, runtime);
    const double started = steno_clock();
    terminal_status("loading the model");
    const steno_status status = steno_model_open(model, path, &options, error);
    terminal_status_clear();
    free(path);
    if (status != STENO_OK)
        return status;
    const steno_model_info *info = steno_model_get_info(*model);
    terminal_say(TERMINAL_DETAIL, "loaded %s in %.2f s: %s, batches of %d, on %s (%s)", info->name,
                 steno_clock() - started, options_precision_name(info->precision), info->batch_size,
                 info->device, info->device_name);
    return STENO_OK;
}

steno_status setup_check_stream(steno_model *model, const cli_settings *settings, steno_error *error)
{
    steno_stream *stream;
    STENO_TRY(steno_stream_open(&stream, model, &settings->stream, error));
    steno_stream_close(stream);
    return STENO_OK;
}
