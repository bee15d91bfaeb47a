#include "formats/samples.h"

#include <math.h>
#include <utime.h>

static void put_words(steno_string *file, const uint32_t *words, size_t count)
{
    steno_string_append(file, words, count * sizeof *words);
}

/* Up to its data. `sizes` are fastest first. */
static void put_record(steno_string *file, const char *name, uint32_t type, uint32_t rank,
                       const uint32_t *sizes)
{
    put_words(file, (uint32_t[]){rank, (uint32_t)strlen(name), type}, 3);
    put_words(file, sizes, rank);
    put_text(file, name);
}

static void put_scalars(steno_string *file, const char *prefix, int count)
{
    for (int i = 0; i < count; i++) {
        char name[32];
        snprintf(name, sizeof name, "%s%d", prefix, i);
        put_record(file, name, STENO_F32, 0, NULL);
        put_ramp(file, (float)i, 1);
    }
}

/* With one encoder layer, one mel band, three tokens, and a wrong count of text positions. */
static steno_string whisper_header(uint32_t file_type)
{
    steno_string file = {0};
    put_words(&file, (uint32_t[]){0x67676D6C, 51865, 1500, 64, 2, 1, 225, 64, 4, 0, 1, file_type, 1, 201},
              14);
    put_ramp(&file, 0, 201);
    steno_string_append(&file,
                        "\3\0\0\0"
                        "\1\0\0\0\0"
                        "\0\0\0\0"
                        "\2\0\0\0\xE8\x81",
                        19);
    return file;
}

static steno_string whisper_file(uint32_t file_type)
{
    steno_string file = whisper_header(file_type);
    put_record(&file, "decoder.positional_embedding", STENO_F32, 2, (uint32_t[]){2, 3});
    put_ramp(&file, 1, 6);
    put_scalars(&file, "t", 11 + 15 - 2);
    put_record(&file, "quantised", STENO_Q8_0, 1, (uint32_t[]){32});
    steno_string_append(&file, &(uint16_t){0x3C00}, 2);
    for (uint8_t i = 0; i < 32; i++)
        steno_string_append(&file, &i, 1);
    return file;
}

static steno_string silero_file(void)
{
    steno_string file = {0};
    put_words(&file, (uint32_t[]){0x67676D6C, 10}, 2);
    put_text(&file, "silero-16k");
    put_words(&file, (uint32_t[]){6, 2,  0,  512, 64, 4,   129, 128, 3,   128, 64,
                                  3, 64, 64, 3,   64, 128, 3,   128, 128, 128, 1},
              22);
    put_scalars(&file, "_model.t", 15);
    return file;
}

/* With no encoder layer, no mel band, one LSTM layer of width 1, and the durations 0 and 2. */
static steno_string parakeet_file(void)
{
    steno_string file = {0};
    put_words(&file,
              (uint32_t[]){0x67676D6C, 1, 5000, 64, 2, 0, 0, 0, 512, 8, 32, 9, 1, 1, 2, 10, 0, 257, 400}, 19);
    put_ramp(&file, 0, 400);
    put_words(&file, (uint32_t[]){0, 2, 1, 1}, 4);
    put_text(&file, "a");
    put_scalars(&file, "joint.joint_net.2.weight", 19 + 3 - 2);
    put_record(&file, "joint.joint_net.2.weight", STENO_F32, 0, NULL);
    put_ramp(&file, 7, 1);
    put_record(&file, "decoder.prediction.dec_rnn.lstm.bias_h_l0", STENO_F32, 1, (uint32_t[]){4});
    steno_string_append(&file, (float[]){1, 2, 4, 3}, 4 * sizeof(float));
    return file;
}

static void whisper_is_read(void **state)
{
    (void)state;
    steno_string file = whisper_file(2007);
    steno_checkpoint checkpoint;
    assert_ok(steno_checkpoint_open(&checkpoint, save(&file, "whisper.bin"), &error));
    assert_string_equal(steno_format_name(checkpoint.format), "ggml");
    assert_string_equal(checkpoint.architecture, "whisper");
    expect_keys(&checkpoint,
                "{\"vocab_size\": 51865, \"d_model\": 64, \"encoder_layers\": 1, \"decoder_layers\": 0,"
                "\"encoder_attention_heads\": 2, \"decoder_attention_heads\": 4, \"num_mel_bins\": 1,"
                "\"max_source_positions\": 1500, \"max_target_positions\": 3}");
    assert_int_equal(checkpoint.vocabulary.ends.count, 3);
    expect_token(&checkpoint, 0, "\0", 1);
    expect_token(&checkpoint, 1, "", 0);
    expect_token(&checkpoint, 2, "\xE8\x81", 2);
    const steno_tensor *table = expect_ramp(&checkpoint, "decoder.positional_embedding", 1, 6);
    assert_memory_equal(table->shape, ((int64_t[]){3, 2, 1, 1}), sizeof table->shape);
    expect_ramp(&checkpoint, "quantised", 0, 32);
    steno_checkpoint_close(&checkpoint);
}

static void silero_is_read(void **state)
{
    (void)state;
    steno_string file = silero_file();
    steno_checkpoint checkpoint;
    assert_ok(steno_checkpoint_open(&checkpoint, save(&file, "silero.bin"), &error));
    assert_string_equal(checkpoint.architecture, "silero");
    expect_ramp(&checkpoint, "t14", 14, 1);
    steno_checkpoint_close(&checkpoint);
}

static void parakeet_is_read_as_its_folder_would_be(void **state)
{
    (void)state;
    steno_string file = parakeet_file();
    steno_checkpoint checkpoint;
    assert_ok(steno_checkpoint_open(&checkpoint, save(&file, "parakeet.bin"), &error));
    assert_string_equal(checkpoint.architecture, "parakeet_tdt");
    expect_keys(
        &checkpoint,
        "{\"vocab_size\": 2, \"blank_token_id\": 1, \"decoder_hidden_size\": 1, \"num_decoder_layers\": 1,"
        "\"max_symbols_per_step\": 10, \"durations\": [0, 2], \"encoder_config\": {\"num_mel_bins\": 0,"
        "\"hidden_size\": 64, \"intermediate_size\": 256, \"num_hidden_layers\": 0,"
        "\"num_attention_heads\": 2, \"conv_kernel_size\": 9, \"subsampling_factor\": 8,"
        "\"subsampling_conv_channels\": 32, \"scale_input\": false, \"attention_bias\": false,"
        "\"convolution_bias\": false}}");
    expect_token(&checkpoint, 0, "a", 1);
    expect_ramp(&checkpoint, "joint.head.weight", 7, 1);
    expect_ramp(&checkpoint, "decoder.lstm.bias_ih_l0", 1, 4);
    const steno_tensor *second = steno_checkpoint_find(&checkpoint, "decoder.lstm.bias_hh_l0");
    assert_non_null(second);
    assert_memory_equal(second->data, (float[4]){0}, 4 * sizeof(float));
    steno_checkpoint_close(&checkpoint);
}

static void what_cannot_be_used_is_refused(void **state)
{
    (void)state;
    steno_string file = whisper_file(1007);
    expect_refusal(save(&file, "old.bin"), STENO_ERROR_UNSUPPORTED, "quantised in version 1");
    file = whisper_header(1);
    expect_refusal(save(&file, "stub.bin"), STENO_ERROR_FORMAT, "no tensors");
    file = whisper_file(2007);
    put_scalars(&file, "t", 1);
    expect_refusal(save(&file, "twice.bin"), STENO_ERROR_FORMAT, "two tensors are named 't0'");
    put_u32(&file, 0x67676D6C);
    put_ramp(&file, 1, 20);
    expect_refusal(save(&file, "other.bin"), STENO_ERROR_FORMAT, "not a Whisper or Parakeet model's");
}

static steno_status read_and_finish(steno_checkpoint *checkpoint, steno_cursor file, steno_error *error)
{
    STENO_TRY(steno_read_ggml(checkpoint, file, error));
    return steno_reader_finish(checkpoint, error);
}

static void damage_is_survived(void **state)
{
    (void)state;
    steno_string files[] = {whisper_file(2007), silero_file(), parakeet_file()};
    for (size_t i = 0; i < STENO_COUNT(files); i++) {
        expect_every_cut_refused(&files[i], support_temporary_path("cut.bin"));
        expect_damage_survived(&files[i], read_and_finish);
        steno_string_free(&files[i]);
    }
}

/* The two hold the same release, whose convolutions the ggml file rounds to f16. */
static void published_silero_files_agree(void **state)
{
    (void)state;
    const char *ggml_path = support_shared_path("models/for-tests-silero-v6.2.0-ggml.bin");
    const char *onnx_path = support_shared_path("models/silero_vad.onnx");
    steno_checkpoint ggml, onnx;
    assert_ok(steno_checkpoint_open(&ggml, ggml_path, &error));
    assert_ok(steno_checkpoint_open(&onnx, onnx_path, &error));
    assert_int_equal(onnx.tensors.count, 15);
    for (size_t t = 0; t < onnx.tensors.count; t++) {
        const steno_tensor *exact = &onnx.tensors.items[t],
                           *rounded = steno_checkpoint_find(&ggml, exact->name);
        assert_non_null(rounded);
        assert_int_equal(steno_tensor_elements(rounded), steno_tensor_elements(exact));
        for (size_t i = 0; i < steno_tensor_elements(exact); i++) {
            float a, b;
            steno_tensor_read(exact, i, 1, &a);
            steno_tensor_read(rounded, i, 1, &b);
            assert_true(fabsf(a - b) <= fabsf(a) * 0x1p-11F + 0x1p-25F);
        }
    }
    steno_checkpoint_close(&ggml);
    steno_checkpoint_close(&onnx);
}

static uint64_t stamp_of(const char *path)
{
    steno_checkpoint checkpoint;
    assert_ok(steno_checkpoint_open(&checkpoint, path, &error));
    const uint64_t stamp = checkpoint.stamp;
    steno_checkpoint_close(&checkpoint);
    return stamp;
}

static void a_stamp_changes_when_the_file_does(void **state)
{
    (void)state;
    steno_string file = silero_file();
    const char *path = save(&file, "stamped.bin");
    assert_int_equal(utime(path, &(struct utimbuf){0}), 0);
    const uint64_t before = stamp_of(path);
    assert_true(before != 0 && stamp_of(path) == before);
    file = silero_file();
    assert_true(stamp_of(save(&file, "stamped.bin")) != before);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(whisper_is_read),
        cmocka_unit_test(silero_is_read),
        cmocka_unit_test(parakeet_is_read_as_its_folder_would_be),
        cmocka_unit_test(what_cannot_be_used_is_refused),
        cmocka_unit_test(a_stamp_changes_when_the_file_does),
        cmocka_unit_test(damage_is_survived),
        cmocka_unit_test(published_silero_files_agree),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
