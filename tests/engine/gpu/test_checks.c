/* The self-test's checks, on a CPU back end that plays a GPU with one broken kernel. */
#include "base/cpu.h"
#include "compute/cpu/cpu.h"
#include "engine/gpu/checks.h"
#include "support/support.h"

#include <math.h>

static const steno_backend_table *honest;
static int broken_plan, plans;
static float damage;
static const steno_buffer *output; /* of the last plan */

static steno_status create_buffer(steno_backend *backend, steno_dtype type, size_t elements,
                                  steno_buffer_use use, const steno_buffer **buffer, steno_error *error)
{
    const steno_status status = honest->create_buffer(backend, type, elements, use, buffer, error);
    if (use == STENO_BUFFER_OUTPUT)
        output = *buffer;
    return status;
}

/* One value alone is wrong. */
static steno_status advance(steno_backend *backend, steno_program *program, bool *done, steno_error *error)
{
    const steno_status status = honest->advance(backend, program, done, error);
    if (*done && plans++ == broken_plan) {
        if (output->type == STENO_F32)
            ((float *)output->host)[3] += damage;
        else
            ((steno_selection *)output->host)->candidates[1].logprob += damage;
    }
    return status;
}

static steno_gpu_verdict run_checks(int broken, float by)
{
    steno_backend *gpu, *cpu;
    assert_ok(steno_cpu_backend_open(&gpu, NULL, STENO_PRECISION_F16, steno_cpu_features(), &error));
    assert_ok(steno_cpu_backend_open(&cpu, NULL, STENO_PRECISION_F32, steno_cpu_features(), &error));
    honest = gpu->table;
    steno_backend_table table = *honest;
    table.create_buffer = create_buffer;
    table.advance = advance;
    gpu->table = &table;
    broken_plan = broken;
    plans = 0;
    damage = by;
    steno_gpu_verdict verdict = {0};
    assert_ok(steno_gpu_run_checks(&verdict, gpu, cpu, false, &error));
    steno_backend_close(gpu);
    steno_backend_close(cpu);
    return verdict;
}

static void right_kernels_pass_and_each_wrong_one_fails(void **state)
{
    (void)state;
    const steno_gpu_verdict right = run_checks(-1, 0);
    assert_in_range(right.check_count, 11, STENO_GPU_MAX_CHECKS);
    for (int i = 0; i < right.check_count; i++) {
        assert_true(right.checks[i].error < STENO_GPU_TOLERANCE / 10);
        const steno_gpu_verdict wrong = run_checks(i, i % 2 ? NAN : 2);
        assert_int_equal(wrong.check_count, i + 1);
        assert_true(wrong.checks[i].error > STENO_GPU_TOLERANCE && wrong.checks[i].error <= 1);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(right_kernels_pass_and_each_wrong_one_fails)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
