/* A stretch of a recording at 16 kHz, with what is known of each 32 ms chunk of it. Positions are samples
 * from the recording's start. */
#ifndef STENO_ENGINE_TAPE_H
#define STENO_ENGINE_TAPE_H

#include "audio/mel.h"
#include "audio/resampler.h"
#include "models/silero/silero.h"

enum { STENO_CHUNK = STENO_SILERO_CHUNK };

#define STENO_SAMPLES(seconds) ((int64_t)((seconds)*STENO_SAMPLE_RATE))
#define STENO_SECONDS(samples) ((double)(samples) / STENO_SAMPLE_RATE)

typedef struct steno_span {
    int64_t start, end;
} steno_span;

typedef struct steno_chunk {
    float power;    /* mean square */
    bool is_speech; /* without a VAD, all that is not digital silence is */
} steno_chunk;

/* All zeros is an empty tape at the start. */
typedef struct steno_tape {
    int64_t origin; /* of the first sample and chunk held; a whole number of chunks */
    steno_samples samples;
    STENO_ARRAY(steno_chunk) chunks; /* the latest samples may have none yet */
} steno_tape;

static inline int64_t steno_span_length(steno_span span)
{
    return span.end - span.start;
}

/* Where the chunk that holds a position ends. */
static inline int64_t steno_next_chunk(int64_t position)
{
    return (position / STENO_CHUNK + 1) * STENO_CHUNK;
}

static inline int64_t steno_tape_end(const steno_tape *tape)
{
    return tape->origin + (int64_t)tape->samples.count;
}

/* The chunk that holds a position. Past the last chunk, things go on as they were. */
steno_chunk steno_tape_chunk_at(const steno_tape *tape, int64_t position);
/* The first run of speech within `span`, or an empty span at its end. */
steno_span steno_tape_next_speech(const steno_tape *tape, steno_span span);
/* From the first speech within `span` to the last, or an empty span at its end. */
steno_span steno_tape_all_speech(const steno_tape *tape, steno_span span);
int64_t steno_tape_count_speech(const steno_tape *tape, steno_span span);
/* The mean square of the chunks that are, or are not, speech; 0 if there are none. */
float steno_tape_power(const steno_tape *tape, steno_span span, bool of_speech);

/* The tape as it was when it had reached `end`, without the chunk that later samples completed. It borrows
 * the tape's memory, and is only for reading. */
steno_tape steno_tape_until(const steno_tape *tape, int64_t end);
steno_clip steno_tape_clip(const steno_tape *tape, steno_span span);
/* `copy` gets `span` and the samples around it that features need, as far as `limit`. False if memory ran
 * out. */
bool steno_tape_copy(steno_tape *copy, const steno_tape *tape, steno_span span, int64_t limit);
/* Says that no span will start before `position`. */
void steno_tape_forget(steno_tape *tape, int64_t position);
void steno_tape_free(steno_tape *tape);

#endif
