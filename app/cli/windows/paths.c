/* The parts of platform.h about files and folders. */
#include "cli/platform.h"

#include "base/error.h"
#include "base/file.h"
#include "base/windows/win32.h"

#include <stdlib.h>
#include <string.h>

/* The name that was found, in the pattern's folder. */
static bool add_match(text_list *paths, const char *pattern, const wchar_t *found, steno_arena *arena)
{
    char *name = steno_win32_narrow(found);
    char *path =
        name ? steno_format("%.*s%s", (int)(steno_path_name(pattern) - pattern), pattern, name) : NULL;
    const char *kept = path ? steno_arena_copy(arena, path, strlen(path)) : NULL;
    free(name);
    free(path);
    return kept && STENO_ARRAY_PUSH(paths, kept);
}

/* False if memory ran out. */
static bool add_matches(text_list *paths, const char *pattern, steno_arena *arena)
{
    wchar_t *wide = steno_win32_path(pattern);
    WIN32_FIND_DATAW entry;
    HANDLE search = wide ? FindFirstFileW(wide, &entry) : INVALID_HANDLE_VALUE;
    free(wide);
    if (search == INVALID_HANDLE_VALUE)
        return true;
    bool added = true;
    do {
        if (entry.cFileName[0] != L'.') /* as in other systems' shells */
            added = add_match(paths, pattern, entry.cFileName, arena);
    } while (added && FindNextFileW(search, &entry));
    FindClose(search);
    return added;
}

static int compare_paths(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static bool add_expanded(text_list *paths, const char *path, steno_arena *arena)
{
    const size_t first = paths->count;
    if (strpbrk(steno_path_name(path), "*?") && !add_matches(paths, path, arena))
        return false;
    if (paths->count == first)
        return STENO_ARRAY_PUSH(paths, path);
    qsort((void *)(paths->items + first), paths->count - first, sizeof *paths->items, compare_paths);
    return true;
}

steno_status platform_expand_wildcards(text_list *paths, steno_arena *arena, steno_error *error)
{
    text_list expanded = {0};
    bool added = true;
    for (size_t i = 0; i < paths->count && added; i++)
        added = add_expanded(&expanded, paths->items[i], arena);
    free((void *)paths->items);
    *paths = expanded;
    return added ? STENO_OK : STENO_FAIL_MEMORY(error);
}

static char *final_path(HANDLE file)
{
    const DWORD size = GetFinalPathNameByHandleW(file, NULL, 0, 0);
    wchar_t *wide = size > 0 ? calloc(size + 1, sizeof *wide) : NULL;
    char *path = wide && GetFinalPathNameByHandleW(file, wide, size + 1, 0) ? steno_win32_narrow(wide) : NULL;
    free(wide);
    return path;
}

char *platform_link_target(const char *path)
{
    wchar_t *wide = steno_win32_path(path);
    const DWORD attributes = wide ? GetFileAttributesW(wide) : INVALID_FILE_ATTRIBUTES;
    const bool is_link = attributes != INVALID_FILE_ATTRIBUTES && (attributes & FILE_ATTRIBUTE_REPARSE_POINT);
    HANDLE file = is_link ? CreateFileW(wide, 0, 0, NULL, OPEN_EXISTING, 0, NULL) : INVALID_HANDLE_VALUE;
    free(wide);
    if (file == INVALID_HANDLE_VALUE)
        return NULL;
    char *target = final_path(file);
    CloseHandle(file);
    return target;
}

/* Only trying tells what access lists, shares and read-only disks allow. */
bool platform_can_write_in(const char *folder)
{
    char *path = steno_format("%s/trial", folder);
    steno_atomic_file trial = {0};
    const bool can = path && steno_atomic_file_open(&trial, path, NULL) == STENO_OK;
    steno_atomic_file_discard(&trial);
    free(path);
    return can;
}

/* A user's profile is closed to others, which %TEMP% need not be. */
char *platform_private_folder(void)
{
    const char *profile = getenv("LOCALAPPDATA");
    char *path = profile && *profile ? steno_format("%s\\Temp\\steno", profile) : NULL;
    if (path && steno_folder_create(path, NULL) == STENO_OK)
        return path;
    free(path);
    return NULL;
}
