#include "base/random.h"
#include "formats/checkpoint.h"
#include "support/support.h"
#include "text/bpe.h"
#include "text/pretokenizer.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>

/* The ids are tiktoken's; a 0 ends them. */
static void whisper_ids_are_the_references(void **state)
{
    (void)state;
    static const struct {
        const char *text;
        int32_t ids[16];
    } cases[] = {
        {"", {0}},
        {" steno", {342, 5808}},
        {"聘", {8171, 246}},
        {" Kubernetes isn't  2,048\n", {23145, 1943, 380, 220, 568, 11, 15, 13318, 198}},
        {"Grüße, мир 😀", {20038, 774, 11451, 11, 20536, 20732, 222}},
    };
    steno_checkpoint checkpoint;
    steno_bpe *bpe;
    assert_ok(steno_checkpoint_open(&checkpoint, support_model_path("whisper-tiny"), &error));
    assert_ok(steno_bpe_open(&bpe, &checkpoint.vocabulary, 50257, &error));
    for (size_t c = 0; c < STENO_COUNT(cases); c++) {
        steno_tokens tokens = {0};
        assert_ok(steno_bpe_encode(bpe, cases[c].text, &tokens, &error));
        for (size_t i = 0; i < tokens.count; i++)
            assert_int_equal(tokens.items[i], cases[c].ids[i]);
        assert_int_equal(cases[c].ids[tokens.count], 0);
        free(tokens.items);
    }
    assert_int_equal(steno_bpe_find(bpe, "\0", 1), 188);
    assert_int_equal(steno_bpe_find(bpe, "<|endoftext|>", 13), -1);
    steno_bpe_close(bpe);
    steno_checkpoint_close(&checkpoint);
}

static void text_is_cut_as_gpt_2_cuts_it(void **state)
{
    (void)state;
    static const char *const cases[] = {
        "I|'ll| say|'s|o|'|LL| '|tis|",        "a|12|b| 3|.|5| ½|", "a|  | b|\n|\n|c|\t| d|  |", " |",
        " é|\xCC\x81!?| 聘か|\xE3\x80\x80|x|",
    };
    for (size_t c = 0; c < STENO_COUNT(cases); c++) {
        steno_string text = {0}, cut = {0};
        for (const char *at = cases[c]; *at; at++)
            steno_string_append(&text, at, *at != '|');
        for (size_t at = 0, size = 1; at < text.count && size > 0; at += size) {
            size = steno_pretokenize(text.items + at, text.count - at);
            steno_string_format(&cut, "%.*s|", (int)size, text.items + at);
        }
        assert_string_equal(cut.items, cases[c]);
        steno_string_free(&text);
        steno_string_free(&cut);
    }
}

typedef struct fixture {
    steno_vocabulary vocabulary;
    steno_bpe *bpe;
    steno_tokens tokens;
} fixture;

/* The last is a repeat. */
static void open_small_vocabulary(fixture *f)
{
    static const char *const pieces[] = {"a",  "b",    "c",    "bc",  "aa",  "ab", "aab",
                                         "ca", "aaaa", "bcbc", "cab", "abc", "aa"};
    *f = (fixture){0};
    for (size_t i = 0; i < STENO_COUNT(pieces); i++)
        assert_true(steno_vocabulary_add(&f->vocabulary, pieces[i], strlen(pieces[i])));
    assert_ok(steno_bpe_open(&f->bpe, &f->vocabulary, 1000, &error));
}

static void close_fixture(fixture *f)
{
    steno_bpe_close(f->bpe);
    steno_vocabulary_free(&f->vocabulary);
    free(f->tokens.items);
}

/* The definition: join the leftmost pair with the lowest id until none is a token. Gives the count of parts.
 */
static size_t merge_slowly(const steno_bpe *bpe, const char *word, size_t *starts)
{
    size_t count = strlen(word);
    for (size_t i = 0; i <= count; i++)
        starts[i] = i;
    for (;;) {
        size_t best = 0;
        int32_t best_id = INT32_MAX;
        for (size_t i = 1; i < count; i++) {
            const int32_t id = steno_bpe_find(bpe, word + starts[i - 1], starts[i + 1] - starts[i - 1]);
            if (id >= 0 && id < best_id) {
                best = i;
                best_id = id;
            }
        }
        if (best == 0)
            return count;
        memmove(starts + best, starts + best + 1, (count-- - best) * sizeof *starts);
    }
}

static void merges_follow_the_definition(void **state)
{
    (void)state;
    fixture f;
    open_small_vocabulary(&f);
    steno_random random = {.seed = 1};
    for (int trial = 0; trial < 1000; trial++) {
        char word[41] = {0};
        size_t starts[sizeof word];
        for (int i = steno_random_int(&random, 5, 40); i > 0; i--)
            word[i - 1] = "aabc"[steno_random_int(&random, 0, 3)];
        f.tokens.count = 0;
        assert_ok(steno_bpe_encode(f.bpe, word, &f.tokens, &error));
        assert_int_equal(f.tokens.count, merge_slowly(f.bpe, word, starts));
        for (size_t i = 0; i < f.tokens.count; i++)
            assert_int_equal(f.tokens.items[i],
                             steno_bpe_find(f.bpe, word + starts[i], starts[i + 1] - starts[i]));
    }
    assert_int_equal(steno_bpe_find(f.bpe, "aa", 2), 4);
    close_fixture(&f);
}

/* In quadratic time this would not end. */
static void a_word_of_a_megabyte_is_encoded(void **state)
{
    (void)state;
    enum { SIZE = 1 << 20 };
    static char word[SIZE + 1];
    memset(word, 'a', SIZE);
    fixture f;
    open_small_vocabulary(&f);
    assert_ok(steno_bpe_encode(f.bpe, word, &f.tokens, &error));
    assert_int_equal(f.tokens.count, SIZE / 4);
    close_fixture(&f);
}

/* These would all fall into a sixteenth of the table, if a file could know how they are hashed. */
static void tokens_cannot_be_chosen_to_collide(void **state)
{
    (void)state;
    enum { COUNT = 1 << 17 };
    fixture f = {0};
    for (uint32_t token = 0; f.vocabulary.ends.count < COUNT; token++) {
        uint32_t hash = 0;
        for (int shift = 0; shift < 24; shift += 8)
            hash = steno_hash(hash + (token >> shift & 0xFF) + 1);
        if (hash % (2 * COUNT) < COUNT / 8)
            assert_true(steno_vocabulary_add(&f.vocabulary, &token, 3));
    }
    const clock_t start = clock();
    assert_ok(steno_bpe_open(&f.bpe, &f.vocabulary, COUNT, &error));
    assert_true(clock() - start < 5 * CLOCKS_PER_SEC);
    assert_int_equal(steno_bpe_find(f.bpe, steno_vocabulary_piece(&f.vocabulary, 7).bytes, 3), 7);
    close_fixture(&f);
}

static void refused_text_adds_no_tokens(void **state)
{
    (void)state;
    fixture f;
    open_small_vocabulary(&f);
    assert_ok(steno_bpe_encode(f.bpe, "ab", &f.tokens, &error));
    assert_fails(steno_bpe_encode(f.bpe, "abc\xE8\x81", &f.tokens, &error), STENO_ERROR_ARGUMENT,
                 "not UTF-8 at byte 4");
    assert_fails(steno_bpe_encode(f.bpe, "abz", &f.tokens, &error), STENO_ERROR_UNSUPPORTED, "0x7A");
    assert_int_equal(f.tokens.count, 1);
    assert_int_equal(steno_vocabulary_piece(&f.vocabulary, -1).size, 0);
    assert_int_equal(steno_vocabulary_piece(&f.vocabulary, 13).size, 0);
    close_fixture(&f);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(whisper_ids_are_the_references),
        cmocka_unit_test(text_is_cut_as_gpt_2_cuts_it),
        cmocka_unit_test(merges_follow_the_definition),
        cmocka_unit_test(a_word_of_a_megabyte_is_encoded),
        cmocka_unit_test(tokens_cannot_be_chosen_to_collide),
        cmocka_unit_test(refused_text_adds_no_tokens),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
