/* What a floor is made of. How long it is, is a matter for a benchmark. */
#include "compute/cpu/one_product.h"

#include <math.h>

static void a_product_is_counted_once_in_its_format(void **state)
{
    (void)state;
    static const float weights[OUTPUTS * INPUTS];
    steno_backend *backend = open_backend(STENO_PRECISION_F16);
    run_product(backend, weights);
    steno_cpu_effort effort = {0};
    for (int i = 0; i < 2; i++)
        steno_cpu_collect_effort(backend, 0.5, &effort);
    steno_backend_close(backend);
    for (int format = 0; format < STENO_CPU_FORMATS; format++)
        assert_true(effort.operations[format] == (format == STENO_CPU_F16 ? ROWS * INPUTS * OUTPUTS : 0));
    assert_true(effort.bytes == INPUTS * OUTPUTS);
}

static void any_effort_has_a_floor(void **state)
{
    (void)state;
    static const steno_cpu_effort efforts[] = {{.bytes = 0}, {.bytes = 1}, {.operations = {1, 1, 1, 1}}};
    for (size_t i = 0; i < STENO_COUNT(efforts); i++) {
        double seconds;
        assert_ok(steno_cpu_floor(&seconds, NULL, &efforts[i], &error));
        assert_true(i == 0 ? seconds == 0 : isnormal(seconds) && seconds > 0);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_product_is_counted_once_in_its_format),
        cmocka_unit_test(any_effort_has_a_floor),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
