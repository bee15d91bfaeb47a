/* An opened device, as the rest of this folder sees it. */
#ifndef STENO_COMPUTE_VULKAN_DEVICE_H
#define STENO_COMPUTE_VULKAN_DEVICE_H

#include "base/error.h"
#include "base/thread.h"
#include "compute/vulkan/pipelines.h"

struct steno_vulkan_device {
    steno_vulkan_api api;
    VkInstance instance;
    uint32_t loader_version;

    int index;
    steno_vulkan_capabilities capabilities;
    steno_vulkan_plan plan;
    steno_logger logger;
    VkDevice handle;

    steno_mutex queue_lock; /* guards these three */
    VkQueue queue;
    steno_error loss; /* why no more work is taken; its status is STENO_OK until then */
    bool hung;        /* work may still be running, so nothing may be destroyed */

    steno_mutex pipeline_lock;
    steno_vulkan_pipelines pipelines;
};

/* `steno_vulkan_device_open` with any entry point, or NULL for none; a test passes a wrapped one. */
steno_status steno_vulkan_device_open_through(steno_vulkan_device **device, PFN_vkGetInstanceProcAddr entry,
                                              const steno_vulkan_request *request, steno_error *error);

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
