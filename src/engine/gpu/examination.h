/* Everything that steno can find out about a machine's GPUs, for `steno doctor`. */
#ifndef STENO_ENGINE_GPU_EXAMINATION_H
#define STENO_ENGINE_GPU_EXAMINATION_H

#include "compute/vulkan/instance.h"
#include "engine/gpu/verdict.h"

typedef struct steno_gpu_finding {
    const steno_vulkan_physical *physical;       /* its profile and its capabilities */
    steno_vulkan_plan plan;                      /* at the highest tier that the options allow */
    steno_gpu_verdict verdicts[STENO_GPU_TIERS]; /* untested for a tier that is not in the plan */
    uint64_t pipeline_cache_bytes;
} steno_gpu_finding;

typedef struct steno_gpu_examination {
    /* Of listing the devices at all: with the questions about cooperative matrices, and without. */
    steno_gpu_verdict listing[STENO_GPU_TIERS];
    uint32_t loader_version; /* 0 if no instance could be made */
    int count;
    steno_gpu_finding *findings; /* entry N is "vulkan:N" */

    int chosen; /* what a runtime with the same options takes; -1 for the CPU, or an error if one was named */
    steno_vulkan_tier tier;
    steno_error reason; /* for that choice, always a sentence; its status is STENO_OK if a GPU was chosen */
    bool remembers;     /* the cache folder can be written */

    struct steno_gpu *gpu; /* owns what the findings point to */
    steno_pool *pool;
} steno_gpu_examination;

/* Tests every tier of every device afresh, through the options' `probe` if there is one, so a tier that was
 * barred and now passes is back. Crashes and failures of drivers are findings; it fails only for wrong
 * options, want of memory or a cancelled probe. Close it even after a failure. */
steno_status steno_gpu_examine(steno_gpu_examination *examination, const steno_runtime_options *given,
                               steno_error *error);
void steno_gpu_examination_close(steno_gpu_examination *examination);

#endif
