/* The rules of template.fish. */
#include "manual.h"

#include <string.h>

static void start_rule(const cli_command *command)
{
    printf("complete -c steno -n '__steno_is %s'", command->name);
}

static void print_offer(const char *name, const char *help)
{
    const char *paths = manual_offered_paths(name);
    printf(" %s -a '", strcmp(paths, "files") == 0 ? "-F" : "-f");
    if (strcmp(paths, "folders") == 0)
        printf("(__fish_complete_directories)");
    manual_print_offered_words(name, help);
    putchar('\'');
}

static void end_rule(const char *description)
{
    printf(" -d '");
    manual_print_quoted(description, "");
    puts("'");
}

static void print_option(const cli_command *command, const cli_option *option)
{
    start_rule(command);
    if (option->letter)
        printf(" -s %c", option->letter);
    printf(" -l %s", option->name);
    if (option->value) {
        printf(" -r");
        print_offer(option->value, option->help);
    }
    end_rule(option->help);
}

static void print_operands(const cli_command *command)
{
    start_rule(command);
    print_offer(command->operands, "");
    putchar('\n');
    for (const cli_command *below = commands; below->name; below++) {
        if (!manual_word_below(command, below))
            continue;
        start_rule(command);
        printf(" -a %s", manual_word_below(command, below));
        end_rule(below->summary);
    }
}

void manual_print_fish(void)
{
    for (const cli_command *command = commands; command->name; command++) {
        printf("set -ga __steno_commands '%s'\n", command->name);
        print_operands(command);
        for (const cli_option *option = options_table; option->name; option++)
            if (manual_takes(command, option))
                print_option(command, option);
    }
}
