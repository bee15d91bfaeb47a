/* Copies a template from standard input to standard output, with the tables in place of its marked line. */
#include "manual.h"

#include <stdlib.h>
#include <string.h>

#define MARK "@TABLES@"

static const struct {
    const char *name;
    void (*print)(void);
} languages[] = {
    {"man", manual_print_man},
    {"bash", manual_print_bash},
    {"zsh", manual_print_zsh},
    {"fish", manual_print_fish},
};

bool manual_takes(const cli_command *command, const cli_option *option)
{
    return option->group & (command->options | OPTIONS_GENERAL);
}

const char *manual_word_below(const cli_command *parent, const cli_command *command)
{
    const char *words = command_words_below(parent, command);
    return words && !strchr(words, ' ') ? words : NULL;
}

void manual_print_quoted(const char *text, const char *escaped)
{
    for (; *text; text++) {
        if (*text == '\'')
            fputs("'\\''", stdout);
        else
            printf("%s%c", strchr(escaped, *text) ? "\\" : "", *text);
    }
}

static bool fill_template(void (*print_tables)(void))
{
    for (char line[256]; fgets(line, sizeof line, stdin);) {
        if (strstr(line, MARK))
            print_tables();
        else
            fputs(line, stdout);
    }
    return fflush(stdout) == 0 && !ferror(stdout) && !ferror(stdin);
}

int main(int count, char **arguments)
{
    for (size_t i = 0; count == 2 && i < STENO_COUNT(languages); i++)
        if (strcmp(arguments[1], languages[i].name) == 0)
            return fill_template(languages[i].print) ? EXIT_SUCCESS : EXIT_FAILURE;
    fputs("usage: steno_write_manual man|bash|zsh|fish <TEMPLATE\n", stderr);
    return EXIT_FAILURE;
}
