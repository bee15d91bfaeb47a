#include "server/realtime/session.h"

#include "base/error.h"
#include "server/heap.h"

#include <stdlib.h>
#include <string.h>

enum { SAMPLES_PER_WRITE = 8192 };

/* The part of a drain in which a speaker may finish a turn. The rest is for the model. */
#define DRAIN_SHARE 0.5

realtime_session *session_create(const session_protocol *protocol, server_state *server)
{
    realtime_session *session = calloc(1, protocol->size);
    if (!session)
        return NULL;
    session->protocol = protocol;
    session->server = server;
    session_settings_init(&session->settings, server->config);
    session->wire = wire_create(protocol->wire, server->config->limits.message_bytes);
    if (session->wire)
        return session;
    free(session);
    return NULL;
}

void session_cancel(realtime_session *session)
{
    watcher_stop(&session->watcher);
    catalog_release(session->server->catalog, session->model);
    session->model = NULL;
    byte_queue_free(&session->audio);
}

void session_free(realtime_session *session)
{
    if (!session)
        return;
    session_cancel(session);
    turn_clear(&session->turn);
    wire_free(session->wire);
    /* A stream takes megabytes, which would otherwise stay with the process after a busy hour. */
    if (session->has_streamed)
        heap_trim();
    free(session);
}

void session_fail(realtime_session *session, const steno_error *error)
{
    steno_log(&session->server->config->logger, STENO_LOG_WARNING, "a live stream failed: %s",
              error->message);
    session->protocol->error(session, SESSION_SERVER_ERROR, error->message);
    wire_hang_up(session->wire, WIRE_FAILED);
    session_cancel(session);
}

void session_refuse(realtime_session *session, const char *code, const steno_error *error)
{
    const steno_status status = error->status;
    if (status == STENO_ERROR_ARGUMENT || status == STENO_ERROR_FORMAT || status == STENO_ERROR_UNSUPPORTED)
        session->protocol->error(session, code, error->message);
    else
        session_fail(session, error);
}

/* ---- Turns ----------------------------------------------------------------------------------------- */

static bool has_open_turn(const realtime_session *session)
{
    return session->turn.has_speech || session->turn.text.count > 0;
}

static void complete_turn(realtime_session *session, bool is_commit)
{
    if (session->turn.text.count > 0)
        metrics_add(&session->server->metrics, METRIC_UTTERANCES, 1);
    session->protocol->completed(session, is_commit);
    turn_clear(&session->turn);
}

/* The stream has nothing more to say, or there was none. */
static void conclude(realtime_session *session)
{
    const session_ending ending = session->ending;
    session_cancel(session);
    session->ending = SESSION_GOES_ON;
    session->decoded = session->received;
    if (ending != SESSION_RESTARTS)
        session->has_audio = session->expects_audio = false;
    /* The next stream would not know of the open turn, so only a commit could end it. */
    const bool keeps_turn = ending == SESSION_RESTARTS && session->settings.endpoint_ms == 0;
    if (ending == SESSION_CLEARS) {
        turn_clear(&session->turn);
        session->protocol->cleared(session);
    } else if (ending == SESSION_COMMITS || (has_open_turn(session) && !keeps_turn)) {
        complete_turn(session, ending == SESSION_COMMITS);
    }
    if (ending == SESSION_LEAVES)
        wire_hang_up(session->wire, WIRE_GOING_AWAY);
}

void session_end(realtime_session *session, session_ending ending)
{
    session->ending = ending;
    const bool is_all_dropped = ending == SESSION_CLEARS && session->settings.endpoint_ms == 0;
    steno_error error;
    if (!session->watcher.stream || is_all_dropped)
        conclude(session);
    else if (steno_stream_finish(session->watcher.stream, &error) != STENO_OK)
        session_fail(session, &error);
}

void session_configure(realtime_session *session, const session_settings *settings)
{
    session->settings = *settings;
    session->has_heard_of_options = false;
    session_end(session, SESSION_RESTARTS);
}

/* ---- The stream's events --------------------------------------------------------------------------- */

static steno_status report_delta(realtime_session *session, const char *delta, steno_error *error)
{
    const char *added = turn_add_delta(&session->turn, delta);
    if (session->turn.text.failed)
        return STENO_FAIL_MEMORY(error);
    if (*added)
        session->protocol->delta(session, added);
    return STENO_OK;
}

static steno_status report_segment(realtime_session *session, const steno_event *event, steno_error *error)
{
    steno_segment segment = *event->segment;
    segment.language = segment.language ? segment.language : event->progress->language;
    if (!turn_add_segment(&session->turn, &segment, session->settings.word_times, session->settings.logprobs))
        return STENO_FAIL_MEMORY(error);
    if (session->settings.partials)
        session->protocol->partial(session, "");
    if (session->turn.text.count >= session->protocol->longest_text)
        complete_turn(session, false);
    return STENO_OK;
}

static void report_warning(realtime_session *session, const steno_warning *warning)
{
    const bool is_of_options =
        strcmp(warning->code, "option_without_effect") == 0 || strcmp(warning->code, "hints_too_long") == 0;
    if (is_of_options && session->has_heard_of_options)
        return;
    metrics_add(&session->server->metrics, METRIC_WARNINGS, 1);
    session->protocol->warning(session, warning);
}

static steno_status report(realtime_session *session, const steno_event *event, steno_error *error)
{
    const session_protocol *protocol = session->protocol;
    session->decoded = STENO_MAX(session->decoded, event->time);
    switch (event->type) {
    case STENO_EVENT_SPEECH_START:
        if (!session->turn.has_speech && protocol->speech_started)
            protocol->speech_started(session, event->time);
        session->turn.has_speech = true;
        break;
    case STENO_EVENT_DELTA:
        return report_delta(session, event->text, error);
    case STENO_EVENT_PARTIAL:
        if (session->settings.partials)
            protocol->partial(session, event->text);
        break;
    case STENO_EVENT_SEGMENT:
        return report_segment(session, event, error);
    case STENO_EVENT_WARNING:
        report_warning(session, event->warning);
        break;
    case STENO_EVENT_ENDPOINT: /* a flush's is followed by the end */
        if (event->cause != STENO_ENDPOINT_FLUSH && has_open_turn(session))
            complete_turn(session, false);
        break;
    case STENO_EVENT_END:
        session->has_heard_of_options |= session->ending != SESSION_RESTARTS;
        conclude(session);
        break;
    default:
        break;
    }
    return STENO_OK;
}

/* ---- Audio ----------------------------------------------------------------------------------------- */

steno_status session_add_audio(realtime_session *session, const char *bytes, size_t size, steno_error *error)
{
    const size_t frame_size = pcm_frame_size(&session->settings.format);
    if (size % frame_size != 0)
        return STENO_FAIL(error, STENO_ERROR_FORMAT,
                          "audio must come in whole samples of %zu bytes, which %zu bytes are not",
                          frame_size, size);
    steno_string_append(&session->audio.bytes, bytes, size);
    session->has_audio = session->has_audio || size > 0;
    if (!session->audio.bytes.failed)
        return STENO_OK;
    byte_queue_free(&session->audio);
    return STENO_FAIL_MEMORY(error);
}

static steno_status open_stream(realtime_session *session, steno_error *error)
{
    server_state *server = session->server;
    steno_stream *stream;
    STENO_TRY(catalog_acquire(server->catalog, session->settings.model, &session->model, error));
    STENO_TRY(session_settings_open(&stream, &session->settings, server->config, session->model,
                                    session->received, error));
    session->has_streamed = true;
    return watcher_start(&session->watcher, stream, session->alarm, error);
}

static steno_status write_audio(realtime_session *session, steno_error *error)
{
    const pcm_format *format = &session->settings.format;
    if (!session->watcher.stream)
        STENO_TRY(open_stream(session, error));
    float samples[SAMPLES_PER_WRITE];
    const size_t count = STENO_MIN(byte_queue_size(&session->audio) / pcm_frame_size(format),
                                   STENO_COUNT(samples) / (size_t)format->channels);
    pcm_decode(samples, format, byte_queue_front(&session->audio), count);
    STENO_TRY(steno_stream_write(session->watcher.stream, samples, count, error));
    byte_queue_drop(&session->audio, count * pcm_frame_size(format));
    const double seconds = (double)count / format->rate;
    session->received += seconds;
    metrics_add(&session->server->metrics, METRIC_STREAM_AUDIO_SECONDS, seconds);
    return STENO_OK;
}

/* ---- Steps ----------------------------------------------------------------------------------------- */

static bool handle_message(realtime_session *session)
{
    wire_message message;
    steno_error error;
    const steno_status status = wire_peek(session->wire, &message, &error);
    if (status == STENO_AGAIN)
        return false;
    if (status == STENO_OK)
        session->protocol->handle(session, &message);
    else
        session_refuse(session, "invalid_message", &error);
    wire_drop(session->wire, &message);
    return true;
}

static bool is_between_turns(const realtime_session *session)
{
    const bool awaits_commit = session->settings.endpoint_ms == 0 && session->has_audio;
    return !has_open_turn(session) && !awaits_commit && !session->expects_audio;
}

/* In a drain, a session leaves as soon as it can without cutting anyone short. */
static session_need take_message(realtime_session *session)
{
    const bool drains = session->server->phase >= SERVER_DRAINING;
    if (drains && session->drain_start == 0)
        session->drain_start = steno_clock();
    const bool is_overdue = drains && steno_clock() - session->drain_start >=
                                          DRAIN_SHARE * session->server->config->drain_seconds;
    if (!is_overdue && handle_message(session))
        return SESSION_NEEDS_NOTHING;
    if (!is_overdue && !(drains && is_between_turns(session)))
        return SESSION_NEEDS_MESSAGE;
    session_end(session, SESSION_LEAVES);
    return SESSION_NEEDS_NOTHING;
}

/* STENO_AGAIN if there is neither an event, nor audio that the stream will take. */
static steno_status serve_stream(realtime_session *session, steno_error *error)
{
    const steno_event *event = NULL;
    const steno_status status =
        session->watcher.stream ? watcher_next(&session->watcher, &event, error) : STENO_AGAIN;
    if (status != STENO_AGAIN)
        return status == STENO_OK ? report(session, event, error) : status;
    return byte_queue_size(&session->audio) > 0 ? write_audio(session, error) : STENO_AGAIN;
}

session_need session_step(realtime_session *session)
{
    if (session->wire->is_closed)
        return SESSION_NEEDS_MESSAGE;
    steno_error error;
    const steno_status status = serve_stream(session, &error);
    if (status != STENO_OK && status != STENO_AGAIN)
        session_fail(session, &error);
    if (status != STENO_AGAIN)
        return SESSION_NEEDS_NOTHING;
    const bool waits = byte_queue_size(&session->audio) > 0 || session->ending != SESSION_GOES_ON;
    return waits ? SESSION_NEEDS_MODEL : take_message(session);
}
