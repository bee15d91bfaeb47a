/* What the realtime WebSocket's clients say, and how that tells their dialect. */
#include "server/realtime/dialect.h"

#include "base/error.h"

#include <math.h>
#include <nettle/base64.h>
#include <stdlib.h>
#include <string.h>

/* So that a final text with its words' times stays under the megabyte at which common clients refuse a
 * message. It is about 35 minutes of English. */
enum { LONGEST_TEXT = 32 << 10 };

/* ---- Dialects -------------------------------------------------------------------------------------- */

static void init_settings(session_settings *settings, realtime_dialect dialect, const server_config *config,
                          size_t model)
{
    (dialect == DIALECT_NEMO ? nemo_init_settings : openai_init_settings)(settings, config);
    settings->model = model;
}

static bool has_any(const json_t *fields, const char *const *names)
{
    while (*names && !json_object_get(fields, *names))
        names++;
    return *names;
}

/* `known` where the update could be of any. */
static realtime_dialect dialect_of_update(const char *type, const json_t *fields, realtime_dialect known)
{
    static const char *const beta[] = {"input_audio_transcription", "turn_detection", NULL};
    static const char *const nemo[] = {"sample_rate",           "language", "endpointing",
                                       "endpointing_ms",        "prompt",   "speech_contexts",
                                       "automatic_punctuation", NULL};
    const char *format = json_string_value(json_object_get(fields, "input_audio_format"));
    if (strcmp(type, "transcription_session.update") == 0)
        return DIALECT_OPENAI_BETA;
    if (json_object_get(fields, "audio"))
        return DIALECT_OPENAI;
    if (has_any(fields, beta) || (format && strcmp(format, "pcm16") != 0))
        return known == DIALECT_OPENAI ? known : DIALECT_OPENAI_BETA;
    if (has_any(fields, nemo) || strcmp(type, "config") == 0)
        return DIALECT_NEMO;
    return json_object_get(fields, "type") ? DIALECT_OPENAI : known;
}

/* With the fields that all dialects have. */
static json_t *describe(const dialect_session *session, const session_settings *settings)
{
    const server_config *config = session->head.server->config;
    json_t *fields =
        session->dialect == DIALECT_NEMO
            ? nemo_describe_settings(settings, config)
            : openai_describe_settings(settings, config, session->dialect == DIALECT_OPENAI_BETA);
    json_t *all = json_pack("{so ss ss* si sb sb sb}", "id", json_sprintf("sess_%llu", session->id), "model",
                            config->models[settings->model].name, "input_audio_format",
                            settings->format.encoding == PCM_LINEAR ? "pcm16" : NULL, "sample_rate",
                            settings->format.rate, "word_timestamps", settings->word_times, "partials",
                            settings->partials, "speech_events", settings->speech_events);
    return event_with_fields(all, fields);
}

static void send_settings(dialect_session *session, const char *type)
{
    event_send(session, type, json_pack("{so}", "session", describe(session, &session->head.settings)));
}

/* ---- Updates --------------------------------------------------------------------------------------- */

/* In NeMo-Speech.cpp's dialect a language that the model does not know means detection. */
static steno_status check_settings(field_reader *reader, realtime_dialect dialect, steno_error *error)
{
    session_settings *settings = &reader->settings;
    const steno_status status = session_settings_check(settings, reader->server, error);
    if (dialect != DIALECT_NEMO || (status != STENO_ERROR_ARGUMENT && status != STENO_ERROR_UNSUPPORTED))
        return status;
    snprintf(settings->language, sizeof settings->language, "auto");
    field_ignore(reader, "the language will be detected:", error->message);
    return session_settings_check(settings, reader->server, error);
}

static steno_status read_settings(field_reader *reader, const dialect_session *session,
                                  realtime_dialect dialect, const json_t *fields, steno_error *error)
{
    const bool is_other = (dialect == DIALECT_NEMO) != (session->dialect == DIALECT_NEMO);
    if (is_other && session->is_settled)
        return STENO_FAIL(error, STENO_ERROR_ARGUMENT,
                          "this session has begun in %s dialect, and must keep to it",
                          session->dialect == DIALECT_NEMO ? "NeMo-Speech.cpp's" : "OpenAI's");
    if (dialect == DIALECT_NEMO && session->head.has_audio)
        return STENO_FAIL(error, STENO_ERROR_ARGUMENT,
                          "session configuration cannot change after audio starts; commit or clear first");
    session_settings *settings = &reader->settings;
    if (is_other)
        init_settings(settings, dialect, reader->server->config, settings->model);
    (dialect == DIALECT_NEMO ? nemo_read_settings : openai_read_settings)(reader, fields);
    field_flag(reader, fields, "word_timestamps", &settings->word_times);
    field_flag(reader, fields, "partials", &settings->partials);
    field_flag(reader, fields, "speech_events", &settings->speech_events);
    *error = reader->error;
    return error->status == STENO_OK ? check_settings(reader, dialect, error) : error->status;
}

/* Settings that are only repeated must not interrupt an utterance. */
static void apply_settings(dialect_session *session, const session_settings *settings)
{
    json_t *before = describe(session, &session->head.settings), *after = describe(session, settings);
    if (!session->head.has_audio || !json_equal(before, after))
        session_configure(&session->head, settings);
    json_decref(before);
    json_decref(after);
}

static steno_status update(dialect_session *session, json_t *event, steno_error *error)
{
    char type[40];
    snprintf(type, sizeof type, "%s", json_string_value(json_object_get(event, "type")));
    /* Without "session" the event's own fields are the settings, and its type is not one of them. */
    json_object_del(event, "type");
    const json_t *nested = json_object_get(event, "session");
    const json_t *fields = json_is_object(nested) ? nested : event;
    const realtime_dialect dialect = dialect_of_update(type, fields, session->dialect);
    field_reader reader = {.server = session->head.server, .settings = session->head.settings};
    const steno_status status = read_settings(&reader, session, dialect, fields, error);
    if (status == STENO_OK) {
        session->dialect = dialect;
        session->is_settled = true;
        apply_settings(session, &reader.settings);
        send_settings(session, *type == 't' ? "transcription_session.updated" : "session.updated");
        if (reader.ignored.count > 0)
            event_warning(&session->head,
                          &(steno_warning){"option_without_effect", reader.ignored.items, NAN, NAN});
    }
    steno_string_free(&reader.ignored);
    return status;
}

/* ---- The audio buffer ------------------------------------------------------------------------------ */

static steno_status add_audio(dialect_session *session, const char *bytes, size_t size, steno_error *error)
{
    STENO_TRY(session_add_audio(&session->head, bytes, size, error));
    session->is_settled = session->is_settled || size > 0;
    return STENO_OK;
}

/* Only NeMo-Speech.cpp's clients send these. */
static steno_status add_binary(dialect_session *session, const wire_message *message, steno_error *error)
{
    session_settings *settings = &session->head.settings;
    if (!session->is_settled && session->dialect != DIALECT_NEMO) {
        session->dialect = DIALECT_NEMO;
        init_settings(settings, DIALECT_NEMO, session->head.server->config, settings->model);
    }
    return add_audio(session, message->payload, message->payload_size, error);
}

/* White space is skipped, and the padding may be missing. */
static steno_status append(dialect_session *session, json_t *event, steno_error *error)
{
    const json_t *audio = json_object_get(event, "audio");
    if (!audio && session->dialect == DIALECT_NEMO)
        return STENO_OK;
    if (!json_is_string(audio))
        return STENO_FAIL(error, STENO_ERROR_FORMAT, "audio must be a string of base64");
    size_t size = BASE64_DECODE_LENGTH(json_string_length(audio));
    char *bytes = malloc(size + 1);
    if (!bytes)
        return STENO_FAIL_MEMORY(error);
    struct base64_decode_ctx decoder;
    base64_decode_init(&decoder);
    const steno_status status = base64_decode_update(&decoder, &size, (uint8_t *)bytes,
                                                     json_string_length(audio), json_string_value(audio))
                                    ? add_audio(session, bytes, size, error)
                                    : STENO_FAIL(error, STENO_ERROR_FORMAT, "audio is not valid base64");
    free(bytes);
    return status;
}

static steno_status commit(dialect_session *session, json_t *event, steno_error *error)
{
    (void)event;
    if (session->dialect != DIALECT_NEMO && !session->head.has_audio)
        return STENO_FAIL(error, STENO_ERROR_ARGUMENT, "there is no audio to commit");
    session_end(&session->head, SESSION_COMMITS);
    return STENO_OK;
}

static steno_status clear(dialect_session *session, json_t *event, steno_error *error)
{
    (void)event, (void)error;
    session_end(&session->head, SESSION_CLEARS);
    return STENO_OK;
}

static steno_status cancel(dialect_session *session, json_t *event, steno_error *error)
{
    if (session->dialect != DIALECT_NEMO)
        return STENO_FAIL(error, STENO_ERROR_ARGUMENT, "a transcription session has no response to cancel");
    return clear(session, event, error);
}

/* ---- The protocol ---------------------------------------------------------------------------------- */

static const struct {
    const char *type;
    steno_status (*handle)(dialect_session *session, json_t *event, steno_error *error);
    const char *refusal; /* its code */
} handlers[] = {
    {"input_audio_buffer.append", append, "invalid_audio"},
    {"input_audio_buffer.commit", commit, "input_audio_buffer_commit_empty"},
    {"input_audio_buffer.clear", clear, ""},
    {"response.cancel", cancel, "response_cancel_not_active"},
    {"session.update", update, "invalid_value"},
    {"transcription_session.update", update, "invalid_value"},
    {"config", update, "invalid_value"},
};

static steno_status handle_event(dialect_session *session, json_t *event, const char **code,
                                 steno_error *error)
{
    const char *type = json_string_value(json_object_get(event, "type"));
    for (size_t i = 0; type && i < STENO_COUNT(handlers); i++)
        if (strcmp(type, handlers[i].type) == 0) {
            *code = handlers[i].refusal;
            return handlers[i].handle(session, event, error);
        }
    *code = "unknown_event";
    return STENO_FAIL(error, STENO_ERROR_ARGUMENT, "unsupported realtime event type: %.100s",
                      type ? type : "");
}

static void handle(realtime_session *head, const wire_message *message)
{
    dialect_session *session = (dialect_session *)head;
    const char *code = "invalid_audio";
    steno_error error;
    session->client_event_id = json_string_value(json_object_get(message->event, "event_id"));
    const steno_status status = message->event ? handle_event(session, message->event, &code, &error)
                                               : add_binary(session, message, &error);
    if (status != STENO_OK)
        session_refuse(head, code, &error);
    session->client_event_id = NULL;
}

realtime_session *dialect_open(server_state *server, realtime_dialect guess, size_t model,
                               const char *greeting)
{
    static const session_protocol protocol = {
        .size = sizeof(dialect_session),
        .wire = &websocket_wire,
        .longest_text = LONGEST_TEXT,
        .handle = handle,
        .speech_started = event_speech_started,
        .delta = event_delta,
        .partial = event_partial,
        .completed = event_completed,
        .cleared = event_cleared,
        .warning = event_warning,
        .error = event_error,
    };
    dialect_session *session = (dialect_session *)session_create(&protocol, server);
    if (!session)
        return NULL;
    session->dialect = guess;
    session->id = server_next_id(server);
    init_settings(&session->head.settings, guess, server->config, model);
    send_settings(session, greeting);
    return &session->head;
}
