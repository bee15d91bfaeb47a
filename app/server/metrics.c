#include "server/metrics.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static const struct {
    const char *name, *help;
} counters[METRIC_COUNTER_COUNT] = {
    [METRIC_UPLOAD_AUDIO_SECONDS] = {"steno_upload_audio_seconds_total",
                                     "Uploaded audio that was transcribed."},
    [METRIC_STREAM_AUDIO_SECONDS] = {"steno_stream_audio_seconds_total", "Audio that live streams sent."},
    [METRIC_STREAMS] = {"steno_streams_total", "WebSockets and Wyoming connections that were taken on."},
    [METRIC_UTTERANCES] = {"steno_utterances_total", "Final texts of live streams."},
    [METRIC_WARNINGS] = {"steno_warnings_total", "Warnings about audio, options or the device."},
    [METRIC_CANCELLED] = {"steno_cancelled_uploads_total", "Transcriptions whose caller left."},
};

static const double bucket_bounds[METRICS_BUCKET_COUNT] = {0.05, 0.1, 0.25, 0.5, 1,   2.5,
                                                           5,    10,  30,   120, 600, INFINITY};

void metrics_init(server_metrics *metrics)
{
    *metrics = (server_metrics){0};
    steno_mutex_init(&metrics->lock);
}

void metrics_destroy(server_metrics *metrics)
{
    steno_mutex_destroy(&metrics->lock);
    free(metrics->replies.items);
}

void metrics_add(server_metrics *metrics, metrics_counter counter, double amount)
{
    steno_mutex_lock(&metrics->lock);
    metrics->counters[counter] += amount;
    steno_mutex_unlock(&metrics->lock);
}

void metrics_count_reply(server_metrics *metrics, const char *route, unsigned status)
{
    steno_mutex_lock(&metrics->lock);
    size_t i = 0;
    while (i < metrics->replies.count && (metrics->replies.items[i].status != status ||
                                          strcmp(metrics->replies.items[i].route, route) != 0))
        i++;
    if (i < metrics->replies.count ||
        STENO_ARRAY_PUSH(&metrics->replies, ((metrics_reply_count){route, status, 0})))
        metrics->replies.items[i].count++;
    steno_mutex_unlock(&metrics->lock);
}

void metrics_time_upload(server_metrics *metrics, double seconds)
{
    int bucket = 0;
    while (seconds > bucket_bounds[bucket])
        bucket++;
    steno_mutex_lock(&metrics->lock);
    metrics->upload_buckets[bucket]++;
    metrics->upload_seconds += seconds;
    steno_mutex_unlock(&metrics->lock);
}

void metrics_append_heading(steno_string *text, const char *name, const char *type, const char *help)
{
    steno_string_format(text, "# HELP %s %s\n# TYPE %s %s\n", name, help, name, type);
}

static void append_upload_times(steno_string *text, const server_metrics *metrics)
{
    const char *name = "steno_upload_duration_seconds";
    metrics_append_heading(text, name, "histogram",
                           "Time from the start of an upload to its transcript's end.");
    uint64_t count = 0;
    for (int i = 0; i < METRICS_BUCKET_COUNT; i++) {
        count += metrics->upload_buckets[i];
        if (isinf(bucket_bounds[i]))
            steno_string_format(text, "%s_bucket{le=\"+Inf\"} %" PRIu64 "\n", name, count);
        else
            steno_string_format(text, "%s_bucket{le=\"%g\"} %" PRIu64 "\n", name, bucket_bounds[i], count);
    }
    steno_string_format(text, "%s_sum %.15g\n%s_count %" PRIu64 "\n", name, metrics->upload_seconds, name,
                        count);
}

void metrics_append(steno_string *text, server_metrics *metrics)
{
    steno_mutex_lock(&metrics->lock);
    metrics_append_heading(text, "steno_http_requests_total", "counter", "Requests that have ended.");
    for (size_t i = 0; i < metrics->replies.count; i++) {
        const metrics_reply_count *reply = &metrics->replies.items[i];
        steno_string_format(text, "steno_http_requests_total{route=\"%s\",status=\"%u\"} %" PRIu64 "\n",
                            reply->route, reply->status, reply->count);
    }
    for (int i = 0; i < METRIC_COUNTER_COUNT; i++) {
        metrics_append_heading(text, counters[i].name, "counter", counters[i].help);
        steno_string_format(text, "%s %.15g\n", counters[i].name, metrics->counters[i]);
    }
    append_upload_times(text, metrics);
    steno_mutex_unlock(&metrics->lock);
}
