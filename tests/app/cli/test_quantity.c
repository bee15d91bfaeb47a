#include "base/compiler.h"
#include "cli/quantity.h"
#include "support/support.h"

static void times_are_seconds_or_clock_readings(void **state)
{
    (void)state;
    static const struct {
        const char *text;
        double seconds;
    } cases[] = {
        {"0", 0},     {"90", 90},        {".5", 0.5},           {"1.25", 1.25},
        {"1:30", 90}, {"90:00", 5400.0}, {"1:02:03.5", 3723.5}, {"00:00:07", 7},
    };
    for (size_t i = 0; i < STENO_COUNT(cases); i++) {
        double seconds;
        assert_true(quantity_parse_time(cases[i].text, &seconds));
        assert_true(seconds == cases[i].seconds);
    }
}

static void anything_else_is_not_a_time(void **state)
{
    (void)state;
    static const char *const texts[] = {
        "",    ".",   "-1",    "+1",  " 1", "1 ",  "1s",   "1e3",    "0x10",  "inf",        "nan",
        "1,5", "1..", "1.2.3", ":30", "1:", "1:5", "1:60", "1.5:00", "1::00", "1:00:00:00", "1:00:5",
    };
    for (size_t i = 0; i < STENO_COUNT(texts); i++) {
        double seconds;
        if (quantity_parse_time(texts[i], &seconds))
            fail_msg("'%s' was taken for %g s", texts[i], seconds);
    }
}

static void sizes_need_a_unit(void **state)
{
    (void)state;
    uint64_t bytes;
    static const char *const same[] = {"1536M", "1536mb", "1.5G", "1.5GiB", "1572864k"};
    for (size_t i = 0; i < STENO_COUNT(same); i++) {
        assert_true(quantity_parse_size(same[i], &bytes));
        assert_int_equal(bytes, 1536u << 20);
    }
    static const char *const wrong[] = {"", "512", "512B", "G", "0G", "-1G", "1 G", "1GG", "1X", "99999999T"};
    for (size_t i = 0; i < STENO_COUNT(wrong); i++)
        assert_false(quantity_parse_size(wrong[i], &bytes));
}

static void rounding_carries_into_the_next_unit(void **state)
{
    (void)state;
    assert_string_equal(quantity_time(7.4).text, "0:07");
    assert_string_equal(quantity_time(59.6).text, "1:00");
    assert_string_equal(quantity_time(3599.6).text, "1:00:00");
    assert_string_equal(quantity_size(0).text, "0 B");
    assert_string_equal(quantity_size(151061672).text, "151 MB");
    assert_string_equal(quantity_size(999999999).text, "1.0 GB");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(times_are_seconds_or_clock_readings),
        cmocka_unit_test(anything_else_is_not_a_time),
        cmocka_unit_test(sizes_need_a_unit),
        cmocka_unit_test(rounding_carries_into_the_next_unit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
