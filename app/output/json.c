#include "output/json.h"

#include "output/values.h"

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
        words = steno_json_with_item(words, json_pack("{so so so so}", "word", value_string(text), "start",
                                                      value_time(word->start), "end", value_time(word->end),
                                                      "probability", value_score(word->probability)));
    }
    return words;
}

static json_t *make_alternatives(const steno_segment *segment, bool is_first)
{
    json_t *alternatives = json_array();
    for (size_t i = 0; i < segment->alternative_count; i++) {
        const steno_alternative *it = &segment->alternatives[i];
        alternatives = steno_json_with_item(
            alternatives,
            json_pack("{so so so}", "text", value_string(after_spaces(it->text, is_first)), "tokens",
                      value_tokens(it->tokens, it->token_count), "logprob", value_score(it->logprob)));
    }
    return alternatives;
}

/* `channel` counts from 1; 0 is none. */
static json_t *make_segment(const steno_segment *segment, int channel, bool word_times, bool is_first)
{
    const char *text = after_spaces(segment->text, is_first);
    json_t *tokens = value_tokens(segment->tokens, segment->token_count);
    json_t *object =
        json_pack("{so so so so so so so}", "start", value_time(segment->start), "end",
                  value_time(segment->end), "text", value_string(text), "language",
                  value_string(segment->language), "tokens", tokens, "avg_logprob",
                  value_score(segment->avg_logprob), "no_speech_prob", value_score(segment->no_speech_prob));
    if (channel > 0)
        object = steno_json_with_member(object, "channel", json_integer(channel));
    if (word_times || segment->word_count > 0)
        object = steno_json_with_member(object, "words", make_words(segment, is_first));
    if (segment->alternative_count > 0)
        object = steno_json_with_member(object, "alternatives", make_alternatives(segment, is_first));
    return object;
}

void output_json_make_record(output_record *record, const output_options *options,
                             const steno_segment *segment, bool is_first)
{
    const int channel = options->channels > 0 ? record->channel + 1 : 0;
    value_append(&record->json, make_segment(segment, channel, options->word_times, is_first), 0);
    output_append_valid(&record->text, after_spaces(segment->text, is_first));
}

void output_json_add_warning(output_json *json, int channel, const steno_warning *warning)
{
    json_t *object = value_warning(warning);
    if (channel >= 0)
        object = steno_json_with_member(object, "channel", json_integer(channel + 1));
    if (json->warnings.count > 0)
        steno_string_format(&json->warnings, ", ");
    value_append(&json->warnings, object, 0);
}

void output_json_append_header(steno_string *out, const output_options *options)
{
    steno_string_format(out, "{");
    value_append(out,
                 json_pack("{so so so}", "file", value_string(options->input), "model",
                           value_string(options->model), "device", value_string(options->device)),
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
                     value_string(failure->message));
}

void output_json_append_footer(steno_string *out, const output_json *json, const steno_progress *totals,
                               const steno_error *failure)
{
    json_t *rest =
        json_pack("{so so so so}", "language", value_string(totals->language), "duration",
                  value_time(totals->duration), "speech_duration", value_time(totals->speech_duration),
                  "text", value_string(json->text.count ? json->text.items : ""));
    if (failure)
        rest = steno_json_with_member(rest, "error", make_failure(failure));
    steno_string_format(out, "], \"warnings\": [%s], ", json->warnings.count ? json->warnings.items : "");
    value_append(out, rest, JSON_EMBED);
    steno_string_format(out, "}\n");
    out->failed = out->failed || json->text.failed || json->warnings.failed;
}

void output_json_append_failure(steno_string *out, const output_options *options, const steno_error *failure)
{
    value_append(
        out, json_pack("{so so}", "file", value_string(options->input), "error", make_failure(failure)), 0);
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
        return value_warning(event->warning);
    json_t *object = json_pack("{so}", "time", value_time(event->time));
    if (event->text)
        return steno_json_with_member(object, "text", value_string(event->text));
    if (event->type == STENO_EVENT_ENDPOINT)
        return steno_json_with_member(object, "cause", value_string(causes[event->cause]));
    if (event->type == STENO_EVENT_SPEECH_START)
        return object;
    object = steno_json_with_member(object, "duration", value_time(progress->duration));
    object = steno_json_with_member(object, "speech_duration", value_time(progress->speech_duration));
    return steno_json_with_member(object, "language", value_string(progress->language));
}

void output_append_event(steno_string *string, const steno_event *event)
{
    steno_string_format(string, "{\"type\": \"%s\", ", steno_event_name(event->type));
    value_append(string, make_details(event), JSON_EMBED);
    steno_string_format(string, "}\n");
}
