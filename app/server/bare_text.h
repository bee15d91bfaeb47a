/* NeMo-Speech.cpp's text "without automatic punctuation". It is in every build, with or without the server.
 */
#ifndef STENO_APP_SERVER_BARE_TEXT_H
#define STENO_APP_SERVER_BARE_TEXT_H

#include "base/memory.h"

/* Appends `text` with ASCII letters in lower case and without any of . , ? ! ; : " ( ) [ ] { } */
void bare_text_append(steno_string *string, const char *text);

#endif
