/* The cases of template.bash. */
#include "manual.h"

static void print_command(const cli_command *command)
{
    printf("    '%s') options='", command->name);
    for (const cli_option *option = options_table; option->name; option++)
        if (manual_takes(command, option))
            printf(" --%s", option->name);
    printf("' paths=%s values='", manual_offered_paths(command->operands));
    manual_print_offered_words(command->operands, "");
    for (const cli_command *below = commands; below->name; below++)
        if (manual_word_below(command, below))
            printf(" %s", manual_word_below(command, below));
    puts("' ;;");
}

static void print_value(const cli_command *command, const cli_option *option)
{
    printf("    '%s --%s'", command->name, option->name);
    if (option->letter)
        printf(" | '%s -%c'", command->name, option->letter);
    printf(") paths=%s values='", manual_offered_paths(option->value));
    manual_print_offered_words(option->value, option->help);
    puts("' ;;");
}

void manual_print_bash(void)
{
    for (const cli_command *command = commands; command->name; command++) {
        print_command(command);
        for (const cli_option *option = options_table; option->name; option++)
            if (manual_takes(command, option) && option->value)
                print_value(command, option);
    }
}
