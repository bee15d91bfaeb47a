/* The public face of a recording: its lock, its waiting, and its errors. */
#include "base/error.h"
#include "engine/live.h"
#include "engine/options.h"
#include "engine/tools.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

/* Past this a sample's square overflows; far below it, the caller has passed integers or garbage. */
#define LARGEST_SAMPLE 1e10F

struct steno_stream {
    steno_model *model;
    steno_client client;

    steno_mutex lock; /* guards what follows */
    steno_recording recording;
    steno_live *live; /* or NULL */
    int sample_rate;
    uint64_t samples_written;
    bool is_finished;
    steno_error failure;

    const steno_model_info *known_model; /* where the reader believes it to be */
    steno_warning notice;

    steno_entry *reported; /* what `event` points into */
    int64_t position;
    char first_language[16]; /* that a segment named */
    steno_progress progress;
    steno_event event;
};

const char *steno_event_name(steno_event_type type)
{
    static const char *const names[] = {
        [STENO_EVENT_SEGMENT] = "segment", [STENO_EVENT_PROGRESS] = "progress",
        [STENO_EVENT_WARNING] = "warning", [STENO_EVENT_ENDPOINT] = "endpoint",
        [STENO_EVENT_END] = "end",         [STENO_EVENT_SPEECH_START] = "speech_start",
        [STENO_EVENT_PARTIAL] = "partial", [STENO_EVENT_DELTA] = "delta",
    };
    return (size_t)type < STENO_COUNT(names) ? names[type] : "unknown";
}

static steno_status open_recording(steno_stream *stream, steno_stream_options options, steno_error *error)
{
    steno_recording *recording = &stream->recording;
    const bool ignores_sequential = options.live && options.sequential;
    options.sequential = options.sequential && !options.live;
    STENO_TRY(steno_recording_open(recording, stream->model, &stream->client, &options, error));
    if (ignores_sequential)
        STENO_TRY(steno_timeline_warn(&recording->timeline, NULL, NULL, STENO_WITHOUT_EFFECT, error,
                                      "the sequential loop has no effect on a live stream"));
    return options.live ? steno_live_open(&stream->live, recording, &options, error) : STENO_OK;
}

steno_status steno_stream_open(steno_stream **opened, steno_model *model, const steno_stream_options *given,
                               steno_error *error)
{
    *opened = NULL;
    if (!model)
        return STENO_FAIL(error, STENO_ERROR_ARGUMENT, "the model is NULL");
    steno_stream_options options;
    STENO_TRY(steno_stream_options_read(&options, given, error));
    steno_stream *stream = calloc(1, sizeof *stream);
    if (!stream)
        return STENO_FAIL_MEMORY(error);
    stream->model = steno_model_hold(model);
    stream->known_model = steno_model_get_info(model);
    stream->sample_rate = options.sample_rate;
    steno_client_init(&stream->client);
    steno_mutex_init(&stream->lock);
    const steno_status status = open_recording(stream, options, error);
    if (status == STENO_OK)
        *opened = stream;
    else
        steno_stream_close(stream);
    return status;
}

void steno_stream_cancel(steno_stream *stream)
{
    if (!stream)
        return;
    atomic_store(&stream->client.is_cancelled, true);
    steno_client_notify(&stream->client);
}

void steno_stream_close(steno_stream *stream)
{
    if (!stream)
        return;
    steno_stream_cancel(stream);
    steno_live_close(stream->live);
    steno_timeline_give_back(&stream->recording.timeline, stream->reported);
    steno_recording_close(&stream->recording);
    steno_mutex_destroy(&stream->lock);
    steno_client_destroy(&stream->client);
    steno_model_close(stream->model);
    free(stream);
}

/* Does what can be done now. Once it has failed, it gives that failure for good. */
static steno_status advance(steno_stream *stream, steno_error *error)
{
    if (stream->failure.status == STENO_OK && atomic_load(&stream->client.is_cancelled))
        steno_error_set(&stream->failure, STENO_ERROR_CANCELLED, "the stream was cancelled");
    if (stream->failure.status == STENO_OK && stream->live)
        steno_live_advance(stream->live, &stream->failure);
    else if (stream->failure.status == STENO_OK)
        steno_recording_advance(&stream->recording, &stream->failure);
    return steno_error_pass(error, &stream->failure);
}

/* ---- Writing --------------------------------------------------------------------------------------- */

static bool is_sound(float sample)
{
    return fabsf(sample) <= LARGEST_SAMPLE;
}

static steno_status check_samples(const float *samples, size_t count, steno_error *error)
{
    if (!samples && count > 0)
        return STENO_FAIL(error, STENO_ERROR_ARGUMENT, "the samples are NULL");
    int has_fault = 0; /* a loop that cannot end early vectorises */
    for (size_t i = 0; i < count; i++)
        has_fault |= !is_sound(samples[i]);
    for (size_t i = 0; has_fault && i < count; i++)
        if (!is_sound(samples[i]))
            return STENO_FAIL(error, STENO_ERROR_ARGUMENT,
                              "sample %zu of this write is %g; samples must be finite, and about -1 to 1", i,
                              (double)samples[i]);
    return STENO_OK;
}

/* Takes the lock. */
static steno_status begin_input(steno_stream *stream, steno_error *error)
{
    steno_mutex_lock(&stream->lock);
    if (stream->is_finished)
        return STENO_FAIL(error, STENO_ERROR_ARGUMENT, "the stream was finished, and takes no more audio");
    return advance(stream, error);
}

static steno_status end_input(steno_stream *stream, steno_status status, steno_error *error)
{
    if (status == STENO_OK)
        status = advance(stream, error);
    steno_mutex_unlock(&stream->lock);
    steno_client_notify(&stream->client);
    return status;
}

steno_status steno_stream_write(steno_stream *stream, const float *samples, size_t count, steno_error *error)
{
    steno_recording *recording = &stream->recording;
    STENO_TRY(check_samples(samples, count * (size_t)recording->listener.balance.channels, error));
    steno_status status = begin_input(stream, error);
    if (status == STENO_OK &&
        (stream->live ? steno_live_is_full(stream->live) : steno_recording_is_full(recording)))
        status =
            STENO_FAIL(error, STENO_AGAIN, "the stream has enough to do: read an event, then write again");
    if (status == STENO_OK && count > 0) {
        steno_listener_write(&recording->listener, &recording->tape, samples, count, &stream->failure);
        stream->samples_written += count;
    }
    return end_input(stream, status, error);
}

static steno_status stop(steno_stream *stream, steno_event_type event, steno_error *error)
{
    const steno_status status = begin_input(stream, error);
    if (status == STENO_OK) {
        steno_recording_stop(&stream->recording, event, &stream->failure);
        stream->is_finished = event == STENO_EVENT_END;
    }
    return end_input(stream, status, error);
}

steno_status steno_stream_flush(steno_stream *stream, steno_error *error)
{
    return stop(stream, STENO_EVENT_ENDPOINT, error);
}

steno_status steno_stream_finish(steno_stream *stream, steno_error *error)
{
    return stop(stream, STENO_EVENT_END, error);
}

/* ---- Reading --------------------------------------------------------------------------------------- */

static const char *language_of(const steno_stream *stream)
{
    if (stream->recording.language >= 0)
        return stream->model->info.languages[stream->recording.language];
    return *stream->first_language ? stream->first_language : NULL;
}

static double duration_of(const steno_stream *stream)
{
    return (double)stream->samples_written / stream->sample_rate;
}

static double input_time(const steno_stream *stream, int64_t position)
{
    return stream->recording.timeline.start_time + STENO_MIN(STENO_SECONDS(position), duration_of(stream));
}

static void update_progress(steno_stream *stream)
{
    const steno_recording *recording = &stream->recording;
    stream->progress = (steno_progress){
        .position = input_time(stream, stream->position),
        .duration = duration_of(stream),
        .speech_duration = recording->settings.has_vad ? STENO_SECONDS(recording->listener.speech) : NAN,
        .language = language_of(stream),
        .language_probabilities = recording->has_elected ? recording->language_probabilities : NULL,
    };
}

static void report(steno_stream *stream, steno_entry *entry)
{
    steno_timeline_give_back(&stream->recording.timeline, stream->reported);
    stream->reported = entry;
    if (!*stream->first_language && entry->segment.language)
        snprintf(stream->first_language, sizeof stream->first_language, "%s", entry->segment.language);
    stream->position = STENO_MAX(stream->position, entry->position);
    update_progress(stream);
    stream->event = (steno_event){
        .type = entry->type,
        .segment = entry->type == STENO_EVENT_SEGMENT ? &entry->segment : NULL,
        .warning = entry->type == STENO_EVENT_WARNING ? &entry->warning : NULL,
        .progress = &stream->progress,
        .text = entry->text,
        .time = input_time(stream, entry->time > 0 ? entry->time : stream->position),
        .cause = entry->cause,
    };
}

/* It has no place in time, so it goes before the timeline, and so before any text from the CPU. */
static bool report_change_of_device(steno_stream *stream)
{
    const steno_model_info *model = steno_model_get_info(stream->model);
    if (model == stream->known_model)
        return false;
    stream->known_model = model;
    stream->notice = (steno_warning){
        "gpu_failed", "the GPU failed, so the CPU has taken over; no speech was lost", NAN, NAN};
    update_progress(stream);
    stream->event = (steno_event){.type = STENO_EVENT_WARNING,
                                  .warning = &stream->notice,
                                  .progress = &stream->progress,
                                  .time = stream->progress.position};
    return true;
}

/* A live stream reports its progress by the second instead. */
static bool is_trace_of_window(const steno_entry *entry)
{
    return !entry->window && entry->type == STENO_EVENT_PROGRESS && entry->time == 0;
}

static steno_status take_event(steno_stream *stream, steno_error *error)
{
    if (stream->event.type == STENO_EVENT_END)
        return STENO_OK;
    steno_timeline *timeline = &stream->recording.timeline;
    const steno_status status = advance(stream, error);
    if (report_change_of_device(stream))
        return STENO_OK;
    while (stream->live && timeline->first && is_trace_of_window(timeline->first))
        steno_timeline_give_back(timeline, steno_timeline_take(timeline));
    if (!timeline->first || timeline->first->window)
        return status == STENO_OK ? STENO_AGAIN : status;
    report(stream, steno_timeline_take(timeline));
    return STENO_OK;
}

static steno_status await_event(steno_stream *stream, const steno_event **event, double deadline,
                                bool waits_for_audio, steno_error *error)
{
    for (;;) {
        const uint64_t news = steno_client_news(&stream->client);
        steno_mutex_lock(&stream->lock);
        const steno_status status = take_event(stream, error);
        steno_mutex_unlock(&stream->lock);
        *event = status == STENO_OK ? &stream->event : NULL;
        if (status != STENO_AGAIN)
            return status;
        if ((!waits_for_audio && steno_client_is_quiet(&stream->client, news)) ||
            !steno_client_await(&stream->client, news, deadline))
            return STENO_FAIL(error, STENO_AGAIN, "no event came in time");
    }
}

steno_status steno_stream_next(steno_stream *stream, const steno_event **event, int timeout_ms,
                               steno_error *error)
{
    return await_event(stream, event, timeout_ms < 0 ? INFINITY : steno_clock() + timeout_ms / 1000.0, true,
                       error);
}

steno_status steno_tool_stream_catch_up(steno_stream *stream, const steno_event **event, steno_error *error)
{
    return await_event(stream, event, INFINITY, false, error);
}
