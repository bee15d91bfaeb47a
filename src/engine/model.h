/* A model file, on a back end, behind a scheduler. */
#ifndef STENO_ENGINE_MODEL_H
#define STENO_ENGINE_MODEL_H

#include "engine/placement.h"
#include "engine/scheduler.h"

/* A checkpoint and its blueprint. All zeros is closed; it must not move while open. */
typedef struct steno_model_file {
    char *path; /* NULL if it was invented */
    steno_checkpoint checkpoint;
    steno_blueprint blueprint;
} steno_model_file;

/* Close it even after a failure. */
steno_status steno_model_file_open(steno_model_file *file, const char *path, steno_error *error);
/* A published model's shape with random weights. */
steno_status steno_model_file_invent(steno_model_file *file, const char *name, steno_error *error);
void steno_model_file_close(steno_model_file *file);
/* As GGUF, with its matrices as `type`. Of `options`, which may be NULL, only the cancellation counts. */
steno_status steno_model_file_write(const steno_model_file *file, const char *path, steno_dtype type,
                                    const steno_model_options *options, steno_error *error);

struct steno_model {
    atomic_int holders;
    steno_model_file file;
    steno_runtime *runtime;
    steno_precision precision; /* that was asked for */
    steno_placement first;
    steno_placement standby; /* on the CPU, once the first has failed */
    _Atomic(const steno_placement *) current;
    /* The first's, for good: streams make their jobs with these, wherever the jobs then run. */
    steno_network *network;
    steno_model_info info;
    steno_scheduler scheduler;
};

/* `steno_model_open` in two steps, between which the caller opens `file`. NULL if memory ran out. */
steno_model *steno_model_create(void);
steno_status steno_model_load(steno_model *model, const steno_model_options *given, steno_error *error);

/* What moves the model to the CPU when its device fails. */
steno_standby steno_model_standby(steno_model *model);

/* `steno_model_close` lets go. */
steno_model *steno_model_hold(steno_model *model);

static inline const steno_family *steno_model_family(const steno_model *model)
{
    return model->file.blueprint.family;
}

#endif
