/* The options of every command: one table, from which both the parser and the help are made. */
#ifndef STENO_CLI_OPTIONS_H
#define STENO_CLI_OPTIONS_H

#include "cli/settings.h"

/* A command takes the options of a set of groups. */
typedef enum option_group {
    OPTIONS_MODEL = 1 << 0,
    OPTIONS_OFFLINE = 1 << 1,
    OPTIONS_INPUT = 1 << 2,
    OPTIONS_OUTPUT = 1 << 3,
    OPTIONS_SUBTITLES = 1 << 4,
    OPTIONS_DECODING = 1 << 5,
    OPTIONS_BEAMS = 1 << 6,
    OPTIONS_BENCH = 1 << 7,
    OPTIONS_CONVERT = 1 << 8,
    OPTIONS_JSON = 1 << 9,
    OPTIONS_RUNTIME = 1 << 10,
    OPTIONS_DEVICES = 1 << 11,
    OPTIONS_GENERAL = 1 << 12,
    OPTIONS_LIVE = 1 << 13,
    OPTIONS_SERVED_MODELS = 1 << 14,
    OPTIONS_SERVER = 1 << 15,
    OPTIONS_LIMITS = 1 << 16,
    OPTIONS_ENDPOINTS = 1 << 17,
    OPTIONS_PRECISION = 1 << 18,
} option_group;

/* What an option takes, and the type of the field that it sets. */
typedef enum option_kind {
    OPTION_SET,         /* nothing; bool */
    OPTION_CLEAR,       /* nothing; bool */
    OPTION_COUNT,       /* nothing; int */
    OPTION_NAME,        /* any bytes but none; const char * */
    OPTION_NAMES,       /* likewise, repeatable; text_list */
    OPTION_TEXT,        /* UTF-8; const char * */
    OPTION_TEXTS,       /* likewise, repeatable; text_list */
    OPTION_INTEGER,     /* 1 to `most`; int */
    OPTION_AMOUNT,      /* 0 to `most`; int */
    OPTION_PROBABILITY, /* float */
    OPTION_TIME,        /* double, in seconds */
    OPTION_DURATION,    /* likewise, above 0 */
    OPTION_SIZE,        /* uint64_t, in bytes */
    OPTION_PRECISION,   /* steno_precision */
    OPTION_FORMATS,     /* repeatable; format_set */
} option_kind;

typedef struct cli_option {
    option_group group;
    char letter; /* or 0 */
    const char *name;
    const char *value; /* its name in the help; NULL if it takes none */
    option_kind kind;
    size_t field; /* offset in `cli_settings` */
    int most;
    /* One sentence, with the default in brackets. For a FORMAT, TYPE, DEVICE or TIER, the shells' completions
     * offer the list ("a, b or c") that opens it or follows its colon. */
    const char *help;
} cli_option;

enum { OPTIONS_MAX = 128 };

/* In the order of the help; ends with a NULL name. */
extern const cli_option options_table[];

/* Reads `arguments[1]` onwards. Wrong usage is STENO_ERROR_ARGUMENT. `command` is for its sentence. */
steno_status options_parse(cli_settings *settings, unsigned groups, const char *command, int count,
                           char **arguments, steno_error *error);
void options_append_help(steno_string *help, unsigned groups);
const char *options_heading(option_group group);

const char *options_precision_name(steno_precision precision);

#endif
