/* The HTTP routes of NeMo-Speech.cpp's server, where they differ from steno's. */
#include "server/answers.h"

#include "base/error.h"
#include "base/json.h"
#include "output/values.h"
#include "server/bare_text.h"
#include "server/nemo_transcript.h"
#include "server/upload.h"

#include <string.h>

enum { REPLY_JSON, REPLY_VERBOSE_JSON, REPLY_TEXT, REPLY_SRT, REPLY_VTT };

typedef struct nemo_job {
    upload_job job;
    int format;
    bool is_punctuated;
    nemo_transcript transcript;
} nemo_job;

/* ---- Transcription --------------------------------------------------------------------------------- */

static bool add_phrases(upload_job *job, const json_t *phrases)
{
    for (size_t i = 0; i < json_array_size(phrases); i++) {
        const char *phrase = json_string_value(json_array_get(phrases, i));
        const char *copy = phrase ? steno_arena_copy(&job->arena, phrase, strlen(phrase)) : NULL;
        if (!copy || !STENO_ARRAY_PUSH(&job->hotwords, copy))
            return false;
    }
    return json_is_array(phrases);
}

/* A context's `boost` has no counterpart, but that a phrase with none above zero is not favoured. */
static steno_status read_contexts(upload_job *job, const char *text, steno_error *error)
{
    json_t *contexts;
    steno_json_fault fault;
    if (steno_json_parse(&contexts, text, strlen(text), 0, &fault) == STENO_ERROR_MEMORY)
        return STENO_FAIL_MEMORY(error);
    bool is_valid = json_is_array(contexts);
    for (size_t i = 0; is_valid && i < json_array_size(contexts); i++) {
        const json_t *context = json_array_get(contexts, i), *boost = json_object_get(context, "boost");
        if (!boost || json_number_value(boost) > 0)
            is_valid = add_phrases(job, json_object_get(context, "phrases"));
    }
    json_decref(contexts);
    if (is_valid)
        return STENO_OK;
    return STENO_FAIL(error, STENO_ERROR_ARGUMENT,
                      "speech_contexts must be JSON such as [{\"phrases\": [\"a name\"]}]");
}

/* The peer detects the language if it does not know the one that was given. */
static void read_language(upload_job *job, upload_form *form)
{
    steno_stream_options trial = job->stream;
    steno_stream *stream;
    if (!form_text(form, "language", &trial.language))
        return;
    const bool is_known = steno_stream_open(&stream, job->model, &trial, NULL) == STENO_OK;
    if (is_known)
        steno_stream_close(stream);
    job->stream.language = is_known ? trial.language : NULL;
}

static steno_status read_fields(upload_job *job, upload_form *form, steno_error *error)
{
    static const char *const formats[] = {"json", "verbose_json", "text", "srt", "vtt", NULL};
    nemo_job *nemo = (nemo_job *)job;
    nemo->is_punctuated = true;
    form_choice(form, "response_format", formats, &nemo->format);
    form_boolean(form, "automatic_punctuation", &nemo->is_punctuated);
    form_boolean(form, "verbatim", &(bool){true}); /* steno's text always is */
    form_list(form, "prompt", &job->hotwords);
    read_language(job, form);
    job->stream.word_times = nemo->format != REPLY_JSON && nemo->format != REPLY_TEXT;
    nemo_transcript_adapt(&job->stream, steno_model_get_info(job->model));
    nemo_transcript_init(&nemo->transcript, steno_model_get_info(job->model));
    const char *contexts = NULL;
    if (form_text(form, "speech_contexts", &contexts))
        STENO_TRY(read_contexts(job, contexts, error));
    STENO_TRY(form_refuse_wish(form, "diarization", error));
    return form_refuse_wish(form, "profanity_filter", error);
}

static json_t *describe(upload_job *job, int channel, const steno_segment *segment)
{
    (void)channel;
    const steno_event event = {.segment = segment, .progress = &job->progress};
    return nemo_transcript_add(&((nemo_job *)job)->transcript, &event, NULL) == STENO_OK ? json_null() : NULL;
}

static json_t *describe_text(const nemo_job *nemo)
{
    json_t *punctuated = upload_text(&nemo->job);
    if (!punctuated || nemo->is_punctuated)
        return punctuated;
    steno_string text = {0};
    bare_text_append(&text, json_string_value(punctuated));
    json_t *bare = text.failed ? NULL : value_string(text.items);
    steno_string_free(&text);
    json_decref(punctuated);
    return bare;
}

static json_t *report(const nemo_job *nemo)
{
    const nemo_transcript *transcript = &nemo->transcript;
    json_t *words = json_array();
    for (size_t i = 0; i < transcript->words.count; i++) {
        const nemo_word *word = &transcript->words.items[i];
        words = steno_json_with_item(words, json_pack("{so so so so}", "word",
                                                      value_string(word->text + (*word->text == ' ')),
                                                      "start", value_time((double)word->start / 1000), "end",
                                                      value_time((double)word->end / 1000), "confidence",
                                                      value_score(word->confidence)));
    }
    return json_pack("{ss ss so so so}", "task", "transcribe", "language",
                     transcript->languages.count > 0 ? transcript->languages.items[0] : "", "duration",
                     value_time(transcript->duration), "text", describe_text(nemo), "words", words);
}

static void reply(upload_job *job)
{
    static const output_format documents[] = {
        [REPLY_TEXT] = OUTPUT_TEXT, [REPLY_SRT] = OUTPUT_SRT, [REPLY_VTT] = OUTPUT_VTT};
    nemo_job *nemo = (nemo_job *)job;
    nemo->transcript.duration = job->progress.duration;
    if (nemo->format == REPLY_JSON) {
        request_reply_json(job->request, 200, json_pack("{so}", "text", describe_text(nemo)));
    } else if (nemo->format == REPLY_VERBOSE_JSON) {
        request_reply_json(job->request, 200, report(nemo));
    } else {
        const output_format format = documents[nemo->format];
        nemo_transcript_append(&job->documents[format], &nemo->transcript, format, NULL,
                               !nemo->is_punctuated);
        upload_reply_document(job, format);
    }
}

static void release(upload_job *job)
{
    nemo_transcript_free(&((nemo_job *)job)->transcript);
}

void nemo_speech_transcribe(server_request *request)
{
    static const upload_manner manner = {
        .size = sizeof(nemo_job),
        .ignores_unknown_models = true,
        .read = read_fields,
        .describe = describe,
        .reply = reply,
        .release = release,
    };
    upload_answer(request, &manner);
}

/* ---- The rest -------------------------------------------------------------------------------------- */

void nemo_speech_refuse_feature(server_request *request)
{
    request_refuse(request, 501, "unsupported", "%s needs a kind of model that steno does not run",
                   request_path(request));
}

static json_t *device_of(server_state *server, size_t index)
{
    json_t *description = catalog_describe(server->catalog, index);
    json_t *device = json_incref(json_object_get(description, "device"));
    json_decref(description);
    return device;
}

void nemo_speech_ready(server_request *request)
{
    server_state *server = request_server(request);
    const bool is_ready = server->phase == SERVER_SERVING;
    request_reply_json(
        request, is_ready ? 200 : 503,
        json_pack("{sb so s[s]}", "ready", is_ready, "device", device_of(server, 0), "capabilities", "asr"));
}

void nemo_speech_models(server_request *request)
{
    server_state *server = request_server(request);
    json_t *models = json_array();
    for (size_t i = 0; i < server->config->model_count; i++)
        models =
            steno_json_with_item(models, json_pack("{ss ss ss ss so}", "id", server->config->models[i].name,
                                                   "object", "model", "owned_by", "local", "capability",
                                                   "transcription", "device", device_of(server, i)));
    request_reply_json(request, 200, json_pack("{ss so}", "object", "list", "data", models));
}
