/* Proving and timing one tier of one device. */
#include "base/cpu.h"
#include "compute/cpu/cpu.h"
#include "engine/gpu/checks.h"
#include "engine/gpu/speed.h"
#include "engine/gpu/state.h"
#include "engine/gpu/waves.h"

#include <time.h>

/* Some drivers imitate cooperative matrices on chips that have none. Past this speed, that would not matter.
 */
#define BEYOND_SUSPICION 1e13

typedef struct self_test {
    steno_gpu *gpu;
    steno_gpu_verdict *verdict;
    const char *label;
    steno_vulkan_device *device;
    steno_vulkan_gauges gauges;
} self_test;

/* A kernel that is told one size and runs with another computes nonsense, or takes the driver down, so this
 * comes before any other. */
static steno_status check_lanes(self_test *test, steno_error *error)
{
    STENO_TRY(steno_vulkan_count_lanes(&test->gauges, &test->verdict->lanes, error));
    if (test->verdict->lanes == test->device->plan.lanes)
        return STENO_OK;
    test->verdict->state = STENO_GPU_WRONG;
    return STENO_FAIL(error, STENO_ERROR_DEVICE, "subgroups have %u lanes where %u were promised on %s",
                      (unsigned)test->verdict->lanes, (unsigned)test->device->plan.lanes, test->label);
}

/* Software drivers compile slowly, are never chosen for speed, and are what steno's own tests run on. One
 * product shows that the installed one works at all. */
static steno_status check_kernels(self_test *test, steno_error *error)
{
    steno_gpu_verdict *verdict = test->verdict;
    steno_backend *gpu = NULL, *cpu;
    steno_status status =
        steno_cpu_backend_open(&cpu, NULL, STENO_PRECISION_F32, steno_cpu_features(), error);
    STENO_TRY(status);
    status = steno_vulkan_backend_open(&gpu, test->device, NULL, STENO_PRECISION_INT8, error);
    if (status == STENO_OK)
        status = steno_gpu_run_checks(verdict, gpu, cpu, test->device->plan.software, error);
    steno_backend_close(gpu);
    steno_backend_close(cpu);
    STENO_TRY(status);

    const steno_gpu_check *last = &verdict->checks[verdict->check_count - 1];
    if (last->error <= STENO_GPU_TOLERANCE)
        return STENO_OK;
    verdict->state = STENO_GPU_WRONG;
    return STENO_FAIL(error, STENO_ERROR_DEVICE, "the self-test's %s is off by %.0f %% in the %s tier of %s",
                      last->name, last->error * 100, steno_vulkan_tier_name(test->device->plan.tier),
                      test->label);
}

static steno_status time_at(self_test *test, steno_precision precision, steno_gpu_speed *speed,
                            steno_error *error)
{
    steno_backend *backend;
    STENO_TRY(steno_vulkan_backend_open(&backend, test->device, test->gpu->pool, precision, error));
    const steno_status status = steno_gpu_measure_speed(speed, backend, &test->gauges, error);
    steno_backend_close(backend);
    return status;
}

/* A device that is too short of memory for this keeps the costs that it has. */
static steno_status time_waves(self_test *test, steno_error *error)
{
    steno_backend *backend;
    STENO_TRY(steno_vulkan_backend_open(&backend, test->device, test->gpu->pool, STENO_PRECISION_F16, error));
    const steno_status status =
        steno_gpu_time_waves(test->verdict->wave_seconds, backend, test->verdict->wall_speed, error);
    steno_backend_close(backend);
    return status == STENO_ERROR_MEMORY ? STENO_OK : status;
}

static steno_status examine(self_test *test, steno_error *error)
{
    const bool cooperative = test->device->plan.tier == STENO_VULKAN_COOPERATIVE;
    STENO_TRY(steno_vulkan_gauges_open(&test->gauges, test->device, error));
    if (cooperative)
        STENO_TRY(check_lanes(test, error));
    STENO_TRY(check_kernels(test, error));
    if (test->device->plan.software)
        return STENO_OK;

    steno_gpu_speed speed;
    STENO_TRY(time_at(test, STENO_PRECISION_F16, &speed, error));
    test->verdict->speed = speed.own;
    test->verdict->wall_speed = speed.wall;
    if (cooperative && speed.own < BEYOND_SUSPICION) {
        STENO_TRY(time_at(test, STENO_PRECISION_F32, &speed, error)); /* which takes the plain tier */
        test->verdict->plain_speed = speed.own;
    }
    return time_waves(test, error);
}

void steno_gpu_self_test(steno_gpu *gpu, int index, steno_vulkan_tier tier)
{
    steno_gpu_record *record = &gpu->records[index];
    steno_gpu_verdict *verdict = &record->verdicts[tier];
    const bool was_barred = steno_gpu_verdict_is_barred(verdict, time(NULL));
    steno_gpu_verdict_restart(verdict, time(NULL));
    /* Under the old bar, a death in this test would pass for the fault that is already known. */
    if (was_barred && !gpu->retests)
        steno_gpu_verdict_write(verdict, gpu->folder, &record->subject, tier);
    self_test test = {.gpu = gpu, .verdict = verdict, .label = record->subject.label};
    const double start = steno_clock();

    steno_error failure;
    bool is_lost = false;
    steno_status status = steno_gpu_open_device(gpu, index, tier, &test.device, &failure);
    if (status == STENO_OK) {
        steno_gpu_begin_compiling(gpu, test.device, tier, "testing");
        status = examine(&test, &failure);
        steno_vulkan_gauges_close(&test.gauges);
        is_lost = steno_vulkan_device_status(test.device, &failure) != STENO_OK;
        steno_gpu_end_compiling(gpu, test.device, status == STENO_OK);
        steno_gpu_marker_enter(&gpu->marker, &record->subject, tier, "closing");
        steno_vulkan_device_close(test.device);
        steno_gpu_marker_leave(&gpu->marker);
    }

    verdict->seconds = steno_clock() - start;
    if (is_lost)
        steno_gpu_verdict_strike(verdict, failure.message, time(NULL));
    else if (status == STENO_OK)
        verdict->state = STENO_GPU_PASSED;
    else
        steno_gpu_verdict_fail(verdict,
                               verdict->state == STENO_GPU_WRONG ? STENO_GPU_WRONG : STENO_GPU_REFUSED,
                               failure.message);
    steno_gpu_verdict_write(verdict, gpu->folder, &record->subject, tier);
}

void steno_gpu_time_cpu(steno_gpu *gpu, int index, steno_vulkan_tier tier)
{
    steno_gpu_record *record = &gpu->records[index];
    steno_gpu_verdict *verdict = &record->verdicts[tier];
    const int threads = steno_pool_threads(gpu->pool);
    if (verdict->state != STENO_GPU_PASSED || verdict->speed == 0 || verdict->cpu_threads == threads)
        return;
    steno_backend *cpu;
    if (steno_cpu_backend_open(&cpu, gpu->pool, STENO_PRECISION_AUTO, steno_cpu_features(), NULL) != STENO_OK)
        return;
    steno_gpu_speed speed;
    if (steno_gpu_measure_speed(&speed, cpu, NULL, NULL) == STENO_OK) {
        /* Again, so as not to write over what another process has found meanwhile. */
        steno_gpu_verdict_read(verdict, gpu->folder, &record->subject, tier);
        verdict->cpu_speed = speed.wall;
        verdict->cpu_threads = threads;
        steno_gpu_verdict_write(verdict, gpu->folder, &record->subject, tier);
    }
    steno_backend_close(cpu);
}
