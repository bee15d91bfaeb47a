/* Pieces to words and sentences, and hot words. */
#include "support/support.h"

#include "text/phrases.h"
#include "text/wording.h"

#include <math.h>
#include <string.h>

enum { FRAME = 1280, MOST_TOKENS = 400 };

/* Pieces divided by '|', each a token of its own and one frame long. A piece "_" is a second's pause. */
typedef struct script {
    steno_pieces pieces;
    steno_timed_token tokens[MOST_TOKENS];
    size_t count;
    steno_wording wording;
} script;

static void script_read(script *it, const char *text)
{
    *it = (script){0};
    steno_vocabulary vocabulary = {0};
    int64_t now = 0;
    for (const char *at = text; *at; at += *at == '|') {
        const size_t size = strcspn(at, "|");
        if (*at == '_') {
            now += 16000;
        } else {
            assert_true(steno_vocabulary_add(&vocabulary, at, size));
            it->tokens[it->count] = (steno_timed_token){
                .id = (int32_t)it->count, .start = now, .end = now + FRAME, .probability = 1};
            it->count++;
            now += FRAME;
        }
        at += size;
    }
    assert_true(steno_pieces_read(&it->pieces, &vocabulary, (int)it->count));
    steno_vocabulary_free(&vocabulary);
    for (size_t i = 0; i < it->count; i++)
        it->tokens[i].kind = it->pieces.of[i].kind;
}

static void script_free(script *it)
{
    steno_wording_free(&it->wording);
    steno_pieces_free(&it->pieces);
}

static const steno_segment *spell(script *it, size_t first, size_t count)
{
    assert_true(steno_wording_spell(&it->wording, &it->pieces, it->tokens + first, count));
    return &it->wording.segment;
}

/* `expected` has a '|' after each word. Every shorter run of the tokens must spell a start of the text. */
static void expect_words(const char *pieces, const char *expected)
{
    script it;
    script_read(&it, pieces);
    steno_string words = {0}, joined = {0};
    steno_string_append(&words, "", 0);
    steno_string_append(&joined, "", 0);
    const steno_segment *segment = spell(&it, 0, it.count);
    for (size_t i = 0; i < segment->word_count; i++) {
        steno_string_format(&words, "%s|", segment->words[i].text);
        steno_string_format(&joined, "%s", segment->words[i].text);
    }
    assert_string_equal(words.items, expected);
    assert_string_equal(joined.items, segment->text);
    const char *rest = segment->text;
    for (size_t i = 0; i < segment->token_count; i++) {
        const steno_token *token = &segment->token_details[i];
        assert_int_equal(token->id, segment->tokens[i]);
        assert_true(token->start == (double)it.tokens[token->id].start / 16000);
        assert_true(token->end == (double)it.tokens[token->id].end / 16000);
        assert_true(strncmp(rest, token->text, strlen(token->text)) == 0);
        rest += strlen(token->text);
    }
    assert_string_equal(rest, "");
    for (size_t count = 0; count < it.count; count++) {
        const char *start = spell(&it, 0, count)->text;
        assert_memory_equal(start, joined.items, strlen(start));
    }
    steno_string_free(&words);
    steno_string_free(&joined);
    script_free(&it);
}

static void words_joined_are_the_text(void **state)
{
    (void)state;
    expect_words("▁And|▁so|,|▁my|▁f|ell|ow", " And| so,| my| fellow|");
    expect_words("▁at|▁|6|0|▁another|▁|$|3|,|0", " at| 60| another| $3,0|");
    expect_words("▁don|'|t|▁.|▁|¿|Qué|▁|?|▁-|▁no", " don't.| ¿Qué?| -| no|");
    expect_words("ing|▁it", " ing| it|");
    expect_words("▁|你好|，|世|界|。", "你好，|世|界。|");
    expect_words("▁a\xFF|b", " a\xEF\xBF\xBD"
                             "b|");
}

static void tags_stay_out_of_the_text(void **state)
{
    (void)state;
    expect_words("▁Hi|.|▁|<en-US>|▁Ho|<unk>|la|.|▁|<es-ES>|<EOU>", " Hi.| Hola.|");
    expect_words("<unk>|▁|<pad>", "");
    expect_words("▁a|▁<|▁b", " a| <| b|");
}

static void marks_take_no_time_and_the_weakest_piece_counts(void **state)
{
    (void)state;
    script it;
    script_read(&it, "▁We|ll|_|,|▁|4|2");
    it.tokens[1].probability = 0.25F;
    const steno_segment *segment = spell(&it, 0, it.count);
    assert_true(segment->words[0].start == 0 && segment->words[0].end == 0.16);
    assert_true(segment->words[0].probability == 0.25F && segment->words[1].probability == 1);
    assert_true(segment->words[1].start == 1.24 && segment->end == 1.48);
    assert_float_equal(segment->avg_logprob, logf(0.25F) / 6, 1e-6F);
    script_free(&it);
}

static void expect_sentences(const char *pieces, const char *expected)
{
    script it;
    script_read(&it, pieces);
    steno_string sentences = {0};
    for (size_t first = 0, count; first < it.count; first += count) {
        count = steno_first_sentence(&it.pieces, it.tokens + first, it.count - first);
        assert_true(count > 0);
        steno_string_format(&sentences, "%s|", spell(&it, first, count)->text);
    }
    assert_string_equal(sentences.items, expected);
    steno_string_free(&sentences);
    script_free(&it);
}

static void segments_end_with_sentences_and_at_long_pauses(void **state)
{
    (void)state;
    expect_sentences("▁Go|▁home|.|▁|1|2|▁left|?|\"|▁Well", " Go home.| 12 left?\"| Well|");
    expect_sentences("▁Mr|.|▁Quilter|▁paid|▁|3|.|5|▁e|.|g|.|▁this", " Mr. Quilter paid 3.5 e.g. this|");
    expect_sentences("▁No|.|▁|<en-US>|▁Sí|.|▁|<es-ES>", " No.| Sí.|");
    expect_sentences("▁one|_|▁two|_|_|,|▁three|<EOU>|▁four", " one two,| three| four|");
    expect_sentences("▁|好|。|是", "好。|是|");
}

static void an_endless_sentence_is_cut_at_its_widest_pause(void **state)
{
    (void)state;
    steno_string pieces = {0};
    for (int i = 0; i < 300; i++)
        steno_string_format(&pieces, "%s▁la|", i == 10 || i == 120 ? "_|" : "");
    script it;
    script_read(&it, pieces.items);
    assert_int_equal(steno_first_sentence(&it.pieces, it.tokens, it.count), 120);
    steno_string_free(&pieces);
    script_free(&it);
}

/* What the pieces earn for good. */
static float bonus(const char *pieces)
{
    static const char *const texts[] = {"New  York ", "york Minster", "Zoe\xCC\x88", " ", "東京", "new"};
    steno_phrases *phrases = steno_phrases_create(texts, STENO_COUNT(texts));
    assert_non_null(phrases);
    script it;
    script_read(&it, pieces);
    steno_phrase_match match = {0};
    float sum = 0;
    for (size_t i = 0; i < it.count; i++)
        sum += steno_phrases_follow(phrases, &match, &it.pieces.of[i]);
    sum -= steno_phrases_advanced(phrases, match);
    script_free(&it);
    steno_phrases_free(phrases);
    return sum;
}

static void a_hot_word_counts_however_it_is_spelled(void **state)
{
    (void)state;
    const float whole = bonus("▁Zoë");
    assert_true(whole > 1);
    assert_float_equal(bonus("▁is|▁|z|O|Ë|."), whole, 1e-5F);
    assert_float_equal(bonus("▁Z|▁Zo|<unk>|ë"), whole, 1e-5F);
    assert_true(bonus("▁NEW|▁y|ork") > bonus("▁new") && bonus("▁new") > 1);
    assert_true(bonus("▁new|▁york|▁min|ster") > bonus("▁new|▁york"));
    assert_true(bonus("▁在|東|京") > 1 && bonus("▁東京") > 1);
}

static void half_a_hot_word_earns_nothing(void **state)
{
    (void)state;
    assert_float_equal(bonus("▁Zo|o|▁|▁is"), 0, 1e-5F);
    assert_float_equal(bonus("▁york|▁min"), 0, 1e-5F);
    assert_float_equal(bonus("▁re|new"), 0, 1e-5F);
}

/* In quadratic time this would not end: every cedilla belongs before every acute accent. */
static void a_megabyte_of_combining_marks_is_folded(void **state)
{
    (void)state;
    enum { EACH = 1 << 18 };
    steno_string text = {0}, folded = {0};
    steno_string_append(&text, "E", 1);
    for (int i = 0; i < 2 * EACH; i++)
        steno_string_append(&text, i < EACH ? "\xCC\x81" : "\xCC\xA7", 2);
    assert_int_equal(steno_fold_case(&folded, text.items), STENO_SCRIPT_LATIN);
    assert_memory_equal(folded.items, "é\xCC\x81", 4);
    assert_int_equal(folded.count, 4 * EACH);
    steno_string_free(&text);
    steno_string_free(&folded);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(words_joined_are_the_text),
        cmocka_unit_test(tags_stay_out_of_the_text),
        cmocka_unit_test(marks_take_no_time_and_the_weakest_piece_counts),
        cmocka_unit_test(segments_end_with_sentences_and_at_long_pauses),
        cmocka_unit_test(an_endless_sentence_is_cut_at_its_widest_pause),
        cmocka_unit_test(a_hot_word_counts_however_it_is_spelled),
        cmocka_unit_test(half_a_hot_word_earns_nothing),
        cmocka_unit_test(a_megabyte_of_combining_marks_is_folded),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
