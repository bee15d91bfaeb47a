/* OpenAI's routes for a file: their fields, their replies, and server-sent events. */
#include "server/answers.h"

#include "base/error.h"
#include "output/values.h"
#include "server/upload.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Proxies close a silent connection, as this server itself does. */
#define LONGEST_SILENCE_SECONDS 10.0

typedef enum reply_format {
    REPLY_JSON,
    REPLY_TEXT,
    REPLY_VERBOSE_JSON,
    REPLY_DIARIZED_JSON,
    REPLY_DOCUMENT, /* and all that follow: one of `steno transcribe`'s */
} reply_format;

static const char *const format_names[] = {
    "json", "text", "verbose_json", "diarized_json", "srt", "vtt", "tsv", "lrc", NULL};

enum { GRAIN_SEGMENT = 1 << 0, GRAIN_WORD = 1 << 1 };

typedef struct openai_job {
    upload_job job;
    int format;
    output_format document; /* of a REPLY_DOCUMENT */
    unsigned grains, included, documents;
    steno_string *events; /* while a streamed job takes a step */
} openai_job;

/* ---- Fields ---------------------------------------------------------------------------------------- */

static steno_status read_languages(upload_job *job, upload_form *form, steno_error *error)
{
    form_texts codes = {0};
    steno_string list = {0};
    form_list(form, "languages", &codes);
    for (size_t i = 0; i < codes.count; i++)
        steno_string_format(&list, "%s%s", i ? "," : "", codes.items[i]);
    const bool has_list = codes.count > 0;
    if (has_list)
        job->stream.language = list.failed ? NULL : steno_arena_copy(&job->arena, list.items, list.count);
    free((void *)codes.items);
    steno_string_free(&list);
    if (has_list && !job->stream.language)
        return STENO_FAIL_MEMORY(error);
    form_text(form, "language", &job->stream.language);
    return STENO_OK;
}

static void read_wishes(openai_job *openai, upload_form *form)
{
    static const char *const grains[] = {"segment", "word", NULL}, *const inclusions[] = {"logprobs", NULL};
    const char *documents[OUTPUT_FORMAT_COUNT + 1] = {0};
    for (output_format format = 0; format < OUTPUT_FORMAT_COUNT; format++)
        documents[format] = output_format_name(format);
    form_choice(form, "response_format", format_names, &openai->format);
    form_choices(form, "timestamp_granularities", grains, &openai->grains);
    form_choices(form, "include", inclusions, &openai->included);
    form_choices(form, "documents", documents, &openai->documents);
    form_boolean(form, "stream", &openai->job.is_streamed);

    if (openai->format >= REPLY_DOCUMENT &&
        output_format_find(format_names[openai->format], &openai->document))
        openai->documents |= 1U << openai->document;
    if (!openai->grains || openai->format != REPLY_VERBOSE_JSON)
        openai->grains = GRAIN_SEGMENT;
    openai->job.formats = openai->documents;
    openai->job.stream.word_times = openai->grains & GRAIN_WORD;
}

static steno_status read_transcription(upload_job *job, upload_form *form, steno_error *error)
{
    openai_job *openai = (openai_job *)job;
    read_wishes(openai, form);
    form_text(form, "prompt", &job->stream.prompt);
    form_list(form, "keywords", &job->hotwords);
    form_number(form, "temperature", &job->stream.temperature);
    form_number(form, "chunking_strategy[threshold]", &job->stream.vad_threshold);
    form_integer(form, "chunking_strategy[prefix_padding_ms]", &job->stream.vad_pad_ms);
    form_integer(form, "chunking_strategy[silence_duration_ms]", &job->stream.vad_min_silence_ms);
    form_integer(form, "beam_size", &job->stream.beam_size);
    form_boolean(form, "vad", &job->stream.vad);
    form_boolean(form, "split_channels", &job->media.split_channels);
    if (openai->format == REPLY_DIARIZED_JSON && !job->media.split_channels)
        return STENO_FAIL(
            error, STENO_ERROR_UNSUPPORTED,
            "steno does not tell voices apart; diarized_json needs a speaker on each channel, and "
            "split_channels=true");
    return read_languages(job, form, error);
}

static steno_status read_translation(upload_job *job, upload_form *form, steno_error *error)
{
    job->stream.translate = true;
    return read_transcription(job, form, error);
}

/* ---- Segments -------------------------------------------------------------------------------------- */

static json_t *describe_tokens(const steno_segment *segment)
{
    json_t *tokens = json_array();
    for (size_t i = 0; segment->token_details && i < segment->token_count; i++) {
        const steno_token *token = &segment->token_details[i];
        json_t *bytes = json_array();
        for (const char *at = token->text; *at; at++)
            bytes = steno_json_with_item(bytes, json_integer((unsigned char)*at));
        tokens = steno_json_with_item(
            tokens, json_pack("{so so so}", "token", value_string(token->text), "bytes", bytes, "logprob",
                              value_score(logf(fmaxf(token->probability, 1e-30F)))));
    }
    return tokens;
}

static json_t *describe_verbosely(const openai_job *openai, int channel, const steno_segment *segment)
{
    const upload_job *job = &openai->job;
    json_t *value =
        json_pack("{sI sI so so so so so so so so}", "id", (json_int_t)job->segments.count, "seek",
                  (json_int_t)llround(segment->start * 100), "start", value_time(segment->start), "end",
                  value_time(segment->end), "text", value_string(segment->text), "tokens",
                  value_tokens(segment->tokens, segment->token_count), "temperature",
                  upload_score(segment->temperature), "avg_logprob", upload_score(segment->avg_logprob),
                  "compression_ratio", upload_score(segment->compression_ratio), "no_speech_prob",
                  upload_score(segment->no_speech_prob));
    if (job->media.split_channels)
        value = steno_json_with_member(value, "channel", json_integer(channel + 1));
    if (openai->grains & GRAIN_WORD)
        value =
            steno_json_with_member(value, "words", upload_words(segment, "probability", job->is_streamed));
    return value;
}

static json_t *describe_speaker(const upload_job *job, int channel, const steno_segment *segment)
{
    const char letters[] = {(char)('A' + channel / 26 - 1), (char)('A' + channel % 26), '\0'};
    return json_pack("{ss so so so so ss}", "type", "transcript.text.segment", "id",
                     json_sprintf("seg_%zu", job->segments.count), "start", value_time(segment->start), "end",
                     value_time(segment->end), "text",
                     value_string(segment->text + strspn(segment->text, " ")), "speaker",
                     letters + (channel < 26));
}

static void append_event(steno_string *events, json_t *event)
{
    steno_string_format(events, "data: ");
    value_append(events, event, JSON_COMPACT);
    steno_string_format(events, "\n\n");
}

static void announce_segment(const openai_job *openai, const steno_segment *segment, json_t *value)
{
    const char *text = segment->text + (openai->job.segments.count == 0 ? strspn(segment->text, " ") : 0);
    json_t *event = json_pack("{ss so}", "type", "transcript.text.delta", "delta", value_string(text));
    if (openai->included)
        event = steno_json_with_member(event, "logprobs", describe_tokens(segment));
    if (openai->format == REPLY_VERBOSE_JSON)
        event = steno_json_with_member(event, "segment", json_incref(value));
    if (openai->format == REPLY_DIARIZED_JSON)
        event = steno_json_with_member(event, "segment_id", json_incref(json_object_get(value, "id")));
    append_event(openai->events, event);
    if (openai->format == REPLY_DIARIZED_JSON)
        append_event(openai->events, json_incref(value));
}

/* The other formats keep only a segment's tokens, if those were asked for. */
static json_t *describe(upload_job *job, int channel, const steno_segment *segment)
{
    const openai_job *openai = (openai_job *)job;
    json_t *value = openai->format == REPLY_VERBOSE_JSON    ? describe_verbosely(openai, channel, segment)
                    : openai->format == REPLY_DIARIZED_JSON ? describe_speaker(job, channel, segment)
                    : openai->included                      ? describe_tokens(segment)
                                                            : json_null();
    if (job->is_streamed)
        announce_segment(openai, segment, value);
    return value;
}

/* ---- Replies --------------------------------------------------------------------------------------- */

/* What steno adds to any of the objects. */
static json_t *with_additions(json_t *object, const openai_job *openai)
{
    const upload_job *job = &openai->job;
    if (json_array_size(job->warnings) > 0)
        object = steno_json_with_member(object, "warnings", json_incref(job->warnings));
    if (!openai->documents)
        return object;
    json_t *documents = json_object();
    for (output_format format = 0; format < OUTPUT_FORMAT_COUNT; format++)
        if (openai->documents >> format & 1)
            documents = steno_json_with_member(
                documents, output_format_name(format),
                value_string(job->documents[format].count ? job->documents[format].items : ""));
    return steno_json_with_member(object, "documents", documents);
}

static json_t *with_usage(json_t *object, const upload_job *job)
{
    return steno_json_with_member(
        object, "usage",
        json_pack("{ss sI}", "type", "duration", "seconds", (json_int_t)ceil(job->progress.duration)));
}

static json_t *summarise(const openai_job *openai)
{
    const upload_job *job = &openai->job;
    json_t *object = json_pack("{so}", "text", upload_text(job));
    if (job->progress.language)
        object =
            steno_json_with_member(object, "languages", json_pack("[{ss}]", "code", job->progress.language));
    if (!openai->included || openai->format == REPLY_VERBOSE_JSON || openai->format == REPLY_DIARIZED_JSON)
        return object;
    json_t *tokens = json_array();
    for (size_t i = 0; i < job->segments.count; i++) {
        if (json_array_extend(tokens, job->segments.items[i].value) != 0) {
            json_decref(tokens);
            tokens = NULL;
        }
    }
    return steno_json_with_member(object, "logprobs", tokens);
}

static json_t *report(openai_job *openai)
{
    upload_job *job = &openai->job;
    json_t *object = upload_report(job, upload_text(job));
    if (openai->grains & GRAIN_WORD)
        object = steno_json_with_member(object, "words", upload_take_words(job));
    if (openai->grains & GRAIN_SEGMENT)
        object = steno_json_with_member(object, "segments", upload_segment_values(job));
    return object;
}

static void reply(upload_job *job)
{
    openai_job *openai = (openai_job *)job;
    if (openai->format >= REPLY_DOCUMENT) {
        upload_reply_document(job, openai->document);
    } else if (openai->format == REPLY_TEXT) {
        steno_string text = {0};
        upload_append_text(&text, job);
        steno_string_format(&text, "\n");
        request_reply_text(job->request, 200, UPLOAD_TEXT_TYPE, &text);
    } else {
        json_t *object = openai->format == REPLY_JSON ? summarise(openai) : report(openai);
        request_reply_json(job->request, 200, with_additions(with_usage(object, job), openai));
    }
}

static json_t *describe_end(openai_job *openai, steno_status status, const steno_error *error)
{
    upload_job *job = &openai->job;
    if (status != STENO_OK)
        return request_describe_error(request_note_failure(job->request, error),
                                      job->is_too_long ? "audio_too_long" : steno_status_name(status),
                                      error->message);
    json_t *event = steno_json_with_member(summarise(openai), "type", json_string("transcript.text.done"));
    return with_additions(steno_json_with_member(event, "duration", value_time(job->progress.duration)),
                          openai);
}

static bool produce_events(void *context, steno_string *events)
{
    openai_job *openai = context;
    const double idle_limit = request_server(openai->job.request)->config->limits.idle_seconds;
    const double deadline = steno_clock() + fmin(idle_limit / 3, LONGEST_SILENCE_SECONDS);
    steno_error error;
    steno_status status;
    openai->events = events;
    do
        status = upload_step(&openai->job, &error);
    while (status == STENO_AGAIN && events->count == 0 && steno_clock() < deadline);
    if (status == STENO_AGAIN) {
        if (events->count == 0)
            steno_string_format(events, ": working\n\n");
        return true;
    }
    append_event(events, describe_end(openai, status, &error));
    steno_string_format(events, "data: [DONE]\n\n");
    return false;
}

void openai_transcribe(server_request *request)
{
    static const upload_manner manner = {
        .size = sizeof(openai_job),
        .read = read_transcription,
        .describe = describe,
        .reply = reply,
        .produce = produce_events,
    };
    upload_answer(request, &manner);
}

void openai_translate(server_request *request)
{
    static const upload_manner manner = {
        .size = sizeof(openai_job),
        .read = read_translation,
        .describe = describe,
        .reply = reply,
        .produce = produce_events,
    };
    upload_answer(request, &manner);
}
