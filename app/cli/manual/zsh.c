/* The cases of template.zsh: specifications for `_arguments`. */
#include "manual.h"

static bool is_repeatable(const cli_option *option)
{
    return option->kind == OPTION_COUNT || option->kind == OPTION_NAMES || option->kind == OPTION_TEXTS ||
           option->kind == OPTION_FORMATS;
}

static void print_action(const char *name, const char *help)
{
    printf(":%s: _steno_offer %s", name, manual_offered_paths(name));
    manual_print_offered_words(name, help);
}

static void print_option(const cli_option *option, bool by_letter)
{
    printf("            '%s", is_repeatable(option) ? "*" : "");
    if (by_letter)
        printf("-%c%s[", option->letter, option->value ? "+" : "");
    else
        printf("--%s%s[", option->name, option->value ? "=" : "");
    manual_print_quoted(option->help, "[]");
    putchar(']');
    if (option->value)
        print_action(option->value, option->help);
    puts("'");
}

static void print_arguments(const cli_command *command)
{
    puts("        arguments=(");
    for (const cli_option *option = options_table; option->name; option++) {
        if (manual_takes(command, option) && option->letter)
            print_option(option, true);
        if (manual_takes(command, option))
            print_option(option, false);
    }
    if (!command->run) {
        puts("            ':command: _describe command below'");
    } else if (command->most_operands > 0) {
        printf("            '%s", command->most_operands > 1 ? "*" : "");
        print_action(command->operands, "");
        puts("'");
    }
    puts("        )");
}

static void print_commands_below(const cli_command *command)
{
    puts("        below=(");
    for (const cli_command *below = commands; below->name; below++) {
        if (!manual_word_below(command, below))
            continue;
        printf("            '%s:", manual_word_below(command, below));
        manual_print_quoted(below->summary, "");
        puts("'");
    }
    puts("        )");
}

void manual_print_zsh(void)
{
    for (const cli_command *command = commands; command->name; command++) {
        printf("    '%s')\n", command->name);
        print_arguments(command);
        if (!command->run)
            print_commands_below(command);
        puts("        ;;");
    }
}
