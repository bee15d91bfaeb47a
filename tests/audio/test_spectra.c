/* The FFT, the filter bank and the mel front end, against their definitions in double precision. */
#include "audio/filter_bank.h"
#include "audio/logarithm.h"
#include "audio/mel.h"
#include "base/compiler.h"
#include "base/random.h"
#include "support/support.h"

#include <float.h>
#include <math.h>

static void direct_power(const double *frame, int size, double *power)
{
    double cosine[STENO_FFT_MAX_SIZE], sine[STENO_FFT_MAX_SIZE];
    for (int i = 0; i < size; i++) {
        cosine[i] = cos(2 * STENO_PI * i / size);
        sine[i] = sin(2 * STENO_PI * i / size);
    }
    for (int bin = 0; bin <= size / 2; bin++) {
        double re = 0, im = 0;
        for (int i = 0; i < size; i++) {
            re += frame[i] * cosine[bin * i % size];
            im += frame[i] * sine[bin * i % size];
        }
        power[bin] = re * re + im * im;
    }
}

static void the_fft_is_the_dft(void **state)
{
    (void)state;
    static const int sizes[] = {2, 4, 8, 10, 20, 256, 400, 500, 512};
    steno_random random = {.seed = 1};
    steno_fft fft;
    for (size_t s = 0; s < STENO_COUNT(sizes); s++) {
        const int size = sizes[s];
        double frames[STENO_FFT_LANES][STENO_FFT_MAX_SIZE], expected[STENO_FFT_MAX_SIZE];
        steno_lanes samples[STENO_FFT_MAX_SIZE], power[STENO_FFT_MAX_SIZE];
        for (int lane = 0; lane < STENO_FFT_LANES; lane++)
            for (int i = 0; i < size; i++)
                frames[lane][i] = samples[i].lane[lane] = steno_random_float(&random, -1, 1);
        assert_true(steno_fft_init(&fft, size));
        steno_fft_power(&fft, samples, power);
        for (int lane = 0; lane < STENO_FFT_LANES; lane++) {
            direct_power(frames[lane], size, expected);
            for (int bin = 0; bin <= size / 2; bin++) /* magnitudes are near the root of the size */
                assert_true(fabs(sqrtf(power[bin].lane[lane]) - sqrt(expected[bin])) < 1e-6 * sqrt(size));
        }
    }
    assert_false(steno_fft_init(&fft, 0) || steno_fft_init(&fft, 25) || steno_fft_init(&fft, 480) ||
                 steno_fft_init(&fft, 1024));
}

/* The figures are from the tables that Whisper ships. */
static void the_filters_are_whispers(void **state)
{
    (void)state;
    static const struct {
        int bands, weights;
        float first;
    } cases[] = {{80, 391, 0.024862595F}, {128, 394, 0.012373987F}};
    steno_fft fft;
    assert_true(steno_fft_init(&fft, 400));
    for (size_t c = 0; c < STENO_COUNT(cases); c++) {
        steno_filter_bank bank;
        assert_true(steno_filter_bank_init(&bank, &fft, cases[c].bands));
        assert_int_equal(bank.first_bin[0], 1);
        assert_true(fabsf(bank.weights[0] - cases[c].first) < 3e-9F);
        int weights = 0;
        for (size_t i = 0; i < STENO_COUNT(bank.weights); i++)
            weights += bank.weights[i] > 1e-12F;
        assert_int_equal(weights, cases[c].weights);
    }
    steno_mel *mel;
    assert_fails(steno_mel_open(&mel, 0, &error), STENO_ERROR_UNSUPPORTED, "mel bands");
    assert_fails(steno_mel_open(&mel, 257, &error), STENO_ERROR_UNSUPPORTED, "mel bands");
}

static void logarithms_are_near_libms_wherever_they_stand(void **state)
{
    (void)state;
    enum { COUNT = 20001 };
    static float numbers[COUNT] = {FLT_MIN, FLT_MAX, 1, 1 + FLT_EPSILON, 1 - FLT_EPSILON}, logarithms[COUNT];
    steno_random random = {.seed = 1};
    for (int i = 5; i < COUNT; i++)
        numbers[i] = expf(steno_random_float(&random, -1, 1) * (i % 2 ? 1.0F : 87.0F));
    for (int i = 0; i < COUNT; i++)
        logarithms[i] = numbers[i];
    steno_take_logarithms(logarithms, COUNT);
    for (int i = 0; i < COUNT; i++) {
        const double exact = log((double)numbers[i]);
        assert_true(fabs(logarithms[i] - exact) <= 2e-7 * fabs(exact));
        steno_take_logarithms(&numbers[i], 1); /* alone, it is not in a vector */
        assert_true(numbers[i] == logarithms[i]);
    }
}

enum { FRAMES = 27, SIGNAL = 5000 };

static double band_power(const double *power, int band, int bands)
{
    double edges[3], sum = 0;
    for (int i = 0; i < 3; i++) {
        const double mel = (15 + 27 * log(8) / log(6.4)) * (band + i) / (bands + 1);
        edges[i] = mel < 15 ? mel * 200 / 3 : 1000 * exp((mel - 15) * log(6.4) / 27);
    }
    for (int bin = 0; bin <= 200; bin++) {
        const double rising = (40 * bin - edges[0]) / (edges[1] - edges[0]),
                     falling = (edges[2] - 40 * bin) / (edges[2] - edges[1]);
        sum += power[bin] * fmax(0, fmin(rising, falling)) * 2 / (edges[2] - edges[0]);
    }
    return sum;
}

static void direct_mel(steno_clip clip, double gain, int bands, double *out)
{
    const float *signal = clip.samples - clip.before;
    double loudest = -10;
    for (int t = 0; t < FRAMES; t++) {
        double frame[400], power[201];
        for (int i = 0; i < 400; i++) {
            const size_t at = (size_t)fabs((double)clip.before + 160 * t - 200 + i);
            const double sample = at < clip.before + clip.count + clip.after ? signal[at] : 0;
            frame[i] = gain * sample * (0.5 - 0.5 * cos(2 * STENO_PI * i / 400));
        }
        direct_power(frame, 400, power);
        for (int band = 0; band < bands; band++) {
            out[t * bands + band] = log10(fmax(band_power(power, band, bands), 1e-10));
            loudest = fmax(loudest, out[t * bands + band]);
        }
    }
    for (int i = 0; i < FRAMES * bands; i++)
        out[i] = (fmax(out[i], loudest - 8) + 4) / 4;
}

static void mel_frames_follow_the_definition(void **state)
{
    (void)state;
    static float signal[SIGNAL], frames[FRAMES * 128];
    static double expected[FRAMES * 128];
    steno_random random = {.seed = 1};
    for (int i = 0; i < SIGNAL; i++) /* a chirp in noise, which falls through the floor half-way */
        signal[i] = (0.5F * sinf(1e-4F * (float)(i * i)) + steno_random_float(&random, -0.1F, 0.1F)) *
                    (i < 3000 ? 1 : 1e-4F);
    const struct {
        steno_clip clip;
        float gain;
        int bands;
    } cases[] = {
        {{signal, SIGNAL, 0, 0}, 1, 80},      {{signal + 300, 4000, 300, 700}, 4, 128},
        {{signal + 50, 1000, 50, 30}, 1, 80}, {{signal, 1241, 0, 0}, 0.5F, 128},
        {{signal, 90, 0, 0}, 1, 80},          {{signal, 0, 0, 0}, 1, 80},
    };
    for (size_t c = 0; c < STENO_COUNT(cases); c++) {
        steno_mel *mel;
        assert_ok(steno_mel_open(&mel, cases[c].bands, &error));
        steno_mel_compute(mel, cases[c].clip, cases[c].gain, FRAMES, frames);
        direct_mel(cases[c].clip, cases[c].gain, cases[c].bands, expected);
        for (int i = 0; i < FRAMES * cases[c].bands; i++)
            assert_true(fabs(frames[i] - expected[i]) < 1e-4);
        steno_mel_close(mel);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_fft_is_the_dft),
        cmocka_unit_test(the_filters_are_whispers),
        cmocka_unit_test(logarithms_are_near_libms_wherever_they_stand),
        cmocka_unit_test(mel_frames_follow_the_definition),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
