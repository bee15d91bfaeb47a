/* What all of a running server's threads share. Any of them may call these. */
#ifndef STENO_APP_SERVER_STATE_H
#define STENO_APP_SERVER_STATE_H

#include "server/catalog.h"
#include "server/config.h"
#include "server/metrics.h"

#include <stdatomic.h>

/* They come in this order. Nobody is woken for a change: look at least every SERVER_POLL_MS. */
typedef enum server_phase {
    SERVER_SERVING,
    SERVER_LEAVING,  /* as before, but /ready tells the load balancer to go elsewhere */
    SERVER_DRAINING, /* the ports are closed: finish the request or utterance in hand, and hang up */
    SERVER_STOPPING, /* the time for that is over: hang up now */
} server_phase;

enum { SERVER_POLL_MS = 100 };

/* What there is a limit on. A drain waits for all but connections. */
typedef enum server_place {
    SERVER_REQUEST,
    SERVER_STREAM,
    SERVER_CONNECTION,
    SERVER_PLACE_COUNT,
} server_place;

typedef struct server_state {
    const server_config *config;
    bool is_loopback; /* the HTTP port can be reached from this machine only */
    model_catalog *catalog;
    server_metrics metrics;
    _Atomic server_phase phase;
    atomic_int taken[SERVER_PLACE_COUNT];
    atomic_int adopted; /* connections to the HTTP port, spare ones too */
    atomic_ullong last_id;
} server_state;

/* Takes a place; false if the limit has been reached. */
bool server_enter(server_state *server, server_place place);
void server_leave(server_state *server, server_place place);

/* From 1, and never the same twice: for naming requests, sessions, items and events. */
unsigned long long server_next_id(server_state *server);

#endif
