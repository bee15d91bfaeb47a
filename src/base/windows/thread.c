#include "base/thread.h"

#include "base/error.h"
#include "base/windows/win32.h"

#include <errno.h>
#include <math.h>
#include <process.h>
#include <string.h>

_Static_assert(sizeof(SRWLOCK) == sizeof(steno_mutex), "a mutex is an SRWLOCK");
_Static_assert(sizeof(CONDITION_VARIABLE) == sizeof(steno_condition), "a condition is a CONDITION_VARIABLE");

enum { STACK_BYTES = 16 << 20 };

/* A longer wait is made of several, so that any deadline fits in milliseconds. */
#define LONGEST_WAIT_SECONDS 3600.0

double steno_clock(void)
{
    LARGE_INTEGER ticks, ticks_per_second;
    QueryPerformanceCounter(&ticks);
    QueryPerformanceFrequency(&ticks_per_second);
    return (double)ticks.QuadPart / (double)ticks_per_second.QuadPart;
}

static unsigned __stdcall run_thread(void *context)
{
    const steno_thread *thread = context;
    thread->run(thread->context);
    return 0;
}

steno_status steno_thread_start(steno_thread *thread, void (*run)(void *context), void *context,
                                steno_error *error)
{
    *thread = (steno_thread){.run = run, .context = context};
    const uintptr_t handle =
        _beginthreadex(NULL, STACK_BYTES, run_thread, thread, STACK_SIZE_PARAM_IS_A_RESERVATION, NULL);
    thread->handle = (HANDLE)handle; /* NOLINT(performance-no-int-to-ptr): it is a handle */
    if (handle)
        return STENO_OK;
    thread->run = NULL;
    return STENO_FAIL(error, STENO_ERROR_MEMORY, "cannot start a thread: %s", strerror(errno));
}

void steno_thread_join(steno_thread *thread)
{
    if (thread->run) {
        WaitForSingleObject(thread->handle, INFINITE);
        CloseHandle(thread->handle);
    }
    thread->run = NULL;
}

void steno_sleep(double seconds)
{
    Sleep((DWORD)(seconds * 1000) + 1);
}

void steno_thread_yield(void)
{
    SwitchToThread();
}

void steno_mutex_init(steno_mutex *mutex)
{
    InitializeSRWLock((SRWLOCK *)mutex);
}

void steno_mutex_destroy(steno_mutex *mutex)
{
    *mutex = NULL; /* it owns nothing */
}

void steno_mutex_lock(steno_mutex *mutex)
{
    AcquireSRWLockExclusive((SRWLOCK *)mutex);
}

void steno_mutex_unlock(steno_mutex *mutex)
{
    ReleaseSRWLockExclusive((SRWLOCK *)mutex);
}

void steno_condition_init(steno_condition *condition)
{
    InitializeConditionVariable((CONDITION_VARIABLE *)condition);
}

void steno_condition_destroy(steno_condition *condition)
{
    *condition = NULL; /* it owns nothing */
}

void steno_condition_wake_one(steno_condition *condition)
{
    WakeConditionVariable((CONDITION_VARIABLE *)condition);
}

void steno_condition_wake_all(steno_condition *condition)
{
    WakeAllConditionVariable((CONDITION_VARIABLE *)condition);
}

static void wait_for(steno_condition *condition, steno_mutex *mutex, DWORD milliseconds)
{
    SleepConditionVariableSRW((CONDITION_VARIABLE *)condition, (SRWLOCK *)mutex, milliseconds, 0);
}

void steno_condition_wait(steno_condition *condition, steno_mutex *mutex)
{
    wait_for(condition, mutex, INFINITE);
}

bool steno_condition_wait_until(steno_condition *condition, steno_mutex *mutex, double deadline)
{
    const double left = deadline - steno_clock();
    if (left <= 0)
        return false;
    wait_for(condition, mutex, (DWORD)ceil(1000 * STENO_MIN(left, LONGEST_WAIT_SECONDS)));
    return true;
}
