#include "base/compiler.h"
#include "support/support.h"
#include "text/language.h"

#include <string.h>

static int find(const char *name)
{
    return steno_language_find(name, strlen(name));
}

static void every_code_and_name_finds_its_own_place(void **state)
{
    (void)state;
    for (int language = 0; language < STENO_LANGUAGE_COUNT; language++) {
        assert_int_equal(find(steno_language_codes[language]), language);
        assert_int_equal(find(steno_language_names[language]), language);
    }
    assert_int_equal(find("en"), 0);
    assert_int_equal(find("haw"), 93);
    assert_int_equal(find("yue"), 99);
}

static void people_spell_them_in_many_ways(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"DE", "de"},          {"German", "de"},   {"pt-BR", "pt"},
        {"zh_CN.UTF-8", "zh"}, {"sr@latin", "sr"}, {"Haitian Creole", "ht"},
        {"Mandarin", "zh"},    {"Burmese", "my"},  {"nb_NO", "no"},
        {"jv", "jw"},          {"iw-IL", "he"},    {"Cantonese", "yue"},
    };
    for (size_t i = 0; i < STENO_COUNT(cases); i++)
        assert_int_equal(find(cases[i][0]), find(cases[i][1]));
    assert_int_equal(steno_language_find("en,de", 2), 0);
}

static void what_is_no_language_is_not_found(void **state)
{
    (void)state;
    static const char *const cases[] = {"", "e", "auto", "englishman", "-US", "C.UTF-8", "xx-DE"};
    for (size_t i = 0; i < STENO_COUNT(cases); i++)
        assert_int_equal(find(cases[i]), -1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_code_and_name_finds_its_own_place),
        cmocka_unit_test(people_spell_them_in_many_ways),
        cmocka_unit_test(what_is_no_language_is_not_found),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
