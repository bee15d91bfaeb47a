#include "models/conformer/harness.h"

#include "compute/vulkan/driver.h"

static void the_fixtures_match_transformers(void **state)
{
    (void)state;
    support_shared_path("fixtures");
    steno_vulkan_device *device = driver_open(STENO_VULKAN_PLAIN);
    check_fixture("parakeet-tdt", driver_open_backend(device, NULL, STENO_PRECISION_F32));
    check_fixture("parakeet-ctc", driver_open_backend(device, NULL, STENO_PRECISION_F32));
    check_fixture("nemotron", driver_open_backend(device, NULL, STENO_PRECISION_F32));
    steno_vulkan_device_close(device);
    assert_int_equal(driver.complaints, 0);
}

/* Runs of other sizes use other kernels, which round differently. */
static void check_company(steno_vulkan_tier tier, steno_precision precision, double tolerance)
{
    steno_vulkan_device *device = driver_open(tier);
    conformer_harness *offline = harness_invent(false, driver_open_backend(device, NULL, precision));
    check_batch_of_clips(offline, 400, tolerance);
    harness_close(offline);
    conformer_harness *streaming = harness_invent(true, driver_open_backend(device, NULL, precision));
    check_streams(streaming, 400, tolerance);
    harness_close(streaming);
    steno_vulkan_device_close(device);
    assert_int_equal(driver.complaints, 0);
}

static void batches_and_streams_in_the_plain_tier(void **state)
{
    (void)state;
    check_company(STENO_VULKAN_PLAIN, STENO_PRECISION_F32, 1e-5);
}

static void batches_and_streams_in_the_cooperative_tier(void **state)
{
    (void)state;
    check_company(STENO_VULKAN_COOPERATIVE, STENO_PRECISION_F16, 5e-3);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_fixtures_match_transformers),
        cmocka_unit_test(batches_and_streams_in_the_plain_tier),
        cmocka_unit_test(batches_and_streams_in_the_cooperative_tier),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
