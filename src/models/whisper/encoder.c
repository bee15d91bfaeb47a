#include "models/whisper/encoder.h"

enum { FRAMES, ROWS, WINDOWS }; /* the plan's counts */
enum { PADDED_FRAMES = WHISPER_FRAMES + 2, TAPS = 3 };

/* What recording needs; the programs hold on to it afterwards. */
typedef struct parts {
    steno_linear_weights conv1, conv2;
    steno_view positions; /* [1500, width], indexed so that it repeats for each window */
    whisper_block blocks[WHISPER_MAX_LAYERS];
    steno_norm norm;
    steno_linear_weights cross[WHISPER_MAX_LAYERS];

    /* Where the rows of a convolution start, and where the first one's go, among the padded frames. */
    const steno_buffer *conv1_taps, *conv1_places, *conv2_taps;
    steno_view stem;                  /* [windows * 3002, width] */
    steno_view x, qkv, mixed, hidden; /* [windows * 1500, width; 3 width; width; hidden] */
} parts;

/* Three consecutive frames as one row. */
static steno_view taps_of(steno_view frames, const steno_buffer *index)
{
    return steno_view_indexed(steno_view_columns(frames, 0, TAPS * frames.columns), index);
}

static void record_stem(steno_plan *plan, const whisper_encoder *encoder, const parts *p)
{
    steno_plan_linear(plan, FRAMES,
                      (steno_linear_op){.in = taps_of(encoder->features, p->conv1_taps),
                                        .weights = p->conv1.matrix,
                                        .bias = p->conv1.bias,
                                        .activation = STENO_ACTIVATION_GELU,
                                        .out = steno_view_indexed(p->stem, p->conv1_places)});
    steno_plan_linear(plan, ROWS,
                      (steno_linear_op){.in = taps_of(p->stem, p->conv2_taps),
                                        .weights = p->conv2.matrix,
                                        .bias = p->conv2.bias,
                                        .activation = STENO_ACTIVATION_GELU,
                                        .residual = p->positions,
                                        .out = p->x});
}

static void record_block(steno_plan *plan, const whisper_encoder *encoder, const parts *p,
                         const whisper_block *block)
{
    const whisper_shape *shape = encoder->shape;
    const int width = shape->width;
    steno_plan_linear(plan, ROWS,
                      (steno_linear_op){.in = p->x,
                                        .norm = block->attention_norm,
                                        .weights = block->qkv.matrix,
                                        .bias = block->qkv.bias,
                                        .out = p->qkv});
    steno_plan_attention(
        plan, WINDOWS,
        (steno_attention_op){.groups = {encoder->windows, WHISPER_AUDIO_POSITIONS, WHISPER_AUDIO_POSITIONS},
                             .heads = shape->encoder.heads,
                             .scale = steno_whisper_attention_scale(shape, shape->encoder),
                             .queries = steno_view_columns(p->qkv, 0, width),
                             .keys = steno_view_columns(p->qkv, width, width),
                             .values = steno_view_columns(p->qkv, 2 * width, width),
                             .out = p->mixed});
    steno_whisper_add(plan, ROWS, p->x, p->x, p->mixed, block->attention_out);
    steno_whisper_mlp(plan, ROWS, block, p->x, p->hidden);
}

/* They depend on neither beam nor temperature, so they are made once, here. */
static void record_cross_keys_and_values(steno_plan *plan, const whisper_encoder *encoder, const parts *p)
{
    const int width = encoder->shape->width;
    steno_plan_norm(plan, ROWS, (steno_norm_op){.in = p->x, .norm = p->norm, .out = p->mixed});
    for (int layer = 0; layer < encoder->shape->decoder.layers; layer++) {
        /* Two buffers take turns, so that a product need not wait for the store before it. */
        const steno_view both = layer % 2 == 1 && p->hidden.columns >= 2 * width ? p->hidden : p->qkv;
        steno_plan_linear(plan, ROWS,
                          (steno_linear_op){.in = p->mixed,
                                            .weights = p->cross[layer].matrix,
                                            .bias = p->cross[layer].bias,
                                            .out = steno_view_columns(both, 0, 2 * width)});
        steno_plan_store(
            plan, WINDOWS,
            (steno_store_op){.groups = {encoder->slots, WHISPER_AUDIO_POSITIONS, WHISPER_AUDIO_POSITIONS},
                             .keys = steno_view_columns(both, 0, width),
                             .values = steno_view_columns(both, width, width),
                             .store = encoder->stores[layer]});
    }
}

static steno_counts counts_for(int windows, int rows)
{
    return (steno_counts){{[FRAMES] = 2 * rows, [ROWS] = rows, [WINDOWS] = windows}};
}

static steno_program *record(steno_loader *loader, const whisper_encoder *encoder, const parts *p,
                             int windows)
{
    steno_plan plan = {.limits = counts_for(windows, windows * WHISPER_AUDIO_POSITIONS),
                       .large_input = encoder->features,
                       .large_input_rows = windows * PADDED_FRAMES};
    record_stem(&plan, encoder, p);
    for (int layer = 0; layer < encoder->shape->encoder.layers; layer++)
        record_block(&plan, encoder, p, &p->blocks[layer]);
    record_cross_keys_and_values(&plan, encoder, p);
    return steno_load_program(loader, &plan);
}

static void load_weights(steno_loader *loader, const whisper_shape *shape, parts *p)
{
    steno_loader_scope(loader, "encoder.");
    p->conv1 = steno_load_convolution(loader, "conv1");
    p->conv2 = steno_load_convolution(loader, "conv2");
    p->positions = steno_load_parameter(loader, "embed_positions.weight");
    p->norm = steno_load_norm(loader, "layer_norm");
    for (int layer = 0; layer < shape->encoder.layers; layer++) {
        steno_loader_scope(loader, "encoder.layers.%d.", layer);
        p->blocks[layer] = steno_whisper_block_load(loader);
    }
    for (int layer = 0; layer < shape->decoder.layers; layer++) {
        steno_loader_scope(loader, "decoder.layers.%d.encoder_attn.", layer);
        p->cross[layer] = steno_load_stacked(loader, "k_proj", "v_proj", NULL);
    }
}

static void load_tables(steno_loader *loader, int windows, parts *p)
{
    const int frames = windows * WHISPER_FRAMES, rows = windows * WHISPER_AUDIO_POSITIONS;
    p->conv1_taps = steno_load_index(loader, frames, 0, 1, WHISPER_FRAMES, PADDED_FRAMES);
    p->conv1_places = steno_load_index(loader, frames, 1, 1, WHISPER_FRAMES, PADDED_FRAMES);
    p->conv2_taps = steno_load_index(loader, rows, 0, 2, WHISPER_AUDIO_POSITIONS, PADDED_FRAMES);
    p->positions.index = steno_load_index(loader, rows, 0, 1, WHISPER_AUDIO_POSITIONS, 0);
}

static void load_scratch(steno_loader *loader, whisper_encoder *encoder, parts *p)
{
    const whisper_shape *shape = encoder->shape;
    const steno_dtype type = loader->backend->activation_type;
    const int frames = encoder->capacity * PADDED_FRAMES, rows = encoder->capacity * WHISPER_AUDIO_POSITIONS;
    encoder->features = steno_load_rows(loader, STENO_F32, frames, shape->mels, STENO_BUFFER_INPUT);
    encoder->windows = steno_load_table(loader, encoder->capacity, sizeof(steno_group), STENO_BUFFER_INPUT);
    encoder->slots = steno_load_table(loader, encoder->capacity, sizeof(steno_group), STENO_BUFFER_INPUT);
    p->stem = steno_load_rows(loader, type, frames, shape->width, STENO_BUFFER_DEVICE);
    p->x = steno_load_rows(loader, STENO_F32, rows, shape->width, STENO_BUFFER_DEVICE);
    p->qkv = steno_load_rows(loader, type, rows, 3 * shape->width, STENO_BUFFER_DEVICE);
    p->mixed = steno_load_rows(loader, type, rows, shape->width, STENO_BUFFER_DEVICE);
    p->hidden = steno_load_rows(loader, type, rows, shape->encoder.hidden, STENO_BUFFER_DEVICE);
}

uint64_t steno_whisper_encoder_bytes(const whisper_shape *shape, const steno_backend *backend)
{
    const uint64_t floats = 2 * shape->mels + shape->width;
    const uint64_t activations = (2 + 3 + 1) * shape->width + shape->encoder.hidden;
    const uint64_t activation_size = (uint64_t)steno_dtype_describe(backend->activation_type)->block_bytes;
    return WHISPER_AUDIO_POSITIONS * (floats * sizeof(float) + activations * activation_size);
}

void steno_whisper_encoder_load(whisper_encoder *encoder, steno_loader *loader, const whisper_shape *shape,
                                int capacity, int slots)
{
    *encoder = (whisper_encoder){.shape = shape, .backend = loader->backend, .capacity = capacity};
    for (int slot = 0; slot < slots; slot++)
        encoder->contexts[slot] = WHISPER_AUDIO_POSITIONS;
    parts p = {0};
    load_weights(loader, shape, &p);
    load_tables(loader, capacity, &p);
    load_scratch(loader, encoder, &p);
    const steno_kv_store store = {slots, WHISPER_AUDIO_POSITIONS, shape->decoder.heads,
                                  shape->width / shape->decoder.heads};
    for (int layer = 0; layer < shape->decoder.layers; layer++)
        encoder->stores[layer] = steno_load_store(loader, store);
    for (int bucket = 0; 1 << bucket <= capacity; bucket++)
        encoder->programs[bucket] = record(loader, encoder, &p, 1 << bucket);
}

void steno_whisper_encoder_put(whisper_encoder *encoder, int place, const float *features, int context,
                               int slot)
{
    const size_t mels = (size_t)encoder->shape->mels;
    float *frames = encoder->features.buffer->host;
    steno_backend_fill(encoder->backend, frames + ((size_t)place * PADDED_FRAMES + 1) * mels, features,
                       WHISPER_FRAMES * mels * sizeof *frames);
    const int first = place * WHISPER_AUDIO_POSITIONS;
    steno_group group = {.first_row = first, .rows = context, .first_key = first, .keys = context};
    ((steno_group *)encoder->windows->host)[place] = group;
    group.first_key = slot;
    ((steno_group *)encoder->slots->host)[place] = group;
    encoder->contexts[slot] = context;
    encoder->rows = first + context;
}

void steno_whisper_encoder_start(whisper_encoder *encoder, int windows)
{
    int bucket = 0;
    while (1 << bucket < windows)
        bucket++;
    encoder->running = encoder->programs[bucket];
    encoder->backend->table->start(encoder->backend, encoder->running, counts_for(windows, encoder->rows));
}

steno_status steno_whisper_encoder_advance(whisper_encoder *encoder, bool *done, steno_error *error)
{
    return encoder->backend->table->advance(encoder->backend, encoder->running, done, error);
}
