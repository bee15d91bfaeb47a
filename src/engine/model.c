#include "engine/model.h"

#include "base/error.h"
#include "engine/options.h"

#include <stdlib.h>

steno_status steno_model_file_open(steno_model_file *file, const char *path, steno_error *error)
{
    *file = (steno_model_file){0};
    if (!path)
        return STENO_FAIL(error, STENO_ERROR_ARGUMENT, "the model's path is NULL");
    STENO_TRY(steno_checkpoint_open(&file->checkpoint, path, error));
    const steno_status status = steno_blueprint_read(&file->blueprint, &file->checkpoint, error);
    if (status != STENO_OK)
        steno_error_prefix(error, "cannot use '%s'", path);
    return status;
}

steno_status steno_model_file_invent(steno_model_file *file, const char *name, steno_error *error)
{
    *file = (steno_model_file){0};
    STENO_TRY(steno_family_imitate(&file->checkpoint, name, error));
    return steno_blueprint_invent(&file->blueprint, &file->checkpoint, error);
}

void steno_model_file_close(steno_model_file *file)
{
    steno_blueprint_close(&file->blueprint);
    steno_checkpoint_close(&file->checkpoint);
}

static void unload(steno_model *model)
{
    if (model->network)
        steno_model_family(model)->close(model->network);
    steno_backend_close(model->backend);
    model->network = NULL;
    model->backend = NULL;
}

static steno_status load_on(steno_model *model, bool on_gpu, const steno_model_options *options,
                            steno_error *error)
{
    STENO_TRY(steno_runtime_open_backend(model->runtime, on_gpu, options->precision, &model->backend, error));
    steno_loader loader = {
        .blueprint = &model->file.blueprint,
        .backend = model->backend,
        .is_cancelled = options->is_cancelled,
        .cancel_user = options->cancel_user,
    };
    const steno_limits limits = {.beam_size = options->max_beam_size,
                                 .memory = model->runtime->memory_limit,
                                 .live_streams = options->max_live_streams,
                                 .pool = model->runtime->pool};
    return steno_model_family(model)->load(&model->network, &loader, limits, error);
}

static steno_status load_on_best_device(steno_model *model, const steno_model_options *options,
                                        steno_error *error)
{
    const steno_runtime *runtime = model->runtime;
    if (!runtime->gpu || !runtime->may_fall_back)
        return load_on(model, runtime->gpu != NULL, options, error);
    steno_error reason;
    if (load_on(model, true, options, &reason) == STENO_OK)
        return STENO_OK;
    if (reason.status == STENO_ERROR_CANCELLED)
        return STENO_FAIL(error, STENO_ERROR_CANCELLED, "%s", reason.message);
    steno_log(&runtime->logger, STENO_LOG_WARNING, "using the CPU: %s", reason.message);
    unload(model);
    return load_on(model, false, options, error);
}

static steno_model_info describe(const steno_model *model)
{
    const steno_blueprint *blueprint = &model->file.blueprint;
    return (steno_model_info){
        .family = blueprint->family->name,
        .name = blueprint->name,
        .device = model->backend->device,
        .device_name = model->backend->description,
        .precision = steno_blueprint_precision(blueprint, model->backend->precision),
        .languages = blueprint->languages,
        .language_count = blueprint->language_count,
        .max_beam_size = model->network->max_beam_size,
        .batch_size = model->network->max_jobs,
        .can_translate = blueprint->can_translate,
        .chunks_ms = model->network->chunks_ms,
        .chunk_count = model->network->chunk_count,
        .max_live_streams = model->network->max_live_streams,
    };
}

steno_model *steno_model_create(void)
{
    steno_model *model = calloc(1, sizeof *model);
    if (model)
        atomic_init(&model->holders, 1);
    return model;
}

steno_status steno_model_load(steno_model *model, const steno_model_options *given, steno_error *error)
{
    steno_model_options options;
    STENO_TRY(steno_model_options_read(&options, given, error));
    if (options.runtime)
        model->runtime = steno_runtime_hold(options.runtime);
    else
        STENO_TRY(steno_runtime_open(&model->runtime, NULL, error));
    STENO_TRY(load_on_best_device(model, &options, error));
    model->info = describe(model);
    return steno_scheduler_start(&model->scheduler, steno_model_family(model), model->network, error);
}

steno_status steno_model_open(steno_model **opened, const char *path, const steno_model_options *options,
                              steno_error *error)
{
    *opened = NULL;
    steno_model *model = steno_model_create();
    if (!model)
        return STENO_FAIL_MEMORY(error);
    steno_status status = steno_model_file_open(&model->file, path, error);
    if (status == STENO_OK)
        status = steno_model_load(model, options, error);
    if (status == STENO_OK)
        *opened = model;
    else
        steno_model_close(model);
    return status;
}

steno_model *steno_model_hold(steno_model *model)
{
    atomic_fetch_add(&model->holders, 1);
    return model;
}

void steno_model_close(steno_model *model)
{
    if (!model || atomic_fetch_sub(&model->holders, 1) > 1)
        return;
    steno_scheduler_stop(&model->scheduler);
    unload(model);
    steno_runtime_close(model->runtime);
    steno_model_file_close(&model->file);
    free(model);
}

const steno_model_info *steno_model_get_info(const steno_model *model)
{
    return &model->info;
}
