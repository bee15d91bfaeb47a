/* The COMMANDS and OPTIONS of template.man. */
#include "manual.h"

#include <string.h>

static void print_text(const char *text)
{
    printf("\\&"); /* or a line that starts with a dot would be a request */
    for (; *text; text++) {
        if (*text == '\'')
            printf("\\(aq");
        else if (*text == '\\')
            printf("\\e");
        else
            printf("%s%c", *text == '-' ? "\\" : "", *text);
    }
}

/* Ends the bold tag of a paragraph. `value` may be NULL. */
static void print_entry(const char *value, const char *description)
{
    printf("\\fR \\fI");
    print_text(value ? value : "");
    puts("\\fR");
    print_text(description);
    putchar('\n');
}

static bool is_for_same_commands(const cli_option *a, const cli_option *b)
{
    for (const cli_command *command = commands; command->name; command++)
        if (command->run && manual_takes(command, a) != manual_takes(command, b))
            return false;
    return true;
}

static void print_takers(const cli_option *option)
{
    if (option->group == OPTIONS_GENERAL)
        return;
    const char *before = " (";
    for (const cli_command *command = commands; command->name; command++) {
        if (!command->run || !manual_takes(command, option))
            continue;
        printf("%s%s", before, command_words_below(&commands[0], command));
        before = ", ";
    }
    putchar(')');
}

static void print_option(const cli_option *option)
{
    printf(".TP\n\\fB");
    if (option->letter)
        printf("\\-%c\\fR, \\fB", option->letter);
    printf("\\-\\-");
    print_text(option->name);
    print_entry(option->value, option->help);
}

static bool share_a_section(const cli_option *a, const cli_option *b)
{
    return strcmp(options_heading(a->group), options_heading(b->group)) == 0 && is_for_same_commands(a, b);
}

static bool opens_a_section(const cli_option *option)
{
    const cli_option *first = options_table;
    while (!share_a_section(first, option))
        first++;
    return first == option;
}

static void print_section(const cli_option *first)
{
    printf(".SS \"%s", options_heading(first->group));
    print_takers(first);
    puts("\"");
    for (const cli_option *option = first; option->name; option++)
        if (share_a_section(first, option))
            print_option(option);
}

void manual_print_man(void)
{
    puts(".SH COMMANDS");
    for (const cli_command *command = commands; command->name; command++) {
        if (!command->run)
            continue;
        printf(".TP\n\\fB%s", command->name);
        print_entry(command->operands, command->summary);
    }
    puts(".SH OPTIONS\nA heading names the commands that take its options. Defaults are in brackets.");
    for (const cli_option *option = options_table; option->name; option++)
        if (opens_a_section(option))
            print_section(option);
}
