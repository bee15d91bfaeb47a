#include "media/timeline.h"

#include "support/support.h"

#include <math.h>

enum { RATE = 1000, FRAME = 20 };

static const media_decoder decoder = {.sample_rate = RATE, .longest_gap = INFINITY};

static media_placement place(media_timeline *timeline, double time)
{
    static const float samples[FRAME];
    return media_timeline_place(timeline, &(media_frame){.samples = samples, .count = FRAME, .time = time});
}

static void jitter_cuts_nothing(void **state)
{
    (void)state;
    media_timeline timeline = {.decoder = &decoder};
    for (int i = 0; i < 1000; i++)
        assert_int_equal(place(&timeline, i % 7 == 6 ? NAN : 0.5 + 0.02 * i + 0.08 * sin(i)).start,
                         500 + FRAME * i);
}

static void a_drifting_clock_is_followed(void **state)
{
    (void)state;
    for (int sign = -1; sign <= 1; sign += 2) {
        media_timeline timeline = {.decoder = &decoder};
        for (int i = 0; i < 100000; i++) {
            const double time = 0.02 * i * (1 + sign * 0.001);
            assert_true(fabs((double)place(&timeline, time).start / RATE - time) < 0.102);
        }
    }
}

static void timestamps_that_are_far_too_slow_take_little_away(void **state)
{
    (void)state;
    media_timeline timeline = {.decoder = &decoder};
    for (int i = 0; i < 10000; i++)
        place(&timeline, 0.01 * i);
    assert_true(timeline.end >= 9900 * FRAME);
}

static void a_clock_that_restarts_loses_nothing(void **state)
{
    (void)state;
    media_timeline timeline = {.decoder = &decoder};
    for (int i = 0; i < 1000; i++)
        assert_int_equal(place(&timeline, 0.02 * (i % 100)).start, FRAME * i);
    assert_int_equal(place(&timeline, 7).start, 25000);
}

static void silence_is_rationed(void **state)
{
    (void)state;
    media_timeline timeline = {.decoder = &decoder};
    for (int hour = 0; hour < 1000; hour++)
        assert_int_equal(place(&timeline, 3600.0 * hour).is_gap_refused, hour > 3);
    assert_true(place(&timeline, 1e300).is_gap_refused);
    assert_int_equal(timeline.end, 3 * 3600 * RATE + 998 * FRAME);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(jitter_cuts_nothing),
        cmocka_unit_test(a_drifting_clock_is_followed),
        cmocka_unit_test(timestamps_that_are_far_too_slow_take_little_away),
        cmocka_unit_test(a_clock_that_restarts_loses_nothing),
        cmocka_unit_test(silence_is_rationed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
