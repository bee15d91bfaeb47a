/* parakeet-cli: its commands and their flags. */
#include "cli.h"

#include "base/error.h"
#include "cli/platform.h"
#include "cli/setup.h"
#include "cli/terminal.h"
#include "flags.h"

#include <stdlib.h>
#include <string.h>

#define FLAG_SETTINGS parakeet_settings

static const compat_flag help_flags[] = {
    FLAG("-h --help", SET, steno.help, "show this"),
    {0},
};

static const compat_flag model_flags[] = {
    FLAG("--model", NAME, steno.model_name, "any model that steno reads, or a name that it downloads"),
    FLAG("--decoder", NAME, decoder_name, "ctc, or tdt for either kind of transducer [the model's own]"),
    FLAG("--lang", TEXT, request.language, "the language, for a model that can be told one [auto]"),
    FLAG("--threads", INTEGER, steno.runtime.threads, "threads to compute with [the usable cores]",
         .most = 1024),
    {0},
};

static const compat_flag transcribe_flags[] = {
    FLAG("--input", NAME, input, "a recording, or - for standard input"),
    FLAG("--timestamps", SET, timestamps, "a line for each word, with its times and confidence"),
    FLAG("--json", SET, json, "the text, words and tokens as JSON"),
    FLAG("--stream", SET, stream, "decode as a live stream would, and show the text as it comes"),
    FLAG("--beam-size", INTEGER, request.beam_size,
         "search with so many beams, and list the best texts as JSON", .least = 1,
         .most = STENO_MAX_BEAM_SIZE),
    FLAG("--nbest", INTEGER, request.nbest, "how many of those to list [as many as beams]", .least = 1,
         .most = STENO_MAX_BEAM_SIZE),
    FLAG("--no-score-norm", CLEAR, request.normalises_scores,
         "rank them by score, not by score for each token"),
    {0},
};

static const compat_flag bench_flags[] = {
    FLAG("--manifest", NAME, manifest, "a file with a recording's path on each line"),
    FLAG("--json", NAME, report, "where to write the times [standard output]"),
    {0},
};

typedef struct command {
    const char *name;
    const char *usage;                       /* of a refused one: what to do instead */
    int (*run)(parakeet_settings *settings); /* NULL: it is refused */
    const compat_flag *flags[4];
    bool takes_operand;
} command;

static const command commands[] = {
    {"transcribe", "--model MODEL --input FILE [OPTION...]", parakeet_transcribe,
     .flags = {model_flags, transcribe_flags, help_flags}},
    {"info", "MODEL", parakeet_info, .flags = {help_flags}, .takes_operand = true},
    {"bench", "--model MODEL --manifest FILE [OPTION...]", parakeet_bench,
     .flags = {model_flags, bench_flags, help_flags}},
    {"quantize", .usage = "`steno models convert` writes f16 and q8_0 files for steno"},
    {"bench-batch", .usage = "`steno bench --batch` times a batch"},
    {"bench-decode", .usage = "`steno bench` times a decoder's step"},
};

static steno_string overview(void)
{
    steno_string help = {0};
    steno_string_format(&help, "steno's stand-in for parakeet.cpp's parakeet-cli\n\n");
    for (const command *it = commands; it < commands + STENO_COUNT(commands); it++)
        if (it->run)
            steno_string_format(&help, "usage: parakeet-cli %s %s\n", it->name, it->usage);
    steno_string_format(&help, "\nPARAKEET_DEVICE names the device: cpu, Vulkan0, Vulkan1 and so on.\n");
    return help;
}

static int run(const command *chosen, parakeet_settings *settings, int count, char **arguments)
{
    steno_error error;
    if (!chosen->run) {
        terminal_say(TERMINAL_ERROR, "the command '%s' is refused; %s", chosen->name, chosen->usage);
        return EXIT_USAGE;
    }
    text_list *operands = chosen->takes_operand ? &settings->steno.operands : NULL;
    if (flags_parse(chosen->flags, settings, operands, count, arguments, &error) != STENO_OK)
        return terminal_refuse(&error);
    if (!settings->steno.help)
        return chosen->run(settings);
    steno_string help = {0};
    steno_string_format(&help, "usage: parakeet-cli %s %s\n\n", chosen->name, chosen->usage);
    flags_append_help(&help, chosen->flags);
    return terminal_print(&help);
}

static int answer_without_command(const char *word)
{
    steno_string text = {0};
    if (strcmp(word, "--version") == 0 || strcmp(word, "-V") == 0) {
        steno_string_format(&text, "parakeet-cli " PARAKEET_RELEASE " (steno %s)\n", steno_version());
    } else if (strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0) {
        text = overview();
    } else {
        terminal_say(TERMINAL_ERROR,
                     "parakeet-cli needs a command first: transcribe, info or bench; see --help");
        return EXIT_USAGE;
    }
    return terminal_print(&text);
}

int main(int count, char **arguments)
{
    setup_start(count, arguments);
    terminal_start();
    const char *word = count > 1 ? arguments[1] : "";
    for (const command *it = commands; it < commands + STENO_COUNT(commands); it++) {
        if (strcmp(word, it->name) != 0)
            continue;
        parakeet_settings settings = {.request = {.normalises_scores = true}};
        settings_init(&settings.steno);
        const int exit_status = run(it, &settings, count - 2, arguments + 2);
        settings_free(&settings.steno);
        return exit_status;
    }
    return answer_without_command(word);
}
