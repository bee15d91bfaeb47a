/* The route of whisper.cpp's whisper-server. */
#include "server/answers.h"

#include "base/error.h"
#include "engine/tools.h"
#include "output/values.h"
#include "output/whisper_cpp.h"
#include "server/upload.h"

#include <math.h>
#include <string.h>

typedef enum reply_format { REPLY_JSON, REPLY_TEXT, REPLY_SRT, REPLY_VTT, REPLY_VERBOSE_JSON } reply_format;

enum { TIMED_SEGMENT_LENGTH = 60 };

typedef struct inference_job {
    upload_job job;
    whisper_params params;
    reply_format format;
    whisper_cpp_layout layout;
} inference_job;

/* ---- Fields ---------------------------------------------------------------------------------------- */

/* An unknown one is JSON. */
static reply_format read_format(upload_form *form)
{
    static const char *const names[] = {"json", "text", "srt", "vtt", "verbose_json"};
    const char *name = "";
    form_text(form, "response_format", &name);
    for (size_t i = 0; i < STENO_COUNT(names); i++)
        if (strcmp(name, names[i]) == 0)
            return (reply_format)i;
    return REPLY_JSON;
}

static void read_params(whisper_params *params, upload_form *form)
{
    form_integer(form, "offset_t", &params->offset_t);
    form_integer(form, "duration", &params->duration);
    form_integer(form, "offset_n", &params->offset_n);
    form_integer(form, "max_context", &params->max_context);
    form_integer(form, "audio_ctx", &params->audio_ctx);
    form_number(form, "vad_max_speech_duration_s", &params->vad_max_speech_duration_s);
    form_boolean(form, "split_on_word", &params->split_on_word);
    form_boolean(form, "detect_language", &params->detect_language);
    form_boolean(form, "diarize", &params->diarize);
    form_boolean(form, "no_timestamps", &params->no_timestamps);
    form_boolean(form, "no_language_probabilities", &params->no_language_probabilities);
}

static void read_decoding(steno_stream_options *stream, upload_form *form)
{
    form_text(form, "language", &stream->language);
    form_boolean(form, "translate", &stream->translate);
    form_text(form, "prompt", &stream->prompt);
    form_boolean(form, "carry_initial_prompt", &stream->carry_prompt);
    if (form_integer(form, "beam_size", &stream->beam_size))
        stream->beam_size = STENO_MAX(stream->beam_size, 1);
    if (form_integer(form, "best_of", &stream->best_of))
        stream->best_of = STENO_MAX(stream->best_of, 1);
    form_number(form, "temperature", &stream->temperature);
    form_number(form, "temperature_inc", &stream->temperature_step);
    form_number(form, "logprob_thold", &stream->logprob_threshold);
    form_number(form, "no_speech_thold", &stream->no_speech_threshold);
    form_integer(form, "max_len", &stream->max_segment_length);
    form_boolean(form, "suppress_non_speech", &stream->suppress_non_speech);
    form_boolean(form, "suppress_nst", &stream->suppress_non_speech);
    form_boolean(form, "vad", &stream->vad);
    form_number(form, "vad_threshold", &stream->vad_threshold);
    form_integer(form, "vad_min_speech_duration_ms", &stream->vad_min_speech_ms);
    form_integer(form, "vad_min_silence_duration_ms", &stream->vad_min_silence_ms);
    form_integer(form, "vad_speech_pad_ms", &stream->vad_pad_ms);
}

/* In whisper-server, token times bring a limit on a segment's length with them. */
static void read_token_times(inference_job *inference, upload_form *form)
{
    steno_stream_options *stream = &inference->job.stream;
    const whisper_params *params = &inference->params;
    stream->word_times = !params->no_timestamps && (inference->format == REPLY_VERBOSE_JSON ||
                                                    stream->max_segment_length > 0 || params->split_on_word);
    form_boolean(form, "token_timestamps", &stream->word_times);
    if (stream->word_times && stream->max_segment_length == 0)
        stream->max_segment_length = TIMED_SEGMENT_LENGTH;
}

static steno_status read_fields(upload_job *job, upload_form *form, steno_error *error)
{
    inference_job *inference = (inference_job *)job;
    whisper_params *params = &inference->params;
    *params = request_server(job->request)->config->whisper;
    inference->format = read_format(form);
    read_params(params, form);
    read_decoding(&job->stream, form);
    read_token_times(inference, form);
    STENO_TRY(form_refuse_wish(form, "tinydiarize", error));

    job->stream.always_detect_language =
        inference->format == REPLY_VERBOSE_JSON && !params->no_language_probabilities;
    whisper_params_apply_to_media(params, &job->media);
    job->joins_channels = params->diarize;
    inference->layout = (whisper_cpp_layout){.speakers = params->diarize, .cue_offset = params->offset_n};
    const char *without_effect = whisper_params_apply(params, steno_model_get_info(job->model), &job->stream);
    if (without_effect)
        upload_warn(job, -1, &(steno_warning){"option_without_effect", without_effect, NAN, NAN});
    return STENO_OK;
}

/* ---- Segments -------------------------------------------------------------------------------------- */

/* Its "words" are tokens, joined to whole characters. */
static json_t *describe_tokens(const steno_segment *segment, bool is_timed, bool has_dtw)
{
    json_t *words = json_array();
    for (size_t i = 0; segment->token_details && i < segment->token_count;) {
        const steno_token token = whisper_cpp_take_token(segment, &i);
        json_t *word = json_pack("{so}", "word", value_string(token.text));
        if (is_timed) {
            word = steno_json_with_member(word, "start", value_time(token.start));
            word = steno_json_with_member(word, "end", value_time(token.end));
            word =
                steno_json_with_member(word, "t_dtw", json_integer(has_dtw ? llround(token.end * 100) : -1));
        }
        words = steno_json_with_item(
            words, steno_json_with_member(word, "probability", value_score(token.probability)));
    }
    return words;
}

static json_t *describe_verbosely(const inference_job *inference, const steno_segment *segment)
{
    const upload_job *job = &inference->job;
    const bool is_timed = !inference->params.no_timestamps;
    char speaker[16];
    return json_pack("{sI so so* so* ss* so so so so so}", "id", (json_int_t)job->segments.count, "text",
                     value_string(segment->text), "start", is_timed ? value_time(segment->start) : NULL,
                     "end", is_timed ? value_time(segment->end) : NULL, "speaker",
                     inference->layout.speakers ? whisper_cpp_speaker(speaker, segment) : NULL, "tokens",
                     value_tokens(segment->tokens, segment->token_count), "words",
                     describe_tokens(segment, is_timed && job->stream.word_times, inference->params.dtw),
                     "temperature", value_score(job->stream.temperature), "avg_logprob",
                     upload_score(segment->avg_logprob), "no_speech_prob",
                     upload_score(segment->no_speech_prob));
}

static whisper_cpp_format subtitles_of(reply_format format)
{
    return format == REPLY_SRT ? WHISPER_CPP_SRT : WHISPER_CPP_VTT;
}

/* The reply's text grows in the job's first document. */
static json_t *describe(upload_job *job, int channel, const steno_segment *segment)
{
    (void)channel;
    inference_job *inference = (inference_job *)job;
    steno_string *text = &job->documents[0];
    if (inference->format == REPLY_SRT || inference->format == REPLY_VTT) {
        whisper_cpp_append_segment(text, subtitles_of(inference->format), &inference->layout, segment,
                                   job->segments.count);
        return json_null();
    }
    char speaker[16];
    if (inference->layout.speakers)
        steno_string_format(text, "(speaker %s)", whisper_cpp_speaker(speaker, segment));
    output_append_printable(text, segment->text);
    steno_string_format(text, "\n");
    return inference->format == REPLY_VERBOSE_JSON ? describe_verbosely(inference, segment) : json_null();
}

/* ---- Replies --------------------------------------------------------------------------------------- */

static json_t *with_detection(json_t *object, const upload_job *job)
{
    const steno_model_info *info = steno_model_get_info(job->model);
    json_t *likely = json_object();
    const float *probabilities = job->progress.language_probabilities;
    int best = 0;
    for (int i = 0; i < info->language_count; i++) {
        best = probabilities[i] > probabilities[best] ? i : best;
        if (probabilities[i] > 0.001F)
            likely = steno_json_with_member(likely, info->languages[i], value_score(probabilities[i]));
    }
    object = steno_json_with_member(object, "detected_language",
                                    value_string(steno_tool_language_name(info->languages[best])));
    object =
        steno_json_with_member(object, "detected_language_probability", value_score(probabilities[best]));
    return steno_json_with_member(object, "language_probabilities", likely);
}

static json_t *report(const inference_job *inference, json_t *text)
{
    const upload_job *job = &inference->job;
    json_t *object = steno_json_with_member(upload_report(job, text), "segments", upload_segment_values(job));
    if (!job->progress.language_probabilities || inference->params.no_language_probabilities)
        return object;
    return with_detection(object, job);
}

static void reply(upload_job *job)
{
    const inference_job *inference = (inference_job *)job;
    steno_string *text = &job->documents[0];
    steno_string_append(text, "", 0);
    if (inference->format == REPLY_SRT || inference->format == REPLY_VTT) {
        steno_string whole = {.failed = text->failed};
        whisper_cpp_append_header(&whole, subtitles_of(inference->format), &inference->layout);
        steno_string_append(&whole, text->items, text->count);
        request_reply_text(job->request, 200,
                           inference->format == REPLY_SRT ? "application/x-subrip" : "text/vtt", &whole);
    } else if (inference->format == REPLY_TEXT) {
        request_reply_text(job->request, 200, UPLOAD_TEXT_TYPE, text);
    } else {
        json_t *value = text->failed ? NULL : value_string(text->items);
        request_reply_json(job->request, 200,
                           inference->format == REPLY_JSON ? json_pack("{so}", "text", value)
                                                           : report(inference, value));
    }
}

void whisper_cpp_infer(server_request *request)
{
    static const upload_manner manner = {
        .size = sizeof(inference_job),
        .ignores_unknown_models = true,
        .read = read_fields,
        .describe = describe,
        .reply = reply,
    };
    upload_answer(request, &manner);
}
