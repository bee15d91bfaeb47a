/* An encoder's memory and programs, and running them. */
#include "models/conformer/state.h"

/* Each bucket is for twice the rows of the one before, and whole windows fill theirs. */
enum { SMALLEST_CLIP_BUCKET = STENO_DIVIDE_UP(CONFORMER_MAX_CLIP_ROWS, 8), SMALLEST_STREAM_BUCKET = 8 };
/* A GPU starts workgroups for every clip that a run might have. */
enum { SHORT_CLIP_ROWS = 16, MOST_CLIPS = 32 };

/* The most that a run with so many rows can need. */
static conformer_tally bound(const conformer_shape *shape, conformer_capacity capacity, int rows)
{
    const int pieces = capacity.streams > 0 ? STENO_MIN(capacity.streams, rows)
                                            : STENO_MIN(STENO_DIVIDE_UP(rows, SHORT_CLIP_ROWS), MOST_CLIPS);
    return (conformer_tally){.pieces = pieces,
                             .rows = rows,
                             .frames = CONFORMER_SUBSAMPLING * rows + CONFORMER_FRAME_OVERLAP * pieces,
                             .lines = 2 * rows + pieces,
                             .groups = shape->streaming ? rows : pieces,
                             .keys = rows + shape->left_context * pieces};
}

static int output_width(const conformer_shape *shape, conformer_capacity capacity)
{
    return capacity.ctc ? shape->pieces + 1 : shape->predictor_width;
}

uint64_t steno_conformer_encoder_bytes(const conformer_shape *shape, const steno_backend *backend,
                                       conformer_capacity capacity)
{
    const conformer_tally most = bound(shape, capacity, capacity.rows);
    const size_t rows = (size_t)capacity.rows, streams = (size_t)capacity.streams;
    const size_t rings =
        (size_t)shape->layers * (size_t)(steno_conformer_key_ring(shape) + steno_conformer_tap_ring(shape));
    const size_t history = (streams > 0 ? streams * rings : rows) * 2 * (size_t)shape->width;
    const size_t frames = (size_t)most.frames + streams * CONFORMER_HELD_FRAMES;
    const size_t floats = frames * (size_t)shape->mels +
                          rows * (size_t)(shape->width + shape->prompts + output_width(shape, capacity));
    return steno_dtype_bytes(backend->activation_type, 2 * steno_conformer_scratch_size(shape, most)) +
           steno_dtype_bytes(backend->cache_type, history) + floats * sizeof(float);
}

bool steno_conformer_encoder_fits(const conformer_shape *shape, const steno_backend *backend,
                                  conformer_capacity capacity)
{
    const size_t scratch = steno_conformer_scratch_size(shape, bound(shape, capacity, capacity.rows));
    return steno_dtype_bytes(backend->activation_type, scratch) <= backend->max_buffer_bytes;
}

static const steno_buffer *load_numbers(steno_loader *loader, int count)
{
    return steno_load_table(loader, count, sizeof(int32_t), STENO_BUFFER_INPUT);
}

static void load_inputs(steno_loader *loader, conformer_encoder *encoder)
{
    const conformer_shape *shape = encoder->weights->shape;
    const conformer_tally most = encoder->most;
    conformer_inputs *inputs = &encoder->inputs;
    inputs->features = steno_load_rows(loader, STENO_F32, most.frames, shape->mels, STENO_BUFFER_INPUT);
    inputs->line_sources = load_numbers(loader, most.lines * STENO_SUBSAMPLE_TAPS);
    inputs->row_sources = load_numbers(loader, most.rows * STENO_SUBSAMPLE_TAPS);
    inputs->tap_sources = load_numbers(loader, most.rows * shape->taps);
    inputs->groups = steno_load_table(loader, most.groups, sizeof(steno_group), STENO_BUFFER_INPUT);
    if (shape->prompts > 0)
        inputs->prompts = load_numbers(loader, most.rows);
    if (encoder->capacity.streams > 0) {
        inputs->key_rows = load_numbers(loader, most.keys);
        inputs->key_places = load_numbers(loader, most.rows);
        inputs->ungated_places = load_numbers(loader, most.rows);
    }
}

static steno_view load_history_rows(steno_loader *loader, const conformer_shape *shape, int rows)
{
    return steno_load_rows(loader, loader->backend->cache_type, rows, 2 * shape->width, STENO_BUFFER_DEVICE);
}

static void load_slots(steno_loader *loader, steno_arena *arena, conformer_encoder *encoder)
{
    const conformer_shape *shape = encoder->weights->shape;
    const int streams = encoder->capacity.streams;
    for (conformer_history *it = encoder->history; it < encoder->history + shape->layers; it++) {
        it->keys_values = load_history_rows(loader, shape, streams * steno_conformer_key_ring(shape));
        it->ungated = load_history_rows(loader, shape, streams * steno_conformer_tap_ring(shape));
    }
    encoder->slots = steno_load_memory(loader, arena, (size_t)streams, sizeof *encoder->slots);
    for (int slot = 0; encoder->slots && slot < streams; slot++)
        encoder->slots[slot].held =
            steno_load_memory(loader, arena, CONFORMER_HELD_FRAMES, (size_t)shape->mels * sizeof(float));
}

static void load_shared_history(steno_loader *loader, conformer_encoder *encoder)
{
    const steno_view rows = load_history_rows(loader, encoder->weights->shape, encoder->most.rows);
    for (int layer = 0; layer < encoder->weights->shape->layers; layer++)
        encoder->history[layer] = (conformer_history){rows, rows};
}

static void load_scratch(steno_loader *loader, conformer_encoder *encoder)
{
    const conformer_shape *shape = encoder->weights->shape;
    const int rows = encoder->most.rows;
    const size_t elements = steno_conformer_scratch_size(shape, encoder->most);
    for (size_t i = 0; i < STENO_COUNT(encoder->scratch); i++)
        encoder->scratch[i] = steno_load_scratch(loader, elements);
    encoder->x = steno_load_rows(loader, STENO_F32, rows, shape->width + shape->prompts, STENO_BUFFER_DEVICE);
    encoder->x.columns = shape->width;
    encoder->out =
        steno_load_rows(loader, STENO_F32, rows, output_width(shape, encoder->capacity), STENO_BUFFER_OUTPUT);
}

static void load_programs(steno_loader *loader, conformer_encoder *encoder)
{
    int rows = encoder->capacity.streams > 0 ? SMALLEST_STREAM_BUCKET : SMALLEST_CLIP_BUCKET;
    for (int bucket = 0; bucket < CONFORMER_MAX_BUCKETS; bucket++, rows *= 2) {
        const bool is_last = rows >= encoder->most.rows || bucket + 1 == CONFORMER_MAX_BUCKETS;
        const conformer_tally most =
            is_last ? encoder->most : bound(encoder->weights->shape, encoder->capacity, rows);
        steno_plan plan = steno_conformer_record(encoder, most);
        encoder->buckets[bucket].most = most;
        encoder->buckets[bucket].program = steno_load_program(loader, &plan);
        if (is_last)
            break;
    }
}

conformer_encoder *steno_conformer_encoder_load(steno_loader *loader, steno_arena *arena,
                                                const conformer_weights *weights, conformer_capacity capacity)
{
    conformer_encoder *encoder = steno_load_memory(loader, arena, 1, sizeof *encoder);
    if (!encoder)
        return NULL;
    encoder->weights = weights;
    encoder->backend = loader->backend;
    encoder->capacity = capacity;
    encoder->most = bound(weights->shape, capacity, capacity.rows);
    load_inputs(loader, encoder);
    if (capacity.streams > 0)
        load_slots(loader, arena, encoder);
    else
        load_shared_history(loader, encoder);
    load_scratch(loader, encoder);
    load_programs(loader, encoder);
    return steno_loader_status(loader, NULL) == STENO_OK ? encoder : NULL;
}

void steno_conformer_clear(conformer_encoder *encoder)
{
    encoder->used = (conformer_tally){0};
}

int steno_conformer_row_count(const conformer_encoder *encoder)
{
    return encoder->used.rows;
}

void steno_conformer_start(conformer_encoder *encoder)
{
    const conformer_tally used = encoder->used;
    int bucket = 0;
    while (encoder->buckets[bucket].most.rows < used.rows ||
           encoder->buckets[bucket].most.pieces < used.pieces)
        bucket++;
    encoder->running = encoder->buckets[bucket].program;
    encoder->backend->table->start(encoder->backend, encoder->running,
                                   steno_conformer_counts(encoder->weights->shape, used));
}

steno_status steno_conformer_advance(conformer_encoder *encoder, bool *done, steno_error *error)
{
    return encoder->backend->table->advance(encoder->backend, encoder->running, done, error);
}

const float *steno_conformer_row(const conformer_encoder *encoder, int row)
{
    return (const float *)encoder->out.buffer->host + (ptrdiff_t)row * encoder->out.stride;
}
