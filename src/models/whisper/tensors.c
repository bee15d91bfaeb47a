/* Whisper's tensors: their shapes, and their names in each file format. Ours are Hugging Face's. */
#include "base/error.h"
#include "models/whisper/published.h"
#include "text/language.h"

typedef enum extent { NONE, WIDTH, HIDDEN, MELS, VOCABULARY, AUDIO_POSITIONS, TEXT_POSITIONS } extent;
typedef enum module_kind { NORM, LINEAR, UNBIASED, CONVOLUTION, TABLE } module_kind;

typedef struct module_entry {
    const char *name, *ggml_name;
    module_kind kind;
    extent rows, columns;
} module_entry;

static const module_entry ends[] = {
    {"encoder.conv1", "encoder.conv1", CONVOLUTION, WIDTH, MELS},
    {"encoder.conv2", "encoder.conv2", CONVOLUTION, WIDTH, WIDTH},
    {"encoder.embed_positions", "encoder.positional_embedding", TABLE, AUDIO_POSITIONS, WIDTH},
    {"encoder.layer_norm", "encoder.ln_post", NORM, WIDTH, NONE},
    {"decoder.embed_positions", "decoder.positional_embedding", TABLE, TEXT_POSITIONS, WIDTH},
    {"decoder.layer_norm", "decoder.ln", NORM, WIDTH, NONE},
};

static const module_entry embedding = {"decoder.embed_tokens", "decoder.token_embedding", UNBIASED,
                                       VOCABULARY, WIDTH};

static const module_entry every_block[] = {
    {"self_attn_layer_norm", "attn_ln", NORM, WIDTH, NONE},
    {"self_attn.q_proj", "attn.query", LINEAR, WIDTH, WIDTH},
    {"self_attn.k_proj", "attn.key", UNBIASED, WIDTH, WIDTH},
    {"self_attn.v_proj", "attn.value", LINEAR, WIDTH, WIDTH},
    {"self_attn.out_proj", "attn.out", LINEAR, WIDTH, WIDTH},
    {"final_layer_norm", "mlp_ln", NORM, WIDTH, NONE},
    {"fc1", "mlp.0", LINEAR, HIDDEN, WIDTH},
    {"fc2", "mlp.2", LINEAR, WIDTH, HIDDEN},
};

static const module_entry decoder_block[] = {
    {"encoder_attn_layer_norm", "cross_attn_ln", NORM, WIDTH, NONE},
    {"encoder_attn.q_proj", "cross_attn.query", LINEAR, WIDTH, WIDTH},
    {"encoder_attn.k_proj", "cross_attn.key", UNBIASED, WIDTH, WIDTH},
    {"encoder_attn.v_proj", "cross_attn.value", LINEAR, WIDTH, WIDTH},
    {"encoder_attn.out_proj", "cross_attn.out", LINEAR, WIDTH, WIDTH},
};

typedef struct tensor_walk {
    steno_blueprint *blueprint;
    bool is_ggml;
    const char *file_prefix; /* "model.", where the model was saved with its output layer */
    char scope[32], ggml_scope[32];
    int sizes[TEXT_POSITIONS + 1];
} tensor_walk;

static void expect(tensor_walk *walk, const module_entry *module, const char *suffix, steno_tensor tensor,
                   steno_role role)
{
    char name[96], name_in_file[128];
    snprintf(name, sizeof name, "%s%s%s", walk->scope, module->name, suffix);
    if (walk->is_ggml)
        snprintf(name_in_file, sizeof name_in_file, "%s%s%s", walk->ggml_scope, module->ggml_name,
                 module->kind == TABLE ? "" : suffix);
    else
        snprintf(name_in_file, sizeof name_in_file, "%s%s", walk->file_prefix, name);
    tensor.name = name;
    steno_blueprint_expect(walk->blueprint, name_in_file, tensor, role);
}

static void expect_modules(tensor_walk *walk, const module_entry *modules, size_t count)
{
    static const struct {
        int rank;
        steno_role role;
        bool has_bias;
    } kinds[] = {
        [NORM] = {1, STENO_ROLE_GAIN, true},        [LINEAR] = {2, STENO_ROLE_MATRIX, true},
        [UNBIASED] = {2, STENO_ROLE_MATRIX, false}, [CONVOLUTION] = {3, STENO_ROLE_FLOAT_MATRIX, true},
        [TABLE] = {2, STENO_ROLE_PARAMETER, false},
    };
    for (const module_entry *it = modules; it < modules + count; it++) {
        steno_tensor tensor = {.rank = kinds[it->kind].rank,
                               .shape = {walk->sizes[it->rows], walk->sizes[it->columns], 3}};
        expect(walk, it, ".weight", tensor, kinds[it->kind].role);
        tensor.rank = 1;
        if (kinds[it->kind].has_bias)
            expect(walk, it, ".bias", tensor, STENO_ROLE_PARAMETER);
    }
}

static void expect_blocks(tensor_walk *walk, const char *side, whisper_stack stack, bool has_cross_attention)
{
    walk->sizes[HIDDEN] = stack.hidden;
    for (int layer = 0; layer < stack.layers; layer++) {
        snprintf(walk->scope, sizeof walk->scope, "%s.layers.%d.", side, layer);
        snprintf(walk->ggml_scope, sizeof walk->ggml_scope, "%s.blocks.%d.", side, layer);
        expect_modules(walk, every_block, STENO_COUNT(every_block));
        if (has_cross_attention)
            expect_modules(walk, decoder_block, STENO_COUNT(decoder_block));
    }
}

/* Of two tied tensors, safetensors keeps either one. */
static void expect_embeddings(tensor_walk *walk, const whisper_shape *shape)
{
    const steno_checkpoint *source = walk->blueprint->source;
    steno_tensor output = {.name = "proj_out.weight", .rank = 2, .shape = {shape->vocabulary, shape->width}};
    if (shape->has_own_output)
        steno_blueprint_expect(walk->blueprint, output.name, output, STENO_ROLE_MATRIX);
    if (shape->has_own_output || !steno_checkpoint_find(source, output.name)) {
        expect_modules(walk, &embedding, 1);
        return;
    }
    output.name = "decoder.embed_tokens.weight";
    steno_blueprint_expect(walk->blueprint, "proj_out.weight", output, STENO_ROLE_MATRIX);
}

static void expect_tensors(steno_blueprint *blueprint, const whisper_shape *shape)
{
    tensor_walk walk = {
        .blueprint = blueprint,
        .is_ggml = blueprint->source->format == STENO_FORMAT_GGML,
        .file_prefix = steno_checkpoint_find(blueprint->source, "model.encoder.conv1.weight") ? "model." : "",
        .sizes = {[WIDTH] = shape->width,
                  [MELS] = shape->mels,
                  [VOCABULARY] = shape->vocabulary,
                  [AUDIO_POSITIONS] = WHISPER_AUDIO_POSITIONS,
                  [TEXT_POSITIONS] = WHISPER_TEXT_POSITIONS},
    };
    expect_modules(&walk, ends, STENO_COUNT(ends));
    expect_embeddings(&walk, shape);
    expect_blocks(&walk, "encoder", shape->encoder, false);
    expect_blocks(&walk, "decoder", shape->decoder, true);
}

steno_status steno_whisper_read(steno_blueprint *blueprint, steno_error *error)
{
    const steno_checkpoint *source = blueprint->source;
    const bool is_gguf = source->format == STENO_FORMAT_GGUF;
    if (is_gguf && !json_object_get(source->keys, "steno.layout_version"))
        return STENO_FAIL(error, STENO_ERROR_UNSUPPORTED,
                          "it holds Whisper in another program's GGUF layout; use the Hugging Face folder or "
                          "whisper.cpp's ggml .bin file");
    whisper_shape shape;
    STENO_TRY(steno_whisper_shape_read(&shape, source->keys, is_gguf ? "whisper." : "", error));
    if (source->vocabulary.ends.count < (size_t)shape.special.end_of_text)
        return STENO_FAIL(error, STENO_ERROR_FORMAT,
                          "it spells out %zu of its %d text tokens; a folder needs its vocab.json or "
                          "tokenizer.json",
                          source->vocabulary.ends.count, shape.special.end_of_text);
    blueprint->keys = steno_whisper_shape_keys(&shape);
    if (!blueprint->keys)
        return STENO_FAIL_MEMORY(error);
    const whisper_published *published = steno_whisper_published_by_shape(&shape);
    blueprint->name = published ? published->name : "whisper";
    blueprint->languages = steno_language_codes;
    blueprint->language_count = shape.languages;
    /* Turbo and the distilled models got their short decoders without being taught to translate again. */
    blueprint->can_translate = shape.multilingual && shape.decoder.layers >= shape.encoder.layers;
    expect_tensors(blueprint, &shape);
    return STENO_OK;
}
