/* The conformance suite in each tier and precision, or in those whose names hold the argument. */
#include "compute/conformance.h"
#include "compute/vulkan/driver.h"

#include <stdlib.h>
#include <string.h>

typedef struct setting {
    const char *name;
    steno_vulkan_tier tier;
    steno_precision precision;
    const char *cases; /* a pattern of those to run; NULL for all */
    bool staged;       /* as on a device whose fragments are not known */
    bool only_khr;     /* without NVIDIA's reductions, even if it has them */
    int only_block;    /* of the products, counting from 1; 0 leaves the choice to the back end */
    steno_vulkan_device *device;
} setting;

static steno_backend *open_backend(void *user)
{
    setting *chosen = user;
    if (!chosen->device)
        chosen->device = driver_open(chosen->tier);
    steno_vulkan_plan *plan = &chosen->device->plan;
    steno_vulkan_choices *products = &plan->products[chosen->tier];
    plan->asks_for_fragments = !chosen->staged;
    plan->reduces = plan->reduces && !chosen->only_khr;
    if (chosen->only_block > 0) {
        const steno_vulkan_choice only = products->of[chosen->only_block - 1];
        if (only.block.rows == 0)
            skip();
        *products = (steno_vulkan_choices){.of = {only}};
    }
    return driver_open_backend(chosen->device, NULL, chosen->precision);
}

static int run(setting chosen)
{
    const int failures = conformance_run_some(chosen.name, chosen.cases, open_backend, &chosen);
    steno_vulkan_device_close(chosen.device);
    return failures;
}

/* On a large GPU the cases are too small to choose most blocks. */
static int run_each_block(setting chosen)
{
    int failures = 0;
    chosen.cases = "linear_*";
    for (chosen.only_block = 1; chosen.only_block <= STENO_VULKAN_PRODUCT_CHOICES; chosen.only_block++)
        failures += run(chosen);
    return failures;
}

/* Debian 12's lavapipe compiles a kernel four times as slowly as the newer one, on which CI runs every case.
 */
static bool is_old_lavapipe(void)
{
    steno_vulkan_device *device;
    if (driver_try_open(&device, STENO_VULKAN_COOPERATIVE, NULL) != STENO_OK)
        return false;
    const bool is_old = device->plan.software && device->plan.tier == STENO_VULKAN_PLAIN;
    steno_vulkan_device_close(device);
    return is_old;
}

int main(int argc, char **argv)
{
    const steno_vulkan_tier plain = STENO_VULKAN_PLAIN, cooperative = STENO_VULKAN_COOPERATIVE;
    const steno_precision f16 = STENO_PRECISION_F16, int8 = STENO_PRECISION_INT8;
    const bool only_sample = is_old_lavapipe();
    const setting settings[] = {
        {"plain f32", plain, STENO_PRECISION_F32, .cases = only_sample ? "select_*" : NULL},
        {"plain f16", plain, f16, .cases = only_sample ? "plan_*" : NULL},
        {"plain int8", plain, int8, .cases = only_sample ? "linear_odd_sizes" : "linear_*"},
        {"cooperative f16", cooperative, .precision = f16},
        {"cooperative int8", cooperative, int8, .cases = "linear_*"},
        {"cooperative staged products", cooperative, int8, "linear_odd_sizes", .staged = true},
        {"cooperative staged attention", cooperative, f16, "attention_rising_scores", .staged = true,
         .only_khr = true},
        {"cooperative KHR attention", cooperative, f16, "attention_*_scores", .only_khr = true},
    };
    int failures = 0;
    for (const setting *it = settings; it < settings + STENO_COUNT(settings); it++) {
        if (argc > 1 && !strstr(it->name, argv[1]))
            continue;
        failures += run(*it);
        if (getenv("STENO_TEST_EACH_BLOCK") && !it->staged && !it->only_khr)
            failures += run_each_block(*it);
    }
    if (driver.complaints > 0)
        print_error("the validation layer gave %d messages\n", driver.complaints);
    return failures > 0 || driver.complaints > 0;
}
