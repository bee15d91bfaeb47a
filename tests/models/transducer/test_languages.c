/* What is made of a model that states no languages. No weights are needed for it. */
#include "support/support.h"

#include "models/transducer/languages.h"
#include "models/transducer/search.h"

#include <string.h>

enum { LATIN, CYRILLIC, DIGIT };

typedef struct model {
    steno_checkpoint checkpoint;
    steno_blueprint blueprint;
    transducer_network network;
} model;

/* Its pieces are a Latin word, `second` and a digit, over and over. */
static void model_open(model *it, int pieces, const char *second)
{
    const char *const texts[] = {"▁tak", second, "7"};
    *it = (model){.blueprint = {.source = &it->checkpoint},
                  .network = {.blueprint = &it->blueprint, .shape = {.pieces = pieces}}};
    for (int id = 0; id < pieces; id++)
        assert_true(steno_vocabulary_add(&it->checkpoint.vocabulary, texts[id % 3], strlen(texts[id % 3])));
    assert_ok(steno_transducer_list_languages(&it->blueprint, &it->network.shape, &error));
    assert_true(steno_pieces_read(&it->network.pieces, &it->checkpoint.vocabulary, 3));
}

static void model_close(model *it)
{
    steno_pieces_free(&it->network.pieces);
    steno_vocabulary_free(&it->checkpoint.vocabulary);
}

static int count_languages(int pieces, const char *second)
{
    model it;
    model_open(&it, pieces, second);
    model_close(&it);
    return it.blueprint.language_count;
}

static void the_pieces_suggest_the_languages(void **state)
{
    (void)state;
    assert_int_equal(count_languages(1024, "é"), 1);
    assert_int_equal(count_languages(1024, "▁für"), STENO_LANGUAGE_COUNT);
    assert_int_equal(count_languages(8192, "▁так"), 25);
}

static float bias_of(const model *it, const char *languages, int32_t id)
{
    steno_style style = {0};
    for (int place = 0; place < it->blueprint.language_count; place++)
        style.allowed_languages[place] = strstr(languages, it->blueprint.languages[place]) != NULL;
    const transducer_search search = {
        .pieces = &it->network.pieces,
        .shunned_scripts = steno_transducer_shunned_scripts(&it->network, &style),
    };
    return steno_search_bias(&search, &(steno_phrase_match){0}, id);
}

static void a_language_favours_its_alphabet(void **state)
{
    (void)state;
    model it;
    model_open(&it, 8192, "▁так");
    assert_true(bias_of(&it, "pl", CYRILLIC) < 0 && bias_of(&it, "pl", LATIN) == 0);
    assert_true(bias_of(&it, "uk", LATIN) < 0 && bias_of(&it, "uk", CYRILLIC) == 0);
    assert_true(bias_of(&it, "el", LATIN) < 0 && bias_of(&it, "el", DIGIT) == 0);
    assert_true(bias_of(&it, "pl,uk", LATIN) == 0 && bias_of(&it, "pl,uk", CYRILLIC) == 0);
    model_close(&it);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_pieces_suggest_the_languages),
        cmocka_unit_test(a_language_favours_its_alphabet),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
