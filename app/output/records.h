/* The formats that are a list of timed texts: all but JSON. */
#ifndef STENO_APP_OUTPUT_RECORDS_H
#define STENO_APP_OUTPUT_RECORDS_H

#include "output/output.h"

/* A segment or a cue on its way out. */
typedef struct output_record {
    int64_t start, end; /* milliseconds */
    int channel;
    steno_string text; /* printable, with line feeds between a cue's lines; for JSON, valid UTF-8 */
    steno_string json; /* the segment's object */
} output_record;

/* Never negative, and zero for NaN. */
int64_t output_milliseconds(double seconds);

/* Of milliseconds: "00:01:02.030" with that `point`; two of those with an arrow between; "[01:02.03]". */
void output_append_time(steno_string *out, long long time, char point);
void output_append_span(steno_string *out, long long start, long long end, char point);
void output_append_lyric_time(steno_string *out, long long time);

/* Columns that a channel's label takes on a cue's first line. */
int output_label_width(const output_options *options);

void output_append_header(steno_string *out, const output_options *options);
/* `number` counts the records from 1. */
void output_append_record(steno_string *out, const output_options *options, const output_record *record,
                          size_t number);

#endif
