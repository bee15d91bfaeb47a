/* A wait for a socket that another thread can end. */
#ifndef STENO_APP_SERVER_REALTIME_BELL_H
#define STENO_APP_SERVER_REALTIME_BELL_H

#include "server/socket.h"

typedef struct socket_bell {
    server_socket ear, clapper;
} socket_bell;

steno_status bell_open(socket_bell *bell, steno_error *error);
void bell_close(socket_bell *bell);

/* Ends the present wait, or else the next. */
void bell_ring(socket_bell *bell);
/* As `socket_wait`, without its result. */
void bell_wait(socket_bell *bell, server_socket socket, unsigned wanted, int wait_ms);

#endif
