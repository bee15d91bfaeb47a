/* Writing one recording's transcript as it comes, in flat memory.
 *
 * Pass on each stream's events as they are read, then call `output_finish`. With split channels the
 * channels may be interleaved in any way: the writer merges them in time order, holding back what the
 * slowest channel's progress has not yet passed. One thread at a time may use a writer. */
#ifndef STENO_APP_OUTPUT_H
#define STENO_APP_OUTPUT_H

#include "base/memory.h"
#include "steno.h"

#include <stdio.h>

typedef enum output_format {
    OUTPUT_TEXT,
    OUTPUT_JSON,
    OUTPUT_SRT,
    OUTPUT_VTT,
    OUTPUT_TSV,
    OUTPUT_LRC,
    OUTPUT_FORMAT_COUNT,
} output_format;

/* "text", "json", "srt"... */
const char *output_format_name(output_format format);
/* Without the dot: "txt", "json", "srt"... */
const char *output_format_ending(output_format format);
/* By name or ending, in any case; false if there is none. */
bool output_format_find(const char *name, output_format *format);
/* Whether it is made of cues, which are better with word times. */
bool output_format_is_subtitles(output_format format);

/* What is left zero takes its default. Strings are copied, and need not be UTF-8. */
typedef struct output_options {
    output_format format;
    /* Where it goes: one of the two, which remains the caller's. A file is flushed after each result. */
    FILE *file;
    steno_string *string;
    const char *input, *model, *device; /* JSON's "file", "model" and "device"; NULL is null */
    int channels;                       /* with split channels their number, and results are labelled */
    bool word_times;                    /* JSON has "words" */
    int max_line_width;                 /* columns; 42 */
    int max_line_count;                 /* 2 */
    double max_cue_duration;            /* seconds; 7 */
} output_options;

typedef struct output_writer output_writer;

/* Writes nothing yet, so writers for several inputs may share a file if they are fed in turn. */
steno_status output_open(output_writer **writer, const output_options *options, steno_error *error);

/* `channel` counts from 0, and is 0 without split channels. A failure (STENO_ERROR_IO, whose sentence
 * does not name the file, or STENO_ERROR_MEMORY) is given again by every later call. */
steno_status output_event(output_writer *writer, int channel, const steno_event *event, steno_error *error);
/* The same in parts, for callers without events. */
steno_status output_segment(output_writer *writer, int channel, const steno_segment *segment,
                            steno_error *error);
steno_status output_progress(output_writer *writer, int channel, const steno_progress *progress,
                             steno_error *error);
/* Only JSON holds warnings. `channel` is -1 for one about the whole input, such as the media reader's. */
steno_status output_warning(output_writer *writer, int channel, const steno_warning *warning,
                            steno_error *error);

/* Writes what was held back, and leaves a well-formed document whenever it is called. `failure` is NULL,
 * or why the input was not done to its end (Ctrl-C is STENO_ERROR_CANCELLED). JSON then has "error",
 * beside the results so far or, if there are none, beside "file" alone; the other formats write nothing
 * for a failed input without results. */
steno_status output_finish(output_writer *writer, const steno_error *failure, steno_error *error);
void output_close(output_writer *writer);

/* Appends an event of a live stream as a line of JSON. */
void output_append_event(steno_string *string, const steno_event *event);

/* Appends `text` as valid UTF-8 that is safe on one line of a terminal: tabs and line breaks become
 * spaces, and other control characters U+FFFD. For file names and sentences on standard error too. */
void output_append_printable(steno_string *string, const char *text);

#endif
