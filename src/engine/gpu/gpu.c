/* Opening and closing, and what every use of a device is wrapped in. */
#include "engine/gpu/state.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

/* ---- Options --------------------------------------------------------------------------------------- */

/* What follows "vulkan:": an index, or a UUID with or without dashes. */
static bool parse_device(steno_gpu_filter *filter, const char *text)
{
    const size_t length = strlen(text);
    if (length >= 1 && length <= 3 && strspn(text, "0123456789") == length) {
        filter->index = (int)strtol(text, NULL, 10);
        return true;
    }
    size_t digits = 0;
    for (; *text && digits < sizeof filter->name - 1; text++) {
        if (isxdigit((unsigned char)*text))
            filter->name[digits++] = (char)tolower((unsigned char)*text);
        else if (*text != '-')
            return false;
    }
    return digits >= STENO_GPU_UUID_DIGITS && !*text;
}

static steno_status parse_filter(steno_gpu_filter *filter, const steno_runtime_options *options,
                                 steno_error *error)
{
    static const char prefix[] = "vulkan:";
    const char *device = options->device, *tier = options->gpu_tier;
    *filter = (steno_gpu_filter){.wants_cpu = strcmp(device, "cpu") == 0,
                                 .is_automatic = strcmp(device, "auto") == 0,
                                 .index = STENO_GPU_ANY_INDEX,
                                 .highest_tier = STENO_VULKAN_COOPERATIVE};
    if (!filter->wants_cpu && !filter->is_automatic && strcmp(device, "vulkan") != 0 &&
        (strncmp(device, prefix, strlen(prefix)) != 0 || !parse_device(filter, device + strlen(prefix))))
        return STENO_FAIL(error, STENO_ERROR_ARGUMENT,
                          "the device must be auto, cpu, vulkan, vulkan:N or vulkan:UUID, not '%s'", device);
    if (tier && strcmp(tier, steno_vulkan_tier_name(STENO_VULKAN_PLAIN)) == 0)
        filter->highest_tier = STENO_VULKAN_PLAIN;
    else if (tier && strcmp(tier, steno_vulkan_tier_name(STENO_VULKAN_COOPERATIVE)) != 0)
        return STENO_FAIL(error, STENO_ERROR_ARGUMENT, "the GPU tier must be cooperative or plain, not '%s'",
                          tier);
    return STENO_OK;
}

/* ---- Opening and closing --------------------------------------------------------------------------- */

steno_status steno_gpu_create(steno_gpu **created, const steno_runtime_options *options, steno_pool *pool,
                              steno_function *entry, steno_error *error)
{
    steno_gpu *gpu = *created = calloc(1, sizeof *gpu);
    if (!gpu)
        return STENO_FAIL_MEMORY(error);
    steno_mutex_init(&gpu->load_lock);
    steno_mutex_init(&gpu->lock);
    gpu->logger = (steno_logger){options->log, options->log_user};
    gpu->pool = pool;
    gpu->memory_limit = options->memory_limit;
    STENO_TRY(parse_filter(&gpu->filter, options, error));
    if (gpu->filter.wants_cpu)
        return STENO_OK;

    gpu->entry = entry ? (PFN_vkGetInstanceProcAddr)entry : steno_vulkan_system_entry();
    gpu->listing.subject = steno_gpu_subject_of_drivers();
    if (!gpu->entry || !options->cache_folder || !*options->cache_folder)
        return STENO_OK;
    gpu->folder = steno_path_absolute(options->cache_folder);
    if (steno_gpu_marker_init(&gpu->marker, gpu->folder)) {
        gpu->probe = options->probe;
        gpu->probe_user = options->probe_user;
        steno_gpu_markers_collect(gpu->folder, true);
    } else {
        steno_log(&gpu->logger, STENO_LOG_INFO, "nothing is remembered of GPUs, as '%s' cannot be written",
                  options->cache_folder);
    }
    return STENO_OK;
}

void steno_gpu_warn_of(const steno_gpu *gpu, const steno_vulkan_device *device,
                       const steno_error *passed_over)
{
    steno_log(&gpu->logger, STENO_LOG_WARNING, "using the %s tier of %s: %s",
              steno_vulkan_tier_name(device->plan.tier), device->capabilities.name, passed_over->message);
}

static steno_status start(steno_gpu *gpu, steno_error *error)
{
    steno_error passed_over;
    STENO_TRY(steno_gpu_list(gpu, error));
    STENO_TRY(steno_gpu_choose(gpu, &gpu->device, &passed_over, error));
    gpu->index = gpu->device->index;
    if (passed_over.status != STENO_OK)
        steno_gpu_warn_of(gpu, gpu->device, &passed_over);
    return STENO_OK;
}

/* Whether `auto` goes on without a GPU. Having none is no cause for a warning. */
static bool yields_to_cpu(const steno_gpu *gpu, const steno_error *reason, steno_error *refusal)
{
    if (!gpu->filter.is_automatic || reason->status == STENO_ERROR_CANCELLED)
        return false;
    const bool has_gpu = reason->status != STENO_ERROR_UNSUPPORTED;
    steno_log(&gpu->logger, has_gpu ? STENO_LOG_WARNING : STENO_LOG_INFO, "using the CPU: %s",
              reason->message);
    if (has_gpu)
        *refusal = *reason;
    return true;
}

steno_status steno_gpu_open(steno_gpu **opened, const steno_runtime_options *options, steno_pool *pool,
                            steno_function *entry, steno_error *refusal, steno_error *error)
{
    steno_gpu *gpu;
    *opened = NULL;
    *refusal = (steno_error){0};
    steno_status status = steno_gpu_create(&gpu, options, pool, entry, error);
    if (status == STENO_OK && !gpu->filter.wants_cpu) {
        steno_error reason;
        if (start(gpu, &reason) == STENO_OK) {
            *opened = gpu;
            return STENO_OK;
        }
        if (!yields_to_cpu(gpu, &reason, refusal))
            status = steno_error_pass(error, &reason);
    }
    steno_gpu_close(gpu);
    return status;
}

void steno_gpu_close(steno_gpu *gpu)
{
    if (!gpu)
        return;
    steno_vulkan_device_close(gpu->device);
    steno_vulkan_instance_close(gpu->instance);
    steno_mutex_destroy(&gpu->lock);
    steno_mutex_destroy(&gpu->load_lock);
    free(gpu->records);
    free(gpu->folder);
    free(gpu);
}

/* ---- Using a device -------------------------------------------------------------------------------- */

steno_status steno_gpu_open_device(steno_gpu *gpu, int index, steno_vulkan_tier tier,
                                   steno_vulkan_device **device, steno_error *error)
{
    const steno_gpu_verdict *verdict = &gpu->records[index].verdicts[tier];
    const steno_vulkan_request request = {.instance = gpu->instance,
                                          .index = index,
                                          .highest_tier = tier,
                                          .measured_speed = verdict->wall_speed,
                                          .wave_seconds = verdict->wave_seconds,
                                          .logger = gpu->logger,
                                          .watcher = steno_gpu_marker_watch,
                                          .watcher_user = &gpu->marker};
    steno_gpu_marker_enter(&gpu->marker, &gpu->records[index].subject, tier, "opening");
    steno_status status = steno_vulkan_device_open(device, &request, error);
    if (status == STENO_OK && (*device)->plan.tier != tier) {
        steno_vulkan_device_close(*device);
        *device = NULL;
        status = STENO_FAIL(error, STENO_ERROR_DEVICE, "cooperative matrices are no longer offered by %s",
                            gpu->records[index].subject.label);
    }
    steno_gpu_marker_leave(&gpu->marker);
    return status;
}

void steno_gpu_begin_compiling(steno_gpu *gpu, steno_vulkan_device *device, steno_vulkan_tier tier,
                               const char *activity)
{
    const steno_gpu_subject *subject = &gpu->records[device->index].subject;
    if (gpu->folder) {
        size_t size;
        void *kernels = steno_gpu_cache_read(gpu->folder, subject, STENO_GPU_KERNELS, &size);
        gpu->kernels_checksum = steno_gpu_checksum(0, kernels, size);
        steno_gpu_marker_enter(&gpu->marker, subject, tier, "giving compiled kernels back to");
        steno_vulkan_cache_begin(device, kernels, size);
        free(kernels);
    }
    steno_gpu_marker_enter(&gpu->marker, subject, tier, activity);
}

void steno_gpu_end_compiling(steno_gpu *gpu, steno_vulkan_device *device, bool keep_kernels)
{
    size_t size;
    void *kernels = steno_vulkan_cache_end(device, &size);
    steno_gpu_marker_leave(&gpu->marker);
    if (kernels && keep_kernels && steno_gpu_checksum(0, kernels, size) != gpu->kernels_checksum)
        steno_gpu_cache_write(gpu->folder, &gpu->records[device->index].subject, STENO_GPU_KERNELS, kernels,
                              size);
    free(kernels);
}
