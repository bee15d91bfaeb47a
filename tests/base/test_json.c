/* That the padding of `steno_json_parse` never shows. tests/faults tries it without memory. */
#include "base/json.h"
#include "support/support.h"

#include <string.h>

static steno_json_fault fault_of(const char *text)
{
    json_t *value;
    steno_json_fault fault;
    assert_int_equal(steno_json_parse(&value, text, strlen(text), 0, &fault), STENO_ERROR_FORMAT);
    assert_null(value);
    return fault;
}

static void values_are_those_of_jansson(void **state)
{
    (void)state;
    const char *const texts[] = {"7", " [] ", "\"a,\\\"b\"", "{\"a\": [1.5, null, {\"\": \"\\u00e9\"}]}\n"};
    for (size_t i = 0; i < sizeof texts / sizeof *texts; i++) {
        json_t *value, *expected = json_loads(texts[i], JSON_DECODE_ANY, NULL);
        steno_json_fault fault;
        assert_int_equal(steno_json_parse(&value, texts[i], strlen(texts[i]), 0, &fault), STENO_OK);
        assert_true(json_equal(value, expected));
        json_decref(value);
        json_decref(expected);
    }
}

static void faults_are_placed_within_the_text(void **state)
{
    (void)state;
    const steno_json_fault first = fault_of("{\"a\" 1}"), second = fault_of("{\n \"a\": ?}");
    assert_true(!first.is_cut && first.line == 1 && first.column == 6);
    assert_true(!second.is_cut && second.line == 2 && second.column == 7);
    assert_false(fault_of("{}, {}").is_cut);
    assert_false(fault_of("{} {}").is_cut);
    fault_of("1], [2");
    const char *const cut[] = {"", "{", "[1", "{\"a\": \"b", "{\"a\": tr"};
    for (size_t i = 0; i < sizeof cut / sizeof *cut; i++)
        assert_true(fault_of(cut[i]).is_cut);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(values_are_those_of_jansson),
        cmocka_unit_test(faults_are_placed_within_the_text),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
