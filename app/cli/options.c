/* From a command line to settings. */
#include "cli/options.h"

#include "base/error.h"
#include "cli/quantity.h"
#include "cli/spelling.h"

#include <getopt.h>
#include <string.h>
#include <utf8proc.h>

/* What `getopt_long` returns. */
enum {
    FOUND_OPERAND = 1,
    FOUND_LONG = 256, /* plus the place in the table, for an option without a letter */
};

/* Thirty years: beyond any recording, and still exact as a count of samples. */
#define LONGEST_SECONDS 1e9

static const char *const precision_names[] = {
    [STENO_PRECISION_AUTO] = "auto",
    [STENO_PRECISION_F32] = "f32",
    [STENO_PRECISION_F16] = "f16",
    [STENO_PRECISION_INT8] = "int8",
};

const char *options_precision_name(steno_precision precision)
{
    return precision_names[precision];
}

/* ---- Values ---------------------------------------------------------------------------------------- */

static bool is_utf8(const char *text)
{
    return utf8proc_decompose((const utf8proc_uint8_t *)text, 0, NULL, 0, UTF8PROC_NULLTERM) >= 0;
}

static bool parse_integer(const char *text, int least, int most, int *integer)
{
    double number;
    if (!quantity_parse_number(text, &number) || strchr(text, '.') || number < least || number > most)
        return false;
    *integer = (int)number;
    return true;
}

static bool parse_probability(const char *text, float *probability)
{
    double number;
    if (!quantity_parse_number(text, &number) || number > 1)
        return false;
    *probability = (float)number;
    return true;
}

static bool parse_time(const char *text, double least, double *seconds)
{
    return quantity_parse_time(text, seconds) && *seconds >= least && *seconds <= LONGEST_SECONDS;
}

static bool parse_precision(const char *text, steno_precision *precision)
{
    for (size_t i = 0; i < STENO_COUNT(precision_names); i++) {
        if (strcmp(text, precision_names[i]) == 0) {
            *precision = (steno_precision)i;
            return true;
        }
    }
    return false;
}

static bool parse_formats(const char *text, format_set *formats)
{
    do {
        text += strspn(text, " ");
        const size_t length = strcspn(text, ",");
        char name[16];
        snprintf(name, sizeof name, "%.*s", (int)length, text);
        output_format format;
        if (!output_format_find(name, &format))
            return false;
        *formats |= 1u << format;
        text += length;
    } while (*text++ == ',');
    return true;
}

static steno_status expect(bool met, const cli_option *option, const char *wanted, const char *text,
                           steno_error *error)
{
    if (met)
        return STENO_OK;
    return STENO_FAIL(error, STENO_ERROR_ARGUMENT, "--%s takes %s, not '%s'", option->name, wanted, text);
}

static steno_status store_string(const cli_option *option, const char *text, void *field, steno_error *error)
{
    if (option->kind == OPTION_NAME || option->kind == OPTION_TEXT)
        *(const char **)field = text;
    else if (!STENO_ARRAY_PUSH((text_list *)field, text))
        return STENO_FAIL_MEMORY(error);
    return STENO_OK;
}

static steno_status apply(cli_settings *settings, const cli_option *option, const char *text,
                          steno_error *error)
{
    void *field = (char *)settings + option->field;
    const int least = option->kind == OPTION_AMOUNT ? 0 : 1;
    char range[48];
    switch (option->kind) {
    case OPTION_SET:
    case OPTION_CLEAR:
        *(bool *)field = option->kind == OPTION_SET;
        break;
    case OPTION_COUNT:
        ++*(int *)field;
        break;
    case OPTION_NAME:
    case OPTION_NAMES:
        STENO_TRY(expect(*text, option, "a name", text, error));
        return store_string(option, text, field, error);
    case OPTION_TEXT:
    case OPTION_TEXTS:
        STENO_TRY(expect(is_utf8(text), option, "UTF-8 text", text, error));
        return store_string(option, text, field, error);
    case OPTION_INTEGER:
    case OPTION_AMOUNT:
        snprintf(range, sizeof range, "a whole number from %d to %d", least, option->most);
        return expect(parse_integer(text, least, option->most, field), option, range, text, error);
    case OPTION_PROBABILITY:
        return expect(parse_probability(text, field), option, "a number from 0 to 1", text, error);
    case OPTION_TIME:
        return expect(parse_time(text, 0, field), option, "seconds or h:mm:ss, up to 1000000000", text,
                      error);
    case OPTION_DURATION:
        return expect(parse_time(text, 0.001, field), option,
                      "seconds or h:mm:ss, above zero and up to 1000000000", text, error);
    case OPTION_SIZE:
        return expect(quantity_parse_size(text, field), option, "a size such as 512M or 2G", text, error);
    case OPTION_PRECISION:
        return expect(parse_precision(text, field), option, "auto, f32, f16 or int8", text, error);
    case OPTION_FORMATS:
        return expect(parse_formats(text, field), option, "text, json, srt, vtt, tsv or lrc", text, error);
    }
    return STENO_OK;
}

/* ---- The command line ------------------------------------------------------------------------------ */

typedef struct getopt_tables {
    struct option names[OPTIONS_MAX];
    char letters[2 * OPTIONS_MAX + 3];
} getopt_tables;

static int code_of(const cli_option *option)
{
    return option->letter ? option->letter : FOUND_LONG + (int)(option - options_table);
}

static const cli_option *find_option(unsigned groups, int code)
{
    for (const cli_option *option = options_table; option->name; option++)
        if ((option->group & groups) && code_of(option) == code)
            return option;
    return NULL;
}

static void fill_tables(getopt_tables *tables, unsigned groups)
{
    /* "-": operands come in their turn, whatever POSIXLY_CORRECT says. ":": getopt prints nothing. */
    *tables = (getopt_tables){.letters = "-:"};
    struct option *name = tables->names;
    char *letter = tables->letters + 2;
    for (const cli_option *option = options_table; option->name; option++) {
        if (!(option->group & groups))
            continue;
        *name++ = (struct option){option->name, option->value ? required_argument : no_argument, NULL,
                                  code_of(option)};
        if (option->letter)
            *letter++ = option->letter;
        if (option->letter && option->value)
            *letter++ = ':';
    }
}

/* `getopt_long` also takes the start of a name, but a script that gave one would break with the next option
 * that starts alike. */
static steno_status check_long_name(unsigned groups, const char *command, const char *argument,
                                    steno_error *error)
{
    if (strncmp(argument, "--", 2) != 0)
        return STENO_OK;
    spelling_guess guess = {.typed = argument + 2, .length = strcspn(argument + 2, "=")};
    const int length = (int)guess.length;
    for (const cli_option *option = options_table; option->name; option++) {
        if (!(option->group & groups))
            continue;
        if (strlen(option->name) == guess.length && strncmp(option->name, guess.typed, guess.length) == 0)
            return STENO_OK;
        spelling_consider(&guess, option->name);
    }
    if (guess.best)
        return STENO_FAIL(error, STENO_ERROR_ARGUMENT, "there is no option '--%.*s'; did you mean --%s?",
                          length, guess.typed, guess.best);
    return STENO_FAIL(error, STENO_ERROR_ARGUMENT, "there is no option '--%.*s'; see '%s --help'", length,
                      guess.typed, command);
}

/* `argument` is the one at which `getopt_long` gave up. */
static steno_status refuse(unsigned groups, const char *command, const char *argument, steno_error *error)
{
    const cli_option *option = find_option(groups, optopt);
    if (option)
        return STENO_FAIL(error, STENO_ERROR_ARGUMENT, "--%s %s value", option->name,
                          option->value ? "needs a" : "takes no");
    return STENO_FAIL(error, STENO_ERROR_ARGUMENT, "there is no option '%s'; see '%s --help'", argument,
                      command);
}

steno_status options_parse(cli_settings *settings, unsigned groups, const char *command, int count,
                           char **arguments, steno_error *error)
{
    getopt_tables tables;
    fill_tables(&tables, groups);
    for (int at = optind, code;
         (code = getopt_long(count, arguments, tables.letters, tables.names, NULL)) != -1; at = optind) {
        STENO_TRY(check_long_name(groups, command, arguments[at], error));
        const cli_option *option = find_option(groups, code);
        if (option)
            STENO_TRY(apply(settings, option, optarg, error));
        else if (code != FOUND_OPERAND)
            return refuse(groups, command, arguments[at], error);
        else if (!STENO_ARRAY_PUSH(&settings->operands, optarg))
            return STENO_FAIL_MEMORY(error);
    }
    for (int at = optind; at < count; at++) /* after "--" */
        if (!STENO_ARRAY_PUSH(&settings->operands, arguments[at]))
            return STENO_FAIL_MEMORY(error);
    return STENO_OK;
}
