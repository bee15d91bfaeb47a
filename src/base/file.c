/* The parts of file.h that are the same on every system. */
#include "base/file.h"

#include "base/error.h"
#include "base/memory.h"
#include "base/system.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

const char *steno_path_name(const char *path)
{
    const char *name = path + STENO_DRIVE_LENGTH(path);
    for (const char *at = path; *at; at++)
        if (strchr(STENO_PATH_SEPARATORS, *at))
            name = at + 1;
    return name;
}

char *steno_path_join(const char *folder, const char *name)
{
    return steno_format("%s%s%s", folder, *steno_path_name(folder) ? "/" : "", name);
}

char *steno_path_private(const char *stem, const void *owner)
{
    return steno_format("%s.%lx-%zx.tmp", stem, steno_system_process_id(),
                        (size_t)((uintptr_t)owner >> 4 & 0xFFFFFFF));
}

steno_status steno_fail_on_path(steno_error *error, const char *verb, const char *path)
{
    if (errno == ENOMEM)
        return STENO_FAIL(error, STENO_ERROR_MEMORY, "there is not enough memory to %s '%s'", verb, path);
    return STENO_FAIL(error, STENO_ERROR_IO, "cannot %s '%s': %s", verb, path, strerror(errno));
}

steno_status steno_file_sync(FILE *file, const char *path, steno_error *error)
{
    const bool written = fflush(file) == 0 && !ferror(file) && steno_system_sync(file);
    return written ? STENO_OK : steno_fail_on_path(error, "write", path);
}

steno_status steno_file_close_written(FILE *file, const char *path, steno_error *error)
{
    const steno_status status = steno_file_sync(file, path, error);
    if (fclose(file) != 0 && status == STENO_OK)
        return steno_fail_on_path(error, "write", path);
    return status;
}

static bool create_if_missing(const char *path)
{
    if (steno_system_create_folder(path))
        return true;
    const int cause = errno;
    const bool exists = steno_path_inspect(path).kind == STENO_PATH_FOLDER;
    errno = cause;
    return exists;
}

steno_status steno_folder_create(const char *path, steno_error *error)
{
    char *parent = steno_format("%s", path);
    if (!parent)
        return STENO_FAIL_MEMORY(error);
    /* A parent that cannot be made, such as a drive, matters only if the folder itself then cannot. */
    for (size_t at = 1; at < strlen(path); at++) {
        if (!strchr(STENO_PATH_SEPARATORS, path[at]))
            continue;
        parent[at] = '\0';
        steno_system_create_folder(parent);
        parent[at] = path[at];
    }
    free(parent);
    return create_if_missing(path) ? STENO_OK : steno_fail_on_path(error, "create the folder", path);
}

bool steno_folder_listing_add(steno_folder_listing *listing, const char *name)
{
    if (strcmp(name, ".") == 0 || strcmp(name, "..") == 0)
        return true;
    char *copy = steno_format("%s", name);
    if (copy && STENO_ARRAY_PUSH(listing, copy))
        return true;
    free(copy);
    errno = ENOMEM;
    return false;
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

steno_status steno_folder_list(steno_folder_listing *listing, const char *path, steno_error *error)
{
    *listing = (steno_folder_listing){0};
    if (!steno_system_list_folder(listing, path)) {
        const steno_status status = steno_fail_on_path(error, "list the folder", path);
        steno_folder_listing_free(listing);
        return status;
    }
    if (listing->count > 1)
        qsort(listing->items, listing->count, sizeof *listing->items, compare_names);
    return STENO_OK;
}

void steno_folder_listing_free(steno_folder_listing *listing)
{
    for (size_t i = 0; i < listing->count; i++)
        free(listing->items[i]);
    free(listing->items);
    *listing = (steno_folder_listing){0};
}

steno_status steno_mapping_open(steno_mapping *mapping, const char *path, steno_error *error)
{
    *mapping = (steno_mapping){0};
    const steno_path_kind kind = steno_path_inspect(path).kind;
    if (kind == STENO_PATH_FOLDER || kind == STENO_PATH_OTHER)
        return STENO_FAIL(error, STENO_ERROR_IO, "'%s' is not a regular file", path);
    FILE *file;
    STENO_TRY(steno_file_open(&file, path, "rb", error));
    const int64_t size = steno_file_seek(file, 0, SEEK_END) ? steno_file_tell(file) : -1;
    if (size > 0 && (uint64_t)size <= SIZE_MAX)
        mapping->bytes = steno_system_map(file, (size_t)size);
    const steno_status status =
        mapping->bytes || size == 0 ? STENO_OK : steno_fail_on_path(error, "map", path);
    mapping->size = mapping->bytes ? (size_t)size : 0;
    fclose(file);
    return status;
}

/* Its last holder may have renamed or removed it between our opening and our locking. */
static bool is_still_at(FILE *file, const char *path)
{
    const steno_path_info held = steno_system_inspect(file), named = steno_path_inspect(path);
    return named.kind == held.kind && named.volume == held.volume && named.identity == held.identity;
}

steno_status steno_file_claim(FILE **file, const char *path, steno_error *error)
{
    STENO_TRY(steno_file_open(file, path, "ab", error));
    /* A file system without locks is written to all the same. */
    const bool is_ours = (steno_file_try_lock(*file) || errno != EWOULDBLOCK) && is_still_at(*file, path);
    if (is_ours && steno_system_empty(*file))
        return STENO_OK;
    const steno_status status = is_ours ? steno_fail_on_path(error, "write", path) : STENO_AGAIN;
    const int cause = errno;
    fclose(*file);
    errno = cause;
    *file = NULL;
    return status;
}

static steno_status claim_temporary(steno_atomic_file *atomic, steno_error *error)
{
    enum { MOST_WRITERS = 1000 };
    for (int number = 0; number < MOST_WRITERS; number++) {
        free(atomic->temporary_path);
        atomic->temporary_path = steno_format("%s.steno-%d.tmp", atomic->path, number);
        if (!atomic->temporary_path)
            return STENO_FAIL_MEMORY(error);
        const steno_status status = steno_file_claim(&atomic->file, atomic->temporary_path, NULL);
        if (status != STENO_AGAIN)
            return status == STENO_OK ? STENO_OK : steno_fail_on_path(error, "write", atomic->path);
    }
    return STENO_FAIL(error, STENO_ERROR_IO, "%d others are writing '%s'", MOST_WRITERS, atomic->path);
}

steno_status steno_atomic_file_open(steno_atomic_file *atomic, const char *path, steno_error *error)
{
    *atomic = (steno_atomic_file){.path = steno_format("%s", path)};
    const steno_status status = atomic->path ? claim_temporary(atomic, error) : STENO_FAIL_MEMORY(error);
    if (status != STENO_OK)
        steno_atomic_file_discard(atomic);
    return status;
}

steno_status steno_atomic_file_commit(steno_atomic_file *atomic, steno_error *error)
{
    steno_status status = steno_file_sync(atomic->file, atomic->path, error);
    if (status == STENO_OK)
        status = steno_file_rename(atomic->temporary_path, atomic->path, error);
    if (status == STENO_OK) {
        fclose(atomic->file);
        atomic->file = NULL;
    }
    steno_atomic_file_discard(atomic);
    return status;
}

void steno_atomic_file_discard(steno_atomic_file *atomic)
{
    if (atomic->file) {
        steno_path_remove(atomic->temporary_path, NULL);
        fclose(atomic->file);
    }
    free(atomic->path);
    free(atomic->temporary_path);
    *atomic = (steno_atomic_file){0};
}
