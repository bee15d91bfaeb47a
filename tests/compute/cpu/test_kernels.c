/* Every SIMD kernel against plain C. With --bench [WORD], times the kernels whose name holds that word.
 * With --seeds COUNT, tries each so many times. */
#include "compute/cpu/levels.h"
#include "compute/cpu/trial.h"
#include "support/support.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static uint32_t seeds = 100;

static const kernel_check *const families[] = {product_checks, row_checks};

/* Sizes are drawn to suit the kernels for `sized_for`. */
static kernel_trial run_check(const kernel_check *check, unsigned features, unsigned sized_for, uint32_t seed,
                              bool is_timed)
{
    static steno_cpu_kernels kernels, plain, widest;
    steno_cpu_kernels_init(&kernels, features);
    steno_cpu_kernels_init(&plain, 0);
    steno_cpu_kernels_init(&widest, sized_for);
    kernel_trial result = {.kernels = &kernels,
                           .plain = &plain,
                           .column_step = widest.int8.panel_columns,
                           .depth_step = widest.int8.depth_step,
                           .variant = check->variant,
                           .random = {seed, 0},
                           .is_timed = is_timed};
    check->run(&result);
    return result;
}

static void compare(const kernel_check *check, uint32_t seed, const kernel_trial *expected,
                    const kernel_trial *actual)
{
    assert_true(expected->results.count > 0);
    assert_int_equal(actual->results.count, expected->results.count);
    if (!trial_guards_are_intact(expected) || !trial_guards_are_intact(actual))
        fail_msg("%s, seed %u: wrote outside a buffer", check->name, seed);
    double largest = 0;
    for (size_t i = 0; i < expected->results.count; i++)
        largest = STENO_MAX(fabsf(expected->results.items[i]), largest); /* passes over a NaN */
    for (size_t i = 0; i < expected->results.count; i++) {
        const double want = expected->results.items[i], got = actual->results.items[i];
        if (!(isnan(want) ? isnan(got) : got == want || fabs(got - want) <= check->tolerance * largest))
            fail_msg("%s, seed %u: result %zu is %.9g, not %.9g", check->name, seed, i, got, want);
    }
}

static void kernels_agree_with_plain_c(void **state)
{
    const isa_level *level = *state;
    if (!is_present(level))
        skip();
    steno_cpu_kernels kernels;
    steno_cpu_kernels_init(&kernels, level->features);
    assert_string_equal(kernels.isa, level->isa);
    for (size_t family = 0; family < STENO_COUNT(families); family++)
        for (const kernel_check *check = families[family]; check->name; check++)
            for (uint32_t seed = 0; seed < seeds; seed++) {
                kernel_trial expected = run_check(check, 0, level->features, seed, false);
                kernel_trial actual = run_check(check, level->features, level->features, seed, false);
                compare(check, seed, &expected, &actual);
                trial_free(&expected);
                trial_free(&actual);
            }
}

static double rate_of(const kernel_check *check, unsigned features)
{
    kernel_trial timed = run_check(check, features, features, 0, true);
    const double rate = timed.work / timed.best_seconds * 1e-9;
    trial_free(&timed);
    return rate;
}

static void bench(const char *word)
{
    printf("Billions a second on one core: operations for multiply, dot and mix; otherwise elements.\n");
    for (size_t family = 0; family < STENO_COUNT(families); family++)
        for (const kernel_check *check = families[family]; check->name; check++) {
            if (!strstr(check->name, word))
                continue;
            const double plain = rate_of(check, 0);
            printf("%-24s plain C %6.2f", check->name, plain);
            for (size_t i = 0; i < STENO_COUNT(isa_levels); i++) {
                if (!is_present(&isa_levels[i]))
                    continue;
                const double rate = rate_of(check, isa_levels[i].features);
                printf("   %s %7.2f (%4.1fx)", isa_levels[i].isa, rate, rate / plain);
            }
            printf("\n");
        }
}

int main(int argc, char **argv)
{
    if (argc > 1 && strcmp(argv[1], "--bench") == 0) {
        bench(argc > 2 ? argv[2] : "");
        return 0;
    }
    if (argc > 2 && strcmp(argv[1], "--seeds") == 0)
        seeds = (uint32_t)strtoul(argv[2], NULL, 10);
    struct CMUnitTest tests[STENO_COUNT(isa_levels)];
    for (size_t i = 0; i < STENO_COUNT(isa_levels); i++)
        tests[i] = (struct CMUnitTest){isa_levels[i].isa, kernels_agree_with_plain_c, NULL, NULL,
                                       (void *)&isa_levels[i]};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
