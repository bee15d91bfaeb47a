/* `steno serve`: from settings to a server's configuration. */
#include "cli/commands.h"

#include "base/error.h"
#include "base/file.h"
#include "cli/hotwords.h"
#include "cli/platform.h"
#include "cli/setup.h"
#include "cli/terminal.h"
#include "output/values.h"

#include <stdlib.h>
#include <string.h>

/* ---- Models ---------------------------------------------------------------------------------------- */

static bool exists(const char *path)
{
    return steno_path_inspect(path).kind != STENO_PATH_MISSING;
}

/* Clients do not learn a local model's path: "models/small.gguf" is called "small". */
static void append_own_name(steno_string *name, const char *model)
{
    output_append_valid(name, model);
    if (name->failed || !exists(model))
        return;
    while (name->count > 1 && !*steno_path_name(name->items))
        name->items[--name->count] = '\0';
    const char *last = steno_path_name(name->items);
    const bool has_ending =
        steno_path_inspect(model).kind == STENO_PATH_FILE && strrchr(last, '.') && strrchr(last, '.') != last;
    name->count = has_ending ? (size_t)(strrchr(last, '.') - last) : strlen(last);
    memmove(name->items, last, name->count);
    name->items[name->count] = '\0';
}

/* Leaves the model's value, not yet its path, in `source->path`. */
static steno_status name_model(server_model_source *source, const char *given, steno_arena *arena,
                               steno_error *error)
{
    const char *equals = exists(given) ? NULL : strchr(given, '=');
    if (equals && (equals == given || !equals[1]))
        return STENO_FAIL(error, STENO_ERROR_ARGUMENT, "--model takes MODEL or NAME=MODEL, not '%s'", given);
    source->path = equals ? equals + 1 : given;
    steno_string name = {0};
    if (equals)
        output_append_valid(&name, given);
    else
        append_own_name(&name, given);
    source->name = name.failed
                       ? NULL
                       : steno_arena_copy(arena, name.items, equals ? strcspn(name.items, "=") : name.count);
    steno_string_free(&name);
    return source->name ? STENO_OK : STENO_FAIL_MEMORY(error);
}

static steno_status name_models(server_model_source **sources, cli_settings *settings, steno_error *error)
{
    text_list *given = &settings->served_models;
    if (given->count == 0 && !STENO_ARRAY_PUSH(given, settings_model_name(settings)))
        return STENO_FAIL_MEMORY(error);
    *sources = steno_arena_alloc(&settings->arena, given->count, sizeof **sources);
    if (!*sources)
        return STENO_FAIL_MEMORY(error);
    for (size_t i = 0; i < given->count; i++) {
        STENO_TRY(name_model(&(*sources)[i], given->items[i], &settings->arena, error));
        for (size_t earlier = 0; earlier < i; earlier++)
            if (strcmp((*sources)[earlier].name, (*sources)[i].name) == 0)
                return STENO_FAIL(error, STENO_ERROR_ARGUMENT,
                                  "two models would be called '%s'; name one with --model NAME=MODEL",
                                  (*sources)[i].name);
    }
    return STENO_OK;
}

static steno_status fetch_models(server_model_source *sources, cli_settings *settings, steno_error *error)
{
    for (size_t i = 0; i < settings->served_models.count; i++) {
        char *path;
        STENO_TRY(setup_model_path(&path, sources[i].path, settings->offline, error));
        sources[i].path = steno_arena_copy(&settings->arena, path, strlen(path));
        free(path);
        if (!sources[i].path)
            return STENO_FAIL_MEMORY(error);
    }
    return STENO_OK;
}

/* ---- The rest of the configuration ----------------------------------------------------------------- */

static void say_ready(void *user, const char *url)
{
    (void)user;
    terminal_say(TERMINAL_NOTE, "listening on %s", url);
}

/* A server's comings and goings are worth a line, unlike the library's details. */
static void log_server(void *user, steno_log_level level, const char *message)
{
    (void)user;
    terminal_say(level == STENO_LOG_WARNING ? TERMINAL_WARNING : TERMINAL_NOTE, "%s", message);
}

/* It was asked for, so `--quiet` does not hide it; and a line of JSON must stand alone. */
static void log_access(void *user, const char *line)
{
    (void)user;
    if (*line == '{')
        fprintf(stderr, "%s\n", line);
    else
        terminal_say(TERMINAL_ERROR, "%s", line);
}

/* A browser sends a scheme and a host, with nothing after them, so anything else would never match. */
static steno_status check_origins(const server_names *origins, steno_error *error)
{
    for (size_t i = 0; i < origins->count; i++) {
        const char *origin = origins->items[i], *after_scheme = strstr(origin, "://");
        const bool is_special = strcmp(origin, "*") == 0 || strcmp(origin, "null") == 0;
        if (!is_special && (!after_scheme || strpbrk(after_scheme + 3, "/*, ")))
            return STENO_FAIL(error, STENO_ERROR_ARGUMENT,
                              "an origin is * or such as https://example.org:8443, without a path; not '%s'",
                              origin);
    }
    return STENO_OK;
}

static steno_status configure(server_config *config, cli_settings *settings, steno_error *error)
{
    STENO_TRY(server_check_build(error));
    STENO_TRY(hotwords_gather(settings, error));
    *config = settings->server;
    config->stream = settings->stream;
    config->output = settings->output;
    config->logger = (steno_logger){log_server, NULL};
    config->log_access = log_access;
    config->is_stopped = setup_is_interrupted;
    if (!config->on_ready)
        config->on_ready = say_ready;
    if (settings->access_log)
        config->access_log = SERVER_ACCESS_LOG_TEXT;
    if (settings->allowed_origins.count > 0)
        config->allowed_origins =
            (server_names){settings->allowed_origins.items, settings->allowed_origins.count};
    if (settings->allowed_hosts.count > 0)
        config->allowed_hosts = (server_names){settings->allowed_hosts.items, settings->allowed_hosts.count};
    if (!config->api_key)
        config->api_key = getenv("STENO_API_KEY");
    /* A secret that failed to arrive must not leave the server open. */
    if (config->api_key && !*config->api_key)
        return STENO_FAIL(error, STENO_ERROR_ARGUMENT, "the key is empty; give one, or unset STENO_API_KEY");
    return check_origins(&config->allowed_origins, error);
}

static steno_status fetch_and_run(server_config *config, server_model_source *sources, cli_settings *settings,
                                  steno_runtime *runtime, steno_error *error)
{
    STENO_TRY(fetch_models(sources, settings, error));
    config->models = sources;
    config->model_count = settings->served_models.count;
    config->model = setup_model_options(settings, runtime);
    config->model.max_live_streams = config->limits.streams;
    return server_run(config, error);
}

steno_status serve_run(cli_settings *settings, steno_error *error)
{
    server_config config;
    server_model_source *sources;
    steno_runtime *runtime;
    STENO_TRY(configure(&config, settings, error));
    STENO_TRY(name_models(&sources, settings, error));
    STENO_TRY(setup_runtime(&runtime, settings, error));
    const steno_status status = fetch_and_run(&config, sources, settings, runtime, error);
    steno_runtime_close(runtime);
    return status;
}

int command_serve(cli_settings *settings)
{
    steno_error error;
    return serve_run(settings, &error) == STENO_OK ? EXIT_SUCCESS : terminal_refuse(&error);
}
