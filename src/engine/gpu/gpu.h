/* A runtime's GPU, and all the care that a driver needs: choosing a device and a tier that are proven, trying
 * what is new in another process, and remembering what went wrong. docs/gpu-drivers.md tells the whole. */
#ifndef STENO_ENGINE_GPU_GPU_H
#define STENO_ENGINE_GPU_GPU_H

#include "base/library.h"
#include "compute/vulkan/vulkan.h"

typedef struct steno_gpu steno_gpu;

/* Checks `options->device` and `options->gpu_tier`, and makes no Vulkan call for "cpu". If the CPU is to be
 * used, `*opened` is NULL, and `refusal` says why if the machine has a GPU at all.
 *
 * `pool` must outlive it. `entry` is NULL, or a test's stand-in for vkGetInstanceProcAddr. */
steno_status steno_gpu_open(steno_gpu **opened, const steno_runtime_options *options, steno_pool *pool,
                            steno_function *entry, steno_error *refusal, steno_error *error);
/* After all its back ends have been released. */
void steno_gpu_close(steno_gpu *gpu);

/* A model to be loaded on the GPU. */
typedef struct steno_gpu_model {
    const char *path; /* lets another process try the load first; may be NULL */
    const steno_model_options *options;
    /* Plans by `backend->memory_budget`. If it fails, it keeps nothing, and may be called again. */
    steno_status (*load)(void *user, steno_backend *backend, steno_error *error);
    void *user;
    uint64_t weight_bytes; /* about; lets a hopeless load fail at once */
} steno_gpu_model;

/* Loads with a smaller batch, in a lower tier or on the next device if it must. Any thread may call these;
 * loads take turns, so that each knows what memory the others took. */
steno_status steno_gpu_load(steno_gpu *gpu, const steno_gpu_model *model, steno_backend **backend,
                            steno_error *error);
/* Closes the back end, and with the last one the device. */
void steno_gpu_release(steno_gpu *gpu, steno_backend *backend);

/* Bars the tier for the next starts, and takes no more models. A lost device does that itself. */
void steno_gpu_report_failure(steno_gpu *gpu, steno_vulkan_tier tier, const steno_error *failure);
/* Whether the CPU may take a model that the GPU does not: it was our choice, or it has stopped working. */
bool steno_gpu_may_fall_back(steno_gpu *gpu);

#endif
