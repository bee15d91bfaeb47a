#include "base/half.h"
#include "base/random.h"
#include "support/support.h"

#include <math.h>

enum { HALF_INFINITY = 0x7C00, HALF_SIGN = 0x8000 };

/* By the definition, for a positive half; infinity's bits give 2^16. */
static float half_value(int bits)
{
    const int exponent = bits >> 10, fraction = bits & 0x3FF;
    return exponent ? ldexpf((float)(1024 + fraction), exponent - 25) : ldexpf((float)fraction, -24);
}

static void every_finite_half_converts_exactly(void **state)
{
    (void)state;
    for (int bits = 0; bits < HALF_INFINITY; bits++) {
        const float value = half_value(bits);
        assert_int_equal(steno_float_bits(steno_f16_to_f32(bits)), steno_float_bits(value));
        assert_int_equal(steno_float_bits(steno_f16_to_f32(bits | HALF_SIGN)), steno_float_bits(-value));
        assert_int_equal(steno_f32_to_f16(value), bits);
        assert_int_equal(steno_f32_to_f16(-value), bits | HALF_SIGN);
    }
}

static void halves_round_to_nearest_and_ties_to_even(void **state)
{
    (void)state;
    for (int bits = 0; bits < HALF_INFINITY; bits++) {
        const float middle = (half_value(bits) + half_value(bits + 1)) / 2;
        assert_int_equal(steno_f32_to_f16(nextafterf(middle, 0)), bits);
        assert_int_equal(steno_f32_to_f16(middle), bits + bits % 2);
        assert_int_equal(steno_f32_to_f16(nextafterf(middle, INFINITY)), bits + 1);
    }
}

static void special_values_survive(void **state)
{
    (void)state;
    assert_int_equal(steno_f32_to_f16(1e30F), HALF_INFINITY);
    assert_true(steno_f16_to_f32(steno_f32_to_f16(-INFINITY)) == -INFINITY);
    assert_true(isnan(steno_f16_to_f32(steno_f32_to_f16(steno_bits_float(0x7F800001)))));
    assert_true(steno_bf16_to_f32(0xC0A0) == -5);
}

static void random_numbers_are_even_and_inside_their_bounds(void **state)
{
    (void)state;
    assert_true(steno_random_unit(0) > 0 && steno_random_unit(UINT32_MAX) < 1);
    steno_random random = {0};
    int counts[7] = {0};
    for (int i = 0; i < 70000; i++)
        counts[steno_random_int(&random, -3, 3) + 3]++;
    for (int i = 0; i < 7; i++)
        assert_in_range(counts[i], 9600, 10400); /* over four deviations */
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_finite_half_converts_exactly),
        cmocka_unit_test(halves_round_to_nearest_and_ties_to_even),
        cmocka_unit_test(special_values_survive),
        cmocka_unit_test(random_numbers_are_even_and_inside_their_bounds),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
