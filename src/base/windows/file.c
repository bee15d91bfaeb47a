#include "base/error.h"
#include "base/memory.h"
#include "base/system.h"
#include "base/windows/win32.h"

#include <errno.h>
#include <fcntl.h>
#include <io.h>
#include <stdlib.h>
#include <string.h>

#define PIPES "\\\\.\\pipe\\"

enum { LONGEST_RENAME_PAUSE_MS = 512 };

/* Shared in every way, so that an open file can be renamed and removed, as on other systems. */
static HANDLE open_handle(const char *path, DWORD access, DWORD disposition, DWORD flags)
{
    wchar_t *wide = steno_win32_path(path);
    if (!wide)
        return NULL;
    const DWORD sharing = FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE;
    HANDLE handle = CreateFileW(wide, access, sharing, NULL, disposition, flags, NULL);
    const bool opened = steno_win32_check(handle != INVALID_HANDLE_VALUE);
    free(wide);
    return opened ? handle : NULL;
}

static HANDLE handle_of(FILE *file)
{
    return (HANDLE)_get_osfhandle(_fileno(file)); /* NOLINT(performance-no-int-to-ptr): it is a handle */
}

static uint64_t join_halves(DWORD high, DWORD low)
{
    return (uint64_t)high << 32 | low;
}

static steno_path_info inspect_handle(HANDLE handle)
{
    BY_HANDLE_FILE_INFORMATION status;
    if (GetFileType(handle) != FILE_TYPE_DISK || !GetFileInformationByHandle(handle, &status))
        return (steno_path_info){.kind = STENO_PATH_OTHER};
    const FILETIME modified = status.ftLastWriteTime;
    return (steno_path_info){
        .kind = status.dwFileAttributes & FILE_ATTRIBUTE_DIRECTORY ? STENO_PATH_FOLDER : STENO_PATH_FILE,
        .size = join_halves(status.nFileSizeHigh, status.nFileSizeLow),
        .volume = status.dwVolumeSerialNumber,
        .identity = join_halves(status.nFileIndexHigh, status.nFileIndexLow),
        .modified = (int64_t)(join_halves(modified.dwHighDateTime, modified.dwLowDateTime) / 10),
    };
}

steno_path_info steno_path_inspect(const char *path)
{
    if (_strnicmp(path, PIPES, strlen(PIPES)) == 0) /* opening one to look would use up its connection */
        return (steno_path_info){.kind = STENO_PATH_OTHER};
    HANDLE handle = open_handle(path, 0, OPEN_EXISTING, FILE_FLAG_BACKUP_SEMANTICS); /* folders too */
    if (!handle)
        return (steno_path_info){.kind = STENO_PATH_MISSING};
    const steno_path_info info = inspect_handle(handle);
    CloseHandle(handle);
    return info;
}

steno_path_info steno_system_inspect(FILE *file)
{
    return inspect_handle(handle_of(file));
}

char *steno_path_absolute(const char *path)
{
    wchar_t *wide = steno_win32_widen(path);
    const DWORD size = wide ? GetFullPathNameW(wide, 0, NULL, NULL) : 0;
    wchar_t *full = size > 0 ? calloc(size, sizeof *full) : NULL;
    char *absolute =
        full && GetFullPathNameW(wide, size, full, NULL) < size ? steno_win32_narrow(full) : NULL;
    free(wide);
    free(full);
    return absolute;
}

/* Always binary: steno writes the same bytes on every system. */
static FILE *open_stream(const char *path, const char *mode)
{
    const bool reads = mode[0] == 'r', appends = mode[0] == 'a', updates = strchr(mode, '+') != NULL;
    const DWORD access = (reads || updates ? GENERIC_READ : 0) | (!reads || updates ? GENERIC_WRITE : 0);
    const DWORD replaces = strchr(mode, 'x') ? CREATE_NEW : CREATE_ALWAYS;
    const DWORD disposition = reads ? OPEN_EXISTING : appends ? OPEN_ALWAYS : replaces;
    HANDLE handle = open_handle(path, access, disposition, FILE_ATTRIBUTE_NORMAL);
    if (!handle)
        return NULL;

    const int descriptor = _open_osfhandle((intptr_t)handle, _O_NOINHERIT | (appends ? _O_APPEND : 0));
    if (descriptor < 0) {
        CloseHandle(handle);
        return NULL;
    }
    const char stream_mode[] = {mode[0], 'b', updates ? '+' : '\0', '\0'};
    FILE *file = _fdopen(descriptor, stream_mode);
    if (!file)
        _close(descriptor);
    return file;
}

steno_status steno_file_open(FILE **file, const char *path, const char *mode, steno_error *error)
{
    *file = open_stream(path, mode);
    return *file ? STENO_OK : steno_fail_on_path(error, mode[0] == 'r' ? "open" : "write", path);
}

FILE *steno_file_temporary(const char *folder)
{
    wchar_t usual[MAX_PATH + 1], name[MAX_PATH];
    wchar_t *given = folder && *folder ? steno_win32_widen(folder) : NULL;
    const bool created = steno_win32_check((given || GetTempPathW(STENO_COUNT(usual), usual)) &&
                                           GetTempFileNameW(given ? given : usual, L"stn", 0, name));
    char *path = created ? steno_win32_narrow(name) : NULL;
    FILE *file = path ? open_stream(path, "w+") : NULL;
    if (created)
        DeleteFileW(name); /* once it is closed */
    free(given);
    free(path);
    return file;
}

/* On a pipe, the C library's calls may succeed and mean nothing. */
static bool is_on_disk(FILE *file)
{
    return GetFileType(handle_of(file)) == FILE_TYPE_DISK;
}

bool steno_file_seek(FILE *file, int64_t offset, int origin)
{
    if (!is_on_disk(file) || _fseeki64(file, offset, origin) != 0)
        return false;
    if (feof(file)) /* which MinGW's seek leaves set under Wine */
        clearerr(file);
    return true;
}

int64_t steno_file_tell(FILE *file)
{
    return is_on_disk(file) ? _ftelli64(file) : -1;
}

/* A file cannot be replaced while anyone has it open, as virus scanners and indexers do for a moment after
 * each change. This waits a second in all. */
static bool move_patiently(const wchar_t *from, const wchar_t *to)
{
    for (DWORD pause_ms = 1; !steno_win32_check(MoveFileExW(from, to, MOVEFILE_REPLACE_EXISTING));
         pause_ms *= 2) {
        if ((errno != EACCES && errno != EBUSY) || pause_ms > LONGEST_RENAME_PAUSE_MS)
            return false;
        Sleep(pause_ms);
    }
    return true;
}

steno_status steno_file_rename(const char *from, const char *to, steno_error *error)
{
    wchar_t *wide_from = steno_win32_path(from);
    wchar_t *wide_to = steno_win32_path(to);
    const bool renamed = wide_from && wide_to && move_patiently(wide_from, wide_to);
    const steno_status status = renamed ? STENO_OK : steno_fail_on_path(error, "write", to);
    free(wide_from);
    free(wide_to);
    return status;
}

static bool remove_entry(const wchar_t *path)
{
    const DWORD attributes = GetFileAttributesW(path);
    if (attributes == INVALID_FILE_ATTRIBUTES)
        return false;
    return attributes & FILE_ATTRIBUTE_DIRECTORY ? RemoveDirectoryW(path) : DeleteFileW(path);
}

steno_status steno_path_remove(const char *path, steno_error *error)
{
    wchar_t *wide = steno_win32_path(path);
    const bool gone = wide && (steno_win32_check(remove_entry(wide)) || errno == ENOENT);
    const steno_status status = gone ? STENO_OK : steno_fail_on_path(error, "remove", path);
    free(wide);
    return status;
}

bool steno_file_try_lock(FILE *file)
{
    /* A lock here keeps others from the bytes under it, so it lies past the end of any file. */
    OVERLAPPED place = {.OffsetHigh = 1U << 30};
    const DWORD how = LOCKFILE_EXCLUSIVE_LOCK | LOCKFILE_FAIL_IMMEDIATELY;
    return steno_win32_check(LockFileEx(handle_of(file), how, 0, 1, 0, &place));
}

bool steno_system_empty(FILE *file)
{
    return _chsize_s(_fileno(file), 0) == 0;
}

bool steno_system_sync(FILE *file)
{
    return !is_on_disk(file) || steno_win32_check(FlushFileBuffers(handle_of(file)));
}

bool steno_system_create_folder(const char *path)
{
    wchar_t *wide = steno_win32_path(path);
    const bool created = wide && steno_win32_check(CreateDirectoryW(wide, NULL));
    free(wide);
    return created;
}

static bool add_entries(steno_folder_listing *listing, const wchar_t *pattern)
{
    WIN32_FIND_DATAW entry;
    HANDLE search = FindFirstFileW(pattern, &entry);
    if (search == INVALID_HANDLE_VALUE) /* an empty drive has not even "." */
        return steno_win32_check(GetLastError() == ERROR_FILE_NOT_FOUND);
    bool added;
    do {
        char name[3 * MAX_PATH]; /* a UTF-16 unit is at most three bytes */
        WideCharToMultiByte(CP_UTF8, 0, entry.cFileName, -1, name, sizeof name, NULL, NULL);
        added = steno_folder_listing_add(listing, name);
    } while (added && FindNextFileW(search, &entry));
    const bool listed = added && steno_win32_check(GetLastError() == ERROR_NO_MORE_FILES);
    FindClose(search);
    return listed;
}

bool steno_system_list_folder(steno_folder_listing *listing, const char *path)
{
    char *pattern = steno_format("%s%s*", path, *steno_path_name(path) ? "\\" : "");
    wchar_t *wide = pattern ? steno_win32_path(pattern) : NULL;
    const bool listed = wide && add_entries(listing, wide);
    free(pattern);
    free(wide);
    return listed;
}

const uint8_t *steno_system_map(FILE *file, size_t size)
{
    HANDLE section = CreateFileMappingW(handle_of(file), NULL, PAGE_READONLY, 0, 0, NULL);
    if (!steno_win32_check(section != NULL))
        return NULL;
    const uint8_t *bytes = MapViewOfFile(section, FILE_MAP_READ, 0, 0, size);
    steno_win32_check(bytes != NULL);
    CloseHandle(section); /* the view holds on to it */
    return bytes;
}

void steno_mapping_close(steno_mapping *mapping)
{
    if (mapping->bytes)
        UnmapViewOfFile(mapping->bytes);
    *mapping = (steno_mapping){0};
}

void steno_mapping_evict(const steno_mapping *mapping, const void *bytes, size_t size)
{
    const size_t offset = (uintptr_t)bytes - (uintptr_t)mapping->bytes;
    /* Unlocking pages that are not locked takes them out of the working set. */
    if (offset < mapping->size && size <= mapping->size - offset)
        VirtualUnlock((void *)bytes, size);
}

unsigned long steno_system_process_id(void)
{
    return GetCurrentProcessId();
}
