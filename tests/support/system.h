/* Between support.c, and posix.c or windows.c. */
#ifndef STENO_TESTS_SUPPORT_SYSTEM_H
#define STENO_TESTS_SUPPORT_SYSTEM_H

#include <stdbool.h>

/* A new folder under /tmp, or NULL. Called once. */
const char *support_system_create_folder(void);
bool support_system_shell(const char *command);

#endif
