/* What the server needs of the system's sockets. None of them blocks, or is inherited by a child. */
#ifndef STENO_APP_SERVER_SOCKET_H
#define STENO_APP_SERVER_SOCKET_H

#include "steno.h"

typedef int server_socket;
enum { SOCKET_NONE = -1 };

typedef struct socket_address {
    char text[72]; /* "127.0.0.1:8080" or "[::1]:8080" */
    bool is_loopback;
} socket_address;

/* Binding comes apart from listening, so that a port in use is known before the models load, and callers are
 * turned away until they have. Port 0 takes a free one. */
steno_status socket_bind(server_socket *bound, socket_address *address, const char *host, int port,
                         steno_error *error);
steno_status socket_listen(server_socket bound, const socket_address *address, steno_error *error);
/* SOCKET_NONE if nobody calls within `wait_ms`. */
server_socket socket_accept(server_socket listener, int wait_ms);
socket_address socket_peer(server_socket socket);
/* Does nothing with SOCKET_NONE. */
void socket_close(server_socket socket);

enum { SOCKET_READABLE = 1 << 0, SOCKET_WRITABLE = 1 << 1 };

/* Those of `wanted` that hold, as soon as one does; none after `wait_ms`. A broken connection is both, and
 * SOCKET_NONE neither. */
unsigned socket_wait(server_socket socket, unsigned wanted, int wait_ms);
/* Each sets `*size` to what it could move at once, which may be nothing; false at the connection's end. */
bool socket_receive(server_socket socket, void *bytes, size_t *size);
bool socket_send(server_socket socket, const void *bytes, size_t *size);
/* Whether the peer has closed its side, even if some of what it sent is still unread. */
bool socket_has_hung_up(server_socket socket);
/* Ends our side and discards what still comes, for a second or two at most. Closing on unread bytes would
 * reset the connection, and the peer could lose our last words. */
void socket_linger(server_socket socket);

/* Whether `host`, without brackets or a port, is an IPv4 or IPv6 address. */
bool socket_is_address(const char *host);
/* Raises the process's limit on open files to `count`, as far as it may; false if that is not enough. */
bool socket_reserve(int count);

#endif
