/* What a GPU's number formats cost a trained encoder: the mean KL divergence of CTC's distributions from
 * those that the CPU gives in f32. It runs on $STENO_TEST_DEVICE. */
#include "audio/mel.h"
#include "engine/tools.h"
#include "models/fixtures.h"

#include <math.h>
#include <stdlib.h>

#define MOST_DIVERGENCE 0.002

/* Gives the number of values too. */
static steno_scores score(fixture_setup setup, size_t *count)
{
    steno_samples audio = {0};
    fixture_append_audio(&audio, support_source_path("tests/fixtures/window.wav"));
    steno_model *model = fixture_open_model(support_source_path("tests/fixtures/parakeet-ctc.gguf"), setup);
    steno_scores scores;
    assert_ok(steno_heads_score(&scores, model, audio.items, audio.count, STENO_SAMPLE_RATE, &error));
    *count = scores.rows * (size_t)steno_heads_of(model).classes;
    steno_model_close(model);
    free(audio.items);
    return scores;
}

static void eight_bits_stay_near_f32(void **state)
{
    (void)state;
    const char *device = getenv("STENO_TEST_DEVICE");
    if (!device)
        skip();
    size_t count, found_count;
    const steno_scores exact = score((fixture_setup){.precision = STENO_PRECISION_F32}, &count);
    const steno_scores found =
        score((fixture_setup){.device = device, .precision = STENO_PRECISION_INT8}, &found_count);
    assert_true(exact.rows > 10 && found_count == count);
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += expf(exact.values[i]) * (exact.values[i] - found.values[i]);
    free(exact.values);
    free(found.values);
    print_message("KL %.7f over %zu frames\n", sum / (double)exact.rows, exact.rows);
    assert_true(fabs(sum) / (double)exact.rows < MOST_DIVERGENCE);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(eight_bits_stay_near_f32)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
