/* parakeet-server: its flags and its names for models. The routes are the server's own, in that dialect. */
#include "base/error.h"
#include "base/file.h"
#include "cli/commands.h"
#include "cli/setup.h"
#include "cli/terminal.h"
#include "flags.h"
#include "hub/cache.h"
#include "request.h"

#include <stdlib.h>
#include <string.h>

#define REPOSITORY "mudler/parakeet-cpp-gguf"
#define HUB "https://huggingface.co/"
#define LATEST "/resolve/main/"

typedef struct server_settings {
    cli_settings steno;
    const char *model, *cache;
    parakeet_device device;
    char *path;
} server_settings;

#define FLAG_SETTINGS server_settings

static const compat_flag server_flags[] = {
    FLAG("--model", NAME, model,
         "a path, one of parakeet.cpp's aliases or published files, a Hugging Face URL, or a name that steno "
         "downloads"),
    FLAG("--host", NAME, steno.server.host, "the address to listen on [127.0.0.1]"),
    FLAG("--port", INTEGER, steno.server.port, "the port; 0 takes a free one [8080]", .most = 65535),
    FLAG("--threads", INTEGER, steno.runtime.threads, "threads to compute with [the usable cores]",
         .most = 1024),
    FLAG("--cache-dir", NAME, cache, "where downloads go [PARAKEET_CACHE_DIR, else steno's cache]"),
    FLAG("-V --version", SET, steno.version, "show the version"),
    FLAG("-h --help", SET, steno.help, "show this"),
    {0},
};
static const compat_flag *const tables[] = {server_flags, NULL};

/* ---- Models ---------------------------------------------------------------------------------------- */

static const struct {
    const char *name, *file;
} aliases[] = {
    {"tdt_ctc-110m", "tdt_ctc-110m-f16.gguf"},
    {"tdt_ctc-110m-q4_k", "tdt_ctc-110m-q4_k.gguf"},
    {"tdt_ctc-1.1b", "tdt_ctc-1.1b-f16.gguf"},
    {"tdt-0.6b-v2", "tdt-0.6b-v2-f16.gguf"},
    {"tdt-0.6b-v3", "tdt-0.6b-v3-f16.gguf"},
    {"tdt-1.1b", "tdt-1.1b-f16.gguf"},
    {"ctc-0.6b", "ctc-0.6b-f16.gguf"},
    {"ctc-1.1b", "ctc-1.1b-f16.gguf"},
    {"rnnt-0.6b", "rnnt-0.6b-f16.gguf"},
    {"rnnt-1.1b", "rnnt-1.1b-f16.gguf"},
    {"eou-120m", "realtime_eou_120m-v1-f16.gguf"},
};

/* What steno calls a model that is no local path, for `free`; or NULL. */
static char *source_of(const char *model)
{
    for (size_t i = 0; i < STENO_COUNT(aliases); i++)
        if (strcmp(model, aliases[i].name) == 0)
            return steno_format("hf://" REPOSITORY "/%s", aliases[i].file);
    if (steno_ends_with(model, ".gguf") && steno_path_name(model) == model)
        return steno_format("hf://" REPOSITORY "/%s", model);
    const char *latest = strncmp(model, HUB, strlen(HUB)) == 0 ? strstr(model + strlen(HUB), LATEST) : NULL;
    if (!latest)
        return steno_format("%s", model);
    const char *repository = model + strlen(HUB), *file = latest + strlen(LATEST);
    return steno_format("hf://%.*s/%.*s", (int)(latest - repository), repository, (int)strcspn(file, "?"),
                        file);
}

/* Where parakeet.cpp would have put that file, for `free`; or NULL. */
static char *earlier_download(const char *cache, const char *file)
{
    char *usual = hub_user_cache("parakeet.cpp/models");
    char *path = cache || usual ? steno_path_join(cache ? cache : usual, file) : NULL;
    free(usual);
    return path;
}

static steno_status find_model(server_settings *settings, steno_error *error)
{
    const bool is_local = steno_path_inspect(settings->model).kind != STENO_PATH_MISSING;
    const char *cache = settings->cache ? settings->cache : hub_setting("PARAKEET_CACHE_DIR");
    char *source = is_local ? steno_format("%s", settings->model) : source_of(settings->model);
    if (!source)
        return STENO_FAIL_MEMORY(error);
    const bool is_peers = strcmp(source, settings->model) != 0;
    char *earlier = is_peers ? earlier_download(cache, steno_path_name(source)) : NULL;
    const bool is_there = earlier && steno_path_inspect(earlier).kind == STENO_PATH_FILE;
    const steno_status status =
        setup_download(&settings->path, is_there ? earlier : source, (hub_options){.cache = cache}, error);
    free(earlier);
    free(source);
    return status;
}

/* ---- The program ----------------------------------------------------------------------------------- */

static void announce(void *user, const char *url)
{
    const server_settings *settings = user;
    fprintf(stderr, "parakeet-server: listening on %s (model: %s)\n", url, settings->path);
}

static steno_status prepare(server_settings *settings, steno_error *error)
{
    cli_settings *steno = &settings->steno;
    if (!settings->model)
        return STENO_FAIL(error, STENO_ERROR_ARGUMENT, "parakeet-server needs --model; see --help");
    STENO_TRY(parakeet_device_read(&settings->device, error));
    STENO_TRY(find_model(settings, error));
    steno->runtime.device = settings->device.name;
    steno->model_name = settings->path;
    steno->server.dialect = SERVER_PARAKEET_CPP;
    steno->server.has_page = false;
    steno->server.on_ready = announce;
    steno->server.user = settings;
    return STENO_OK;
}

static int run(server_settings *settings, int count, char **arguments)
{
    steno_error error;
    steno_string text = {0};
    if (flags_parse(tables, settings, NULL, count, arguments, &error) != STENO_OK)
        return terminal_refuse(&error);
    if (settings->steno.help) {
        steno_string_format(&text, "steno's stand-in for parakeet.cpp's parakeet-server\n\n"
                                   "usage: parakeet-server --model MODEL [OPTION...]\n\n");
        flags_append_help(&text, tables);
        return terminal_print(&text);
    }
    if (settings->steno.version) {
        steno_string_format(&text, "parakeet-server " PARAKEET_RELEASE " (steno %s)\n", steno_version());
        return terminal_print(&text);
    }
    return prepare(settings, &error) == STENO_OK ? command_serve(&settings->steno) : terminal_refuse(&error);
}

int main(int count, char **arguments)
{
    setup_start(count, arguments);
    terminal_start();
    server_settings settings = {0};
    settings_init(&settings.steno);
    const int exit_status = run(&settings, count - 1, arguments + 1);
    settings_free(&settings.steno);
    free(settings.path);
    return exit_status;
}
