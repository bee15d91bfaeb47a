/* The system's Vulkan behind a wrapper that validates, counts and fails calls.
 *
 * $STENO_TEST_VULKAN_DEVICE       the index of the device; by default the best, which may be lavapipe
 * $STENO_TEST_VULKAN_COOPERATIVE  if set, a device without that tier fails its tests instead of skipping them
 * $STENO_TEST_VULKAN_UNVALIDATED  if set, runs without the validation layer */
#ifndef STENO_TESTS_COMPUTE_VULKAN_DRIVER_H
#define STENO_TESTS_COMPUTE_VULKAN_DRIVER_H

#include "base/library.h"
#include "compute/vulkan/device.h"
#include "support/support.h"

#include <stdatomic.h>

enum { DRIVER_MAX_NAMES = 4096 };

typedef struct driver_state {
    atomic_int complaints; /* of the validation layer, which include objects left at the end */
    atomic_int calls;      /* that can fail */
    atomic_int creations;  /* of pipelines and memory */
    atomic_int submissions;
    const char *names[DRIVER_MAX_NAMES]; /* of the first calls */
    size_t cache_bytes;                  /* that the last pipeline cache started with */

    /* The call with this number, or else every call with this name, gives `failure` and does nothing. */
    int failing_call;
    const char *failing_name;
    VkResult failure;
    const char *failed; /* the name of the last call that did */
} driver_state;

extern driver_state driver;

/* For `steno_runtime_open_through`; NULL if the system has no loader. */
steno_function *driver_entry(void);

/* One device is open at a time. */
steno_status driver_try_open(steno_vulkan_device **device, steno_vulkan_tier highest_tier,
                             steno_error *error);
/* Skips the test unless it gets exactly that tier. */
steno_vulkan_device *driver_open(steno_vulkan_tier tier);
/* Asserts that the back end runs on that device, in its tier. */
steno_backend *driver_open_backend(steno_vulkan_device *device, steno_pool *pool, steno_precision precision);

#endif
