#include "audio/resampler.h"
#include "base/random.h"
#include "support/support.h"

#include <math.h>
#include <stdlib.h>

static const int rates[] = {1000, 8000, 11025, 16000, 16001, 22050, 44100, 48000, 96000, 767999, 768000};

static double tone_at(double hz, size_t index, int rate)
{
    return sin(2 * STENO_PI * hz * (double)index / rate);
}

/* About a third of a second. */
static steno_samples tone(double hz, int rate)
{
    steno_samples samples = {0};
    for (size_t i = 0; i < (size_t)rate / 3; i++)
        assert_true(STENO_ARRAY_PUSH(&samples, (float)tone_at(hz, i, rate)));
    return samples;
}

static size_t output_count(size_t count, int rate)
{
    return (size_t)STENO_DIVIDE_UP((uint64_t)count * 16000, (uint64_t)rate);
}

/* In random parts of up to `longest` samples, with a drain after each part that ends before `drain_until`. */
static steno_samples resample(steno_samples in, int rate, int longest, size_t drain_until)
{
    steno_resampler *resampler;
    steno_samples out = {0};
    steno_random random = {.seed = 1};
    assert_ok(steno_resampler_open(&resampler, rate, &error));
    assert_ok(steno_resampler_drain(resampler, &out, &error));
    for (size_t at = 0; at < in.count;) {
        const size_t wanted = (size_t)steno_random_int(&random, 0, longest),
                     count = STENO_MIN(wanted, in.count - at);
        assert_ok(steno_resampler_write(resampler, in.items + at, count, &out, &error));
        at += count;
        if (at < drain_until || at == in.count) {
            assert_ok(steno_resampler_drain(resampler, &out, &error));
            assert_int_equal(out.count, output_count(at, rate));
        }
    }
    steno_resampler_close(resampler);
    return out;
}

/* Away from the ends, where the tone starts and stops abruptly. A shift of a hundredth of a sample fails. */
static void expect_tone(steno_samples out, double hz, size_t first)
{
    enum { EDGE = 1100 }; /* the filter's reach at 1 kHz */
    assert_true(out.count > first + 2 * EDGE + 1000);
    for (size_t i = first + EDGE; i < out.count - EDGE; i++)
        assert_true(fabs(out.items[i] - tone_at(hz, i, 16000)) < 1e-3);
}

static void tones_keep_their_level_and_time(void **state)
{
    (void)state;
    for (size_t r = 0; r < STENO_COUNT(rates); r++) {
        const double hz = STENO_MIN(rates[r], 16000) * 0.31;
        const steno_samples in = tone(hz, rates[r]), out = resample(in, rates[r], 1 << 30, 0);
        expect_tone(out, hz, 0);
        free(in.items);
        free(out.items);
    }
}

static void splitting_changes_nothing(void **state)
{
    (void)state;
    for (size_t r = 0; r < STENO_COUNT(rates); r++) {
        const steno_samples in = tone(300, rates[r]), whole = resample(in, rates[r], 1 << 30, 0);
        for (int longest = 3; longest < 1000; longest *= 200) {
            const steno_samples split = resample(in, rates[r], longest, 0);
            assert_memory_equal(split.items, whole.items, whole.count * sizeof(float));
            free(split.items);
        }
        free(in.items);
        free(whole.items);
    }
}

static void the_clock_survives_drains(void **state)
{
    (void)state;
    for (size_t r = 0; rates[r] <= 48000; r++) {
        const steno_samples in = tone(300, rates[r]), out = resample(in, rates[r], 7, 40);
        expect_tone(out, 300, output_count(40, rates[r]));
        free(in.items);
        free(out.items);
    }
}

static void what_lies_above_8_khz_vanishes(void **state)
{
    (void)state;
    static const int common[] = {22050, 44100, 48000};
    for (size_t r = 0; r < STENO_COUNT(common); r++) {
        const steno_samples in = tone(9000, common[r]), out = resample(in, common[r], 1 << 30, 0);
        for (size_t i = 100; i < out.count - 100; i++)
            assert_true(fabsf(out.items[i]) < 1e-5F); /* -100 dB */
        free(in.items);
        free(out.items);
    }
}

static void impossible_rates_are_refused(void **state)
{
    (void)state;
    steno_resampler *resampler;
    assert_fails(steno_resampler_open(&resampler, 999, &error), STENO_ERROR_ARGUMENT, "sample rate");
    assert_fails(steno_resampler_open(&resampler, 768001, &error), STENO_ERROR_ARGUMENT, "sample rate");
    steno_resampler_close(resampler);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(tones_keep_their_level_and_time), cmocka_unit_test(splitting_changes_nothing),
        cmocka_unit_test(the_clock_survives_drains),       cmocka_unit_test(what_lies_above_8_khz_vanishes),
        cmocka_unit_test(impossible_rates_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
