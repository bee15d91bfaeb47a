#include "engine/listener.h"

#include "base/error.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    CHUNKS_BEFORE_REST = 32,
    FRAMES_AT_ONCE = 4096,
    /* Encoding takes about three times as long as judging, so these keep the one who judges busy. */
    MOST_STRETCHES = 8,
    PARTIAL_SUMS = 8, /* side by side, so that a sum vectorises */
};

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

/* Chunks that the VAD hears, and then any for which it rests. */
typedef struct steno_stretch {
    steno_chunk chunks[STENO_SILERO_BATCH];
    size_t count, heard;
    steno_silero_state *vad;
    steno_silero_batch *batch;
    steno_chore encoding, judging;
    float probabilities[STENO_SILERO_BATCH];
    float levelled[STENO_SILERO_CONTEXT + STENO_SILERO_BATCH * STENO_CHUNK];
} steno_stretch;

static steno_stretch *stretch_at(const steno_listener *listener, size_t number)
{
    return &listener->stretches[number % listener->stretch_count];
}

/* ---- The chores ------------------------------------------------------------------------------------ */

static steno_status encode(void *context, steno_error *error)
{
    steno_stretch *stretch = context;
    return steno_silero_encode(stretch->batch, stretch->levelled, stretch->heard, error);
}

static steno_status judge(void *context, steno_error *error)
{
    steno_stretch *stretch = context;
    STENO_TRY(steno_silero_judge(stretch->vad, stretch->batch, stretch->probabilities, error));
    if (stretch->heard < stretch->count)
        steno_silero_reset(stretch->vad);
    return STENO_OK;
}

static steno_status open_stretches(steno_listener *listener, const steno_silero *network, steno_error *error)
{
    const size_t count = steno_crew_depth(listener->crew, MOST_STRETCHES);
    listener->stretches = calloc(count, sizeof *listener->stretches);
    if (!listener->stretches)
        return STENO_FAIL_MEMORY(error);
    listener->stretch_count = count;
    for (size_t i = 0; listener->vad && i < count; i++) {
        steno_stretch *stretch = &listener->stretches[i];
        stretch->vad = listener->vad;
        stretch->encoding.work = encode;
        stretch->judging.work = judge;
        stretch->encoding.context = stretch->judging.context = stretch;
        STENO_TRY(steno_silero_batch_open(&stretch->batch, network, error));
    }
    return STENO_OK;
}

steno_status steno_listener_open(steno_listener *listener, steno_crew crew, const steno_silero *built_in,
                                 const steno_stream_options *options, steno_error *error)
{
    *listener = (steno_listener){
        .balance = {.channels = options->channels, .sample_rate = options->sample_rate},
        .crew = options->vad ? crew : STENO_NO_CREW,
        .threshold = options->vad_threshold,
        .hush = options->live ? LIVE_HUSH : 0,
        .shortest_run = options->vad && !options->live ? STENO_SAMPLES(options->vad_min_speech_ms) / 1000 : 0,
        .shortest_pause = STENO_SAMPLES(options->vad_min_silence_ms) / 1000,
    };
    STENO_TRY(steno_converter_open(&listener->converter, crew, options->sample_rate, error));
    if (options->vad && options->vad_model)
        STENO_TRY(steno_silero_open(&listener->own_network, options->vad_model, error));
    const steno_silero *network = listener->own_network ? listener->own_network : built_in;
    if (options->vad)
        STENO_TRY(steno_silero_state_open(&listener->vad, network, error));
    return open_stretches(listener, network, error);
}

void steno_listener_close(steno_listener *listener)
{
    for (size_t i = 0; i < listener->stretch_count; i++) {
        steno_chore_await(&listener->stretches[i].judging, NULL); /* which follows its encoding */
        steno_silero_batch_close(listener->stretches[i].batch);
    }
    free(listener->stretches);
    steno_converter_close(&listener->converter);
    steno_silero_state_close(listener->vad);
    steno_silero_close(listener->own_network);
    free(listener->balance.sums.items);
    *listener = (steno_listener){0};
}

/* ---- Sending --------------------------------------------------------------------------------------- */

/* About the chunk's mean, so that an offset is not taken for sound. */
static float power_of(const float *samples, float *mean)
{
    double sums[PARTIAL_SUMS] = {0}, square_sums[PARTIAL_SUMS] = {0}, sum = 0, squares = 0;
    for (const float *at = samples; at < samples + STENO_CHUNK; at += PARTIAL_SUMS)
        for (int i = 0; i < PARTIAL_SUMS; i++) {
            sums[i] += at[i];
            square_sums[i] += (double)at[i] * at[i];
        }
    for (int i = 0; i < PARTIAL_SUMS; i++) {
        sum += sums[i];
        squares += square_sums[i];
    }
    *mean = (float)(sum / STENO_CHUNK);
    return (float)STENO_MAX(0, (squares - sum * sum / STENO_CHUNK) / STENO_CHUNK);
}

static void level(steno_listener *listener, const float *restrict samples, float power,
                  float *restrict levelled)
{
    listener->loudest = STENO_MAX(STENO_MAX(power, listener->loudest * FADE_PER_CHUNK), QUIETEST_PEAK);
    listener->latest = STENO_MAX(STENO_MAX(power, listener->latest * QUICK_FADE_PER_CHUNK), QUIETEST_PEAK);
    const float gain = VAD_LEVEL / sqrtf(STENO_MIN(listener->loudest, listener->latest * DEEPEST_FALL));
    for (int i = 0; i < STENO_CHUNK; i++)
        levelled[i] = (samples[i] - listener->offset) * gain;
}

/* After a second of hush the VAD rests. It starts afresh at the next sound, however long that takes. */
static bool rests(steno_listener *listener, float power)
{
    listener->hushed = power > listener->hush ? 0 : STENO_MIN(listener->hushed + 1, CHUNKS_BEFORE_REST);
    return listener->hushed == CHUNKS_BEFORE_REST;
}

static size_t count_unsent(const steno_listener *listener, const steno_tape *tape)
{
    return (size_t)(steno_tape_end(tape) - listener->position) / STENO_CHUNK;
}

static void fill(steno_listener *listener, const steno_tape *tape, steno_stretch *stretch)
{
    stretch->count = stretch->heard = 0;
    while (stretch->count < STENO_SILERO_BATCH && count_unsent(listener, tape) > 0) {
        const float *samples = tape->samples.items + (listener->position - tape->origin);
        float mean;
        const float power = power_of(samples, &mean);
        if (stretch->heard < stretch->count && power > listener->hush)
            return;
        stretch->chunks[stretch->count++] =
            (steno_chunk){.power = power, .is_speech = power > listener->hush};
        listener->offset += (mean - listener->offset) * (listener->position == 0 ? 1 : OFFSET_STEP);
        listener->position += STENO_CHUNK;
        if (rests(listener, power))
            continue;
        if (listener->vad)
            level(listener, samples, power,
                  stretch->levelled + STENO_SILERO_CONTEXT + stretch->heard * STENO_CHUNK);
        stretch->heard++;
    }
}

static void pass_context(steno_listener *listener, steno_stretch *stretch)
{
    memcpy(stretch->levelled, listener->context, sizeof listener->context);
    memcpy(listener->context, stretch->levelled + stretch->heard * STENO_CHUNK, sizeof listener->context);
    if (stretch->heard < stretch->count) {
        memset(listener->context, 0, sizeof listener->context);
        listener->loudest = listener->latest = 0;
    }
}

/* There must be room in the ring. */
static void send_stretch(steno_listener *listener, const steno_tape *tape)
{
    steno_chore *before =
        listener->sent > listener->collected ? &stretch_at(listener, listener->sent - 1)->judging : NULL;
    steno_stretch *stretch = stretch_at(listener, listener->sent++);
    fill(listener, tape, stretch);
    if (!listener->vad)
        return;
    pass_context(listener, stretch);
    steno_chore_start(&stretch->encoding, listener->crew, NULL, NULL);
    steno_chore_start(&stretch->judging, listener->crew, &stretch->encoding, before);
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
    if (is_run_in_doubt(listener))
        return listener->run.start;
    const bool awaits_marks = tape->chunks.count < tape->samples.count / STENO_CHUNK;
    return awaits_marks ? tape->origin + (int64_t)tape->chunks.count * STENO_CHUNK : steno_tape_end(tape);
}

/* ---- Collecting ------------------------------------------------------------------------------------ */

static void mark_speech(steno_listener *listener, steno_stretch *stretch)
{
    const float lower = STENO_MAX(listener->threshold - HYSTERESIS, listener->threshold / 2);
    for (size_t i = 0; i < stretch->heard; i++) {
        listener->in_speech =
            stretch->probabilities[i] >= (listener->in_speech ? lower : listener->threshold);
        stretch->chunks[i].is_speech = listener->in_speech;
        listener->speech += listener->in_speech ? STENO_CHUNK : 0;
    }
    if (stretch->heard < stretch->count)
        listener->in_speech = false;
}

/* The oldest that is out. Unless it `waits`, STENO_AGAIN if that has not been judged. */
static steno_status collect_stretch(steno_listener *listener, steno_tape *tape, bool waits,
                                    steno_error *error)
{
    steno_stretch *stretch = stretch_at(listener, listener->collected);
    STENO_TRY(waits ? steno_chore_await(&stretch->judging, error)
                    : steno_chore_collect(&stretch->judging, error));
    STENO_TRY(steno_chore_await(&stretch->encoding, error));
    if (!STENO_ARRAY_RESERVE(&tape->chunks, stretch->count))
        return STENO_FAIL_MEMORY(error);
    if (listener->vad)
        mark_speech(listener, stretch);
    memcpy(tape->chunks.items + tape->chunks.count, stretch->chunks, stretch->count * sizeof(steno_chunk));
    tape->chunks.count += stretch->count;
    follow_runs(listener, tape, tape->chunks.count - stretch->count);
    listener->collected++;
    return STENO_OK;
}

/* Sends stretches for as long as `fewest` chunks are waiting. */
static steno_status send_stretches(steno_listener *listener, steno_tape *tape, size_t fewest,
                                   steno_error *error)
{
    while (count_unsent(listener, tape) >= fewest) {
        if (listener->sent - listener->collected == listener->stretch_count)
            STENO_TRY(collect_stretch(listener, tape, true, error));
        send_stretch(listener, tape);
    }
    return STENO_OK;
}

steno_status steno_listener_collect(steno_listener *listener, steno_tape *tape, steno_error *error)
{
    STENO_TRY(steno_converter_collect(&listener->converter, &tape->samples, error));
    /* A few chunks are not worth waking a thread for. */
    steno_status status = send_stretches(listener, tape, listener->crew.pool ? STENO_SILERO_BATCH : 1, error);
    while (status == STENO_OK && listener->collected < listener->sent)
        status = collect_stretch(listener, tape, false, error);
    return status == STENO_AGAIN ? STENO_OK : status;
}

/* ---- Writing --------------------------------------------------------------------------------------- */

static steno_status write_mixed(steno_listener *listener, steno_tape *tape, const float *frames, size_t count,
                                steno_error *error)
{
    for (size_t done = 0; done < count; done += FRAMES_AT_ONCE) {
        float mixed[FRAMES_AT_ONCE];
        const size_t part = STENO_MIN(count - done, FRAMES_AT_ONCE);
        if (!steno_balance_mix(&listener->balance, frames + done * (size_t)listener->balance.channels, part,
                               mixed))
            return STENO_FAIL_MEMORY(error);
        STENO_TRY(steno_converter_write(&listener->converter, mixed, part, &tape->samples, error));
    }
    return STENO_OK;
}

steno_status steno_listener_write(steno_listener *listener, steno_tape *tape, const float *samples,
                                  size_t count, steno_error *error)
{
    STENO_TRY(listener->balance.channels > 1
                  ? write_mixed(listener, tape, samples, count, error)
                  : steno_converter_write(&listener->converter, samples, count, &tape->samples, error));
    return steno_listener_collect(listener, tape, error);
}

steno_status steno_listener_drain(steno_listener *listener, steno_tape *tape, steno_error *error)
{
    STENO_TRY(steno_converter_drain(&listener->converter, &tape->samples, error));
    STENO_TRY(send_stretches(listener, tape, 1, error));
    while (listener->collected < listener->sent)
        STENO_TRY(collect_stretch(listener, tape, true, error));
    end_run(listener, tape);
    return STENO_OK;
}
