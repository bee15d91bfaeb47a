/* The realtime WebSocket's protocol, in its dialects. They share their events' names, and differ in how
 * settings are spelled, in the rate that is taken for granted, and in the order of a turn's events. */
#ifndef STENO_APP_SERVER_REALTIME_DIALECT_H
#define STENO_APP_SERVER_REALTIME_DIALECT_H

#include "server/realtime/fields.h"
#include "server/realtime/session.h"

typedef enum realtime_dialect {
    DIALECT_NEMO,
    DIALECT_OPENAI,
    DIALECT_OPENAI_BETA,
} realtime_dialect;

typedef struct dialect_session {
    realtime_session head;
    realtime_dialect dialect;
    bool is_settled; /* else the dialect is a guess, and the client's first update or audio may correct it */
    unsigned long long id;
    const char *client_event_id; /* of the message that is being handled, or NULL */
    char item_id[32];            /* of the open turn; empty until an event needs it */
    char previous_item_id[32];
    bool has_announced_speech; /* of the open turn */
    double turn_start;         /* where the last turn ended */
} dialect_session;

/* A session that has queued its greeting, an event of that type; NULL if memory ran out. */
realtime_session *dialect_open(server_state *server, realtime_dialect guess, size_t model,
                               const char *greeting);

/* ---- Settings. Each `describe` gives a new object, or NULL for want of memory. ---------------------- */

void nemo_init_settings(session_settings *settings, const server_config *config);
void nemo_read_settings(field_reader *reader, const json_t *fields);
json_t *nemo_describe_settings(const session_settings *settings, const server_config *config);

void openai_init_settings(session_settings *settings, const server_config *config);
/* In the current spelling, or the beta's. */
void openai_read_settings(field_reader *reader, const json_t *fields);
json_t *openai_describe_settings(const session_settings *settings, const server_config *config, bool is_beta);

/* ---- The server's events --------------------------------------------------------------------------- */

/* Both take their objects, which are NULL if memory ran out. */
json_t *event_with_fields(json_t *object, json_t *fields);
void event_send(dialect_session *session, const char *type, json_t *fields);

/* The members of its `session_protocol`. */
void event_speech_started(realtime_session *head, double time);
void event_delta(realtime_session *head, const char *text);
void event_partial(realtime_session *head, const char *text);
void event_completed(realtime_session *head, bool is_commit);
void event_cleared(realtime_session *head);
void event_warning(realtime_session *head, const steno_warning *warning);
void event_error(realtime_session *head, const char *code, const char *message);

#endif
