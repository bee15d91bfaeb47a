/* The `steno` program: finding the command, and the help. */
#include "cli/commands.h"

#include "base/file.h"
#include "cli/options.h"
#include "cli/platform.h"
#include "cli/setup.h"
#include "cli/spelling.h"
#include "cli/terminal.h"

#include <stdlib.h>
#include <string.h>

static const cli_command *find_below(const cli_command *parent, const char *word)
{
    for (size_t i = 0; commands[i].name; i++) {
        const char *words = command_words_below(parent, &commands[i]);
        if (words && strcmp(words, word) == 0)
            return &commands[i];
    }
    return NULL;
}

static int print_help(const cli_command *command)
{
    steno_string help = {0};
    steno_string_format(&help, "Usage: %s%s%s [OPTION]...\n%s.\n", command->name,
                        *command->operands ? " " : "", command->operands, command->summary);
    if (!command->run)
        steno_string_format(&help, "\nCommands, each with its own --help:\n");
    for (size_t i = 0; commands[i].name; i++) {
        const char *words = command_words_below(command, &commands[i]);
        if (words && commands[i].run)
            steno_string_format(&help, "  %-16s %s\n", words, commands[i].summary);
    }
    options_append_help(&help, command->options | OPTIONS_GENERAL);
    return terminal_print(&help);
}

static int print_version(void)
{
    steno_string line = {0};
    steno_string_format(&line, "steno %s\n", steno_version());
    return terminal_print(&line);
}

static void append_device(void *user, const steno_device_info *device)
{
    steno_string_format(user, "%-9s ", device->id);
    output_append_printable(user, device->name);
    steno_string_format(user, "\n");
}

static int print_devices(void)
{
    steno_string list = {0};
    steno_list_devices(append_device, &list);
    return terminal_print(&list);
}

static void refuse_word(const cli_command *parent, const char *word)
{
    spelling_guess guess = {.typed = word, .length = strlen(word)};
    for (const cli_command *command = commands; command->name; command++)
        if (command_words_below(parent, command))
            spelling_consider(&guess, command_words_below(parent, command));
    spelling_consider(&guess, "--version");
    if (parent == commands && steno_path_inspect(word).kind != STENO_PATH_MISSING)
        terminal_say(TERMINAL_ERROR, "'%s' is not a command; for its text, put 'transcribe' before it", word);
    else if (guess.best)
        terminal_say(TERMINAL_ERROR, "'%s' is not a command; did you mean '%s %s'?", word, parent->name,
                     guess.best);
    else
        terminal_say(TERMINAL_ERROR, "'%s' is not a command; see '%s --help'", word, parent->name);
}

static bool check_operands(const cli_command *command, const text_list *operands)
{
    if (operands->count == 0 && *command->operands && *command->operands != '[')
        terminal_say(TERMINAL_ERROR, "name a %.*s; see '%s --help'", (int)strcspn(command->operands, "."),
                     command->operands, command->name);
    else if (operands->count > 0 && !command->run)
        refuse_word(command, operands->items[0]);
    else if (operands->count > command->most_operands)
        terminal_say(TERMINAL_ERROR, "'%s' is one argument too many; see '%s --help'",
                     operands->items[command->most_operands], command->name);
    else
        return true;
    return false;
}

static int run(const cli_command *command, cli_settings *settings, int count, char **arguments)
{
    steno_error error;
    if (options_parse(settings, command->options | OPTIONS_GENERAL, command->name, count, arguments,
                      &error) != STENO_OK)
        return terminal_refuse(&error);
    terminal_set_verbosity(
        settings->quiet ? TERMINAL_ERROR : (terminal_level)(TERMINAL_NOTE + STENO_MIN(settings->verbose, 2)));
    if (settings->help)
        return print_help(command);
    if (settings->version)
        return print_version();
    if (settings->list_devices)
        return print_devices();
    if (command->run == command_transcribe &&
        platform_expand_wildcards(&settings->operands, &settings->arena, &error) != STENO_OK)
        return terminal_fail(&error);
    return check_operands(command, &settings->operands) && command->run ? command->run(settings) : EXIT_USAGE;
}

int main(int count, char **arguments)
{
    setup_start(count, arguments);
    terminal_start();
    cli_settings settings;
    settings_init(&settings);

    const cli_command *command = &commands[0];
    for (; count > 1 && !command->run; count--, arguments++) {
        const cli_command *below = find_below(command, arguments[1]);
        if (below)
            command = below;
        else if (strcmp(arguments[1], "help") == 0)
            settings.help = true;
        else
            break;
    }
    /* A word that is no command is the mistake, not the options after it. */
    if (!command->run && count > 1 && arguments[1][0] != '-')
        count = 2;
    const int exit_status = run(command, &settings, count, arguments);
    settings_free(&settings);
    return exit_status;
}
