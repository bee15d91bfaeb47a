/* Counters and histograms, for Prometheus. Thread-safe. */
#ifndef STENO_APP_SERVER_METRICS_H
#define STENO_APP_SERVER_METRICS_H

#include "base/memory.h"
#include "base/thread.h"

typedef enum metrics_counter {
    METRIC_UPLOAD_AUDIO_SECONDS,
    METRIC_STREAM_AUDIO_SECONDS,
    METRIC_STREAMS,    /* WebSockets and Wyoming connections that were taken on */
    METRIC_UTTERANCES, /* final texts of live streams */
    METRIC_WARNINGS,   /* the library's and the media reader's */
    METRIC_CANCELLED,  /* uploads whose caller left */
    METRIC_COUNTER_COUNT,
} metrics_counter;

enum { METRICS_BUCKET_COUNT = 12 };

typedef struct metrics_reply_count {
    const char *route;
    unsigned status;
    uint64_t count;
} metrics_reply_count;

typedef struct server_metrics {
    steno_mutex lock; /* of the rest */
    double counters[METRIC_COUNTER_COUNT];
    STENO_ARRAY(metrics_reply_count) replies;
    uint64_t upload_buckets[METRICS_BUCKET_COUNT]; /* not cumulative */
    double upload_seconds;
} server_metrics;

void metrics_init(server_metrics *metrics);
void metrics_destroy(server_metrics *metrics);

void metrics_add(server_metrics *metrics, metrics_counter counter, double amount);
/* `route` is one of a fixed set of strings that outlive the metrics. */
void metrics_count_reply(server_metrics *metrics, const char *route, unsigned status);
/* From an upload's first byte to its reply's last. */
void metrics_time_upload(server_metrics *metrics, double seconds);

/* In the text format, as are the lines that introduce any other metric. */
void metrics_append(steno_string *text, server_metrics *metrics);
void metrics_append_heading(steno_string *text, const char *name, const char *type, const char *help);

#endif
