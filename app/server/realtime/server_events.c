/* What the realtime WebSocket says. An event has the fields of both dialects, as neither minds the other's.
 */
#include "server/realtime/dialect.h"

#include "output/values.h"
#include "server/bare_text.h"

#include <math.h>
#include <string.h>

#define TRANSCRIPTION "conversation.item.input_audio_transcription."
#define BUFFER "input_audio_buffer."

json_t *event_with_fields(json_t *object, json_t *fields)
{
    if (json_object_update_new(object, fields) == 0)
        return object;
    json_decref(object);
    return NULL;
}

void event_send(dialect_session *session, const char *type, json_t *fields)
{
    json_t *id = json_sprintf("event_%llu", server_next_id(session->head.server));
    wire_send(session->head.wire,
              event_with_fields(json_pack("{ss so}", "type", type, "event_id", id), fields));
}

static const char *item_id(dialect_session *session)
{
    if (!*session->item_id)
        snprintf(session->item_id, sizeof session->item_id, "item_%llu",
                 server_next_id(session->head.server));
    return session->item_id;
}

/* An event about the open turn's text. */
static void send_text(dialect_session *session, const char *type, json_t *fields)
{
    json_t *common = json_pack("{ss si so}", "item_id", item_id(session), "content_index", 0,
                               "audio_processed", value_time(session->head.decoded));
    event_send(session, type, event_with_fields(common, fields));
}

static void send_boundary(dialect_session *session, const char *type, const char *name, double time)
{
    event_send(session, type,
               json_pack("{ss sI}", "item_id", item_id(session), name, (json_int_t)llround(time * 1000)));
}

void event_speech_started(realtime_session *head, double time)
{
    dialect_session *session = (dialect_session *)head;
    const session_settings *settings = &head->settings;
    session->has_announced_speech =
        settings->speech_events || (session->dialect != DIALECT_NEMO && settings->endpoint_ms > 0);
    if (session->has_announced_speech)
        send_boundary(session, BUFFER "speech_started", "audio_start_ms",
                      STENO_MAX(time - settings->padding_ms / 1000.0, session->turn_start));
}

void event_delta(realtime_session *head, const char *text)
{
    send_text((dialect_session *)head, TRANSCRIPTION "delta", json_pack("{ss}", "delta", text));
}

void event_partial(realtime_session *head, const char *text)
{
    send_text((dialect_session *)head, TRANSCRIPTION "partial",
              json_pack("{so}", "text", turn_with_partial(&head->turn, text)));
}

/* ---- The end of a turn ----------------------------------------------------------------------------- */

static json_t *describe_language(const char *language)
{
    if (!*language)
        return json_pack("{sn s[]}", "language", "languages");
    return json_pack("{ss s[{ss%}]}", "language", language, "languages", "code", language,
                     strcspn(language, "-"));
}

static json_t *describe_text(const realtime_session *head)
{
    if (!head->settings.strips_punctuation)
        return json_string(turn_text(&head->turn));
    steno_string bare = {0};
    bare_text_append(&bare, turn_text(&head->turn));
    json_t *text = bare.failed ? NULL : json_string(bare.items);
    steno_string_free(&bare);
    return text;
}

static json_t *list_or_empty(json_t *list)
{
    return list ? json_incref(list) : json_array();
}

static void send_transcript(dialect_session *session)
{
    const realtime_session *head = &session->head;
    const session_turn *turn = &head->turn;
    const bool has_times = turn->settled_size > 0;
    json_t *fields =
        json_pack("{so so so s{ss so}}", "transcript", describe_text(head), "start",
                  value_time(has_times ? turn->start : NAN), "end", value_time(has_times ? turn->end : NAN),
                  "usage", "type", "duration", "seconds", value_time(head->decoded - session->turn_start));
    fields = event_with_fields(fields, describe_language(turn->language));
    if (head->settings.word_times)
        fields = steno_json_with_member(fields, "words", list_or_empty(turn->words));
    if (head->settings.logprobs)
        fields = steno_json_with_member(fields, "logprobs", list_or_empty(turn->logprobs));
    send_text(session, TRANSCRIPTION "completed", fields);
}

static const char *previous_item_id(const dialect_session *session)
{
    return *session->previous_item_id ? session->previous_item_id : NULL;
}

static void send_committed(dialect_session *session)
{
    event_send(
        session, BUFFER "committed",
        json_pack("{ss ss?}", "item_id", item_id(session), "previous_item_id", previous_item_id(session)));
}

static void send_item(dialect_session *session, const char *type, const char *transcript)
{
    event_send(session, type,
               json_pack("{ss? s{ss ss ss ss ss s[{ss ss?}]}}", "previous_item_id", previous_item_id(session),
                         "item", "id", item_id(session), "object", "realtime.item", "type", "message", "role",
                         "user", "status", "completed", "content", "type", "input_audio", "transcript",
                         transcript));
}

/* NeMo-Speech.cpp's clock starts again after a commit or a clear; OpenAI's runs on. */
static void begin_turn(dialect_session *session, bool stream_has_ended)
{
    if (stream_has_ended && session->dialect == DIALECT_NEMO)
        session->head.received = session->head.decoded = 0;
    session->turn_start = session->head.decoded;
    session->has_announced_speech = false;
    *session->item_id = '\0';
}

void event_completed(realtime_session *head, bool is_commit)
{
    dialect_session *session = (dialect_session *)head;
    if (session->has_announced_speech)
        send_boundary(session, BUFFER "speech_stopped", "audio_end_ms", head->decoded);
    if (session->dialect == DIALECT_NEMO) {
        /* Its clients know of no turn until there is text, and close on `committed`. */
        if (is_commit || head->turn.text.count > 0 || *session->item_id)
            send_transcript(session);
        if (is_commit)
            send_committed(session);
    } else {
        const bool is_beta = session->dialect == DIALECT_OPENAI_BETA;
        send_committed(session);
        send_item(session, is_beta ? "conversation.item.created" : "conversation.item.added", NULL);
        send_transcript(session);
        if (!is_beta)
            send_item(session, "conversation.item.done", turn_text(&head->turn));
    }
    if (*session->item_id)
        memcpy(session->previous_item_id, session->item_id, sizeof session->item_id);
    begin_turn(session, is_commit);
}

void event_cleared(realtime_session *head)
{
    dialect_session *session = (dialect_session *)head;
    event_send(session, BUFFER "cleared", json_object());
    begin_turn(session, true);
}

/* ---- Trouble --------------------------------------------------------------------------------------- */

void event_warning(realtime_session *head, const steno_warning *warning)
{
    event_send((dialect_session *)head, "warning", json_pack("{so}", "warning", value_warning(warning)));
}

void event_error(realtime_session *head, const char *code, const char *message)
{
    dialect_session *session = (dialect_session *)head;
    const char *type = strcmp(code, SESSION_SERVER_ERROR) == 0 ? code : "invalid_request_error";
    event_send(session, "error",
               json_pack("{s{ss ss so sn ss?}}", "error", "type", type, "code", code, "message",
                         value_string(message), "param", "event_id", session->client_event_id));
}
