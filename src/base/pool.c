#include "base/pool.h"

#include "base/cpu.h"
#include "base/error.h"
#include "base/thread.h"

#include <stdatomic.h>
#include <stdlib.h>

/* Longer bridges more of the gaps between two runs; shorter wastes less of a busy machine. */
#define SPIN_SECONDS 200e-6

enum { CACHE_LINE = 64, SPINS_PER_CLOCK_READ = 32 };

typedef struct worker {
    steno_pool *pool;
    int index;
    steno_thread thread;
} worker;

/* Where threads sleep until something holds. Waking nobody costs one load. */
typedef struct waiting_room {
    atomic_int sleepers;
    steno_condition condition;
} waiting_room;

struct steno_pool {
    /* The run. A claimed task keeps it from ending, so whoever holds one may read the plain fields. */
    atomic_int unclaimed; /* falls a little below 0 when threads race for the last task */
    int count;
    steno_task *task;
    void *context;
    char apart_from_claims[CACHE_LINE];
    atomic_int unfinished;
    char apart_from_results[CACHE_LINE];

    atomic_bool closing;
    waiting_room idle_workers, caller;

    steno_mutex mutex;
    /* Callers are served in order: a mutex alone would let one that runs in a loop starve the others. */
    unsigned next_ticket, served_ticket;
    steno_condition turn;

    int threads;
    worker workers[]; /* the first stands for the caller */
};

static bool has_news(steno_pool *pool)
{
    return atomic_load(&pool->unclaimed) > 0 || atomic_load(&pool->closing);
}

static bool is_finished(steno_pool *pool)
{
    return atomic_load(&pool->unfinished) == 0;
}

static bool spin_until(steno_pool *pool, bool (*holds)(steno_pool *))
{
    if (holds(pool))
        return true;
    const double deadline = steno_clock() + SPIN_SECONDS;
    do {
        for (int i = 0; i < SPINS_PER_CLOCK_READ; i++) {
            steno_cpu_relax();
            if (holds(pool))
                return true;
        }
    } while (steno_clock() < deadline);
    return false;
}

/* A sleeper signs in and then looks; a waker writes and then counts sleepers. One of them sees the other. */
static void wait_until(steno_pool *pool, waiting_room *room, bool (*holds)(steno_pool *))
{
    while (!spin_until(pool, holds)) {
        steno_mutex_lock(&pool->mutex);
        atomic_fetch_add(&room->sleepers, 1);
        if (!holds(pool))
            steno_condition_wait(&room->condition, &pool->mutex);
        atomic_fetch_sub(&room->sleepers, 1);
        steno_mutex_unlock(&pool->mutex);
    }
}

static void wake(steno_pool *pool, waiting_room *room)
{
    if (atomic_load(&room->sleepers) == 0)
        return;
    steno_mutex_lock(&pool->mutex);
    steno_condition_wake_all(&room->condition);
    steno_mutex_unlock(&pool->mutex);
}

static void run_claimed_tasks(steno_pool *pool, int worker_index)
{
    int finished = 0;
    for (int left; (left = atomic_fetch_sub(&pool->unclaimed, 1)) > 0; finished++)
        pool->task(pool->context, pool->count - left, worker_index);
    if (finished > 0 && atomic_fetch_sub(&pool->unfinished, finished) == finished)
        wake(pool, &pool->caller);
}

static void work(void *context)
{
    const worker *self = context;
    steno_pool *pool = self->pool;
    for (;;) {
        wait_until(pool, &pool->idle_workers, has_news);
        if (atomic_load(&pool->closing))
            return;
        run_claimed_tasks(pool, self->index);
    }
}

static void take_turn(steno_pool *pool)
{
    steno_mutex_lock(&pool->mutex);
    for (const unsigned ticket = pool->next_ticket++; ticket != pool->served_ticket;)
        steno_condition_wait(&pool->turn, &pool->mutex);
    steno_mutex_unlock(&pool->mutex);
}

static void end_turn(steno_pool *pool)
{
    steno_mutex_lock(&pool->mutex);
    if (++pool->served_ticket != pool->next_ticket)
        steno_condition_wake_all(&pool->turn);
    steno_mutex_unlock(&pool->mutex);
}

void steno_pool_run(steno_pool *pool, int count, steno_task *task, void *context)
{
    if (count <= 1 || steno_pool_threads(pool) == 1) {
        for (int i = 0; i < count; i++)
            task(context, i, 0);
        return;
    }
    take_turn(pool);
    pool->count = count;
    pool->task = task;
    pool->context = context;
    atomic_store(&pool->unfinished, count);
    atomic_store(&pool->unclaimed, count);
    wake(pool, &pool->idle_workers);
    run_claimed_tasks(pool, 0);
    wait_until(pool, &pool->caller, is_finished);
    end_turn(pool);
}

int steno_pool_threads(const steno_pool *pool)
{
    return pool ? pool->threads : 1;
}

steno_status steno_pool_open(steno_pool **pool, int threads, steno_error *error)
{
    *pool = NULL;
    if (threads < 1)
        return STENO_FAIL(error, STENO_ERROR_ARGUMENT, "a pool needs at least one thread, not %d", threads);
    steno_pool *self = calloc(1, sizeof *self + (size_t)threads * sizeof(worker));
    if (!self)
        return STENO_FAIL_MEMORY(error);
    self->threads = threads;
    steno_mutex_init(&self->mutex);
    steno_condition_init(&self->turn);
    steno_condition_init(&self->idle_workers.condition);
    steno_condition_init(&self->caller.condition);
    for (int i = 1; i < threads; i++) {
        self->workers[i] = (worker){.pool = self, .index = i};
        const steno_status status =
            steno_thread_start(&self->workers[i].thread, work, &self->workers[i], error);
        if (status != STENO_OK) {
            steno_pool_close(self);
            return status;
        }
    }
    *pool = self;
    return STENO_OK;
}

void steno_pool_close(steno_pool *pool)
{
    if (!pool)
        return;
    atomic_store(&pool->closing, true);
    wake(pool, &pool->idle_workers);
    for (int i = 1; i < pool->threads; i++)
        steno_thread_join(&pool->workers[i].thread);
    steno_condition_destroy(&pool->caller.condition);
    steno_condition_destroy(&pool->idle_workers.condition);
    steno_condition_destroy(&pool->turn);
    steno_mutex_destroy(&pool->mutex);
    free(pool);
}
