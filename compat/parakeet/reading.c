/* parakeet-cli: from its flags to a model, and from a recording to a document. */
#include "cli.h"

#include "base/error.h"
#include "cli/platform.h"
#include "cli/setup.h"
#include "cli/terminal.h"
#include "media/recording.h"

#include <stdlib.h>
#include <string.h>

static steno_status read_decoder(int *decoder, const char *name, steno_error *error)
{
    *decoder = !name ? PARAKEET_USUAL_DECODER : strcmp(name, "ctc") == 0 ? PARAKEET_CTC : PARAKEET_TRANSDUCER;
    if (*decoder == PARAKEET_TRANSDUCER && strcmp(name, "tdt") != 0)
        return STENO_FAIL(error, STENO_ERROR_ARGUMENT, "--decoder takes ctc or tdt, not '%s'", name);
    return STENO_OK;
}

static steno_status load(steno_model **model, const parakeet_settings *settings, steno_runtime *runtime,
                         steno_error *error)
{
    const cli_settings *steno = &settings->steno;
    if (settings->request.decoder != PARAKEET_CTC)
        return setup_model(model, steno->model_name, steno, runtime, error);
    char *path;
    STENO_TRY(setup_model_path(&path, steno->model_name, false, error));
    const steno_model_options options = setup_model_options(steno, runtime);
    const steno_status status = steno_heads_open_ctc(model, path, &options, error);
    free(path);
    return status;
}

steno_status parakeet_open_model(steno_model **model, parakeet_settings *settings, steno_error *error)
{
    const parakeet_request *request = &settings->request;
    *model = NULL;
    STENO_TRY(read_decoder(&settings->request.decoder, settings->decoder_name, error));
    STENO_TRY(parakeet_device_read(&settings->device, error));
    settings->steno.runtime.device = settings->device.name;
    settings->steno.model.max_live_streams = 1;
    steno_runtime *runtime;
    STENO_TRY(setup_runtime(&runtime, &settings->steno, error));
    const steno_status status = load(model, settings, runtime, error);
    steno_runtime_close(runtime);
    STENO_TRY(status);

    const steno_model_info *info = steno_model_get_info(*model);
    if (info->tier)
        terminal_say(TERMINAL_NOTE, "using %s: %s", info->device, info->device_name);
    STENO_TRY(parakeet_request_options(&settings->steno.stream, request, *model, error));
    if (request->language && !settings->steno.stream.language)
        terminal_say(TERMINAL_WARNING, "--lang has no effect, since %s cannot be told a language",
                     info->name);
    return STENO_OK;
}

static void on_damage(void *user, const steno_warning *warning)
{
    (void)user;
    terminal_warn(NULL, warning);
}

steno_status parakeet_open_input(media_reader **reader, const char *path, steno_error *error)
{
    const media_options options = {.warn = on_damage, .is_cancelled = setup_is_interrupted};
    return strcmp(path, "-") == 0 ? media_open_file(reader, stdin, "standard input", &options, error)
                                  : media_open(reader, path, &options, error);
}

static steno_status on_event(void *user, int channel, const steno_event *event, double position,
                             steno_error *error)
{
    (void)channel, (void)position;
    parakeet_reading *reading = user;
    if (event->type == STENO_EVENT_WARNING)
        terminal_warn(NULL, event->warning);
    parakeet_document_add(&reading->document, event);
    reading->duration = event->progress->duration;
    return reading->on_news ? reading->on_news(reading, error) : STENO_OK;
}

steno_status parakeet_read(parakeet_reading *reading, media_reader *reader, const char *path,
                           steno_model *model, const parakeet_settings *settings, steno_error *error)
{
    parakeet_document_init(&reading->document, &settings->request, model);
    const recording_request request = {
        .reader = reader,
        .name = path,
        .model = model,
        .options = &settings->steno.stream,
        .on_event = on_event,
        .is_cancelled = setup_is_interrupted,
        .user = reading,
    };
    return recording_transcribe(&request, error);
}
