#include "engine/runtime.h"

#include "base/cpu.h"
#include "base/error.h"
#include "base/file.h"
#include "compute/cpu/cpu.h"
#include "compute/vulkan/instance.h"
#include "engine/options.h"

#include <stdio.h>
#include <stdlib.h>

steno_status steno_runtime_open_pool(steno_pool **pool, const steno_runtime_options *options,
                                     steno_error *error)
{
    return steno_pool_open(pool, options->threads ? options->threads : steno_cpu_usable_cores(), error);
}

static steno_status start(steno_runtime *runtime, const steno_runtime_options *options, steno_function *entry,
                          steno_error *error)
{
    runtime->logger = (steno_logger){options->log, options->log_user};
    runtime->memory_limit = options->memory_limit;
    if (options->cache_folder && *options->cache_folder)
        runtime->cache_folder = steno_path_absolute(options->cache_folder);
    STENO_TRY(steno_runtime_open_pool(&runtime->pool, options, error));
    STENO_TRY(steno_silero_open(&runtime->vad, NULL, error));
    return steno_gpu_open(&runtime->gpu, options, runtime->pool, entry, &runtime->gpu_refusal, error);
}

steno_status steno_runtime_open_through(steno_runtime **opened, const steno_runtime_options *given,
                                        steno_function *entry, steno_error *error)
{
    *opened = NULL;
    steno_runtime_options options;
    STENO_TRY(steno_runtime_options_read(&options, given, error));
    steno_runtime *runtime = calloc(1, sizeof *runtime);
    if (!runtime)
        return STENO_FAIL_MEMORY(error);
    atomic_init(&runtime->holders, 1);
    const steno_status status = start(runtime, &options, entry, error);
    if (status == STENO_OK)
        *opened = runtime;
    else
        steno_runtime_close(runtime);
    return status;
}

steno_status steno_runtime_open(steno_runtime **runtime, const steno_runtime_options *options,
                                steno_error *error)
{
    return steno_runtime_open_through(runtime, options, NULL, error);
}

steno_runtime *steno_runtime_hold(steno_runtime *runtime)
{
    atomic_fetch_add(&runtime->holders, 1);
    return runtime;
}

void steno_runtime_close(steno_runtime *runtime)
{
    if (!runtime || atomic_fetch_sub(&runtime->holders, 1) > 1)
        return;
    steno_gpu_close(runtime->gpu);
    steno_silero_close(runtime->vad);
    steno_pool_close(runtime->pool);
    free(runtime->cache_folder);
    free(runtime);
}

steno_status steno_runtime_open_cpu(const steno_runtime *runtime, steno_precision precision,
                                    steno_backend **backend, steno_error *error)
{
    return steno_cpu_backend_open(backend, runtime->pool, precision, steno_cpu_features(), error);
}

void steno_list_devices(steno_device_callback *found, void *user)
{
    char name[128];
    steno_cpu_name(name, sizeof name);
    found(user, &(steno_device_info){.id = "cpu", .name = name});

    steno_vulkan_instance *instance;
    if (steno_vulkan_instance_open(&instance, steno_vulkan_system_entry(), STENO_VULKAN_PLAIN, NULL) !=
        STENO_OK)
        return;
    for (int i = 0; i < instance->count; i++) {
        char id[24];
        snprintf(id, sizeof id, "vulkan:%d", i);
        found(user, &(steno_device_info){.id = id, .name = instance->devices[i].capabilities.name});
    }
    steno_vulkan_instance_close(instance);
}
