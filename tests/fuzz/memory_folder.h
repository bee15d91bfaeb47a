/* A folder that exists only in memory. The linker puts it in the place of base/file.h's reading, so no input
 * waits for a disk, the sanitizers watch the edges of each file, and a path out of the folder is a failure.
 */
#ifndef STENO_TESTS_FUZZ_MEMORY_FOLDER_H
#define STENO_TESTS_FUZZ_MEMORY_FOLDER_H

#include "fuzz/targets.h"

#define MEMORY_FOLDER "fuzzed"

/* The file is `head` and then `body`, whose bytes must stay until the folder is cleared. */
void memory_folder_add(steno_cursor name, steno_cursor head, steno_cursor body);
void memory_folder_clear(void);

static inline steno_cursor memory_text(const char *text)
{
    return (steno_cursor){.at = (const uint8_t *)text, .left = strlen(text)};
}

#endif
