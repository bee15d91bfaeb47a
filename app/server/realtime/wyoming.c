/* A request is an optional `transcribe`, then audio up to `audio-stop`; it is one turn. An error ends the
 * connection, since a client that waits for a transcript skips all other events. */
#include "server/realtime/wyoming.h"

#include "base/error.h"
#include "output/values.h"
#include "server/realtime/fields.h"

#include <string.h>

/* Each chunk repeats all the text so far, so a long dictation gets none past this many bytes. */
enum { LONGEST_CHUNK = 4096 };

typedef struct wyoming_session {
    realtime_session head;
    bool has_started; /* the request's transcript */
} wyoming_session;

static void send_event(realtime_session *session, const char *type, json_t *data)
{
    wire_send(session->wire, json_pack("{ss so}", "type", type, "data", data));
}

static void await_request(realtime_session *session)
{
    session_settings_init(&session->settings, session->server->config);
    session->settings.endpoint_ms = 0;
    session->received = session->decoded = 0;
    ((wyoming_session *)session)->has_started = false;
}

/* ---- What the server says -------------------------------------------------------------------------- */

static void send_chunk(realtime_session *session, const char *delta)
{
    (void)delta;
    if (session->turn.text.count <= LONGEST_CHUNK)
        send_event(session, "transcript-chunk", json_pack("{ss}", "text", turn_text(&session->turn)));
}

static void send_transcript(realtime_session *session, bool is_commit)
{
    (void)is_commit;
    const char *language = session->turn.language;
    send_event(
        session, "transcript",
        json_pack("{ss ss*}", "text", turn_text(&session->turn), "language", *language ? language : NULL));
    send_event(session, "transcript-stop", json_object());
    await_request(session);
}

/* The protocol has no event for one. */
static void log_warning(realtime_session *session, const steno_warning *warning)
{
    steno_log(&session->server->config->logger, STENO_LOG_WARNING, "Wyoming: %s", warning->message);
}

static void send_error(realtime_session *session, const char *code, const char *message)
{
    send_event(session, "error", json_pack("{so ss}", "text", value_string(message), "code", code));
    wire_hang_up(session->wire, WIRE_FAILED);
}

static json_t *describe_model(model_catalog *catalog, size_t index)
{
    json_t *model = catalog_describe(catalog, index);
    json_t *id = json_object_get(model, "id");
    json_t *artifact = json_pack("{sO sO s{sO ss} sb sn sO}", "name", id, "description", id, "attribution",
                                 "name", json_object_get(model, "family"), "url", "", "installed", true,
                                 "version", "languages", json_object_get(model, "languages"));
    json_decref(model);
    return artifact;
}

static json_t *describe_program(server_state *server)
{
    json_t *models = json_array();
    for (size_t i = 0; i < server->config->model_count; i++)
        models = steno_json_with_item(models, describe_model(server->catalog, i));
    return json_pack("{ss ss s{ss ss} sb ss so sb sb}", "name", "steno", "description",
                     "Local speech to text", "attribution", "name", "steno", "url", "", "installed", true,
                     "version", steno_version(), "models", models, "supports_transcript_streaming", true,
                     "requires_external_vad", true);
}

/* ---- What clients say ------------------------------------------------------------------------------ */

static steno_status transcribe(realtime_session *session, const json_t *data, steno_error *error)
{
    if (session->has_audio)
        return STENO_FAIL(error, STENO_ERROR_ARGUMENT, "transcribe must come before a request's audio");
    field_reader reader = {.server = session->server, .settings = session->settings};
    session_settings *settings = &reader.settings;
    field_model(&reader, data, "name");
    field_text(&reader, data, "language", settings->language, sizeof settings->language);
    field_hotwords(&reader, data, "transcript_names");
    field_hotwords(&reader, data, "transcript_terms");
    if (reader.ignored.count > 0)
        log_warning(session, &(steno_warning){.message = reader.ignored.items});
    steno_string_free(&reader.ignored);
    *error = reader.error;
    STENO_TRY(error->status);
    STENO_TRY(session_settings_check(settings, session->server, error));
    session_configure(session, settings);
    session->expects_audio = true;
    return STENO_OK;
}

/* Both `audio-start` and each chunk name it. */
static steno_status read_format(realtime_session *session, const json_t *data, steno_error *error)
{
    pcm_format *known = &session->settings.format, format = *known;
    field_reader reader = {0};
    field_integer(&reader, data, "rate", &format.rate, PCM_LOWEST_RATE, PCM_HIGHEST_RATE);
    field_integer(&reader, data, "width", &format.width, 2, 4);
    field_integer(&reader, data, "channels", &format.channels, 1, STENO_MAX_CHANNELS);
    if (session->has_audio &&
        (format.rate != known->rate || format.width != known->width || format.channels != known->channels))
        field_refuse(&reader, "the audio's format", "cannot change within a request");
    *error = reader.error;
    STENO_TRY(error->status);
    *known = format;
    return STENO_OK;
}

static void start_transcript(wyoming_session *session)
{
    if (!session->has_started)
        send_event(&session->head, "transcript-start", json_object());
    session->has_started = session->head.expects_audio = true;
}

static steno_status add_audio(realtime_session *session, const wire_message *message, steno_error *error)
{
    const double limit = session->server->config->limits.audio_seconds;
    STENO_TRY(read_format(session, json_object_get(message->event, "data"), error));
    if (session->received > limit)
        return STENO_FAIL(error, STENO_ERROR_ARGUMENT, "a request may have at most %g seconds of audio",
                          limit);
    start_transcript((wyoming_session *)session);
    return session_add_audio(session, message->payload, message->payload_size, error);
}

/* Events that a service does not know are to be skipped. */
static steno_status handle_event(realtime_session *session, const wire_message *message, steno_error *error)
{
    const char *type = json_string_value(json_object_get(message->event, "type"));
    const json_t *data = json_object_get(message->event, "data");
    if (!type)
        return STENO_FAIL(error, STENO_ERROR_FORMAT, "an event must have a type");
    if (strcmp(type, "audio-chunk") == 0 || strcmp(type, "audio-start") == 0)
        return add_audio(session, message, error);
    if (strcmp(type, "transcribe") == 0)
        return transcribe(session, data, error);
    if (strcmp(type, "audio-stop") == 0) {
        start_transcript((wyoming_session *)session);
        session_end(session, SESSION_COMMITS);
    } else if (strcmp(type, "describe") == 0) {
        send_event(session, "info", json_pack("{s[o]}", "asr", describe_program(session->server)));
    } else if (strcmp(type, "ping") == 0) {
        send_event(session, "pong",
                   json_pack("{ss?}", "text", json_string_value(json_object_get(data, "text"))));
    }
    return STENO_OK;
}

static void handle(realtime_session *session, const wire_message *message)
{
    steno_error error;
    if (handle_event(session, message, &error) != STENO_OK)
        session_refuse(session, "invalid_value", &error);
}

realtime_session *wyoming_open(server_state *server)
{
    static const session_protocol protocol = {
        .size = sizeof(wyoming_session),
        .wire = &wyoming_wire,
        .longest_text = SIZE_MAX,
        .handle = handle,
        .delta = send_chunk,
        .completed = send_transcript,
        .warning = log_warning,
        .error = send_error,
    };
    realtime_session *session = session_create(&protocol, server);
    if (session)
        await_request(session);
    return session;
}
