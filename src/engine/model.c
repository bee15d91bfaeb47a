#include "engine/model.h"

#include "base/error.h"
#include "engine/options.h"

#include <stdlib.h>

steno_status steno_model_file_open(steno_model_file *file, const char *path, steno_error *error)
{
    *file = (steno_model_file){0};
    if (!path)
        return STENO_FAIL(error, STENO_ERROR_ARGUMENT, "the model's path is NULL");
    file->path = steno_format("%s", path);
    if (!file->path)
        return STENO_FAIL_MEMORY(error);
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
    free(file->path);
}

/* ---- Moving to the CPU ----------------------------------------------------------------------------- */

static bool is_closing(void *user)
{
    steno_model *model = user;
    return atomic_load(&model->scheduler.is_stopping);
}

/* Whatever streams were allowed to ask of the first placement must fit here too. */
static steno_network *take_over(void *user, steno_error *failure)
{
    steno_model *model = user;
    steno_log(&model->runtime->logger, STENO_LOG_WARNING, "going on with the CPU: %s", failure->message);
    steno_placement_leave_device(&model->first);
    const steno_model_options options = {.precision = model->precision,
                                         .max_beam_size = model->info.max_beam_size,
                                         .max_live_streams = model->info.max_live_streams,
                                         .is_cancelled = is_closing,
                                         .cancel_user = model};
    steno_error error;
    if (steno_placement_load_on_cpu(&model->standby, &model->file.blueprint, model->runtime, &options,
                                    failure, &error) == STENO_OK) {
        atomic_store(&model->current, &model->standby);
        return model->standby.network;
    }
    steno_error_prefix(&error, "%s; and the CPU cannot take over", failure->message);
    *failure = error;
    return NULL;
}

/* Only now, since a damaged model gives NaN on any device. */
static void blame_gpu(void *user)
{
    steno_model *model = user;
    if (model->first.gpu)
        steno_gpu_report_failure(model->first.gpu, model->first.tier, &model->standby.fallback);
}

steno_standby steno_model_standby(steno_model *model)
{
    return (steno_standby){take_over, blame_gpu, model};
}

/* ---- Opening and closing --------------------------------------------------------------------------- */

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
    STENO_TRY(steno_placement_load(&model->first, &model->file.blueprint, model->file.path, model->runtime,
                                   &options, error));
    model->precision = options.precision;
    model->network = model->first.network;
    model->info = model->first.info;
    atomic_init(&model->current, &model->first);
    const steno_standby standby = model->info.tier ? steno_model_standby(model) : (steno_standby){0};
    return steno_scheduler_start(&model->scheduler, steno_model_family(model), model->network, standby,
                                 error);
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
    steno_placement_unload(&model->standby);
    steno_placement_unload(&model->first);
    steno_runtime_close(model->runtime);
    steno_model_file_close(&model->file);
    free(model);
}

const steno_model_info *steno_model_get_info(const steno_model *model)
{
    return &model->current->info;
}
