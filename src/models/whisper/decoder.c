#include "models/whisper/decoder.h"

#include "base/error.h"

#include <stdlib.h>
#include <string.h>

enum { ROWS, CROSS_GROUPS, QUESTIONS }; /* the plan's counts */
enum { CROSS_GROUP_ROWS = 8 };          /* that share one read of a window's keys and values */

typedef struct decoder_layer {
    whisper_block block;
    steno_norm cross_norm;
    steno_linear_weights cross_query, cross_out;
    const steno_kv_store *store;
    steno_view cache;
} decoder_layer;

/* What recording needs; the programs hold on to it afterwards. */
typedef struct parts {
    decoder_layer layers[WHISPER_MAX_LAYERS];
    steno_norm norm;
    steno_linear_weights output;
    const steno_buffer *mask;
    steno_view x, queries, mixed, hidden; /* [rows, width; width; width; hidden] */
} parts;

/* ---- The forward pass ------------------------------------------------------------------------------ */

static void record_self_attention(steno_plan *plan, const whisper_decoder *decoder, const parts *p,
                                  const decoder_layer *layer, steno_view in)
{
    const whisper_shape *shape = decoder->shape;
    const whisper_block *block = &layer->block;
    const steno_view history = steno_view_indexed(layer->cache, decoder->key_rows);
    steno_plan_linear(plan, ROWS,
                      (steno_linear_op){.in = in,
                                        .norm = block->attention_norm,
                                        .weights = block->qkv.matrix,
                                        .bias = block->qkv.bias,
                                        .out = p->queries,
                                        .cache = steno_view_indexed(layer->cache, decoder->cache_rows)});
    steno_plan_attention(
        plan, ROWS,
        (steno_attention_op){.groups = {decoder->self_groups, 1, WHISPER_TEXT_POSITIONS},
                             .heads = shape->decoder.heads,
                             .scale = steno_whisper_attention_scale(shape, shape->decoder),
                             .queries = p->queries,
                             .keys = steno_view_columns(history, 0, shape->width),
                             .values = steno_view_columns(history, shape->width, shape->width),
                             .out = p->mixed});
    steno_whisper_add(plan, ROWS, p->x, in, p->mixed, block->attention_out);
}

static steno_groups cross_groups(const whisper_decoder *decoder)
{
    return (steno_groups){decoder->cross_groups, CROSS_GROUP_ROWS, WHISPER_AUDIO_POSITIONS};
}

/* A layer as far as its cross-attention's queries, which are all that alignment needs of the last one. */
static void record_first_half(steno_plan *plan, const whisper_decoder *decoder, const parts *p, int number)
{
    const decoder_layer *layer = &p->layers[number];
    record_self_attention(plan, decoder, p, layer, number == 0 ? decoder->embedded : p->x);
    steno_plan_linear(plan, ROWS,
                      (steno_linear_op){.in = p->x,
                                        .norm = layer->cross_norm,
                                        .weights = layer->cross_query.matrix,
                                        .bias = layer->cross_query.bias,
                                        .out = p->queries});
}

static void record_second_half(steno_plan *plan, const whisper_decoder *decoder, const parts *p, int number)
{
    const whisper_shape *shape = decoder->shape;
    const decoder_layer *layer = &p->layers[number];
    steno_plan_attention(plan, CROSS_GROUPS,
                         (steno_attention_op){.groups = cross_groups(decoder),
                                              .heads = shape->decoder.heads,
                                              .scale = steno_whisper_attention_scale(shape, shape->decoder),
                                              .queries = p->queries,
                                              .store = layer->store,
                                              .out = p->mixed});
    steno_whisper_add(plan, ROWS, p->x, p->x, p->mixed, layer->cross_out);
    steno_whisper_mlp(plan, ROWS, &layer->block, p->x, p->hidden);
}

static steno_program *record_step(steno_loader *loader, const whisper_decoder *decoder, const parts *p,
                                  int rows, int lanes)
{
    /* A window needs two lanes at least, and may leave one group part full. */
    const int groups = STENO_MIN(rows, rows / CROSS_GROUP_ROWS + lanes / 2);
    steno_plan plan = {
        .limits = {{[ROWS] = rows, [CROSS_GROUPS] = groups, [QUESTIONS] = STENO_MIN(rows, lanes)}},
        .large_input = decoder->embedded,
        .large_input_rows = rows};
    for (int number = 0; number < decoder->shape->decoder.layers; number++) {
        record_first_half(&plan, decoder, p, number);
        record_second_half(&plan, decoder, p, number);
    }
    steno_plan_linear(&plan, QUESTIONS,
                      (steno_linear_op){.in = steno_view_indexed(p->x, decoder->asked_rows),
                                        .norm = p->norm,
                                        .weights = p->output.matrix,
                                        .out = decoder->logits});
    steno_plan_select(&plan, QUESTIONS,
                      (steno_select_op){.logits = decoder->logits,
                                        .rules = decoder->rules,
                                        .boosts = decoder->boosts,
                                        .mask = p->mask,
                                        .out = decoder->selections});
    return steno_load_program(loader, &plan);
}

static steno_view scores_of_head(const whisper_decoder *decoder, int head)
{
    steno_view scores = decoder->scores;
    scores.offset = (size_t)head * WHISPER_LANE_ROWS * (size_t)scores.stride;
    return scores;
}

static steno_program *record_alignment(steno_loader *loader, const whisper_decoder *decoder, const parts *p)
{
    const whisper_shape *shape = decoder->shape;
    steno_plan plan = {
        .limits = {{[ROWS] = WHISPER_LANE_ROWS, [CROSS_GROUPS] = WHISPER_LANE_ROWS / CROSS_GROUP_ROWS}}};
    for (int number = 0, heads_left = shape->alignment_head_count; heads_left > 0; number++) {
        if (number > 0)
            record_second_half(&plan, decoder, p, number - 1);
        record_first_half(&plan, decoder, p, number);
        for (int i = 0; i < shape->alignment_head_count; i++) {
            if (shape->alignment_heads[i].layer != number)
                continue;
            steno_plan_scores(&plan, CROSS_GROUPS,
                              (steno_scores_op){.groups = cross_groups(decoder),
                                                .head = shape->alignment_heads[i].head,
                                                .scale = steno_whisper_attention_scale(shape, shape->decoder),
                                                .queries = p->queries,
                                                .store = p->layers[number].store,
                                                .out = scores_of_head(decoder, i)});
            heads_left--;
        }
    }
    return steno_load_program(loader, &plan);
}

/* ---- Loading --------------------------------------------------------------------------------------- */

static void load_embeddings(steno_loader *loader, whisper_decoder *decoder, parts *p)
{
    steno_loader_scope(loader, "%s", decoder->shape->has_own_output ? "" : "decoder.");
    p->output = steno_load_linear(loader, decoder->shape->has_own_output ? "proj_out" : "embed_tokens");
    steno_loader_scope(loader, "decoder.");
    p->norm = steno_load_norm(loader, "layer_norm");
    decoder->token_embedding = steno_load_tensor(loader, "embed_tokens.weight");
    decoder->position_embedding = steno_load_floats(loader, "embed_positions.weight");
}

static decoder_layer load_layer(steno_loader *loader, const whisper_encoder *encoder, int number, int lanes)
{
    decoder_layer layer = {.store = encoder->stores[number]};
    steno_loader_scope(loader, "decoder.layers.%d.", number);
    layer.block = steno_whisper_block_load(loader);
    layer.cross_norm = steno_load_norm(loader, "encoder_attn_layer_norm");
    layer.cross_query = steno_load_linear(loader, "encoder_attn.q_proj");
    layer.cross_out = steno_load_linear(loader, "encoder_attn.out_proj");
    layer.cache = steno_load_rows(loader, loader->backend->cache_type, lanes * WHISPER_LANE_ROWS,
                                  2 * encoder->shape->width, STENO_BUFFER_DEVICE);
    return layer;
}

static void load_interface(steno_loader *loader, whisper_decoder *decoder, int lanes)
{
    const whisper_shape *shape = decoder->shape;
    const steno_buffer_use in = STENO_BUFFER_INPUT, out = STENO_BUFFER_OUTPUT;
    decoder->embedded = steno_load_rows(loader, STENO_F32, WHISPER_DECODER_ROWS, shape->width, in);
    decoder->cache_rows = steno_load_table(loader, WHISPER_DECODER_ROWS, sizeof(int32_t), in);
    decoder->key_rows = steno_load_table(loader, lanes * WHISPER_TEXT_POSITIONS, sizeof(int32_t), in);
    decoder->self_groups = steno_load_table(loader, WHISPER_DECODER_ROWS, sizeof(steno_group), in);
    decoder->cross_groups = steno_load_table(loader, WHISPER_DECODER_ROWS, sizeof(steno_group), in);
    decoder->asked_rows = steno_load_table(loader, lanes, sizeof(int32_t), in);
    decoder->rules = steno_load_table(loader, lanes, sizeof(steno_select_rule), in);
    decoder->boosts = steno_load_table(loader, lanes / 2 * shape->languages, sizeof(steno_boost), in);
    decoder->selections = steno_load_table(loader, lanes, sizeof(steno_selection), out);
    decoder->scores = steno_load_rows(loader, STENO_F32, shape->alignment_head_count * WHISPER_LANE_ROWS,
                                      WHISPER_AUDIO_POSITIONS, out);
    decoder->logits = steno_load_rows(loader, STENO_F32, lanes, shape->vocabulary, STENO_BUFFER_DEVICE);
}

static void load_scratch(steno_loader *loader, const whisper_shape *shape, parts *p)
{
    const steno_dtype type = loader->backend->activation_type;
    p->x = steno_load_rows(loader, STENO_F32, WHISPER_DECODER_ROWS, shape->width, STENO_BUFFER_DEVICE);
    p->queries = steno_load_rows(loader, type, WHISPER_DECODER_ROWS, shape->width, STENO_BUFFER_DEVICE);
    p->mixed = steno_load_rows(loader, type, WHISPER_DECODER_ROWS, shape->width, STENO_BUFFER_DEVICE);
    p->hidden =
        steno_load_rows(loader, type, WHISPER_DECODER_ROWS, shape->decoder.hidden, STENO_BUFFER_DEVICE);
}

uint64_t steno_whisper_lane_bytes(const whisper_shape *shape, const steno_backend *backend)
{
    const uint64_t values = (uint64_t)WHISPER_LANE_ROWS * shape->decoder.layers * 2 * shape->width;
    return values * steno_dtype_describe(backend->cache_type)->block_bytes +
           shape->vocabulary * sizeof(float);
}

void steno_whisper_decoder_load(whisper_decoder *decoder, steno_loader *loader,
                                const whisper_encoder *encoder, int lanes, const uint32_t *mask)
{
    const whisper_shape *shape = encoder->shape;
    *decoder = (whisper_decoder){.shape = shape, .backend = loader->backend, .contexts = encoder->contexts};
    parts p = {0};
    load_embeddings(loader, decoder, &p);
    for (int number = 0; number < shape->decoder.layers; number++) {
        p.layers[number] = load_layer(loader, encoder, number, lanes);
        decoder->caches[number] = p.layers[number].cache;
    }
    p.mask = steno_load_constants(loader, mask, STENO_DIVIDE_UP(shape->vocabulary, 32) * sizeof *mask);
    load_interface(loader, decoder, lanes);
    load_scratch(loader, shape, &p);
    for (int bucket = 0; bucket < WHISPER_DECODER_BUCKETS; bucket++)
        decoder->programs[bucket] =
            record_step(loader, decoder, &p, WHISPER_SMALLEST_BUCKET << bucket, lanes);
    decoder->alignment = record_alignment(loader, decoder, &p);
}

void steno_whisper_decoder_free(whisper_decoder *decoder)
{
    free(decoder->position_embedding);
}

/* Sooner or later every lane holds a text that runs to the limit. If it kept those rows, memory would creep
 * up for hours. */
void steno_whisper_decoder_vacate(const whisper_decoder *decoder, int lane)
{
    enum { USUAL_ROWS = 128 };
    const steno_backend_table *table = decoder->backend->table;
    for (int number = 0; table->discard_rows && number < decoder->shape->decoder.layers; number++)
        table->discard_rows(decoder->caches[number], lane * WHISPER_LANE_ROWS + USUAL_ROWS,
                            WHISPER_LANE_ROWS - USUAL_ROWS);
}

/* ---- Filling a batch. Inputs are only written, as they may be uncached memory. --------------------- */

void steno_whisper_decoder_begin(whisper_decoder *decoder)
{
    decoder->counts = (steno_counts){0};
    decoder->key_count = decoder->boost_count = 0;
}

int steno_whisper_decoder_room(const whisper_decoder *decoder)
{
    return WHISPER_DECODER_ROWS - decoder->counts.of[ROWS];
}

static void embed(whisper_decoder *decoder, int row, int32_t token, int position)
{
    const size_t width = (size_t)decoder->shape->width;
    const float *place = decoder->position_embedding + (size_t)position * width;
    float *out = (float *)decoder->embedded.buffer->host + (size_t)row * width;
    float meaning[WHISPER_MAX_WIDTH];
    steno_tensor_read(decoder->token_embedding, (size_t)token * width, width, meaning);
    for (size_t i = 0; i < width; i++)
        out[i] = meaning[i] + place[i];
}

static void join_cross_group(whisper_decoder *decoder, int row, int slot)
{
    int32_t *count = &decoder->counts.of[CROSS_GROUPS];
    steno_group *group = &decoder->last_cross_group;
    if (*count == 0 || group->first_key != slot || group->rows == CROSS_GROUP_ROWS) {
        *group = (steno_group){.first_row = row, .first_key = slot, .keys = decoder->contexts[slot]};
        ++*count;
    }
    group->rows++;
    ((steno_group *)decoder->cross_groups->host)[*count - 1] = *group;
}

int steno_whisper_decoder_feed(whisper_decoder *decoder, int slot, const int32_t *cache_rows, int position,
                               const int32_t *tokens, int count)
{
    const int first_row = decoder->counts.of[ROWS], first_key = decoder->key_count;
    memcpy((int32_t *)decoder->key_rows->host + first_key, cache_rows,
           (size_t)(position + count) * sizeof *cache_rows);
    for (int i = 0; i < count; i++) {
        const int row = first_row + i;
        embed(decoder, row, tokens[i], position + i);
        ((int32_t *)decoder->cache_rows->host)[row] = cache_rows[position + i];
        ((steno_group *)decoder->self_groups->host)[row] =
            (steno_group){.first_row = row, .rows = 1, .first_key = first_key, .keys = position + i + 1};
        join_cross_group(decoder, row, slot);
    }
    decoder->key_count += position + count;
    decoder->counts.of[ROWS] += count;
    return first_row;
}

int steno_whisper_decoder_ask(whisper_decoder *decoder, int row, steno_select_rule rule,
                              const steno_boost *boosts)
{
    const int question = decoder->counts.of[QUESTIONS]++;
    rule.first_boost = decoder->boost_count;
    for (int i = 0; i < rule.boost_count; i++)
        ((steno_boost *)decoder->boosts->host)[decoder->boost_count++] = boosts[i];
    ((int32_t *)decoder->asked_rows->host)[question] = row;
    ((steno_select_rule *)decoder->rules->host)[question] = rule;
    return question;
}

const steno_selection *steno_whisper_decoder_answer(const whisper_decoder *decoder, int question)
{
    return (const steno_selection *)decoder->selections->host + question;
}

steno_status steno_whisper_fail_not_finite(const whisper_decoder *decoder, steno_error *error)
{
    return STENO_FAIL(error, STENO_ERROR_DEVICE,
                      "the model gave numbers that are not finite on %s, so its weights are damaged or the "
                      "device is at fault",
                      decoder->backend->description);
}

steno_status steno_whisper_decoder_run(whisper_decoder *decoder, steno_error *error)
{
    int bucket = 0;
    while (WHISPER_SMALLEST_BUCKET << bucket < decoder->counts.of[ROWS])
        bucket++;
    STENO_TRY(steno_backend_run(decoder->backend, decoder->programs[bucket], decoder->counts, error));
    for (int question = 0; question < decoder->counts.of[QUESTIONS]; question++)
        if (steno_whisper_decoder_answer(decoder, question)->count <= 0)
            return steno_whisper_fail_not_finite(decoder, error);
    return STENO_OK;
}

steno_status steno_whisper_decoder_align(whisper_decoder *decoder, steno_error *error)
{
    return steno_backend_run(decoder->backend, decoder->alignment, decoder->counts, error);
}

const float *steno_whisper_decoder_scores(const whisper_decoder *decoder, int head, int row)
{
    const steno_view scores = scores_of_head(decoder, head);
    return (const float *)scores.buffer->host + scores.offset + (size_t)row * (size_t)scores.stride;
}
