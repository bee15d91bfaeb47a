/* Values are passed on unchecked: the model's code checks them, as it does a folder's. */
#include "formats/nemo.h"
#include "formats/reader.h"

#include <math.h>
#include <stdlib.h>

typedef struct translation {
    steno_checkpoint *checkpoint;
    bool is_parakeet_cpp; /* else NeMo-Speech.cpp wrote it */
    bool streaming;
    json_t *config, *encoder; /* config.json, and its "encoder_config" */
    bool out_of_memory;
} translation;

/* The value of a key, or NULL, by its name in each layout: "" in one that has no such key. Both put the
 * architecture before every name. */
static json_t *find(const translation *t, const char *in_parakeet_cpp, const char *in_nemo_speech)
{
    char name[96];
    snprintf(name, sizeof name, "%s.%s", t->checkpoint->architecture,
             t->is_parakeet_cpp ? in_parakeet_cpp : in_nemo_speech);
    return json_object_get(t->checkpoint->keys, name);
}

static bool says(const json_t *value, const char *text)
{
    return json_is_string(value) && strcmp(json_string_value(value), text) == 0;
}

static bool has_tensor(const translation *t, const char *name)
{
    return steno_checkpoint_find(t->checkpoint, name) != NULL;
}

/* Takes `value`, which is NULL if there was no memory for it. */
static void put(translation *t, json_t *object, const char *key, json_t *value)
{
    t->out_of_memory |= json_object_set_new(object, key, value) != 0;
}

/* An absent key stays absent: the peers' defaults are those of Transformers. */
static void copy(translation *t, json_t *object, const char *key, json_t *value)
{
    if (value)
        put(t, object, key, json_incref(value));
}

/* ---- What steno does not run ----------------------------------------------------------------------- */

static const char *find_odd_features(const translation *t)
{
    static const struct {
        const char *key;
        double value;
    } fixed[] = {
        {"preprocessor.sample_rate", 16000},      {"preprocessor.n_fft", 512},
        {"preprocessor.win_length", 400},         {"preprocessor.window_size", 0.025},
        {"preprocessor.hop_length", 160},         {"preprocessor.window_stride", 0.01},
        {"preprocessor.preemph", 0.97},           {"preprocessor.mag_power", 2},
        {"preprocessor.log_zero_guard", 0x1p-24},
    };
    for (size_t i = 0; i < STENO_COUNT(fixed); i++) {
        const json_t *value = find(t, fixed[i].key, fixed[i].key);
        if (value && fabs(json_number_value(value) / fixed[i].value - 1) > 1e-6)
            return fixed[i].key;
    }
    return NULL;
}

/* NeMo can mix these freely, but a published model has either all of them or none. */
static const char *find_odd_streaming_part(const translation *t)
{
    const json_t *normalisation = find(t, "preprocessor.normalize", "preprocessor.normalize");
    const json_t *convolution = find(t, "encoder.conv_causal", "encoder.conv_context");
    const json_t *subsampling = find(t, "encoder.causal_downsampling", "encoder.conv_context");
    if (t->streaming != (normalisation && !says(normalisation, "per_feature")))
        return "normalisation of features";
    if (t->streaming != says(find(t, "encoder.conv_norm_type", "encoder.conv_norm"), "layer_norm"))
        return "convolution's norm";
    if (t->streaming != (json_is_true(convolution) || says(convolution, "causal")))
        return "convolution's padding";
    if (t->streaming != (json_is_true(subsampling) || says(subsampling, "causal")))
        return "subsampling's padding";
    return NULL;
}

static steno_status refuse_oddities(const translation *t, steno_error *error)
{
    if (says(find(t, "", "encoder.q8_layout"), "tensor_planar_v1"))
        return STENO_FAIL(error, STENO_ERROR_UNSUPPORTED,
                          "its weights are in NeMo-Speech.cpp's planar layout for CUDA, which steno does not "
                          "read; use the published file, or convert the model with --q8-layout block");
    const char *oddity = find_odd_features(t);
    if (!oddity)
        oddity = find_odd_streaming_part(t);
    return oddity ? STENO_FAIL(error, STENO_ERROR_UNSUPPORTED,
                               "its %s is not that of the published models, which is all that steno runs",
                               oddity)
                  : STENO_OK;
}

/* ---- The parts of a model -------------------------------------------------------------------------- */

static steno_status read_pieces(translation *t, steno_error *error)
{
    const json_t *pieces = find(t, "tokenizer.pieces", "tokenizer.vocab");
    steno_vocabulary *vocabulary = &t->checkpoint->vocabulary;
    for (size_t id = 0; id < json_array_size(pieces); id++) {
        const json_t *piece = json_array_get(pieces, id);
        if (!json_is_string(piece))
            return STENO_FAIL_DAMAGED(error, "its pieces are not text");
        if (!steno_vocabulary_add(vocabulary, json_string_value(piece), json_string_length(piece)))
            return STENO_FAIL_MEMORY(error);
    }
    if (vocabulary->ends.count == 0)
        return STENO_FAIL(error, STENO_ERROR_FORMAT,
                          "it has no vocabulary, so it cannot turn speech into text; give a model that can");
    put(t, t->config, "vocab_size", json_integer((json_int_t)vocabulary->ends.count + 1));
    return STENO_OK;
}

static void describe_encoder(translation *t)
{
    static const char *const names[][3] = {
        {"num_mel_bins", "encoder.feat_in", "encoder.feat_in"},
        {"hidden_size", "encoder.d_model", "encoder.d_model"},
        {"intermediate_size", "encoder.ff_dim", "encoder.d_ff"},
        {"num_hidden_layers", "encoder.n_layers", "encoder.n_layers"},
        {"num_attention_heads", "encoder.n_heads", "encoder.n_heads"},
        {"conv_kernel_size", "encoder.conv_kernel", "encoder.conv_kernel_size"},
        {"subsampling_factor", "encoder.subsampling_factor", "encoder.subsampling_factor"},
        {"subsampling_conv_channels", "encoder.subsampling_conv_channels",
         "encoder.subsampling_conv_channels"},
        {"scale_input", "encoder.xscaling", "encoder.xscaling"},
    };
    put(t, t->encoder, "num_hidden_layers", json_integer(42)); /* NeMo-Speech.cpp's one default of its own */
    for (size_t i = 0; i < STENO_COUNT(names); i++)
        copy(t, t->encoder, names[i][0], find(t, names[i][1], names[i][2]));
    /* parakeet.cpp's first converter wrote no key for a model without biases. */
    put(t, t->encoder, "attention_bias",
        json_boolean(has_tensor(t, "encoder.layers.0.self_attn.q_proj.bias")));
    put(t, t->encoder, "convolution_bias",
        json_boolean(has_tensor(t, "encoder.layers.0.conv.depthwise_conv.bias")));
}

/* NeMo-Speech.cpp keeps only the default. For the two Nemotron models, the rest are on their model cards. */
static json_t *list_look_aheads(const translation *t, json_int_t left, json_int_t right)
{
    const json_t *pairs = find(t, "encoder.att_context_presets", "");
    if (!pairs && left == 56 && right == 3)
        return json_pack("[iiiii]", 3, 0, 1, 6, 13);
    if (!pairs && left == 70 && right == 13)
        return json_pack("[iiii]", 13, 6, 1, 0);
    json_t *list = json_array();
    for (size_t i = 0; i + 1 < json_array_size(pairs); i += 2)
        if (json_integer_value(json_array_get(pairs, i)) == left &&
            json_array_append(list, json_array_get(pairs, i + 1)) != 0) {
            json_decref(list);
            return NULL;
        }
    return list;
}

static void describe_context(translation *t)
{
    const json_int_t left = json_integer_value(find(t, "encoder.att_context_left", "encoder.train_left_ctx"));
    json_t *right = find(t, "encoder.att_context_right", "encoder.train_right_ctx");
    put(t, t->encoder, "sliding_window", json_integer(STENO_MIN(left, INT32_MAX) + 1));
    copy(t, t->encoder, "default_num_lookahead_tokens", right);
    put(t, t->encoder, "supported_num_lookahead_tokens",
        list_look_aheads(t, left, json_integer_value(right)));
}

static void describe_transducer(translation *t)
{
    static const char *const names[][3] = {
        {"blank_token_id", "blank_id", "rnnt.blank_id"},
        {"decoder_hidden_size", "decoder.pred_hidden", "rnnt.pred_hidden"},
        {"num_decoder_layers", "decoder.pred_rnn_layers", "rnnt.pred_num_layers"},
        {"max_symbols_per_step", "decoding.max_symbols", "rnnt.max_symbols_per_step"},
        {"hidden_act", "joint.activation", ""},
        {"durations", "tdt.durations", "tdt.durations"},
    };
    for (size_t i = 0; i < STENO_COUNT(names); i++)
        copy(t, t->config, names[i][0], find(t, names[i][1], names[i][2]));
}

/* parakeet.cpp has a list of names and one of ids; NeMo-Speech.cpp has one list, of "en-US:0". */
static steno_status read_prompt_names(translation *t, json_t *dictionary, steno_error *error)
{
    const json_t *names = find(t, "prompt.dictionary.keys", "rnnt.prompt_dictionary");
    const json_t *ids = find(t, "prompt.dictionary.values", "");
    for (size_t i = 0; i < json_array_size(names); i++) {
        const char *name = json_string_value(json_array_get(names, i));
        const char *colon = name ? strchr(name, ':') : NULL;
        json_t *id = json_array_get(ids, i);
        if (!name || (!id && !colon))
            return STENO_FAIL_DAMAGED(error, "one of its languages has no number");
        if (id)
            copy(t, dictionary, name, id);
        else
            t->out_of_memory |= json_object_setn_new(dictionary, name, (size_t)(colon - name),
                                                     json_integer(strtol(colon + 1, NULL, 10))) != 0;
    }
    return STENO_OK;
}

static steno_status describe_prompt(translation *t, const steno_tensor *first_matrix, steno_error *error)
{
    put(t, t->config, "prompt_dictionary", json_object());
    json_t *dictionary = json_object_get(t->config, "prompt_dictionary");
    STENO_TRY(read_prompt_names(t, dictionary, error));
    const char *usual = json_string_value(find(t, "prompt.default_lang", ""));
    copy(t, t->config, "default_prompt_id", json_object_get(dictionary, usual && *usual ? usual : "auto"));
    copy(t, t->config, "num_prompts", find(t, "prompt.num_prompts", "rnnt.num_prompts"));
    put(t, t->config, "prompt_intermediate_size", json_integer(first_matrix->shape[0]));
    return STENO_OK;
}

/* By the tensors: parakeet.cpp's first converter called some models hybrids that have no CTC head. */
static steno_status describe_heads(translation *t, const char **kind, steno_error *error)
{
    const steno_tensor *prompt = steno_checkpoint_find(t->checkpoint, "prompt_projector.linear_1.weight");
    const bool has_transducer = has_tensor(t, "joint.head.weight");
    if (t->streaming ? !has_transducer : prompt != NULL)
        return STENO_FAIL(error, STENO_ERROR_UNSUPPORTED, "it is %s, which steno does not run",
                          t->streaming ? "a streaming model without a transducer"
                                       : "an offline model with a language prompt");
    if (!has_transducer) {
        *kind = "parakeet_ctc";
        copy(t, t->config, "pad_token_id", find(t, "blank_id", "ctc.blank_id"));
        return STENO_OK;
    }
    describe_transducer(t);
    if (!t->streaming)
        *kind = json_array_size(json_object_get(t->config, "durations")) ? "parakeet_tdt" : "parakeet_rnnt";
    else
        *kind = prompt ? "nemotron3_5_asr" : "nemotron_asr_streaming";
    return prompt ? describe_prompt(t, prompt, error) : STENO_OK;
}

static steno_status describe(translation *t, const char **kind, steno_error *error)
{
    STENO_TRY(read_pieces(t, error));
    STENO_TRY(refuse_oddities(t, error));
    STENO_TRY(steno_nemo_rename(t->checkpoint, t->streaming, error));
    describe_encoder(t);
    if (t->streaming)
        describe_context(t);
    STENO_TRY(describe_heads(t, kind, error));
    return t->out_of_memory ? STENO_FAIL_MEMORY(error) : STENO_OK;
}

/* ---- The whole ------------------------------------------------------------------------------------- */

static bool is_parakeet_cpp(const steno_checkpoint *checkpoint)
{
    return strcmp(checkpoint->architecture, "parakeet") == 0 &&
           json_object_get(checkpoint->keys, "parakeet.encoder.d_model");
}

bool steno_is_nemo(const steno_checkpoint *checkpoint)
{
    /* NeMo-Speech.cpp's first files, of one CTC model, were named after it. */
    return is_parakeet_cpp(checkpoint) || strcmp(checkpoint->architecture, "asr") == 0 ||
           strcmp(checkpoint->architecture, "parakeet-ctc") == 0;
}

steno_status steno_nemo_translate(steno_checkpoint *checkpoint, steno_error *error)
{
    translation t = {.checkpoint = checkpoint,
                     .is_parakeet_cpp = is_parakeet_cpp(checkpoint),
                     .config = json_pack("{s{}}", "encoder_config")};
    if (!t.config)
        return STENO_FAIL_MEMORY(error);
    t.encoder = json_object_get(t.config, "encoder_config");
    t.streaming = says(find(&t, "encoder.att_context_style", "encoder.att_context_style"), "chunked_limited");
    const char *kind = checkpoint->architecture;
    const steno_status status = describe(&t, &kind, error);
    json_decref(checkpoint->keys);
    checkpoint->keys = t.config;
    checkpoint->architecture = kind;
    return status;
}
