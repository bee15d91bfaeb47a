#include "server/upload.h"

#include "base/error.h"
#include "engine/tools.h"
#include "output/values.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* ---- Results --------------------------------------------------------------------------------------- */

void upload_append_text(steno_string *text, const upload_job *job)
{
    steno_string_append(text, "", 0);
    for (size_t i = 0; i < job->segments.count; i++) {
        const upload_segment *segment = &job->segments.items[i];
        /* In any script, two speakers' words do not run together. */
        const bool needs_space = i > 0 && segment[-1].channel != segment->channel && *segment->text != ' ';
        steno_string_format(text, "%s%s", needs_space ? " " : "",
                            segment->text + (i == 0 ? strspn(segment->text, " ") : 0));
    }
}

json_t *upload_text(const upload_job *job)
{
    steno_string text = {0};
    upload_append_text(&text, job);
    json_t *value = text.failed ? NULL : value_string(text.items);
    steno_string_free(&text);
    return value;
}

/* Such as "english"; "" if it is unknown. */
static const char *language_name(const upload_job *job)
{
    const char *name = steno_tool_language_name(job->progress.language);
    return name ? name : "";
}

json_t *upload_report(const upload_job *job, json_t *text)
{
    return json_pack("{ss ss so so}", "task", job->stream.translate ? "translate" : "transcribe", "language",
                     language_name(job), "duration", value_time(job->progress.duration), "text", text);
}

json_t *upload_score(float score)
{
    return value_score(isfinite(score) ? score : 0);
}

json_t *upload_segment_values(const upload_job *job)
{
    json_t *values = json_array();
    for (size_t i = 0; i < job->segments.count; i++)
        values = steno_json_with_item(values, json_incref(job->segments.items[i].value));
    return values;
}

json_t *upload_words(const steno_segment *segment, const char *score_key, bool keeps_spaces)
{
    json_t *words = json_array();
    for (size_t i = 0; i < segment->word_count; i++) {
        const steno_word *word = &segment->words[i];
        const char *text = word->text + (keeps_spaces ? 0 : strspn(word->text, " "));
        words = steno_json_with_item(words, json_pack("{so so so so}", "word", value_string(text), "start",
                                                      value_time(word->start), "end", value_time(word->end),
                                                      score_key, value_score(word->probability)));
    }
    return words;
}

json_t *upload_take_words(upload_job *job)
{
    json_t *words = json_array();
    for (size_t i = 0; i < job->segments.count; i++) {
        json_t *value = job->segments.items[i].value, *own = json_object_get(value, "words");
        for (size_t at = 0; at < json_array_size(own); at++)
            words = steno_json_with_item(words, json_incref(json_array_get(own, at)));
        json_object_del(value, "words");
    }
    return words;
}

void upload_reply_document(upload_job *job, output_format format)
{
    request_reply_text(job->request, 200, format == OUTPUT_VTT ? "text/vtt" : UPLOAD_TEXT_TYPE,
                       &job->documents[format]);
}

/* ---- Events ---------------------------------------------------------------------------------------- */

static bool keep_segment(upload_job *job, int channel, const steno_segment *segment)
{
    const char *text = steno_arena_copy(&job->arena, segment->text, strlen(segment->text));
    json_t *value =
        text && STENO_ARRAY_RESERVE(&job->segments, 1) ? job->manner->describe(job, channel, segment) : NULL;
    if (!value)
        return false;
    upload_segment *place = job->segments.items + job->segments.count++;
    for (; job->media.split_channels && place > job->segments.items && place[-1].start > segment->start;
         place--)
        *place = place[-1];
    *place = (upload_segment){segment->start, channel, text, value};
    return true;
}

/* A failure shows at the end: the list is then NULL, and a writer repeats its own. */
void upload_warn(upload_job *job, int channel, const steno_warning *warning)
{
    metrics_add(&request_server(job->request)->metrics, METRIC_WARNINGS, 1);
    job->warnings = steno_json_with_item(job->warnings, value_warning(warning));
    if (job->writers[OUTPUT_JSON])
        output_warning(job->writers[OUTPUT_JSON], channel, warning, NULL);
}

static void on_damage(void *job, const steno_warning *warning)
{
    upload_warn(job, -1, warning);
}

static bool is_abandoned(void *user)
{
    const upload_job *job = user;
    return request_is_abandoned(job->request);
}

static steno_status refuse_length(upload_job *job, steno_error *error)
{
    const double limit = request_server(job->request)->config->limits.audio_seconds;
    job->is_too_long = true;
    return STENO_FAIL(error, STENO_ERROR_ARGUMENT,
                      "the audio%s is longer than this server's limit of %g seconds",
                      job->longest < limit ? " of all channels together" : "", limit);
}

/* The first language stays, as the library's does for one channel. */
static bool keep_progress(upload_job *job, const steno_progress *progress)
{
    steno_progress *kept = &job->progress;
    kept->duration = fmax(kept->duration, progress->duration);
    if (kept->language || !progress->language)
        return true;
    kept->language = steno_arena_copy(&job->arena, progress->language, strlen(progress->language));
    if (!kept->language || !progress->language_probabilities)
        return kept->language != NULL;
    const size_t size = (size_t)steno_model_get_info(job->model)->language_count * sizeof(float);
    kept->language_probabilities = steno_arena_copy(&job->arena, progress->language_probabilities, size);
    return kept->language_probabilities != NULL;
}

static steno_status on_event(void *user, int channel, const steno_event *event, double position,
                             steno_error *error)
{
    (void)position;
    upload_job *job = user;
    if (event->progress->duration > job->longest)
        return refuse_length(job, error); /* the file's header understated it */
    if (event->warning)
        upload_warn(job, channel, event->warning);
    if (!keep_progress(job, event->progress) ||
        (event->segment && !keep_segment(job, channel, event->segment)))
        return STENO_FAIL_MEMORY(error);
    const steno_event for_writers = {
        .type = event->type, .segment = event->segment, .progress = event->progress};
    for (output_format format = 0; format < OUTPUT_FORMAT_COUNT; format++)
        if (job->writers[format])
            STENO_TRY(output_event(job->writers[format], channel, &for_writers, error));
    return STENO_OK;
}

/* ---- Beginning ------------------------------------------------------------------------------------- */

static steno_status open_reader(upload_job *job, const media_options *options, steno_error *error)
{
    const upload_form *form = request_form(job->request);
    media_close(job->reader);
    rewind(form->file);
    const steno_status status = media_open_file(&job->reader, form->file, FORM_FILE, options, error);
    if (status == STENO_ERROR_FORMAT && !form->has_file_name && form->file_size < FILENAME_MAX)
        return STENO_FAIL(error, status,
                          "'" FORM_FILE "' is a text field, not a recording; with curl, write -F " FORM_FILE
                          "=@PATH");
    return status;
}

/* A file may state no length, or too much. Skipping to the limit tells without a model, and mostly without
 * decoding. */
static steno_status open_within_limit(upload_job *job, steno_error *error)
{
    media_options options = job->media;
    options.warn = on_damage;
    options.is_cancelled = is_abandoned;
    options.user = job;
    STENO_TRY(open_reader(job, &options, error));
    const media_info *info = media_get_info(job->reader);
    job->longest = request_server(job->request)->config->limits.audio_seconds /
                   (job->joins_channels ? 1 : info->channels);
    if (info->duration <= job->longest)
        return STENO_OK;
    media_options beyond = options;
    beyond.offset += job->longest;
    beyond.warn = NULL;
    media_block block;
    if (open_reader(job, &beyond, NULL) == STENO_OK && media_read(job->reader, &block, NULL) == STENO_OK &&
        block.count > 0)
        return refuse_length(job, error);
    return open_reader(job, &options, error);
}

static steno_status open_writers(upload_job *job, const char *model_name, steno_error *error)
{
    output_options options = request_server(job->request)->config->output;
    options.model = model_name;
    options.device = steno_model_get_info(job->model)->device;
    options.channels = job->media.split_channels ? media_get_info(job->reader)->channels : 0;
    for (options.format = 0; options.format < OUTPUT_FORMAT_COUNT; options.format++)
        if ((job->formats >> options.format & 1) && output_format_is_subtitles(options.format))
            job->stream.word_times = true;
    options.word_times = job->stream.word_times;
    for (options.format = 0; options.format < OUTPUT_FORMAT_COUNT; options.format++) {
        options.string = &job->documents[options.format];
        if (job->formats >> options.format & 1)
            STENO_TRY(output_open(&job->writers[options.format], &options, error));
    }
    return STENO_OK;
}

static steno_status read_options(upload_job *job, steno_error *error)
{
    const server_config *config = request_server(job->request)->config;
    job->stream = config->stream;
    for (size_t i = 0; i < config->stream.hotword_count; i++)
        if (!STENO_ARRAY_PUSH(&job->hotwords, config->stream.hotwords[i]))
            return STENO_FAIL_MEMORY(error);
    STENO_TRY(job->manner->read(job, request_form(job->request), error));
    job->stream.hotwords = job->hotwords.items;
    job->stream.hotword_count = job->hotwords.count;
    /* There it is the time between a live stream's redraws, and would only bring a warning. */
    if (steno_model_get_info(job->model)->chunk_count == 0)
        job->stream.chunk_ms = 0;
    return form_check(request_form(job->request), error);
}

static steno_status begin(upload_job *job, size_t model_index, steno_error *error)
{
    server_state *server = request_server(job->request);
    STENO_TRY(catalog_acquire(server->catalog, model_index, &job->model, error));
    STENO_TRY(read_options(job, error));
    STENO_TRY(open_within_limit(job, error));
    STENO_TRY(open_writers(job, server->config->models[model_index].name, error));
    const recording_request request = {
        .reader = job->reader,
        .name = FORM_FILE,
        .model = job->model,
        .options = &job->stream,
        .joins_channels = job->joins_channels,
        .on_event = on_event,
        .is_cancelled = is_abandoned,
        .user = job,
    };
    return recording_open(&job->recording, &request, error);
}

/* ---- Running and ending ---------------------------------------------------------------------------- */

/* Before the reply, so that a client that is slow to read it keeps no stream and no decoder. */
static void end_work(upload_job *job)
{
    recording_close(job->recording);
    media_close(job->reader);
    job->recording = NULL;
    job->reader = NULL;
}

static steno_status explain_cancelling(upload_job *job, steno_error *error)
{
    job->was_left = request_server(job->request)->phase != SERVER_STOPPING;
    return STENO_FAIL(error, STENO_ERROR_CANCELLED, "%s",
                      job->was_left ? "the caller closed its connection" : "this server is shutting down");
}

steno_status upload_step(upload_job *job, steno_error *error)
{
    const steno_status status = recording_step(job->recording, error);
    if (status == STENO_AGAIN)
        return status;
    end_work(job);
    if (status == STENO_ERROR_CANCELLED)
        return explain_cancelling(job, error);
    STENO_TRY(status);
    metrics_add(&request_server(job->request)->metrics, METRIC_UPLOAD_AUDIO_SECONDS, job->progress.duration);
    for (output_format format = 0; format < OUTPUT_FORMAT_COUNT; format++)
        if (job->writers[format])
            STENO_TRY(output_finish(job->writers[format], NULL, error));
    return job->warnings ? STENO_OK : STENO_FAIL_MEMORY(error);
}

static void release(void *context)
{
    upload_job *job = context;
    server_state *server = request_server(job->request);
    if (job->was_left || job->recording) /* a streamed reply that could not be sent is not stepped again */
        metrics_add(&server->metrics, METRIC_CANCELLED, 1);
    end_work(job);
    if (job->manner->release)
        job->manner->release(job);
    catalog_release(server->catalog, job->model);
    for (output_format format = 0; format < OUTPUT_FORMAT_COUNT; format++) {
        output_close(job->writers[format]);
        steno_string_free(&job->documents[format]);
    }
    for (size_t i = 0; i < job->segments.count; i++)
        json_decref(job->segments.items[i].value);
    free(job->segments.items);
    free((void *)job->hotwords.items);
    json_decref(job->warnings);
    steno_arena_free(&job->arena);
    free(job);
}

/* Plain text and subtitles have no other place to say that something may be missing. */
static void add_warning_codes(const upload_job *job)
{
    steno_string codes = {0};
    for (size_t i = 0; i < json_array_size(job->warnings); i++) {
        const char *code = json_string_value(json_object_get(json_array_get(job->warnings, i), "code"));
        if (!codes.items || !strstr(codes.items, code))
            steno_string_format(&codes, "%s%s", codes.count ? ", " : "", code);
    }
    if (codes.count > 0)
        request_add_header(job->request, "X-Steno-Warnings", codes.items);
    steno_string_free(&codes);
}

static void run_and_reply(upload_job *job, size_t model_index)
{
    server_request *request = job->request;
    steno_error error;
    steno_status status = begin(job, model_index, &error);
    if (status == STENO_OK && job->is_streamed) {
        request_add_header(request, "Cache-Control", "no-cache");
        request_add_header(request, "X-Accel-Buffering", "no"); /* or nginx holds the events back */
        request_reply_stream(request, "text/event-stream", job->manner->produce);
        return;
    }
    if (status == STENO_ERROR_CANCELLED)
        explain_cancelling(job, &error);
    else if (status == STENO_OK)
        while ((status = upload_step(job, &error)) == STENO_AGAIN)
            continue;
    if (status == STENO_OK) {
        add_warning_codes(job);
        job->manner->reply(job);
    } else if (job->is_too_long) {
        request_refuse(request, 413, "audio_too_long", "%s", error.message);
    } else if (job->was_left) {
        request_refuse(request, REQUEST_CALLER_LEFT, "cancelled", "%s", error.message);
    } else {
        request_fail(request, &error);
    }
}

void upload_answer(server_request *request, const upload_manner *manner)
{
    steno_error error;
    const char *name = NULL;
    size_t model_index;
    form_text(request_form(request), "model", &name);
    if (catalog_find(request_server(request)->catalog, name, &model_index, &error) != STENO_OK &&
        !manner->ignores_unknown_models) {
        request_refuse(request, 404, "model_not_found", "%s", error.message);
        return;
    }
    upload_job *job = calloc(1, manner->size);
    if (!job) {
        (void)STENO_FAIL_MEMORY(&error);
        request_fail(request, &error);
        return;
    }
    *job = (upload_job){.request = request, .manner = manner, .warnings = json_array()};
    request_keep(request, job, release);
    run_and_reply(job, model_index);
}
