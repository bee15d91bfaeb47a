#include "models/whisper/shape.h"

#include "base/error.h"
#include "base/json.h"
#include "compute/ops.h"
#include "models/whisper/published.h"

#include <stddef.h>
#include <stdlib.h>

enum { ENGLISH_VOCABULARY = 51864, LARGEST_VOCABULARY = 51866 };

static const steno_dimension dimensions[] = {
    {"num_mel_bins", offsetof(whisper_shape, mels), 8, 256, STENO_VIEW_ALIGNMENT},
    {"d_model", offsetof(whisper_shape, width), 32, WHISPER_MAX_WIDTH, 32},
    {"vocab_size", offsetof(whisper_shape, vocabulary), ENGLISH_VOCABULARY, LARGEST_VOCABULARY, 1},
    {"encoder_layers", offsetof(whisper_shape, encoder.layers), 1, WHISPER_MAX_LAYERS, 1},
    {"decoder_layers", offsetof(whisper_shape, decoder.layers), 1, WHISPER_MAX_LAYERS, 1},
    {"encoder_attention_heads", offsetof(whisper_shape, encoder.heads), 1, 256, 1},
    {"decoder_attention_heads", offsetof(whisper_shape, decoder.heads), 1, 256, 1},
    {"encoder_ffn_dim", offsetof(whisper_shape, encoder.hidden), 32, 4 * WHISPER_MAX_WIDTH, 32},
    {"decoder_ffn_dim", offsetof(whisper_shape, decoder.hidden), 32, 4 * WHISPER_MAX_WIDTH, 32},
};

static steno_status read_dimensions(whisper_shape *shape, const json_t *keys, const char *prefix,
                                    steno_error *error)
{
    for (const steno_dimension *it = dimensions; it < dimensions + STENO_COUNT(dimensions); it++) {
        int *field = (int *)((char *)shape + it->offset);
        const json_t *value = steno_keys_find(keys, prefix, it->key);
        if (!value && (field == &shape->encoder.hidden || field == &shape->decoder.hidden)) {
            *field = 4 * shape->width; /* which ggml files leave unsaid */
            continue;
        }
        STENO_TRY(steno_dimension_read(it, value, shape, error));
    }
    return STENO_OK;
}

static steno_status check_heads(int width, int heads, steno_error *error)
{
    if (width % (heads * STENO_HEAD_SIZE_STEP) == 0 && width / heads <= STENO_MAX_HEAD_SIZE)
        return STENO_OK;
    return STENO_FAIL(error, STENO_ERROR_UNSUPPORTED,
                      "it has %d heads for a width of %d, and steno runs heads of up to %d, in steps of %d",
                      heads, width, STENO_MAX_HEAD_SIZE, STENO_HEAD_SIZE_STEP);
}

/* The vocabulary's size fixes every special id: timestamps come last, after six tokens and the languages. */
static void place_special_tokens(whisper_shape *shape)
{
    shape->multilingual = shape->vocabulary > ENGLISH_VOCABULARY;
    const int32_t end_of_text = shape->multilingual ? 50257 : 50256;
    const int32_t first_timestamp = shape->vocabulary - (WHISPER_AUDIO_POSITIONS + 1);
    shape->special = (whisper_special_tokens){
        .end_of_text = end_of_text,
        .start = end_of_text + 1,
        .first_language = end_of_text + 2,
        .translate = first_timestamp - 6,
        .transcribe = first_timestamp - 5,
        .start_of_lm = first_timestamp - 4,
        .previous = first_timestamp - 3,
        .no_speech = first_timestamp - 2,
        .no_timestamps = first_timestamp - 1,
        .first_timestamp = first_timestamp,
    };
    shape->languages = shape->multilingual ? shape->special.translate - shape->special.first_language : 1;
}

static bool add_alignment_head(whisper_shape *shape, long long layer, long long head)
{
    if (layer < 0 || layer >= shape->decoder.layers || head < 0 || head >= shape->decoder.heads)
        return false;
    if (shape->alignment_head_count < WHISPER_MAX_ALIGNMENT_HEADS)
        shape->alignment_heads[shape->alignment_head_count++] = (whisper_head){(int)layer, (int)head};
    return true;
}

/* Pairs, or pairs laid end to end as in GGUF. A pruned model may carry its parent's list, which then names
 * layers that it lacks and is worth nothing. */
static void read_listed_heads(whisper_shape *shape, const json_t *list)
{
    const bool flat = json_is_integer(json_array_get(list, 0));
    for (size_t i = 0; i < json_array_size(list); i += flat ? 2 : 1) {
        const json_t *pair = flat ? list : json_array_get(list, i);
        const json_t *layer = json_array_get(pair, flat ? i : 0);
        const json_t *head = json_array_get(pair, flat ? i + 1 : 1);
        if (!json_is_integer(layer) || !json_is_integer(head) ||
            !add_alignment_head(shape, json_integer_value(layer), json_integer_value(head))) {
            shape->alignment_head_count = 0;
            return;
        }
    }
}

static void take_published_heads(whisper_shape *shape)
{
    const whisper_published *published = steno_whisper_published_by_shape(shape);
    for (const char *at = published ? published->alignment_heads : ""; *at;) {
        char *end;
        const long layer = strtol(at, &end, 10);
        add_alignment_head(shape, layer, strtol(end + 1, &end, 10));
        at = end;
    }
}

static void find_alignment_heads(whisper_shape *shape, const json_t *listed)
{
    read_listed_heads(shape, listed);
    if (shape->alignment_head_count == 0)
        take_published_heads(shape);
    if (shape->alignment_head_count > 0)
        return;
    /* The reference's guess: every head in the upper half of the decoder. */
    for (int layer = shape->decoder.layers - 1; layer >= shape->decoder.layers / 2; layer--)
        for (int head = 0; head < shape->decoder.heads; head++)
            add_alignment_head(shape, layer, head);
}

steno_status steno_whisper_shape_read(whisper_shape *shape, const json_t *keys, const char *prefix,
                                      steno_error *error)
{
    *shape = (whisper_shape){.has_own_output =
                                 json_is_false(steno_keys_find(keys, prefix, "tie_word_embeddings"))};
    STENO_TRY(read_dimensions(shape, keys, prefix, error));
    STENO_TRY(check_heads(shape->width, shape->encoder.heads, error));
    STENO_TRY(check_heads(shape->width, shape->decoder.heads, error));
    place_special_tokens(shape);
    find_alignment_heads(shape, steno_keys_find(keys, prefix, "alignment_heads"));
    return STENO_OK;
}

json_t *steno_whisper_shape_keys(const whisper_shape *shape)
{
    json_t *heads = json_array();
    for (int i = 0; i < shape->alignment_head_count; i++) {
        heads = steno_json_with_item(heads, json_integer(shape->alignment_heads[i].layer));
        heads = steno_json_with_item(heads, json_integer(shape->alignment_heads[i].head));
    }
    json_t *keys = steno_dimensions_write(dimensions, STENO_COUNT(dimensions), shape);
    keys = steno_json_with_member(keys, "tie_word_embeddings", json_boolean(!shape->has_own_output));
    return steno_json_with_member(keys, "alignment_heads", heads);
}
