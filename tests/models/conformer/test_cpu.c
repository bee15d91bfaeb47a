#include "models/conformer/harness.h"

#include "base/cpu.h"
#include "compute/cpu/cpu.h"

static const steno_precision precisions[] = {STENO_PRECISION_F32, STENO_PRECISION_INT8};

static steno_backend *open_cpu(steno_precision precision)
{
    steno_backend *backend;
    assert_ok(steno_cpu_backend_open(&backend, NULL, precision, steno_cpu_features(), &error));
    return backend;
}

static void the_fixtures_match_transformers(void **state)
{
    (void)state;
    support_shared_path("fixtures");
    check_fixture("parakeet-tdt", open_cpu(STENO_PRECISION_F32));
    check_fixture("parakeet-ctc", open_cpu(STENO_PRECISION_F32));
    check_fixture("nemotron", open_cpu(STENO_PRECISION_F32));
}

static void a_clip_is_the_same_in_a_batch(void **state)
{
    (void)state;
    for (size_t i = 0; i < 2 * STENO_COUNT(precisions); i++) {
        conformer_harness *harness = harness_invent(i % 2, open_cpu(precisions[i / 2]));
        check_batch_of_clips(harness, CONFORMER_MAX_FRAMES, 0);
        harness_close(harness);
    }
}

static void a_stream_is_the_same_as_its_clip(void **state)
{
    (void)state;
    for (size_t i = 0; i < STENO_COUNT(precisions); i++) {
        conformer_harness *harness = harness_invent(true, open_cpu(precisions[i]));
        check_streams(harness, CONFORMER_MAX_FRAMES, 0);
        harness_close(harness);
    }
}

static void so_it_is_with_trained_weights(void **state)
{
    (void)state;
    const char *path = support_shared_path("fixtures/nemotron");
    conformer_harness *harness = harness_open(path, open_cpu(STENO_PRECISION_INT8));
    check_streams(harness, 1000, 0);
    harness_close(harness);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_fixtures_match_transformers),
        cmocka_unit_test(a_clip_is_the_same_in_a_batch),
        cmocka_unit_test(a_stream_is_the_same_as_its_clip),
        cmocka_unit_test(so_it_is_with_trained_weights),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
