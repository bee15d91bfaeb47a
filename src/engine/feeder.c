#include "engine/feeder.h"

#include "base/error.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Sound is a swing of this much (-40 dBFS) within half a millisecond, which an offset or a hum does not make.
 */
#define LEAST_SWING 0.01F
enum { SWING_SAMPLES = 8, USUAL_TOKENS = 1024 };
/* Softer speech wakes the model too, once the VAD has heard it for so long that no louder start is coming. */
#define SOFT_SPEECH ((int64_t)8 * STENO_CHUNK)
/* It would be misheard, so it is raised until its loudest chunk so far has this root mean square. */
#define RAISED_LEVEL 0.05F
#define GREATEST_GAIN 300.0F
#define WAKING_LEAD_IN STENO_SAMPLES(0.48)
/* The last words and their marks come late: the model hears this much silence before it sleeps, and is given
 * that much at a stop. */
#define SILENCE_BEFORE_SLEEP STENO_SAMPLES(3)
#define PADDING STENO_SAMPLES(0.64)

steno_status steno_feeder_open(steno_feeder *feeder, steno_recording *recording, steno_error *error)
{
    steno_network *network = recording->model->network;
    *feeder = (steno_feeder){
        .recording = recording,
        .streaming = network->streaming,
        .ticket = {.client = recording->client, .priority = STENO_PRIORITY_LIVE, .is_stream = true},
    };
    if (!STENO_ARRAY_RESERVE(&feeder->tokens, USUAL_TOKENS))
        return STENO_FAIL_MEMORY(error);
    return feeder->streaming->open(network, &recording->settings.style, recording->settings.language,
                                   recording->settings.style.chunk_ms, &feeder->ticket.job, error);
}

void steno_feeder_close(steno_feeder *feeder)
{
    if (feeder->ticket.job) {
        steno_model *model = feeder->recording->model;
        steno_scheduler_recall(&model->scheduler, &feeder->ticket);
        steno_model_family(model)->free_job(feeder->ticket.job);
    }
    free(feeder->tokens.items);
}

/* ---- Sleeping and waking --------------------------------------------------------------------------- */

/* The first sample of sound within `span`, or its end. */
static int64_t find_sound(const steno_tape *tape, steno_span span)
{
    const float *samples = tape->samples.items;
    const int64_t end = span.end - tape->origin;
    int64_t at = STENO_MAX(span.start - tape->origin, SWING_SAMPLES);
    while (at < end && fabsf(samples[at] - samples[at - SWING_SAMPLES]) < LEAST_SWING)
        at++;
    return tape->origin + STENO_MIN(at, end);
}

static float gain_for(float power)
{
    return power > 0 ? STENO_MAX(RAISED_LEVEL / sqrtf(power), 1) : INFINITY;
}

static void wake(steno_feeder *feeder, int64_t sound, float gain)
{
    feeder->streaming->reset(feeder->ticket.job);
    feeder->state = STENO_FEEDER_FEEDS;
    feeder->origin = feeder->position = feeder->decoded = STENO_MAX(sound - WAKING_LEAD_IN, feeder->earliest);
    feeder->sound_end = sound;
    feeder->gain = gain;
}

static void listen_for_sound(steno_feeder *feeder, int64_t end)
{
    const steno_tape *tape = &feeder->recording->tape;
    const int64_t sound = find_sound(tape, (steno_span){feeder->position, end});
    const steno_span recent = {end - SOFT_SPEECH, end};
    if (sound < end)
        wake(feeder, sound, 1);
    else if (end % STENO_CHUNK == 0 && recent.start >= feeder->earliest &&
             steno_tape_count_speech(tape, recent) == SOFT_SPEECH)
        wake(feeder, recent.start, STENO_MIN(gain_for(steno_tape_power(tape, recent, true)), GREATEST_GAIN));
    else
        feeder->position = feeder->decoded = end;
}

bool steno_feeder_reaches(steno_feeder *feeder, int64_t end)
{
    if (feeder->state == STENO_FEEDER_SLEEPS && feeder->position < end)
        listen_for_sound(feeder, end);
    return feeder->decoded >= end;
}

void steno_feeder_restart(steno_feeder *feeder, int64_t position)
{
    feeder->state = STENO_FEEDER_SLEEPS;
    feeder->position = feeder->earliest = feeder->decoded = position;
    feeder->tokens.count = feeder->taken = 0;
}

/* ---- Feeding --------------------------------------------------------------------------------------- */

static void drain(steno_feeder *feeder)
{
    feeder->streaming->drain(feeder->ticket.job);
    feeder->state = STENO_FEEDER_DRAINS;
}

/* Of the chunk that has just been fed. */
static void judge_chunk(steno_feeder *feeder)
{
    const steno_tape *tape = &feeder->recording->tape;
    const steno_span chunk = {feeder->position - STENO_CHUNK, feeder->position};
    if (steno_tape_chunk_at(tape, chunk.start).is_speech || find_sound(tape, chunk) < chunk.end)
        feeder->sound_end = chunk.end;
    else if (chunk.end - feeder->sound_end >= SILENCE_BEFORE_SLEEP)
        drain(feeder);
}

/* `part` lies within a chunk. Gives how much of it the model took. */
static int64_t feed_part(steno_feeder *feeder, steno_span part)
{
    const steno_tape *tape = &feeder->recording->tape;
    const steno_clip clip = steno_tape_clip(tape, part);
    if (part.end % STENO_CHUNK == 0)
        feeder->gain = STENO_MIN(feeder->gain, gain_for(steno_tape_chunk_at(tape, part.start).power));
    float samples[STENO_CHUNK];
    for (size_t i = 0; i < clip.count; i++)
        samples[i] = clip.samples[i] * feeder->gain;
    return (int64_t)feeder->streaming->feed(feeder->ticket.job, samples, clip.count);
}

static void feed_tape(steno_feeder *feeder)
{
    const steno_recording *recording = feeder->recording;
    const bool has_stop = recording->stops.count > 0;
    /* The gain goes by whole chunks. */
    const int64_t heard = steno_tape_end(&recording->tape), judged = heard - heard % STENO_CHUNK;
    const int64_t end = has_stop ? recording->stops.items[0].position : feeder->gain > 1 ? judged : heard;
    while (feeder->state == STENO_FEEDER_FEEDS && feeder->position < end) {
        const steno_span part = {feeder->position, STENO_MIN(steno_next_chunk(feeder->position), end)};
        feeder->position += feed_part(feeder, part);
        if (feeder->position < part.end)
            return;
        if (part.end % STENO_CHUNK == 0)
            judge_chunk(feeder);
    }
    if (feeder->state == STENO_FEEDER_FEEDS && has_stop) {
        feeder->state = STENO_FEEDER_PADS;
        feeder->padding = PADDING;
    }
}

static void feed_padding(steno_feeder *feeder)
{
    static const float zeros[STENO_CHUNK];
    for (size_t taken = 1; taken > 0 && feeder->padding > 0; feeder->padding -= taken)
        taken = feeder->streaming->feed(feeder->ticket.job, zeros, STENO_MIN(feeder->padding, STENO_CHUNK));
    if (feeder->padding == 0)
        drain(feeder);
}

steno_status steno_feeder_submit(steno_feeder *feeder)
{
    if (feeder->state == STENO_FEEDER_SLEEPS)
        return STENO_AGAIN;
    if (feeder->state == STENO_FEEDER_FEEDS)
        feed_tape(feeder);
    if (feeder->state == STENO_FEEDER_PADS)
        feed_padding(feeder);
    feeder->is_out = feeder->streaming->is_ready(feeder->ticket.job);
    if (feeder->is_out)
        steno_scheduler_submit(&feeder->recording->model->scheduler, &feeder->ticket);
    if (feeder->is_out || feeder->state != STENO_FEEDER_DRAINS)
        return STENO_AGAIN;
    feeder->state = STENO_FEEDER_SLEEPS;
    feeder->decoded = feeder->position;
    return STENO_OK;
}

/* ---- Tokens ---------------------------------------------------------------------------------------- */

/* Tokens of the padding are given the time of the stop. Others may end a little after what has been fed. */
static steno_status queue_tokens(steno_feeder *feeder, steno_error *error)
{
    const steno_timed_token *tokens;
    int64_t decoded;
    const size_t count = feeder->streaming->take(feeder->ticket.job, &tokens, &decoded);
    feeder->decoded = STENO_MAX(feeder->decoded, STENO_MIN(feeder->origin + decoded, feeder->position));
    feeder->tokens.count -= feeder->taken;
    memmove(feeder->tokens.items, feeder->tokens.items + feeder->taken,
            feeder->tokens.count * sizeof *tokens);
    feeder->taken = 0;
    for (size_t i = 0; i < count; i++) {
        steno_timed_token token = tokens[i];
        token.start += feeder->origin;
        token.end += feeder->origin;
        if (token.start >= feeder->position)
            token.start = token.end = feeder->position;
        if (!STENO_ARRAY_PUSH(&feeder->tokens, token))
            return STENO_FAIL_MEMORY(error);
    }
    return STENO_OK;
}

/* Feeding finds the same stop, or the same silence, again. The lost run may have found tokens. */
static steno_status replay(steno_feeder *feeder, steno_error *error)
{
    const int64_t earliest = STENO_MAX(feeder->decoded - STENO_FEEDER_REPLAY - feeder->origin, 0);
    const int64_t from = feeder->origin + feeder->streaming->rewind(feeder->ticket.job, earliest);
    STENO_TRY(queue_tokens(feeder, error));
    feeder->position = from;
    feeder->state = STENO_FEEDER_FEEDS;
    return STENO_OK;
}

steno_status steno_feeder_collect(steno_feeder *feeder, steno_error *error)
{
    if (!feeder->is_out)
        return STENO_OK;
    if (atomic_load(&feeder->ticket.is_out))
        return STENO_AGAIN;
    feeder->is_out = false;
    const steno_error *outcome = &feeder->ticket.error;
    if (outcome->status == STENO_AGAIN)
        return replay(feeder, error);
    STENO_TRY(steno_error_pass(error, outcome));
    return queue_tokens(feeder, error);
}
