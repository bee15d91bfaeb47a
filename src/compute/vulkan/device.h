/* An opened device, as its back ends and engine/gpu see it. */
#ifndef STENO_COMPUTE_VULKAN_DEVICE_H
#define STENO_COMPUTE_VULKAN_DEVICE_H

#include "base/error.h"
#include "base/thread.h"
#include "compute/vulkan/instance.h"
#include "compute/vulkan/pipelines.h"

struct steno_vulkan_device {
    steno_vulkan_api api;
    steno_vulkan_instance *instance;

    int index;
    steno_vulkan_capabilities capabilities;
    steno_vulkan_plan plan;
    steno_logger logger;
    VkDevice handle;
    _Atomic uint64_t allocated; /* of the plan's budget, by all back ends */

    steno_mutex queue_lock; /* guards these three */
    VkQueue queue;
    steno_error loss; /* why no more work is taken; its status is STENO_OK until then */
    bool hung;        /* work may still be running, so nothing may be destroyed */

    steno_mutex pipeline_lock; /* guards the rest */
    steno_vulkan_pipelines pipelines;
    VkPipelineCache cache; /* may be none */
    steno_vulkan_watcher *watcher;
    void *watcher_user;
};

/* Why the device takes no more work; STENO_OK while it does. */
steno_status steno_vulkan_device_status(steno_vulkan_device *device, steno_error *error);
/* What is left of the memory budget. */
uint64_t steno_vulkan_device_room(const steno_vulkan_device *device);

/* Changes with any shader. */
uint32_t steno_vulkan_shaders_checksum(void);
/* Between these two, the driver looks kernels up in what an earlier `end` gave, and adds those it compiles. A
 * cache only saves time, so neither fails. `end` gives bytes for `free`, or NULL. */
void steno_vulkan_cache_begin(steno_vulkan_device *device, const void *bytes, size_t size);
void *steno_vulkan_cache_end(steno_vulkan_device *device, size_t *size);

/* Turns anything but VK_SUCCESS into a sentence that names the call, the result, the device and the driver.
 * A failure also resets `created`, the address of a 64-bit handle or NULL, which the driver left undefined.
 */
steno_status steno_vulkan_check(const steno_vulkan_device *device, VkResult result, const char *call,
                                void *created, steno_error *error);

#define STENO_VULKAN_CALL(device, error, call, ...)                                                          \
    steno_vulkan_check(device, (device)->api.call(__VA_ARGS__), #call, NULL, error)
#define STENO_VULKAN_CREATE(device, error, call, info, created)                                              \
    steno_vulkan_check(device, (device)->api.call((device)->handle, info, NULL, created), #call, created,    \
                       error)

#endif
