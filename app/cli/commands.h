/* The commands. Each has been given as many operands as it takes, and gives the exit status. */
#ifndef STENO_CLI_COMMANDS_H
#define STENO_CLI_COMMANDS_H

#include "cli/settings.h"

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
