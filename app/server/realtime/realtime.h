/* Live text over sockets: the realtime WebSocket, and Wyoming.
 *
 *     socket <-> connection <-> wire <-> protocol <-> session <-> steno_stream
 *
 * Only a connection touches the socket. A wire turns bytes into messages and back, a protocol says what they
 * mean, and a session gives audio to the model and gathers its text. All run on the connection's thread. */
#ifndef STENO_APP_SERVER_REALTIME_REALTIME_H
#define STENO_APP_SERVER_REALTIME_REALTIME_H

#include "server/request.h"

/* The route of both WebSocket paths. */
void realtime_answer(server_request *request);

typedef struct wyoming_service wyoming_service;

/* Takes `listener` even if it fails, and closes it when the server begins to drain. */
steno_status wyoming_start(wyoming_service **started, server_state *server, server_socket listener,
                           steno_error *error);
/* Once the server is stopping. Does nothing with NULL. */
void wyoming_stop(wyoming_service *service);

#endif
