#include "formats/samples.h"
#include "models/conformer/shape.h"

#include <math.h>
#include <stdlib.h>

/* ---- Files that the peers' converters wrote -------------------------------------------------------- */

typedef struct model {
    steno_checkpoint checkpoint;
    steno_blueprint blueprint;
} model;

static void open_fixture(model *m, const char *folder, const char *name)
{
    char path[128];
    snprintf(path, sizeof path, "fixtures/%s%s", folder, name);
    assert_ok(steno_checkpoint_open(&m->checkpoint, support_shared_path(path), &error));
    m->blueprint = (steno_blueprint){.source = &m->checkpoint};
    assert_ok(steno_conformer_read(&m->blueprint, &error));
    assert_string_equal(m->blueprint.error.message, "");
}

static void close_model(model *m)
{
    steno_blueprint_close(&m->blueprint);
    steno_checkpoint_close(&m->checkpoint);
}

/* An LSTM's two biases count as their sum. */
static float *read_values(const model *m, const steno_tensor *tensor)
{
    const size_t count = steno_tensor_elements(tensor);
    float *values = support_allocate(2 * count, sizeof *values);
    steno_tensor_read(tensor, 0, count, values);
    if (strstr(tensor->name, "lstm.bias_")) {
        char other[64];
        snprintf(other, sizeof other, "decoder.lstm.bias_%s%s", strstr(tensor->name, "_ih") ? "hh" : "ih",
                 strrchr(tensor->name, '_'));
        steno_tensor_read(&steno_blueprint_find(&m->blueprint, other)->tensor, 0, count, values + count);
        for (size_t i = 0; i < count; i++)
            values[i] += values[count + i];
    }
    return values;
}

/* The file's tensor may have more rows and columns, which must then be zero. */
static void expect_same_values(const model *folder, const model *file, const steno_tensor *exact)
{
    const steno_tensor *stored = &steno_blueprint_find(&file->blueprint, exact->name)->tensor;
    float *wanted = read_values(folder, exact), *got = read_values(file, stored);
    const size_t columns = steno_tensor_elements(exact) / (size_t)exact->shape[0];
    const size_t stride = steno_tensor_elements(stored) / (size_t)stored->shape[0];
    double energy = 0, error = 0;
    for (size_t i = 0; i < steno_tensor_elements(stored); i++) {
        const bool is_inside = i / stride < (size_t)exact->shape[0] && i % stride < columns;
        const double value = is_inside ? wanted[i / stride * columns + i % stride] : 0;
        energy += value * value;
        error += (got[i] - value) * (got[i] - value);
    }
    const double tolerance = stored->type == STENO_Q4_K ? 0.1 : stored->type == STENO_Q8_0 ? 0.01 : 1e-6;
    if (!(sqrt(error) <= tolerance * sqrt(energy)))
        support_fail(__FILE__, __LINE__, exact->name);
    free(wanted);
    free(got);
}

static void every_layout_gives_the_folder_s_blueprint(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"parakeet-tdt", "parakeet-tdt.parakeet-cpp.f16.gguf"},
        {"parakeet-tdt", "parakeet-tdt.parakeet-cpp.q4_k.gguf"},
        {"parakeet-tdt", "parakeet-tdt.nemo-speech.q8_0.gguf"},
        {"parakeet-tdt", "parakeet-tdt.whisper-cpp.q8_0.bin"},
        {"nemotron", "nemotron.parakeet-cpp.q8_0.gguf"},
        {"nemotron", "nemotron.nemo-speech.q8_0.gguf"},
    };
    for (size_t i = 0; i < STENO_COUNT(cases); i++) {
        model folder, file;
        open_fixture(&folder, "", cases[i][0]);
        open_fixture(&file, "peers/", cases[i][1]);
        assert_string_equal(file.checkpoint.architecture, folder.checkpoint.architecture);
        if (file.checkpoint.format == STENO_FORMAT_GGML) /* which pads the feed-forward to four widths */
            json_integer_set(json_object_get(folder.blueprint.keys, "hidden"), 1024);
        if (!json_equal(file.blueprint.keys, folder.blueprint.keys))
            support_fail(__FILE__, __LINE__, json_dumps(file.blueprint.keys, 0));
        for (int32_t id = 0; id < json_integer_value(json_object_get(folder.blueprint.keys, "pieces"));
             id++) {
            const steno_piece piece = steno_vocabulary_piece(&folder.checkpoint.vocabulary, id);
            expect_token(&file.checkpoint, id, piece.bytes, piece.size);
        }
        assert_int_equal(file.blueprint.tensors.count, folder.blueprint.tensors.count);
        for (size_t t = 0; t < folder.blueprint.tensors.count; t++)
            expect_same_values(&folder, &file, &folder.blueprint.tensors.items[t].tensor);
        close_model(&folder);
        close_model(&file);
    }
}

/* ---- Kinds of model that those files do not cover -------------------------------------------------- */

/* Keys are JSON with ' for ", and without the architecture before them. Tensors are parted by spaces. */
typedef struct outline {
    const char *architecture, *keys, *tensors;
} outline;

#define PARAKEET_CPP "'encoder.d_model': 64, 'tokenizer.pieces': ['a', 'b']"
#define NEMO_SPEECH "'tokenizer.vocab': ['a', 'b']"
#define NEMO_SPEECH_STREAMING                                                                                \
    NEMO_SPEECH ", 'encoder.att_context_style': 'chunked_limited', 'encoder.conv_norm': 'layer_norm', "      \
                "'encoder.conv_context': 'causal', 'preprocessor.normalize': 'NA'"
#define JOINT "joint.joint_net.2.weight"

static json_t *parse(const char *members)
{
    char *text = steno_format("{%s}", members);
    assert_non_null(text);
    for (char *quote; (quote = strchr(text, '\'')) != NULL;)
        *quote = '"';
    json_t *object = json_loads(text, 0, NULL);
    assert_non_null(object);
    free(text);
    return object;
}

/* As the GGUF reader would leave it. */
static steno_checkpoint imagine(outline file)
{
    steno_checkpoint checkpoint = {.format = STENO_FORMAT_GGUF,
                                   .architecture = file.architecture,
                                   .keys = json_pack("{ss}", "general.architecture", file.architecture)};
    json_t *keys = parse(file.keys);
    for (void *at = json_object_iter(keys); at; at = json_object_iter_next(keys, at)) {
        char name[96];
        snprintf(name, sizeof name, "%s.%s", file.architecture, json_object_iter_key(at));
        json_object_set(checkpoint.keys, name, json_object_iter_value(at));
    }
    json_decref(keys);
    for (const char *name = file.tensors; *name; name += strspn(name, " ")) {
        const size_t length = strcspn(name, " ");
        const steno_tensor tensor = {.name = steno_reader_name(&checkpoint, name, length)};
        assert_true(STENO_ARRAY_PUSH(&checkpoint.tensors, tensor));
        name += length;
    }
    return checkpoint;
}

static void other_kinds_are_told_by_their_tensors(void **state)
{
    (void)state;
    static const struct {
        outline file;
        const char *kind, *encoder_keys, *tensor;
    } cases[] = {
        {{"parakeet", PARAKEET_CPP ", 'arch': 'hybrid_tdt_ctc', 'tdt.durations': [0, 1]", JOINT},
         "parakeet_tdt",
         "'attention_bias': false, 'convolution_bias': false",
         "joint.head.weight"},
        {{"parakeet", PARAKEET_CPP ", 'tdt.durations': [0, 1]",
          JOINT " ctc_decoder.decoder_layers.0.bias encoder.layers.0.self_attn.linear_q.bias "
                "encoder.layers.0.conv.depthwise_conv.bias"},
         "parakeet_tdt",
         "'attention_bias': true, 'convolution_bias': true",
         "ctc_head.bias"},
        {{"parakeet", PARAKEET_CPP ", 'encoder.xscaling': true", JOINT},
         "parakeet_rnnt",
         "'scale_input': true",
         "joint.head.weight"},
        {{"parakeet", PARAKEET_CPP, "decoder.decoder_layers.0.weight"},
         "parakeet_ctc",
         "'hidden_size': 64",
         "ctc_head.weight"},
        {{"parakeet-ctc", NEMO_SPEECH, "decoder.decoder_layers.0.weight"},
         "parakeet_ctc",
         "'num_hidden_layers': 42",
         "ctc_head.weight"},
        {{"asr", NEMO_SPEECH_STREAMING ", 'encoder.train_left_ctx': 70, 'encoder.train_right_ctx': 13",
          JOINT " encoder.pre_encode.conv.0.bias"},
         "nemotron_asr_streaming",
         "'sliding_window': 71, 'supported_num_lookahead_tokens': [13, 6, 1, 0]",
         "encoder.subsampling.conv_in.bias"},
        {{"asr", NEMO_SPEECH_STREAMING ", 'encoder.train_left_ctx': 70, 'encoder.train_right_ctx': 1", JOINT},
         "nemotron_asr_streaming",
         "'default_num_lookahead_tokens': 1, 'supported_num_lookahead_tokens': []",
         "joint.head.weight"},
    };
    for (size_t i = 0; i < STENO_COUNT(cases); i++) {
        steno_checkpoint checkpoint = imagine(cases[i].file);
        assert_ok(steno_reader_finish(&checkpoint, &error));
        assert_string_equal(checkpoint.architecture, cases[i].kind);
        assert_non_null(steno_checkpoint_find(&checkpoint, cases[i].tensor));
        expect_token(&checkpoint, 1, "b", 1);
        json_t *wanted = parse(cases[i].encoder_keys);
        const json_t *got = json_object_get(checkpoint.keys, "encoder_config");
        for (void *at = json_object_iter(wanted); at; at = json_object_iter_next(wanted, at))
            assert_true(
                json_equal(json_object_iter_value(at), json_object_get(got, json_object_iter_key(at))));
        json_decref(wanted);
        steno_checkpoint_close(&checkpoint);
    }
}

static void what_would_be_misread_is_refused(void **state)
{
    (void)state;
    static const struct {
        outline file;
        steno_status status;
        const char *words;
    } cases[] = {
        {{"parakeet", "'d_model': 64", JOINT}, STENO_ERROR_UNSUPPORTED, "CrispASR"},
        {{"whisper", "", "w"}, STENO_ERROR_UNSUPPORTED, "another program's GGUF"},
        {{"nemo", "", JOINT}, STENO_ERROR_UNSUPPORTED, "before NeMo-Speech.cpp 0.1"},
        {{"asr", NEMO_SPEECH ", 'encoder.q8_layout': 'tensor_planar_v1'", JOINT},
         STENO_ERROR_UNSUPPORTED,
         "planar"},
        {{"asr", NEMO_SPEECH ", 'preprocessor.sample_rate': 8000", JOINT},
         STENO_ERROR_UNSUPPORTED,
         "sample_rate"},
        {{"asr", NEMO_SPEECH ", 'preprocessor.normalize': 'NA'", JOINT},
         STENO_ERROR_UNSUPPORTED,
         "normalisation"},
        {{"parakeet", PARAKEET_CPP ", 'encoder.conv_causal': true", JOINT},
         STENO_ERROR_UNSUPPORTED,
         "padding"},
        {{"asr", NEMO_SPEECH_STREAMING, "decoder.decoder_layers.0.weight"},
         STENO_ERROR_UNSUPPORTED,
         "without a transducer"},
        {{"asr", NEMO_SPEECH, JOINT " prompt_kernel.0.weight"}, STENO_ERROR_UNSUPPORTED, "language prompt"},
        {{"asr", NEMO_SPEECH_STREAMING ", 'rnnt.prompt_dictionary': ['en']", JOINT " prompt_kernel.0.weight"},
         STENO_ERROR_FORMAT,
         "has no number"},
        {{"asr", "'tokenizer.type': 'none'", JOINT}, STENO_ERROR_FORMAT, "no vocabulary"},
        {{"asr", "'tokenizer.vocab': [1]", JOINT}, STENO_ERROR_FORMAT, "not text"},
    };
    for (size_t i = 0; i < STENO_COUNT(cases); i++) {
        steno_checkpoint checkpoint = imagine(cases[i].file);
        assert_fails(steno_reader_finish(&checkpoint, &error), cases[i].status, cases[i].words);
        steno_checkpoint_close(&checkpoint);
    }
    steno_checkpoint checkpoint = imagine((outline){"parakeet", "", JOINT});
    json_object_set_new(checkpoint.keys, "stt.parakeet.encoder.d_model", json_integer(64));
    assert_fails(steno_reader_finish(&checkpoint, &error), STENO_ERROR_UNSUPPORTED, "transcribe.cpp");
    steno_checkpoint_close(&checkpoint);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_layout_gives_the_folder_s_blueprint),
        cmocka_unit_test(other_kinds_are_told_by_their_tensors),
        cmocka_unit_test(what_would_be_misread_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
