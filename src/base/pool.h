/* The threads that share one piece of work.
 *
 * Threads claim tasks from a counter, and a run ends when its tasks are done, not when every thread has
 * arrived: a worker that the system has put aside holds up nothing that it has not begun. */
#ifndef STENO_BASE_POOL_H
#define STENO_BASE_POOL_H

#include "steno.h"

typedef struct steno_pool steno_pool;

/* `worker` is below the pool's thread count, and no two tasks of a run have it at the same time. */
typedef void steno_task(void *context, int task, int worker);

/* `threads` counts the caller of `steno_pool_run`, so a pool of one starts none. */
steno_status steno_pool_open(steno_pool **pool, int threads, steno_error *error);
void steno_pool_close(steno_pool *pool);
int steno_pool_threads(const steno_pool *pool);

/* Runs tasks 0 to `count` - 1 and returns when all are done. Several threads may call it, and take turns;
 * a task must not. A NULL pool is the calling thread alone. */
void steno_pool_run(steno_pool *pool, int count, steno_task *task, void *context);

#endif
