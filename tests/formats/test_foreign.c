#include "formats/samples.h"

static void other_files_are_named_for_what_they_are(void **state)
{
    (void)state;
    static const struct {
        int offset;
        const char *bytes, *words;
    } cases[] = {
        {0, "", "it is empty"},
        {64, "", "unfinished download"},
        {0, "version https://git-lfs.github.com/spec/v1\noid sha256:0\n", "git lfs pull"},
        {0, STENO_BYTE_ORDER_MARK "\r\n<!DOCTYPE html>", "web page"},
        {0, "<html>", "web page"},
        {0, "Entry not found", "server's error message"},
        {0, "{\"error\":\"Repository not found\"}", "server's error message"},
        {0, "{\"d_model\": 384}", "give the folder"},
        {0, "PK\x03\x04", "PyTorch checkpoint"},
        {0, "\x80\x02\x8A", "PyTorch pickle"},
        {6, "WhisperSpec", "CTranslate2"},
        {0, "\x1F\x8B\x08", ".nemo"},
        {0, "RIFF....WAVE", "audio or video"},
        {0, "\xFF\xFB\x90", "audio or video"},
        {4, "ftypM4A ", "audio or video"},
        {0, "some notes", "it is not a model"},
    };
    for (size_t i = 0; i < STENO_COUNT(cases); i++) {
        steno_string file = {0};
        steno_string_append(&file, (char[64]){0}, (size_t)cases[i].offset);
        put_text(&file, cases[i].bytes);
        expect_refusal(save(&file, "model.bin"), STENO_ERROR_FORMAT, cases[i].words);
    }
    steno_string tar = {0};
    steno_string_format(&tar, "%-257sustar", "./model_config.yaml");
    expect_refusal(save(&tar, "model.nemo"), STENO_ERROR_FORMAT, "tar archive");
}

static void a_missing_file_is_named(void **state)
{
    (void)state;
    expect_refusal(support_temporary_path("absent.gguf"), STENO_ERROR_IO, "cannot open");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(other_files_are_named_for_what_they_are),
        cmocka_unit_test(a_missing_file_is_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
