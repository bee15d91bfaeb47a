/* The encoder's forward pass, as a plan. */
#include "models/conformer/state.h"

#include <math.h>

enum { LINE_PIXELS, ROW_PIXELS, ROWS, GROUPS }; /* the plan's counts */

/* Frequencies left after so many steps of subsampling. */
static int bins_after(const conformer_shape *shape, int steps)
{
    int bins = shape->mels;
    for (int step = 0; step < steps; step++)
        bins = (int)steno_conformer_halve(shape, bins);
    return bins;
}

steno_counts steno_conformer_counts(const conformer_shape *shape, conformer_tally tally)
{
    return (steno_counts){{[LINE_PIXELS] = tally.lines * bins_after(shape, 2),
                           [ROW_PIXELS] = tally.rows * bins_after(shape, 3),
                           [ROWS] = tally.rows,
                           [GROUPS] = tally.groups}};
}

size_t steno_conformer_scratch_size(const conformer_shape *shape, conformer_tally most)
{
    const int widest = STENO_MAX(shape->width, STENO_MAX(shape->hidden, shape->prompt_hidden));
    const size_t image =
        (size_t)steno_conformer_counts(shape, most).of[LINE_PIXELS] * (size_t)shape->channels;
    return STENO_MAX(image, (size_t)most.rows * (size_t)widest);
}

static steno_view scratch(const conformer_encoder *encoder, int which, int columns)
{
    return (steno_view){.buffer = encoder->scratch[which], .columns = columns, .stride = columns};
}

static void linear(steno_plan *plan, int count, steno_linear_weights weights, steno_linear_op op)
{
    op.weights = weights.matrix;
    op.bias = weights.bias;
    steno_plan_linear(plan, count, op);
}

/* x += scale * weights . in */
static void add(steno_plan *plan, steno_view x, float scale, steno_linear_weights weights, steno_view in)
{
    linear(plan, ROWS, weights, (steno_linear_op){.in = in, .scale = scale, .residual = x, .out = x});
}

static void subsample(steno_plan *plan, const conformer_encoder *encoder)
{
    const conformer_shape *shape = encoder->weights->shape;
    const conformer_subsampling *weights = &encoder->weights->subsampling;
    const steno_view filtered = scratch(encoder, 0, shape->channels),
                     mixed = scratch(encoder, 1, shape->channels);
    for (int step = 0; step < 2; step++) {
        const int pixels = step == 0 ? LINE_PIXELS : ROW_PIXELS;
        steno_plan_subsample(plan, pixels,
                             (steno_subsample_op){.in = step == 0 ? encoder->inputs.features : mixed,
                                                  .in_bins = bins_after(shape, step + 1),
                                                  .bins = bins_after(shape, step + 2),
                                                  .padding = steno_conformer_padding(shape),
                                                  .sources = step == 0 ? encoder->inputs.line_sources
                                                                       : encoder->inputs.row_sources,
                                                  .expansion = step == 0 ? weights->expansion : NULL,
                                                  .filter = weights->filters[step],
                                                  .out = filtered});
        linear(plan, pixels, weights->pointwise[step],
               (steno_linear_op){.in = filtered, .activation = STENO_ACTIVATION_RELU, .out = mixed});
    }
    linear(plan, ROWS, weights->out,
           (steno_linear_op){.in = scratch(encoder, 1, bins_after(shape, 3) * shape->channels),
                             .scale = shape->scales_input ? sqrtf((float)shape->width) : 1,
                             .out = encoder->x});
}

/* A Conformer adds only half of each feed-forward. */
static void feed_forward(steno_plan *plan, const conformer_encoder *encoder,
                         const conformer_feed_forward *weights)
{
    const steno_view hidden = scratch(encoder, 0, encoder->weights->shape->hidden);
    linear(plan, ROWS, weights->up,
           (steno_linear_op){
               .in = encoder->x, .norm = weights->norm, .activation = STENO_ACTIVATION_SILU, .out = hidden});
    add(plan, encoder->x, 0.5F, weights->down, hidden);
}

static void attend(steno_plan *plan, const conformer_encoder *encoder, const conformer_attention *weights,
                   steno_view keys_values)
{
    const conformer_shape *shape = encoder->weights->shape;
    const int width = shape->width, head_size = width / shape->heads, chunk = encoder->weights->max_chunk;
    const steno_view queries = scratch(encoder, 0, width), mixed = scratch(encoder, 1, width);
    const steno_view visible = steno_view_indexed(keys_values, encoder->inputs.key_rows);
    linear(plan, ROWS, weights->qkv,
           (steno_linear_op){.in = encoder->x,
                             .norm = weights->norm,
                             .out = queries,
                             .cache = steno_view_indexed(keys_values, encoder->inputs.key_places)});
    steno_plan_attention(
        plan, GROUPS,
        (steno_attention_op){.groups = {encoder->inputs.groups, chunk, shape->left_context + chunk},
                             .heads = shape->heads,
                             .scale = 1 / sqrtf((float)head_size),
                             .queries = queries,
                             .keys = steno_view_columns(visible, 0, width),
                             .values = steno_view_columns(visible, width, width),
                             .relative = weights->relative,
                             .out = mixed});
    add(plan, encoder->x, 1, weights->out, mixed);
}

static void convolve(steno_plan *plan, const conformer_encoder *encoder, const conformer_convolution *weights,
                     steno_view ungated)
{
    const steno_view filtered = scratch(encoder, 0, encoder->x.columns);
    linear(plan, ROWS, weights->in,
           (steno_linear_op){.in = encoder->x,
                             .norm = weights->norm,
                             .out = steno_view_indexed(ungated, encoder->inputs.ungated_places)});
    steno_plan_convolve(plan, ROWS,
                        (steno_convolve_op){.in = ungated,
                                            .taps = encoder->weights->shape->taps,
                                            .sources = encoder->inputs.tap_sources,
                                            .filter = weights->filter,
                                            .norm = weights->channel_norm,
                                            .out = filtered});
    add(plan, encoder->x, 1, weights->out, filtered);
}

/* Gives the rows that replace x. */
static steno_view prompt(steno_plan *plan, const conformer_encoder *encoder)
{
    const conformer_shape *shape = encoder->weights->shape;
    const conformer_prompt *weights = &encoder->weights->prompt;
    const steno_view hidden = scratch(encoder, 0, shape->prompt_hidden),
                     out = scratch(encoder, 1, shape->width);
    steno_plan_linear(plan, ROWS,
                      (steno_linear_op){.in = steno_view_indexed(weights->one_hots, encoder->inputs.prompts),
                                        .weights = weights->identity,
                                        .out = steno_view_columns(encoder->x, shape->width, shape->prompts)});
    linear(plan, ROWS, weights->up,
           (steno_linear_op){.in = steno_view_columns(encoder->x, 0, shape->width + shape->prompts),
                             .activation = STENO_ACTIVATION_RELU,
                             .out = hidden});
    linear(plan, ROWS, weights->down, (steno_linear_op){.in = hidden, .out = out});
    return out;
}

steno_plan steno_conformer_record(const conformer_encoder *encoder, conformer_tally most)
{
    const conformer_weights *weights = encoder->weights;
    steno_plan plan = {.limits = steno_conformer_counts(weights->shape, most),
                       .large_input = encoder->inputs.features,
                       .large_input_rows = most.frames};
    subsample(&plan, encoder);
    for (int index = 0; index < weights->shape->layers; index++) {
        const conformer_layer *layer = &weights->layers[index];
        feed_forward(&plan, encoder, &layer->first);
        attend(&plan, encoder, &layer->attention, encoder->history[index].keys_values);
        convolve(&plan, encoder, &layer->convolution, encoder->history[index].ungated);
        feed_forward(&plan, encoder, &layer->second);
        steno_plan_norm(&plan, ROWS,
                        (steno_norm_op){.in = encoder->x, .norm = layer->norm, .out = encoder->x});
    }
    const steno_view encoded = weights->shape->prompts > 0 ? prompt(&plan, encoder) : encoder->x;
    linear(&plan, ROWS, encoder->capacity.ctc ? weights->ctc : weights->projection,
           (steno_linear_op){.in = encoded, .out = encoder->out});
    return plan;
}
