#include "faults/scarcity.h"

#include <errno.h>
#include <execinfo.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <unistd.h>

enum { MOST_FRAMES = 48, MOST_THREADS = 64 };

/* The innermost frames that tell two stacks apart, with this file's own. A run under ASan is slow. */
#ifdef UNDER_ADDRESS_SANITIZER
enum { TELLING_FRAMES = 7 };
#else
enum { TELLING_FRAMES = MOST_FRAMES };
#endif

typedef struct watched_thread {
    scarcity_request next;
    int outer_frames; /* which are the same for all its requests, but not for all jobs */
    void *(*run)(void *context);
    void *context;
} watched_thread;

static scarcity_plan plan;
static atomic_bool has_refused, is_lifted;
static atomic_long outstanding;
static watched_thread threads[MOST_THREADS];
static atomic_int thread_count;
static void *refused_frames[MOST_FRAMES];
static int refused_frame_count;

/* NULL while a thread is not watched. That spares what the C library keeps for its threads. */
static _Thread_local watched_thread *self;

void scarcity_begin(scarcity_plan given)
{
    plan = given;
    threads[0].outer_frames = backtrace(refused_frames, MOST_FRAMES) - 1; /* this also loads the unwinder */
    self = &threads[thread_count++];
}

bool scarcity_lift(void)
{
    is_lifted = true;
    return has_refused;
}

long scarcity_outstanding(void)
{
    return outstanding;
}

void scarcity_print_refusal(void)
{
    backtrace_symbols_fd(refused_frames, refused_frame_count, STDERR_FILENO);
}

static bool is_in_program(const void *address)
{
    extern const char __executable_start[], etext[]; /* NOLINT(bugprone-reserved-identifier): the linker's */
    return (const char *)address >= __executable_start && (const char *)address < etext;
}

/* Of a library's frames only the innermost counts, or Jansson's recursion alone would give hundreds. */
static uint64_t hash_stack(void)
{
    void *frames[MOST_FRAMES];
    const int depth = backtrace(frames, MOST_FRAMES) - self->outer_frames;
    uint64_t hash = 0;
    bool has_library = false;
    for (int i = 0, counted = 0; i < depth && counted < TELLING_FRAMES; i++) {
        if (!is_in_program(frames[i]) && has_library)
            continue;
        has_library |= !is_in_program(frames[i]);
        hash = (hash ^ hash >> 29 ^ (uintptr_t)frames[i]) * 0x9E3779B97F4A7C15U;
        counted++;
    }
    return hash;
}

static void report(scarcity_request request, uint64_t stack)
{
    static pthread_mutex_t turn = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&turn);
    plan.observe(request, stack);
    pthread_mutex_unlock(&turn);
}

static bool refuses(void)
{
    if (!self || is_lifted)
        return false;
    const scarcity_request request = self->next;
    self->next.number++;
    if (plan.observe)
        report(request, hash_stack());
    if (request.thread == plan.refused.thread && request.number == plan.refused.number) {
        refused_frame_count = backtrace(refused_frames, MOST_FRAMES);
        has_refused = true;
    } else if (!plan.is_lasting || !has_refused) {
        return false;
    }
    errno = ENOMEM;
    return true;
}

static void count(long change)
{
    if (self)
        outstanding += change;
}

/* NOLINTBEGIN(bugprone-reserved-identifier): the names are the C library's, the sanitizer's and the linker's
 */

/* ---- The heap. These definitions take the place of the C library's, for shared libraries too. ------ */

#ifdef UNDER_ADDRESS_SANITIZER
#define REAL(name) __interceptor_##name
#else
#define REAL(name) __libc_##name
#endif

void *REAL(malloc)(size_t size), *REAL(calloc)(size_t items, size_t size),
    *REAL(realloc)(void *old, size_t size);
void REAL(free)(void *block);

#pragma GCC visibility push(default)
void *malloc(size_t size), *calloc(size_t items, size_t size), *realloc(void *old, size_t size);
void free(void *block);
#pragma GCC visibility pop

static void *counted(void *block)
{
    count(block != NULL);
    return block;
}

void *malloc(size_t size)
{
    return refuses() ? NULL : counted(REAL(malloc)(size));
}

void *calloc(size_t items, size_t size)
{
    return refuses() ? NULL : counted(REAL(calloc)(items, size));
}

void *realloc(void *old, size_t size)
{
    if (!old)
        return malloc(size);
    return refuses() ? NULL : REAL(realloc)(old, size);
}

void free(void *block)
{
    count(-(block != NULL));
    REAL(free)(block);
}

/* ---- Pages and threads, which only steno itself asks for: the linker sends its calls here. --------- */

__typeof__(mmap64) __real_mmap64, __wrap_mmap64;
__typeof__(munmap) __real_munmap, __wrap_munmap;
__typeof__(pthread_create) __real_pthread_create, __wrap_pthread_create;
__typeof__(pthread_join) __real_pthread_join, __wrap_pthread_join;

void *__wrap_mmap64(void *address, size_t size, int protection, int flags, int file, off64_t offset)
{
    void *pages = refuses() ? MAP_FAILED : __real_mmap64(address, size, protection, flags, file, offset);
    count(pages == MAP_FAILED ? 0 : (long)size);
    return pages;
}

int __wrap_munmap(void *pages, size_t size)
{
    count(-(long)size);
    return __real_munmap(pages, size);
}

static void *run_watched(void *thread)
{
    self = thread;
    void *result = self->run(self->context);
    self = NULL;
    return result;
}

int __wrap_pthread_create(pthread_t *handle, const pthread_attr_t *attributes, void *(*run)(void *),
                          void *context)
{
    if (!self)
        return __real_pthread_create(handle, attributes, run, context);
    if (refuses() || thread_count == MOST_THREADS)
        return EAGAIN;
    const int index = thread_count++;
    threads[index] = (watched_thread){.next.thread = index, .run = run, .context = context};
    watched_thread *watched = self;
    self = NULL;
    const int cause = __real_pthread_create(handle, attributes, run_watched, &threads[index]);
    self = watched;
    count(cause == 0);
    return cause;
}

int __wrap_pthread_join(pthread_t handle, void **result)
{
    count(-1);
    watched_thread *watched = self;
    self = NULL;
    const int cause = __real_pthread_join(handle, result);
    self = watched;
    return cause;
}

/* NOLINTEND(bugprone-reserved-identifier) */
