/* Making text of whatever bytes a model or a file system gives. */
#ifndef STENO_TEXT_UTF8_H
#define STENO_TEXT_UTF8_H

#include "base/memory.h"

/* Appends `bytes` as valid UTF-8: what is not a character becomes U+FFFD, and NUL bytes are left out. */
void steno_utf8_append_valid(steno_string *string, const char *bytes, size_t size);

#endif
