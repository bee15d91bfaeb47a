/* The Vulkan back end. instance.h finds its devices. */
#ifndef STENO_COMPUTE_VULKAN_VULKAN_H
#define STENO_COMPUTE_VULKAN_VULKAN_H

#include "base/log.h"
#include "base/pool.h"
#include "compute/backend.h"

typedef enum steno_vulkan_tier {
    STENO_VULKAN_PLAIN,       /* f32 arithmetic and no subgroup operations: any driver */
    STENO_VULKAN_COOPERATIVE, /* KHR cooperative matrices */
} steno_vulkan_tier;

/* "plain" or "cooperative". */
const char *steno_vulkan_tier_name(steno_vulkan_tier tier);

/* Is told a kernel's name before the driver's compiler gets it, and NULL afterwards. */
typedef void steno_vulkan_watcher(void *user, const char *kernel);

typedef struct steno_vulkan_request {
    struct steno_vulkan_instance *instance;
    int index; /* in the instance's list */
    steno_vulkan_tier highest_tier;
    double measured_speed;     /* operations a second in a large product; 0 if that is not known */
    const float *wave_seconds; /* for that tier's `steno_vulkan_choices`; may be NULL */
    steno_logger logger;
    steno_vulkan_watcher *watcher; /* may be NULL */
    void *watcher_user;
} steno_vulkan_request;

/* One opened GPU. Back ends on several threads may share it; it must outlive them. */
typedef struct steno_vulkan_device steno_vulkan_device;

/* STENO_ERROR_UNSUPPORTED if the device cannot serve at all; STENO_ERROR_DEVICE if it failed. */
steno_status steno_vulkan_device_open(steno_vulkan_device **opened, const steno_vulkan_request *request,
                                      steno_error *error);
void steno_vulkan_device_close(steno_vulkan_device *device);

/* `pool` packs the weights. STENO_PRECISION_F32 always takes the plain tier. */
steno_status steno_vulkan_backend_open(steno_backend **backend, steno_vulkan_device *device, steno_pool *pool,
                                       steno_precision precision, steno_error *error);
steno_vulkan_tier steno_vulkan_backend_tier(const steno_backend *backend);

#endif
