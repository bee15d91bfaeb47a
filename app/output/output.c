/* The writer: each channel's segments become records, which go out in time order. */
#include "output/output.h"

#include "base/error.h"
#include "output/cues.h"
#include "output/json.h"
#include "output/printable.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct channel_state {
    output_cue_maker cues;
    output_record_list records; /* that wait for the other channels */
    size_t written;             /* of those */
    bool has_segment;
    int64_t position; /* milliseconds; no later segment starts before it */
    double duration, speech_duration;
} channel_state;

struct output_writer {
    output_options options;
    steno_arena arena; /* holds the strings and the channels */
    channel_state *channels;
    int channel_count;
    const char *language;
    output_json json;
    steno_string out; /* about to be written */
    size_t record_count;
    bool has_header;
    steno_error failure;
};

/* ---- Formats --------------------------------------------------------------------------------------- */

static const char *const format_names[OUTPUT_FORMAT_COUNT] = {"text", "json", "srt", "vtt", "tsv", "lrc"};

const char *output_format_name(output_format format)
{
    return format_names[format];
}

const char *output_format_ending(output_format format)
{
    return format == OUTPUT_TEXT ? "txt" : format_names[format];
}

static bool equals_in_any_case(const char *text, const char *lower)
{
    while (*lower && tolower((unsigned char)*text) == *lower)
        text++, lower++;
    return !*text && !*lower;
}

bool output_format_find(const char *name, output_format *format)
{
    for (output_format candidate = 0; candidate < OUTPUT_FORMAT_COUNT; candidate++) {
        if (equals_in_any_case(name, output_format_name(candidate)) ||
            equals_in_any_case(name, output_format_ending(candidate))) {
            *format = candidate;
            return true;
        }
    }
    return false;
}

bool output_format_is_subtitles(output_format format)
{
    return format == OUTPUT_SRT || format == OUTPUT_VTT || format == OUTPUT_LRC;
}

/* ---- Writing --------------------------------------------------------------------------------------- */

static void require_memory(output_writer *writer, bool succeeded)
{
    if (!succeeded)
        (void)STENO_FAIL_MEMORY(&writer->failure);
}

static bool has_failed(const output_writer *writer)
{
    return writer->failure.status != STENO_OK;
}

/* Writes `out`, and gives the writer's failure if it has one. */
static steno_status flush(output_writer *writer, steno_error *error)
{
    steno_string *out = &writer->out, *string = writer->options.string;
    FILE *file = writer->options.file;
    require_memory(writer, !out->failed);
    if (!has_failed(writer) && string) {
        steno_string_append(string, out->items, out->count);
        require_memory(writer, !string->failed);
    } else if (!has_failed(writer) && out->count > 0) {
        if (fwrite(out->items, 1, out->count, file) != out->count || fflush(file) != 0)
            steno_error_set(&writer->failure, STENO_ERROR_IO, "cannot write the transcript: %s",
                            strerror(errno));
    }
    out->count = 0;
    return steno_error_pass(error, &writer->failure);
}

static void write_header(output_writer *writer)
{
    if (writer->has_header)
        return;
    writer->has_header = true;
    if (writer->options.format == OUTPUT_JSON)
        output_json_append_header(&writer->out, &writer->options);
    else
        output_append_header(&writer->out, &writer->options);
}

static void write_record(output_writer *writer, const output_record *record)
{
    write_header(writer);
    if (writer->options.format == OUTPUT_JSON)
        output_json_append_record(&writer->out, &writer->json, record, ++writer->record_count);
    else
        output_append_record(&writer->out, &writer->options, record, ++writer->record_count);
}

static void drop_records(output_record_list *records, size_t count)
{
    if (count == 0)
        return;
    for (size_t i = 0; i < count; i++) {
        steno_string_free(&records->items[i].text);
        steno_string_free(&records->items[i].json);
    }
    records->count -= count;
    memmove(records->items, records->items + count, records->count * sizeof *records->items);
}

/* The earliest that the channel's next record can start. */
static int64_t next_start(const channel_state *channel, bool is_last)
{
    if (channel->written < channel->records.count)
        return channel->records.items[channel->written].start;
    if (channel->cues.pieces.count > 0)
        return channel->cues.pieces.items[0].start;
    return is_last ? INT64_MAX : channel->position;
}

/* Writes records until it is the turn of a channel that has none ready. */
static void write_ready_records(output_writer *writer, bool is_last)
{
    while (!has_failed(writer)) {
        channel_state *earliest = writer->channels;
        for (int i = 1; i < writer->channel_count; i++)
            if (next_start(&writer->channels[i], is_last) < next_start(earliest, is_last))
                earliest = &writer->channels[i];
        if (earliest->written == earliest->records.count)
            break;
        write_record(writer, &earliest->records.items[earliest->written++]);
    }
    for (int i = 0; i < writer->channel_count; i++) {
        drop_records(&writer->channels[i].records, writer->channels[i].written);
        writer->channels[i].written = 0;
    }
}

static steno_status advance(output_writer *writer, channel_state *channel, steno_error *error)
{
    require_memory(writer, output_cues_take(&channel->cues, &channel->records, channel->position, false));
    write_ready_records(writer, false);
    return flush(writer, error);
}

/* ---- Results --------------------------------------------------------------------------------------- */

static void append_trimmed(steno_string *string, const char *text)
{
    output_append_printable(string, text);
    if (string->failed)
        return;
    const size_t lead = strspn(string->items, " ");
    while (string->count > lead && string->items[string->count - 1] == ' ')
        string->count--;
    string->count -= lead;
    memmove(string->items, string->items + lead, string->count);
    string->items[string->count] = '\0';
}

static bool add_segment_record(output_writer *writer, int index, const steno_segment *segment)
{
    channel_state *channel = &writer->channels[index];
    if (!STENO_ARRAY_RESERVE(&channel->records, 1))
        return false;
    output_record record = {.start = output_milliseconds(segment->start), .channel = index};
    record.end = STENO_MAX(output_milliseconds(segment->end), record.start);
    if (writer->options.format == OUTPUT_JSON)
        output_json_make_record(&record, &writer->options, segment, !channel->has_segment);
    else
        append_trimmed(&record.text, segment->text);

    const bool succeeded = !record.text.failed && !record.json.failed;
    if (record.text.count > 0 || record.json.count > 0)
        channel->records.items[channel->records.count++] = record;
    else
        steno_string_free(&record.text);
    return succeeded;
}

steno_status output_segment(output_writer *writer, int channel, const steno_segment *segment,
                            steno_error *error)
{
    channel_state *state = &writer->channels[channel];
    require_memory(writer, output_format_is_subtitles(writer->options.format)
                               ? output_pieces_add(&state->cues.pieces, segment)
                               : add_segment_record(writer, channel, segment));
    state->has_segment = true;
    return advance(writer, state, error);
}

static const char *copy_string(output_writer *writer, const char *text)
{
    const char *copy = text ? steno_arena_copy(&writer->arena, text, strlen(text)) : NULL;
    require_memory(writer, copy || !text);
    return copy;
}

steno_status output_progress(output_writer *writer, int channel, const steno_progress *progress,
                             steno_error *error)
{
    channel_state *state = &writer->channels[channel];
    state->position = STENO_MAX(state->position, output_milliseconds(progress->position));
    state->duration = progress->duration;
    state->speech_duration = progress->speech_duration;
    if (!writer->language)
        writer->language = copy_string(writer, progress->language);
    return advance(writer, state, error);
}

steno_status output_warning(output_writer *writer, int channel, const steno_warning *warning,
                            steno_error *error)
{
    if (writer->options.format == OUTPUT_JSON)
        output_json_add_warning(&writer->json, writer->options.channels > 0 ? channel : -1, warning);
    return flush(writer, error);
}

steno_status output_event(output_writer *writer, int channel, const steno_event *event, steno_error *error)
{
    if (event->segment)
        STENO_TRY(output_segment(writer, channel, event->segment, error));
    if (event->warning)
        STENO_TRY(output_warning(writer, channel, event->warning, error));
    return output_progress(writer, channel, event->progress, error);
}

/* Speakers mostly take turns, so the channels' speech adds up. */
static steno_progress sum_channels(const output_writer *writer)
{
    steno_progress totals = {.duration = NAN, .language = writer->language};
    for (int i = 0; i < writer->channel_count; i++) {
        totals.duration = fmax(totals.duration, writer->channels[i].duration);
        totals.speech_duration += writer->channels[i].speech_duration;
    }
    if (totals.speech_duration > totals.duration)
        totals.speech_duration = totals.duration;
    return totals;
}

steno_status output_finish(output_writer *writer, const steno_error *failure, steno_error *error)
{
    const bool is_json = writer->options.format == OUTPUT_JSON;
    for (int i = 0; i < writer->channel_count; i++) {
        channel_state *channel = &writer->channels[i];
        require_memory(writer, output_cues_take(&channel->cues, &channel->records, channel->position, true));
    }
    write_ready_records(writer, true);
    if (!failure)
        write_header(writer);

    const steno_progress totals = sum_channels(writer);
    if (is_json && writer->has_header)
        output_json_append_footer(&writer->out, &writer->json, &totals, failure);
    else if (is_json)
        output_json_append_failure(&writer->out, &writer->options, failure);
    return flush(writer, error);
}

/* ---- Opening --------------------------------------------------------------------------------------- */

static void start_writer(output_writer *writer)
{
    output_options *options = &writer->options;
    options->input = copy_string(writer, options->input);
    options->model = copy_string(writer, options->model);
    options->device = copy_string(writer, options->device);
    options->max_line_width = options->max_line_width > 0 ? options->max_line_width : 42;
    options->max_line_count = options->max_line_count > 0 ? options->max_line_count : 2;
    options->max_cue_duration = options->max_cue_duration > 0 ? options->max_cue_duration : 7;

    const int count = STENO_MAX(options->channels, 1);
    writer->channels = steno_arena_alloc(&writer->arena, (size_t)count, sizeof *writer->channels);
    require_memory(writer, writer->channels != NULL);
    writer->channel_count = writer->channels ? count : 0;
    for (int i = 0; i < writer->channel_count; i++) {
        output_cues_init(&writer->channels[i].cues, options, i);
        writer->channels[i].duration = writer->channels[i].speech_duration = NAN;
    }
}

steno_status output_open(output_writer **writer, const output_options *options, steno_error *error)
{
    *writer = calloc(1, sizeof **writer);
    if (!*writer)
        return STENO_FAIL_MEMORY(error);
    (*writer)->options = *options;
    start_writer(*writer);
    if (!has_failed(*writer))
        return STENO_OK;
    output_close(*writer);
    *writer = NULL;
    return STENO_FAIL_MEMORY(error);
}

void output_close(output_writer *writer)
{
    if (!writer)
        return;
    for (int i = 0; i < writer->channel_count; i++) {
        channel_state *channel = &writer->channels[i];
        drop_records(&channel->records, channel->records.count);
        free(channel->records.items);
        output_cues_free(&channel->cues);
    }
    steno_string_free(&writer->json.text);
    steno_string_free(&writer->json.warnings);
    steno_string_free(&writer->out);
    steno_arena_free(&writer->arena);
    free(writer);
}
