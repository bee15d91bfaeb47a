#include "server/bare_text.h"

#include <string.h>

void bare_text_append(steno_string *string, const char *text)
{
    steno_string_append(string, "", 0);
    for (; *text; text++) {
        const char lower = (char)(*text >= 'A' && *text <= 'Z' ? *text - 'A' + 'a' : *text);
        if (!strchr(".,?!;:\"()[]{}", lower))
            steno_string_append(string, &lower, 1);
    }
}
