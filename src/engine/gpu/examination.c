#include "engine/gpu/examination.h"

#include "engine/gpu/state.h"
#include "engine/options.h"
#include "engine/runtime.h"

#include <stdlib.h>
#include <string.h>

static steno_status examine_device(steno_gpu_finding *finding, steno_gpu *gpu, int index, steno_error *error)
{
    const steno_gpu_record *record = &gpu->records[index];
    finding->physical = &gpu->instance->devices[index];
    finding->plan = steno_gpu_plan(gpu, index);
    for (int tier = (int)finding->plan.tier; tier >= 0 && !finding->plan.obstacle; tier--)
        STENO_TRY(steno_gpu_settle(gpu, index, (steno_vulkan_tier)tier, error));
    memcpy(finding->verdicts, record->verdicts, sizeof finding->verdicts);
    size_t size;
    free(steno_gpu_cache_read(gpu->folder, &record->subject, STENO_GPU_KERNELS, &size));
    finding->pipeline_cache_bytes = size;
    return STENO_OK;
}

static void explain_choice(steno_gpu_examination *examination)
{
    steno_vulkan_device *device;
    steno_error passed_over;
    if (steno_gpu_choose(examination->gpu, &device, &passed_over, &examination->reason) != STENO_OK)
        return;
    examination->chosen = device->index;
    examination->tier = device->plan.tier;
    steno_vulkan_device_close(device);
    if (passed_over.status != STENO_OK)
        steno_error_set(&examination->reason, STENO_OK, "it is the best that is left: %s",
                        passed_over.message);
    else
        steno_error_set(&examination->reason, STENO_OK, "%s, and passed its self-test",
                        examination->gpu->filter.is_automatic ? "it ranks highest, is faster than the CPU"
                                                              : "it is what was asked for");
}

static steno_status examine_devices(steno_gpu_examination *examination, steno_error *error)
{
    steno_gpu *gpu = examination->gpu;
    const steno_status listed = steno_gpu_list(gpu, &examination->reason);
    memcpy(examination->listing, gpu->listing.verdicts, sizeof examination->listing);
    if (listed == STENO_ERROR_CANCELLED || listed == STENO_ERROR_MEMORY)
        return STENO_FAIL(error, listed, "%s", examination->reason.message);
    if (listed != STENO_OK)
        return STENO_OK;

    examination->loader_version = gpu->instance->loader_version;
    examination->findings = calloc((size_t)gpu->instance->count + 1, sizeof *examination->findings);
    if (!examination->findings)
        return STENO_FAIL_MEMORY(error);
    for (; examination->count < gpu->instance->count; examination->count++)
        STENO_TRY(examine_device(&examination->findings[examination->count], gpu, examination->count, error));
    explain_choice(examination);
    return STENO_OK;
}

steno_status steno_gpu_examine(steno_gpu_examination *examination, const steno_runtime_options *given,
                               steno_error *error)
{
    *examination = (steno_gpu_examination){.chosen = -1};
    steno_runtime_options options;
    STENO_TRY(steno_runtime_options_read(&options, given, error));
    STENO_TRY(steno_runtime_open_pool(&examination->pool, &options, error));
    STENO_TRY(steno_gpu_create(&examination->gpu, &options, examination->pool, NULL, error));
    examination->gpu->retests = true;
    examination->remembers = examination->gpu->marker.folder != NULL;
    if (!examination->gpu->filter.wants_cpu)
        return examine_devices(examination, error);
    steno_error_set(&examination->reason, STENO_ERROR_UNSUPPORTED, "the CPU was asked for");
    return STENO_OK;
}

void steno_gpu_examination_close(steno_gpu_examination *examination)
{
    steno_gpu_close(examination->gpu);
    steno_pool_close(examination->pool);
    free(examination->findings);
    *examination = (steno_gpu_examination){0};
}
