#include "compute/conformance_rig.h"

#include <stdlib.h>

static int run_cases(test_rig *rig, const char *name, conformance_cases cases)
{
    struct CMUnitTest *tests = support_allocate(cases.count, sizeof *tests);
    for (size_t i = 0; i < cases.count; i++) {
        tests[i] = cases.tests[i];
        tests[i].initial_state = rig;
    }
    /* cmocka's macro takes only arrays whose size the compiler knows. */
    const int failures = _cmocka_run_group_tests(name, tests, cases.count, NULL, NULL);
    free(tests);
    return failures;
}

int conformance_run(const char *name, conformance_open *open, void *user)
{
    return conformance_run_some(name, NULL, open, user);
}

int conformance_run_some(const char *name, const char *pattern, conformance_open *open, void *user)
{
    const char *asked = getenv("STENO_TEST_FILTER");
    test_rig rig = {.open = open, .user = user};
    cmocka_set_test_filter(asked ? asked : pattern);
    print_message("conformance of %s\n", name);

    int failures = run_cases(&rig, name, conformance_row_cases);
    failures += run_cases(&rig, name, conformance_depthwise_cases);
    failures += run_cases(&rig, name, conformance_attention_cases);
    failures += run_cases(&rig, name, conformance_select_cases);
    failures += run_cases(&rig, name, conformance_plan_cases);
    if (getenv("STENO_TEST_LARGE"))
        failures += run_cases(&rig, name, conformance_large_cases);

    if (rig.backend)
        print_message("%s: the largest error was %.0f %% of its tolerance\n", rig.backend->description,
                      100 * rig.closest_call);
    steno_backend_close(rig.backend);
    steno_arena_free(&rig.arena);
    return failures;
}
