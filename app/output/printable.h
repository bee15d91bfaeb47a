/* Making text of bytes that nobody has vouched for. */
#ifndef STENO_APP_OUTPUT_PRINTABLE_H
#define STENO_APP_OUTPUT_PRINTABLE_H

#include "output/output.h"

/* Gives the character at `*text`, which is not at its end, and moves past it. A stray byte is U+FFFD. */
int32_t output_next_character(const char **text);
void output_append_character(steno_string *string, int32_t character);

/* Control characters, and Unicode's separators of lines and paragraphs. */
bool output_is_control(int32_t character);
/* The character itself, or what `output_append_printable` puts in its place. */
int32_t output_printable(int32_t character);

/* With its quotes. Control characters are escaped, and a stray byte is U+FFFD. */
void output_append_json_string(steno_string *string, const char *text);

#endif
