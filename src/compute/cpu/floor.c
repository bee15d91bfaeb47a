/* How long ops would take if only their products, or only their reading, took time. */
#include "compute/cpu/state.h"

#include "base/cpu.h"
#include "base/error.h"

#include <math.h>
#include <string.h>

/* Short against a busy system's time slice, so that some round runs undisturbed. */
#define ROUND_SECONDS 1e-3
#define TRIAL_SECONDS 0.1

enum {
    FEWEST_ROUNDS = 3,
    DEPTH = STENO_CPU_KEY_BLOCK,
    PANELS = 2,
    OPERAND_BYTES = 64 << 10, /* room for any tile's inputs, its panels, or its sums */
    MOST_BYTES = 512 << 20,   /* no cache holds much of this */
    STREAMS = 4,              /* a core reads several faster than one */
    PIECE_FLOATS = 256,
};

typedef struct trial {
    const steno_cpu_kernels *kernels;
    const steno_cpu_product *product;
    char *bytes;
    size_t share; /* of those, for each task */
    int repeats;
} trial;

static void multiply_in_cache(void *context, int task, int worker)
{
    (void)worker;
    const trial *self = context;
    char *own = self->bytes + (size_t)task * self->share;
    const steno_cpu_tile tile = {
        .inputs = own,
        .input_stride = STENO_ROUND_UP(steno_cpu_input_bytes(self->product, DEPTH), STENO_CPU_LINE),
        .rows = self->product->tile_rows,
        .panels = own + OPERAND_BYTES,
        .panel_count = PANELS,
        .depth = DEPTH,
        .sums = (float *)(own + 2 * OPERAND_BYTES),
        .sum_stride = PANELS * (size_t)self->product->panel_columns,
        .ahead = own,
    };
    for (int i = 0; i < self->repeats; i++)
        self->product->multiply(&tile);
}

static void read_memory(void *context, int task, int worker)
{
    (void)worker;
    static const float query[PIECE_FLOATS];
    const trial *self = context;
    const size_t length = self->share / STREAMS;
    for (int i = 0; i < self->repeats; i++)
        for (size_t at = 0; at < length; at += sizeof query) {
            const steno_cpu_rows streams = {self->bytes + (size_t)task * self->share + at, (ptrdiff_t)length,
                                            NULL};
            float sums[STREAMS];
            self->kernels->rows[STENO_F32].dot(query, &streams, STREAMS, PIECE_FLOATS, sums);
        }
}

/* The seconds for one repeat of a task on every thread at once, at best. */
static steno_status time_trial(double *best, steno_pool *pool, steno_task *task, trial self,
                               steno_error *error)
{
    const int threads = steno_pool_threads(pool);
    const size_t size = self.share * (size_t)threads;
    self.bytes = steno_pages_alloc(size, true);
    if (!self.bytes)
        return STENO_FAIL_MEMORY(error);
    memset(self.bytes, 0x38, size); /* an ordinary number in every format */
    self.repeats = 1;
    *best = INFINITY;
    const double deadline = steno_clock() + TRIAL_SECONDS;
    for (int round = 0; round < FEWEST_ROUNDS || steno_clock() < deadline; round++) {
        const double start = steno_clock();
        steno_pool_run(pool, threads, task, &self);
        const double seconds = steno_clock() - start;
        *best = fmin(*best, seconds / self.repeats);
        self.repeats *= seconds < ROUND_SECONDS ? 2 : 1;
    }
    steno_pages_free(self.bytes, size);
    return STENO_OK;
}

steno_status steno_cpu_floor(double *seconds, steno_pool *pool, const steno_cpu_effort *effort,
                             steno_error *error)
{
    steno_cpu_kernels kernels;
    steno_cpu_kernels_init(&kernels, steno_cpu_features());
    const double threads = steno_pool_threads(pool);
    double each;
    *seconds = 0;
    for (int format = 0; format < STENO_CPU_FORMATS; format++) {
        if (effort->operations[format] == 0)
            continue;
        const steno_cpu_product *product = steno_cpu_product_of(&kernels, format);
        STENO_TRY(time_trial(&each, pool, multiply_in_cache,
                             (trial){.product = product, .share = 3 * OPERAND_BYTES}, error));
        *seconds += each * effort->operations[format] /
                    (threads * 2 * product->tile_rows * PANELS * product->panel_columns * DEPTH);
    }
    if (effort->bytes == 0)
        return STENO_OK;
    /* As many bytes as the ops read, since a cache may hold those. */
    const size_t share = STENO_ROUND_UP((size_t)(fmin(effort->bytes, MOST_BYTES) / threads) + 1,
                                        sizeof(float[STREAMS][PIECE_FLOATS]));
    STENO_TRY(time_trial(&each, pool, read_memory, (trial){.kernels = &kernels, .share = share}, error));
    *seconds = fmax(*seconds, each * effort->bytes / (threads * (double)share));
    return STENO_OK;
}
