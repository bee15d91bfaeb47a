#include "audio/nemo_mel.h"
#include "base/compiler.h"
#include "base/random.h"
#include "support/support.h"

#include <float.h>
#include <math.h>
#include <string.h>

enum { BANDS = 80, FRAMES = 100, SAMPLES = FRAMES * STENO_MEL_HOP, VALUES = FRAMES * BANDS };

static float samples[SAMPLES], whole[VALUES], other[VALUES];

static int open_mel(void **state)
{
    return steno_nemo_mel_open((steno_nemo_mel **)state, BANDS, NULL) != STENO_OK;
}

static int close_mel(void **state)
{
    steno_nemo_mel_close(*state);
    return 0;
}

/* Noise that swells, so that every band varies; then zeros. */
static void make_signal(size_t sounding)
{
    steno_random random = {.seed = 1};
    memset(samples, 0, sizeof samples);
    for (size_t i = 0; i < sounding; i++)
        samples[i] = (float)steno_random_int(&random, -1000, 1000) * (float)(i + 999) * 1e-8F;
}

/* The definition, with a plain transform in double precision. */
static double power_of_bin(int frame, int bin, int count)
{
    double real = 0, imaginary = 0;
    for (int n = 0, at = frame * STENO_MEL_HOP - STENO_MEL_REACH; n < 400; n++, at++) {
        const double sample = at < 0 || at >= count ? 0 : samples[at] - (at > 0 ? 0.97 * samples[at - 1] : 0);
        const double windowed = sample * (0.5 - 0.5 * cos(2 * STENO_PI * n / 399));
        real += windowed * cos(2 * STENO_PI * bin * (n + 56) / 512);
        imaginary += windowed * sin(2 * STENO_PI * bin * (n + 56) / 512);
    }
    return real * real + imaginary * imaginary;
}

static void the_first_and_last_frames_see_zeros_outside(void **state)
{
    /* Below 1 kHz the scale is linear, so the first band is a triangle between 0 and 2 steps. */
    const double step = (15 + 27 * log(8) / log(6.4)) / (BANDS + 1) * 200 / 3;
    const int count = 10 * STENO_MEL_HOP + 7;
    make_signal(SAMPLES);
    steno_nemo_mel_compute(*state, samples, (size_t)count, 1, whole);
    for (int frame = 0; frame < 10; frame++) {
        double sum = 0x1p-24;
        for (int bin = 0; bin * 31.25 < 2 * step; bin++)
            sum += power_of_bin(frame, bin, count) * (1 - fabs(bin * 31.25 / step - 1)) / step;
        assert_float_equal(whole[(size_t)frame * BANDS], log(sum), 1e-3);
    }
}

static void pieces_give_the_frames_of_the_whole(void **state)
{
    steno_random random = {.seed = 2};
    steno_nemo_mel_stream stream = {0};
    make_signal(SAMPLES);
    for (size_t count = 0; count < SAMPLES; count += count < 400 ? 20 : 1237) {
        steno_nemo_mel_compute(*state, samples, count, 2, whole);
        size_t frames = 0;
        for (size_t at = 0, size; at < count; at += size) {
            size = (size_t)steno_random_int(&random, 0, at % 2 ? 3 : 2500);
            size = STENO_MIN(size, count - at);
            const size_t made =
                steno_nemo_mel_push(*state, &stream, samples + at, size, 2, other + frames * BANDS);
            assert_true(made <= size / STENO_MEL_HOP + 1);
            frames += made;
        }
        frames += steno_nemo_mel_finish(*state, &stream, other + frames * BANDS);
        assert_int_equal(frames, count / STENO_MEL_HOP);
        assert_memory_equal(other, whole, frames * BANDS * sizeof(float));
    }
}

static void compute_normalised(const steno_nemo_mel *mel, size_t frames, float *out)
{
    steno_nemo_mel_compute(mel, samples, frames * STENO_MEL_HOP, 1, out);
    steno_nemo_mel_normalise(mel, out, frames, false);
}

static void digital_silence_leaves_the_sound_as_it_was(void **state)
{
    enum { HEARD = 42 }; /* frames that reach the sound */
    make_signal((size_t)40 * STENO_MEL_HOP + 100);
    compute_normalised(*state, HEARD, whole);
    compute_normalised(*state, FRAMES, other);
    assert_memory_equal(other, whole, sizeof(float[HEARD][BANDS]));
    for (size_t band = 0; band < BANDS; band++) {
        double sum = 0, squares = 0;
        for (size_t frame = 0; frame < HEARD; frame++) {
            sum += other[frame * BANDS + band];
            squares += pow(other[frame * BANDS + band], 2);
        }
        assert_float_equal(sum, 0, 1e-3);
        assert_float_equal(squares / (HEARD - 1), 1, 1e-3);
        assert_true(other[VALUES - BANDS + band] < 0);
    }
}

static void silence_alone_and_one_frame_become_zeros(void **state)
{
    make_signal(0);
    compute_normalised(*state, FRAMES, whole);
    make_signal(SAMPLES);
    compute_normalised(*state, 1, whole);
    for (size_t i = 0; i < VALUES; i++)
        assert_true(whole[i] == 0);
}

static void the_loudest_samples_give_finite_frames(void **state)
{
    make_signal(SAMPLES);
    for (size_t i = 0; i < SAMPLES / 2; i++)
        samples[i] = i % 2 ? FLT_MAX : -FLT_MAX;
    steno_nemo_mel_compute(*state, samples, SAMPLES, 30, whole);
    compute_normalised(*state, FRAMES, other);
    for (size_t i = 0; i < VALUES; i++)
        assert_true(isfinite(whole[i]) && isfinite(other[i]));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_first_and_last_frames_see_zeros_outside),
        cmocka_unit_test(pieces_give_the_frames_of_the_whole),
        cmocka_unit_test(digital_silence_leaves_the_sound_as_it_was),
        cmocka_unit_test(silence_alone_and_one_frame_become_zeros),
        cmocka_unit_test(the_loudest_samples_give_finite_frames),
    };
    return cmocka_run_group_tests(tests, open_mel, close_mel);
}
