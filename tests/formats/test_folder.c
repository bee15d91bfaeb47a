#include "formats/samples.h"

static const char CONFIG[] = "{\"model_type\": \"whisper\"}";

static char folder_name[32];

static const char *in_folder(const char *name)
{
    char path[128];
    snprintf(path, sizeof path, "%s/%s", folder_name, name);
    return support_temporary_path(path);
}

static void add_file(const char *name, const char *text)
{
    support_write_file(in_folder(name), text, strlen(text));
}

static steno_string safetensors(const char *header)
{
    steno_string file = {0};
    put_u64(&file, strlen(header));
    put_text(&file, header);
    return file;
}

/* `header` describes the floats 1 to 6. */
static void add_weights(const char *name, const char *header)
{
    steno_string file = safetensors(header);
    put_ramp(&file, 1, 6);
    support_write_file(in_folder(name), file.items, file.count);
    steno_string_free(&file);
}

#define TENSOR(name, shape, offsets)                                                                         \
    "{\"" name "\": {\"dtype\": \"F32\", \"shape\": " shape ", \"data_offsets\": " offsets "}}"

/* Starts a folder that holds a config.json, and weights of this name unless it is NULL. */
static const char *new_folder(const char *weights)
{
    static int count;
    snprintf(folder_name, sizeof folder_name, "folder-%d", count++);
    assert_ok(steno_folder_create(in_folder(""), &error));
    add_file("config.json", CONFIG);
    if (weights)
        add_weights(weights, TENSOR("w", "[2, 3]", "[0, 24]"));
    return support_temporary_path(folder_name);
}

static steno_string every_type(void)
{
    steno_string file =
        safetensors("{\"__metadata__\": {\"format\": \"pt\"},"
                    "\"f32\": {\"dtype\": \"F32\", \"shape\": [2, 1, 3], \"data_offsets\": [0, 24]},"
                    "\"f16\": {\"dtype\": \"F16\", \"shape\": [2], \"data_offsets\": [24, 28]},"
                    "\"bf16\": {\"dtype\": \"BF16\", \"shape\": [2], \"data_offsets\": [28, 32]},"
                    "\"none\": {\"dtype\": \"F32\", \"shape\": [0, 3], \"data_offsets\": [32, 32]},"
                    "\"i32\": {\"dtype\": \"I32\", \"shape\": [1], \"data_offsets\": [32, 36]},"
                    "\"i64\": {\"dtype\": \"I64\", \"shape\": [], \"data_offsets\": [36, 44]}}  ");
    put_ramp(&file, 1, 6);
    put_u32(&file, 0x40003C00);
    put_u32(&file, 0x40404000);
    put_u32(&file, 7);
    put_u64(&file, 9);
    return file;
}

static void every_type_is_read(void **state)
{
    (void)state;
    const char *paths[] = {new_folder(NULL), in_folder(""), in_folder("model.safetensors")};
    steno_string file = every_type();
    support_write_file(paths[2], file.items, file.count);
    for (size_t i = 0; i < STENO_COUNT(paths); i++) {
        steno_checkpoint checkpoint;
        assert_ok(steno_checkpoint_open(&checkpoint, paths[i], &error));
        assert_string_equal(steno_format_name(checkpoint.format), "safetensors");
        assert_string_equal(checkpoint.architecture, "whisper");
        assert_int_equal(checkpoint.tensors.count, 6);
        const steno_tensor *tensor = expect_ramp(&checkpoint, "f32", 1, 6);
        assert_memory_equal(tensor->shape, ((int64_t[]){2, 1, 3, 1}), sizeof tensor->shape);
        steno_checkpoint_evict(&checkpoint, tensor);
        expect_ramp(&checkpoint, "f32", 1, 6);
        expect_ramp(&checkpoint, "f16", 1, 2);
        expect_ramp(&checkpoint, "bf16", 2, 2);
        expect_ramp(&checkpoint, "none", 0, 0);
        expect_ramp(&checkpoint, "i32", 7, 1);
        assert_int_equal(expect_ramp(&checkpoint, "i64", 9, 1)->rank, 0);
        assert_null(steno_checkpoint_find(&checkpoint, "f64"));
        steno_checkpoint_close(&checkpoint);
    }
    expect_every_cut_refused(&file, paths[2]);
    expect_damage_survived(&file, steno_read_safetensors);
    steno_string_free(&file);
}

static void faulty_headers_are_refused(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {TENSOR("w", "[2, 2]", "[0, 24]"), "does not fit its shape"},
        {TENSOR("w", "[2, 3]", "[4, 28]"), "cut off"},
        {TENSOR("w", "[2, 3]", "[-4, 20]"), "not described"},
        {TENSOR("w", "6", "[0, 24]"), "not described"},
        {TENSOR("w", "[-2, -3]", "[0, 24]"), "impossible shape"},
        {TENSOR("w", "[4294967296, 4294967296]", "[0, 0]"), "impossible shape"},
        {TENSOR("w", "[1, 1, 1, 2, 3]", "[0, 24]"), "more than 4 dimensions"},
        {TENSOR("\\u001b[2J", "[7]", "[0, 24]"), "'?[2J'"},
        {"{\"w\": ", "not valid JSON"},
        {"{\"a\": {\"dtype\": \"F32\", \"shape\": [6], \"data_offsets\": [0, 24]},"
         " \"b\": {\"dtype\": \"F32\", \"shape\": [1], \"data_offsets\": [8, 12]}}",
         "its tensors overlap"},
        {"{}", "no tensors"},
    };
    const char *folder = new_folder(NULL);
    for (size_t i = 0; i < STENO_COUNT(cases); i++) {
        add_weights("model.safetensors", cases[i][0]);
        expect_refusal(folder, STENO_ERROR_FORMAT, cases[i][1]);
    }
    add_weights("model.safetensors",
                "{\"w\": {\"dtype\": \"U8\", \"shape\": [24], \"data_offsets\": [0, 24]}}");
    expect_refusal(folder, STENO_ERROR_UNSUPPORTED, "tensor 'w' has type U8");
}

static void shards_are_joined(void **state)
{
    (void)state;
    const char *paths[] = {new_folder("other.safetensors"), in_folder("2.safetensors")};
    add_weights("1.safetensors", TENSOR("b", "[2]", "[0, 8]"));
    add_weights("2.safetensors", TENSOR("a", "[4]", "[8, 24]"));
    add_file("model.safetensors.index.json",
             "{\"weight_map\": {\"b\": \"1.safetensors\", \"a\": \"2.safetensors\"}}");
    steno_checkpoint checkpoint;
    for (size_t i = 0; i < STENO_COUNT(paths); i++) {
        assert_ok(steno_checkpoint_open(&checkpoint, paths[i], &error));
        expect_ramp(&checkpoint, "a", 3, 4);
        expect_ramp(&checkpoint, "b", 1, 2);
        steno_checkpoint_close(&checkpoint);
    }
    assert_ok(steno_checkpoint_open(&checkpoint, in_folder("other.safetensors"), &error));
    assert_int_equal(checkpoint.tensors.count, 1);
    steno_checkpoint_close(&checkpoint);

    add_weights("2.safetensors", TENSOR("b", "[2]", "[0, 8]"));
    expect_refusal(paths[0], STENO_ERROR_FORMAT, "two tensors are named 'b'");
    assert_ok(steno_path_remove(paths[1], &error));
    expect_refusal(paths[0], STENO_ERROR_IO, "2.safetensors");
}

static void shards_stay_in_their_folder(void **state)
{
    (void)state;
    static const char *const names[] = {"\"../w\"", "\"/w\"", "\"..\\\\w\"",  "\"C:w\"",
                                        "\"..\"",   "\"\"",   "\"w\\u0000\"", "1"};
    const char *folder = new_folder("w");
    for (size_t i = 0; i < STENO_COUNT(names); i++) {
        char index[64];
        snprintf(index, sizeof index, "{\"weight_map\": {\"w\": %s}}", names[i]);
        add_file("model.safetensors.index.json", index);
        expect_refusal(folder, STENO_ERROR_FORMAT, "not a file of its own folder");
    }
}

static void links_are_followed_as_in_a_cache(void **state)
{
    (void)state;
    new_folder("blob");
    assert_ok(steno_folder_create(in_folder("snapshot"), &error));
    assert_ok(steno_file_rename(in_folder("config.json"), in_folder("config-blob"), &error));
    assert_true(support_shell("ln -s ../blob '%s'", in_folder("snapshot/model.safetensors")));
    assert_true(support_shell("ln -s ../config-blob '%s'", in_folder("snapshot/config.json")));
    steno_checkpoint checkpoint;
    assert_ok(steno_checkpoint_open(&checkpoint, in_folder("snapshot/model.safetensors"), &error));
    expect_ramp(&checkpoint, "w", 1, 6);
    steno_checkpoint_close(&checkpoint);
}

static void keys_are_merged_however_they_were_saved(void **state)
{
    (void)state;
    const char *folder = new_folder("model.safetensors");
    add_file("generation_config.json", "{\"both\": 1, \"unset\": [2], \"own\": 3, \"words\": "
                                       "\"\\\"NaN\\\\\", \"odd\": [NaN, Infinity, -Infinity]}");
    add_file("config.json",
             STENO_BYTE_ORDER_MARK "{\r\n\"model_type\": \"x\",\r\n\"both\": 4, \"unset\": null}\r\n");
    steno_checkpoint checkpoint;
    assert_ok(steno_checkpoint_open(&checkpoint, folder, &error));
    expect_keys(&checkpoint, "{\"model_type\": \"x\", \"both\": 4, \"unset\": [2], \"own\": 3, \"words\": "
                             "\"\\\"NaN\\\\\", \"odd\": [null, null, null]}");
    assert_int_equal(checkpoint.vocabulary.ends.count, 0);
    steno_checkpoint_close(&checkpoint);
}

static void faulty_json_is_refused_by_name(void **state)
{
    (void)state;
    static const char *const cases[][3] = {
        {"config.json", "{\"model_type\": \"whi", "config.json': it is cut off"},
        {"config.json", "{\n\"a\": 1,,", "config.json': it is not valid JSON at line 2"},
        {"config.json", "[]", "not a JSON object"},
        {"config.json", "{}", "no model_type"},
        {"config.json", "\xFF\xFE{", "UTF-16"},
        {"generation_config.json", "", "generation_config.json': it is empty"},
        {"tokenizer.json", "version https://git-lfs.github.com/spec/v1\n",
         "tokenizer.json': it is a Git LFS"},
        {"vocab.json", "{\"a\": 0, \"b\": 0}", "two tokens have the id 0"},
        {"vocab.json", "{\"a\": 4000000000}", "an id from 0"},
        {"vocab.json", "{\"a\": \"0\"}", "an id from 0"},
        {"vocab.json", "{}", "no tokens"},
        {"model.safetensors", "version https://git-lfs.github.com/spec/v1\n",
         "safetensors': it is a Git LFS"},
    };
    for (size_t i = 0; i < STENO_COUNT(cases); i++) {
        const char *folder = new_folder("model.safetensors");
        add_file(cases[i][0], cases[i][1]);
        expect_refusal(folder, STENO_ERROR_FORMAT, cases[i][2]);
    }
    const char *folder = new_folder("model.safetensors");
    assert_ok(steno_path_remove(in_folder("config.json"), &error));
    expect_refusal(folder, STENO_ERROR_FORMAT, "no config.json");
}

static steno_string repeat(const char *start, const char *item, int count, const char *end)
{
    steno_string text = {0};
    put_text(&text, start);
    for (int i = 0; i < count; i++)
        put_text(&text, item);
    put_text(&text, end);
    return text;
}

static void too_many_values_are_refused_unparsed(void **state)
{
    (void)state;
    steno_string text = repeat("{\"a\": [", "{},", STENO_READER_MAX_VALUES / 2, "0]}");
    const char *folder = new_folder("model.safetensors");
    add_file("config.json", text.items);
    expect_refusal(folder, STENO_ERROR_UNSUPPORTED, "config.json': its JSON holds more than 2097152 values");
    add_weights("model.safetensors", text.items);
    expect_refusal(folder, STENO_ERROR_UNSUPPORTED, "safetensors': its JSON holds more than 2097152 values");
    steno_string_free(&text);
}

static void tokens_and_shards_have_limits(void **state)
{
    (void)state;
    const char *folder = new_folder("model.safetensors");
    for (int size = STENO_READER_LONGEST_TOKEN; size <= STENO_READER_LONGEST_TOKEN + 1; size++) {
        steno_string text = repeat("{\"", "a", size, "\": 3}");
        add_file("vocab.json", text.items);
        steno_string_free(&text);
        steno_checkpoint checkpoint;
        assert_int_equal(steno_checkpoint_open(&checkpoint, folder, NULL) == STENO_OK, size == 1024);
        steno_checkpoint_close(&checkpoint);
    }
    expect_refusal(folder, STENO_ERROR_UNSUPPORTED, "token 3 has more than 1024 bytes");

    steno_string index = {0};
    for (int shard = 0; shard <= 1000; shard++)
        steno_string_format(&index, "%s\"%d\": \"%d\"", shard ? ", " : "{\"weight_map\": {", shard, shard);
    put_text(&index, "}}");
    folder = new_folder(NULL);
    add_file("model.safetensors.index.json", index.items);
    expect_refusal(folder, STENO_ERROR_UNSUPPORTED, "more than 1000 shards");
    steno_string_free(&index);
}

static void whisper_tokens_become_bytes(void **state)
{
    (void)state;
    const char *folder = new_folder("model.safetensors");
    add_file("tokenizer.json", "{\"model\": {\"vocab\": {\"Ġa\": 0}}}");
    steno_checkpoint checkpoint;
    assert_ok(steno_checkpoint_open(&checkpoint, folder, &error));
    expect_token(&checkpoint, 0, " a", 2);
    steno_checkpoint_close(&checkpoint);

    add_file("vocab.json", "{\"model\": 4, \"ĀĠġłŃ\": 0, \"èģ\": 1, \"\": 2, \"聘\": 5}");
    assert_ok(steno_checkpoint_open(&checkpoint, folder, &error));
    assert_int_equal(checkpoint.vocabulary.ends.count, 6);
    expect_token(&checkpoint, 0, "\0 \x7F\xA0\xAD", 5);
    expect_token(&checkpoint, 1, "\xE8\x81", 2);
    expect_token(&checkpoint, 2, "", 0);
    expect_token(&checkpoint, 3, "", 0);
    expect_token(&checkpoint, 4, "model", 5);
    expect_token(&checkpoint, 5, "聘", 3);
    steno_checkpoint_close(&checkpoint);
}

static void other_tokens_stay_as_they_are_spelled(void **state)
{
    (void)state;
    const char *folder = new_folder("model.safetensors");
    add_file("config.json", "{\"model_type\": \"parakeet_tdt\"}");
    add_file("tokenizer.model", "\n\x07\n\x05<unk>\n\x09\n\x05▁è\x18\x01\x12\x01x");
    steno_checkpoint checkpoint;
    assert_ok(steno_checkpoint_open(&checkpoint, folder, &error));
    assert_int_equal(checkpoint.vocabulary.ends.count, 2);
    expect_token(&checkpoint, 1, "▁è", 5);
    steno_checkpoint_close(&checkpoint);
    add_file("tokenizer.model", "\n\x07\n\x05<unk>\n\x09\n");
    expect_refusal(folder, STENO_ERROR_FORMAT, "not a whole SentencePiece model");

    add_file("tokenizer.json",
             "{\"model\": {\"vocab\": [[\"<unk>\", 0], [\"▁è\", -1.5]]}, \"added_tokens\": "
             "[{\"id\": 0, \"content\": \"<unk>\"}, {\"id\": 2, \"content\": \"<en-US>\"}]}");
    assert_ok(steno_checkpoint_open(&checkpoint, folder, &error));
    expect_token(&checkpoint, 1, "▁è", 5);
    expect_token(&checkpoint, 2, "<en-US>", 7);
    steno_checkpoint_close(&checkpoint);
}

static void feature_settings_come_from_either_file(void **state)
{
    (void)state;
    static const char *const cases[][3] = {
        {"preprocessor_config.json", "{\"n_fft\": 1}",
         "{\"model_type\": \"x\", \"feature_extractor\": {\"n_fft\": 1}}"},
        {"processor_config.json", "{\"feature_extractor\": {\"n_fft\": 2}, \"num_prompts\": 3}",
         "{\"model_type\": \"x\", \"feature_extractor\": {\"n_fft\": 2}, \"num_prompts\": 3}"},
    };
    const char *folder = new_folder("model.safetensors");
    add_file("config.json", "{\"model_type\": \"x\"}");
    for (size_t i = 0; i < STENO_COUNT(cases); i++) {
        add_file(cases[i][0], cases[i][1]);
        steno_checkpoint checkpoint;
        assert_ok(steno_checkpoint_open(&checkpoint, folder, &error));
        expect_keys(&checkpoint, cases[i][2]);
        steno_checkpoint_close(&checkpoint);
    }
}

static void folders_of_other_weights_are_explained(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"pytorch_model.bin", "pytorch_model.bin, a pickle"},
        {"pytorch_model-00001-of-00002.bin", "a pickle"},
        {"model.bin", "CTranslate2"},
        {"adapter_config.json", "LoRA adapter"},
        {"weights.safetensors", "give the path of the .safetensors file"},
        {"ggml-base.bin", "the model file within it"},
        {"a.nemo", ".nemo checkpoint"},
        {"small.pt", ".pt checkpoint"},
        {"snapshots", "Hugging Face cache"},
        {"notes.txt", "no model.safetensors"},
    };
    for (size_t i = 0; i < STENO_COUNT(cases); i++)
        expect_refusal(new_folder(cases[i][0]), STENO_ERROR_FORMAT, cases[i][1]);
}

static void a_real_folder_is_read(void **state)
{
    (void)state;
    steno_checkpoint checkpoint;
    assert_ok(steno_checkpoint_open(&checkpoint, support_model_path("whisper-tiny"), &error));
    assert_int_equal(checkpoint.tensors.count, 11 + 15 * 4 + 24 * 4);
    assert_int_equal(json_integer_value(json_object_get(checkpoint.keys, "d_model")), 384);
    assert_true(json_is_array(json_object_get(checkpoint.keys, "alignment_heads")));
    expect_token(&checkpoint, 188, "\0", 1);
    expect_token(&checkpoint, 220, " ", 1);
    expect_token(&checkpoint, 8171, "\xE8\x81", 2);
    expect_token(&checkpoint, 50256, "", 0);
    steno_checkpoint_close(&checkpoint);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_type_is_read),
        cmocka_unit_test(faulty_headers_are_refused),
        cmocka_unit_test(shards_are_joined),
        cmocka_unit_test(shards_stay_in_their_folder),
        cmocka_unit_test(links_are_followed_as_in_a_cache),
        cmocka_unit_test(keys_are_merged_however_they_were_saved),
        cmocka_unit_test(faulty_json_is_refused_by_name),
        cmocka_unit_test(too_many_values_are_refused_unparsed),
        cmocka_unit_test(tokens_and_shards_have_limits),
        cmocka_unit_test(whisper_tokens_become_bytes),
        cmocka_unit_test(other_tokens_stay_as_they_are_spelled),
        cmocka_unit_test(feature_settings_come_from_either_file),
        cmocka_unit_test(folders_of_other_weights_are_explained),
        cmocka_unit_test(a_real_folder_is_read),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
