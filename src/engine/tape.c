#include "engine/tape.h"

#include <stdlib.h>
#include <string.h>

steno_chunk steno_tape_chunk_at(const steno_tape *tape, int64_t position)
{
    if (tape->chunks.count == 0)
        return (steno_chunk){0};
    const size_t chunk = (size_t)((position - tape->origin) / STENO_CHUNK);
    return tape->chunks.items[STENO_MIN(chunk, tape->chunks.count - 1)];
}

static int64_t skip(const steno_tape *tape, int64_t position, int64_t end, bool speech)
{
    while (position < end && steno_tape_chunk_at(tape, position).is_speech == speech)
        position = steno_next_chunk(position);
    return STENO_MIN(position, end);
}

steno_span steno_tape_next_speech(const steno_tape *tape, steno_span span)
{
    const int64_t start = skip(tape, span.start, span.end, false);
    return (steno_span){start, skip(tape, start, span.end, true)};
}

steno_span steno_tape_all_speech(const steno_tape *tape, steno_span span)
{
    steno_span all = steno_tape_next_speech(tape, span);
    for (steno_span run = all; run.start < span.end;) {
        all.end = run.end;
        run = steno_tape_next_speech(tape, (steno_span){run.end, span.end});
    }
    return all;
}

int64_t steno_tape_count_speech(const steno_tape *tape, steno_span span)
{
    int64_t count = 0;
    while (span.start < span.end) {
        const steno_span run = steno_tape_next_speech(tape, span);
        count += steno_span_length(run);
        span.start = run.end;
    }
    return count;
}

float steno_tape_power(const steno_tape *tape, steno_span span, bool of_speech)
{
    double sum = 0;
    int count = 0;
    for (int64_t position = span.start; position < span.end; position = steno_next_chunk(position)) {
        const steno_chunk chunk = steno_tape_chunk_at(tape, position);
        if (chunk.is_speech == of_speech) {
            sum += chunk.power;
            count++;
        }
    }
    return count > 0 ? (float)(sum / count) : 0;
}

steno_tape steno_tape_until(const steno_tape *tape, int64_t end)
{
    steno_tape earlier = *tape;
    earlier.samples.count = (size_t)(end - tape->origin);
    earlier.chunks.count = STENO_MIN(tape->chunks.count, earlier.samples.count / STENO_CHUNK);
    return earlier;
}

steno_clip steno_tape_clip(const steno_tape *tape, steno_span span)
{
    return (steno_clip){
        .samples = tape->samples.items + (span.start - tape->origin),
        .count = (size_t)steno_span_length(span),
        .before = (size_t)(span.start - tape->origin),
        .after = (size_t)(steno_tape_end(tape) - span.end),
    };
}

/* How many of the tape's chunks lie before all that a span from `position` needs. */
static size_t chunks_before(const steno_tape *tape, int64_t position)
{
    const int64_t needless = STENO_MAX(position - STENO_MEL_REACH - tape->origin, 0) / STENO_CHUNK;
    return STENO_MIN((size_t)needless, tape->chunks.count > 0 ? tape->chunks.count - 1 : 0);
}

bool steno_tape_copy(steno_tape *copy, const steno_tape *tape, steno_span span, int64_t limit)
{
    const size_t first = chunks_before(tape, span.start);
    *copy = (steno_tape){.origin = tape->origin + (int64_t)first * STENO_CHUNK};
    const size_t samples = (size_t)(STENO_MIN(span.end + STENO_MEL_REACH, limit) - copy->origin);
    const size_t chunks = STENO_DIVIDE_UP(samples, STENO_CHUNK);
    if (!STENO_ARRAY_RESERVE(&copy->samples, samples) || !STENO_ARRAY_RESERVE(&copy->chunks, chunks))
        return false;
    memcpy(copy->samples.items, tape->samples.items + first * STENO_CHUNK, samples * sizeof(float));
    copy->samples.count = samples;
    /* A chunk that `limit` cuts through may or may not have been judged by now, so it never counts. */
    const int64_t last = STENO_MAX(limit - STENO_CHUNK, copy->origin);
    for (int64_t position = copy->origin; copy->chunks.count < chunks; position += STENO_CHUNK)
        copy->chunks.items[copy->chunks.count++] = steno_tape_chunk_at(tape, STENO_MIN(position, last));
    return true;
}

void steno_tape_forget(steno_tape *tape, int64_t position)
{
    const size_t chunks = chunks_before(tape, position), samples = chunks * STENO_CHUNK;
    /* Moving no more than is dropped keeps the cost linear. */
    if (chunks == 0 || samples < tape->samples.count - samples)
        return;
    tape->origin += (int64_t)samples;
    tape->samples.count -= samples;
    tape->chunks.count -= chunks;
    memmove(tape->samples.items, tape->samples.items + samples, tape->samples.count * sizeof(float));
    memmove(tape->chunks.items, tape->chunks.items + chunks, tape->chunks.count * sizeof(steno_chunk));
}

void steno_tape_free(steno_tape *tape)
{
    free(tape->samples.items);
    free(tape->chunks.items);
    *tape = (steno_tape){0};
}
