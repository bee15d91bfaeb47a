/* The threads that share one piece of work, and between runs do errands.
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
/* With no errand out. */
void steno_pool_close(steno_pool *pool);
int steno_pool_threads(const steno_pool *pool);

/* Runs tasks 0 to `count` - 1 and returns when all are done. Several threads may call it, and take turns;
 * a task must not. A NULL pool is the calling thread alone. */
void steno_pool_run(steno_pool *pool, int count, steno_task *task, void *context);

/* ---- Errands --------------------------------------------------------------------------------------- */

/* Work of a few milliseconds at most, which one thread does while its poster goes on. It must not wait for
 * other work. The poster fills the first two fields of a zeroed one; it must not move while it is out. */
typedef struct steno_errand {
    void (*run)(void *context);
    void *context;
    bool is_out;
    int prerequisites; /* that are still out */
    struct steno_errand *follower, *next;
} steno_errand;

/* It runs once `first` and `second` have, either of which may be NULL; an errand can have one such follower.
 * A pool without workers runs it at once. */
void steno_pool_post(steno_pool *pool, steno_errand *errand, steno_errand *first, steno_errand *second);
/* Returns once it is not out, and meanwhile does any errands that are waiting. */
void steno_pool_await(steno_pool *pool, const steno_errand *errand);

#endif
