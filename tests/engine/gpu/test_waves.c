/* Which blocks the self-test times, and what comes of it. How long they take is the device's business. */
#include "compute/vulkan/dispatches.h"
#include "compute/vulkan/driver.h"
#include "engine/gpu/speed.h"
#include "engine/gpu/waves.h"

#include <stdlib.h>

/* As a device of one core, which keeps the work small. */
static void time_waves(float seconds[STENO_VULKAN_PRODUCT_CHOICES], double speed)
{
    steno_vulkan_device *device = driver_open(STENO_VULKAN_PLAIN);
    device->plan.cores = 1;
    const steno_vulkan_choices before = device->plan.products[STENO_VULKAN_PLAIN];
    steno_backend *backend = driver_open_backend(device, NULL, STENO_PRECISION_F16);
    assert_ok(steno_gpu_time_waves(seconds, backend, speed, &error));
    assert_memory_equal(&device->plan.products[STENO_VULKAN_PLAIN], &before, sizeof before);
    steno_backend_close(backend);
    steno_vulkan_device_close(device);
    assert_int_equal(driver.complaints, 0);
}

static void only_the_large_blocks_are_timed(void **state)
{
    (void)state;
    float seconds[STENO_VULKAN_PRODUCT_CHOICES] = {0};
    time_waves(seconds, 1e10);
    for (int i = 0; i < STENO_VULKAN_PRODUCT_CHOICES; i++)
        assert_true(i == 1 || i == 2 ? seconds[i] > 0 : seconds[i] == 0);
}

static void a_slow_device_is_spared(void **state)
{
    (void)state;
    float seconds[STENO_VULKAN_PRODUCT_CHOICES] = {0};
    const int submissions = driver.submissions;
    time_waves(seconds, 1e9);
    assert_true(seconds[1] == 0 && seconds[2] == 0);
    assert_int_equal(driver.submissions, submissions);
}

static uint32_t block_rows_for(steno_backend *backend, int rows)
{
    steno_linear_op product;
    assert_ok(steno_gpu_blank_product(&product, backend, rows, 32, 64, &error));
    steno_plan plan = {.limits = {{rows}}};
    steno_plan_linear(&plan, 0, product);
    steno_vulkan_dispatches lowered = steno_vulkan_lower(steno_vulkan_backend_of(backend), &plan);
    const uint32_t block_rows = lowered.list.items[0].kernel.block.rows;
    steno_vulkan_dispatches_free(&lowered);
    free(plan.ops.items);
    return block_rows;
}

static void times_decide_among_the_blocks_that_have_them(void **state)
{
    (void)state;
    steno_vulkan_device *device = driver_open(STENO_VULKAN_PLAIN);
    steno_backend *backend = driver_open_backend(device, NULL, STENO_PRECISION_F16);
    float *seconds = device->plan.products[STENO_VULKAN_PLAIN].wave_seconds;
    device->plan.cores = 1;
    assert_int_equal(block_rows_for(backend, 1024), 128);
    seconds[1] = 1e-6F;
    seconds[2] = 3e-6F;
    assert_int_equal(block_rows_for(backend, 1024), 64);
    assert_int_equal(block_rows_for(backend, 5), FEW_ROWS);
    steno_backend_close(backend);
    steno_vulkan_device_close(device);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(only_the_large_blocks_are_timed),
                                       cmocka_unit_test(a_slow_device_is_spared),
                                       cmocka_unit_test(times_decide_among_the_blocks_that_have_them)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
