/* A whole piece of work, from audio to events, done as an application would do it. */
#ifndef STENO_BENCH_JOB_H
#define STENO_BENCH_JOB_H

#include "steno.h"

#include <jansson.h>
#include <stdatomic.h>

typedef struct job_settings {
    const char *path; /* of the speech */
    steno_stream_options options;
    int streams, seconds; /* of a live job */
    int callers;          /* threads that share its streams */
} job_settings;

/* What all its streams gave. */
typedef struct job_tally {
    atomic_size_t tokens, warnings;
    double seconds; /* of audio, in the streams that have ended */
} job_tally;

/* Any thread may count an event, but only one the streams' ends. */
static inline void job_count(job_tally *tally, const steno_event *event)
{
    /* A live stream's last tokens are of the padding after its end. */
    for (size_t i = 0; event->segment && i < event->segment->token_count; i++)
        tally->tokens += event->segment->token_details[i].start < event->progress->duration;
    if (event->warning)
        tally->warnings++;
    if (event->type == STENO_EVENT_END)
        tally->seconds += event->progress->duration;
}

/* Gives a new object of what it measured. */
typedef steno_status job_function(json_t **figures, job_tally *tally, steno_model *model,
                                  const job_settings *settings, steno_error *error);

/* Reads and transcribes the file, as `steno transcribe` does. */
job_function job_transcribe;
/* Plays a different part of the file to each live stream, in real time. */
job_function job_stream;

#endif
