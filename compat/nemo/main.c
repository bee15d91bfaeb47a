/* nemo-speech: its commands, and the options that go with any of them. */
#include "nemo.h"

#include "base/error.h"
#include "cli/setup.h"
#include "cli/terminal.h"

#include <stdlib.h>
#include <string.h>

/* The release of NeMo-Speech.cpp whose interfaces these are. */
#define NEMO_RELEASE "0.1.0"

#define FLAG_SETTINGS nemo_settings

static const compat_flag general_flags[] = {
    FLAG("--json", SET, steno.json, "results and errors as JSON"),
    FLAG("--quiet", SET, steno.quiet, "nothing on standard error but errors"),
    FLAG("--verbose", SET, verbose, "say more there"),
    FLAG("-h --help", SET, steno.help, "show this"),
    {0},
};

typedef struct command {
    const char *name;
    const char *usage;                   /* of a refused one: what steno lacks */
    int (*run)(nemo_settings *settings); /* NULL: it is refused */
    const compat_flag *flags[4];
    bool is_session; /* its start and end are announced */
} command;

static const command commands[] = {
    {"transcribe", "FILE|FOLDER|--live [OPTION...]", nemo_transcribe,
     .flags = {nemo_transcribe_flags, nemo_engine_flags, general_flags}, .is_session = true},
    {"serve", "--asr-model MODEL [OPTION...]", nemo_serve,
     .flags = {nemo_serve_flags, nemo_engine_flags, general_flags}, .is_session = true},
    {"pull", "MODEL", nemo_pull, .flags = {general_flags}},
    {"model", "list|pull MODEL", nemo_model, .flags = {general_flags}},
    {"diarize", .usage = "speaker labels"},
    {"translate", .usage = "translation of text"},
    {"synthesize", .usage = "speech synthesis"},
    {"bench", .usage = "it under this name; see `steno bench`"},
    {"doctor", .usage = "it under this name; see `steno doctor`"},
    {"health", .usage = "it; ask the server's /health"},
};

static int print_overview(void)
{
    steno_string help = {0};
    steno_string_format(&help, "steno's stand-in for NeMo-Speech.cpp's nemo-speech\n\n");
    for (const command *it = commands; it < commands + STENO_COUNT(commands); it++)
        if (it->run)
            steno_string_format(&help, "usage: nemo-speech %s %s\n", it->name, it->usage);
    steno_string_format(&help, "\n`nemo-speech help COMMAND` lists its options.\n");
    return terminal_print(&help);
}

static int print_help(const command *chosen)
{
    steno_string help = {0};
    steno_string_format(&help, "usage: nemo-speech %s %s\n\n", chosen->name, chosen->usage);
    flags_append_help(&help, chosen->flags);
    if (chosen->is_session)
        steno_string_format(&help,
                            "\nA dotted key may also be set in the file of --config, or in the environment: "
                            "asr.model.path is\nNEMO_SPEECH_ASR_MODEL_PATH.\n");
    return terminal_print(&help);
}

static int run(const command *chosen, nemo_settings *settings, int count, char **arguments)
{
    steno_error error;
    settings->command = chosen->name;
    if (!chosen->run) {
        steno_error_set(&error, STENO_ERROR_UNSUPPORTED,
                        "the command '%s' is refused: steno does not offer %s", chosen->name, chosen->usage);
        return nemo_fail(settings, &error);
    }
    if (settings->steno.help)
        return print_help(chosen);
    if (chosen->is_session)
        nemo_say(settings, "[nemo-speech] %s session started", chosen->name);
    const int exit_status =
        nemo_gather_settings(settings, chosen->flags, count, arguments, &error) == STENO_OK
            ? chosen->run(settings)
            : nemo_fail(settings, &error);
    if (chosen->is_session && exit_status == EXIT_SUCCESS)
        nemo_say(settings, "[nemo-speech] %s session finished", chosen->name);
    else if (chosen->is_session)
        nemo_say(settings, "[nemo-speech] %s session failed (exit code %d)", chosen->name, exit_status);
    return exit_status;
}

/* They may stand anywhere. Gives how many arguments are left. */
static int take_general_flags(nemo_settings *settings, int count, char **arguments)
{
    static const compat_flag *const tables[] = {general_flags, NULL};
    int left = 0;
    for (int i = 0; i < count; i++) {
        const bool asks_for_help = left == 0 && strcmp(arguments[i], "help") == 0;
        const compat_flag *flag = flags_find(tables, asks_for_help ? "--help" : arguments[i]);
        if (flag)
            flags_apply(flag, settings, arguments[i], NULL, NULL);
        else
            arguments[left++] = arguments[i];
    }
    return left;
}

static int dispatch(nemo_settings *settings, int count, char **arguments)
{
    steno_error error;
    count = take_general_flags(settings, count, arguments);
    if (settings->steno.quiet && settings->verbose) {
        steno_error_set(&error, STENO_ERROR_ARGUMENT, "give only one of --quiet and --verbose");
        return nemo_fail(settings, &error);
    }
    terminal_set_verbosity(settings->verbose       ? TERMINAL_DETAIL
                           : settings->steno.quiet ? TERMINAL_ERROR
                           : settings->steno.json  ? TERMINAL_WARNING
                                                   : TERMINAL_NOTE);
    if (count == 0)
        return print_overview();
    if (strcmp(arguments[0], "--version") == 0 || strcmp(arguments[0], "version") == 0) {
        steno_string text = {0};
        steno_string_format(&text, "nemo-speech " NEMO_RELEASE " (steno %s)\n", steno_version());
        return terminal_print(&text);
    }
    for (const command *it = commands; it < commands + STENO_COUNT(commands); it++)
        if (strcmp(arguments[0], it->name) == 0)
            return run(it, settings, count - 1, arguments + 1);
    steno_error_set(&error, STENO_ERROR_ARGUMENT, "there is no command '%s'; see --help", arguments[0]);
    return nemo_fail(settings, &error);
}

int main(int count, char **arguments)
{
    setup_start(count, arguments);
    terminal_start();
    nemo_settings settings = {
        .command = "",
        .right_context = -1,
        .endpoint_ms = 800,
        .log_format = "text",
        .asr_enabled = "auto",
        .http_enabled = true,
        .upload_mb = 512,
        .read_timeout = 30,
        .write_timeout = 30,
    };
    settings_init(&settings.steno);
    const int exit_status = dispatch(&settings, count - 1, arguments + 1);
    settings_free(&settings.steno);
    return exit_status;
}
