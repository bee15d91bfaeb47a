/* The parts of platform.h about the process itself: its start, interrupts and libraries. */
#include "cli/platform.h"

#include "base/windows/win32.h"

#include <fcntl.h>
#include <io.h>
#include <stdatomic.h>
#include <stdlib.h>

static atomic_bool interrupted, exit_at_once;

/* `_exit` would still run each driver's code for unloading. */
static void exit_interrupted(void)
{
    TerminateProcess(GetCurrentProcess(), EXIT_INTERRUPTED);
}

/* Runs on a new thread each time. */
static BOOL WINAPI on_interrupt(DWORD event)
{
    static atomic_ullong first_ms;
    const unsigned long long now_ms = GetTickCount64();
    unsigned long long earlier_ms = 0;
    const bool is_first = atomic_compare_exchange_strong(&first_ms, &earlier_ms, now_ms);
    interrupted = true;
    if (exit_at_once || (!is_first && now_ms > earlier_ms + 1000))
        exit_interrupted();
    /* When its window is closed, the process lives only until this returns, or for five seconds. */
    if (event != CTRL_C_EVENT && event != CTRL_BREAK_EVENT)
        Sleep(INFINITE);
    return TRUE;
}

static void allow_escape_codes(DWORD stream)
{
    DWORD mode;
    if (GetConsoleMode(GetStdHandle(stream), &mode))
        SetConsoleMode(GetStdHandle(stream), mode | ENABLE_VIRTUAL_TERMINAL_PROCESSING);
}

void platform_start(void)
{
    _setmode(_fileno(stdin), _O_BINARY);
    _setmode(_fileno(stdout), _O_BINARY);
    _setmode(_fileno(stderr), _O_BINARY);
    allow_escape_codes(STD_OUTPUT_HANDLE);
    allow_escape_codes(STD_ERROR_HANDLE);
    SetConsoleCtrlHandler(on_interrupt, TRUE);
    /* Game overlays and screen recorders load themselves into every Vulkan program, and crash some. */
    if (!getenv("VK_LOADER_LAYERS_DISABLE"))
        _putenv("VK_LOADER_LAYERS_DISABLE=~implicit~");
}

bool platform_interrupted(void)
{
    return interrupted;
}

void platform_exit_on_interrupt(void)
{
    exit_at_once = true;
    if (interrupted)
        exit_interrupted();
}

void platform_allow_waking(void)
{
}

void platform_wake(steno_thread *thread)
{
    CancelSynchronousIo(thread->handle);
}

void *platform_open_sdl(void)
{
    /* Beside the program, but not in the working folder, among a user's recordings. */
    return LoadLibraryExW(L"SDL2.dll", NULL, LOAD_LIBRARY_SEARCH_DEFAULT_DIRS);
}
