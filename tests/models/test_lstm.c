#include "base/compiler.h"
#include "base/random.h"
#include "models/lstm.h"
#include "support/support.h"

#include <math.h>

enum { SIZE = 131 }; /* leaves a remainder after any vector */

static double sigmoid(double x)
{
    return 1 / (1 + exp(-x));
}

static void check_step(steno_random *random, float range)
{
    float gates[4 * SIZE], cell[SIZE], hidden[SIZE];
    double expected_cell[SIZE], expected_hidden[SIZE];
    for (int i = 0; i < 4 * SIZE; i++)
        gates[i] = steno_random_float(random, -range, range);
    for (int i = 0; i < SIZE; i++) {
        cell[i] = steno_random_float(random, -100, 100) * steno_random_float(random, 0, 1) / (float)(i + 1);
        expected_cell[i] =
            sigmoid(gates[SIZE + i]) * cell[i] + sigmoid(gates[i]) * tanh((double)gates[2 * SIZE + i]);
        expected_hidden[i] = sigmoid(gates[3 * SIZE + i]) * tanh(expected_cell[i]);
    }
    steno_lstm_step(gates, cell, hidden, SIZE);
    for (int i = 0; i < SIZE; i++) {
        assert_true(fabs(cell[i] - expected_cell[i]) <= 1e-6 * (1 + fabs(expected_cell[i])));
        assert_true(fabs(hidden[i] - expected_hidden[i]) <= 1e-6);
        assert_int_not_equal(fpclassify(hidden[i]), FP_SUBNORMAL);
    }
}

static void a_step_agrees_with_double_precision(void **state)
{
    (void)state;
    static const float ranges[] = {1e-3F, 1, 10, 100, 1e30F};
    steno_random random = {.seed = 1};
    for (size_t i = 0; i < 100 * STENO_COUNT(ranges); i++)
        check_step(&random, ranges[i % STENO_COUNT(ranges)]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_step_agrees_with_double_precision)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
