#include "base/cpu.h"
#include "base/pool.h"
#include "base/thread.h"
#include "support/support.h"

#include <stdatomic.h>
#include <string.h>

enum { THREADS = 4, MAX_TASKS = 50, RUNS = 500 };

typedef struct tally {
    steno_pool *pool;
    int visits[MAX_TASKS];
    atomic_bool busy[THREADS];
    atomic_int faults;
} tally;

static void count_visit(void *context, int task, int worker)
{
    tally *self = context;
    if (worker >= steno_pool_threads(self->pool) || atomic_exchange(&self->busy[worker], true)) {
        self->faults++;
        return;
    }
    self->visits[task]++;
    self->busy[worker] = false;
}

static void run_many(void *context)
{
    tally *self = context;
    for (int run = 0; run < RUNS; run++) {
        const int count = run % MAX_TASKS;
        memset(self->visits, 0, sizeof self->visits);
        steno_pool_run(self->pool, count, count_visit, self);
        for (int task = 0; task < MAX_TASKS; task++)
            self->faults += self->visits[task] != (task < count);
    }
}

static void every_task_runs_once(void **state)
{
    (void)state;
    for (int threads = 0; threads <= THREADS; threads++) {
        tally result = {0};
        if (threads > 0)
            assert_ok(steno_pool_open(&result.pool, threads, &error));
        run_many(&result);
        steno_pool_close(result.pool);
        assert_int_equal(result.faults, 0);
    }
}

static void callers_take_turns(void **state)
{
    (void)state;
    steno_pool *pool;
    assert_ok(steno_pool_open(&pool, THREADS, &error));
    tally results[3] = {{.pool = pool}, {.pool = pool}, {.pool = pool}};
    steno_thread callers[3];
    for (int i = 0; i < 3; i++)
        assert_ok(steno_thread_start(&callers[i], run_many, &results[i], &error));
    for (int i = 0; i < 3; i++)
        steno_thread_join(&callers[i]);
    steno_pool_close(pool);
    for (int i = 0; i < 3; i++)
        assert_int_equal(results[i].faults, 0);
}

/* Two errands make a link: one that is free, and one that follows it and the link before. */
typedef struct chain_link {
    steno_errand free, bound;
    const struct chain_link *before;
    int own, total;
} chain_link;

static void set_own(void *context)
{
    ((chain_link *)context)->own++;
}

static void add_up(void *context)
{
    chain_link *self = context;
    self->total = self->own + (self->before ? self->before->total : 0);
}

static void errands_run_once_and_in_order_between_runs(void **state)
{
    (void)state;
    for (int threads = 1; threads <= THREADS; threads++) {
        tally result = {0};
        assert_ok(steno_pool_open(&result.pool, threads, &error));
        steno_thread runner;
        assert_ok(steno_thread_start(&runner, run_many, &result, &error));
        static chain_link links[RUNS];
        for (int i = 0; i < RUNS; i++) {
            chain_link *it = &links[i], *before = i > 0 ? it - 1 : NULL;
            *it = (chain_link){
                {.run = set_own, .context = it}, {.run = add_up, .context = it}, .before = before};
            steno_pool_post(result.pool, &it->free, NULL, NULL);
            steno_pool_post(result.pool, &it->bound, &it->free, before ? &before->bound : NULL);
        }
        steno_pool_await(result.pool, &links[RUNS - 1].bound);
        assert_int_equal(links[RUNS - 1].total, RUNS);
        steno_thread_join(&runner);
        steno_pool_close(result.pool);
        assert_int_equal(result.faults, 0);
    }
}

typedef struct meeting {
    steno_mutex mutex;
    steno_condition changed;
    int arrived, met;
} meeting;

static void pause_for(meeting *self, double seconds)
{
    const double deadline = steno_clock() + seconds;
    while (steno_condition_wait_until(&self->changed, &self->mutex, deadline))
        continue;
}

/* Needs every thread at once; then the workers linger, so that the caller falls asleep. */
static void meet(void *context, int task, int worker)
{
    (void)task;
    meeting *self = context;
    const double deadline = steno_clock() + 20;
    steno_mutex_lock(&self->mutex);
    self->arrived++;
    steno_condition_wake_all(&self->changed);
    while (self->arrived < THREADS && steno_condition_wait_until(&self->changed, &self->mutex, deadline))
        continue;
    const bool is_complete = self->arrived == THREADS;
    if (worker > 0)
        pause_for(self, 0.01);
    self->met += is_complete;
    steno_mutex_unlock(&self->mutex);
}

static void sleepers_are_woken(void **state)
{
    (void)state;
    steno_pool *pool;
    assert_ok(steno_pool_open(&pool, THREADS, &error));
    meeting place = {0};
    steno_mutex_init(&place.mutex);
    steno_condition_init(&place.changed);
    steno_mutex_lock(&place.mutex);
    pause_for(&place, 0.01);
    steno_mutex_unlock(&place.mutex);
    steno_pool_run(pool, THREADS, meet, &place);
    assert_int_equal(place.met, THREADS);
    steno_pool_close(pool);
    steno_condition_destroy(&place.changed);
    steno_mutex_destroy(&place.mutex);
}

static void a_pool_needs_a_thread(void **state)
{
    (void)state;
    steno_pool *pool;
    assert_fails(steno_pool_open(&pool, 0, &error), STENO_ERROR_ARGUMENT, "at least one thread");
}

static void the_processor_is_described(void **state)
{
    (void)state;
    char name[64];
    steno_cpu_name(name, sizeof name);
    assert_true(name[0] > ' ');
    assert_true(steno_cpu_usable_cores() >= 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_task_runs_once),
        cmocka_unit_test(callers_take_turns),
        cmocka_unit_test(errands_run_once_and_in_order_between_runs),
        cmocka_unit_test(sleepers_are_woken),
        cmocka_unit_test(a_pool_needs_a_thread),
        cmocka_unit_test(the_processor_is_described),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
