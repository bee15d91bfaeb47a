/* `nemo-speech serve`. The routes are the server's own, in that dialect. */
#include "nemo.h"

#include "base/error.h"
#include "cli/commands.h"
#include "cli/terminal.h"
#include "output/printable.h"

#include <stdlib.h>
#include <string.h>

#define FLAG_SETTINGS nemo_settings

const compat_flag nemo_serve_flags[] = {
    FLAG("--asr-model", NAME, steno.model_name, "any model that steno reads, or a name that it downloads"),
    FLAG("--asr.enabled", NAME, asr_enabled, "true: without a model, take nemotron-3.5 [auto]"),
    FLAG("--http.host --host", NAME, steno.server.host, "the address to listen on [127.0.0.1]"),
    FLAG("--http.port --port", INTEGER, steno.server.port, "the port; 0 takes a free one [8080]",
         .most = 65535),
    FLAG("--http.max-upload-mb --max-upload-mb", INTEGER, upload_mb, "the largest upload, in MiB [512]",
         .least = 1, .most = 16384),
    FLAG("--http.read-timeout --read-timeout", INTEGER, read_timeout, "seconds that a client may stall [30]",
         .least = 1, .most = 3600),
    FLAG("--http.write-timeout --write-timeout", INTEGER, write_timeout,
         "likewise; the longer of the two counts [30]", .least = 1, .most = 3600),
    FLAG("--http.api-key --api-key", NAME, steno.server.api_key, "the key that clients must send"),
    FLAG("--http.cors-origin --cors-origin", NAME, origin, "an origin whose pages may call the server, or *"),
    FLAG("--http.access-log --access-log", BOOLEAN, access_log, "a line on standard error for each request"),
    FLAG("--http.log-format --log-format", NAME, log_format, "of those lines: text or json [text]"),
    FLAG("--http.playground", BOOLEAN, steno.server.has_page, "serve steno's web page [true]"),
    FLAG("--no-ui", CLEAR, steno.server.has_page, "do not"),
    FLAG("--http.enabled", BOOLEAN, http_enabled, "must be true"),
    FLAG("--asr.batching.state_arena_slots", INTEGER, steno.server.limits.streams, "WebSockets at once [64]",
         .least = 1, .most = 1024),

    FLAG_ACCEPT("--http.threads --threads", INTEGER),

    FLAG_REFUSE("--http.tls-cert --tls-cert", NAME, "TLS; put a reverse proxy before it", .unless = ""),
    FLAG_REFUSE("--http.tls-key --tls-key", NAME, "TLS; put a reverse proxy before it", .unless = ""),
    FLAG_REFUSE("--open", SET, "to start a browser"),
    FLAG_REFUSE("--diar.model_path", NAME, "speaker labels", .unless = ""),
    FLAG_REFUSE("--nmt.enabled", NAME, "translation of text", .unless = "false"),
    FLAG_REFUSE("--tts.enabled", NAME, "speech synthesis", .unless = "false"),
    FLAG_REFUSE("--tts.magpie-model --tts-model --codec-model --tokenizer-dir --tn-model-dir", NAME,
                "speech synthesis", .unless = ""),
    {0},
};

static void announce(void *user, const char *url)
{
    const nemo_settings *settings = user;
    char page[512];
    snprintf(page, sizeof page, "%s/", url);
    steno_string text = {0};
    if (settings->steno.json) {
        steno_string_format(&text,
                            "{\"capabilities\":[\"asr\"],\"event\":\"listener.ready\",\"transport\":\"http\","
                            "\"url\":");
        output_append_json_string(&text, page);
        steno_string_format(&text, "}\n");
    } else if (!settings->steno.quiet) {
        steno_string_format(&text, "HTTP API listening on %s\n", url);
        if (settings->steno.server.has_page)
            steno_string_format(&text, "Playground: %s\n", page);
    }
    terminal_print(&text);
}

static steno_status check(const nemo_settings *settings, steno_error *error)
{
    const cli_settings *steno = &settings->steno;
    const bool is_enabled = strcmp(settings->asr_enabled, "true") == 0;
    if (steno->operands.count > 0)
        return STENO_FAIL(error, STENO_ERROR_ARGUMENT, "'%s' is one argument too many; see --help",
                          steno->operands.items[0]);
    if (!settings->http_enabled || (!is_enabled && strcmp(settings->asr_enabled, "auto") != 0))
        return STENO_FAIL(
            error, STENO_ERROR_ARGUMENT,
            "there is nothing to serve unless http.enabled is true, and asr.enabled true or auto");
    if (!is_enabled && (!steno->model_name || !*steno->model_name))
        return STENO_FAIL(error, STENO_ERROR_ARGUMENT, "there is no model to serve; give --asr-model");
    if (strcmp(settings->log_format, "text") != 0 && strcmp(settings->log_format, "json") != 0)
        return STENO_FAIL(error, STENO_ERROR_ARGUMENT, "--log-format takes text or json, not '%s'",
                          settings->log_format);
    return STENO_OK;
}

static void translate_http(nemo_settings *settings)
{
    server_config *server = &settings->steno.server;
    const bool logs_json = settings->steno.json || strcmp(settings->log_format, "json") == 0;
    server->dialect = SERVER_NEMO_SPEECH;
    server->limits.upload_bytes = (uint64_t)settings->upload_mb << 20;
    server->limits.idle_seconds = STENO_MAX(settings->read_timeout, settings->write_timeout);
    if (settings->origin && *settings->origin)
        server->allowed_origins = (server_names){&settings->origin, 1};
    if (settings->access_log)
        server->access_log = logs_json ? SERVER_ACCESS_LOG_JSON : SERVER_ACCESS_LOG_TEXT;
    server->on_ready = announce;
    server->user = settings;
}

static steno_status serve(nemo_settings *settings, const char *path, steno_error *error)
{
    const char *name = settings->served_name ? settings->served_name : "";
    char *model = steno_format("%s%s%s", name, *name ? "=" : "", path);
    translate_http(settings);
    const steno_status status = model && STENO_ARRAY_PUSH(&settings->steno.served_models, model)
                                    ? serve_run(&settings->steno, error)
                                    : STENO_FAIL_MEMORY(error);
    free(model);
    return status;
}

int nemo_serve(nemo_settings *settings)
{
    steno_error error;
    if (check(settings, &error) != STENO_OK || nemo_translate_engine(settings, &error) != STENO_OK)
        return nemo_fail(settings, &error);
    char *path;
    int exit_status = nemo_find_model(&path, settings);
    if (exit_status == EXIT_SUCCESS && serve(settings, path, &error) != STENO_OK)
        exit_status = nemo_fail(settings, &error);
    free(path);
    return exit_status;
}
