/* whisper-server: whisper.cpp's server, on steno's. */
#include "cli/commands.h"
#include "cli/setup.h"
#include "cli/terminal.h"
#include "common.h"

#define FLAG_SETTINGS whisper_settings

enum { USUAL_DRAWS = 2 };

/* clang-format off */
static const compat_flag flags[] = {
    FLAG("--host", NAME, cli.server.host, "the address to listen on (127.0.0.1)"),
    FLAG("--port", INTEGER, cli.server.port, "0 takes a free one (8080)", .most = 65535),
    FLAG("--request-path", TEXT, cli.server.path_prefix, "a prefix for every route"),
    FLAG("--inference-path", TEXT, cli.server.inference_path, "the route that transcribes (/inference)"),
    FLAG("-nlp --no-language-probabilities", SET, params.no_language_probabilities,
         "leave them out of verbose_json"),

    FLAG_ACCEPT("--convert", SET),
    FLAG_ACCEPT("--tmp-dir", NAME),
    FLAG_ACCEPT("-fp --font-path", NAME),
    FLAG_ACCEPT("-pp --print-progress", SET),
    FLAG_REFUSE("--public", NAME, "serving a folder of files"),
    FLAG_REFUSE("-pr --print-realtime", SET, "a log of what clients say"),
    FLAG_REFUSE("-pc --print-colors", SET, "a log of what clients say"),
    FLAG_REFUSE("-ps --print-special", SET, "special tokens in a server's replies"),
    {0},
};
/* clang-format on */

static const whisper_program program = {"whisper-server [OPTION]...", flags, false};

static const char *const any_origin[] = {"*"};

int main(int count, char **arguments)
{
    setup_start(count, arguments);
    terminal_start();
    whisper_settings settings;
    whisper_settings_init(&settings);
    settings.cli.server.dialect = SERVER_WHISPER_CPP;
    settings.cli.server.allowed_origins = (server_names){any_origin, 1};
    settings.cli.stream.beam_size = 1;
    settings.cli.stream.best_of = USUAL_DRAWS;
    int exit_status;
    if (whisper_settings_read(&settings, &program, count - 1, arguments + 1, &exit_status)) {
        settings.cli.server.whisper = settings.params;
        exit_status = command_serve(&settings.cli);
    }
    settings_free(&settings.cli);
    return exit_status;
}
