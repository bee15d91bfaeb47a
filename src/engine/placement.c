#include "engine/placement.h"

#include "base/error.h"

typedef enum attempt { ON_CPU, ON_GPU, ON_GPU_WITH_LEAST_BATCH } attempt;

static void describe(steno_placement *placement, attempt how)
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
        .tier = how == ON_CPU                                                               ? NULL
                : steno_vulkan_backend_tier(placement->backend) == STENO_VULKAN_COOPERATIVE ? "cooperative"
                                                                                            : "plain",
        .fallback_reason = placement->fallback.status == STENO_OK ? NULL : placement->fallback.message,
    };
}

static steno_status load_network(steno_placement *placement, steno_runtime *runtime,
                                 const steno_model_options *options, attempt how, steno_error *error)
{
    STENO_TRY(
        steno_runtime_open_backend(runtime, how != ON_CPU, options->precision, &placement->backend, error));
    if (how == ON_GPU_WITH_LEAST_BATCH)
        placement->backend->memory_budget = 0;
    steno_loader loader = {
        .blueprint = placement->blueprint,
        .backend = placement->backend,
        .is_cancelled = options->is_cancelled,
        .cancel_user = options->cancel_user,
    };
    const steno_limits limits = {.beam_size = options->max_beam_size,
                                 .memory = runtime->memory_limit,
                                 .live_streams = options->max_live_streams,
                                 .pool = runtime->pool};
    return placement->blueprint->family->load(&placement->network, &loader, limits, error);
}

/* Leaves nothing behind if it fails. */
static steno_status try_to_load(steno_placement *placement, steno_runtime *runtime,
                                const steno_model_options *options, attempt how, steno_error *error)
{
    const steno_status status = load_network(placement, runtime, options, how, error);
    if (status == STENO_OK)
        describe(placement, how);
    else
        steno_placement_unload(placement);
    return status;
}

/* A driver's budget is a guess, and other programs take from the same heap. */
static steno_status load_on_gpu(steno_placement *placement, steno_runtime *runtime,
                                const steno_model_options *options, steno_error *error)
{
    const steno_status status = try_to_load(placement, runtime, options, ON_GPU, error);
    if (status != STENO_ERROR_MEMORY)
        return status;
    steno_log(&runtime->logger, STENO_LOG_INFO, "trying the smallest batch: %s", error->message);
    return try_to_load(placement, runtime, options, ON_GPU_WITH_LEAST_BATCH, error);
}

steno_status steno_placement_load(steno_placement *placement, const steno_blueprint *blueprint,
                                  steno_runtime *runtime, const steno_model_options *options,
                                  steno_error *error)
{
    if (!runtime->gpu)
        return steno_placement_load_on_cpu(placement, blueprint, runtime, options, &runtime->gpu_refusal,
                                           error);
    *placement = (steno_placement){.blueprint = blueprint};
    steno_error reason;
    const steno_status status = load_on_gpu(placement, runtime, options, &reason);
    if (status == STENO_OK)
        return STENO_OK;
    if (status == STENO_ERROR_CANCELLED || !runtime->may_fall_back)
        return STENO_FAIL(error, status, "%s", reason.message);
    steno_log(&runtime->logger, STENO_LOG_WARNING, "using the CPU: %s", reason.message);
    return steno_placement_load_on_cpu(placement, blueprint, runtime, options, &reason, error);
}

steno_status steno_placement_load_on_cpu(steno_placement *placement, const steno_blueprint *blueprint,
                                         steno_runtime *runtime, const steno_model_options *options,
                                         const steno_error *reason, steno_error *error)
{
    *placement = (steno_placement){.blueprint = blueprint, .fallback = *reason};
    return try_to_load(placement, runtime, options, ON_CPU, error);
}

void steno_placement_leave_device(steno_placement *placement)
{
    steno_backend_close(placement->backend);
    placement->backend = NULL;
}

void steno_placement_unload(steno_placement *placement)
{
    if (placement->network)
        placement->blueprint->family->close(placement->network);
    placement->network = NULL;
    steno_placement_leave_device(placement);
}
