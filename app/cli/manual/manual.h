/* The tables of commands and options in other languages. Everything is printed to standard output. */
#ifndef STENO_CLI_MANUAL_H
#define STENO_CLI_MANUAL_H

#include "cli/commands.h"
#include "cli/options.h"

#include <stdio.h>

void manual_print_man(void);
void manual_print_bash(void);
void manual_print_zsh(void);
void manual_print_fish(void);

bool manual_takes(const cli_command *command, const cli_option *option);

/* The one word that leads from `parent` to `command`, or NULL. */
const char *manual_word_below(const cli_command *parent, const cli_command *command);

/* For use between a shell's single quotes. Each character of `escaped` gets a backslash. */
void manual_print_quoted(const char *text, const char *escaped);

/* What a shell offers for an option's value or a command's operands, given their `name` in the help: paths,
 * which are "files", "folders" or "none", and words, each printed after a space. */
const char *manual_offered_paths(const char *name);
void manual_print_offered_words(const char *name, const char *help);

#endif
