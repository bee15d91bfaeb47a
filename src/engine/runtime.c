#include "engine/runtime.h"

#include "base/cpu.h"
#include "base/error.h"
#include "compute/cpu/cpu.h"
#include "engine/options.h"

#include <stdlib.h>
#include <string.h>

/* Whether `device` is "vulkan" or "vulkan:N". */
static bool parse_vulkan_device(const char *device, int *index)
{
    static const char prefix[] = "vulkan:";
    *index = STENO_VULKAN_BEST_DEVICE;
    if (strncmp(device, prefix, strlen(prefix)) != 0)
        return strcmp(device, "vulkan") == 0;
    const char *digits = device + strlen(prefix);
    const size_t length = strlen(digits);
    if (length < 1 || length > 3 || strspn(digits, "0123456789") != length)
        return false;
    *index = (int)strtol(digits, NULL, 10);
    return true;
}

static steno_status open_device(steno_runtime *runtime, const char *device, steno_error *error)
{
    if (strcmp(device, "cpu") == 0)
        return STENO_OK;
    steno_vulkan_request request = {
        .index = STENO_VULKAN_BEST_DEVICE,
        .highest_tier = STENO_VULKAN_COOPERATIVE,
        .logger = runtime->logger,
    };
    if (strcmp(device, "auto") == 0) {
        steno_error reason;
        runtime->may_fall_back = true;
        if (steno_vulkan_device_open(&runtime->gpu, &request, &reason) != STENO_OK)
            steno_log(&runtime->logger,
                      reason.status == STENO_ERROR_UNSUPPORTED ? STENO_LOG_INFO : STENO_LOG_WARNING,
                      "using the CPU: %s", reason.message);
        return STENO_OK;
    }
    if (!parse_vulkan_device(device, &request.index))
        return STENO_FAIL(error, STENO_ERROR_ARGUMENT,
                          "the device must be auto, cpu, vulkan or vulkan:N, not '%s'", device);
    request.allow_software = true;
    return steno_vulkan_device_open(&runtime->gpu, &request, error);
}

steno_status steno_runtime_open(steno_runtime **opened, const steno_runtime_options *given,
                                steno_error *error)
{
    *opened = NULL;
    steno_runtime_options options;
    STENO_TRY(steno_runtime_options_read(&options, given, error));
    steno_runtime *runtime = calloc(1, sizeof *runtime);
    if (!runtime)
        return STENO_FAIL_MEMORY(error);
    atomic_init(&runtime->holders, 1);
    runtime->logger = (steno_logger){options.log, options.log_user};
    runtime->memory_limit = options.memory_limit;
    steno_status status = open_device(runtime, options.device, error);
    if (status == STENO_OK)
        status = steno_pool_open(&runtime->pool, options.threads ? options.threads : steno_cpu_usable_cores(),
                                 error);
    if (status == STENO_OK)
        *opened = runtime;
    else
        steno_runtime_close(runtime);
    return status;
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
    steno_vulkan_device_close(runtime->gpu);
    steno_pool_close(runtime->pool);
    free(runtime);
}

steno_status steno_runtime_open_backend(const steno_runtime *runtime, bool on_gpu, steno_precision precision,
                                        steno_backend **backend, steno_error *error)
{
    if (on_gpu)
        return steno_vulkan_backend_open(backend, runtime->gpu, runtime->pool, precision, error);
    return steno_cpu_backend_open(backend, runtime->pool, precision, steno_cpu_features(), error);
}

void steno_list_devices(steno_device_callback *found, void *user)
{
    char name[128];
    steno_cpu_name(name, sizeof name);
    found(user, &(steno_device_info){.id = "cpu", .name = name});
    steno_vulkan_list(found, user);
}
