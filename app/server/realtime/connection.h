/* The life of a session on a socket: moving bytes, back-pressure, idleness and the goodbye. */
#ifndef STENO_APP_SERVER_REALTIME_CONNECTION_H
#define STENO_APP_SERVER_REALTIME_CONNECTION_H

#include "server/realtime/session.h"
#include "server/socket.h"

/* Returns when all is over but the closing of the socket. `early` has come before what the socket gives. */
void connection_serve(realtime_session *session, server_socket socket, const char *early, size_t early_size);

#endif
