/* The commands. Each has been given as many operands as it takes, and gives the exit status. */
#ifndef STENO_CLI_COMMANDS_H
#define STENO_CLI_COMMANDS_H

#include "cli/settings.h"

typedef struct cli_command {
    const char *name;                   /* all of its words */
    const char *operands;               /* for the help */
    size_t most_operands;               /* it needs one, unless they are in brackets */
    unsigned options;                   /* groups, beside the general one */
    int (*run)(cli_settings *settings); /* NULL: it only holds other commands */
    const char *summary;
} cli_command;

/* In the order of the help, `steno` itself first; ends with a NULL name. */
extern const cli_command commands[];

/* The words that lead from `parent` to a command below it, or NULL. */
const char *command_words_below(const cli_command *parent, const cli_command *command);

int command_transcribe(cli_settings *settings);
int command_live(cli_settings *settings);
int command_serve(cli_settings *settings);
int command_doctor(cli_settings *settings);
int command_bench(cli_settings *settings);

int command_models_list(cli_settings *settings);
int command_models_pull(cli_settings *settings);
int command_models_remove(cli_settings *settings);
int command_models_info(cli_settings *settings);
int command_models_convert(cli_settings *settings);

/* `command_serve` for a stand-in with errors of its own: fetches the models, and serves until a signal. */
steno_status serve_run(cli_settings *settings, steno_error *error);

#endif
