/* Between file.c and the folders posix/ and windows/. A call that fails sets errno. */
#ifndef STENO_BASE_SYSTEM_H
#define STENO_BASE_SYSTEM_H

#include "base/file.h"

#ifdef _WIN32
#define STENO_PATH_SEPARATORS "/\\"
#define STENO_DRIVE_LENGTH(path) ((path)[0] && (path)[1] == ':' ? 2 : 0) /* as in C:talk.wav */
#else
#define STENO_PATH_SEPARATORS "/"
#define STENO_DRIVE_LENGTH(path) 0
#endif

/* "cannot <verb> '<path>': <what errno says>", as an error of memory or of I/O. */
steno_status steno_fail_on_path(steno_error *error, const char *verb, const char *path);
bool steno_folder_listing_add(steno_folder_listing *listing, const char *name);

steno_path_info steno_system_inspect(FILE *file);
bool steno_system_empty(FILE *file);
bool steno_system_sync(FILE *file);
bool steno_system_create_folder(const char *path);
bool steno_system_list_folder(steno_folder_listing *listing, const char *path);
const uint8_t *steno_system_map(FILE *file, size_t size);
unsigned long steno_system_process_id(void);

#endif
