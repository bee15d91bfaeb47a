#include "formats/gguf.h"
#include "formats/samples.h"

static void put_string(steno_string *file, const char *text)
{
    put_u64(file, strlen(text));
    put_text(file, text);
}

/* A value of a fixed size, from the low bytes of `bits`. */
static void put_key(steno_string *file, const char *name, uint32_t type, uint64_t bits, size_t size)
{
    put_string(file, name);
    put_u32(file, type);
    steno_string_append(file, &bits, size);
}

static void put_array(steno_string *file, const char *name, uint32_t type, uint64_t count)
{
    put_key(file, name, STENO_GGUF_ARRAY, type, 4);
    put_u64(file, count);
}

/* Up to and with the architecture, which `keys` does not count. */
static steno_string start(uint32_t version, uint64_t tensors, uint64_t keys)
{
    steno_string file = {0};
    put_text(&file, "GGUF");
    put_u32(&file, version);
    put_u64(&file, tensors);
    put_u64(&file, keys + 1);
    put_key(&file, "general.architecture", STENO_GGUF_STRING, 0, 0);
    put_string(&file, "test");
    return file;
}

typedef struct record {
    const char *name;
    uint32_t rank;
    uint64_t sizes[5];
    uint32_t type;
    uint64_t offset;
} record;

static void put_record(steno_string *file, record tensor)
{
    put_string(file, tensor.name);
    put_u32(file, tensor.rank);
    steno_string_append(file, tensor.sizes, tensor.rank * sizeof *tensor.sizes);
    put_u32(file, tensor.type);
    put_u64(file, tensor.offset);
}

static void pad(steno_string *file, size_t alignment)
{
    steno_string_append(file, (char[64]){0}, STENO_ROUND_UP(file->count, alignment) - file->count);
}

static steno_string full_file(void)
{
    steno_string file = start(2, 2, 17);
    put_key(&file, "general.alignment", STENO_GGUF_U32, 64, 4);
    put_key(&file, "u8", STENO_GGUF_U8, 255, 1);
    put_key(&file, "i8", STENO_GGUF_I8, 255, 1);
    put_key(&file, "u16", STENO_GGUF_U16, 65535, 2);
    put_key(&file, "i16", STENO_GGUF_I16, 65534, 2);
    put_key(&file, "u32", STENO_GGUF_U32, UINT32_MAX, 4);
    put_key(&file, "i32", STENO_GGUF_I32, UINT32_MAX - 2, 4);
    put_key(&file, "u64", STENO_GGUF_U64, UINT64_MAX, 8);
    put_key(&file, "i64", STENO_GGUF_I64, UINT64_MAX - 3, 8);
    put_key(&file, "f32", STENO_GGUF_F32, 0x3FC00000, 4);
    put_key(&file, "nan", STENO_GGUF_F32, 0x7FC00000, 4);
    put_key(&file, "f64", STENO_GGUF_F64, 0x4004000000000000, 8);
    put_key(&file, "bool\xFF", STENO_GGUF_BOOL, 1, 1);
    put_array(&file, "strings", STENO_GGUF_STRING, 2);
    put_string(&file, "");
    put_string(&file, "a\xE8\x81");
    put_array(&file, "empty", STENO_GGUF_F32, 0);
    put_array(&file, "steno.vocabulary.bytes", STENO_GGUF_U8, 3);
    put_text(&file, "a\xE8\x81");
    put_array(&file, "steno.vocabulary.lengths", STENO_GGUF_U32, 2);
    put_u64(&file, UINT64_C(2) << 32 | 1);
    put_record(&file, (record){"b", 2, {3, 2}, STENO_F32, 0});
    put_record(&file, (record){"a", 0, {0}, STENO_F32, 64});
    pad(&file, 64);
    put_ramp(&file, 1, 6);
    pad(&file, 64);
    put_ramp(&file, 7, 1);
    return file;
}

static void every_kind_of_value_is_read(void **state)
{
    (void)state;
    steno_string file = full_file();
    steno_checkpoint checkpoint;
    assert_ok(steno_checkpoint_open(&checkpoint, save(&file, "full.gguf"), &error));
    assert_string_equal(steno_format_name(checkpoint.format), "gguf");
    assert_string_equal(checkpoint.architecture, "test");
    expect_keys(
        &checkpoint,
        "{\"general.architecture\": \"test\", \"general.alignment\": 64, \"u8\": 255, \"i8\": -1,"
        "\"u16\": 65535, \"i16\": -2, \"u32\": 4294967295, \"i32\": -3, \"u64\": 18446744073709551615.0,"
        "\"i64\": -4, \"f32\": 1.5, \"nan\": null, \"f64\": 2.5, \"bool\\uFFFD\": true,"
        "\"strings\": [\"\", \"a\\uFFFD\"], \"empty\": []}");
    expect_token(&checkpoint, 0, "a", 1);
    expect_token(&checkpoint, 1, "\xE8\x81", 2);
    assert_int_equal(expect_ramp(&checkpoint, "b", 1, 6)->shape[0], 2);
    expect_ramp(&checkpoint, "a", 7, 1);
    steno_checkpoint_close(&checkpoint);
}

static void damage_is_survived(void **state)
{
    (void)state;
    steno_string file = full_file();
    expect_every_cut_refused(&file, support_temporary_path("cut.gguf"));
    expect_damage_survived(&file, steno_read_gguf);
    steno_string_free(&file);
}

static void refused(steno_string *file, steno_status status, const char *words)
{
    steno_string_append(file, (char[256]){0}, 256);
    expect_refusal(save(file, "faulty.gguf"), status, words);
}

static void faulty_headers_are_refused(void **state)
{
    (void)state;
    static const struct {
        uint32_t version;
        uint64_t tensors, keys;
        steno_status status;
        const char *words;
    } cases[] = {
        {0, 1, 0, STENO_ERROR_UNSUPPORTED, "version 0"},
        {1, 1, 0, STENO_ERROR_UNSUPPORTED, "version 1"},
        {4, 1, 0, STENO_ERROR_UNSUPPORTED, "version 4"},
        {3 << 24, 1, 0, STENO_ERROR_UNSUPPORTED, "big-endian"},
        {3, UINT64_MAX, 0, STENO_ERROR_FORMAT, "negative count"},
        {3, 1, UINT64_MAX - 1, STENO_ERROR_FORMAT, "negative count"},
        {3, 1, UINT64_MAX, STENO_ERROR_FORMAT, "no key 'general.architecture'"},
        {3, 0, 0, STENO_ERROR_FORMAT, "no tensors"},
    };
    for (size_t i = 0; i < STENO_COUNT(cases); i++) {
        steno_string file = start(cases[i].version, cases[i].tensors, cases[i].keys);
        refused(&file, cases[i].status, cases[i].words);
    }
}

static void faulty_keys_are_refused(void **state)
{
    (void)state;
    static const struct {
        const char *name;
        uint32_t type;
        uint64_t bits;
        const char *words;
    } cases[] = {
        {"", STENO_GGUF_U8, 0, "no name"},
        {"general.architecture", STENO_GGUF_STRING, 0, "comes twice"},
        {"k", 13, 0, "unknown type"},
        {"k", STENO_GGUF_ARRAY, STENO_GGUF_ARRAY, "unknown type"},
        {"k", STENO_GGUF_ARRAY, UINT64_C(1) << 63, "cut off"},
        {"k", STENO_GGUF_STRING, UINT64_MAX, "cut off"},
        {"general.alignment", STENO_GGUF_I32, 32, "wrong type"},
        {"general.alignment", STENO_GGUF_U32, 0, "power of two"},
        {"general.alignment", STENO_GGUF_U32, 48, "power of two"},
        {"steno.layout_version", STENO_GGUF_F32, 0, "wrong type"},
        {"steno.vocabulary.bytes", STENO_GGUF_STRING, 0, "wrong type"},
        {"steno.vocabulary.bytes", STENO_GGUF_ARRAY, UINT64_C(1) << 32, "do not add up"},
    };
    for (size_t i = 0; i < STENO_COUNT(cases); i++) {
        steno_string file = start(3, 1, 1);
        put_key(&file, cases[i].name, cases[i].type, cases[i].bits, 8);
        refused(&file, STENO_ERROR_FORMAT, cases[i].words);
    }
    steno_string file = start(3, 1, 1);
    put_key(&file, "steno.layout_version", STENO_GGUF_U32, 2, 4);
    refused(&file, STENO_ERROR_UNSUPPORTED, "a newer steno wrote it");
    file = start(3, 1, 1);
    put_array(&file, "k", STENO_GGUF_U8, 1 << 21);
    steno_string_format(&file, "%*s", 1 << 21, "");
    refused(&file, STENO_ERROR_UNSUPPORTED, "more than 2097152 values");
}

static void faulty_tensors_are_refused(void **state)
{
    (void)state;
    static const struct {
        record second;
        steno_status status;
        const char *words;
    } cases[] = {
        {{"a", 1, {1}, STENO_F32, 32}, STENO_ERROR_FORMAT, "two tensors are named 'a'"},
        {{"0123456789012345678901234567890123456789012345678901234567890123", 1, {1}, STENO_F32, 32},
         STENO_ERROR_FORMAT,
         "too long"},
        {{"b", 5, {1, 1, 1, 1, 1}, STENO_F32, 32}, STENO_ERROR_FORMAT, "more than 4 dimensions"},
        {{"b", 1, {UINT64_MAX}, STENO_F32, 32}, STENO_ERROR_FORMAT, "impossible shape"},
        {{"b", 3, {1U << 31, 1U << 31, 4}, STENO_F32, 32}, STENO_ERROR_FORMAT, "impossible shape"},
        {{"b", 2, {16, 2}, STENO_Q8_0, 32}, STENO_ERROR_FORMAT, "not whole q8_0 blocks"},
        {{"b", 1, {1}, STENO_F32, 0}, STENO_ERROR_FORMAT, "does not follow"},
        {{"b", 1, {1}, STENO_F32, 64}, STENO_ERROR_FORMAT, "does not follow"},
        {{"b", 1, {1000}, STENO_F32, 32}, STENO_ERROR_FORMAT, "cut off"},
        {{"b", 1, {32}, 20, 32}, STENO_ERROR_UNSUPPORTED, "type iq4_nl"},
        {{"b", 1, {32}, 4, 32}, STENO_ERROR_UNSUPPORTED, "type 4"},
    };
    for (size_t i = 0; i < STENO_COUNT(cases); i++) {
        steno_string file = start(3, 2, 0);
        put_record(&file, (record){"a", 1, {1}, STENO_F32, 0});
        put_record(&file, cases[i].second);
        refused(&file, cases[i].status, cases[i].words);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_kind_of_value_is_read), cmocka_unit_test(damage_is_survived),
        cmocka_unit_test(faulty_headers_are_refused),  cmocka_unit_test(faulty_keys_are_refused),
        cmocka_unit_test(faulty_tensors_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
