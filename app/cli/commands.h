/* The commands. Each has been given as many operands as it takes, and gives the exit status. */
#ifndef STENO_CLI_COMMANDS_H
#define STENO_CLI_COMMANDS_H

#include "cli/settings.h"

int command_transcribe(cli_settings *settings);
int command_live(cli_settings *settings);
/* The stand-ins for other servers end with this call too. */
int command_serve(cli_settings *settings);
int command_bench(cli_settings *settings);

int command_models_list(cli_settings *settings);
int command_models_pull(cli_settings *settings);
int command_models_remove(cli_settings *settings);
int command_models_info(cli_settings *settings);
int command_models_convert(cli_settings *settings);

#endif
