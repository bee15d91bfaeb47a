/* <windows.h>, and the way between its strings and errors and ours. Windows 10 or later. */
#ifndef STENO_BASE_WINDOWS_WIN32_H
#define STENO_BASE_WINDOWS_WIN32_H

#include <stdbool.h>

#ifndef _WIN32_WINNT
#define _WIN32_WINNT 0x0A00
#endif
#define WIN32_LEAN_AND_MEAN
#include <windows.h>

/* A UTF-8 path of any length as the wide calls take it; for `free`. NULL sets errno. */
wchar_t *steno_win32_path(const char *path);

/* Gives `succeeded` back. If it is false, sets errno from the thread's last Windows error. */
bool steno_win32_check(bool succeeded);

#endif
