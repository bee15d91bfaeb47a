/* What models share: the threads, the GPU, the VAD's weights and the cache folder. */
#ifndef STENO_ENGINE_RUNTIME_H
#define STENO_ENGINE_RUNTIME_H

#include "engine/gpu/gpu.h"
#include "models/silero/silero.h"

#include <stdatomic.h>

struct steno_runtime {
    atomic_int holders;
    steno_logger logger;
    uint64_t memory_limit;
    char *cache_folder; /* may be NULL */
    steno_pool *pool;
    steno_silero *vad;       /* the built-in one */
    steno_gpu *gpu;          /* NULL: the CPU */
    steno_error gpu_refusal; /* why the machine's GPU is not used; its status is STENO_OK if it has none */
};

/* `steno_runtime_open` with an `entry` as for `steno_gpu_open`. */
steno_status steno_runtime_open_through(steno_runtime **opened, const steno_runtime_options *given,
                                        steno_function *entry, steno_error *error);

/* `steno_runtime_close` lets go. */
steno_runtime *steno_runtime_hold(steno_runtime *runtime);

/* The threads that the options ask for. */
steno_status steno_runtime_open_pool(steno_pool **pool, const steno_runtime_options *options,
                                     steno_error *error);

steno_status steno_runtime_open_cpu(const steno_runtime *runtime, steno_precision precision,
                                    steno_backend **backend, steno_error *error);

#endif
