/* The parts of platform.h that a probe needs. */
#include "cli/platform.h"

#include "base/memory.h"
#include "base/windows/win32.h"

#include <stdlib.h>
#include <string.h>

/* A process that is stuck inside a kernel driver does not end even when it is killed. */
enum { KILL_MS = 2000, POLL_MS = 20 };

enum { LONGEST_PATH = 32768, ABORT_STATUS = 3 };

/* As the C library reads it back: backslashes are doubled only before a quote, the closing one too. */
static void append_quoted(steno_string *line, const char *argument)
{
    steno_string_format(line, " \"");
    for (const char *at = argument; *at;) {
        const size_t backslashes = strspn(at, "\\");
        const char next = at[backslashes];
        steno_string_append(line, at, backslashes);
        if (next == '"' || next == '\0')
            steno_string_append(line, at, backslashes);
        if (next != '\0')
            steno_string_format(line, "%s%c", next == '"' ? "\\" : "", next);
        at += backslashes + (next != '\0');
    }
    steno_string_format(line, "\"");
}

/* For `free`, or NULL. */
static wchar_t *command_line(const char *option, const char *value)
{
    steno_string line = {0};
    steno_string_format(&line, "steno");
    append_quoted(&line, option);
    append_quoted(&line, value);
    wchar_t *wide = line.failed ? NULL : steno_win32_widen(line.items);
    steno_string_free(&line);
    return wide;
}

/* Its processes end when its handle is closed, as it is however this process ends. */
static HANDLE create_job(void)
{
    JOBOBJECT_EXTENDED_LIMIT_INFORMATION limits = {.BasicLimitInformation.LimitFlags =
                                                       JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE |
                                                       JOB_OBJECT_LIMIT_DIE_ON_UNHANDLED_EXCEPTION};
    HANDLE job = CreateJobObjectW(NULL, NULL);
    if (!job || SetInformationJobObject(job, JobObjectExtendedLimitInformation, &limits, sizeof limits))
        return job;
    CloseHandle(job);
    return NULL;
}

/* It inherits no handle, and has no console for Ctrl-C to reach it through. NULL if it did not start. */
static HANDLE spawn_self(STARTUPINFOEXW *startup, wchar_t *line)
{
    wchar_t program[LONGEST_PATH];
    PROCESS_INFORMATION child;
    if (!GetModuleFileNameW(NULL, program, LONGEST_PATH) ||
        !CreateProcessW(program, line, NULL, NULL, FALSE, DETACHED_PROCESS | EXTENDED_STARTUPINFO_PRESENT,
                        NULL, NULL, &startup->StartupInfo, &child))
        return NULL;
    CloseHandle(child.hThread);
    return child.hProcess;
}

static HANDLE spawn_in_job(HANDLE job, wchar_t *line)
{
    SIZE_T size = 0;
    InitializeProcThreadAttributeList(NULL, 1, 0, &size);
    STARTUPINFOEXW startup = {.StartupInfo.cb = sizeof startup, .lpAttributeList = malloc(size)};
    HANDLE child = NULL;
    if (startup.lpAttributeList && InitializeProcThreadAttributeList(startup.lpAttributeList, 1, 0, &size)) {
        if (UpdateProcThreadAttribute(startup.lpAttributeList, 0, PROC_THREAD_ATTRIBUTE_JOB_LIST,
                                      (void *)&job, sizeof job, NULL, NULL))
            child = spawn_self(&startup, line);
        DeleteProcThreadAttributeList(startup.lpAttributeList);
    }
    free(startup.lpAttributeList);
    return child;
}

/* A crash leaves its exception's code, which is a large number, or the status of `abort`. */
static bool has_failed(HANDLE child)
{
    DWORD status = 0;
    GetExitCodeProcess(child, &status);
    if (status == STATUS_DLL_NOT_FOUND || status == STATUS_DLL_INIT_FAILED) /* it never reached `main` */
        return true;
    return status != 0 && status != ABORT_STATUS && status <= UINT8_MAX;
}

static steno_status wait_for(HANDLE child, double deadline)
{
    while (WaitForSingleObject(child, POLL_MS) == WAIT_TIMEOUT) {
        if (steno_clock() > deadline || platform_interrupted()) {
            TerminateProcess(child, ABORT_STATUS);
            WaitForSingleObject(child, KILL_MS);
            break;
        }
    }
    if (platform_interrupted())
        return STENO_ERROR_CANCELLED;
    return has_failed(child) ? STENO_ERROR_IO : STENO_OK;
}

steno_status platform_run_self(const char *option, const char *value, double seconds)
{
    HANDLE job = create_job();
    if (!job)
        return STENO_ERROR_IO;
    wchar_t *line = command_line(option, value);
    HANDLE child = line ? spawn_in_job(job, line) : NULL;
    free(line);
    const steno_status status = child ? wait_for(child, steno_clock() + seconds) : STENO_ERROR_IO;
    if (child)
        CloseHandle(child);
    CloseHandle(job);
    return status;
}

/* Before a debugger is offered, which the error mode does not prevent under Wine. */
static LONG WINAPI end_at_once(EXCEPTION_POINTERS *crash)
{
    TerminateProcess(GetCurrentProcess(), crash->ExceptionRecord->ExceptionCode);
    return EXCEPTION_EXECUTE_HANDLER;
}

void platform_expect_crash(void)
{
    SetUnhandledExceptionFilter(end_at_once);
    SetErrorMode(SEM_FAILCRITICALERRORS | SEM_NOGPFAULTERRORBOX);
    _set_error_mode(_OUT_TO_STDERR); /* for a driver's failed assertion */
}
