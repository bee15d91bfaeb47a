/* The parts of platform.h about standard streams. */
#include "cli/platform.h"

#include "base/windows/win32.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

enum { LARGEST_WRITE = 1 << 14, POLL_MS = 10 };

/* `_isatty` would say so of NUL too. */
static bool is_console(HANDLE stream)
{
    DWORD mode;
    return GetConsoleMode(stream, &mode);
}

bool platform_is_terminal(FILE *stream)
{
    return is_console(GetStdHandle(stream == stdin    ? STD_INPUT_HANDLE
                                   : stream == stdout ? STD_OUTPUT_HANDLE
                                                      : STD_ERROR_HANDLE));
}

int platform_terminal_columns(void)
{
    HANDLE console = GetStdHandle(STD_ERROR_HANDLE);
    DWORD mode;
    CONSOLE_SCREEN_BUFFER_INFO screen;
    if (!GetConsoleMode(console, &mode) || !(mode & ENABLE_VIRTUAL_TERMINAL_PROCESSING) ||
        !GetConsoleScreenBufferInfo(console, &screen))
        return 0;
    return screen.srWindow.Right - screen.srWindow.Left + 1;
}

/* A pipe cannot be waited for. True too if it cannot be looked into: a read then tells why. */
static bool wait_for_bytes(HANDLE input, int wait_ms)
{
    const double deadline = steno_clock() + wait_ms / 1000.0;
    DWORD waiting;
    while (PeekNamedPipe(input, NULL, 0, NULL, &waiting, NULL) && waiting == 0) {
        if (steno_clock() >= deadline)
            return false;
        Sleep(POLL_MS);
    }
    return true;
}

bool platform_read_stdin(void *bytes, size_t *size, int wait_ms, bool *has_ended)
{
    HANDLE input = GetStdHandle(STD_INPUT_HANDLE);
    const bool is_ready = wait_for_bytes(input, wait_ms);
    DWORD got = 0;
    const bool failed = is_ready && !ReadFile(input, bytes, (DWORD)STENO_MIN(*size, MAXDWORD), &got, NULL) &&
                        GetLastError() != ERROR_BROKEN_PIPE;
    *size = got;
    *has_ended = is_ready && !failed && got == 0;
    return steno_win32_check(!failed);
}

/* In UTF-16, as the console's code page belongs to the shell. Gives the number of bytes written. */
static DWORD write_to_console(HANDLE console, const char *bytes, size_t size)
{
    size_t taken = STENO_MIN(size, LARGEST_WRITE);
    while (taken < size && taken > LARGEST_WRITE - 3 && (bytes[taken] & 0xC0) == 0x80)
        taken--; /* to the start of a character */
    wchar_t wide[LARGEST_WRITE];
    const int length = MultiByteToWideChar(CP_UTF8, 0, bytes, (int)taken, wide, LARGEST_WRITE);
    DWORD written;
    return WriteConsoleW(console, wide, (DWORD)length, &written, NULL) ? (DWORD)taken : 0;
}

static DWORD write_to_file(HANDLE file, const char *bytes, size_t size)
{
    DWORD written;
    return WriteFile(file, bytes, (DWORD)STENO_MIN(size, LARGEST_WRITE), &written, NULL) ? written : 0;
}

static bool write_all(DWORD which, const char *bytes, size_t size)
{
    HANDLE stream = GetStdHandle(which);
    const bool to_console = is_console(stream);
    while (size > 0) {
        const DWORD written = (to_console ? write_to_console : write_to_file)(stream, bytes, size);
        if (!steno_win32_check(written > 0))
            return false;
        bytes += written;
        size -= written;
    }
    return true;
}

bool platform_write_stdout(const char *bytes, size_t size)
{
    return write_all(STD_OUTPUT_HANDLE, bytes, size);
}

void platform_print_stderr(const char *format, ...)
{
    char room[1024]; /* so that a want of memory can be told */
    va_list arguments;
    va_start(arguments, format);
    const int length = vsnprintf(room, sizeof room, format, arguments);
    va_end(arguments);
    char *longer = length >= (int)sizeof room ? malloc((size_t)length + 1) : NULL;
    if (longer) {
        va_start(arguments, format);
        vsnprintf(longer, (size_t)length + 1, format, arguments);
        va_end(arguments);
    }
    if (length > 0)
        write_all(STD_ERROR_HANDLE, longer ? longer : room, strlen(longer ? longer : room));
    free(longer);
}
