/* A user of the public API, on the driver that validates and fails calls. */
#ifndef STENO_TESTS_ENGINE_GPU_VISIT_H
#define STENO_TESTS_ENGINE_GPU_VISIT_H

#include "compute/vulkan/driver.h"
#include "engine/gpu/state.h"
#include "engine/runtime.h"
#include "models/fixtures.h"

/* What every visit needs. */
typedef struct visit_scene {
    const char *model; /* a tiny Parakeet with random weights, which babbles */
    char device[16];
    steno_vulkan_tier tier; /* the device's best */
    steno_vulkan_capabilities capabilities;
} visit_scene;

/* Resets `driver`. Skips the test without a driver. */
const visit_scene *visit_set_scene(void);

/* For the scene's device. What is logged goes to `log` from the calling thread or the model's, unless it is
 * NULL. */
steno_runtime_options visit_options(const char *cache_folder, steno_string *log);
steno_status visit_open_runtime(steno_runtime **runtime, const char *cache_folder, steno_string *log,
                                steno_error *error);
steno_status visit_open_model(steno_model **model, steno_runtime *runtime, const char *path,
                              steno_error *error);
/* Fails unless the text is what an undisturbed model gives on the same device. Any thread may call it. */
steno_status visit_transcribe(steno_model *model, steno_error *error);

#endif
