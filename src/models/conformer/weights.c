#include "models/conformer/weights.h"

#include <math.h>
#include <stdlib.h>

static float *load_part(steno_loader *loader, const char *module, const char *part)
{
    char name[64];
    snprintf(name, sizeof name, "%s.%s", module, part);
    return steno_load_floats(loader, name);
}

/* ---- Filters --------------------------------------------------------------------------------------- */

/* [taps + 1, channels] from a module's [channels, taps] and its bias; for `free`. */
static float *read_filter(steno_loader *loader, const char *module, int taps, int channels, bool has_bias)
{
    float *weights = load_part(loader, module, "weight");
    float *bias = has_bias ? load_part(loader, module, "bias") : NULL;
    float *filter = steno_load_memory(loader, NULL, (size_t)(taps + 1) * (size_t)channels, sizeof *filter);
    for (int channel = 0; filter && channel < channels; channel++) {
        for (int tap = 0; tap < taps; tap++)
            filter[tap * channels + channel] = weights[channel * taps + tap];
        filter[taps * channels + channel] = bias ? bias[channel] : 0;
    }
    free(weights);
    free(bias);
    return filter;
}

static void fold_batch_norm(steno_loader *loader, const char *module, float *filter, int taps, int channels)
{
    float *gain = load_part(loader, module, "weight"), *bias = load_part(loader, module, "bias");
    float *mean = load_part(loader, module, "running_mean");
    float *variance = load_part(loader, module, "running_var");
    for (int channel = 0; filter && gain && bias && mean && variance && channel < channels; channel++) {
        const float scale = gain[channel] / sqrtf(variance[channel] + STENO_NORM_EPSILON);
        for (int tap = 0; tap <= taps; tap++)
            filter[tap * channels + channel] *= scale;
        filter[taps * channels + channel] += bias[channel] - mean[channel] * scale;
    }
    free(gain);
    free(bias);
    free(mean);
    free(variance);
}

/* Frees the filter. */
static const steno_buffer *upload_filter(steno_loader *loader, float *filter, int taps, int channels)
{
    const steno_buffer *buffer = steno_load_values(loader, filter, taps + 1, channels).buffer;
    free(filter);
    return buffer;
}

static const steno_buffer *load_square_filter(steno_loader *loader, const char *module, int channels)
{
    const int taps = STENO_SUBSAMPLE_TAPS * STENO_SUBSAMPLE_TAPS;
    return upload_filter(loader, read_filter(loader, module, taps, channels, true), taps, channels);
}

/* ---- Relative positions ---------------------------------------------------------------------------- */

/* What a layer's table of positions is made from: a row for each distance from a key to a query. */
typedef struct distance_waves {
    steno_view rows;
    int count, zero_row;
} distance_waves;

static distance_waves load_waves(steno_loader *loader, const conformer_weights *weights)
{
    const int width = weights->shape->width, ahead = weights->max_chunk - 1;
    const int behind = ahead + (weights->shape->streaming ? weights->shape->left_context : 0);
    distance_waves waves = {.count = ahead + 1 + behind, .zero_row = ahead};
    float *values = steno_load_memory(loader, NULL, (size_t)waves.count * (size_t)width, sizeof *values);
    for (int column = 0; values && column < width; column += 2) {
        const double frequency = pow(10000, -(double)column / width);
        for (int row = 0; row < waves.count; row++) {
            values[row * width + column] = (float)sin((row - ahead) * frequency);
            values[row * width + column + 1] = (float)cos((row - ahead) * frequency);
        }
    }
    waves.rows = steno_load_values(loader, values, waves.count, width);
    free(values);
    return waves;
}

/* The table depends on no input, so `plan`, which runs once, fills it. */
static steno_relative load_relative(steno_loader *loader, steno_plan *plan, distance_waves waves)
{
    steno_relative relative = {.zero_row = waves.zero_row};
    relative.table = steno_load_rows(loader, loader->backend->cache_type, waves.count, waves.rows.columns,
                                     STENO_BUFFER_DEVICE);
    relative.content_bias = steno_load_parameter(loader, "self_attn.bias_u").buffer;
    relative.position_bias = steno_load_parameter(loader, "self_attn.bias_v").buffer;
    const steno_matrix *projection = steno_load_linear(loader, "self_attn.relative_k_proj").matrix;
    steno_plan_linear(plan, 0,
                      (steno_linear_op){.in = waves.rows, .weights = projection, .out = relative.table});
    return relative;
}

/* ---- Modules --------------------------------------------------------------------------------------- */

static void load_subsampling(steno_loader *loader, const conformer_shape *shape, conformer_subsampling *out)
{
    steno_loader_scope(loader, "encoder.subsampling.");
    out->expansion = load_square_filter(loader, "conv_in", shape->channels);
    out->out = steno_load_flattened(loader, "linear", (int)steno_conformer_subsampled(shape, shape->mels));
    for (int step = 0; step < 2; step++) {
        steno_loader_scope(loader, "encoder.subsampling.layers.%d.", step);
        out->filters[step] = load_square_filter(loader, "depthwise_conv", shape->channels);
        out->pointwise[step] = steno_load_linear(loader, "pointwise_conv");
    }
}

static void load_convolution(steno_loader *loader, const conformer_shape *shape, conformer_convolution *out)
{
    out->norm = steno_load_norm(loader, "norm_conv");
    out->in = steno_load_linear(loader, "conv.pointwise_conv1");
    float *filter =
        read_filter(loader, "conv.depthwise_conv", shape->taps, shape->width, shape->has_convolution_biases);
    if (shape->streaming)
        out->channel_norm = steno_load_norm(loader, "conv.norm");
    else
        fold_batch_norm(loader, "conv.norm", filter, shape->taps, shape->width);
    out->filter = upload_filter(loader, filter, shape->taps, shape->width);
    out->out = steno_load_linear(loader, "conv.pointwise_conv2");
}

static void load_layers(steno_loader *loader, conformer_weights *weights)
{
    const distance_waves waves = load_waves(loader, weights);
    steno_plan positions = {.limits = {{waves.count}}};
    for (int index = 0; index < weights->shape->layers; index++) {
        conformer_layer *layer = &weights->layers[index];
        steno_loader_scope(loader, "encoder.layers.%d.", index);
        layer->first.norm = steno_load_norm(loader, "norm_feed_forward1");
        layer->first.up = steno_load_linear(loader, "feed_forward1.linear1");
        layer->first.down = steno_load_linear(loader, "feed_forward1.linear2");
        layer->attention.norm = steno_load_norm(loader, "norm_self_att");
        layer->attention.qkv =
            steno_load_stacked(loader, "self_attn.q_proj", "self_attn.k_proj", "self_attn.v_proj");
        layer->attention.relative = load_relative(loader, &positions, waves);
        layer->attention.out = steno_load_linear(loader, "self_attn.o_proj");
        load_convolution(loader, weights->shape, &layer->convolution);
        layer->second.norm = steno_load_norm(loader, "norm_feed_forward2");
        layer->second.up = steno_load_linear(loader, "feed_forward2.linear1");
        layer->second.down = steno_load_linear(loader, "feed_forward2.linear2");
        layer->norm = steno_load_norm(loader, "norm_out");
    }
    steno_load_by_running(loader, &positions);
}

static void load_prompt(steno_loader *loader, int prompts, conformer_prompt *out)
{
    float *identity = steno_load_memory(loader, NULL, (size_t)prompts * (size_t)prompts, sizeof *identity);
    for (int i = 0; identity && i < prompts; i++)
        identity[i * prompts + i] = 1;
    out->one_hots = steno_load_values(loader, identity, prompts, prompts);
    out->identity = steno_load_float_matrix(loader, identity, prompts, prompts);
    free(identity);
    out->up = steno_load_linear(loader, "prompt_projector.linear_1");
    out->down = steno_load_linear(loader, "prompt_projector.linear_2");
}

static int max_chunk_of(const conformer_shape *shape)
{
    int most = shape->streaming ? 1 : (int)steno_conformer_subsampled(shape, CONFORMER_MAX_FRAMES);
    for (int i = 0; i < shape->look_aheads.count; i++)
        most = STENO_MAX(most, shape->look_aheads.items[i] + 1);
    return most;
}

const conformer_weights *steno_conformer_weights_load(steno_loader *loader, steno_arena *arena,
                                                      const conformer_shape *shape)
{
    conformer_weights *weights = steno_load_memory(loader, arena, 1, sizeof *weights);
    if (!weights)
        return NULL;
    weights->shape = shape;
    weights->max_chunk = max_chunk_of(shape);
    load_subsampling(loader, shape, &weights->subsampling);
    load_layers(loader, weights);
    steno_loader_scope(loader, "%s", "");
    if (shape->prompts > 0)
        load_prompt(loader, shape->prompts, &weights->prompt);
    if (shape->predictor_layers > 0)
        weights->projection = steno_load_linear(loader, "encoder_projector");
    if (shape->has_ctc)
        weights->ctc = steno_load_linear(loader, "ctc_head");
    return steno_loader_status(loader, NULL) == STENO_OK ? weights : NULL;
}
