#include "formats/gguf_writer.h"
#include "formats/samples.h"

#include <math.h>

#define LONGEST_NAME "012345678901234567890123456789012345678901234567890123456789012"

static steno_gguf_entry entry(const char *name, const float *values, int64_t rows, int64_t columns,
                              steno_dtype type)
{
    return (steno_gguf_entry){{name, STENO_F32, 2, {rows, columns, 1, 1}, (const uint8_t *)values}, type};
}

static void expect_same_bytes(const char *path, const char *other_path)
{
    steno_mapping a, b;
    assert_ok(steno_mapping_open(&a, path, &error));
    assert_ok(steno_mapping_open(&b, other_path, &error));
    assert_int_equal(a.size, b.size);
    assert_memory_equal(a.bytes, b.bytes, a.size);
    steno_mapping_close(&a);
    steno_mapping_close(&b);
}

static void what_is_written_is_read_back(void **state)
{
    (void)state;
    enum { LONG = 70 * 1024 }; /* more than one chunk */
    static float ramp[LONG];
    for (int i = 0; i < LONG; i++)
        ramp[i] = (float)i;
    const steno_gguf_entry entries[] = {
        entry(LONGEST_NAME, ramp + 1, 1, 3, STENO_F16),
        entry("long", ramp, 70, 1024, STENO_F32),
        entry("quantised", ramp + 96, 1, 32, STENO_Q8_0), /* up to 127, so its scale is 1 */
        entry("rounded", ramp, 70, 1024, STENO_Q8_0),
    };
    steno_vocabulary vocabulary = {0};
    assert_true(steno_vocabulary_add(&vocabulary, "\0\xE8", 2) && steno_vocabulary_add(&vocabulary, "", 0));
    json_t *keys =
        json_loads("{\"s\": \"é\", \"b\": false, \"i\": -1, \"big\": 5000000000, \"r\": 0.1, \"none\": [],"
                   "\"wide\": [1, 5000000000], \"mixed\": [1, 0.5], \"words\": [\"a\", \"\"], "
                   "\"general.alignment\": 64}",
                   0, NULL);
    const char *path = support_temporary_path("first.gguf"), *copy_path = support_temporary_path("copy.gguf");
    const steno_gguf_contents contents = {"test", keys, &vocabulary, entries, STENO_COUNT(entries),
                                          NULL,   NULL, NULL};
    assert_ok(steno_gguf_write(path, &contents, &error));

    steno_checkpoint read;
    assert_ok(steno_checkpoint_open(&read, path, &error));
    expect_keys(
        &read, "{\"general.architecture\": \"test\", \"steno.layout_version\": 1, \"s\": \"é\", \"b\": false,"
               "\"i\": -1, \"big\": 5000000000, \"r\": 0.1, \"none\": [], \"wide\": [1, 5000000000],"
               "\"mixed\": [1.0, 0.5], \"words\": [\"a\", \"\"]}");
    assert_int_equal(read.vocabulary.ends.count, 2);
    expect_token(&read, 0, "\0\xE8", 2);
    assert_int_equal(expect_ramp(&read, LONGEST_NAME, 1, 3)->type, STENO_F16);
    assert_int_equal(expect_ramp(&read, "long", 0, LONG)->shape[0], 70);
    assert_int_equal(expect_ramp(&read, "quantised", 96, 32)->type, STENO_Q8_0);
    float last[32];
    steno_tensor_read(steno_checkpoint_find(&read, "rounded"), LONG - 32, 32, last);
    assert_true(fabsf(last[31] - ramp[LONG - 1]) <= ramp[LONG - 1] * 0x1p-11F);

    /* Converting it again changes nothing. */
    steno_gguf_entry same[STENO_COUNT(entries)];
    for (size_t i = 0; i < STENO_COUNT(same); i++)
        same[i] = (steno_gguf_entry){read.tensors.items[i], read.tensors.items[i].type};
    const steno_gguf_contents again = {
        read.architecture, read.keys, &read.vocabulary, same, STENO_COUNT(same), &read, NULL, NULL};
    assert_ok(steno_gguf_write(copy_path, &again, &error));
    expect_same_bytes(path, copy_path);
    steno_checkpoint_close(&read);
    steno_vocabulary_free(&vocabulary);
    json_decref(keys);
}

static void expect_unwritten(const steno_gguf_contents *contents, steno_status status, const char *words)
{
    const char *folder = support_temporary_path("unwritten");
    assert_ok(steno_folder_create(folder, &error));
    assert_fails(steno_gguf_write(support_temporary_path("unwritten/a.gguf"), contents, &error), status,
                 words);
    assert_ok(steno_path_remove(folder, &error)); /* which works only if it is empty */
}

static void tensors_that_cannot_be_stored_leave_no_file(void **state)
{
    (void)state;
    static const struct {
        const char *name;
        float value;
        int columns;
        steno_dtype type;
        steno_status status;
        const char *words;
    } cases[] = {
        {"w", 65520, 32, STENO_F16, STENO_ERROR_UNSUPPORTED, "'w' has values too large for f16"},
        {"w", -1e7F, 32, STENO_Q8_0, STENO_ERROR_UNSUPPORTED, "'w' has values too large for q8_0"},
        {"w", NAN, 32, STENO_Q8_0, STENO_ERROR_FORMAT, "not finite"},
        {"w", INFINITY, 32, STENO_F32, STENO_ERROR_FORMAT, "not finite"},
        {"w", 1, 16, STENO_Q8_0, STENO_ERROR_ARGUMENT, "cannot be stored as q8_0"},
        {"w", 1, 32, STENO_Q4_0, STENO_ERROR_ARGUMENT, "cannot be stored as q4_0"},
        {"first", 1, 32, STENO_F32, STENO_ERROR_ARGUMENT, "two tensors are named 'first'"},
        {LONGEST_NAME "3", 1, 32, STENO_F32, STENO_ERROR_ARGUMENT, "longer than"},
    };
    for (size_t i = 0; i < STENO_COUNT(cases); i++) {
        const float values[32] = {[5] = cases[i].value};
        const steno_gguf_entry entries[] = {
            entry("first", values, 1, 1, STENO_F32),
            entry(cases[i].name, values, 32 / cases[i].columns, cases[i].columns, cases[i].type)};
        const steno_gguf_contents contents = {.architecture = "test", .entries = entries, .entry_count = 2};
        expect_unwritten(&contents, cases[i].status, cases[i].words);
    }
}

static void keys_that_cannot_be_stored_leave_no_file(void **state)
{
    (void)state;
    static const char *const cases[] = {"{\"k\": null}", "{\"k\": {}}", "{\"k\": [[1]]}",
                                        "{\"k\": [1, \"a\"]}", "{\"\": 1}"};
    for (size_t i = 0; i < STENO_COUNT(cases); i++) {
        json_t *keys = json_loads(cases[i], 0, NULL);
        const steno_gguf_contents contents = {.architecture = "test", .keys = keys};
        expect_unwritten(&contents, STENO_ERROR_ARGUMENT, "cannot hold the key");
        json_decref(keys);
    }
}

static bool cancel_at_second_call(void *calls)
{
    return ++*(int *)calls == 2;
}

static void cancelling_leaves_no_file(void **state)
{
    (void)state;
    int calls = 0;
    const float value = 1;
    const steno_gguf_entry entries[] = {entry("a", &value, 1, 1, STENO_F32),
                                        entry("b", &value, 1, 1, STENO_F32)};
    const steno_gguf_contents contents = {.architecture = "test",
                                          .entries = entries,
                                          .entry_count = 2,
                                          .is_cancelled = cancel_at_second_call,
                                          .cancel_user = &calls};
    expect_unwritten(&contents, STENO_ERROR_CANCELLED, "cancelled");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(what_is_written_is_read_back),
        cmocka_unit_test(tensors_that_cannot_be_stored_leave_no_file),
        cmocka_unit_test(keys_that_cannot_be_stored_leave_no_file),
        cmocka_unit_test(cancelling_leaves_no_file),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
