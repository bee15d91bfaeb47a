/* Recording commands, handing them to the device's one queue, and waiting for them. */
#ifndef STENO_COMPUTE_VULKAN_QUEUE_H
#define STENO_COMPUTE_VULKAN_QUEUE_H

#include "compute/vulkan/device.h"

/* All zeros is a fence that was not made. */
typedef struct steno_vulkan_fence {
    VkFence handle;
    bool pending; /* submitted, and not yet seen to be done */
} steno_vulkan_fence;

steno_status steno_vulkan_fence_create(steno_vulkan_device *device, steno_vulkan_fence *fence,
                                       steno_error *error);
/* A failure of either is final for the device: every later submission repeats it. */
steno_status steno_vulkan_submit(steno_vulkan_device *device, const VkCommandBuffer *commands, uint32_t count,
                                 steno_vulkan_fence *fence, steno_error *error);
/* Polls for up to `poll_seconds` before it sleeps. A fence that is not pending returns at once. */
steno_status steno_vulkan_wait(steno_vulkan_device *device, steno_vulkan_fence *fence, double poll_seconds,
                               steno_error *error);
/* Waits for the fence's work and destroys it. False if that work may still be running: what it uses must then
 * be leaked, since freeing it could take the process or the desktop down. */
bool steno_vulkan_fence_retire(steno_vulkan_device *device, steno_vulkan_fence *fence);

/* Its command buffers may be recorded again. */
steno_status steno_vulkan_command_pool_create(steno_vulkan_device *device, VkCommandPool *pool,
                                              steno_error *error);
steno_status steno_vulkan_commands_create(steno_vulkan_device *device, VkCommandPool pool,
                                          VkCommandBuffer *commands, steno_error *error);
steno_status steno_vulkan_commands_begin(steno_vulkan_device *device, VkCommandBuffer commands,
                                         steno_error *error);

/* Who touches memory. */
enum { STENO_VULKAN_SHADERS = 1 << 0, STENO_VULKAN_COPIES = 1 << 1, STENO_VULKAN_HOST = 1 << 2 };

/* What `after` does from here on follows, and sees, all that `before` has done on the queue. */
void steno_vulkan_barrier(const steno_vulkan_device *device, VkCommandBuffer commands, unsigned before,
                          unsigned after);

#endif
