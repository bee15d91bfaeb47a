/* The JSON object, written in parts: the segments as they come, and the rest at the end. Running out of
 * memory is remembered in the string that was being written. */
#ifndef STENO_APP_OUTPUT_JSON_H
#define STENO_APP_OUTPUT_JSON_H

#include "output/records.h"

/* What waits for the end. */
typedef struct output_json {
    steno_string text;
    steno_string warnings; /* objects, with commas between */
    int last_channel;
} output_json;

/* Fills in the record's `text` and `json`. Nothing comes before a channel's first word, not even a space. */
void output_json_make_record(output_record *record, const output_options *options,
                             const steno_segment *segment, bool is_first);
/* `channel` is -1 for none. */
void output_json_add_warning(output_json *json, int channel, const steno_warning *warning);

void output_json_append_header(steno_string *out, const output_options *options);
void output_json_append_record(steno_string *out, output_json *json, const output_record *record,
                               size_t number);
/* `failure` may be NULL. */
void output_json_append_footer(steno_string *out, const output_json *json, const steno_progress *totals,
                               const steno_error *failure);
/* The whole line of an input that failed without results. */
void output_json_append_failure(steno_string *out, const output_options *options, const steno_error *failure);

#endif
