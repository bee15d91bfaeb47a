/* A FastConformer's tensors: their shapes, their roles, and their names. */
#include "base/error.h"
#include "models/conformer/config.h"
#include "models/conformer/published.h"

#include <string.h>

/* Ours are those of Transformers' Nemotron. A module without another spelling keeps ours. */
typedef enum spelling { OURS, TRANSFORMERS_PARAKEET, SPELLINGS } spelling;

typedef enum extent {
    ONE,
    KERNEL, /* 3 x 3 */
    CHANNELS,
    FLATTENED,
    WIDTH,
    TWO_WIDTHS,
    HIDDEN,
    HEADS,
    HEAD_SIZE,
    TAPS,
    PROMPTED,
    PROMPT_HIDDEN,
    TOKENS,
    PREDICTOR,
    GATES,
    DECISIONS,
    EXTENTS
} extent;

typedef enum module_kind {
    NORM,
    STATISTICS, /* of a batch norm */
    LINEAR,
    FLOAT_LINEAR,
    POINTWISE, /* float in a streaming model, where 8 bits have been seen to lose speech */
    FILTER,
    TABLE, /* a tensor by itself, with no ".weight" */
} module_kind;

typedef enum bias_rule { NEVER, ALWAYS, WITH_BIASES, WITH_CONVOLUTION_BIASES, BIAS_RULES } bias_rule;

typedef struct module_entry {
    const char *names[SPELLINGS];
    module_kind kind;
    extent rows, columns;
    bias_rule bias;
} module_entry;

static const module_entry subsampling[] = {
    {{"conv_in", "layers.0"}, FILTER, CHANNELS, KERNEL, ALWAYS},
    {{"layers.0.depthwise_conv", "layers.2"}, FILTER, CHANNELS, KERNEL, ALWAYS},
    {{"layers.0.pointwise_conv", "layers.3"}, FLOAT_LINEAR, CHANNELS, CHANNELS, ALWAYS},
    {{"layers.1.depthwise_conv", "layers.5"}, FILTER, CHANNELS, KERNEL, ALWAYS},
    {{"layers.1.pointwise_conv", "layers.6"}, FLOAT_LINEAR, CHANNELS, CHANNELS, ALWAYS},
    {{"linear"}, FLOAT_LINEAR, WIDTH, FLATTENED, ALWAYS},
};

static const module_entry every_layer[] = {
    {{"norm_feed_forward1"}, NORM, WIDTH, ONE, ALWAYS},
    {{"feed_forward1.linear1"}, LINEAR, HIDDEN, WIDTH, WITH_BIASES},
    {{"feed_forward1.linear2"}, LINEAR, WIDTH, HIDDEN, WITH_BIASES},
    {{"norm_self_att"}, NORM, WIDTH, ONE, ALWAYS},
    {{"self_attn.q_proj"}, LINEAR, WIDTH, WIDTH, WITH_BIASES},
    {{"self_attn.k_proj"}, LINEAR, WIDTH, WIDTH, WITH_BIASES},
    {{"self_attn.v_proj"}, LINEAR, WIDTH, WIDTH, WITH_BIASES},
    {{"self_attn.o_proj"}, LINEAR, WIDTH, WIDTH, WITH_BIASES},
    {{"self_attn.relative_k_proj"}, LINEAR, WIDTH, WIDTH, NEVER},
    {{"self_attn.bias_u"}, TABLE, HEADS, HEAD_SIZE, NEVER},
    {{"self_attn.bias_v"}, TABLE, HEADS, HEAD_SIZE, NEVER},
    {{"norm_conv"}, NORM, WIDTH, ONE, ALWAYS},
    {{"conv.pointwise_conv1"}, POINTWISE, TWO_WIDTHS, WIDTH, WITH_CONVOLUTION_BIASES},
    {{"conv.depthwise_conv"}, FILTER, WIDTH, TAPS, WITH_CONVOLUTION_BIASES},
    {{"conv.norm"}, NORM, WIDTH, ONE, ALWAYS},
    {{"conv.pointwise_conv2"}, POINTWISE, WIDTH, WIDTH, WITH_CONVOLUTION_BIASES},
    {{"norm_feed_forward2"}, NORM, WIDTH, ONE, ALWAYS},
    {{"feed_forward2.linear1"}, LINEAR, HIDDEN, WIDTH, WITH_BIASES},
    {{"feed_forward2.linear2"}, LINEAR, WIDTH, HIDDEN, WITH_BIASES},
    {{"norm_out"}, NORM, WIDTH, ONE, ALWAYS},
};

static const module_entry batch_norm = {{"conv.norm"}, STATISTICS, WIDTH, ONE, NEVER};

static const module_entry prompt[] = {
    {{"prompt_projector.linear_1"}, FLOAT_LINEAR, PROMPT_HIDDEN, PROMPTED, ALWAYS},
    {{"prompt_projector.linear_2"}, FLOAT_LINEAR, WIDTH, PROMPT_HIDDEN, ALWAYS},
};

static const module_entry ctc_head = {{"ctc_head"}, FLOAT_LINEAR, TOKENS, WIDTH, ALWAYS};

static const module_entry transducer[] = {
    {{"encoder_projector"}, FLOAT_LINEAR, PREDICTOR, WIDTH, ALWAYS},
    {{"decoder.embedding"}, FLOAT_LINEAR, TOKENS, PREDICTOR, NEVER},
    {{"decoder.decoder_projector"}, LINEAR, PREDICTOR, PREDICTOR, ALWAYS},
    {{"joint.head"}, LINEAR, DECISIONS, PREDICTOR, ALWAYS},
};

typedef struct tensor_walk {
    steno_blueprint *blueprint;
    const conformer_shape *shape;
    spelling spelling;
    char scope[32];
    int sizes[EXTENTS];
} tensor_walk;

static void expect(tensor_walk *walk, const module_entry *module, const char *suffix, extent columns,
                   steno_role role)
{
    const char *spelled = module->names[module->names[walk->spelling] ? walk->spelling : OURS];
    char name[96], name_in_file[96];
    snprintf(name, sizeof name, "%s%s%s", walk->scope, module->names[OURS], suffix);
    snprintf(name_in_file, sizeof name_in_file, "%s%s%s", walk->scope, spelled, suffix);
    steno_tensor tensor = {.name = name,
                           .rank = columns == ONE ? 1 : 2,
                           .shape = {walk->sizes[module->rows], walk->sizes[columns]}};
    if (columns == KERNEL)
        tensor = (steno_tensor){.name = name, .rank = 4, .shape = {walk->sizes[module->rows], 1, 3, 3}};
    steno_blueprint_expect(walk->blueprint, name_in_file, tensor, role);
}

static void expect_modules(tensor_walk *walk, const module_entry *modules, size_t count)
{
    const conformer_shape *shape = walk->shape;
    const steno_role roles[] = {
        [NORM] = STENO_ROLE_GAIN,
        [STATISTICS] = STENO_ROLE_GAIN,
        [LINEAR] = STENO_ROLE_MATRIX,
        [FLOAT_LINEAR] = STENO_ROLE_FLOAT_MATRIX,
        [POINTWISE] = shape->streaming ? STENO_ROLE_FLOAT_MATRIX : STENO_ROLE_MATRIX,
        [FILTER] = STENO_ROLE_PARAMETER,
        [TABLE] = STENO_ROLE_PARAMETER,
    };
    const bool has_bias[BIAS_RULES] = {false, true, shape->has_biases, shape->has_convolution_biases};
    for (const module_entry *it = modules; it < modules + count; it++) {
        const char *suffix = it->kind == TABLE ? "" : it->kind == STATISTICS ? ".running_var" : ".weight";
        expect(walk, it, suffix, it->columns, roles[it->kind]);
        if (has_bias[it->bias] || it->kind == STATISTICS)
            expect(walk, it, it->kind == STATISTICS ? ".running_mean" : ".bias", ONE, STENO_ROLE_PARAMETER);
    }
}

static void expect_lstm(tensor_walk *walk)
{
    static const module_entry weights = {{"decoder.lstm.weight"}, LINEAR, GATES, PREDICTOR, NEVER};
    static const module_entry biases = {{"decoder.lstm.bias"}, TABLE, GATES, ONE, NEVER};
    for (int i = 0; i < 2 * walk->shape->predictor_layers; i++) {
        char suffix[32];
        snprintf(suffix, sizeof suffix, "_%s_l%d", i % 2 ? "hh" : "ih", i / 2);
        expect(walk, &weights, suffix, PREDICTOR, STENO_ROLE_MATRIX);
        expect(walk, &biases, suffix, ONE, STENO_ROLE_PARAMETER);
    }
}

static void expect_heads(tensor_walk *walk)
{
    walk->scope[0] = '\0';
    if (walk->shape->prompts > 0)
        expect_modules(walk, prompt, STENO_COUNT(prompt));
    if (walk->shape->has_ctc)
        expect_modules(walk, &ctc_head, 1);
    if (walk->shape->predictor_layers > 0)
        expect_modules(walk, transducer, STENO_COUNT(transducer));
    expect_lstm(walk);
}

static void expect_tensors(steno_blueprint *blueprint, const conformer_shape *shape, spelling spelled)
{
    tensor_walk walk = {
        .blueprint = blueprint,
        .shape = shape,
        .spelling = spelled,
        .scope = "encoder.subsampling.",
        .sizes = {[ONE] = 1,
                  [CHANNELS] = shape->channels,
                  [FLATTENED] = shape->channels * (int)steno_conformer_subsampled(shape, shape->mels),
                  [WIDTH] = shape->width,
                  [TWO_WIDTHS] = 2 * shape->width,
                  [HIDDEN] = shape->hidden,
                  [HEADS] = shape->heads,
                  [HEAD_SIZE] = shape->width / shape->heads,
                  [TAPS] = shape->taps,
                  [PROMPTED] = shape->width + shape->prompts,
                  [PROMPT_HIDDEN] = shape->prompt_hidden,
                  [TOKENS] = shape->pieces + 1,
                  [PREDICTOR] = shape->predictor_width,
                  [GATES] = 4 * shape->predictor_width,
                  [DECISIONS] = shape->pieces + 1 + shape->durations.count},
    };
    expect_modules(&walk, subsampling, STENO_COUNT(subsampling));
    for (int layer = 0; layer < shape->layers; layer++) {
        snprintf(walk.scope, sizeof walk.scope, "encoder.layers.%d.", layer);
        expect_modules(&walk, every_layer, STENO_COUNT(every_layer));
        if (!shape->streaming)
            expect_modules(&walk, &batch_norm, 1);
    }
    expect_heads(&walk);
}

/* Every file that steno did not write comes in the terms of Transformers. */
static steno_status read_layout(conformer_shape *shape, spelling *spelled, const steno_blueprint *blueprint,
                                steno_error *error)
{
    const steno_checkpoint *source = blueprint->source;
    *spelled = OURS;
    if (strcmp(source->architecture, "parakeet") == 0)
        return steno_conformer_shape_read(shape, source->keys, blueprint->invented ? "" : "parakeet.", error);
    if (strcmp(source->architecture, "nemotron") == 0)
        return steno_conformer_shape_read(shape, source->keys, blueprint->invented ? "" : "nemotron.", error);
    STENO_TRY(steno_conformer_read_config(shape, source, error));
    *spelled = shape->streaming ? OURS : TRANSFORMERS_PARAKEET;
    return STENO_OK;
}

steno_status steno_conformer_read(steno_blueprint *blueprint, steno_error *error)
{
    conformer_shape shape;
    spelling spelled;
    STENO_TRY(read_layout(&shape, &spelled, blueprint, error));
    blueprint->keys = steno_conformer_shape_keys(&shape);
    if (!blueprint->keys)
        return STENO_FAIL_MEMORY(error);
    STENO_TRY(steno_conformer_shape_read(&shape, blueprint->keys, "", error));
    if (blueprint->source->vocabulary.ends.count < (size_t)shape.pieces)
        return STENO_FAIL(error, STENO_ERROR_FORMAT,
                          "it spells out %zu of its %d pieces; a folder needs its tokenizer.json",
                          blueprint->source->vocabulary.ends.count, shape.pieces);
    blueprint->name = steno_conformer_name(&shape);
    expect_tensors(blueprint, &shape, spelled);
    return STENO_OK;
}
