#include "engine/listener.h"

#include "base/error.h"

#include <math.h>
#include <stdlib.h>

enum { CHUNKS_AT_ONCE = 16, CHUNKS_BEFORE_REST = 32, FRAMES_AT_ONCE = 4096 };

/* Silero misses quiet speech, so it hears the recording through a gain that looks only backwards: the loudest
 * recent chunk is brought to VAD_LEVEL. That also makes its verdict the same at any recording level. */
#define VAD_LEVEL 0.25F        /* root mean square */
#define FADE_PER_CHUNK 0.9927F /* in power: 1 dB a second */
/* After a bang or a loud speaker, a soft one must not have to wait for that: the last moment's sound is never
 * left more than 35 dB down, where Silero still hears speech and takes noise for noise. */
#define DEEPEST_FALL 3000.0F
#define QUICK_FADE_PER_CHUNK 0.4F /* 125 dB a second */
#define QUIETEST_PEAK 1e-9F       /* in power: the rounding noise of 16 bits is not worth raising */
#define OFFSET_STEP 0.05F         /* how fast the estimate of a constant offset follows */
#define HYSTERESIS 0.15F /* speech goes on until the probability falls this far below the threshold */

/* A live stream may idle for hours on a muted input's dither (-74 dBFS). A file may be as quiet as it likes.
 */
#define LIVE_HUSH 4e-8F

steno_status steno_listener_open(steno_listener *listener, const steno_stream_options *options,
                                 steno_error *error)
{
    *listener = (steno_listener){
        .balance = {.channels = options->channels, .sample_rate = options->sample_rate},
        .threshold = options->vad_threshold,
        .hush = options->live ? LIVE_HUSH : 0,
        .shortest_run = options->vad && !options->live ? STENO_SAMPLES(options->vad_min_speech_ms) / 1000 : 0,
        .shortest_pause = STENO_SAMPLES(options->vad_min_silence_ms) / 1000,
    };
    STENO_TRY(steno_resampler_open(&listener->resampler, options->sample_rate, error));
    return options->vad ? steno_silero_open(&listener->vad, options->vad_model, error) : STENO_OK;
}

void steno_listener_close(steno_listener *listener)
{
    steno_resampler_close(listener->resampler);
    steno_silero_close(listener->vad);
    free(listener->balance.sums.items);
    *listener = (steno_listener){0};
}

/* About the chunk's mean, so that an offset is not taken for sound. */
static float power_of(const float *samples, float *mean)
{
    double sum = 0, squares = 0;
    for (int i = 0; i < STENO_CHUNK; i++) {
        sum += samples[i];
        squares += (double)samples[i] * samples[i];
    }
    *mean = (float)(sum / STENO_CHUNK);
    return (float)STENO_MAX(0, (squares - sum * sum / STENO_CHUNK) / STENO_CHUNK);
}

static void level(steno_listener *listener, const float *samples, float power, float *levelled)
{
    listener->loudest = STENO_MAX(STENO_MAX(power, listener->loudest * FADE_PER_CHUNK), QUIETEST_PEAK);
    listener->latest = STENO_MAX(STENO_MAX(power, listener->latest * QUICK_FADE_PER_CHUNK), QUIETEST_PEAK);
    const float gain = VAD_LEVEL / sqrtf(STENO_MIN(listener->loudest, listener->latest * DEEPEST_FALL));
    for (int i = 0; i < STENO_CHUNK; i++)
        levelled[i] = (samples[i] - listener->offset) * gain;
}

static steno_status mark_speech(steno_listener *listener, const float *levelled, steno_chunk *chunks,
                                size_t count, steno_error *error)
{
    float probabilities[CHUNKS_AT_ONCE];
    STENO_TRY(steno_silero_run(listener->vad, levelled, count, probabilities, error));
    const float lower = STENO_MAX(listener->threshold - HYSTERESIS, listener->threshold / 2);
    for (size_t i = 0; i < count; i++) {
        listener->in_speech = probabilities[i] >= (listener->in_speech ? lower : listener->threshold);
        chunks[i].is_speech = listener->in_speech;
        listener->speech += listener->in_speech ? STENO_CHUNK : 0;
    }
    return STENO_OK;
}

/* After a second of hush the VAD rests. It starts afresh at the next sound, however long that takes. */
static bool rests(steno_listener *listener, float power)
{
    listener->hushed = power > listener->hush ? 0 : STENO_MIN(listener->hushed + 1, CHUNKS_BEFORE_REST);
    return listener->hushed == CHUNKS_BEFORE_REST;
}

static void forget_sound(steno_listener *listener)
{
    if (listener->loudest > 0)
        steno_silero_reset(listener->vad);
    listener->loudest = listener->latest = 0;
    listener->in_speech = false;
}

/* Adds up to `most` chunks: those that the VAD hears in one go, and then one for which it rests. */
static steno_status add_chunks(steno_listener *listener, steno_tape *tape, size_t most, steno_error *error)
{
    if (!STENO_ARRAY_RESERVE(&tape->chunks, most))
        return STENO_FAIL_MEMORY(error);
    steno_chunk *chunks = tape->chunks.items + tape->chunks.count;
    float levelled[CHUNKS_AT_ONCE * STENO_CHUNK];
    size_t heard = 0;
    for (; heard < most; heard++) {
        const float *samples = tape->samples.items + tape->chunks.count++ * STENO_CHUNK;
        float mean;
        const float power = power_of(samples, &mean);
        chunks[heard] = (steno_chunk){.power = power, .is_speech = power > listener->hush};
        const bool is_first = tape->origin == 0 && tape->chunks.count == 1;
        listener->offset += (mean - listener->offset) * (is_first ? 1 : OFFSET_STEP);
        if (rests(listener, power))
            break;
        if (listener->vad)
            level(listener, samples, power, levelled + heard * STENO_CHUNK);
    }
    if (listener->vad && heard > 0)
        STENO_TRY(mark_speech(listener, levelled, chunks, heard, error));
    if (listener->vad && heard < most)
        forget_sound(listener);
    return STENO_OK;
}

/* ---- Speech that is too short ---------------------------------------------------------------------- */

static bool is_run_in_doubt(const steno_listener *listener)
{
    const int64_t length = steno_span_length(listener->run);
    return length > 0 && length < listener->shortest_run;
}

static void end_run(steno_listener *listener, steno_tape *tape)
{
    for (int64_t at = listener->run.start; is_run_in_doubt(listener) && at < listener->run.end;
         at += STENO_CHUNK) {
        steno_chunk *chunk = &tape->chunks.items[(at - tape->origin) / STENO_CHUNK];
        listener->speech -= chunk->is_speech ? STENO_CHUNK : 0;
        chunk->is_speech = false;
    }
    listener->run = (steno_span){0};
}

static void follow_runs(steno_listener *listener, steno_tape *tape, size_t first_chunk)
{
    steno_span *run = &listener->run;
    for (size_t i = first_chunk; i < tape->chunks.count; i++) {
        const int64_t start = tape->origin + (int64_t)i * STENO_CHUNK, end = start + STENO_CHUNK;
        if (tape->chunks.items[i].is_speech)
            *run = (steno_span){steno_span_length(*run) > 0 ? run->start : start, end};
        else if (end - run->end >= listener->shortest_pause)
            end_run(listener, tape);
    }
}

int64_t steno_listener_settled(const steno_listener *listener, const steno_tape *tape)
{
    return is_run_in_doubt(listener) ? listener->run.start : steno_tape_end(tape);
}

/* ---- Writing --------------------------------------------------------------------------------------- */

static steno_status catch_up(steno_listener *listener, steno_tape *tape, steno_error *error)
{
    const size_t known = tape->chunks.count;
    for (size_t missing; (missing = tape->samples.count / STENO_CHUNK - tape->chunks.count) > 0;)
        STENO_TRY(add_chunks(listener, tape, STENO_MIN(missing, CHUNKS_AT_ONCE), error));
    follow_runs(listener, tape, known);
    return STENO_OK;
}

static steno_status write_mixed(steno_listener *listener, steno_tape *tape, const float *frames, size_t count,
                                steno_error *error)
{
    for (size_t done = 0; done < count; done += FRAMES_AT_ONCE) {
        float mixed[FRAMES_AT_ONCE];
        const size_t part = STENO_MIN(count - done, FRAMES_AT_ONCE);
        if (!steno_balance_mix(&listener->balance, frames + done * (size_t)listener->balance.channels, part,
                               mixed))
            return STENO_FAIL_MEMORY(error);
        STENO_TRY(steno_resampler_write(listener->resampler, mixed, part, &tape->samples, error));
    }
    return STENO_OK;
}

steno_status steno_listener_write(steno_listener *listener, steno_tape *tape, const float *samples,
                                  size_t count, steno_error *error)
{
    STENO_TRY(listener->balance.channels > 1
                  ? write_mixed(listener, tape, samples, count, error)
                  : steno_resampler_write(listener->resampler, samples, count, &tape->samples, error));
    return catch_up(listener, tape, error);
}

steno_status steno_listener_drain(steno_listener *listener, steno_tape *tape, steno_error *error)
{
    STENO_TRY(steno_resampler_drain(listener->resampler, &tape->samples, error));
    STENO_TRY(catch_up(listener, tape, error));
    end_run(listener, tape);
    return STENO_OK;
}
