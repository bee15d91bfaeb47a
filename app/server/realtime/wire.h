/* Messages to bytes and back, without a socket: bytes are given to `wire_receive`, and taken from `outbox`.
 */
#ifndef STENO_APP_SERVER_REALTIME_WIRE_H
#define STENO_APP_SERVER_REALTIME_WIRE_H

#include "server/realtime/byte_queue.h"
#include "steno.h"

#include <jansson.h>

typedef struct wire_message {
    json_t *event;       /* an object, or NULL for a binary message */
    const char *payload; /* in the inbox */
    size_t payload_size;
    size_t size; /* that it takes up there */
} wire_message;

typedef enum wire_farewell {
    WIRE_GOING_AWAY, /* the server is stopping */
    WIRE_IDLE,
    WIRE_TOO_BIG,
    WIRE_FAILED,
} wire_farewell;

typedef struct realtime_wire realtime_wire;

/* Those but `peek` and `send` may be NULL. */
typedef struct wire_format {
    size_t size; /* of a struct that starts with a `realtime_wire` */
    bool (*open)(realtime_wire *wire);
    void (*close)(realtime_wire *wire);
    /* NULL: the bytes go to the inbox as they are. */
    void (*receive)(realtime_wire *wire, const char *bytes, size_t size);
    /* The inbox's first message; STENO_AGAIN if it is not all there. A bad one still has its size. */
    steno_status (*peek)(realtime_wire *wire, wire_message *message, steno_error *error);
    bool (*send)(realtime_wire *wire, json_t *event);
    void (*ping)(realtime_wire *wire);
    void (*hang_up)(realtime_wire *wire, wire_farewell farewell);
} wire_format;

struct realtime_wire {
    const wire_format *format;
    uint64_t largest_message;
    byte_queue inbox, outbox;
    bool is_closed;     /* what the outbox holds is the last */
    bool peer_has_left; /* and has said so, or its socket is gone */
};

extern const wire_format websocket_wire, wyoming_wire;

/* NULL if memory ran out. When it does later, the wire closes. */
realtime_wire *wire_create(const wire_format *format, uint64_t largest_message);
void wire_free(realtime_wire *wire);

void wire_receive(realtime_wire *wire, const char *bytes, size_t size);
/* Unless it gives STENO_AGAIN, the message must be dropped before the wire is given more bytes. */
steno_status wire_peek(realtime_wire *wire, wire_message *message, steno_error *error);
void wire_drop(realtime_wire *wire, wire_message *message);

/* Takes the event, which is NULL if memory ran out. */
void wire_send(realtime_wire *wire, json_t *event);
/* Asks for a sign of life, if the format has a way. */
void wire_ping(realtime_wire *wire);
void wire_hang_up(realtime_wire *wire, wire_farewell farewell);

/* For formats: a client's JSON object. */
steno_status wire_parse(json_t **object, const char *text, size_t size, steno_error *error);

enum { WEBSOCKET_ACCEPT_SIZE = 29 };

/* The handshake's answer to a Sec-WebSocket-Key; false if that is not one. */
bool websocket_accept(char answer[WEBSOCKET_ACCEPT_SIZE], const char *key);

#endif
