/* Vulkan calls failing in turn under the public API.
 *
 * A load makes hundreds of calls from a few places, so of each kind in each stage the first and the last are
 * failed. With $STENO_TEST_CALL_STRIDE=N every Nth call is failed too. */
#include "engine/gpu/visit.h"

#include <stdlib.h>
#include <string.h>

typedef enum stage { OPEN, LOAD, RUN, CLOSE, STAGES } stage;

typedef struct outcome {
    steno_error error;
    steno_string log;
    bool stayed;                         /* on the device, in its best tier */
    const char *calls[DRIVER_MAX_NAMES]; /* of the stage */
    int call_count;
} outcome;

typedef struct attempt {
    const visit_scene *scene;
    const char *folder;
    steno_runtime *runtime;
    steno_model *model;
    outcome *result;
} attempt;

static bool is_one_of(const char *call, const char *names)
{
    return strstr(names, call) != NULL;
}

static steno_status perform(attempt *visit, stage now)
{
    steno_error *error = &visit->result->error;
    if (now == OPEN)
        return visit_open_runtime(&visit->runtime, visit->folder, &visit->result->log, error);
    if (now == LOAD)
        return visit_open_model(&visit->model, visit->runtime, visit->scene->model, error);
    if (now == RUN)
        return visit_transcribe(visit->model, error);
    if (visit->runtime) {
        const steno_model_info *info = visit->model ? steno_model_get_info(visit->model) : NULL;
        const steno_vulkan_device *device = visit->runtime->gpu->device;
        visit->result->stayed = device && device->plan.tier == visit->scene->tier && (!info || info->tier);
    }
    steno_model_close(visit->model);
    steno_runtime_close(visit->runtime);
    return STENO_OK;
}

/* Goes as far as `failing`, fails its call of that number, and closes. A load is closed without a run, so
 * that closing has uploads to wait for. */
static void try_with(outcome *result, stage failing, int call, VkResult failure)
{
    static int visits;
    char folder[32];
    snprintf(folder, sizeof folder, "cache-%d", visits);
    attempt visit = {visit_set_scene(), support_temporary_path(folder), .result = result};
    steno_string_free(&result->log);
    *result = (outcome){0};
    steno_string_append(&result->log, "", 0);
    for (stage now = OPEN; now < STAGES; now++) {
        if (now != CLOSE && (now > failing || (now == RUN && failing == CLOSE)))
            continue;
        driver.calls = 0;
        driver.failing_call = now == failing ? call : 0;
        driver.failure = failure;
        assert_true(perform(&visit, now) == STENO_OK || now == failing);
        if (now == failing) {
            result->call_count = driver.calls;
            assert_in_range(result->call_count, 0, DRIVER_MAX_NAMES);
            memcpy(result->calls, driver.names, sizeof result->calls);
        }
    }
    /* A self-test takes time, so its verdict is kept unless it is under test or may have been struck. */
    visits += failing == OPEN ||
              (driver.failed && is_one_of(driver.failed, "vkResetFences vkQueueSubmit vkWaitForFences"));
    assert_int_equal(driver.complaints, 0); /* which counts what was not destroyed too */
}

static void expect_a_sentence_or_no_harm(const outcome *result, stage failing, const visit_scene *scene)
{
    const char *call = driver.failed;
    const char *said = result->error.status != STENO_OK ? result->error.message : result->log.items;
    /* These only save time, or get a second try: a smaller batch, or another wait while closing. */
    if (result->stayed && result->error.status == STENO_OK && failing != RUN &&
        is_one_of(call, "vkCreatePipelineCache vkGetPipelineCacheData vkAllocateMemory vkWaitForFences"))
        return;
    assert_true(failing != RUN || (result->error.status == STENO_OK && !result->stayed));
    support_expect_words(__FILE__, __LINE__, said, call);
    if (is_one_of(call, "vkCreateInstance vkEnumeratePhysicalDevices"))
        return;
    assert_true(scene->tier == STENO_VULKAN_PLAIN || result->error.status == STENO_OK); /* one tier lower */
    support_expect_words(__FILE__, __LINE__, said, scene->capabilities.name);
    support_expect_words(__FILE__, __LINE__, said, scene->capabilities.driver);
}

/* In the cooperative tier each failure goes on to a start in the plain one, so fewer are tried. */
static bool is_tried(const outcome *clean, int at, stage failing, steno_vulkan_tier tier)
{
    bool before = false, after = false;
    for (int i = 0; i < clean->call_count; i++) {
        before |= i < at && clean->calls[i] == clean->calls[at];
        after |= i > at && clean->calls[i] == clean->calls[at];
    }
    if (tier == STENO_VULKAN_PLAIN)
        return !before || !after;
    return !before &&
           (failing != LOAD || is_one_of(clean->calls[at], "vkCreateComputePipelines vkQueueSubmit"));
}

static void any_call_may_fail(void **state)
{
    const stage failing = *(const stage *)*state;
    const char *setting = getenv("STENO_TEST_CALL_STRIDE");
    const int stride = setting ? (int)strtol(setting, NULL, 10) : 0;
    const visit_scene *scene = visit_set_scene();
    static outcome clean, failed;
    try_with(&clean, failing, 0, VK_SUCCESS);
    assert_true(clean.error.status == STENO_OK && clean.stayed);
    int failures = 0;
    for (int at = 0; at < clean.call_count; at++) {
        if (!is_tried(&clean, at, failing, scene->tier) && (stride <= 0 || at % stride != 0))
            continue;
        try_with(&failed, failing, at + 1, VK_ERROR_OUT_OF_HOST_MEMORY);
        if (!driver.failed) /* a run that was cut into fewer slices */
            continue;
        expect_a_sentence_or_no_harm(&failed, failing, scene);
        failures++;
    }
    print_message("failed %d of %d calls\n", failures, clean.call_count);
    assert_true(failures > 0);
}

int main(void)
{
    stage stages[] = {OPEN, LOAD, RUN, CLOSE};
    const struct CMUnitTest tests[] = {
        {"any_call_of_a_start_may_fail", any_call_may_fail, NULL, NULL, &stages[OPEN]},
        {"any_call_of_a_load_may_fail", any_call_may_fail, NULL, NULL, &stages[LOAD]},
        {"any_call_of_a_run_may_fail", any_call_may_fail, NULL, NULL, &stages[RUN]},
        {"any_call_of_a_close_may_fail", any_call_may_fail, NULL, NULL, &stages[CLOSE]},
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
