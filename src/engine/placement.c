#include "engine/placement.h"

#include "base/error.h"
#include "compute/cpu/cpu.h"

#include <stdlib.h>

static void describe(steno_placement *placement)
{
    const steno_blueprint *blueprint = placement->blueprint;
    const steno_network *network = placement->network;
    placement->label = *placement->backend;
    placement->info = (steno_model_info){
        .family = blueprint->family->name,
        .name = blueprint->name,
        .device = placement->label.device,
        .device_name = placement->label.description,
        .precision = steno_blueprint_precision(blueprint, placement->label.precision),
        .languages = blueprint->languages,
        .language_count = blueprint->language_count,
        .max_beam_size = network->max_beam_size,
        .batch_size = network->max_jobs,
        .can_translate = blueprint->can_translate,
        .chunks_ms = network->chunks_ms,
        .chunk_count = network->chunk_count,
        .max_live_streams = network->max_live_streams,
        .tier = placement->gpu ? steno_vulkan_tier_name(placement->tier) : NULL,
        .fallback_reason = placement->fallback.status == STENO_OK ? NULL : placement->fallback.message,
    };
}

typedef struct loading {
    steno_placement *placement;
    const steno_runtime *runtime;
    const steno_model_options *options;
} loading;

static void close_network(steno_placement *placement)
{
    if (placement->network)
        placement->blueprint->family->close(placement->network);
    placement->network = NULL;
}

/* Leaves no network behind if it fails. */
static steno_status load_network(void *user, steno_backend *backend, steno_error *error)
{
    const loading *load = user;
    steno_placement *placement = load->placement;
    steno_loader loader = {
        .blueprint = placement->blueprint,
        .backend = backend,
        .is_cancelled = load->options->is_cancelled,
        .cancel_user = load->options->cancel_user,
    };
    const steno_limits limits = {.beam_size = load->options->max_beam_size,
                                 .memory = load->runtime->memory_limit,
                                 .live_streams = load->options->max_live_streams,
                                 .pool = load->runtime->pool};
    const steno_status status =
        placement->blueprint->family->load(&placement->network, &loader, limits, error);
    if (status != STENO_OK)
        close_network(placement);
    return status;
}

steno_status steno_placement_load(steno_placement *placement, const steno_blueprint *blueprint,
                                  const char *path, steno_runtime *runtime,
                                  const steno_model_options *options, steno_error *error)
{
    if (!runtime->gpu)
        return steno_placement_load_on_cpu(placement, blueprint, runtime, options, &runtime->gpu_refusal,
                                           error);
    *placement = (steno_placement){.blueprint = blueprint};
    const steno_gpu_model model = {path, options, load_network, &(loading){placement, runtime, options},
                                   steno_weight_bytes(blueprint, options->precision)};
    steno_error reason;
    const steno_status status = steno_gpu_load(runtime->gpu, &model, &placement->backend, &reason);
    if (status == STENO_OK) {
        placement->gpu = runtime->gpu;
        placement->tier = steno_vulkan_backend_tier(placement->backend);
        describe(placement);
        return STENO_OK;
    }
    if (status == STENO_ERROR_CANCELLED || !steno_gpu_may_fall_back(runtime->gpu))
        return STENO_FAIL(error, status, "%s", reason.message);
    steno_log(&runtime->logger, STENO_LOG_WARNING, "using the CPU: %s", reason.message);
    return steno_placement_load_on_cpu(placement, blueprint, runtime, options, &reason, error);
}

static void seek_packed_copy(const steno_placement *placement, const steno_runtime *runtime)
{
    const uint64_t source = placement->blueprint->source->stamp;
    char *folder = runtime->cache_folder && source ? steno_format("%s/packed", runtime->cache_folder) : NULL;
    const steno_cpu_copy_cache cache = {
        .folder = folder, .least_bytes = 128 << 20, .most_bytes = (uint64_t)4 << 30};
    if (folder)
        steno_cpu_open_copy(placement->backend, cache, source);
    free(folder);
}

steno_status steno_placement_load_on_cpu(steno_placement *placement, const steno_blueprint *blueprint,
                                         steno_runtime *runtime, const steno_model_options *options,
                                         const steno_error *reason, steno_error *error)
{
    *placement = (steno_placement){.blueprint = blueprint, .fallback = *reason};
    STENO_TRY(steno_runtime_open_cpu(runtime, options->precision, &placement->backend, error));
    seek_packed_copy(placement, runtime);
    const steno_status status =
        load_network(&(loading){placement, runtime, options}, placement->backend, error);
    if (status != STENO_OK) {
        steno_placement_leave_device(placement);
        return status;
    }
    steno_cpu_save_copy(placement->backend);
    describe(placement);
    return STENO_OK;
}

void steno_placement_leave_device(steno_placement *placement)
{
    if (placement->gpu && placement->backend)
        steno_gpu_release(placement->gpu, placement->backend);
    else
        steno_backend_close(placement->backend);
    placement->backend = NULL;
}

void steno_placement_unload(steno_placement *placement)
{
    close_network(placement);
    steno_placement_leave_device(placement);
}
