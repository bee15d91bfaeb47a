#include "base/file.h"
#include "script.h"

#include <jansson.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static const steno_error interrupted = {STENO_ERROR_CANCELLED, "interrupted"};

static const char *two_sentences(output_options options, const steno_error *failure)
{
    script play;
    script_open(&play, options);
    play.time = 3599.5004;
    script_say(&play, 0, " And so, my friends.~~~~~~");
    script_say(&play, 0, " Ask.");
    script_progress(&play, 0, 3602.3);
    return script_finish(&play, failure);
}

static void each_format_is_as_documented(void **state)
{
    (void)state;
    const char *const expected[OUTPUT_FORMAT_COUNT] = {
        [OUTPUT_TEXT] = "And so, my friends.\nAsk.\n",
        [OUTPUT_SRT] = "1\n00:59:59,500 --> 01:00:00,500\nAnd so, my friends.\n\n"
                       "2\n01:00:02,000 --> 01:00:02,300\nAsk.\n\n",
        [OUTPUT_VTT] = "WEBVTT\n\n00:59:59.500 --> 01:00:00.500\nAnd so, my friends.\n\n"
                       "01:00:02.000 --> 01:00:02.300\nAsk.\n\n",
        [OUTPUT_TSV] = "start\tend\ttext\n3599500\t3600500\tAnd so, my friends.\n3602000\t3602250\tAsk.\n",
        [OUTPUT_LRC] = "[59:59.50]And so, my friends.\n[60:02.00]Ask.\n",
    };
    for (output_format format = 0; format < OUTPUT_FORMAT_COUNT; format++) {
        if (format == OUTPUT_JSON)
            continue;
        assert_string_equal(two_sentences((output_options){.format = format}, NULL), expected[format]);
        assert_string_equal(two_sentences((output_options){.format = format}, &interrupted),
                            expected[format]);
    }
}

static void json_is_as_documented(void **state)
{
    (void)state;
    script play;
    script_open(&play, (output_options){OUTPUT_JSON, .input = "a\xFF.mp3", .model = "tiny", .device = "cpu"});
    play.time = 1.1;
    script_say(&play, 0, " And");
    script_say(&play, 0, " so");
    assert_ok(output_warning(play.writer, 0, &(steno_warning){"odd", "it is \"odd\"", 8.0004, NAN}, &error));
    script_progress(&play, 0, 11);
    assert_string_equal(
        script_finish(&play, NULL),
        "{\"file\": \"a\xEF\xBF\xBD.mp3\", \"model\": \"tiny\", \"device\": \"cpu\", \"segments\": ["
        "{\"start\": 1.1, \"end\": 1.35, \"text\": \"And\", \"language\": \"en\", \"tokens\": [400, 370], "
        "\"avg_logprob\": -0.2, \"no_speech_prob\": null, "
        "\"words\": [{\"word\": \"And\", \"start\": 1.1, \"end\": 1.35, \"probability\": 0.81}]}, "
        "{\"start\": 1.35, \"end\": 1.6, \"text\": \" so\", \"language\": \"en\", \"tokens\": [400, 370], "
        "\"avg_logprob\": -0.2, \"no_speech_prob\": null, "
        "\"words\": [{\"word\": \" so\", \"start\": 1.35, \"end\": 1.6, \"probability\": 0.81}]}], "
        "\"warnings\": [{\"code\": \"odd\", \"message\": \"it is \\\"odd\\\"\", \"start\": 8.0, \"end\": "
        "null}], "
        "\"language\": \"en\", \"duration\": 11.0, \"speech_duration\": null, \"text\": \"And so\"}\n");
}

/* Checks that it is one line of JSON, and a string in it. `inner` may be NULL. */
static void assert_member(const char *line, const char *outer, const char *inner, const char *expected)
{
    assert_int_equal(strcspn(line, "\n") + 1, strlen(line));
    json_t *object = json_loads(line, JSON_REJECT_DUPLICATES, NULL);
    const json_t *member = json_object_get(object, outer);
    member = inner ? json_object_get(member, inner) : member;
    assert_true(json_is_string(member));
    assert_string_equal(json_string_value(member), expected);
    json_decref(object);
}

static void silence_and_failure_leave_a_whole_document(void **state)
{
    (void)state;
    const char *const silent[OUTPUT_FORMAT_COUNT] = {"", NULL, "", "WEBVTT\n\n", "start\tend\ttext\n", ""};
    for (output_format format = 0; format < OUTPUT_FORMAT_COUNT; format++) {
        script play;
        script_open(&play, (output_options){format, .input = "a.mp3"});
        assert_string_equal(script_finish(&play, &interrupted),
                            format != OUTPUT_JSON
                                ? ""
                                : "{\"file\": \"a.mp3\", \"error\": {\"code\": \"cancelled\", "
                                  "\"message\": \"interrupted\"}}\n");
        script_open(&play, (output_options){.format = format});
        if (format == OUTPUT_JSON)
            assert_member(script_finish(&play, NULL), "text", NULL, "");
        else
            assert_string_equal(script_finish(&play, NULL), silent[format]);
    }
    const char *line = two_sentences((output_options){.format = OUTPUT_JSON}, &interrupted);
    assert_member(line, "text", NULL, "And so, my friends. Ask.");
    assert_member(line, "error", "code", "cancelled");
}

static const char *conversation(output_format format)
{
    script play;
    script_open(&play, (output_options){format, .channels = 2});
    script_say(&play, 0, " Hello, who is there?~~~~~~~~~~~~");
    script_say(&play, 0, " Good to hear you.");
    script_progress(&play, 0, 9);
    assert_true(!play.written.items || !strstr(play.written.items, "Good"));
    play.time = 2;
    script_say(&play, 1, "是|我|在|这里。");
    script_progress(&play, 1, 9);
    assert_non_null(strstr(play.written.items, "Good"));
    return script_finish(&play, NULL);
}

static void channels_are_merged_in_time_order(void **state)
{
    (void)state;
    assert_string_equal(
        conversation(OUTPUT_TEXT),
        "Speaker 1: Hello, who is there?\nSpeaker 2: 是我在这里。\nSpeaker 1: Good to hear you.\n");
    assert_non_null(
        strstr(conversation(OUTPUT_TSV), "channel\ttext\n0\t1000\t1\tHello, who is there?\n2000\t3000\t2\t"));
    assert_non_null(
        strstr(conversation(OUTPUT_SRT), "2\n00:00:02,000 --> 00:00:03,000\nSpeaker 2: 是我在这里。\n\n3\n"));
    assert_non_null(strstr(conversation(OUTPUT_VTT), "00:00:03.000\n<v Speaker 2>是我在这里。\n"));
    assert_non_null(strstr(conversation(OUTPUT_LRC), "?\n[00:02.00]Speaker 2: 是我在这里。\n"));
    assert_non_null(strstr(conversation(OUTPUT_JSON), "\"channel\": 2"));
    assert_member(conversation(OUTPUT_JSON), "text", NULL,
                  "Hello, who is there? 是我在这里。 Good to hear you.");
}

#define HOSTILE                                                                                              \
    "[00:09.00]<i>a</i> &amp; {\\an8}\\N\t\x1B[2J\xC2\x9B\xE2\x80\xA8\r\n\n7\n00:00:01,000 --> "             \
    "00:00:02,000\n"
#define HOSTILE_SHOWN(open, close)                                                                           \
    "[00:09.00]<i>a</i> &amp; " open "\\an8" close                                                           \
    "\\N \uFFFD[2J\uFFFD 7 00:00:01,000 --> 00:00:02,000 \uFFFD"

static const char *hostile(output_format format)
{
    script play;
    script_open(&play, (output_options){format, .max_line_width = 200});
    const steno_segment segment = {0, 1, .text = HOSTILE "\xE4"};
    assert_ok(output_segment(play.writer, 0, &segment, &error));
    return script_finish(&play, NULL);
}

static void text_cannot_break_a_line_or_a_terminal(void **state)
{
    (void)state;
    for (output_format format = 0; format < OUTPUT_FORMAT_COUNT; format++) {
        const char *written = hostile(format);
        assert_null(strpbrk(written, "\x1B\r\x9B\xA8\xE4"));
        int lines = 0, tabs = 0;
        for (; *written; written++) {
            lines += *written == '\n';
            tabs += *written == '\t';
        }
        assert_int_equal(lines, ((int[]){1, 1, 4, 5, 2, 1})[format]);
        assert_int_equal(tabs, format == OUTPUT_TSV ? 4 : 0);
    }
    assert_member(hostile(OUTPUT_JSON), "text", NULL, HOSTILE "\uFFFD");
}

/* The events of the ASS file that ffmpeg makes of it, without word joiners; for `steno_string_free`. */
static steno_string as_ffmpeg_reads(output_format format, const char *written)
{
    const char *path = support_temporary_path(output_format_ending(format));
    support_write_file(path, written, strlen(written));
    const char *converted = support_temporary_path("converted.ass");
    if (!support_shell("ffmpeg -nostdin -v error -y -f %s -i %s %s",
                       format == OUTPUT_VTT ? "webvtt" : output_format_name(format), path, converted))
        support_missing("ffmpeg");
    FILE *file;
    assert_ok(steno_file_open(&file, converted, "rb", &error));
    steno_string events = {0};
    steno_string_append(&events, "", 0);
    for (char line[1024]; fgets(line, sizeof line, file);) {
        for (const char *at = line; strncmp(line, "Dialogue: ", 10) == 0 && *at; at++) {
            if (strncmp(at, "\u2060", 3) == 0)
                at += 2;
            else if (*at != '\r')
                steno_string_append(&events, at, 1);
        }
    }
    fclose(file);
    return events;
}

static void ffmpeg_reads_the_same_cues(void **state)
{
    (void)state;
    for (output_format format = OUTPUT_SRT; format <= OUTPUT_VTT; format++) {
        steno_string events =
            as_ffmpeg_reads(format, two_sentences((output_options){format, .max_line_width = 12}, NULL));
        assert_string_equal(events.items,
                            "Dialogue: 0,0:59:59.50,1:00:00.50,Default,,0,0,0,,And so,\\Nmy friends.\n"
                            "Dialogue: 0,1:00:02.00,1:00:02.30,Default,,0,0,0,,Ask.\n");
        steno_string_free(&events);
    }
}

static void ffmpeg_finds_no_markup_in_the_text(void **state)
{
    (void)state;
    steno_string events = as_ffmpeg_reads(OUTPUT_SRT, hostile(OUTPUT_SRT));
    assert_string_equal(events.items, "Dialogue: 0,0:00:00.00,0:00:01.00,Default,,0,0,0,," HOSTILE_SHOWN(
                                          "\u2774", "\u2775") "\n");
    const output_format others[] = {OUTPUT_VTT, OUTPUT_LRC};
    for (size_t i = 0; i < STENO_COUNT(others); i++) {
        steno_string_free(&events);
        events = as_ffmpeg_reads(others[i], hostile(others[i]));
        assert_non_null(strstr(events.items, ",,[00:09.00]<i>a</i> &amp; "));
        assert_null(strstr(events.items + 1, "Dialogue"));
    }
    steno_string_free(&events);
}

static void a_full_disk_is_an_error(void **state)
{
    (void)state;
    FILE *full = fopen("/dev/full", "w");
    if (!full)
        skip();
    output_writer *writer;
    assert_ok(output_open(&writer, &(output_options){.file = full}, &error));
    assert_fails(output_segment(writer, 0, &(steno_segment){.text = "a"}, &error), STENO_ERROR_IO,
                 "No space");
    assert_fails(output_finish(writer, NULL, &error), STENO_ERROR_IO, "No space");
    output_close(writer);
    fclose(full);
}

static void formats_are_found_by_name_or_ending(void **state)
{
    (void)state;
    output_format format;
    assert_true(output_format_find("TXT", &format) && format == OUTPUT_TEXT);
    assert_true(output_format_find("Vtt", &format) && format == OUTPUT_VTT);
    assert_false(output_format_find("", &format) || output_format_find("jsonl", &format));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_format_is_as_documented),
        cmocka_unit_test(json_is_as_documented),
        cmocka_unit_test(silence_and_failure_leave_a_whole_document),
        cmocka_unit_test(channels_are_merged_in_time_order),
        cmocka_unit_test(text_cannot_break_a_line_or_a_terminal),
        cmocka_unit_test(ffmpeg_reads_the_same_cues),
        cmocka_unit_test(ffmpeg_finds_no_markup_in_the_text),
        cmocka_unit_test(a_full_disk_is_an_error),
        cmocka_unit_test(formats_are_found_by_name_or_ending),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
