/* The threads that share one piece of work.
 *
 * Each thread starts on its own share of the tasks, in their order, so that from one run to the next it tends
 * to meet data that is in its own cache. Then it helps with the others' shares. A run ends when its tasks are
 * done, not when every thread has arrived: a worker that the system has put aside holds up nothing that it
 * has not begun. */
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
