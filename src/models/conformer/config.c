#include "models/conformer/config.h"

#include "base/error.h"

#include <limits.h>
#include <math.h>
#include <string.h>

/* `usual` is Transformers' default. What is not a whole number becomes -1, which no shape allows. */
static int as_number(const json_t *value, int usual)
{
    if (!value || json_is_null(value))
        return usual;
    const json_int_t number = json_is_integer(value) ? json_integer_value(value) : -1;
    return (int)STENO_CLAMP(number, -1, INT_MAX);
}

static int number(const json_t *keys, const char *key, int usual)
{
    return as_number(json_object_get(keys, key), usual);
}

static bool is_absent_or(const json_t *keys, const char *key, const char *text)
{
    const char *value = json_string_value(json_object_get(keys, key));
    return !value || strcmp(value, text) == 0;
}

/* Unless the list holds it already; false if it is full. */
static bool add(conformer_list *list, int item)
{
    int place = 0;
    while (place < list->count && list->items[place] != item)
        place++;
    if (place == CONFORMER_MAX_LISTED)
        return false;
    list->items[place] = item;
    list->count = STENO_MAX(list->count, place + 1);
    return true;
}

static bool extend(conformer_list *list, const json_t *items)
{
    for (size_t i = 0; i < json_array_size(items); i++)
        if (!add(list, as_number(json_array_get(items, i), -1)))
            return false;
    return true;
}

/* The first setting with a value that no published model has and steno does not run, or NULL. */
static const char *find_oddity(const conformer_shape *shape, const json_t *keys, const json_t *encoder)
{
    const json_t *extractor = json_object_get(keys, "feature_extractor");
    const struct {
        const json_t *keys;
        const char *key;
        double value;
    } fixed[] = {
        {encoder, "subsampling_factor", CONFORMER_SUBSAMPLING},
        {encoder, "subsampling_conv_kernel_size", 3},
        {encoder, "subsampling_conv_stride", 2},
        {encoder, "num_key_value_heads", shape->heads},
        {extractor, "sampling_rate", 16000},
        {extractor, "n_fft", 512},
        {extractor, "win_length", 400},
        {extractor, "hop_length", 160},
        {extractor, "preemphasis", 0.97},
    };
    for (size_t i = 0; i < STENO_COUNT(fixed); i++) {
        const json_t *value = json_object_get(fixed[i].keys, fixed[i].key);
        if (json_is_number(value) && fabs(json_number_value(value) - fixed[i].value) > 1e-6)
            return fixed[i].key;
    }
    if (!is_absent_or(encoder, "hidden_act", "silu") || !is_absent_or(keys, "hidden_act", "relu"))
        return "hidden_act";
    const char *blank = shape->has_ctc ? "pad_token_id" : "blank_token_id";
    return number(keys, blank, shape->pieces) == shape->pieces ? NULL : blank;
}

static void read_encoder(conformer_shape *shape, const json_t *encoder)
{
    shape->mels = number(encoder, "num_mel_bins", 80);
    shape->channels = number(encoder, "subsampling_conv_channels", 256);
    shape->width = number(encoder, "hidden_size", 1024);
    shape->hidden = number(encoder, "intermediate_size", 4096);
    shape->layers = number(encoder, "num_hidden_layers", 24);
    shape->heads = number(encoder, "num_attention_heads", 8);
    shape->taps = number(encoder, "conv_kernel_size", 9);
    shape->has_biases = !json_is_false(json_object_get(encoder, "attention_bias"));
    shape->has_convolution_biases = !json_is_false(json_object_get(encoder, "convolution_bias"));
    shape->scales_input = !json_is_false(json_object_get(encoder, "scale_input"));
}

static bool read_context(conformer_shape *shape, const json_t *keys, const json_t *encoder)
{
    shape->left_context = number(encoder, "sliding_window", 0) - 1;
    shape->look_aheads = (conformer_list){1, {number(encoder, "default_num_lookahead_tokens", -1)}};
    /* Nemotron 3.5's card lists a look-ahead of 1 too, which its configuration leaves out. */
    const bool has_unlisted = shape->left_context == 56 && shape->look_aheads.items[0] == 3;
    return extend(&shape->look_aheads, json_object_get(encoder, "supported_num_lookahead_tokens")) &&
           extend(&shape->look_aheads, json_object_get(keys, "supported_num_lookahead_tokens")) &&
           (!has_unlisted || add(&shape->look_aheads, 1));
}

static bool read_transducer(conformer_shape *shape, const json_t *keys)
{
    shape->predictor_layers = number(keys, "num_decoder_layers", 2);
    shape->predictor_width = number(keys, "decoder_hidden_size", 640);
    shape->max_symbols = number(keys, "max_symbols_per_step", 10);
    return extend(&shape->durations, json_object_get(keys, "durations"));
}

static bool read_prompt(conformer_shape *shape, const json_t *keys)
{
    shape->prompts = number(keys, "num_prompts", 128);
    shape->prompt_hidden = number(keys, "prompt_intermediate_size", 2048);
    shape->default_prompt = number(keys, "default_prompt_id", 101);
    json_t *names = json_object_get(keys, "prompt_dictionary");
    for (void *at = json_object_iter(names); at; at = json_object_iter_next(names, at)) {
        const char *name = json_object_iter_key(at);
        if (!steno_conformer_add_prompt_name(shape, name, strlen(name),
                                             as_number(json_object_iter_value(at), -1)))
            return false;
    }
    return true;
}

steno_status steno_conformer_read_config(conformer_shape *shape, const steno_checkpoint *folder,
                                         steno_error *error)
{
    const char *kind = folder->architecture;
    const json_t *keys = folder->keys, *encoder = json_object_get(keys, "encoder_config");
    if (!json_is_object(encoder))
        return STENO_FAIL(error, STENO_ERROR_FORMAT, "its config.json has no 'encoder_config'");
    *shape = (conformer_shape){
        .streaming = strncmp(kind, "nemotron", strlen("nemotron")) == 0,
        .has_ctc = strcmp(kind, "parakeet_ctc") == 0,
        .pieces = number(keys, "vocab_size", 0) - 1,
    };
    read_encoder(shape, encoder);
    if ((shape->streaming && !read_context(shape, keys, encoder)) ||
        (!shape->has_ctc && !read_transducer(shape, keys)) ||
        (strcmp(kind, "nemotron3_5_asr") == 0 && !read_prompt(shape, keys)))
        return STENO_FAIL(error, STENO_ERROR_FORMAT,
                          "its list of look-aheads, durations or languages is damaged or too long");
    const char *oddity = find_oddity(shape, keys, encoder);
    if (oddity)
        return STENO_FAIL(error, STENO_ERROR_UNSUPPORTED,
                          "its '%s' is not that of the published models, which is all that steno runs",
                          oddity);
    return STENO_OK;
}
