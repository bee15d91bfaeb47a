#include "base/compiler.h"
#include "base/random.h"
#include "formats/tensor.h"
#include "support/support.h"

#include <math.h>
#include <string.h>

static void decode(steno_dtype type, const void *bytes, size_t first, size_t count, float *values)
{
    const steno_tensor tensor = {
        .type = type, .rank = 1, .shape = {(int64_t)(first + count), 1, 1, 1}, .data = bytes};
    steno_tensor_read(&tensor, first, count, values);
}

/* The values and checksums are those of ggml's reference dequantiser. */
static void blocks_decode_as_ggml_does(void **state)
{
    (void)state;
    static const struct {
        steno_dtype type;
        int scale_at, offset_at;
        float values[4];
        double checksum;
    } cases[] = {
        {STENO_Q4_0, 0, 0, {-3.5F, 0.5F, 1.5F, -1}, 26.5},
        {STENO_Q4_1, 0, 2, {7.75F, 1.75F, 3.75F, 5.25F}, 2239},
        {STENO_Q5_0, 0, 0, {2.5F, -5.5F, 3, -7}, 333.5},
        {STENO_Q5_1, 0, 2, {9.75F, 15.75F, 4.25F, 6.75F}, 4598},
        {STENO_Q8_0, 0, 0, {56.5F, -35.5F, -43.5F, -52.5F}, -3264},
        {STENO_Q2_K, 80, 82, {16.5F, 1.75F, 5.5F, -1.25F}, 162042},
        {STENO_Q3_K, 108, 0, {40.5F, -3.5F, 2.5F, 0}, 15532},
        {STENO_Q4_K, 0, 2, {69.75F, 225.75F, 2.75F, 175.25F}, 4243744},
        {STENO_Q5_K, 0, 2, {189.75F, 786.75F, 2.75F, 146.25F}, 8818544},
        {STENO_Q6_K, 208, 0, {-715.5F, 31.5F, 269.5F, 1287}, -1289552},
    };
    static const int probes[2][4] = {{0, 1, 17, 31}, {0, 49, 150, 255}};
    for (size_t c = 0; c < STENO_COUNT(cases); c++) {
        const steno_dtype_info *info = steno_dtype_describe((int)cases[c].type);
        uint8_t bytes[512] = {0}, *block = bytes + 1 + info->block_bytes; /* the second, at an odd address */
        for (int k = 0; k < info->block_bytes; k++)
            block[k] = (uint8_t)(7 * k * k + 37 * k + 11);
        memcpy(block + cases[c].scale_at, &(uint16_t){0x3800}, 2);
        if (cases[c].offset_at)
            memcpy(block + cases[c].offset_at, &(uint16_t){0x3400}, 2);
        const size_t count = (size_t)info->block_elements;
        float second[256], both[512];
        decode(cases[c].type, bytes + 1, count, count, second);
        decode(cases[c].type, bytes + 1, 0, 2 * count, both);
        assert_memory_equal(both + count, second, count * sizeof(float));
        double checksum = 0;
        for (size_t i = 0; i < count; i++)
            checksum += (double)(i + 1) * second[i];
        assert_true(checksum == cases[c].checksum);
        for (int i = 0; i < 4; i++)
            assert_true(second[probes[count == 256][i]] == cases[c].values[i]);
    }
}

static void plain_numbers_decode(void **state)
{
    (void)state;
    float values[3];
    decode(STENO_F16, (uint16_t[]){0, 0xC100, 0x0001, 0x7BFF}, 1, 3, values);
    assert_true(values[0] == -2.5F && values[1] == 0x1p-24F && values[2] == 65504);
    decode(STENO_BF16, (uint16_t[]){0, 0xC020}, 1, 1, values);
    assert_true(values[0] == -2.5F);
    decode(STENO_I32, (int32_t[]){0, -7}, 1, 1, values);
    assert_true(values[0] == -7);
    decode(STENO_I64, (int64_t[]){0, -(INT64_C(1) << 40)}, 1, 1, values);
    assert_true(values[0] == -0x1p40F);
    assert_null(steno_dtype_describe(-1));
    assert_null(steno_dtype_describe(4));
    assert_null(steno_dtype_describe(31));
}

static void q8_0_rounds_halves_away_from_zero(void **state)
{
    (void)state;
    const float values[32] = {-127, 0.5F, -0.5F, 2.5F, 0x1.FFFFFEp-2F, 126.5F};
    uint8_t block[34];
    steno_dtype_encode(STENO_Q8_0, values, 32, block);
    assert_memory_equal(block, ((int8_t[34]){0x00, 0x3C, -127, 1, -1, 3, 0, 127}), sizeof block);
}

static void q8_0_keeps_zeros_and_hides_no_overflow(void **state)
{
    (void)state;
    const float oddities[] = {0, 1e-44F, NAN, INFINITY, 1e30F};
    for (size_t i = 0; i < STENO_COUNT(oddities); i++) {
        float values[32] = {oddities[i]};
        uint8_t block[34];
        steno_dtype_encode(STENO_Q8_0, values, 32, block);
        decode(STENO_Q8_0, block, 0, 32, values);
        assert_true(i < 2 ? values[0] == 0 : !isfinite(values[0]));
    }
}

static void encoding_loses_only_its_rounding(void **state)
{
    (void)state;
    enum { COUNT = 1024 };
    steno_random random = {.seed = 1};
    float values[COUNT], back[COUNT];
    uint8_t bytes[sizeof values];
    for (int i = 0; i < COUNT; i++)
        values[i] = steno_random_float(&random, -1, 1);
    const steno_dtype types[] = {STENO_F32, STENO_F16, STENO_Q8_0};
    const float half_steps[] = {0, 0x1p-12F, 0.5F / 127 + 0x1p-11F}; /* q8_0's scale is rounded too */
    for (size_t t = 0; t < STENO_COUNT(types); t++) {
        steno_dtype_encode(types[t], values, COUNT, bytes);
        decode(types[t], bytes, 0, COUNT, back);
        for (int i = 0; i < COUNT; i++)
            assert_true(fabsf(back[i] - values[i]) <= half_steps[t]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(blocks_decode_as_ggml_does),
        cmocka_unit_test(plain_numbers_decode),
        cmocka_unit_test(q8_0_rounds_halves_away_from_zero),
        cmocka_unit_test(q8_0_keeps_zeros_and_hides_no_overflow),
        cmocka_unit_test(encoding_loses_only_its_rounding),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
