/* whisper.cpp's layouts of given segments. whisper-cli 1.9.3 lays out harmless text in just these bytes. */
#include "support/support.h"

#include "output/whisper_cpp.h"

#include <jansson.h>
#include <math.h>
#include <string.h>

static const steno_token opening = {"", 0, 0, 0.940621F, 50364}, closing = {"", 1.5, 1.5, 0.0738291F, 50439};
static const steno_token greeting[] = {{" \"Hi", 0.26, 0.33, 0.151006F, 665},
                                       {".\"", 0.33, 1.5, 0.72054F, 889}};
static const steno_token split[] = {{"\xE9\xA5\x95", 3725, 3725.1, 0.5F, 1}, {"", 3725.1, 3725.3, 0.9F, 2}};

static const steno_segment segments[] = {
    {.end = 1.5,
     .text = " \"Hi.\"",
     .token_details = greeting,
     .token_count = 2,
     .opening = &opening,
     .closing = &closing,
     .loudest_channel = 2},
    {.start = 3724.996, .end = 3725.3, .text = "\xE9\xA5\x95", .token_details = split, .token_count = 2},
};

static whisper_cpp_layout plain(void)
{
    return (whisper_cpp_layout){.model = {.path = "m.bin", .system = "", .vocabulary = 51865},
                                .asked_language = "auto",
                                .language = "en",
                                .input = "a.wav",
                                .font = "f.ttf"};
}

static const char *lay_out(whisper_cpp_format format, whisper_cpp_layout layout, const steno_segment *all,
                           size_t count)
{
    static steno_string out;
    out.count = 0;
    whisper_cpp_append_header(&out, format, &layout);
    for (size_t i = 0; i < count; i++)
        whisper_cpp_append_segment(&out, format, &layout, &all[i], i);
    whisper_cpp_append_footer(&out, format, &layout, count);
    assert_false(out.failed);
    return out.items;
}

static void expect(whisper_cpp_format format, whisper_cpp_layout layout, const char *bytes)
{
    assert_string_equal(lay_out(format, layout, segments, STENO_COUNT(segments)), bytes);
}

static void the_lists(void **state)
{
    (void)state;
    expect(WHISPER_CPP_TXT, plain(), "\"Hi.\"\n饕\n");
    expect(WHISPER_CPP_VTT, plain(),
           "WEBVTT\n\n00:00:00.000 --> 00:00:01.500\n \"Hi.\"\n\n01:02:05.000 --> 01:02:05.300\n饕\n\n");
    expect(WHISPER_CPP_SRT, plain(),
           "1\n00:00:00,000 --> 00:00:01,500\n \"Hi.\"\n\n2\n01:02:05,000 --> 01:02:05,300\n饕\n\n");
    expect(WHISPER_CPP_CSV, plain(), "start,end,text\n0,1500,\" \"\"Hi.\"\"\"\n3725000,3725300,\"饕\"\n");
    expect(WHISPER_CPP_LRC, plain(), "[by:whisper.cpp]\n[00:00.00] \"Hi.\"\n[62:05.00]饕\n");
    expect(WHISPER_CPP_SCORE, plain(),
           "[_BEG_]\t0.940621\n \"Hi\t0.151006\n.\"\t0.72054\n[_TT_75]\t0.0738291\n饕\t0.5\n");
    expect(WHISPER_CPP_CONSOLE, plain(),
           "\n[00:00:00.000 --> 00:00:01.500]   \"Hi.\"\n[01:02:05.000 --> 01:02:05.300]  饕\n");
}

static void speakers_and_special_tokens(void **state)
{
    (void)state;
    whisper_cpp_layout layout = plain();
    layout.special_tokens = layout.no_timestamps = true;
    expect(WHISPER_CPP_CONSOLE, layout, "\n[_BEG_] \"Hi.\"[_TT_75]饕");
    layout.special_tokens = false;
    layout.speakers = true;
    expect(WHISPER_CPP_CONSOLE, layout, "\n(speaker 1) \"Hi.\"\n(speaker ?)饕\n");
    expect(WHISPER_CPP_TXT, layout, "(speaker 1) \"Hi.\"\n(speaker ?)饕\n");
    expect(WHISPER_CPP_CSV, layout,
           "start,end,speaker,text\n0,1500,1,\" \"\"Hi.\"\"\"\n3725000,3725300,?,\"饕\"\n");
}

static void a_character_of_two_tokens_is_one_entry(void **state)
{
    (void)state;
    whisper_cpp_layout layout = plain();
    layout.tokens = true;
    assert_non_null(strstr(lay_out(WHISPER_CPP_JSON, layout, &segments[1], 1),
                           "\t\t\t\"tokens\": [\n\t\t\t\t{\n\t\t\t\t\t\"text\": \"饕\",\n"
                           "\t\t\t\t\t\"timestamps\": {\n\t\t\t\t\t\t\"from\": \"01:02:05,000\",\n"
                           "\t\t\t\t\t\t\"to\": \"01:02:05,300\"\n\t\t\t\t\t},\n"
                           "\t\t\t\t\t\"offsets\": {\n\t\t\t\t\t\t\"from\": 3725000,\n"
                           "\t\t\t\t\t\t\"to\": 3725300\n\t\t\t\t\t},\n"
                           "\t\t\t\t\t\"id\": 1,\n\t\t\t\t\t\"p\": 0.5,\n\t\t\t\t\t\"t_dtw\": -1\n"
                           "\t\t\t\t}\n\t\t\t]\n\t\t}\n\t]\n}\n"));
}

static void text_stays_text(void **state)
{
    (void)state;
    const steno_token token = {"a\n\n\033\\$(b)`:%'", NAN, NAN, 1, 7};
    const steno_segment segment = {.text = token.text, .token_details = &token, .token_count = 1};
    whisper_cpp_layout layout = plain();
    layout.tokens = true;
    layout.model.path = "m\xFF\".bin";
    json_t *document = json_loads(lay_out(WHISPER_CPP_JSON, layout, &segment, 1), 0, NULL);
    const char *path, *text;
    assert_int_equal(
        json_unpack(document, "{s{ss} s[{ss}]}", "params", "model", &path, "transcription", "text", &text),
        0);
    assert_string_equal(path, "m\xEF\xBF\xBD\".bin");
    assert_string_equal(text, token.text);
    json_decref(document);
    assert_string_equal(lay_out(WHISPER_CPP_TXT, layout, &segment, 1), "a  \xEF\xBF\xBD\\$(b)`:%'\n");
    assert_non_null(strstr(lay_out(WHISPER_CPP_WTS, layout, &segment, 1), "\\$(b)\\`\\:\\\\\\\\%’'"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_lists),
        cmocka_unit_test(speakers_and_special_tokens),
        cmocka_unit_test(a_character_of_two_tokens_is_one_entry),
        cmocka_unit_test(text_stays_text),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
