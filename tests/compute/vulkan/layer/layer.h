/* A Vulkan layer that makes lavapipe play other machines' GPUs, and fail as they do. docs/gpu-profiles.md is
 * its manual.
 *
 *     chain.c     the loader's protocol, and the making of instances and devices
 *     answers.c   what a played GPU says about itself
 *     memory.c    its heaps, and its limits on buffers
 *     work.c      pipelines, commands and submissions
 *     faults.c    injected faults, and the log */
#ifndef STENO_TESTS_COMPUTE_VULKAN_LAYER_H
#define STENO_TESTS_COMPUTE_VULKAN_LAYER_H

#include "base/memory.h"
#include "base/thread.h"
#include "compute/vulkan/profile_file.h"

#include <stdatomic.h>

enum { LAYER_MAX_GPUS = 8 };

typedef const VkAllocationCallbacks *layer_allocator;

/* A physical device as the program sees it. */
typedef struct layer_gpu {
    void *loader_data; /* with which the loader has every handle start */
    VkPhysicalDevice handle;
    struct layer_instance *instance;
    char id[24]; /* "vulkan:0" */
    steno_vulkan_profile profile;
    _Atomic uint64_t allocated[VK_MAX_MEMORY_HEAPS];
} layer_gpu;

typedef struct layer_instance {
    VkInstance handle;
    PFN_vkGetInstanceProcAddr next_entry;
    steno_vulkan_api next;
    VkPhysicalDevice real;
    uint32_t real_lanes;
    layer_gpu gpus[LAYER_MAX_GPUS];
    uint32_t gpu_count;
} layer_instance;

typedef enum layer_tier { LAYER_COPIES, LAYER_PLAIN, LAYER_COOPERATIVE } layer_tier;

/* What is known of a shader, pipeline, command buffer, buffer or allocation. */
typedef struct layer_object {
    const void *handle;
    layer_tier tier;
    VkDeviceMemory memory; /* that a buffer is bound to, at `offset` */
    VkDeviceSize offset, size;
    uint32_t memory_type;
    uint8_t *host; /* where an allocation's first byte is mapped */
} layer_object;

/* Mapped memory that the device may write. */
typedef struct layer_output {
    VkDeviceMemory memory;
    uint8_t *host;
    VkDeviceSize size;
} layer_output;

typedef struct layer_device {
    VkDevice handle;
    layer_gpu *gpu;
    PFN_vkGetDeviceProcAddr next_entry;
    atomic_bool lost, hung;

    steno_mutex queue_lock;

    steno_mutex lock; /* guards the rest */
    STENO_ARRAY(layer_object) objects;
    STENO_ARRAY(layer_output) outputs;
    uint32_t allocations;
} layer_device;

typedef struct layer_call {
    const char *name;
    PFN_vkVoidFunction function;
} layer_call;

/* A table's entry for the function `played_vkName`. The last has no name. */
#define LAYER_CALL(name) {#name, (PFN_vkVoidFunction)(PFN_##name)played_##name},
/* A call of whatever lies below the layer. */
#define LAYER_NEXT(device, name) ((PFN_##name)(device)->next_entry((device)->handle, #name))

extern const layer_call layer_answer_calls[], layer_memory_calls[], layer_work_calls[];

/* ---- chain.c --------------------------------------------------------------------------------------- */

layer_instance *layer_instance_of(VkInstance handle);
layer_gpu *layer_gpu_of(VkPhysicalDevice handle);
/* Of a device, queue or command buffer. */
layer_device *layer_device_of(const void *handle);

/* Replaces what was known of the handle. */
void layer_remember(layer_device *device, layer_object object);
/* All zeros if nothing is known. */
layer_object layer_recall(layer_device *device, const void *handle);

/* ---- answers.c ------------------------------------------------------------------------------------- */

/* Fills the instance's list of GPUs. */
void layer_cast(layer_instance *instance, const json_t *report, double speedup);
/* Rejects extensions, features and queues that the profile does not list. */
VkResult layer_check_device(const layer_gpu *gpu, const VkDeviceCreateInfo *info);

/* ---- memory.c -------------------------------------------------------------------------------------- */

/* Turns the floats that the device has left in mapped memory into NaN. It must be idle. */
void layer_spoil_outputs(layer_device *device);

/* ---- faults.c -------------------------------------------------------------------------------------- */

typedef enum layer_effect {
    LAYER_NO_EFFECT,
    LAYER_FAIL,
    LAYER_CRASH,
    LAYER_FREEZE,
    LAYER_LOSE,
    LAYER_HANG,
    LAYER_SPOIL,
} layer_effect;

/* Takes the names of the log and of the file of faults from the environment. */
void layer_read_environment(void);
void layer_log(const char *format, ...) STENO_PRINTF(1, 2);
/* Logs why, and gives `result`. */
VkResult layer_reject(VkResult result, const char *format, ...) STENO_PRINTF(2, 3);

/* Logs a call, and gives the fault that it meets. After a crash or a freeze it does not return. */
layer_effect layer_meet(const char *call, const char *gpu, const char *detail);
/* Applies it: VK_SUCCESS if the call may go on. `device` may be NULL. */
VkResult layer_suffer(layer_device *device, layer_effect effect);

/* Returns from the calling function unless `call` gives VK_SUCCESS. */
#define LAYER_TRY(call)                                                                                      \
    do {                                                                                                     \
        const VkResult tried = (call);                                                                       \
        if (tried != VK_SUCCESS)                                                                             \
            return tried;                                                                                    \
    } while (0)

static inline VkResult layer_admit(layer_device *device, const char *call, const char *detail)
{
    return layer_suffer(device, layer_meet(call, device->gpu->id, detail));
}

#endif
