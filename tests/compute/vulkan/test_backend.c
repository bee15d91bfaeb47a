/* What is particular to the Vulkan back end: limits, slices, sharing and failures. */
#include "compute/vulkan/driver.h"

#include <stdlib.h>
#include <string.h>

enum { INPUTS = 32 };

/* One product of small whole numbers, which every format holds exactly. */
typedef struct job {
    int rows, outputs;
    steno_backend *backend;
    steno_program *program;
    const steno_buffer *out;
} job;

static float input_at(int row, int k)
{
    return (float)((row + 3 * k) % 5 - 2);
}

static float weight_at(int output, int k)
{
    return (float)((output * 7 + k * k) % 11 - 5);
}

static steno_status create_weights(const job *work, const steno_matrix **matrix, steno_error *error)
{
    float *values = malloc((size_t)work->outputs * INPUTS * sizeof *values);
    if (!values)
        return STENO_FAIL_MEMORY(error);
    for (int i = 0; i < work->outputs * INPUTS; i++)
        values[i] = weight_at(i / INPUTS, i % INPUTS);
    const steno_tensor tensor = {
        "weights", STENO_F32, 2, {work->outputs, INPUTS, 1, 1}, (const uint8_t *)values};
    const steno_status status = work->backend->table->create_matrix(
        work->backend, &(steno_matrix_source){{&tensor}, false}, matrix, error);
    free(values);
    return status;
}

static steno_status load(job *work, steno_error *error)
{
    steno_backend *backend = work->backend;
    const steno_buffer *in;
    const steno_matrix *weights;
    STENO_TRY(backend->table->create_buffer(backend, STENO_F32, (size_t)work->rows * INPUTS,
                                            STENO_BUFFER_INPUT, &in, error));
    STENO_TRY(backend->table->create_buffer(backend, STENO_F32, (size_t)work->rows * (size_t)work->outputs,
                                            STENO_BUFFER_OUTPUT, &work->out, error));
    STENO_TRY(create_weights(work, &weights, error));
    for (int i = 0; i < work->rows * INPUTS; i++)
        ((float *)in->host)[i] = input_at(i / INPUTS, i % INPUTS);
    steno_plan plan = {.limits = {{work->rows}}};
    steno_plan_linear(&plan, 0,
                      (steno_linear_op){.in = {in, 0, INPUTS, INPUTS, NULL},
                                        .weights = weights,
                                        .out = {work->out, 0, work->outputs, work->outputs, NULL}});
    return steno_plan_prepare(&plan, backend, &work->program, error);
}

static steno_status run(const job *work, int rows, steno_error *error)
{
    return steno_backend_run(work->backend, work->program, (steno_counts){{rows}}, error);
}

static bool is_right(const job *work)
{
    for (int i = 0; i < work->rows * work->outputs; i++) {
        float expected = 0;
        for (int k = 0; k < INPUTS; k++)
            expected += input_at(i / work->outputs, k) * weight_at(i % work->outputs, k);
        if (((const float *)work->out->host)[i] != expected)
            return false;
    }
    return true;
}

static job open_job(steno_vulkan_device *device, int rows, int outputs)
{
    job work = {rows, outputs, driver_open_backend(device, NULL, STENO_PRECISION_F16), NULL, NULL};
    assert_ok(load(&work, &error));
    return work;
}

static void close_job(const job *work, steno_vulkan_device *device)
{
    steno_backend_close(work->backend);
    steno_vulkan_device_close(device);
    assert_int_equal(driver.complaints, 0);
}

/* ---- In each tier ---------------------------------------------------------------------------------- */

static steno_vulkan_tier tier_of(void **state)
{
    return *(const steno_vulkan_tier *)*state;
}

static void running_creates_nothing(void **state)
{
    steno_vulkan_device *device = driver_open(tier_of(state));
    const job work = open_job(device, 8, 24);
    const int creations = driver.creations;
    for (int rows = 0; rows <= work.rows; rows++)
        assert_ok(run(&work, rows, &error));
    assert_int_equal(driver.creations, creations);
    assert_true(is_right(&work));
    close_job(&work, device);
}

static void a_matrix_is_cut_to_fit_bindings(void **state)
{
    steno_vulkan_device *device = driver_open(tier_of(state));
    job work = {3, 200, driver_open_backend(device, NULL, STENO_PRECISION_F16), NULL, NULL};
    device->plan.max_buffer_bytes = work.backend->max_buffer_bytes = 4608; /* 72 rows */
    assert_ok(load(&work, &error));
    assert_ok(run(&work, work.rows, &error));
    assert_true(is_right(&work));
    const steno_buffer *buffer;
    assert_fails(work.backend->table->create_buffer(work.backend, STENO_F32, 2000, STENO_BUFFER_DEVICE,
                                                    &buffer, &error),
                 STENO_ERROR_MEMORY, "8000 bytes is past the 4608");
    close_job(&work, device);
}

static void a_slow_device_gets_long_products_in_slices(void **state)
{
    steno_vulkan_device *device = driver_open(tier_of(state));
    device->plan.assumed_speed = 1;
    const job work = open_job(device, 300, 40);
    bool done;
    work.backend->table->start(work.backend, work.program, (steno_counts){{work.rows}});
    assert_ok(work.backend->table->advance(work.backend, work.program, &done, &error));
    assert_false(done);
    assert_false(is_right(&work));
    while (!done)
        assert_ok(work.backend->table->advance(work.backend, work.program, &done, &error));
    assert_true(is_right(&work));
    close_job(&work, device);
}

static void f32_takes_the_plain_tier(void **state)
{
    steno_vulkan_device *device = driver_open(tier_of(state));
    job work = {0};
    assert_ok(steno_vulkan_backend_open(&work.backend, device, NULL, STENO_PRECISION_F32, &error));
    assert_int_equal(steno_vulkan_backend_tier(work.backend), STENO_VULKAN_PLAIN);
    assert_int_equal(work.backend->cache_type, STENO_F32);
    close_job(&work, device);
}

/* ---- In any tier ----------------------------------------------------------------------------------- */

typedef struct user {
    steno_thread thread;
    steno_vulkan_device *device;
    bool satisfied;
} user;

static steno_status load_and_run(steno_vulkan_device *device, bool *right, steno_error *error)
{
    job work = {.rows = 8, .outputs = 24};
    STENO_TRY(steno_vulkan_backend_open(&work.backend, device, NULL, STENO_PRECISION_F16, error));
    steno_status status = load(&work, error);
    if (status == STENO_OK)
        status = run(&work, work.rows, error);
    *right =
        status == STENO_OK && is_right(&work) && steno_vulkan_backend_tier(work.backend) == device->plan.tier;
    steno_backend_close(work.backend);
    return status;
}

static void use_device(void *context)
{
    user *own = context;
    (void)load_and_run(own->device, &own->satisfied, NULL);
}

static void threads_share_a_device_and_its_pipelines(void **state)
{
    (void)state;
    steno_vulkan_device *device = driver_open(STENO_VULKAN_PLAIN);
    user users[4] = {0};
    for (size_t i = 0; i < STENO_COUNT(users); i++) {
        users[i].device = device;
        assert_ok(steno_thread_start(&users[i].thread, use_device, &users[i], &error));
    }
    for (size_t i = 0; i < STENO_COUNT(users); i++)
        steno_thread_join(&users[i].thread);
    for (size_t i = 0; i < STENO_COUNT(users); i++)
        assert_true(users[i].satisfied);
    /* Each kernel was compiled once. */
    const steno_vulkan_pipeline *compiled = device->pipelines.compiled.items;
    for (size_t i = 0; i < device->pipelines.compiled.count; i++)
        for (size_t j = 0; j < i; j++)
            assert_int_not_equal(compiled[i].kernel.shader, compiled[j].kernel.shader);
    close_job(&(job){0}, device);
}

static void any_call_may_fail(void **state)
{
    (void)state;
    steno_vulkan_device_close(driver_open(STENO_VULKAN_PLAIN));
    for (int call = 1;; call++) {
        driver = (driver_state){.failing_call = call, .failure = VK_ERROR_OUT_OF_HOST_MEMORY};
        steno_vulkan_device *device;
        steno_error failure = {0};
        bool right = false;
        steno_status status = driver_try_open(&device, STENO_VULKAN_PLAIN, &failure);
        if (status == STENO_OK) {
            status = load_and_run(device, &right, &failure);
            assert_true(right || strstr(failure.message, device->capabilities.driver));
        }
        close_job(&(job){0}, device);
        if (!driver.failed) {
            assert_true(right && call > 30);
            return;
        }
        if (right) /* a wait while closing */
            continue;
        assert_int_equal(status, strcmp(driver.failed, "vkAllocateMemory") == 0 ? STENO_ERROR_MEMORY
                                                                                : STENO_ERROR_DEVICE);
        assert_non_null(strstr(failure.message, driver.failed));
        assert_non_null(strstr(failure.message, "VK_ERROR_OUT_OF_HOST_MEMORY"));
    }
}

static void a_device_that_stopped_takes_no_more_work(void **state)
{
    (void)state;
    const struct {
        const char *call;
        VkResult result;
        const char *words;
    } faults[] = {{"vkQueueSubmit", VK_ERROR_DEVICE_LOST, "vkQueueSubmit gave VK_ERROR_DEVICE_LOST"},
                  {"vkWaitForFences", VK_TIMEOUT, "vkWaitForFences gave VK_TIMEOUT"}};
    for (size_t i = 0; i < STENO_COUNT(faults); i++) {
        steno_vulkan_device *device = driver_open(STENO_VULKAN_PLAIN);
        device->plan.software = true; /* which never polls */
        const job work = open_job(device, 8, 24), other = open_job(device, 8, 24);
        driver.failing_name = faults[i].call;
        driver.failure = faults[i].result;
        assert_fails(run(&work, 1, &error), STENO_ERROR_DEVICE, faults[i].words);
        driver.failing_name = NULL;
        const int submissions = driver.submissions;
        assert_fails(run(&other, 1, &error), STENO_ERROR_DEVICE, faults[i].words);
        assert_int_equal(driver.submissions, submissions);
        steno_backend_close(other.backend);
        close_job(&work, device);
    }
}

static void what_is_absent_is_unsupported(void **state)
{
    (void)state;
    steno_vulkan_instance *instance;
    assert_fails(steno_vulkan_instance_open(&instance, NULL, STENO_VULKAN_PLAIN, &error),
                 STENO_ERROR_UNSUPPORTED, "no Vulkan loader");
    assert_null(instance);
    steno_vulkan_device_close(driver_open(STENO_VULKAN_PLAIN));
    driver = (driver_state){.failing_name = "vkCreateInstance", .failure = VK_ERROR_INCOMPATIBLE_DRIVER};
    steno_vulkan_device *device;
    assert_fails(driver_try_open(&device, STENO_VULKAN_PLAIN, &error), STENO_ERROR_UNSUPPORTED,
                 "no Vulkan driver");
}

static int reset_driver(void **state)
{
    (void)state;
    driver = (driver_state){0};
    return 0;
}

#define TEST(name) cmocka_unit_test_setup(name, reset_driver)
#define TEST_TIERS(name)                                                                                     \
    {"plain_" #name, name, reset_driver, NULL, &tiers[0]},                                                   \
    {                                                                                                        \
        "cooperative_" #name, name, reset_driver, NULL, &tiers[1]                                            \
    }

int main(void)
{
    steno_vulkan_tier tiers[] = {STENO_VULKAN_PLAIN, STENO_VULKAN_COOPERATIVE};
    const struct CMUnitTest tests[] = {
        TEST_TIERS(running_creates_nothing),
        TEST_TIERS(a_matrix_is_cut_to_fit_bindings),
        TEST_TIERS(a_slow_device_gets_long_products_in_slices),
        TEST_TIERS(f32_takes_the_plain_tier),
        TEST(threads_share_a_device_and_its_pipelines),
        TEST(any_call_may_fail),
        TEST(a_device_that_stopped_takes_no_more_work),
        TEST(what_is_absent_is_unsupported),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
