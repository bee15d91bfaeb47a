/* Sharing an op's items among threads, and their scratch. */
#include "compute/cpu/state.h"

enum {
    /* Handing a task to another core, with the cache lines it touches, costs a good part of this. */
    SMALLEST_TASK_CYCLES = 8000,
    /* More tasks even out threads of unequal speed; fewer keep neighbouring items in one cache. */
    TASKS_PER_THREAD = 32,
    PAGE_BYTES = 4096,
};

typedef struct shared_items {
    steno_cpu_work *work;
    const void *job;
    int count, per_task;
    char *scratch;
    size_t scratch_stride;
} shared_items;

bool steno_cpu_reserve(steno_cpu *cpu, steno_cpu_scratch scratch)
{
    const size_t per_worker = STENO_ROUND_UP(scratch.per_worker, PAGE_BYTES);
    return steno_pages_reserve(&cpu->shared_scratch, scratch.shared) &&
           steno_pages_reserve(&cpu->worker_scratch, per_worker * (size_t)steno_pool_threads(cpu->head.pool));
}

static void run_task(void *context, int task, int worker)
{
    const shared_items *items = context;
    const int first = task * items->per_task, end = STENO_MIN(first + items->per_task, items->count);
    for (int item = first; item < end; item++)
        items->work(items->job, item, items->scratch + (size_t)worker * items->scratch_stride);
}

void steno_cpu_share(const steno_cpu *cpu, int count, size_t cycles, steno_cpu_work *work, const void *job)
{
    const int threads = steno_pool_threads(cpu->head.pool);
    const size_t worthwhile = (size_t)count * cycles / SMALLEST_TASK_CYCLES;
    const int tasks = (int)STENO_CLAMP(worthwhile, 1, (size_t)threads * TASKS_PER_THREAD);
    shared_items items = {
        .work = work,
        .job = job,
        .count = count,
        .per_task = STENO_MAX(STENO_DIVIDE_UP(count, tasks), 1),
        .scratch = cpu->worker_scratch.bytes,
        .scratch_stride = cpu->worker_scratch.size / (size_t)threads,
    };
    steno_pool_run(cpu->head.pool, STENO_DIVIDE_UP(count, items.per_task), run_task, &items);
}
