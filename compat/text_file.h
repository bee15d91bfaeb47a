/* Small text files, as people save them: lists, configurations and results. */
#ifndef STENO_COMPAT_TEXT_FILE_H
#define STENO_COMPAT_TEXT_FILE_H

#include "base/memory.h"
#include "steno.h"

/* Up to 64 MB, without a byte order mark. It may be a pipe. The text is the arena's. */
steno_status text_file_read(char **text, const char *path, steno_arena *arena, steno_error *error);
/* Cuts off the first line, without its ending or the blanks before that; NULL once there is none. */
char *text_file_next_line(char **text);
void text_file_trim_end(char *text);

/* A file appears whole or not at all, and its folder is made. A pipe or a device is written in place. */
steno_status text_file_write(const char *path, const steno_string *text, steno_error *error);

#endif
