#include "base/thread.h"

#include "base/compiler.h"
#include "support/support.h"

#include <math.h>

enum { THREADS = 4, ADDITIONS = 20000 };

typedef struct counter {
    steno_mutex mutex;
    steno_condition changed;
    bool open;
    int total;
} counter;

static int make_counter(void **state)
{
    static counter shared;
    shared = (counter){0};
    steno_mutex_init(&shared.mutex);
    steno_condition_init(&shared.changed);
    *state = &shared;
    return 0;
}

static int destroy_counter(void **state)
{
    counter *shared = *state;
    steno_condition_destroy(&shared->changed);
    steno_mutex_destroy(&shared->mutex);
    return 0;
}

static void add_once_open(void *context)
{
    counter *shared = context;
    for (int i = 0; i < ADDITIONS; i++) {
        steno_mutex_lock(&shared->mutex);
        while (!shared->open)
            steno_condition_wait(&shared->changed, &shared->mutex);
        if (++shared->total == THREADS * ADDITIONS)
            steno_condition_wake_all(&shared->changed);
        steno_mutex_unlock(&shared->mutex);
    }
}

static void threads_wake_and_take_turns(void **state)
{
    counter *shared = *state;
    steno_thread threads[THREADS + 1] = {0}; /* the last is never started */
    for (int i = 0; i < THREADS; i++)
        assert_ok(steno_thread_start(&threads[i], add_once_open, shared, &error));
    steno_mutex_lock(&shared->mutex);
    shared->open = true;
    steno_condition_wake_all(&shared->changed);
    while (shared->total < THREADS * ADDITIONS)
        assert_true(steno_condition_wait_until(&shared->changed, &shared->mutex, INFINITY));
    steno_mutex_unlock(&shared->mutex);
    for (size_t i = 0; i < STENO_COUNT(threads); i++)
        steno_thread_join(&threads[i]);
    assert_int_equal(shared->total, THREADS * ADDITIONS);
}

static void a_wait_sleeps_until_its_deadline(void **state)
{
    counter *shared = *state;
    const double deadline = steno_clock() + 0.03;
    int wakes = 0;
    steno_mutex_lock(&shared->mutex);
    while (steno_condition_wait_until(&shared->changed, &shared->mutex, deadline))
        wakes++;
    steno_mutex_unlock(&shared->mutex);
    assert_true(steno_clock() >= deadline);
    assert_true(wakes < 50);
}

static void use_much_stack(void *context)
{
    volatile char bytes[10 << 20];
    for (size_t i = 0; i < sizeof bytes; i += 1024)
        bytes[i] = 1;
    *(int *)context = bytes[0] == 1;
}

static void threads_have_large_stacks(void **state)
{
    (void)state;
    steno_thread thread;
    int finished = 0;
    assert_ok(steno_thread_start(&thread, use_much_stack, &finished, &error));
    steno_thread_join(&thread);
    steno_thread_join(&thread);
    assert_true(finished);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(threads_wake_and_take_turns, make_counter, destroy_counter),
        cmocka_unit_test_setup_teardown(a_wait_sleeps_until_its_deadline, make_counter, destroy_counter),
        cmocka_unit_test(threads_have_large_stacks),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
