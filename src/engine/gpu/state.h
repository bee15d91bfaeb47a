/* What stands behind `steno_gpu`, and what the files of this folder offer each other. */
#ifndef STENO_ENGINE_GPU_STATE_H
#define STENO_ENGINE_GPU_STATE_H

#include "compute/vulkan/device.h"
#include "engine/gpu/gpu.h"
#include "engine/gpu/marker.h"

enum { STENO_GPU_ANY_INDEX = -1 };

/* Which devices the caller will take. */
typedef struct steno_gpu_filter {
    bool wants_cpu;
    bool is_automatic; /* a GPU only if it is real and beats the CPU */
    int index;         /* or STENO_GPU_ANY_INDEX */
    char name[48];     /* what the subject's name starts with */
    steno_vulkan_tier highest_tier;
} steno_gpu_filter;

/* What is known of a device, or of the drivers as a whole. */
typedef struct steno_gpu_record {
    steno_gpu_subject subject;
    steno_gpu_verdict verdicts[STENO_GPU_TIERS];
    bool is_settled[STENO_GPU_TIERS]; /* the verdict is neither read nor tested again */
} steno_gpu_record;

struct steno_gpu {
    steno_gpu_filter filter;
    steno_logger logger;
    steno_pool *pool;
    uint64_t memory_limit;
    PFN_vkGetInstanceProcAddr entry;
    char *folder;                /* may be NULL */
    steno_probe_callback *probe; /* NULL too if no answer could come back through the folder */
    void *probe_user;
    bool retests; /* no earlier verdict is believed */

    steno_mutex load_lock; /* guards these, and is taken first */
    steno_gpu_marker marker;
    uint32_t kernels_checksum; /* of the pipeline cache as it was read */
    steno_vulkan_instance *instance;
    steno_gpu_record listing, *records; /* one for each of the instance's devices */

    steno_mutex lock;            /* guards these */
    steno_vulkan_device *device; /* NULL from the last model's end to the next load */
    int index;                   /* of the device, or of the last one */
    int users;                   /* back ends, and the load under way */
    steno_error failure;         /* why no more models are taken; its status is STENO_OK until then */
};

/* ---- gpu.c ----------------------------------------------------------------------------------------- */

/* Makes no Vulkan call. Close it even after a failure. */
steno_status steno_gpu_create(steno_gpu **created, const steno_runtime_options *options, steno_pool *pool,
                              steno_function *entry, steno_error *error);
/* Says that `device` is second best, and why. */
void steno_gpu_warn_of(const steno_gpu *gpu, const steno_vulkan_device *device,
                       const steno_error *passed_over);
/* Under a marker, and with what the tier's verdict has measured so far. */
steno_status steno_gpu_open_device(steno_gpu *gpu, int index, steno_vulkan_tier tier,
                                   steno_vulkan_device **device, steno_error *error);
/* Around anything that compiles: the marker and the pipeline cache. `activity` is as for the marker. */
void steno_gpu_begin_compiling(steno_gpu *gpu, steno_vulkan_device *device, steno_vulkan_tier tier,
                               const char *activity);
void steno_gpu_end_compiling(steno_gpu *gpu, steno_vulkan_device *device, bool keep_kernels);

/* ---- choice.c -------------------------------------------------------------------------------------- */

#define STENO_GPU_LISTING "listing the devices of" /* for a marker */

/* Fills `instance` and `records`, at the highest tier at which that is safe. */
steno_status steno_gpu_list(steno_gpu *gpu, steno_error *error);
/* Brings a verdict up to date, by a self-test if it must. It fails only if a probe was cancelled. */
steno_status steno_gpu_settle(steno_gpu *gpu, int index, steno_vulkan_tier tier, steno_error *error);
/* Whether a settled verdict lets the tier be used; if not, why. */
steno_status steno_gpu_judge(const steno_gpu *gpu, int index, steno_vulkan_tier tier, steno_error *error);
/* Opens the best device and tier that can be used. `passed_over` is the first better one's reason, if any.
 * STENO_ERROR_UNSUPPORTED if the machine has no such GPU at all. */
steno_status steno_gpu_choose(steno_gpu *gpu, steno_vulkan_device **device, steno_error *passed_over,
                              steno_error *error);
steno_vulkan_plan steno_gpu_plan(const steno_gpu *gpu, int index);

/* ---- self_test.c ----------------------------------------------------------------------------------- */

/* In this process, on a device of its own. Writes the verdict. */
void steno_gpu_self_test(steno_gpu *gpu, int index, steno_vulkan_tier tier);
/* Gives a verdict that has a speed the CPU's, unless it has that for as many threads. */
void steno_gpu_time_cpu(steno_gpu *gpu, int index, steno_vulkan_tier tier);

/* ---- probe.c. Each does nothing without a probe, and fails only if that was cancelled. ------------- */

/* Has another process list the devices or, for a device's record, test it. If `*answered`, the verdict is
 * that process's, or says that it died. */
steno_status steno_gpu_probe_verdict(steno_gpu *gpu, steno_gpu_record *record, steno_vulkan_tier tier,
                                     bool *answered, steno_error *error);
/* Has another process load the model, unless one has before. That compiles its kernels into the pipeline
 * cache, or ends in a verdict against `tier`. */
steno_status steno_gpu_probe_load(steno_gpu *gpu, const steno_vulkan_device *device, steno_vulkan_tier tier,
                                  const steno_gpu_model *model, steno_error *error);
#endif
