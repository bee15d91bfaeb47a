/* What models share, and the choice of a back end for each. */
#ifndef STENO_ENGINE_RUNTIME_H
#define STENO_ENGINE_RUNTIME_H

#include "compute/vulkan/vulkan.h"

#include <stdatomic.h>

struct steno_runtime {
    atomic_int holders;
    steno_logger logger;
    uint64_t memory_limit;
    steno_pool *pool;
    steno_vulkan_device *gpu; /* NULL: the CPU */
    bool may_fall_back;       /* the GPU was our choice, not the caller's */
    steno_error gpu_refusal;  /* why the machine's GPU is not used; its status is STENO_OK if it has none */
};

/* `steno_runtime_close` lets go. */
steno_runtime *steno_runtime_hold(steno_runtime *runtime);

steno_status steno_runtime_open_backend(const steno_runtime *runtime, bool on_gpu, steno_precision precision,
                                        steno_backend **backend, steno_error *error);

#endif
