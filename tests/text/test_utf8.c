#include "base/random.h"
#include "support/support.h"
#include "text/utf8.h"

#include <jansson.h>
#include <string.h>

#define BAD "\xEF\xBF\xBD"

/* The results are those of Python's `bytes.decode(errors="replace")`. */
static void each_broken_character_is_replaced_once(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"", ""},
        {"aé聘😀\xF4\x8F\xBF\xBF", "aé聘😀\xF4\x8F\xBF\xBF"},
        {"x\xE8\x81", "x" BAD},
        {"\xF0\x9F\x98x", BAD "x"},
        {"\x98\x98", BAD BAD},
        {"\xC0\xAF", BAD BAD},
        {"\xE0\x9F\x80", BAD BAD BAD},
        {"\xED\xA0\x80", BAD BAD BAD},
        {"\xF4\x90\x80\x80", BAD BAD BAD BAD},
        {"\xE8聘", BAD "聘"},
    };
    for (size_t i = 0; i < STENO_COUNT(cases); i++) {
        steno_string text = {0};
        steno_utf8_append_valid(&text, cases[i][0], strlen(cases[i][0]));
        assert_string_equal(text.items, cases[i][1]);
        steno_string_free(&text);
    }
}

static void any_bytes_become_a_valid_c_string(void **state)
{
    (void)state;
    steno_random random = {.seed = 1};
    static char bytes[100000];
    for (size_t i = 0; i < sizeof bytes; i++)
        bytes[i] = (char)steno_random_next(&random);
    steno_string text = {0};
    steno_utf8_append_valid(&text, bytes, sizeof bytes);
    assert_int_equal(strlen(text.items), text.count);
    json_t *checked = json_string(text.items);
    assert_non_null(checked);
    json_decref(checked);
    steno_string_free(&text);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_broken_character_is_replaced_once),
        cmocka_unit_test(any_bytes_become_a_valid_c_string),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
