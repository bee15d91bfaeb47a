/* Gives each kept input to its target. Those named seed-* must be accepted, or the fuzzers would start from
 * nothing; those in the table below must be refused as it says. */
#include "fuzz/targets.h"

#include "base/system.h"
#include "support/support.h"

#include <stdlib.h>

static const struct {
    const char *input, *words;
} refusals[] = {
    {"folder/shard-outside", "not a file of its own folder"},
    {"folder/tensors-overlap", "its tensors overlap"},
    {"folder/long-token", "token 1 has more than 1024 bytes"},
    {"folder/pieces-end-in-zeros", "not a whole SentencePiece model"},
    {"gguf/prompts-without-language", "none of its prompts is for a language"},
    {"ggml/ends-in-zeros", "makes no sense"},
    {"ggml/stub-whisper", "its 'num_mel_bins' is 1"},
    {"onnx/stub-branch", "calls for 128 x 129 x 3"},
    {"folder/encoder-of-nan", "numbers that are not finite"},
    {"folder/whisper-of-nan", "numbers that are not finite"},
};

static void judge(const char *input, steno_status status, const steno_error *error)
{
    if (strstr(input, "/seed-") && status != STENO_OK) {
        print_error("%s: %s\n", input, error->message);
        fail();
    }
    for (size_t i = 0; i < STENO_COUNT(refusals); i++)
        if (strcmp(input, refusals[i].input) == 0)
            support_expect_words(input, 0, status == STENO_OK ? "" : error->message, refusals[i].words);
}

static void replay(const fuzz_target *target, const char *name)
{
    char input[256];
    snprintf(input, sizeof input, "%s/%s", target->name, name);
    steno_string bytes = {0};
    fuzz_read_stored(&bytes, input);
    steno_error error;
    const steno_status status = fuzz_run(target, (const uint8_t *)bytes.items, bytes.count, &error);
    steno_string_free(&bytes);
    judge(input, status, &error);
}

static void replay_all(void **state)
{
    const fuzz_target *target = *state;
    char folder[1024];
    snprintf(folder, sizeof folder, "%s/%s", FUZZ_INPUTS, target->name);
    steno_folder_listing names = {0};
    assert_true(steno_system_list_folder(&names, folder) && names.count > 0);
    for (size_t i = 0; i < names.count; i++)
        replay(target, names.items[i]);
    steno_folder_listing_free(&names);
}

int main(void)
{
    struct CMUnitTest tests[FUZZ_TARGET_COUNT];
    for (size_t i = 0; i < FUZZ_TARGET_COUNT; i++)
        tests[i] = (struct CMUnitTest){
            .name = fuzz_targets[i].name, .test_func = replay_all, .initial_state = (void *)&fuzz_targets[i]};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
