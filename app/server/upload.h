/* Transcribing an upload. A manner gives a route its fields and its reply; all the rest is here. */
#ifndef STENO_APP_SERVER_UPLOAD_H
#define STENO_APP_SERVER_UPLOAD_H

#include "media/recording.h"
#include "server/request.h"

#define UPLOAD_TEXT_TYPE "text/plain; charset=utf-8"

typedef struct upload_job upload_job;

typedef struct upload_manner {
    size_t size;                 /* of the route's own struct, which starts with an `upload_job` */
    bool ignores_unknown_models; /* takes the first instead */
    /* Sets the job's options from the form, which is checked afterwards. */
    steno_status (*read)(upload_job *job, upload_form *form, steno_error *error);
    /* What is kept of a segment beside its text: a new value, or NULL if memory ran out. */
    json_t *(*describe)(upload_job *job, int channel, const steno_segment *segment);
    void (*reply)(upload_job *job);
    /* Instead of `reply` if `read` sets `is_streamed`. Its context is the job, which it steps. */
    request_producer *produce;
    void (*release)(upload_job *job); /* of what the route's struct holds; may be NULL */
} upload_manner;

typedef struct upload_segment {
    double start;
    int channel;
    const char *text;
    json_t *value;
} upload_segment;

struct upload_job {
    server_request *request;
    const upload_manner *manner;
    steno_model *model;

    /* For `read` to change; they start as the server's. */
    steno_stream_options stream;
    form_texts hotwords;
    media_options media;
    unsigned formats;    /* bit `1u << format` for each of `documents` that is wanted */
    bool joins_channels; /* see `recording_request` */
    bool is_streamed;

    /* The results. */
    STENO_ARRAY(upload_segment) segments; /* in time order */
    steno_string documents[OUTPUT_FORMAT_COUNT];
    json_t *warnings;
    steno_progress progress; /* its duration and what it says of the language */

    media_reader *reader;
    double longest;             /* seconds for each stream: split channels share the limit */
    recording_state *recording; /* NULL once it has ended */
    output_writer *writers[OUTPUT_FORMAT_COUNT];
    bool is_too_long, was_left; /* why it failed */
    steno_arena arena;
};

void upload_answer(server_request *request, const upload_manner *manner);
/* STENO_AGAIN until the results are whole. It returns within a moment. */
steno_status upload_step(upload_job *job, steno_error *error);

/* `channel` is -1 for the whole upload. */
void upload_warn(upload_job *job, int channel, const steno_warning *warning);

/* The segments joined, without a space before the first. */
void upload_append_text(steno_string *text, const upload_job *job);
json_t *upload_text(const upload_job *job);
/* The start of a `verbose_json`: "task", "language", "duration", and `text`, which it takes. */
json_t *upload_report(const upload_job *job, json_t *text);
/* 0 for what the model cannot know, since typed clients take no null. */
json_t *upload_score(float score);
/* A new array of the segments' values. */
json_t *upload_segment_values(const upload_job *job);
/* A new array of "word", "start", "end" and the probability under `score_key`, with the space before each
 * word or without. */
json_t *upload_words(const steno_segment *segment, const char *score_key, bool keeps_spaces);
/* Moves the "words" of every segment's value into one new array. */
json_t *upload_take_words(upload_job *job);
void upload_reply_document(upload_job *job, output_format format);

#endif
