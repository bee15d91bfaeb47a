/* The conformance suite in each tier and precision, or in those whose names hold the argument. */
#include "compute/conformance.h"
#include "compute/vulkan/driver.h"

#include <string.h>

typedef struct setting {
    const char *name;
    steno_vulkan_tier tier;
    steno_precision precision;
    steno_vulkan_device *device;
} setting;

static steno_backend *open_backend(void *user)
{
    setting *chosen = user;
    chosen->device = driver_open(chosen->tier);
    return driver_open_backend(chosen->device, NULL, chosen->precision);
}

int main(int argc, char **argv)
{
    setting settings[] = {
        {"plain f32", STENO_VULKAN_PLAIN, STENO_PRECISION_F32, NULL},
        {"plain f16", STENO_VULKAN_PLAIN, STENO_PRECISION_F16, NULL},
        {"plain int8", STENO_VULKAN_PLAIN, STENO_PRECISION_INT8, NULL},
        {"cooperative f16", STENO_VULKAN_COOPERATIVE, STENO_PRECISION_F16, NULL},
        {"cooperative int8", STENO_VULKAN_COOPERATIVE, STENO_PRECISION_INT8, NULL},
    };
    int failures = 0;
    for (size_t i = 0; i < STENO_COUNT(settings); i++) {
        if (argc > 1 && !strstr(settings[i].name, argv[1]))
            continue;
        failures += conformance_run(settings[i].name, open_backend, &settings[i]);
        steno_vulkan_device_close(settings[i].device);
    }
    if (driver.complaints > 0)
        print_error("the validation layer gave %d messages\n", driver.complaints);
    return failures > 0 || driver.complaints > 0;
}
