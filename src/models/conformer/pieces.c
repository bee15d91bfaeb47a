/* Clips and streams as entries in a run's tables. Times here count from the start of the clip or stream. */
#include "models/conformer/state.h"

#include <string.h>

enum { NO_SLOT = -1 };

typedef struct time_span {
    int64_t first, end;
} time_span;

typedef struct run_piece {
    time_span rows;
    const float *features;
    time_span frames; /* those in `features`; the last is the last that there is so far */
    int chunk, prompt;
    int slot;
} run_piece;

static bool holds(time_span span, int64_t time)
{
    return time >= span.first && time < span.end;
}

static int length_of(time_span span)
{
    return (int)(span.end - span.first);
}

static int32_t *entries_from(const steno_buffer *table, int first)
{
    return (int32_t *)table->host + first;
}

/* ---- Subsampling ----------------------------------------------------------------------------------- */

/* What a step of subsampling reads to make `span`, padding included. */
static time_span span_under(const conformer_shape *shape, time_span span)
{
    const int padding = steno_conformer_padding(shape);
    return (time_span){2 * span.first - padding, 2 * (span.end - 1) - padding + STENO_SUBSAMPLE_TAPS};
}

static time_span clipped(time_span span, int64_t length)
{
    return (time_span){STENO_MAX(span.first, 0), STENO_MIN(span.end, length)};
}

/* The taps of `made`, for an input of which `there` exists and starts at `place`, `step` apart. */
static void put_sources(const conformer_shape *shape, int32_t *sources, time_span made, time_span there,
                        int place, int step)
{
    for (int64_t time = made.first; time < made.end; time++) {
        const time_span taps = span_under(shape, (time_span){time, time + 1});
        for (int64_t tap = taps.first; tap < taps.end; tap++)
            *sources++ = holds(there, tap) ? place + (int)(tap - there.first) * step : STENO_NO_SOURCE;
    }
}

/* Zeros where the piece has none. */
static void put_frames(conformer_encoder *encoder, const run_piece *piece, time_span frames)
{
    const size_t mels = (size_t)encoder->weights->shape->mels, frame_size = mels * sizeof(float);
    const int64_t first = STENO_CLAMP(piece->frames.first, frames.first, frames.end);
    const time_span real = {first, STENO_CLAMP(piece->frames.end, first, frames.end)};
    const size_t before = (size_t)(real.first - frames.first), count = (size_t)length_of(real);
    float *out = (float *)encoder->inputs.features.buffer->host + (size_t)encoder->used.frames * mels;
    memset(out, 0, before * frame_size);
    steno_backend_fill(encoder->backend, out + before * mels,
                       piece->features + (size_t)(real.first - piece->frames.first) * mels,
                       count * frame_size);
    memset(out + (before + count) * mels, 0, (size_t)(frames.end - real.end) * frame_size);
    encoder->used.frames += length_of(frames);
}

static void put_subsampling(conformer_encoder *encoder, const run_piece *piece)
{
    const conformer_shape *shape = encoder->weights->shape;
    const conformer_tally used = encoder->used;
    const int64_t fine_count = steno_conformer_halve(shape, piece->frames.end);
    const time_span lines = clipped(span_under(shape, piece->rows), steno_conformer_halve(shape, fine_count));
    const time_span fine_lines = clipped(span_under(shape, lines), fine_count);
    put_sources(shape, entries_from(encoder->inputs.row_sources, used.rows * STENO_SUBSAMPLE_TAPS),
                piece->rows, lines, used.lines, 1);
    put_sources(shape, entries_from(encoder->inputs.line_sources, used.lines * STENO_SUBSAMPLE_TAPS), lines,
                fine_lines, used.frames, 2);
    put_frames(encoder, piece, span_under(shape, fine_lines));
    encoder->used.lines += length_of(lines);
}

/* ---- Layers ---------------------------------------------------------------------------------------- */

/* Where a row is in a history whose slots have rings of that length. */
static int32_t place_of(const conformer_encoder *encoder, const run_piece *piece, int ring, int64_t row)
{
    return piece->slot == NO_SLOT ? encoder->used.rows + (int)row : piece->slot * ring + (int)(row % ring);
}

static void put_places(const conformer_encoder *encoder, const run_piece *piece, int ring, time_span rows,
                       int32_t *places)
{
    for (int64_t row = rows.first; row < rows.end; row++)
        *places++ = place_of(encoder, piece, ring, row);
}

static void put_convolution(conformer_encoder *encoder, const run_piece *piece)
{
    const conformer_shape *shape = encoder->weights->shape;
    const int ring = steno_conformer_tap_ring(shape), behind = (shape->taps - 1) / (shape->streaming ? 1 : 2);
    int32_t *sources = entries_from(encoder->inputs.tap_sources, encoder->used.rows * shape->taps);
    for (int64_t row = piece->rows.first; row < piece->rows.end; row++)
        for (int64_t tap = row - behind; tap < row - behind + shape->taps; tap++)
            *sources++ =
                tap >= 0 && tap < piece->rows.end ? place_of(encoder, piece, ring, tap) : STENO_NO_SOURCE;
    if (piece->slot != NO_SLOT)
        put_places(encoder, piece, ring, piece->rows,
                   entries_from(encoder->inputs.ungated_places, encoder->used.rows));
}

/* A chunk sees itself, and as many whole chunks before it as fit in the left context. */
static void put_attention(conformer_encoder *encoder, const run_piece *piece)
{
    const conformer_shape *shape = encoder->weights->shape;
    conformer_tally *used = &encoder->used;
    const int behind = shape->left_context / piece->chunk * piece->chunk;
    const time_span keys = {STENO_MAX(piece->rows.first - behind, 0), piece->rows.end};
    steno_group *groups = encoder->inputs.groups->host;
    for (int64_t row = piece->rows.first; row < piece->rows.end; row += piece->chunk) {
        const time_span visible = clipped((time_span){row - behind, row + piece->chunk}, piece->rows.end);
        groups[used->groups++] = (steno_group){.first_row = used->rows + (int)(row - piece->rows.first),
                                               .rows = (int)(visible.end - row),
                                               .first_key = used->keys + (int)(visible.first - keys.first),
                                               .keys = length_of(visible),
                                               .position = (int)(row - visible.first)};
    }
    if (piece->slot != NO_SLOT) {
        const int ring = steno_conformer_key_ring(shape);
        put_places(encoder, piece, ring, keys, entries_from(encoder->inputs.key_rows, used->keys));
        put_places(encoder, piece, ring, piece->rows, entries_from(encoder->inputs.key_places, used->rows));
    }
    used->keys += length_of(keys);
}

static conformer_rows put_piece(conformer_encoder *encoder, const run_piece *piece)
{
    const conformer_rows rows = {encoder->used.rows, length_of(piece->rows)};
    if (rows.count == 0)
        return rows;
    put_subsampling(encoder, piece);
    put_convolution(encoder, piece);
    put_attention(encoder, piece);
    for (int row = 0; encoder->inputs.prompts && row < rows.count; row++)
        *entries_from(encoder->inputs.prompts, rows.first + row) = piece->prompt;
    encoder->used.rows += rows.count;
    encoder->used.pieces++;
    return rows;
}

static int free_rows(const conformer_encoder *encoder)
{
    return encoder->used.pieces < encoder->most.pieces ? encoder->most.rows - encoder->used.rows : 0;
}

/* ---- Clips and streams ----------------------------------------------------------------------------- */

bool steno_conformer_put_clip(conformer_encoder *encoder, conformer_clip clip, conformer_rows *rows)
{
    const conformer_shape *shape = encoder->weights->shape;
    const run_piece piece = {.rows = {0, steno_conformer_subsampled(shape, clip.frames)},
                             .features = clip.features,
                             .frames = {0, clip.frames},
                             .chunk = shape->streaming ? clip.look_ahead + 1 : encoder->weights->max_chunk,
                             .prompt = clip.prompt,
                             .slot = NO_SLOT};
    if (piece.rows.end > free_rows(encoder))
        return false;
    *rows = put_piece(encoder, &piece);
    return true;
}

void steno_conformer_reset_stream(conformer_encoder *encoder, int slot, int look_ahead)
{
    encoder->slots[slot] = (conformer_slot){.chunk = look_ahead + 1, .held = encoder->slots[slot].held};
}

/* The most frames that a stream can have without completing a chunk past `rows` more rows. */
static int64_t frame_limit(const conformer_slot *slot, int rows)
{
    return (slot->rows + rows + slot->chunk - 1) * CONFORMER_SUBSAMPLING;
}

int steno_conformer_frames_wanted(const conformer_encoder *encoder, int slot)
{
    return (int)(frame_limit(&encoder->slots[slot], 0) + 1 - encoder->slots[slot].frames);
}

static time_span held_frames(const conformer_slot *slot)
{
    const int64_t first = slot->rows * CONFORMER_SUBSAMPLING - CONFORMER_FRAMES_BEHIND;
    return (time_span){STENO_CLAMP(first, 0, slot->frames), slot->frames};
}

conformer_intake steno_conformer_put_stream(conformer_encoder *encoder, int slot, conformer_feed feed)
{
    const conformer_shape *shape = encoder->weights->shape;
    const size_t mels = (size_t)shape->mels;
    conformer_slot *stream = &encoder->slots[slot];
    if (stream->ended)
        return (conformer_intake){.rows.first = encoder->used.rows, .ended = true};
    const int room = STENO_MIN(free_rows(encoder), CONFORMER_MAX_CHUNK);
    const int64_t limit = frame_limit(stream, room - room % stream->chunk);
    conformer_intake intake = {.taken = (int)STENO_MIN(feed.frames, limit - stream->frames)};
    if (intake.taken > 0)
        memcpy(stream->held + (size_t)length_of(held_frames(stream)) * mels, feed.features,
               (size_t)intake.taken * mels * sizeof(float));
    stream->frames += intake.taken;

    /* At the end, padding makes up to one row more, and the last chunk may be short. */
    const int64_t in_all = steno_conformer_subsampled(shape, stream->frames);
    const int64_t complete = STENO_DIVIDE_UP(stream->frames, CONFORMER_SUBSAMPLING);
    intake.ended = feed.last && intake.taken == feed.frames && in_all - stream->rows <= room;
    const run_piece piece = {
        .rows = {stream->rows, intake.ended ? in_all : complete - complete % stream->chunk},
        .features = stream->held,
        .frames = held_frames(stream),
        .chunk = stream->chunk,
        .prompt = feed.prompt,
        .slot = slot};
    intake.rows = put_piece(encoder, &piece);

    stream->rows = piece.rows.end;
    stream->ended = intake.ended;
    const time_span kept = held_frames(stream);
    memmove(stream->held, stream->held + (size_t)(kept.first - piece.frames.first) * mels,
            (size_t)length_of(kept) * mels * sizeof(float));
    return intake;
}
