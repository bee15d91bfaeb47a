/* One runtime's GPU among several models and threads, and from one start to the next. */
#include "engine/gpu/visit.h"

#include <stdlib.h>
#include <string.h>

static const visit_scene *scene;

static steno_runtime *open_runtime(const char *folder)
{
    scene = visit_set_scene();
    steno_runtime *runtime;
    assert_ok(visit_open_runtime(&runtime, folder ? support_temporary_path(folder) : NULL, NULL, &error));
    return runtime;
}

static void close_runtime(steno_runtime *runtime)
{
    steno_runtime_close(runtime);
    assert_int_equal(driver.complaints, 0);
}

static bool is_in_best_tier(const steno_model *model)
{
    const steno_model_info *info = steno_model_get_info(model);
    return strcmp(info->device, scene->device) == 0 &&
           strcmp(info->tier, steno_vulkan_tier_name(scene->tier)) == 0;
}

static steno_model *open_model(steno_runtime *runtime, const char *path)
{
    steno_model *model;
    assert_ok(visit_open_model(&model, runtime, path, &error));
    assert_true(is_in_best_tier(model));
    return model;
}

/* ---- Threads --------------------------------------------------------------------------------------- */

typedef struct guest {
    steno_thread thread;
    steno_runtime *runtime; /* NULL: it opens its own */
    const char *folder;
    steno_error error;
} guest;

static void open_use_and_close(void *context)
{
    guest *own = context;
    const steno_runtime_options options = visit_options(own->folder, NULL);
    steno_runtime *runtime = own->runtime ? steno_runtime_hold(own->runtime) : NULL;
    steno_model *model = NULL;
    if ((runtime || steno_runtime_open(&runtime, &options, &own->error) == STENO_OK) &&
        visit_open_model(&model, runtime, scene->model, &own->error) == STENO_OK &&
        visit_transcribe(model, &own->error) == STENO_OK && !is_in_best_tier(model))
        steno_error_set(&own->error, STENO_ERROR_INTERNAL, "it ran on %s",
                        steno_model_get_info(model)->device_name);
    steno_runtime_close(runtime);
    steno_model_close(model);
}

static void eight_threads_open_use_and_close_models(void **state)
{
    (void)state;
    steno_runtime *runtime = open_runtime("threads");
    guest users[8] = {0};
    for (size_t i = 0; i < STENO_COUNT(users); i++)
        users[i] = (guest){.runtime = i < 2 ? NULL : runtime, .folder = support_temporary_path("threads")};
    for (size_t i = 0; i < STENO_COUNT(users); i++)
        assert_ok(steno_thread_start(&users[i].thread, open_use_and_close, &users[i], &error));
    for (size_t i = 0; i < STENO_COUNT(users); i++)
        steno_thread_join(&users[i].thread);
    for (size_t i = 0; i < STENO_COUNT(users); i++)
        assert_string_equal(users[i].error.message, "");
    assert_null(runtime->gpu->device);
    close_runtime(runtime);
}

/* ---- Memory ---------------------------------------------------------------------------------------- */

static void models_share_the_budget_with_ever_smaller_batches(void **state)
{
    (void)state;
    steno_runtime *runtime = open_runtime(NULL);
    const char *path = fixture_generated_whisper(80, 51865);
    steno_vulkan_device *device = runtime->gpu->device;
    device->plan.memory_budget = 160 << 20;
    steno_model *models[16];
    steno_error refusal;
    size_t count = 0;
    while (visit_open_model(&models[count], runtime, path, &refusal) == STENO_OK) {
        assert_true(is_in_best_tier(models[count]) && device->allocated <= device->plan.memory_budget);
        assert_true(++count < STENO_COUNT(models));
    }
    assert_int_equal(refusal.status, STENO_ERROR_MEMORY);
    support_expect_words(__FILE__, __LINE__, refusal.message, scene->capabilities.name);
    assert_true(count >= 2);
    assert_true(steno_model_get_info(models[count - 1])->batch_size <
                steno_model_get_info(models[0])->batch_size);

    const uint64_t budget = device->plan.memory_budget;
    const int creations = driver.creations;
    device->plan.memory_budget = device->allocated + (1 << 20);
    assert_fails(visit_open_model(&models[count], runtime, path, &error), STENO_ERROR_MEMORY, "weights need");
    assert_int_equal(driver.creations, creations);
    device->plan.memory_budget = budget;

    steno_model_close(models[0]);
    models[0] = open_model(runtime, path);
    while (count > 0)
        steno_model_close(models[--count]);
    close_runtime(runtime);
}

static void a_small_binding_limit_gives_a_smaller_batch(void **state)
{
    (void)state;
    steno_runtime *runtime = open_runtime(NULL);
    const char *path = fixture_generated_whisper(80, 51865);
    steno_model *free_model = open_model(runtime, path);
    runtime->gpu->device->plan.max_buffer_bytes = 4 << 20;
    steno_model *bound_model = open_model(runtime, path);
    assert_true(steno_model_get_info(bound_model)->batch_size < steno_model_get_info(free_model)->batch_size);
    steno_model_close(bound_model);
    steno_model_close(free_model);
    close_runtime(runtime);
}

/* ---- The device's life ----------------------------------------------------------------------------- */

static void the_last_model_frees_the_device_and_a_lost_one_is_never_used_again(void **state)
{
    (void)state;
    steno_runtime *runtime = open_runtime("lost");
    steno_model_close(open_model(runtime, scene->model));
    assert_null(runtime->gpu->device);

    steno_model *first = open_model(runtime, scene->model), *idle = open_model(runtime, scene->model), *later;
    driver.failing_name = "vkQueueSubmit";
    driver.failure = VK_ERROR_DEVICE_LOST;
    assert_ok(visit_transcribe(first, &error));
    driver = (driver_state){0};
    assert_ok(visit_open_model(&later, runtime, scene->model, &error));
    assert_string_equal(steno_model_get_info(later)->device, "cpu");
    support_expect_words(__FILE__, __LINE__, steno_model_get_info(later)->fallback_reason,
                         "VK_ERROR_DEVICE_LOST");
    assert_ok(visit_transcribe(idle, &error));
    assert_int_equal(driver.submissions + driver.creations, 0);
    steno_model_close(first);
    steno_model_close(idle);
    steno_model_close(later);
    close_runtime(runtime);

    /* A device that is named has its last tier tested again. */
    runtime = open_runtime("lost");
    assert_int_equal(runtime->gpu->device->plan.tier, STENO_VULKAN_PLAIN);
    assert_int_equal(runtime->gpu->records[runtime->gpu->index].verdicts[scene->tier].strikes, 1);
    close_runtime(runtime);
}

static void the_next_start_gets_the_verdict_the_speed_and_the_kernels(void **state)
{
    (void)state;
    steno_runtime *runtime = open_runtime("next");
    assert_true(driver.submissions > 0);
    steno_gpu_record record = runtime->gpu->records[runtime->gpu->index];
    close_runtime(runtime);
    const char *folder = support_temporary_path("next");
    steno_gpu_verdict *verdict = &record.verdicts[scene->tier];
    verdict->speed = verdict->wall_speed = 0x1.8p31;
    steno_gpu_verdict_write(verdict, folder, &record.subject, scene->tier);
    size_t size;
    free(steno_gpu_cache_read(folder, &record.subject, STENO_GPU_KERNELS, &size));

    runtime = open_runtime("next");
    assert_int_equal(driver.submissions + driver.creations, 0);
    assert_true(runtime->gpu->device->plan.assumed_speed == 0x1p30);
    steno_model_close(open_model(runtime, scene->model));
    assert_true(size > 0 && driver.cache_bytes == size);
    close_runtime(runtime);

    verdict->plain_speed = 2 * verdict->speed;
    if (scene->tier == STENO_VULKAN_COOPERATIVE) {
        steno_gpu_verdict_write(verdict, folder, &record.subject, scene->tier);
        runtime = open_runtime("next");
        assert_int_equal(runtime->gpu->device->plan.tier, STENO_VULKAN_PLAIN);
        close_runtime(runtime);
    }
}

/* ---- Probes ---------------------------------------------------------------------------------------- */

static steno_status do_nothing(void *user, const char *request)
{
    (void)request;
    return *(const steno_status *)user;
}

static steno_status open_with_probe(const char *folder, steno_status answer, steno_error *error)
{
    scene = visit_set_scene();
    steno_runtime_options options = visit_options(support_temporary_path(folder), NULL);
    options.probe = do_nothing;
    options.probe_user = &answer;
    steno_runtime *runtime;
    const steno_status status = steno_runtime_open_through(&runtime, &options, driver_entry(), error);
    steno_runtime_close(runtime);
    return status;
}

static void a_probe_may_be_silent_cancelled_or_impossible(void **state)
{
    (void)state;
    assert_fails(open_with_probe("silent", STENO_OK, &error), STENO_ERROR_DEVICE, "gave no answer");
    assert_int_equal(driver.calls, 0);
    assert_fails(open_with_probe("probed", STENO_ERROR_CANCELLED, &error), STENO_ERROR_CANCELLED,
                 "cancelled");
    assert_int_equal(driver.calls, 0);
    assert_ok(open_with_probe("probed", STENO_ERROR_IO, &error));

    support_write_file(support_temporary_path("file"), "", 0);
    assert_ok(open_with_probe("file/folder", STENO_OK, &error));
}

static void options_are_checked_and_the_cpu_makes_no_call(void **state)
{
    (void)state;
    scene = visit_set_scene();
    steno_runtime *runtime;
    steno_runtime_options options = visit_options(support_temporary_path("unused"), NULL);
    options.device = "cpu";
    assert_ok(steno_runtime_open_through(&runtime, &options, driver_entry(), &error));
    steno_runtime_close(runtime);
    assert_int_equal(driver.calls, 0);
    options.gpu_tier = "fast";
    assert_fails(steno_runtime_open(&runtime, &options, &error), STENO_ERROR_ARGUMENT, "not 'fast'");

    options = visit_options(NULL, NULL);
    options.device = "vulkan:abcd";
    assert_fails(steno_runtime_open(&runtime, &options, &error), STENO_ERROR_ARGUMENT, "vulkan:UUID");
    options.device = "vulkan:99";
    assert_fails(steno_runtime_open(&runtime, &options, &error), STENO_ERROR_UNSUPPORTED,
                 "no device vulkan:99");
    options.device = "vulkan:01234567-89AB-cdef-0123-456789abcdef";
    assert_fails(steno_runtime_open(&runtime, &options, &error), STENO_ERROR_UNSUPPORTED,
                 "UUID 0123456789abcdef0");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(eight_threads_open_use_and_close_models),
        cmocka_unit_test(models_share_the_budget_with_ever_smaller_batches),
        cmocka_unit_test(a_small_binding_limit_gives_a_smaller_batch),
        cmocka_unit_test(the_last_model_frees_the_device_and_a_lost_one_is_never_used_again),
        cmocka_unit_test(the_next_start_gets_the_verdict_the_speed_and_the_kernels),
        cmocka_unit_test(a_probe_may_be_silent_cancelled_or_impossible),
        cmocka_unit_test(options_are_checked_and_the_cpu_makes_no_call),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
