/* Loading models on the device, and releasing them. */
#include "engine/gpu/state.h"

#include <string.h>

enum { LOAD_ATTEMPTS = 3 };

/* ---- Failure --------------------------------------------------------------------------------------- */

/* With `lock` held. The records belong to whoever loads, so only the folder is told. */
static void give_up(steno_gpu *gpu, steno_vulkan_tier tier, const steno_error *cause)
{
    if (gpu->failure.status != STENO_OK)
        return;
    steno_error_set(&gpu->failure, STENO_ERROR_DEVICE, "the GPU stopped working earlier: %s", cause->message);
    steno_gpu_record_fault(&(steno_gpu_verdict){0}, gpu->folder, &gpu->records[gpu->index].subject, tier,
                           cause->message);
}

/* With `lock` held. */
static void notice_loss(steno_gpu *gpu)
{
    steno_error loss;
    if (gpu->device && steno_vulkan_device_status(gpu->device, &loss) != STENO_OK)
        give_up(gpu, gpu->device->plan.tier, &loss);
}

void steno_gpu_report_failure(steno_gpu *gpu, steno_vulkan_tier tier, const steno_error *failure)
{
    steno_mutex_lock(&gpu->lock);
    give_up(gpu, tier, failure);
    steno_mutex_unlock(&gpu->lock);
}

bool steno_gpu_may_fall_back(steno_gpu *gpu)
{
    steno_mutex_lock(&gpu->lock);
    const bool has_failed = gpu->failure.status != STENO_OK;
    steno_mutex_unlock(&gpu->lock);
    return gpu->filter.is_automatic || has_failed;
}

/* ---- Holding the device ---------------------------------------------------------------------------- */

/* An open device keeps a laptop's second GPU awake, so it goes with its last user. */
static void leave(steno_gpu *gpu)
{
    steno_mutex_lock(&gpu->lock);
    notice_loss(gpu);
    if (--gpu->users == 0) {
        steno_vulkan_device_close(gpu->device);
        gpu->device = NULL;
    }
    steno_mutex_unlock(&gpu->lock);
}

/* Must be followed by `leave`, even after a failure. */
static steno_status enter(steno_gpu *gpu, bool is_first_try, steno_vulkan_device **device, steno_error *error)
{
    steno_mutex_lock(&gpu->lock);
    gpu->users++;
    notice_loss(gpu);
    *device = gpu->device;
    *error = gpu->failure;
    steno_mutex_unlock(&gpu->lock);
    if (*device || error->status != STENO_OK)
        return error->status;

    /* A while may have passed, in which refusals end and other processes find faults. */
    for (int i = 0; is_first_try && i < gpu->instance->count; i++)
        memset(gpu->records[i].is_settled, 0, sizeof gpu->records[i].is_settled);
    steno_error passed_over;
    STENO_TRY(steno_gpu_choose(gpu, device, &passed_over, error));
    if (is_first_try && passed_over.status != STENO_OK)
        steno_gpu_warn_of(gpu, *device, &passed_over);
    steno_mutex_lock(&gpu->lock);
    gpu->device = *device;
    gpu->index = (*device)->index;
    steno_mutex_unlock(&gpu->lock);
    return STENO_OK;
}

void steno_gpu_release(steno_gpu *gpu, steno_backend *backend)
{
    steno_backend_close(backend);
    leave(gpu);
}

/* ---- Loading --------------------------------------------------------------------------------------- */

/* A budget is the driver's guess, and other programs take from the same heap. After a shortage the model
 * plans for less than it got, and after another for its smallest batch. */
static steno_status load_within_memory(steno_gpu *gpu, steno_vulkan_device *device,
                                       const steno_gpu_model *model, steno_backend **backend,
                                       steno_error *error)
{
    uint64_t budget = UINT64_MAX;
    for (int attempt = 1;; attempt++) {
        const uint64_t room = steno_vulkan_device_room(device);
        steno_status status =
            steno_vulkan_backend_open(backend, device, gpu->pool, model->options->precision, error);
        if (status == STENO_OK) {
            (*backend)->memory_budget = STENO_MIN(room, budget);
            status = model->load(model->user, *backend, error);
        }
        if (status == STENO_OK)
            return STENO_OK;
        const uint64_t room_left = steno_vulkan_device_room(device);
        steno_backend_close(*backend);
        *backend = NULL;
        if (status != STENO_ERROR_MEMORY || budget == 0)
            return status;
        budget = attempt + 1 < LOAD_ATTEMPTS && room > room_left ? (room - room_left) / 4 * 3 : 0;
        steno_log(&gpu->logger, STENO_LOG_INFO, "trying a smaller batch: %s", error->message);
    }
}

/* `*is_demoted` if it is the device's own tier that failed, so that a new choice would be another. */
static steno_status load_on(steno_gpu *gpu, steno_vulkan_device *device, const steno_gpu_model *model,
                            steno_backend **backend, bool *is_demoted, steno_error *error)
{
    const int index = device->index;
    const bool is_f32 = model->options->precision == STENO_PRECISION_F32;
    const steno_vulkan_tier tier = is_f32 ? STENO_VULKAN_PLAIN : device->plan.tier;
    const uint64_t room = steno_vulkan_device_room(device);
    if (model->weight_bytes > room)
        return STENO_FAIL(error, STENO_ERROR_MEMORY,
                          "the model's weights need %llu MB, and steno may take %llu MB more on %s; a "
                          "smaller model or the precision int8 needs less",
                          (unsigned long long)STENO_DIVIDE_UP(model->weight_bytes, 1 << 20),
                          (unsigned long long)(room >> 20), gpu->records[index].subject.label);
    STENO_TRY(steno_gpu_settle(gpu, index, tier, error));
    STENO_TRY(steno_gpu_judge(gpu, index, tier, error));

    STENO_TRY(steno_gpu_probe_load(gpu, device, tier, model, error));
    steno_status status = steno_gpu_judge(gpu, index, tier, error);
    if (status == STENO_OK) {
        steno_gpu_begin_compiling(gpu, device, tier, NULL);
        status = load_within_memory(gpu, device, model, backend, error);
        steno_gpu_end_compiling(gpu, device, status == STENO_OK);
        if (status == STENO_ERROR_DEVICE)
            steno_gpu_verdict_fail(&gpu->records[index].verdicts[tier], STENO_GPU_REFUSED, error->message);
    }
    *is_demoted = status == STENO_ERROR_DEVICE && tier == device->plan.tier;
    return status;
}

/* Each turn of the loop uses up a tier. While other models hold the device, a second turn fails at once. */
steno_status steno_gpu_load(steno_gpu *gpu, const steno_gpu_model *model, steno_backend **backend,
                            steno_error *error)
{
    steno_error failure = {0}, demotion = {0};
    steno_vulkan_device *device;
    steno_status status;
    *backend = NULL;
    steno_mutex_lock(&gpu->load_lock);
    for (bool goes_on = true; goes_on;) {
        goes_on = false;
        status = enter(gpu, demotion.status == STENO_OK, &device, &failure);
        if (status == STENO_OK)
            status = load_on(gpu, device, model, backend, &goes_on, &failure);
        if (status != STENO_OK)
            leave(gpu);
        if (goes_on && demotion.status == STENO_OK)
            demotion = failure;
    }
    if (status == STENO_OK && demotion.status != STENO_OK)
        steno_gpu_warn_of(gpu, device, &demotion);
    steno_mutex_unlock(&gpu->load_lock);
    return status == STENO_OK ? STENO_OK : STENO_FAIL(error, status, "%s", failure.message);
}
