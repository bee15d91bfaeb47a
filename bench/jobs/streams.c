/* The streams' chunks fall due evenly spread over a chunk's length. A chunk's *lag* runs from then until the
 * model has decoded it and its events have been read, so a caller that is late cannot hide a delay. */
#include "job.h"

#include "audio/resampler.h"
#include "base/error.h"
#include "base/median.h"
#include "base/thread.h"
#include "engine/tools.h"
#include "media/media.h"

#include <math.h>
#include <stdlib.h>

#define SECONDS_TO_START_THREADS 0.5

typedef struct speaker {
    steno_stream *stream;
    const float *samples;
    double first_due;   /* on `steno_clock` */
    int written, timed; /* chunks */
    double *lags;       /* one for each chunk */
} speaker;

/* A thread, which serves every so many of the speakers. */
typedef struct caller {
    const struct crowd *crowd;
    int first;
    steno_thread thread;
    steno_error failure;
} caller;

typedef struct crowd {
    steno_samples speech;
    int sample_rate;
    size_t chunk_samples;
    double chunk_seconds;
    int chunks; /* of a speaker */
    speaker *speakers;
    caller *callers;
    int speaker_count, caller_count;
    double *lags; /* seconds, [speakers, chunks] */
    job_tally *tally;
} crowd;

/* ---- A caller -------------------------------------------------------------------------------------- */

static double due_time(const crowd *all, const speaker *one, int chunk)
{
    return one->first_due + chunk * all->chunk_seconds;
}

/* All that is due, as a socket would give it. */
static steno_status write_due(const crowd *all, speaker *one, steno_error *error)
{
    while (one->written < all->chunks && due_time(all, one, one->written) <= steno_clock()) {
        const float *samples = one->samples + (size_t)one->written * all->chunk_samples;
        const steno_status status = steno_stream_write(one->stream, samples, all->chunk_samples, error);
        if (status != STENO_OK)
            return status == STENO_AGAIN ? STENO_OK : status;
        one->written++;
    }
    return STENO_OK;
}

static steno_status catch_up(const crowd *all, speaker *one, steno_error *error)
{
    const steno_event *event;
    steno_status status;
    while ((status = steno_tool_stream_catch_up(one->stream, &event, error)) == STENO_OK)
        job_count(all->tally, event);
    for (; one->timed < one->written; one->timed++)
        one->lags[one->timed] = steno_clock() - due_time(all, one, one->timed);
    return status == STENO_AGAIN ? STENO_OK : status;
}

static steno_status play(const caller *self, steno_error *error)
{
    const crowd *all = self->crowd;
    for (double next = 0; isfinite(next);) {
        const double early = next - steno_clock();
        if (early > 0)
            steno_sleep(early);
        next = INFINITY;
        for (int i = self->first; i < all->speaker_count; i += all->caller_count)
            STENO_TRY(write_due(all, &all->speakers[i], error));
        for (int i = self->first; i < all->speaker_count; i += all->caller_count) {
            speaker *one = &all->speakers[i];
            if (one->timed < one->written)
                STENO_TRY(catch_up(all, one, error));
            if (one->written < all->chunks)
                next = fmin(next, due_time(all, one, one->written));
        }
    }
    return STENO_OK;
}

static void run_caller(void *context)
{
    caller *self = context;
    self->failure.status = play(self, &self->failure);
}

/* ---- The crowd ------------------------------------------------------------------------------------- */

static steno_status read_speech(crowd *all, const char *path, steno_error *error)
{
    media_reader *reader;
    STENO_TRY(media_open(&reader, path, NULL, error));
    all->sample_rate = media_get_info(reader)->sample_rate;
    media_block block;
    steno_status status;
    do {
        status = media_read(reader, &block, error);
        if (status == STENO_OK)
            status = steno_samples_append(&all->speech, block.channels[0], block.count, error);
    } while (status == STENO_OK && block.count > 0);
    media_close(reader);
    return status;
}

static steno_status gather(crowd *all, const job_settings *settings, steno_model *model, steno_error *error)
{
    STENO_TRY(read_speech(all, settings->path, error));
    steno_stream_options options = settings->options;
    options.sample_rate = all->sample_rate;
    all->chunk_samples = (size_t)options.chunk_ms * (size_t)all->sample_rate / 1000;
    all->chunk_seconds = options.chunk_ms / 1000.0;
    all->chunks = STENO_DIVIDE_UP(settings->seconds * 1000, options.chunk_ms);
    const size_t needed = (size_t)all->chunks * all->chunk_samples, streams = (size_t)settings->streams;
    if (all->speech.count < needed)
        return STENO_FAIL(error, STENO_ERROR_ARGUMENT, "'%s' is shorter than a stream", settings->path);
    all->caller_count = STENO_MIN(settings->callers, settings->streams);
    all->callers = calloc((size_t)all->caller_count, sizeof *all->callers);
    all->speakers = calloc(streams, sizeof *all->speakers);
    all->lags = calloc(streams * (size_t)all->chunks, sizeof *all->lags);
    if (!all->callers || !all->speakers || !all->lags)
        return STENO_FAIL_MEMORY(error);
    for (size_t i = 0; i < streams; i++, all->speaker_count++) {
        speaker *one = &all->speakers[i];
        one->samples = all->speech.items + (all->speech.count - needed) / streams * i;
        one->lags = all->lags + i * (size_t)all->chunks;
        STENO_TRY(steno_stream_open(&one->stream, model, &options, error));
    }
    return STENO_OK;
}

static void disperse(crowd *all)
{
    for (int i = 0; i < all->speaker_count; i++)
        steno_stream_close(all->speakers[i].stream);
    free(all->speakers);
    free(all->callers);
    free(all->lags);
    free(all->speech.items);
}

static steno_status play_all(crowd *all, steno_error *error)
{
    const double start = steno_clock() + SECONDS_TO_START_THREADS;
    for (int i = 0; i < all->speaker_count; i++)
        all->speakers[i].first_due = start + all->chunk_seconds * i / all->speaker_count;
    for (int i = 0; i < all->caller_count; i++) {
        caller *it = &all->callers[i];
        *it = (caller){.crowd = all, .first = i};
        steno_thread_start(&it->thread, run_caller, it, &it->failure);
    }
    steno_status status = STENO_OK;
    for (caller *it = all->callers; it < all->callers + all->caller_count; it++) {
        steno_thread_join(&it->thread);
        if (status == STENO_OK)
            status = steno_error_pass(error, &it->failure);
    }
    return status;
}

/* Tokens are counted in segments, the last of which are still open. */
static steno_status finish_all(const crowd *all, steno_error *error)
{
    for (int i = 0; i < all->speaker_count; i++)
        STENO_TRY(steno_stream_finish(all->speakers[i].stream, error));
    for (int i = 0; i < all->speaker_count; i++) {
        const steno_event *event;
        do {
            STENO_TRY(steno_stream_next(all->speakers[i].stream, &event, -1, error));
            job_count(all->tally, event);
        } while (event->type != STENO_EVENT_END);
    }
    return STENO_OK;
}

static json_t *report_lags(const crowd *all)
{
    const size_t count = (size_t)all->speaker_count * (size_t)all->chunks;
    const double median = steno_median(all->lags, count); /* which sorts them */
    return json_pack("{s{sf sf sf}}", "lag_ms", "median", 1000 * median, "p99",
                     1000 * all->lags[count * 99 / 100], "most", 1000 * all->lags[count - 1]);
}

steno_status job_stream(json_t **figures, job_tally *tally, steno_model *model, const job_settings *settings,
                        steno_error *error)
{
    crowd all = {.tally = tally};
    steno_status status = gather(&all, settings, model, error);
    if (status == STENO_OK)
        status = play_all(&all, error);
    if (status == STENO_OK)
        status = finish_all(&all, error);
    if (status == STENO_OK)
        *figures = report_lags(&all);
    disperse(&all);
    return status;
}
