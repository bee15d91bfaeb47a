#include "flags.h"

#include "base/error.h"

#include <float.h>
#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <utf8proc.h>

enum { HELP_COLUMN = 34, HELP_WIDTH = 100 };

/* Whether the first `length` bytes of `word` are one of the words in `list`. */
static bool is_among(const char *list, const char *word, size_t length)
{
    for (size_t span; *list; list += span + (list[span] == ' ')) {
        span = strcspn(list, " ");
        if (span == length && memcmp(list, word, length) == 0)
            return true;
    }
    return false;
}

/* ---- Values ---------------------------------------------------------------------------------------- */

static bool takes_value(const compat_flag *flag)
{
    return flag->kind > FLAG_BOOLEAN;
}

static bool parse_boolean(const char *text, bool *value)
{
    *value = !text || is_among("true True TRUE yes on 1", text, strlen(text));
    return *value || is_among("false False FALSE no off 0", text, strlen(text));
}

static steno_status store_number(const compat_flag *flag, const char *origin, const char *text, void *field,
                                 steno_error *error)
{
    const bool whole = flag->kind == FLAG_INTEGER, bounded = flag->least != 0 || flag->most != 0;
    const char *wanted = whole ? "a whole number" : "a number";
    char *end;
    const double number = strtod(text, &end);
    if (end == text || *end || !(fabs(number) <= (whole ? (double)INT_MAX : (double)INFINITY)) ||
        (whole && number != floor(number)))
        return STENO_FAIL(error, STENO_ERROR_ARGUMENT, "%s takes %s, not '%s'", origin, wanted, text);
    if (bounded && (number < flag->least || number > flag->most))
        return STENO_FAIL(error, STENO_ERROR_ARGUMENT, "%s takes %s from %.10g to %.10g, not '%s'", origin,
                          wanted, flag->least, flag->most, text);
    if (whole)
        *(int *)field = (int)number;
    else
        *(float *)field = (float)STENO_CLAMP(number, -FLT_MAX, FLT_MAX);
    return STENO_OK;
}

static steno_status store_string(const compat_flag *flag, const char *origin, const char *text, void *field,
                                 steno_error *error)
{
    if ((flag->kind == FLAG_TEXT || flag->kind == FLAG_TEXTS) &&
        utf8proc_decompose((const utf8proc_uint8_t *)text, 0, NULL, 0, UTF8PROC_NULLTERM) < 0)
        return STENO_FAIL(error, STENO_ERROR_ARGUMENT, "%s takes UTF-8 text, not '%s'", origin, text);
    if (flag->kind == FLAG_NAME || flag->kind == FLAG_TEXT)
        *(const char **)field = text;
    else if (!STENO_ARRAY_PUSH((text_list *)field, text))
        return STENO_FAIL_MEMORY(error);
    return STENO_OK;
}

/* `text` is NULL for a switch that stands alone. */
static steno_status store(const compat_flag *flag, const char *origin, const char *text, void *field,
                          steno_error *error)
{
    if (takes_value(flag) && !text)
        return STENO_FAIL(error, STENO_ERROR_ARGUMENT, "%s needs a value", origin);
    if (flag->kind == FLAG_INTEGER || flag->kind == FLAG_NUMBER)
        return store_number(flag, origin, text, field, error);
    if (takes_value(flag))
        return store_string(flag, origin, text, field, error);
    bool value;
    if (!parse_boolean(text, &value))
        return STENO_FAIL(error, STENO_ERROR_ARGUMENT, "%s takes true or false, not '%s'", origin, text);
    *(bool *)field = value != (flag->kind == FLAG_CLEAR);
    return STENO_OK;
}

/* A switch that is turned off asks for nothing, and neither does the value that the table names. */
static bool asks_for_nothing(const compat_flag *flag, const char *value)
{
    bool on;
    if (!takes_value(flag))
        return parse_boolean(value, &on) && !on;
    if (!flag->unless || !value)
        return false;
    const bool is_number = flag->kind == FLAG_INTEGER || flag->kind == FLAG_NUMBER;
    return is_number ? strtod(flag->unless, NULL) == strtod(value, NULL) : strcmp(flag->unless, value) == 0;
}

steno_status flags_apply(const compat_flag *flag, void *settings, const char *origin, const char *value,
                         steno_error *error)
{
    if (flag->fate == FLAG_TRANSLATED)
        return store(flag, origin, value, (char *)settings + flag->field, error);
    if (flag->fate == FLAG_REFUSED && !asks_for_nothing(flag, value))
        return STENO_FAIL(error, STENO_ERROR_UNSUPPORTED, "%s is refused: steno does not offer %s", origin,
                          flag->help);
    union {
        text_list list;
        const char *string;
        int integer;
        float number;
        bool boolean;
    } dropped = {0};
    const steno_status status = store(flag, origin, value, &dropped, error);
    if (flag->kind == FLAG_NAMES || flag->kind == FLAG_TEXTS)
        free((void *)dropped.list.items);
    return status;
}

/* ---- The command line ------------------------------------------------------------------------------ */

static const compat_flag *find(const compat_flag *const *tables, const char *spelling, size_t length)
{
    for (; *tables; tables++)
        for (const compat_flag *flag = *tables; flag->spellings; flag++)
            if (is_among(flag->spellings, spelling, length))
                return flag;
    return NULL;
}

const compat_flag *flags_find(const compat_flag *const *tables, const char *spelling)
{
    return find(tables, spelling, strlen(spelling));
}

static steno_status add_operand(text_list *operands, const char *argument, steno_error *error)
{
    if (!operands)
        return STENO_FAIL(error, STENO_ERROR_ARGUMENT, "'%s' is one argument too many; see --help", argument);
    return STENO_ARRAY_PUSH(operands, argument) ? STENO_OK : STENO_FAIL_MEMORY(error);
}

steno_status flags_parse(const compat_flag *const *tables, void *settings, text_list *operands, int count,
                         char *const *arguments, steno_error *error)
{
    for (int at = 0; at < count; at++) {
        const char *argument = arguments[at];
        if (argument[0] != '-' || argument[1] == '\0') {
            STENO_TRY(add_operand(operands, argument, error));
            continue;
        }
        const size_t length = strcspn(argument, "=");
        char name[128];
        snprintf(name, sizeof name, "%.*s", (int)length, argument);
        const compat_flag *flag = find(tables, argument, length);
        if (!flag)
            return STENO_FAIL(error, STENO_ERROR_ARGUMENT, "there is no option '%s'; see --help", name);
        const char *value = argument[length] ? argument + length + 1 : NULL;
        if (value && flag->kind < FLAG_BOOLEAN)
            return STENO_FAIL(error, STENO_ERROR_ARGUMENT, "%s takes no value", name);
        if (!value && takes_value(flag) && at + 1 < count)
            value = arguments[++at];
        STENO_TRY(flags_apply(flag, settings, name, value, error));
    }
    return STENO_OK;
}

/* ---- Help ------------------------------------------------------------------------------------------ */

/* Adds `words` to a line that has reached `*column`, and goes on at `indent` when it is full. */
static void append_wrapped(steno_string *help, int *column, int indent, const char *words)
{
    for (int length; *words; words += length + (words[length] == ' ')) {
        length = (int)strcspn(words, " ");
        if (*column > indent && *column + 1 + length > HELP_WIDTH) {
            steno_string_format(help, "\n");
            *column = 0;
        }
        const int gap = STENO_MAX(indent - *column, 1);
        steno_string_format(help, "%*s%.*s", gap, "", length, words);
        *column += gap + length;
    }
}

static void append_translated(steno_string *help, const compat_flag *flag)
{
    int column = 0;
    append_wrapped(help, &column, 2, flag->spellings);
    if (takes_value(flag))
        append_wrapped(help, &column, 2, flag->kind <= FLAG_NUMBER ? "N" : "VALUE");
    if (column + 2 > HELP_COLUMN) {
        steno_string_format(help, "\n");
        column = 0;
    }
    append_wrapped(help, &column, HELP_COLUMN, flag->help);
    steno_string_format(help, "\n");
}

static void append_names(steno_string *help, const compat_flag *const *tables, flag_fate fate,
                         const char *heading)
{
    int column = 0;
    for (; *tables; tables++) {
        for (const compat_flag *flag = *tables; flag->spellings; flag++) {
            if (flag->fate != fate)
                continue;
            if (column == 0)
                steno_string_format(help, "\n%s:\n", heading);
            append_wrapped(help, &column, 2, flag->spellings);
        }
    }
    if (column > 0)
        steno_string_format(help, "\n");
}

void flags_append_help(steno_string *help, const compat_flag *const *tables)
{
    for (const compat_flag *const *table = tables; *table; table++)
        for (const compat_flag *flag = *table; flag->spellings; flag++)
            if (flag->fate == FLAG_TRANSLATED)
                append_translated(help, flag);
    append_names(help, tables, FLAG_ACCEPTED,
                 "Accepted, since they only tune what steno does in its own way");
    append_names(help, tables, FLAG_REFUSED, "Refused, since steno lacks their features");
}
