/* The Vulkan back end. The loader is opened at run time, and only by the calls below. */
#ifndef STENO_COMPUTE_VULKAN_VULKAN_H
#define STENO_COMPUTE_VULKAN_VULKAN_H

#include "base/log.h"
#include "base/pool.h"
#include "compute/backend.h"

typedef enum steno_vulkan_tier {
    STENO_VULKAN_PLAIN,       /* f32 arithmetic and no subgroup operations: any driver */
    STENO_VULKAN_COOPERATIVE, /* KHR cooperative matrices */
} steno_vulkan_tier;

enum { STENO_VULKAN_BEST_DEVICE = -1 };

typedef struct steno_vulkan_request {
    int index;           /* in the order of `steno_vulkan_list`, or STENO_VULKAN_BEST_DEVICE */
    bool allow_software; /* whether the best device may be one that runs on the CPU */
    steno_vulkan_tier highest_tier;
    steno_logger logger;
} steno_vulkan_request;

/* One opened GPU. Back ends on several threads may share it; it must outlive them. */
typedef struct steno_vulkan_device steno_vulkan_device;

void steno_vulkan_list(steno_device_callback *found, void *user);

/* STENO_ERROR_UNSUPPORTED if there is no loader, driver or fitting device, which is normal;
 * STENO_ERROR_DEVICE if there is one and it failed. */
steno_status steno_vulkan_device_open(steno_vulkan_device **device, const steno_vulkan_request *request,
                                      steno_error *error);
void steno_vulkan_device_close(steno_vulkan_device *device);

/* `pool` packs the weights. STENO_PRECISION_F32 always takes the plain tier. */
steno_status steno_vulkan_backend_open(steno_backend **backend, steno_vulkan_device *device, steno_pool *pool,
                                       steno_precision precision, steno_error *error);
steno_vulkan_tier steno_vulkan_backend_tier(const steno_backend *backend);

#endif
