/* One client's audio and text, whatever its protocol, and without a socket.
 *
 * Messages take effect one at a time, in order: the next is not looked at until the model has taken the last
 * one's audio, or has given all the text that a commit asked for. A session holds a model and a stream only
 * from its first audio to the next commit. */
#ifndef STENO_APP_SERVER_REALTIME_SESSION_H
#define STENO_APP_SERVER_REALTIME_SESSION_H

#include "server/realtime/session_settings.h"
#include "server/realtime/turn.h"
#include "server/realtime/watcher.h"
#include "server/realtime/wire.h"

typedef struct realtime_session realtime_session;

/* What is to follow once the stream has given all its text. */
typedef enum session_ending {
    SESSION_GOES_ON,
    SESSION_COMMITS,
    SESSION_CLEARS,   /* the open turn is dropped; those that ended before it are not */
    SESSION_RESTARTS, /* with other settings */
    SESSION_LEAVES,
} session_ending;

/* All but `handle` tell the client something. Those that say so may be NULL. */
typedef struct session_protocol {
    size_t size; /* of a struct that starts with a `realtime_session` */
    const wire_format *wire;
    size_t longest_text; /* in bytes: a turn that has reached it ends with its segment */
    void (*handle)(realtime_session *session, const wire_message *message);
    void (*speech_started)(realtime_session *session, double time); /* or NULL */
    void (*delta)(realtime_session *session, const char *text);
    void (*partial)(realtime_session *session, const char *text); /* NULL if the settings never ask */
    void (*completed)(realtime_session *session, bool is_commit);
    void (*cleared)(realtime_session *session); /* NULL if it never clears */
    void (*warning)(realtime_session *session, const steno_warning *warning);
    void (*error)(realtime_session *session, const char *code, const char *message);
} session_protocol;

/* The code of an error that is not the client's. */
#define SESSION_SERVER_ERROR "server_error"

struct realtime_session {
    const session_protocol *protocol;
    server_state *server;
    realtime_wire *wire;
    watcher_alarm alarm; /* to be set before the first step */

    session_settings settings;
    bool has_heard_of_options; /* the warnings that each stream with these settings starts with */

    steno_model *model;
    stream_watcher watcher;
    bool has_streamed;
    byte_queue audio; /* that the stream has not taken yet */
    session_ending ending;
    bool has_audio;     /* since the last commit or clear */
    bool expects_audio; /* a request has begun without any */
    double drain_start; /* on `steno_clock`; 0 until then */

    double received, decoded; /* seconds of audio; a protocol may put both back between two streams */
    session_turn turn;
};

/* NULL if memory ran out. */
realtime_session *session_create(const session_protocol *protocol, server_state *server);
void session_free(realtime_session *session);

typedef enum session_need {
    SESSION_NEEDS_NOTHING, /* step again */
    SESSION_NEEDS_MODEL,   /* the alarm will ring */
    SESSION_NEEDS_MESSAGE, /* the alarm may ring too */
} session_need;

/* Reports one event of the stream, gives it some audio, or handles one message of the wire. */
session_need session_step(realtime_session *session);
/* Drops its work, and lets go of the model. */
void session_cancel(realtime_session *session);
/* Tells the log and the client, and hangs up. */
void session_fail(realtime_session *session, const steno_error *error);

/* ---- For a protocol's `handle` --------------------------------------------------------------------- */

/* Tells the client under `code`, unless the fault is the server's: then the session fails. */
void session_refuse(realtime_session *session, const char *code, const steno_error *error);
/* They must have been checked. Audio that came before keeps the old ones. */
void session_configure(realtime_session *session, const session_settings *settings);
steno_status session_add_audio(realtime_session *session, const char *bytes, size_t size, steno_error *error);
void session_end(realtime_session *session, session_ending ending);

#endif
