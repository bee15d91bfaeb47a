/* HTTP, through libmicrohttpd: a thread for each connection, which takes its requests to their routes. */
#ifndef STENO_APP_SERVER_HTTP_H
#define STENO_APP_SERVER_HTTP_H

#include "server/socket.h"
#include "server/state.h"

/* So many connections beyond the limit are still heard, to be told of it. Further ones are just closed. */
enum { HTTP_SPARE_CONNECTIONS = 64 };

typedef struct MHD_Daemon http_daemon;

steno_status http_start(http_daemon **daemon, server_state *server, steno_error *error);
/* The socket is the daemon's from now on. */
void http_adopt(http_daemon *daemon, server_state *server, server_socket socket);
/* Closes every connection and waits for its thread. Does nothing with NULL. */
void http_stop(http_daemon *daemon);

#endif
