#include "compute/cpu/trial.h"

#include "base/thread.h"
#include "support/support.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* The guard is a NaN as f32 and as f16, so a kernel that reads it shows too. */
enum { GUARD_BYTES = 64, GUARD = 0xFF, BATCHES = 40 };

/* Long against the clock's step, and short enough that some batches run undisturbed. */
#define BATCH_SECONDS 200e-6

bool trial_call(kernel_trial *trial, double work)
{
    if (!trial->is_timed)
        return trial->calls++ == 0;
    if (trial->calls++ < trial->batch_calls)
        return true;
    const double seconds = steno_clock() - trial->batch_start;
    if (trial->batch_calls == 0) {
        trial->batch_calls = 1;
        trial->best_seconds = INFINITY;
        trial->work = work;
    } else if (seconds < BATCH_SECONDS) {
        trial->batch_calls *= 2;
    } else {
        trial->best_seconds = fmin(trial->best_seconds, seconds / trial->batch_calls);
        trial->batches++;
    }
    trial->calls = 1;
    trial->batch_start = steno_clock();
    return trial->batches < BATCHES;
}

int trial_size(kernel_trial *trial, int step, int most, int typical)
{
    return trial->is_timed ? typical : step * steno_random_int(&trial->random, 1, most / step);
}

bool trial_sometimes(kernel_trial *trial, int times)
{
    return !trial->is_timed && steno_random_int(&trial->random, 1, times) == 1;
}

static void *guarded(kernel_trial *trial, size_t size, size_t misalignment)
{
    const size_t whole = size + 2 * (GUARD_BYTES + STENO_CPU_LINE);
    unsigned char *bytes = steno_arena_alloc(&trial->arena, whole, 1);
    if (!bytes)
        support_fail(__FILE__, __LINE__, "out of memory");
    memset(bytes, GUARD, whole);
    bytes += GUARD_BYTES + (0 - (uintptr_t)bytes) % STENO_CPU_LINE + misalignment;
    assert_true(STENO_ARRAY_PUSH(&trial->blocks, ((trial_block){bytes, size})));
    return bytes;
}

void *trial_bytes(kernel_trial *trial, size_t size)
{
    return guarded(trial, size, 0);
}

float *trial_floats(kernel_trial *trial, int count, float range)
{
    const size_t misalignment = (size_t)trial_size(trial, sizeof(float), 32, 0);
    float *values = guarded(trial, (size_t)count * sizeof(float), misalignment);
    for (int i = 0; i < count; i++)
        values[i] = steno_random_float(&trial->random, -range, range);
    return values;
}

void trial_result(kernel_trial *trial, float value)
{
    assert_true(STENO_ARRAY_PUSH(&trial->results, value));
}

void trial_results(kernel_trial *trial, const float *values, int count)
{
    for (int i = 0; i < count; i++)
        trial_result(trial, values[i]);
}

bool trial_guards_are_intact(const kernel_trial *trial)
{
    for (size_t i = 0; i < trial->blocks.count; i++) {
        const trial_block block = trial->blocks.items[i];
        for (int at = 0; at < GUARD_BYTES; at++)
            if (block.bytes[-1 - at] != GUARD || block.bytes[block.size + (size_t)at] != GUARD)
                return false;
    }
    return true;
}

void trial_free(kernel_trial *trial)
{
    steno_arena_free(&trial->arena);
    free(trial->blocks.items);
    free(trial->results.items);
}
