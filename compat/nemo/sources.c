/* Where settings come from: a YAML file, the environment and the command line.
 *
 * The file is what NeMo-Speech.cpp reads of YAML: maps nested by indentation, with plain or quoted scalars.
 */
#include "nemo.h"

#include "base/error.h"
#include "hub/cache.h"
#include "text_file.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#define BLANKS " \t"
#define VARIABLE_PREFIX "NEMO_SPEECH_"

enum { LONGEST_KEY = 128, DEEPEST_MAP = 8 };

/* ---- The file -------------------------------------------------------------------------------------- */

typedef struct yaml_reader {
    nemo_settings *settings;
    const compat_flag *const *tables;
    char flag[LONGEST_KEY]; /* "--", and the keys that lead to the line, with dots between */
    struct {
        size_t indent, flag_length;
    } maps[DEEPEST_MAP];
    int depth;
} yaml_reader;

/* In place. A quote is doubled within single quotes, and follows a backslash within double ones. */
static steno_status unquote(char *text, steno_error *error)
{
    const char quote = *text, escape = quote == '"' ? '\\' : '\'';
    const char *from = text + 1;
    for (; *from; *text++ = *from++) {
        if (*from == escape && (from[1] == quote || from[1] == escape))
            from++;
        else if (*from == quote)
            break;
    }
    const char *rest = *from ? from + 1 + strspn(from + 1, BLANKS) : NULL;
    *text = '\0';
    if (!rest || (*rest && *rest != '#'))
        return STENO_FAIL(error, STENO_ERROR_ARGUMENT, "a quoted value is not closed, or text follows it");
    return STENO_OK;
}

/* `text` is all that follows a key's colon. A NULL `*value` is a map, or nothing. */
static steno_status read_scalar(char **value, char *text, steno_error *error)
{
    *value = text + strspn(text, BLANKS);
    if (**value == '"' || **value == '\'')
        return unquote(*value, error);
    for (char *at = text; *at; at++)
        if (strchr(BLANKS, *at) && at[1] == '#')
            at[1] = '\0';
    text_file_trim_end(*value);
    if (**value && strchr("[{|>&*", **value) && (*value)[1] != '\0')
        return STENO_FAIL(error, STENO_ERROR_ARGUMENT, "only maps by indentation and plain values are read");
    if (!**value || strcmp(*value, "~") == 0 || strcmp(*value, "null") == 0)
        *value = NULL;
    return STENO_OK;
}

static steno_status enter_key(yaml_reader *reader, size_t indent, const char *key, steno_error *error)
{
    while (reader->depth > 0 && reader->maps[reader->depth - 1].indent >= indent)
        reader->depth--;
    const size_t start = reader->depth > 0 ? reader->maps[reader->depth - 1].flag_length : 0;
    const size_t room = sizeof reader->flag - start;
    const size_t length = (size_t)snprintf(reader->flag + start, room, "%s%s", start > 0 ? "." : "--", key);
    if (length >= room || reader->depth == DEEPEST_MAP)
        return STENO_FAIL(error, STENO_ERROR_ARGUMENT, "there is no key '%s'", reader->flag + 2);
    reader->maps[reader->depth].indent = indent;
    reader->maps[reader->depth++].flag_length = start + length;
    return STENO_OK;
}

static steno_status read_line(yaml_reader *reader, char *line, steno_error *error)
{
    const size_t indent = strspn(line, " ");
    char *key = line + strspn(line, BLANKS), *colon = strchr(key, ':'), *value;
    if (!*key || *key == '#' || strcmp(key, "---") == 0 || strcmp(key, "...") == 0)
        return STENO_OK;
    if (!colon || *key == '-' || key != line + indent)
        return STENO_FAIL(error, STENO_ERROR_ARGUMENT, "a line must be `key: value`, indented by spaces");
    *colon = '\0';
    text_file_trim_end(key);
    STENO_TRY(enter_key(reader, indent, key, error));
    STENO_TRY(read_scalar(&value, colon + 1, error));
    if (!value)
        return STENO_OK;
    const compat_flag *flag = strchr(reader->flag, '.') ? flags_find(reader->tables, reader->flag) : NULL;
    if (!flag)
        return STENO_FAIL(error, STENO_ERROR_ARGUMENT, "there is no key '%s'", reader->flag + 2);
    return flags_apply(flag, reader->settings, reader->flag + 2, value, error);
}

static steno_status read_file(nemo_settings *settings, const compat_flag *const *tables, const char *path,
                              steno_error *error)
{
    char *text;
    if (text_file_read(&text, path, &settings->steno.arena, error) != STENO_OK)
        return error->status = STENO_ERROR_ARGUMENT;
    yaml_reader reader = {.settings = settings, .tables = tables};
    size_t number = 1;
    for (char *line; (line = text_file_next_line(&text)) != NULL; number++) {
        if (read_line(&reader, line, error) != STENO_OK) {
            steno_error_prefix(error, "'%s', line %zu", path, number);
            return error->status;
        }
    }
    return STENO_OK;
}

/* ---- The environment ------------------------------------------------------------------------------- */

static steno_status read_variable(nemo_settings *settings, const compat_flag *flag, steno_error *error)
{
    const char *key = flag->spellings + strspn(flag->spellings, "-");
    char name[LONGEST_KEY];
    snprintf(name, sizeof name, VARIABLE_PREFIX "%.*s", (int)strcspn(key, " "), key);
    if (!strchr(name, '.'))
        return STENO_OK;
    for (char *at = name; *at; at++)
        *at = (char)(*at == '.' || *at == '-' ? '_' : toupper((unsigned char)*at));
    const char *value = getenv(name);
    return value ? flags_apply(flag, settings, name, value, error) : STENO_OK;
}

/* ---- All three ------------------------------------------------------------------------------------- */

/* The last that is named, or NULL. */
static const char *find_config(int count, char **arguments)
{
    static const char joined[] = "--config=";
    const char *path = NULL;
    for (int i = 0; i < count; i++) {
        if (strcmp(arguments[i], "--config") == 0 && i + 1 < count)
            path = arguments[++i];
        else if (strncmp(arguments[i], joined, strlen(joined)) == 0)
            path = arguments[i] + strlen(joined);
    }
    return path;
}

steno_status nemo_gather_settings(nemo_settings *settings, const compat_flag *const *tables, int count,
                                  char **arguments, steno_error *error)
{
    if (hub_setting(VARIABLE_PREFIX "MODEL_INDEX"))
        return STENO_FAIL(error, STENO_ERROR_UNSUPPORTED,
                          VARIABLE_PREFIX "MODEL_INDEX is refused: steno reads no other index of models");
    const char *config = flags_find(tables, "--config") ? find_config(count, arguments) : NULL;
    if (config)
        STENO_TRY(read_file(settings, tables, config, error));
    for (const compat_flag *const *table = tables; *table; table++)
        for (const compat_flag *flag = *table; flag->spellings; flag++)
            STENO_TRY(read_variable(settings, flag, error));
    return flags_parse(tables, settings, &settings->steno.operands, count, arguments, error);
}
