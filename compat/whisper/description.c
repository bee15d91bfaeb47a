#include "description.h"

#include "base/error.h"
#include "engine/tools.h"

#include <string.h>

enum { AUDIO_POSITIONS = 1500, TEXT_POSITIONS = 448 };

/* ggml names a file after its coarsest type. */
static int find_file_type(const json_t *tensor_types)
{
    static const struct {
        const char *name;
        int number;
    } types[] = {{"q2_k", 10}, {"q3_k", 11}, {"q4_0", 2},  {"q4_1", 3}, {"q4_k", 12}, {"q5_0", 8},
                 {"q5_1", 9},  {"q5_k", 13}, {"q6_k", 14}, {"q8_0", 7}, {"bf16", 24}, {"f16", 1}};
    for (size_t i = 0; i < STENO_COUNT(types); i++)
        if (json_object_get(tensor_types, types[i].name))
            return types[i].number;
    return 0;
}

static int dimension(const json_t *shape, const char *key)
{
    return (int)json_integer_value(json_object_get(shape, key));
}

static void read_whisper(whisper_cpp_model *model, const json_t *shape)
{
    const int width = dimension(shape, "d_model");
    model->vocabulary = dimension(shape, "vocab_size");
    model->mels = dimension(shape, "num_mel_bins");
    model->audio =
        (struct whisper_cpp_stack){AUDIO_POSITIONS, width, dimension(shape, "encoder_attention_heads"),
                                   dimension(shape, "encoder_layers")};
    model->text =
        (struct whisper_cpp_stack){TEXT_POSITIONS, width, dimension(shape, "decoder_attention_heads"),
                                   dimension(shape, "decoder_layers")};
}

steno_status description_read(whisper_cpp_model *model, const char *path, steno_error *error)
{
    json_t *description;
    STENO_TRY(steno_tool_describe(&description, path, error));
    model->is_multilingual = json_array_size(json_object_get(description, "languages")) > 1;
    model->file_type = find_file_type(json_object_get(description, "types"));
    if (strcmp(json_string_value(json_object_get(description, "family")), "whisper") == 0)
        read_whisper(model, json_object_get(description, "shape"));
    json_decref(description);
    return STENO_OK;
}
