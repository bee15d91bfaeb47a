#include "models/conformer/config.h"
#include "support/support.h"

#include <string.h>

static const char PARAKEET[] = "{\"vocab_size\": 1025, \"durations\": [0, 1, 2], \"encoder_config\": {}}";
static const char NEMOTRON[] =
    "{\"vocab_size\": 1025, \"prompt_dictionary\": {\"auto\": 101, \"en-US\": 0},"
    " \"supported_num_lookahead_tokens\": [0, 3, 13],"
    " \"encoder_config\": {\"sliding_window\": 57, \"default_num_lookahead_tokens\": 3}}";

/* A configuration with `change` merged into it, through steno's own keys and back. */
static steno_status read_changed(conformer_shape *shape, const char *config, const char *change,
                                 steno_error *error)
{
    const steno_checkpoint folder = {.architecture = config == NEMOTRON ? "nemotron3_5_asr" : "parakeet_tdt",
                                     .keys = json_loads(config, 0, NULL)};
    json_t *changes = json_loads(change, 0, NULL);
    assert_int_equal(json_object_update_recursive(folder.keys, changes), 0);
    steno_status status = steno_conformer_read_config(shape, &folder, error);
    json_t *keys = status == STENO_OK ? steno_conformer_shape_keys(shape) : NULL;
    if (status == STENO_OK)
        status = steno_conformer_shape_read(shape, keys, "", error);
    json_decref(keys);
    json_decref(changes);
    json_decref(folder.keys);
    return status;
}

static void what_is_left_unsaid_is_as_in_transformers(void **state)
{
    (void)state;
    conformer_shape shape;
    assert_ok(read_changed(&shape, PARAKEET, "{}", &error));
    assert_true(shape.mels == 80 && shape.width == 1024 && shape.layers == 24 && shape.pieces == 1024);
    assert_true(shape.has_biases && shape.has_convolution_biases && shape.scales_input && !shape.streaming);
    assert_int_equal(shape.durations.count, 3);
    assert_int_equal(steno_conformer_subsampled(&shape, 128), 16);
}

static void a_streaming_model_lists_its_default_look_ahead_first(void **state)
{
    (void)state;
    conformer_shape shape;
    assert_ok(read_changed(&shape, NEMOTRON, "{}", &error));
    assert_int_equal(shape.left_context, 56);
    assert_int_equal(shape.look_aheads.count, 4);
    assert_memory_equal(shape.look_aheads.items, ((int[]){3, 0, 13, 1}), sizeof(int[4]));
    assert_string_equal(shape.prompt_names[0].name, "auto");
    assert_int_equal(shape.prompt_names[0].id, 101);
    assert_int_equal(steno_conformer_subsampled(&shape, 128), 17);
}

static void a_fault_is_named(void **state)
{
    (void)state;
    static const struct {
        const char *config, *change, *words;
    } faults[] = {
        {PARAKEET, "{\"encoder_config\": 1}", "encoder_config"},
        {PARAKEET, "{\"encoder_config\": {\"hidden_size\": 99999999999}}", "width"},
        {PARAKEET, "{\"encoder_config\": {\"num_hidden_layers\": \"24\"}}", "layers"},
        {PARAKEET, "{\"encoder_config\": {\"num_attention_heads\": 4}}", "heads"},
        {PARAKEET, "{\"encoder_config\": {\"conv_kernel_size\": 8}}", "middle tap"},
        {PARAKEET, "{\"encoder_config\": {\"subsampling_factor\": 4}}", "subsampling_factor"},
        {PARAKEET, "{\"feature_extractor\": {\"sampling_rate\": 8000}}", "sampling_rate"},
        {PARAKEET, "{\"hidden_act\": \"tanh\"}", "hidden_act"},
        {PARAKEET, "{\"blank_token_id\": 0}", "blank_token_id"},
        {PARAKEET, "{\"durations\": [-1]}", "durations"},
        {NEMOTRON, "{\"supported_num_lookahead_tokens\": [32]}", "look_aheads"},
        {NEMOTRON, "{\"prompt_dictionary\": {\"xx\": 128}}", "prompt_ids"},
        {NEMOTRON, "{\"prompt_dictionary\": {\"x\\ny\": 1}}", "languages"},
        {NEMOTRON, "{\"default_prompt_id\": 128}", "no default"},
    };
    for (size_t i = 0; i < STENO_COUNT(faults); i++) {
        conformer_shape shape;
        steno_error error = {0};
        assert_int_not_equal(read_changed(&shape, faults[i].config, faults[i].change, &error), STENO_OK);
        support_expect_words(__FILE__, __LINE__, error.message, faults[i].words);
    }
}

static uint64_t parameters_of(const char *name)
{
    steno_checkpoint checkpoint;
    steno_blueprint blueprint;
    assert_ok(steno_conformer_imitate(&checkpoint, name, &error));
    assert_ok(steno_blueprint_invent(&blueprint, &checkpoint, &error));
    assert_string_equal(blueprint.name, name);
    for (size_t i = 0; i < blueprint.tensors.count; i++)
        assert_true(strlen(blueprint.tensors.items[i].tensor.name) <= 63); /* GGUF's limit */
    const uint64_t parameters = steno_blueprint_parameters(&blueprint);
    steno_blueprint_close(&blueprint);
    steno_checkpoint_close(&checkpoint);
    return parameters;
}

static void imitations_have_the_published_sizes(void **state)
{
    (void)state;
    const uint64_t front_end = 128 * 257 + 400; /* the filters and window in Parakeet's files */
    assert_int_equal(parameters_of("parakeet-tdt-0.6b-v3") + front_end, 627090582);
    assert_int_equal(parameters_of("nemotron-3.5-asr-streaming-0.6b"), 637997088);
    assert_int_equal(parameters_of("nemotron-speech-streaming-en-0.6b"), 618084865);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(what_is_left_unsaid_is_as_in_transformers),
        cmocka_unit_test(a_streaming_model_lists_its_default_look_ahead_first),
        cmocka_unit_test(a_fault_is_named),
        cmocka_unit_test(imitations_have_the_published_sizes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
