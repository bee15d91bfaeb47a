#include "engine/converter.h"

#include "base/error.h"

#include <stdlib.h>
#include <string.h>

enum {
    PIECES_PER_SECOND = 2,
    MOST_PIECES = 16,
    /* A piece may start a seam early. At an odd rate, such as 44,101 Hz, that would multiply the work. */
    FEWEST_SEAMS_IN_A_PIECE = 8,
};

/* Of one piece. */
typedef struct steno_conversion {
    steno_chore chore;
    int sample_rate;
    steno_resampler *resampler; /* NULL until it is needed, as a short clip needs few */
    steno_samples input, output;
    uint64_t first; /* the number of its first output within the stream */
    bool drains;
} steno_conversion;

static steno_status convert(void *context, steno_error *error)
{
    steno_conversion *piece = context;
    if (!piece->resampler)
        STENO_TRY(steno_resampler_open(&piece->resampler, piece->sample_rate, error));
    steno_resampler_restart(piece->resampler);
    piece->output.count = 0;
    STENO_TRY(steno_resampler_write(piece->resampler, piece->input.items, piece->input.count, &piece->output,
                                    error));
    return piece->drains ? steno_resampler_drain(piece->resampler, &piece->output, error) : STENO_OK;
}

steno_status steno_converter_open(steno_converter *converter, steno_crew crew, int sample_rate,
                                  steno_error *error)
{
    *converter = (steno_converter){.crew = crew, .piece_size = (size_t)sample_rate / PIECES_PER_SECOND};
    STENO_TRY(steno_resampler_open(&converter->resampler, sample_rate, error));
    converter->seams = steno_resampler_seams(converter->resampler);
    if (!crew.pool || converter->seams.reach == 0 ||
        converter->piece_size / converter->seams.inputs < FEWEST_SEAMS_IN_A_PIECE)
        return STENO_OK;
    const size_t count = steno_crew_depth(crew, MOST_PIECES);
    converter->pieces = calloc(count, sizeof *converter->pieces);
    if (!converter->pieces)
        return STENO_FAIL_MEMORY(error);
    converter->piece_count = count;
    for (steno_conversion *piece = converter->pieces; piece < converter->pieces + count; piece++) {
        piece->chore.work = convert;
        piece->chore.context = piece;
        piece->sample_rate = sample_rate;
    }
    return STENO_OK;
}

void steno_converter_close(steno_converter *converter)
{
    for (size_t i = 0; i < converter->piece_count; i++) {
        steno_conversion *piece = &converter->pieces[i];
        steno_chore_await(&piece->chore, NULL);
        steno_resampler_close(piece->resampler);
        free(piece->input.items);
        free(piece->output.items);
    }
    free(converter->pieces);
    free(converter->input.items);
    steno_resampler_close(converter->resampler);
    *converter = (steno_converter){0};
}

/* The oldest that is out. Unless it `waits`, STENO_AGAIN if that is not done. What it has before the samples
 * that are new was made without their whole past. */
static steno_status collect_piece(steno_converter *converter, bool waits, steno_samples *out,
                                  steno_error *error)
{
    steno_conversion *piece = &converter->pieces[converter->collected % converter->piece_count];
    STENO_TRY(waits ? steno_chore_await(&piece->chore, error) : steno_chore_collect(&piece->chore, error));
    const size_t old = (size_t)(converter->given - piece->first), count = piece->output.count - old;
    STENO_TRY(steno_samples_append(out, piece->output.items + old, count, error));
    converter->given += count;
    converter->collected++;
    return STENO_OK;
}

/* The outputs within a reach of the end are still to come, and depend on a reach before that. */
static void keep_overlap(steno_converter *converter)
{
    steno_samples *input = &converter->input;
    const size_t needed = STENO_MIN(2 * converter->seams.reach, input->count);
    const size_t seams = (input->count - needed) / converter->seams.inputs,
                 dropped = seams * converter->seams.inputs;
    converter->seam += seams;
    converter->overlap = input->count -= dropped;
    memmove(input->items, input->items + dropped, input->count * sizeof *input->items);
}

static steno_status send_piece(steno_converter *converter, bool drains, steno_samples *out,
                               steno_error *error)
{
    if (converter->sent - converter->collected == converter->piece_count)
        STENO_TRY(collect_piece(converter, true, out, error));
    steno_conversion *piece = &converter->pieces[converter->sent % converter->piece_count];
    piece->input.count = 0;
    STENO_TRY(steno_samples_append(&piece->input, converter->input.items, converter->input.count, error));
    piece->first = converter->seam * converter->seams.outputs;
    piece->drains = drains;
    steno_chore_start(&piece->chore, converter->crew, NULL, NULL);
    converter->sent++;
    keep_overlap(converter);
    return STENO_OK;
}

steno_status steno_converter_write(steno_converter *converter, const float *samples, size_t count,
                                   steno_samples *out, steno_error *error)
{
    if (!converter->pieces)
        return steno_resampler_write(converter->resampler, samples, count, out, error);
    for (size_t at = 0; at < count;) {
        const size_t room = converter->overlap + converter->piece_size - converter->input.count;
        const size_t part = STENO_MIN(count - at, room);
        STENO_TRY(steno_samples_append(&converter->input, samples + at, part, error));
        at += part;
        if (part == room)
            STENO_TRY(send_piece(converter, false, out, error));
    }
    return STENO_OK;
}

steno_status steno_converter_collect(steno_converter *converter, steno_samples *out, steno_error *error)
{
    steno_status status = STENO_OK;
    while (status == STENO_OK && converter->collected < converter->sent)
        status = collect_piece(converter, false, out, error);
    return status == STENO_AGAIN ? STENO_OK : status;
}

steno_status steno_converter_drain(steno_converter *converter, steno_samples *out, steno_error *error)
{
    if (!converter->pieces)
        return steno_resampler_drain(converter->resampler, out, error);
    if (converter->input.count == 0)
        return STENO_OK;
    STENO_TRY(send_piece(converter, true, out, error));
    memset(converter->input.items, 0, converter->input.count * sizeof *converter->input.items);
    while (converter->collected < converter->sent)
        STENO_TRY(collect_piece(converter, true, out, error));
    return STENO_OK;
}
