/* Languages by the names that people give them. */
#ifndef STENO_TEXT_LANGUAGE_H
#define STENO_TEXT_LANGUAGE_H

#include <stdbool.h>
#include <stddef.h>

enum { STENO_LANGUAGE_COUNT = 100 };

/* In the order of Whisper's language tokens; a language's number is its place here. */
extern const char *const steno_language_codes[STENO_LANGUAGE_COUNT];
/* Their English names in lower case, as OpenAI's API gives them. */
extern const char *const steno_language_names[STENO_LANGUAGE_COUNT];

/* The number of a code ("de"), locale ("pt-BR", "zh_CN.UTF-8") or English name, in any case; or -1. */
int steno_language_find(const char *name, size_t length);
/* Whether a name spells `locale`, in any case, with '_' for '-', and but for an encoding or variant. */
bool steno_locale_is(const char *name, size_t length, const char *locale);

#endif
