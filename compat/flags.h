/* The peers' command lines: tables of flags, from which both the parser and the help are made.
 * They are not `getopt_long`'s: "-ojf" is one flag, and no name may be cut short. */
#ifndef STENO_COMPAT_FLAGS_H
#define STENO_COMPAT_FLAGS_H

#include "cli/settings.h"

/* What a flag takes, and the type of the field that it sets. */
typedef enum flag_kind {
    FLAG_SET,     /* nothing; bool */
    FLAG_CLEAR,   /* nothing; bool */
    FLAG_BOOLEAN, /* nothing for true, or "=true", "=no", "=0" and the like; bool */
    FLAG_INTEGER, /* `least` to `most`; int */
    FLAG_NUMBER,  /* likewise; float */
    FLAG_NAME,    /* any bytes; const char * */
    FLAG_NAMES,   /* likewise, repeatable; text_list */
    FLAG_TEXT,    /* UTF-8; const char * */
    FLAG_TEXTS,   /* likewise, repeatable; text_list */
} flag_kind;

typedef enum flag_fate {
    FLAG_TRANSLATED, /* sets its field */
    FLAG_ACCEPTED,   /* only tunes the peer's internals: its value is checked and dropped */
    FLAG_REFUSED,    /* asks for something that steno lacks */
} flag_fate;

/* A table ends with a row of zeros. */
typedef struct compat_flag {
    const char *spellings; /* separated by spaces: "-m --model" */
    flag_kind kind;
    size_t field;       /* offset in the program's settings */
    const char *help;   /* with the default in brackets; of a refused flag, the feature: "grammars" */
    double least, most; /* both 0: any number that fits the field */
    flag_fate fate;
    const char *unless; /* a refused flag is accepted with this value, which asks for nothing; or NULL */
} compat_flag;

/* Rows, given `#define FLAG_SETTINGS type`. Designators may follow the last argument: `.most = 1`. */
#define FLAG(names, type, member, ...)                                                                       \
    {                                                                                                        \
        .spellings = (names), .kind = FLAG_##type, .field = offsetof(FLAG_SETTINGS, member),                 \
        .help = __VA_ARGS__                                                                                  \
    }
#define FLAG_ACCEPT(names, type)                                                                             \
    {                                                                                                        \
        .spellings = (names), .kind = FLAG_##type, .fate = FLAG_ACCEPTED                                     \
    }
#define FLAG_REFUSE(names, type, ...)                                                                        \
    {                                                                                                        \
        .spellings = (names), .kind = FLAG_##type, .fate = FLAG_REFUSED, .help = __VA_ARGS__                 \
    }

/* Below, `tables` is a list that ends with NULL. Wrong usage is STENO_ERROR_ARGUMENT, and a refused flag is
 * STENO_ERROR_UNSUPPORTED. Strings are not copied. */

/* Reads all `count` arguments. A value is the next argument, or follows "=". Those that are no flags, and
 * "-", are added to `operands`; if that is NULL they are wrong usage. */
steno_status flags_parse(const compat_flag *const *tables, void *settings, text_list *operands, int count,
                         char *const *arguments, steno_error *error);
/* One setting from elsewhere, such as the environment. `origin` names it in a sentence. */
steno_status flags_apply(const compat_flag *flag, void *settings, const char *origin, const char *value,
                         steno_error *error);
/* NULL if no flag is spelt so. */
const compat_flag *flags_find(const compat_flag *const *tables, const char *spelling);

/* The translated flags, each with its help; then the names of those accepted, and of those refused. */
void flags_append_help(steno_string *help, const compat_flag *const *tables);

#endif
