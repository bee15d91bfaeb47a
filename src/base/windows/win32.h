/* <windows.h>, and the way between its strings and errors and ours. Windows 10 or later. */
#ifndef STENO_BASE_WINDOWS_WIN32_H
#define STENO_BASE_WINDOWS_WIN32_H

#include <stdbool.h>

#ifndef _WIN32_WINNT
#define _WIN32_WINNT 0x0A00
#endif
#define WIN32_LEAN_AND_MEAN
#include <windows.h>

/* Each gives a string for `free`, or NULL with errno set. */
wchar_t *steno_win32_widen(const char *text);
char *steno_win32_narrow(const wchar_t *text);
/* An environment variable; NULL too if it is not set, or empty. */
char *steno_win32_variable(const char *name);
/* A UTF-8 path of any length as the wide calls take it. */
wchar_t *steno_win32_path(const char *path);

/* Gives `succeeded` back. If it is false, sets errno from the thread's last Windows error. */
bool steno_win32_check(bool succeeded);

#endif
