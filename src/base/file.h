/* Files and folders, by UTF-8 path. Errors name the path. */
#ifndef STENO_BASE_FILE_H
#define STENO_BASE_FILE_H

#include "steno.h"

#include <stdio.h>

typedef enum steno_path_kind {
    STENO_PATH_MISSING,
    STENO_PATH_FILE,
    STENO_PATH_FOLDER,
    STENO_PATH_OTHER, /* a pipe or a device */
} steno_path_kind;

typedef struct steno_path_info {
    steno_path_kind kind; /* of what a link points to */
    uint64_t size;
    uint64_t volume, identity; /* equal for two names of one file */
    int64_t modified;          /* in microseconds, from the system's own start of time */
} steno_path_info;

steno_path_info steno_path_inspect(const char *path);
/* The part after the last separator. */
const char *steno_path_name(const char *path);
/* `folder`, a separator unless it ends with one, and `name`; for `free`, or NULL. */
char *steno_path_join(const char *folder, const char *name);

/* The same place as seen from any working folder, with no link resolved; for `free`, or NULL. */
char *steno_path_absolute(const char *path);
/* `stem` with an ending that no other process, and no other `owner` in this one, gets; for `free`, or NULL.
 */
char *steno_path_private(const char *stem, const void *owner);

/* As `fopen`, but the stream is not inherited by child processes. */
steno_status steno_file_open(FILE **file, const char *path, const char *mode, steno_error *error);
/* As `tmpfile`, but in `folder` unless that is NULL or empty, and not inherited by child processes. Gives
 * NULL with errno set. */
FILE *steno_file_temporary(const char *folder);
/* As `fseek` and `ftell`, past 2 GiB too. */
bool steno_file_seek(FILE *file, int64_t offset, int origin);
int64_t steno_file_tell(FILE *file);
/* Waits until a file's bytes are on the disk; fails if any write failed. */
steno_status steno_file_sync(FILE *file, const char *path, steno_error *error);
/* The same, and closes it. */
steno_status steno_file_close_written(FILE *file, const char *path, steno_error *error);
/* Replaces `to` in one step. */
steno_status steno_file_rename(const char *from, const char *to, steno_error *error);
/* A file, a link or an empty folder. A missing one is no error. */
steno_status steno_path_remove(const char *path, steno_error *error);
/* Takes the lock on an open file, until it is closed or the process ends; false if another holds it. */
bool steno_file_try_lock(FILE *file);
/* Opens a file for appending, locks it and empties it; STENO_AGAIN, with no sentence, if another holds it.
 * Rename or remove it before closing it: once closed, it is the next comer's to empty. */
steno_status steno_file_claim(FILE **file, const char *path, steno_error *error);

/* With its parents. An existing one is no error. */
steno_status steno_folder_create(const char *path, steno_error *error);

typedef struct steno_folder_listing {
    char **items; /* names in byte order, without "." and ".." */
    size_t count, capacity;
} steno_folder_listing;

steno_status steno_folder_list(steno_folder_listing *listing, const char *path, steno_error *error);
void steno_folder_listing_free(steno_folder_listing *listing);

/* A whole file, read-only. All zeros is closed; an empty file has NULL bytes. */
typedef struct steno_mapping {
    const uint8_t *bytes;
    size_t size;
} steno_mapping;

steno_status steno_mapping_open(steno_mapping *mapping, const char *path, steno_error *error);
void steno_mapping_close(steno_mapping *mapping);
/* Lets go of the memory behind a range; it is read again if touched. Ignores ranges outside the mapping. */
void steno_mapping_evict(const steno_mapping *mapping, const void *bytes, size_t size);

/* A file that appears under its name whole or not at all. Until then it is NAME.steno-0.tmp, or has the next
 * number that nobody holds; so what a killed process left is taken over by the next to write NAME. */
typedef struct steno_atomic_file {
    FILE *file;
    char *path, *temporary_path;
} steno_atomic_file;

steno_status steno_atomic_file_open(steno_atomic_file *atomic, const char *path, steno_error *error);
/* Each ends it. Discarding after a commit, a failure or nothing at all is harmless. */
steno_status steno_atomic_file_commit(steno_atomic_file *atomic, steno_error *error);
void steno_atomic_file_discard(steno_atomic_file *atomic);

#endif
