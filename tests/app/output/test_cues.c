/* How cues read, by example, and the rules that they keep on random speech. */
#include "script.h"

#include "base/random.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <utf8proc.h>

typedef struct cue {
    double start, end;
    const char *text; /* its lines, each with a line feed */
    size_t size;
} cue;

static double parse_time(const char *at)
{
    char *end;
    double time = (double)strtol(at, &end, 10) * 3600;
    time += (double)strtol(end + 1, &end, 10) * 60;
    time += (double)strtol(end + 1, &end, 10);
    return time + (double)strtol(end + 1, NULL, 10) / 1000;
}

static bool next_cue(const char **srt, cue *found)
{
    const char *arrow = strstr(*srt, " --> ");
    if (!arrow)
        return false;
    *found = (cue){parse_time(arrow - 12), parse_time(arrow + 5), .text = strchr(arrow, '\n') + 1};
    *srt = strstr(found->text, "\n\n") + 1;
    found->size = (size_t)(*srt - found->text);
    return true;
}

/* `segments` has "#" between segments. `expected` has "/" between lines, and "//" after each cue. */
static void assert_cues(output_options options, const char *segments, const char *expected)
{
    script play;
    options.format = OUTPUT_SRT;
    script_open(&play, options);
    char *copy = steno_format("%s", segments);
    for (char *segment = strtok(copy, "#"); segment; segment = strtok(NULL, "#"))
        script_say(&play, 0, segment);
    const char *srt = script_finish(&play, NULL);
    steno_string shown = {0};
    for (cue found; next_cue(&srt, &found);)
        for (size_t i = 0; i <= found.size; i++)
            steno_string_append(&shown, found.text[i] == '\n' ? "/" : found.text + i, 1);
    assert_string_equal(shown.items, expected);
    steno_string_free(&shown);
    free(copy);
}

static const output_options usual = {0};

static void cues_follow_sentences_not_segments(void **state)
{
    (void)state;
    assert_cues(usual, " We met at the station in# the morning. Nobody else had# come to see us off.",
                "We met at the station in the morning.//Nobody else had come to see us off.//");
    assert_cues(usual, " Yes. No. Well, perhaps.", "Yes. No. Well, perhaps.//");
    assert_cues(usual, " They had all been waiting there for Dr. Watson and J. Smith since noon.",
                "They had all been waiting there/for Dr. Watson and J. Smith since noon.//");
}

static void clauses_come_before_pauses_and_pauses_before_balance(void **state)
{
    (void)state;
    assert_cues(usual, " One two three four five six seven eight nine ten eleven",
                "One two three four five six/seven eight nine ten eleven//");
    assert_cues(usual, " One two three four five six seven~~ eight nine ten eleven",
                "One two three four five six seven//eight nine ten eleven//");
    assert_cues(usual, " One two three four five, six seven~~ eight nine ten eleven",
                "One two three four five,/six seven eight nine ten eleven//");
}

static void a_drawn_out_word_hides_a_pause(void **state)
{
    (void)state;
    const steno_word words[] = {
        {" My", 0.8, 1.2, 1},   {" fellow", 1.2, 1.5, 1},  {" Americans", 1.5, 2.1, 1},
        {" ask", 2.1, 3.7, 1},  {" nothing", 3.7, 4.2, 1}, {" more", 4.2, 4.5, 1},
        {" than", 4.5, 4.7, 1}, {" ever", 4.7, 5, 1},      {" before.", 5, 5.5, 1}};
    script play;
    script_open(&play, (output_options){.format = OUTPUT_LRC});
    assert_ok(output_segment(play.writer, 0,
                             &(steno_segment){.words = words, .word_count = STENO_COUNT(words)}, &error));
    assert_string_equal(script_finish(&play, NULL),
                        "[00:00.80]My fellow Americans\n[00:02.10]ask nothing more than ever before.\n");
}

static void no_word_is_left_alone(void **state)
{
    (void)state;
    assert_cues(usual, " Well, nobody here knows anything about them",
                "Well, nobody here knows/anything about them//");
    assert_cues((output_options){.max_line_count = 1}, " Seven brown horses went slowly past our old mill",
                "Seven brown horses went//slowly past our old mill//");
}

static void a_long_gap_ends_a_cue(void **state)
{
    (void)state;
    assert_cues(usual, " I saw the~~~~ end", "I saw the//end//");
    assert_cues(usual, "你好~~~~~~|。|再见", "你好。//再见//");
}

static void long_words_are_split_between_graphemes(void **state)
{
    (void)state;
    const output_options narrow = {.max_line_width = 4};
    assert_cues(narrow, " abcdefg.", "abcd/efg.//");
    assert_cues(narrow, " e\u0301e\u0301e\u0301e\u0301e\u0301e\u0301",
                "e\u0301e\u0301e\u0301/e\u0301e\u0301e\u0301//");
    assert_cues((output_options){.max_line_width = 1}, "👨\u200D👩\u200D👧🇩🇪", "👨\u200D👩\u200D👧//🇩🇪//");
}

static void punctuation_stays_with_its_word(void **state)
{
    (void)state;
    assert_cues((output_options){.max_line_width = 14}, " Il demande : « Pourquoi ? »",
                "Il demande :/« Pourquoi ? »//");
    assert_cues((output_options){.max_line_width = 10}, "他|说|：|“|我们|走|。|”", "他说：/“我们走。”//");
}

static void chinese_and_japanese_break_without_spaces(void **state)
{
    (void)state;
    assert_cues(usual,
                "今天|天气|非常|好|，|我们|打算|一起|去|公园|散步|和|野餐|。#你|要不要|也|跟|我们|一起|来|？",
                "今天天气非常好，/我们打算一起去公园散步和野餐。//你要不要也跟我们一起来？//");
    assert_cues(usual, "私は|昨日|友達|と|一緒|に|新しい|レストラン|へ|行って|夕食|を|食べ|ました|。",
                "私は昨日友達と一緒に新しい/レストランへ行って夕食を食べました。//");
}

static void without_word_times_a_segment_is_shared_by_width(void **state)
{
    (void)state;
    script play;
    script_open(&play, (output_options){OUTPUT_SRT, .max_line_width = 12, .max_line_count = 1});
    assert_ok(
        output_segment(play.writer, 0, &(steno_segment){10, 15, .text = " Abcdefghijk. 你好吗？"}, &error));
    assert_string_equal(script_finish(&play, NULL), "1\n00:00:10,000 --> 00:00:13,000\nAbcdefghijk.\n\n"
                                                    "2\n00:00:13,000 --> 00:00:15,000\n你好吗？\n\n");
}

static void unbroken_speech_is_not_held_back(void **state)
{
    (void)state;
    script play;
    script_open(&play, (output_options){.format = OUTPUT_SRT});
    size_t size = 0;
    for (int minute = 0; minute < 10; minute++, size = play.written.count) {
        for (int i = 0; i < 60; i++)
            script_say(&play, 0, " round and round again");
        assert_true(play.written.count > size);
    }
    script_finish(&play, NULL);
}

/* ---- Random speech --------------------------------------------------------------------------------- */

enum { WORDS = 400 };

typedef struct speech {
    steno_word words[WORDS];
    output_options options;
    bool is_sane; /* every word has time of its own, in order */
} speech;

static void make_speech(speech *made, steno_random *random)
{
    static const char *const texts[] = {" a",
                                        " the",
                                        " of",
                                        " and",
                                        " house",
                                        " yesterday",
                                        " really,",
                                        " done.",
                                        " Why?",
                                        " Mr.",
                                        " (so)",
                                        " 3.14",
                                        " \"yes\"",
                                        " cafe\u0301",
                                        " 한국어",
                                        "你",
                                        "我们",
                                        "好，",
                                        "吗？",
                                        "「は",
                                        "い」",
                                        "です。",
                                        "コーヒー",
                                        "สวัสดี",
                                        " Donaudampfschifffahrtsgesellschaftskapitaensmuetze"};
    made->is_sane = steno_random_int(random, 0, 3) > 0;
    made->options =
        (output_options){OUTPUT_SRT, .max_line_width = 42, .max_line_count = 2, .max_cue_duration = 7};
    if (steno_random_int(random, 0, 1)) {
        made->options.max_line_width = steno_random_int(random, 6, 90);
        made->options.max_line_count = steno_random_int(random, 1, 4);
        made->options.max_cue_duration = steno_random_int(random, 1, 20);
    }
    int time = 1000;
    for (steno_word *word = made->words; word < made->words + WORDS; word++) {
        time += steno_random_int(random, 0, 9) ? 0 : steno_random_int(random, made->is_sane ? 0 : -400, 1500);
        word->text = texts[steno_random_int(random, 0, (int)STENO_COUNT(texts) - 1)];
        word->start = time / 1000.0;
        time +=
            made->is_sane ? steno_random_int(random, 100, 600) : 900 * (steno_random_int(random, 0, 9) == 0);
        word->end = time / 1000.0;
    }
}

static const char *write_speech(const speech *made, uint32_t seed, bool reports_progress)
{
    steno_random random = {.seed = seed};
    script play;
    script_open(&play, made->options);
    for (int first = 0, count; first < WORDS; first += count) {
        count = steno_random_int(&random, 1, 30);
        count = STENO_MIN(count, WORDS - first);
        if (reports_progress)
            script_progress(&play, 0, made->words[first].start);
        const steno_segment segment = {.text = "", .words = made->words + first, .word_count = (size_t)count};
        assert_ok(output_segment(play.writer, 0, &segment, &error));
    }
    script_progress(&play, 0, made->words[WORDS - 1].end);
    return script_finish(&play, NULL);
}

static void check_lines(const cue *found, const output_options *options)
{
    int lines = 0;
    for (const char *at = found->text; at < found->text + found->size; at++, lines++) {
        assert_true(*at != ' ' && *at != '\n');
        int width = 0;
        for (utf8proc_int32_t character; *at != '\n';) {
            const utf8proc_ssize_t size = utf8proc_iterate((const utf8proc_uint8_t *)at, -1, &character);
            assert_true(size > 0);
            assert_true(width > 0 || utf8proc_charwidth(character) > 0);
            assert_true(width > 0 || !(character == ',' || character == 0xFF0C || character == 0x3002 ||
                                       character == 0x300D || character == 0x30FC));
            width += utf8proc_charwidth(character);
            at += size;
        }
        assert_true(at[-1] != ' ' && width <= options->max_line_width);
    }
    assert_in_range(lines, 1, options->max_line_count);
}

/* Follows the cue's text through the words from `*word` and `*at`, and checks its times against theirs. */
static void check_words(const cue *found, const speech *made, int *word, const char **at)
{
    int first = -1;
    for (const char *byte = found->text; byte < found->text + found->size - 1; byte++) {
        if (!**at)
            *at = made->words[++*word].text;
        const bool starts_line = byte == found->text || *byte == '\n';
        *at += starts_line && **at == ' ';
        first = first < 0 ? *word : first;
        if (*byte != '\n')
            assert_int_equal(*byte, *(*at)++);
    }
    if (!made->is_sane)
        return;
    assert_true(found->start > made->words[first].start - 1e-6 && found->start < made->words[first].end);
    assert_true(found->end < made->words[*word].end + 0.151);
    for (int i = first; i < *word; i++)
        assert_true(made->words[i + 1].start - made->words[i].end < 1);
}

static void random_speech_keeps_the_rules(void **state)
{
    (void)state;
    static speech made;
    for (uint32_t seed = 0; seed < 100; seed++) {
        make_speech(&made, &(steno_random){.seed = seed});
        const char *srt = write_speech(&made, seed, false);
        if (made.is_sane)
            assert_string_equal(write_speech(&made, seed, true), srt);
        int word = 0;
        const char *at = made.words[0].text;
        double end = 0, latest = 0;
        for (cue found; next_cue(&srt, &found); end = found.end) {
            assert_true(found.start >= end && found.end > found.start);
            assert_true(found.end - found.start < made.options.max_cue_duration + 1e-6);
            check_lines(&found, &made.options);
            check_words(&found, &made, &word, &at);
        }
        for (int i = 0; i < WORDS; i++)
            latest = fmax(latest, made.words[i].end);
        assert_true(word == WORDS - 1 && !*at && end < latest + 1e-6);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(cues_follow_sentences_not_segments),
        cmocka_unit_test(clauses_come_before_pauses_and_pauses_before_balance),
        cmocka_unit_test(a_drawn_out_word_hides_a_pause),
        cmocka_unit_test(no_word_is_left_alone),
        cmocka_unit_test(a_long_gap_ends_a_cue),
        cmocka_unit_test(long_words_are_split_between_graphemes),
        cmocka_unit_test(punctuation_stays_with_its_word),
        cmocka_unit_test(chinese_and_japanese_break_without_spaces),
        cmocka_unit_test(without_word_times_a_segment_is_shared_by_width),
        cmocka_unit_test(unbroken_speech_is_not_held_back),
        cmocka_unit_test(random_speech_keeps_the_rules),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
