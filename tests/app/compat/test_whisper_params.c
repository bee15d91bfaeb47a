/* What whisper.cpp's settings mean for a Whisper that the tests cannot download. */
#include "server/whisper_params.h"
#include "support/support.h"

#include <string.h>

static void an_english_model_passes_over_the_language(void **state)
{
    (void)state;
    const steno_model_info english = {.family = "whisper", .language_count = 1, .max_beam_size = 5};
    const whisper_params params = {0};
    steno_stream_options stream;
    steno_stream_options_init(&stream, sizeof stream);
    stream.language = "de";
    stream.translate = true;
    const char *remark = whisper_params_apply(&params, &english, &stream);
    assert_true(remark && strstr(remark, "knows only English"));
    assert_string_equal(stream.language, "en");
    assert_false(stream.translate);
    assert_null(whisper_params_apply(&params, &english, &stream));
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(an_english_model_passes_over_the_language)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
