#include "base/thread.h"

#include "base/error.h"

#include <sched.h>
#include <signal.h>
#include <string.h>
#include <time.h>

enum { STACK_BYTES = 16 << 20 };

/* A longer wait is made of several, so that any deadline fits a timespec. */
#define LONGEST_WAIT_SECONDS 3600.0

static double seconds_on(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

double steno_clock(void)
{
    return seconds_on(CLOCK_MONOTONIC);
}

static struct timespec timespec_of(double seconds)
{
    const time_t whole = (time_t)seconds;
    return (struct timespec){.tv_sec = whole, .tv_nsec = (long)((seconds - (double)whole) * 1e9)};
}

void steno_sleep(double seconds)
{
    const struct timespec length = timespec_of(seconds);
    nanosleep(&length, NULL);
}

static void *run_thread(void *context)
{
    const steno_thread *thread = context;
    thread->run(thread->context);
    return NULL;
}

steno_status steno_thread_start(steno_thread *thread, void (*run)(void *context), void *context,
                                steno_error *error)
{
    *thread = (steno_thread){.run = run, .context = context};
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    /* Signals belong to the host's threads; those that report a fault cannot be put off. */
    sigset_t blocked, previous;
    sigfillset(&blocked);
    sigdelset(&blocked, SIGSEGV);
    sigdelset(&blocked, SIGBUS);
    sigdelset(&blocked, SIGILL);
    sigdelset(&blocked, SIGFPE);
    pthread_sigmask(SIG_SETMASK, &blocked, &previous);
    const int cause = pthread_create(&thread->handle, &attributes, run_thread, thread);
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    pthread_attr_destroy(&attributes);
    if (cause == 0)
        return STENO_OK;
    thread->run = NULL;
    return STENO_FAIL(error, STENO_ERROR_MEMORY, "cannot start a thread: %s", strerror(cause));
}

void steno_thread_join(steno_thread *thread)
{
    if (thread->run)
        pthread_join(thread->handle, NULL);
    thread->run = NULL;
}

void steno_thread_yield(void)
{
    sched_yield();
}

void steno_mutex_init(steno_mutex *mutex)
{
    pthread_mutex_init(mutex, NULL);
}

void steno_mutex_destroy(steno_mutex *mutex)
{
    pthread_mutex_destroy(mutex);
}

void steno_mutex_lock(steno_mutex *mutex)
{
    pthread_mutex_lock(mutex);
}

void steno_mutex_unlock(steno_mutex *mutex)
{
    pthread_mutex_unlock(mutex);
}

#ifdef __APPLE__
#define CONDITION_CLOCK CLOCK_REALTIME /* macOS offers no other */
#else
#define CONDITION_CLOCK CLOCK_MONOTONIC
#endif

void steno_condition_init(steno_condition *condition)
{
    pthread_condattr_t attributes;
    pthread_condattr_init(&attributes);
#ifndef __APPLE__
    pthread_condattr_setclock(&attributes, CONDITION_CLOCK);
#endif
    pthread_cond_init(condition, &attributes);
    pthread_condattr_destroy(&attributes);
}

void steno_condition_destroy(steno_condition *condition)
{
    pthread_cond_destroy(condition);
}

void steno_condition_wake_one(steno_condition *condition)
{
    pthread_cond_signal(condition);
}

void steno_condition_wake_all(steno_condition *condition)
{
    pthread_cond_broadcast(condition);
}

void steno_condition_wait(steno_condition *condition, steno_mutex *mutex)
{
    pthread_cond_wait(condition, mutex);
}

bool steno_condition_wait_until(steno_condition *condition, steno_mutex *mutex, double deadline)
{
    const double left = deadline - steno_clock();
    if (left <= 0)
        return false;
    const struct timespec time =
        timespec_of(seconds_on(CONDITION_CLOCK) + STENO_MIN(left, LONGEST_WAIT_SECONDS));
    pthread_cond_timedwait(condition, mutex, &time);
    return true;
}
