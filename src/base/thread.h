/* Threads, locks and the clock. */
#ifndef STENO_BASE_THREAD_H
#define STENO_BASE_THREAD_H

#include "steno.h"

#ifdef _WIN32
/* SRWLOCK, CONDITION_VARIABLE and HANDLE, without <windows.h>. */
typedef void *steno_mutex;
typedef void *steno_condition;
typedef void *steno_thread_handle;
#else
#include <pthread.h>
typedef pthread_mutex_t steno_mutex;
typedef pthread_cond_t steno_condition;
typedef pthread_t steno_thread_handle;
#endif

/* Seconds from an arbitrary start; never goes back. */
double steno_clock(void);
/* A signal may end it early. */
void steno_sleep(double seconds);

/* All zeros is a thread that was not started. It must not move while it runs. */
typedef struct steno_thread {
    steno_thread_handle handle;
    void (*run)(void *context);
    void *context;
} steno_thread;

/* The thread has a stack large enough for a driver's shader compiler, and takes no signals. */
steno_status steno_thread_start(steno_thread *thread, void (*run)(void *context), void *context,
                                steno_error *error);
/* Does nothing if it was not started. */
void steno_thread_join(steno_thread *thread);
void steno_thread_yield(void);

void steno_mutex_init(steno_mutex *mutex);
void steno_mutex_destroy(steno_mutex *mutex);
void steno_mutex_lock(steno_mutex *mutex);
void steno_mutex_unlock(steno_mutex *mutex);

void steno_condition_init(steno_condition *condition);
void steno_condition_destroy(steno_condition *condition);
void steno_condition_wake_one(steno_condition *condition);
void steno_condition_wake_all(steno_condition *condition);
/* Either may wake for no reason. `deadline` is on `steno_clock`, and may be infinite; false once past it. */
void steno_condition_wait(steno_condition *condition, steno_mutex *mutex);
bool steno_condition_wait_until(steno_condition *condition, steno_mutex *mutex, double deadline);

#endif
