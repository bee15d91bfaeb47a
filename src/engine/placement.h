/* A model's weights on one device. */
#ifndef STENO_ENGINE_PLACEMENT_H
#define STENO_ENGINE_PLACEMENT_H

#include "engine/runtime.h"
#include "models/family.h"

/* All zeros is empty. It must not move, since `info` points into it. */
typedef struct steno_placement {
    const steno_blueprint *blueprint;
    steno_backend *backend;
    steno_gpu *gpu; /* that the back end is or was on; NULL for the CPU */
    steno_vulkan_tier tier;
    steno_network *network;
    steno_model_info info;
    steno_backend label;  /* the back end's names, which outlive it */
    steno_error fallback; /* why it is not on the GPU; its status is STENO_OK if there is nothing to say */
} steno_placement;

/* On the runtime's GPU; else, if the runtime allows that, on the CPU. `path` may be NULL. */
steno_status steno_placement_load(steno_placement *placement, const steno_blueprint *blueprint,
                                  const char *path, steno_runtime *runtime,
                                  const steno_model_options *options, steno_error *error);
/* `reason` is what became of the GPU. */
steno_status steno_placement_load_on_cpu(steno_placement *placement, const steno_blueprint *blueprint,
                                         steno_runtime *runtime, const steno_model_options *options,
                                         const steno_error *reason, steno_error *error);
/* Frees the device's share. The network can still make and read jobs, and `info` stays. */
void steno_placement_leave_device(steno_placement *placement);
void steno_placement_unload(steno_placement *placement);

#endif
