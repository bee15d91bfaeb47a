/* Cases for the convolution over time and for subsampling. */
#include "compute/conformance_rig.h"

enum { POOL = 23 }; /* rows or lines that there are to read */

/* Mostly windows that slide round a ring, as a model's do, with some taps on padding and some anywhere. */
static const steno_buffer *draw_sources(test_rig *rig, int rows, int taps, int step)
{
    int32_t *sources = rig_allocate(rig, (size_t)rows * (size_t)taps, sizeof *sources);
    for (int i = 0; i < rows * taps; i++) {
        const int choice = steno_random_int(&rig->random, 0, 9);
        sources[i] = choice == 0   ? STENO_NO_SOURCE
                     : choice == 1 ? steno_random_int(&rig->random, 0, POOL - 1)
                                   : (i / taps * step + i % taps) % POOL;
    }
    return rig_table(rig, sources, (size_t)rows * (size_t)taps * sizeof *sources, STENO_BUFFER_INPUT);
}

static void check_convolve(test_rig *rig, int channels, int taps, bool normed)
{
    enum { ROWS = 37 };
    steno_plan plan = {.limits = {{ROWS}}};
    const steno_view in = rig_view(rig, rig->cache_type, POOL, 2 * channels);
    steno_plan_convolve(&plan, 0,
                        (steno_convolve_op){.in = in,
                                            .taps = taps,
                                            .sources = draw_sources(rig, ROWS, taps, 1),
                                            .filter = rig_vector(rig, (taps + 1) * channels, 0, 0.5),
                                            .norm = normed ? rig_norm(rig, channels) : (steno_norm){0},
                                            .out = rig_view(rig, rig->activation_type, ROWS, channels)});
    rig_check_counts(rig, &plan, in.buffer);
}

static void depthwise_convolve(void **state)
{
    test_rig *rig = rig_begin(state);
    check_convolve(rig, 136, 9, false);
    check_convolve(rig, 24, STENO_MAX_TAPS, false);
}

static void depthwise_convolve_with_norm(void **state)
{
    test_rig *rig = rig_begin(state);
    check_convolve(rig, 136, 9, true);
    check_convolve(rig, 1048, 2, true);
}

/* `mels` is 0 for an image that is stored. */
static void check_subsample(test_rig *rig, int mels, int in_bins, int bins, int padding)
{
    enum { LINES = 5, CHANNELS = 48 };
    steno_plan plan = {.limits = {{LINES * bins}}};
    steno_plan_subsample(
        &plan, 0,
        (steno_subsample_op){.in = mels ? rig_view(rig, STENO_F32, POOL + 2, mels)
                                        : rig_view(rig, rig->activation_type, POOL * in_bins, CHANNELS),
                             .in_bins = in_bins,
                             .bins = bins,
                             .padding = padding,
                             .sources = draw_sources(rig, LINES, STENO_SUBSAMPLE_TAPS, 2),
                             .expansion = mels ? rig_vector(rig, 10 * CHANNELS, 0, 0.5) : NULL,
                             .filter = rig_vector(rig, 10 * CHANNELS, 0, 0.5),
                             .out = rig_view(rig, rig->activation_type, LINES * bins, CHANNELS)});
    const rig_program program = rig_prepare(rig, &plan);
    rig_check(rig, program, (steno_counts){{2 * bins}});
    rig_check(rig, program, (steno_counts){{LINES * bins}});
}

static void depthwise_subsample(void **state)
{
    test_rig *rig = rig_begin(state);
    check_subsample(rig, 0, 20, 10, 1);
    check_subsample(rig, 0, 33, 17, 2);
    check_subsample(rig, 0, 1, 1, 1);
}

static void depthwise_subsample_with_expansion(void **state)
{
    test_rig *rig = rig_begin(state);
    check_subsample(rig, 24, 12, 6, 1);
    check_subsample(rig, 96, 49, 25, 2);
}

static const struct CMUnitTest tests[] = {
    cmocka_unit_test(depthwise_convolve),
    cmocka_unit_test(depthwise_convolve_with_norm),
    cmocka_unit_test(depthwise_subsample),
    cmocka_unit_test(depthwise_subsample_with_expansion),
};

const conformance_cases conformance_depthwise_cases = {tests, STENO_COUNT(tests)};
