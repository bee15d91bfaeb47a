#include "output/json.h"

#include "output/printable.h"

#include <jansson.h>
#include <math.h>
#include <stdlib.h>

/* Every function that makes a value gives NULL if memory ran out, and `json_pack` passes that on. */

static void append_valid(steno_string *string, const char *text)
{
    steno_string_append(string, "", 0);
    while (*text)
        output_append_character(string, output_next_character(&text));
}

static json_t *make_string(const char *text)
{
    if (!text)
        return json_null();
    steno_string valid = {0};
    append_valid(&valid, text);
    json_t *value = valid.failed ? NULL : json_stringn_nocheck(valid.items, valid.count);
    steno_string_free(&valid);
    return value;
}

static json_t *make_rounded(double number, double steps)
{
    const double rounded = round(number * steps) / steps + 0.0; /* the sum drops the sign of a zero */
    return isfinite(rounded) ? json_real(rounded) : json_null();
}

static json_t *make_time(double seconds)
{
    return make_rounded(seconds, 1e3);
}

static json_t *make_score(float score)
{
    return make_rounded(score, 1e6);
}

static json_t *with_member(json_t *object, const char *key, json_t *value)
{
    if (json_object_set_new(object, key, value) == 0)
        return object;
    json_decref(object);
    return NULL;
}

static json_t *with_item(json_t *array, json_t *value)
{
    if (json_array_append_new(array, value) == 0)
        return array;
    json_decref(array);
    return NULL;
}

/* Takes the value. JSON_EMBED in `flags` leaves out an object's braces. */
static void append_value(steno_string *out, json_t *value, size_t flags)
{
    char *dump = value ? json_dumps(value, flags | JSON_REAL_PRECISION(15)) : NULL;
    out->failed = out->failed || !dump;
    /* JSON allows more in a string than terminals and readers of lines do. */
    for (const char *at = dump; at && *at;) {
        const int32_t character = output_next_character(&at);
        if (output_is_control(character))
            steno_string_format(out, "\\u%04X", (unsigned)character);
        else
            output_append_character(out, character);
    }
    free(dump);
    json_decref(value);
}

static const char *after_spaces(const char *text, bool skip)
{
    while (skip && *text == ' ')
        text++;
    return text;
}

static json_t *make_words(const steno_segment *segment, bool is_first)
{
    json_t *words = json_array();
    for (size_t i = 0; i < segment->word_count; i++) {
        const steno_word *word = &segment->words[i];
        const char *text = after_spaces(word->text, is_first);
        is_first = is_first && !*text;
        words = with_item(words, json_pack("{so so so so}", "word", make_string(text), "start",
                                           make_time(word->start), "end", make_time(word->end), "probability",
                                           make_score(word->probability)));
    }
    return words;
}

static json_t *make_tokens(const int32_t *ids, size_t count)
{
    json_t *tokens = json_array();
    for (size_t i = 0; i < count; i++)
        tokens = with_item(tokens, json_integer(ids[i]));
    return tokens;
}

static json_t *make_alternatives(const steno_segment *segment, bool is_first)
{
    json_t *alternatives = json_array();
    for (size_t i = 0; i < segment->alternative_count; i++) {
        const steno_alternative *it = &segment->alternatives[i];
        alternatives = with_item(alternatives, json_pack("{so so so}", "text",
                                                         make_string(after_spaces(it->text, is_first)),
                                                         "tokens", make_tokens(it->tokens, it->token_count),
                                                         "logprob", make_score(it->logprob)));
    }
    return alternatives;
}

/* `channel` counts from 1; 0 is none. */
static json_t *make_segment(const steno_segment *segment, int channel, bool word_times, bool is_first)
{
    const char *text = after_spaces(segment->text, is_first);
    json_t *tokens = make_tokens(segment->tokens, segment->token_count);
    json_t *object = json_pack(
        "{so so so so so so so}", "start", make_time(segment->start), "end", make_time(segment->end), "text",
        make_string(text), "language", make_string(segment->language), "tokens", tokens, "avg_logprob",
        make_score(segment->avg_logprob), "no_speech_prob", make_score(segment->no_speech_prob));
    if (channel > 0)
        object = with_member(object, "channel", json_integer(channel));
    if (word_times || segment->word_count > 0)
        object = with_member(object, "words", make_words(segment, is_first));
    if (segment->alternative_count > 0)
        object = with_member(object, "alternatives", make_alternatives(segment, is_first));
    return object;
}

void output_json_make_record(output_record *record, const output_options *options,
                             const steno_segment *segment, bool is_first)
{
    const int channel = options->channels > 0 ? record->channel + 1 : 0;
    append_value(&record->json, make_segment(segment, channel, options->word_times, is_first), 0);
    append_valid(&record->text, after_spaces(segment->text, is_first));
}

static json_t *make_warning(const steno_warning *warning)
{
    return json_pack("{so so so so}", "code", make_string(warning->code), "message",
                     make_string(warning->message), "start", make_time(warning->start), "end",
                     make_time(warning->end));
}

void output_json_add_warning(output_json *json, int channel, const steno_warning *warning)
{
    json_t *object = make_warning(warning);
    if (channel >= 0)
        object = with_member(object, "channel", json_integer(channel + 1));
    if (json->warnings.count > 0)
        steno_string_format(&json->warnings, ", ");
    append_value(&json->warnings, object, 0);
}

void output_json_append_header(steno_string *out, const output_options *options)
{
    steno_string_format(out, "{");
    append_value(out,
                 json_pack("{so so so}", "file", make_string(options->input), "model",
                           make_string(options->model), "device", make_string(options->device)),
                 JSON_EMBED);
    steno_string_format(out, ", \"segments\": [");
}

void output_json_append_record(steno_string *out, output_json *json, const output_record *record,
                               size_t number)
{
    steno_string_format(out, "%s%s", number > 1 ? ", " : "", record->json.items);
    /* In any script, two speakers' words do not run together. */
    const bool needs_space =
        json->text.count > 0 && record->channel != json->last_channel && record->text.items[0] != ' ';
    steno_string_format(&json->text, "%s%s", needs_space ? " " : "",
                        after_spaces(record->text.items, json->text.count == 0));
    json->last_channel = record->channel;
}

static json_t *make_failure(const steno_error *failure)
{
    return json_pack("{ss so}", "code", steno_status_name(failure->status), "message",
                     make_string(failure->message));
}

void output_json_append_footer(steno_string *out, const output_json *json, const steno_progress *totals,
                               const steno_error *failure)
{
    json_t *rest =
        json_pack("{so so so so}", "language", make_string(totals->language), "duration",
                  make_time(totals->duration), "speech_duration", make_time(totals->speech_duration), "text",
                  make_string(json->text.count ? json->text.items : ""));
    if (failure)
        rest = with_member(rest, "error", make_failure(failure));
    steno_string_format(out, "], \"warnings\": [%s], ", json->warnings.count ? json->warnings.items : "");
    append_value(out, rest, JSON_EMBED);
    steno_string_format(out, "}\n");
    out->failed = out->failed || json->text.failed || json->warnings.failed;
}

void output_json_append_failure(steno_string *out, const output_options *options, const steno_error *failure)
{
    append_value(
        out, json_pack("{so so}", "file", make_string(options->input), "error", make_failure(failure)), 0);
    steno_string_format(out, "\n");
}

static json_t *make_details(const steno_event *event)
{
    static const char *const causes[] = {[STENO_ENDPOINT_PAUSE] = "pause",
                                         [STENO_ENDPOINT_LENGTH] = "length",
                                         [STENO_ENDPOINT_FLUSH] = "flush"};
    const steno_progress *progress = event->progress;
    if (event->segment)
        return make_segment(event->segment, 0, false, false);
    if (event->warning)
        return make_warning(event->warning);
    json_t *object = json_pack("{so}", "time", make_time(event->time));
    if (event->text)
        return with_member(object, "text", make_string(event->text));
    if (event->type == STENO_EVENT_ENDPOINT)
        return with_member(object, "cause", make_string(causes[event->cause]));
    if (event->type == STENO_EVENT_SPEECH_START)
        return object;
    object = with_member(object, "duration", make_time(progress->duration));
    object = with_member(object, "speech_duration", make_time(progress->speech_duration));
    return with_member(object, "language", make_string(progress->language));
}

void output_append_event(steno_string *string, const steno_event *event)
{
    steno_string_format(string, "{\"type\": \"%s\", ", steno_event_name(event->type));
    append_value(string, make_details(event), JSON_EMBED);
    steno_string_format(string, "}\n");
}
