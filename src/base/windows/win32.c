#include "base/windows/win32.h"

#include <errno.h>
#include <stdlib.h>
#include <wchar.h>

/* The strictest of the old limits, which is that on a new folder. */
enum { SHORT_PATH_LIMIT = MAX_PATH - 12 };

wchar_t *steno_win32_widen(const char *text)
{
    const int size = MultiByteToWideChar(CP_UTF8, MB_ERR_INVALID_CHARS, text, -1, NULL, 0);
    wchar_t *wide = steno_win32_check(size > 0) ? malloc((size_t)size * sizeof *wide) : NULL;
    if (wide)
        MultiByteToWideChar(CP_UTF8, 0, text, -1, wide, size);
    return wide;
}

char *steno_win32_narrow(const wchar_t *text)
{
    const int size = WideCharToMultiByte(CP_UTF8, 0, text, -1, NULL, 0, NULL, NULL);
    char *narrow = steno_win32_check(size > 0) ? malloc((size_t)size) : NULL;
    if (narrow)
        WideCharToMultiByte(CP_UTF8, 0, text, -1, narrow, size, NULL, NULL);
    return narrow;
}

char *steno_win32_variable(const char *name)
{
    wchar_t *wide_name = steno_win32_widen(name);
    const DWORD size = wide_name ? GetEnvironmentVariableW(wide_name, NULL, 0) : 0;
    wchar_t *wide = size > 1 ? calloc(size, sizeof *wide) : NULL;
    char *value =
        wide && GetEnvironmentVariableW(wide_name, wide, size) < size ? steno_win32_narrow(wide) : NULL;
    free(wide_name);
    free(wide);
    return value;
}

/* Past the limit, C:\a must be spelled \\?\C:\a, and \\server\a must be \\?\UNC\server\a. */
static wchar_t *extend(const wchar_t *path, DWORD full_size)
{
    static const wchar_t drive_prefix[] = L"\\\\?\\", network_prefix[] = L"\\\\?\\UNC";
    const size_t room = sizeof network_prefix / sizeof *network_prefix;
    wchar_t *extended = calloc(room + full_size, sizeof *extended);
    if (!extended)
        return NULL;
    const wchar_t *rest = extended + room;
    GetFullPathNameW(path, full_size, extended + room, NULL);

    const wchar_t *prefix = drive_prefix;
    if (rest[0] == L'\\' && (rest[2] == L'?' || rest[2] == L'.')) {
        prefix = L""; /* it is spelled so already, or names a device */
    } else if (rest[0] == L'\\') {
        prefix = network_prefix;
        rest++;
    }
    wcscpy(extended, prefix);
    wmemmove(extended + wcslen(prefix), rest, wcslen(rest) + 1);
    return extended;
}

wchar_t *steno_win32_path(const char *path)
{
    wchar_t *wide = steno_win32_widen(path);
    for (wchar_t *at = wide; at && *at; at++)
        if (*at == L'/') /* which is no separator in a path that begins with \\?\ */
            *at = L'\\';
    const DWORD full_size = wide ? GetFullPathNameW(wide, 0, NULL, NULL) : 0;
    if (full_size < SHORT_PATH_LIMIT)
        return wide;
    wchar_t *extended = extend(wide, full_size);
    free(wide);
    return extended;
}

static int errno_of(DWORD code)
{
    switch (code) {
    case ERROR_FILE_NOT_FOUND:
    case ERROR_PATH_NOT_FOUND:
    case ERROR_INVALID_NAME:
    case ERROR_INVALID_DRIVE:
    case ERROR_BAD_NETPATH:
    case ERROR_BAD_NET_NAME:
        return ENOENT;
    case ERROR_ACCESS_DENIED:
    case ERROR_WRITE_PROTECT:
        return EACCES;
    case ERROR_SHARING_VIOLATION:
    case ERROR_USER_MAPPED_FILE:
        return EBUSY;
    case ERROR_LOCK_VIOLATION:
        return EWOULDBLOCK;
    case ERROR_FILE_EXISTS:
    case ERROR_ALREADY_EXISTS:
        return EEXIST;
    case ERROR_DIRECTORY:
        return ENOTDIR;
    case ERROR_DIR_NOT_EMPTY:
        return ENOTEMPTY;
    case ERROR_NOT_SAME_DEVICE:
        return EXDEV;
    case ERROR_DISK_FULL:
    case ERROR_HANDLE_DISK_FULL:
        return ENOSPC;
    case ERROR_NOT_ENOUGH_MEMORY:
    case ERROR_OUTOFMEMORY:
        return ENOMEM;
    case ERROR_FILENAME_EXCED_RANGE:
        return ENAMETOOLONG;
    case ERROR_NO_UNICODE_TRANSLATION:
        return EILSEQ;
    case ERROR_BROKEN_PIPE:
    case ERROR_NO_DATA:
    case ERROR_PIPE_NOT_CONNECTED:
        return EPIPE;
    case ERROR_OPERATION_ABORTED:
        return EINTR;
    case ERROR_INVALID_HANDLE:
        return EBADF;
    default:
        return EIO;
    }
}

bool steno_win32_check(bool succeeded)
{
    if (!succeeded)
        errno = errno_of(GetLastError());
    return succeeded;
}
