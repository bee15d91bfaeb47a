#include "base/pool.h"

#include "base/compiler.h"
#include "base/cpu.h"
#include "base/error.h"
#include "base/thread.h"

#include <stdatomic.h>
#include <stdlib.h>

/* Longer bridges more of the gaps between two runs; shorter wastes less of a busy machine. */
#define SPIN_SECONDS 200e-6

enum { CACHE_LINE = 64, SPINS_PER_CLOCK_READ = 32 };

typedef struct worker {
    /* Its share of the run: the tasks before `end`. The count falls a little below 0 when threads race for
     * the last. */
    atomic_int unclaimed;
    int end;
    char apart_from_share[CACHE_LINE];

    steno_pool *pool;
    int index;
    unsigned last_run; /* that it has looked into */
    steno_thread thread;
    char apart_from_next[CACHE_LINE];
} worker;

/* Where threads sleep until something holds. Waking nobody costs one load. */
typedef struct waiting_room {
    atomic_int sleepers;
    steno_condition condition;
} waiting_room;

struct steno_pool {
    /* The run. A claimed task keeps it from ending, so whoever holds one may read the plain fields. */
    atomic_uint run;
    steno_task *task;
    void *context;
    int threads;
    atomic_int unclaimed_errands;
    atomic_bool closing;
    char apart_from_news[CACHE_LINE];
    atomic_int unfinished;
    char apart_from_results[CACHE_LINE];

    waiting_room idle_workers, caller;

    steno_mutex mutex;
    /* The errands that could run now. The mutex also guards the pool's fields of every errand. */
    steno_errand *first_errand, *last_errand;
    steno_condition errand_ended;
    char apart_from_errands[CACHE_LINE];

    /* Callers are served in order: a mutex alone would let one that runs in a loop starve the others. */
    steno_mutex turn_mutex;
    unsigned next_ticket, served_ticket;
    steno_condition turn;
    char apart_from_turns[CACHE_LINE];
    worker workers[]; /* the first stands for the caller */
};

static bool has_news(const worker *self)
{
    const steno_pool *pool = self->pool;
    return atomic_load(&pool->run) != self->last_run || atomic_load(&pool->unclaimed_errands) > 0 ||
           atomic_load(&pool->closing);
}

static bool is_finished(const worker *self)
{
    return atomic_load(&self->pool->unfinished) == 0;
}

static bool spin_until(const worker *self, bool (*holds)(const worker *))
{
    if (holds(self))
        return true;
    const double deadline = steno_clock() + SPIN_SECONDS;
    do {
        for (int i = 0; i < SPINS_PER_CLOCK_READ; i++) {
            steno_cpu_relax();
            if (holds(self))
                return true;
        }
    } while (steno_clock() < deadline);
    return false;
}

/* A sleeper signs in and then looks; a waker writes and then counts sleepers. One of them sees the other. */
static void wait_until(const worker *self, waiting_room *room, bool (*holds)(const worker *))
{
    steno_pool *pool = self->pool;
    while (!spin_until(self, holds)) {
        steno_mutex_lock(&pool->mutex);
        atomic_fetch_add(&room->sleepers, 1);
        if (!holds(self))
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

/* ---- Runs ------------------------------------------------------------------------------------------ */

static void share_out(steno_pool *pool, int count)
{
    for (int i = 0, first = 0; i < pool->threads; i++) {
        const int end = (int)STENO_DIVIDE_UP((int64_t)count * (i + 1), pool->threads);
        pool->workers[i].end = end;
        atomic_store_explicit(&pool->workers[i].unclaimed, end - first, memory_order_release);
        first = end;
    }
}

/* The worker's own share first, and then what is left of the others'. */
static void run_claimed_tasks(steno_pool *pool, int worker_index)
{
    int finished = 0;
    for (int i = 0; i < pool->threads; i++) {
        worker *owner = &pool->workers[(worker_index + i) % pool->threads];
        for (int left; atomic_load_explicit(&owner->unclaimed, memory_order_relaxed) > 0 &&
                       (left = atomic_fetch_sub(&owner->unclaimed, 1)) > 0;
             finished++)
            pool->task(pool->context, owner->end - left, worker_index);
    }
    if (finished > 0 && atomic_fetch_sub(&pool->unfinished, finished) == finished)
        wake(pool, &pool->caller);
}

static void take_turn(steno_pool *pool)
{
    steno_mutex_lock(&pool->turn_mutex);
    for (const unsigned ticket = pool->next_ticket++; ticket != pool->served_ticket;)
        steno_condition_wait(&pool->turn, &pool->turn_mutex);
    steno_mutex_unlock(&pool->turn_mutex);
}

static void end_turn(steno_pool *pool)
{
    steno_mutex_lock(&pool->turn_mutex);
    if (++pool->served_ticket != pool->next_ticket)
        steno_condition_wake_all(&pool->turn);
    steno_mutex_unlock(&pool->turn_mutex);
}

void steno_pool_run(steno_pool *pool, int count, steno_task *task, void *context)
{
    if (count <= 1 || steno_pool_threads(pool) == 1) {
        for (int i = 0; i < count; i++)
            task(context, i, 0);
        return;
    }
    take_turn(pool);
    pool->task = task;
    pool->context = context;
    atomic_store_explicit(&pool->unfinished, count, memory_order_relaxed);
    share_out(pool, count);
    atomic_fetch_add(&pool->run, 1);
    wake(pool, &pool->idle_workers);
    run_claimed_tasks(pool, 0);
    wait_until(pool->workers, &pool->caller, is_finished);
    end_turn(pool);
}

/* ---- Errands --------------------------------------------------------------------------------------- */

/* All spinning workers see a new errand at once. If all went for the mutex, most would fall asleep on it. */
static bool claim_errand(steno_pool *pool)
{
    int left = atomic_load(&pool->unclaimed_errands);
    while (left > 0 && !atomic_compare_exchange_weak(&pool->unclaimed_errands, &left, left - 1))
        continue;
    return left > 0;
}

/* This and the next three are called with the mutex. */
static void queue_errand(steno_pool *pool, steno_errand *errand)
{
    errand->next = NULL;
    *(pool->first_errand ? &pool->last_errand->next : &pool->first_errand) = errand;
    pool->last_errand = errand;
    atomic_fetch_add(&pool->unclaimed_errands, 1);
    steno_condition_wake_one(&pool->idle_workers.condition);
}

/* Once one has been claimed. */
static steno_errand *take_errand(steno_pool *pool)
{
    steno_errand *errand = pool->first_errand;
    pool->first_errand = errand->next;
    return errand;
}

/* Gives its follower, if that can run now. */
static steno_errand *run_errand(steno_pool *pool, steno_errand *errand)
{
    steno_mutex_unlock(&pool->mutex);
    errand->run(errand->context);
    steno_mutex_lock(&pool->mutex);
    steno_errand *follower = errand->follower;
    errand->is_out = false;
    steno_condition_wake_all(&pool->errand_ended);
    return follower && --follower->prerequisites == 0 ? follower : NULL;
}

static void follow(steno_errand *errand, steno_errand *prerequisite)
{
    if (!prerequisite || !prerequisite->is_out)
        return;
    prerequisite->follower = errand;
    errand->prerequisites++;
}

void steno_pool_post(steno_pool *pool, steno_errand *errand, steno_errand *first, steno_errand *second)
{
    if (steno_pool_threads(pool) == 1) {
        errand->run(errand->context);
        return;
    }
    steno_mutex_lock(&pool->mutex);
    errand->is_out = true;
    errand->follower = NULL;
    follow(errand, first);
    follow(errand, second);
    if (errand->prerequisites == 0)
        queue_errand(pool, errand);
    steno_mutex_unlock(&pool->mutex);
}

void steno_pool_await(steno_pool *pool, const steno_errand *errand)
{
    if (steno_pool_threads(pool) == 1)
        return;
    steno_mutex_lock(&pool->mutex);
    while (errand->is_out) {
        if (!claim_errand(pool)) {
            steno_condition_wait(&pool->errand_ended, &pool->mutex);
            continue;
        }
        steno_errand *follower = run_errand(pool, take_errand(pool));
        if (follower)
            queue_errand(pool, follower);
    }
    steno_mutex_unlock(&pool->mutex);
}

/* ---- The workers ----------------------------------------------------------------------------------- */

/* A chain of followers stays on one thread, in whose cache its data is. */
static void run_claimed_errand(steno_pool *pool)
{
    steno_mutex_lock(&pool->mutex);
    for (steno_errand *errand = take_errand(pool); errand;)
        errand = run_errand(pool, errand);
    steno_mutex_unlock(&pool->mutex);
}

static void work(void *context)
{
    worker *self = context;
    steno_pool *pool = self->pool;
    for (;;) {
        wait_until(self, &pool->idle_workers, has_news);
        if (atomic_load(&pool->closing))
            return;
        self->last_run = atomic_load(&pool->run);
        run_claimed_tasks(pool, self->index);
        if (claim_errand(pool))
            run_claimed_errand(pool);
    }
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
    steno_mutex_init(&self->turn_mutex);
    steno_condition_init(&self->turn);
    steno_condition_init(&self->errand_ended);
    steno_condition_init(&self->idle_workers.condition);
    steno_condition_init(&self->caller.condition);
    for (int i = 0; i < threads; i++)
        self->workers[i] = (worker){.pool = self, .index = i};
    for (int i = 1; i < threads; i++) {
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
    steno_condition_destroy(&pool->errand_ended);
    steno_condition_destroy(&pool->turn);
    steno_mutex_destroy(&pool->turn_mutex);
    steno_mutex_destroy(&pool->mutex);
    free(pool);
}
