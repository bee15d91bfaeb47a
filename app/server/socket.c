#include "server/socket.h"

#include "base/error.h"
#include "base/thread.h"

#include <arpa/inet.h>
#include <errno.h>
#include <fcntl.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

#define LINGER_SECONDS 2.0

enum { MOST_UNSENT_BYTES = 1 << 16 };

static void set_option(server_socket socket, int level, int option, int value)
{
    setsockopt(socket, level, option, &value, sizeof value);
}

static server_socket prepared(server_socket socket)
{
    if (socket != SOCKET_NONE) {
        fcntl(socket, F_SETFD, FD_CLOEXEC);
        fcntl(socket, F_SETFL, O_NONBLOCK);
    }
    return socket;
}

static void describe(server_socket socket, bool is_peer, socket_address *address)
{
    struct sockaddr_storage name = {0};
    socklen_t size = sizeof name;
    char host[INET6_ADDRSTRLEN + 16] = "", port[6] = "";
    if (is_peer)
        getpeername(socket, (struct sockaddr *)&name, &size);
    else
        getsockname(socket, (struct sockaddr *)&name, &size);
    getnameinfo((struct sockaddr *)&name, size, host, sizeof host, port, sizeof port,
                NI_NUMERICHOST | NI_NUMERICSERV);
    snprintf(address->text, sizeof address->text, strchr(host, ':') ? "[%s]:%s" : "%s:%s", host, port);
    address->is_loopback = strncmp(host, "127.", 4) == 0 || strcmp(host, "::1") == 0;
}

/* Sets errno if it fails. */
static server_socket bind_to(const struct addrinfo *place)
{
    const server_socket bound = prepared(socket(place->ai_family, place->ai_socktype, place->ai_protocol));
    if (bound == SOCKET_NONE)
        return SOCKET_NONE;
    set_option(bound, SOL_SOCKET, SO_REUSEADDR, true);
    if (bind(bound, place->ai_addr, place->ai_addrlen) == 0)
        return bound;
    const int cause = errno;
    close(bound);
    errno = cause;
    return SOCKET_NONE;
}

steno_status socket_bind(server_socket *bound, socket_address *address, const char *host, int port,
                         steno_error *error)
{
    *bound = SOCKET_NONE;
    char service[12];
    snprintf(service, sizeof service, "%d", port);
    struct addrinfo *places;
    const int failure = getaddrinfo(host, service, &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &places);
    if (failure)
        return STENO_FAIL(error, STENO_ERROR_IO, "cannot listen on '%s': %s", host, gai_strerror(failure));
    /* A name such as localhost has an address in each family, and more clients try IPv4. */
    const struct addrinfo *place = places;
    while (place->ai_family != AF_INET && place->ai_next)
        place = place->ai_next;
    *bound = bind_to(place->ai_family == AF_INET ? place : places);
    const int cause = errno;
    freeaddrinfo(places);
    if (*bound == SOCKET_NONE)
        return STENO_FAIL(error, STENO_ERROR_IO, "cannot listen on port %d of %s: %s", port, host,
                          strerror(cause));
    describe(*bound, false, address);
    return STENO_OK;
}

steno_status socket_listen(server_socket bound, const socket_address *address, steno_error *error)
{
    if (listen(bound, SOMAXCONN) != 0)
        return STENO_FAIL(error, STENO_ERROR_IO, "cannot listen on %s: %s", address->text, strerror(errno));
    return STENO_OK;
}

server_socket socket_accept(server_socket listener, int wait_ms)
{
    if (!socket_wait(listener, SOCKET_READABLE, wait_ms))
        return SOCKET_NONE;
    const server_socket accepted = prepared(accept(listener, NULL, NULL));
    if (accepted == SOCKET_NONE) {
        if (errno == EMFILE || errno == ENFILE) /* the caller is still there, and would be found at once */
            steno_sleep(wait_ms / 1000.0);
        return SOCKET_NONE;
    }
    set_option(accepted, IPPROTO_TCP, TCP_NODELAY, true);
#ifdef TCP_NOTSENT_LOWAT
    /* Or the system would take megabytes, hours of text, for a client that reads none of it. */
    set_option(accepted, IPPROTO_TCP, TCP_NOTSENT_LOWAT, MOST_UNSENT_BYTES);
#endif
    return accepted;
}

socket_address socket_peer(server_socket socket)
{
    socket_address address;
    describe(socket, true, &address);
    return address;
}

void socket_close(server_socket socket)
{
    if (socket != SOCKET_NONE)
        close(socket);
}

unsigned socket_wait(server_socket socket, unsigned wanted, int wait_ms)
{
    struct pollfd watched = {
        .fd = socket,
        .events = (short)((wanted & SOCKET_READABLE ? POLLIN : 0) | (wanted & SOCKET_WRITABLE ? POLLOUT : 0)),
    };
    if (poll(&watched, 1, wait_ms) <= 0)
        return 0;
    if (watched.revents & ~(POLLIN | POLLOUT))
        return wanted;
    return (watched.revents & POLLIN ? SOCKET_READABLE : 0) |
           (watched.revents & POLLOUT ? SOCKET_WRITABLE : 0);
}

static bool settle(ssize_t moved, size_t *size)
{
    *size = moved > 0 ? (size_t)moved : 0;
    return moved >= 0 || errno == EAGAIN || errno == EINTR;
}

bool socket_receive(server_socket socket, void *bytes, size_t *size)
{
    const ssize_t received = recv(socket, bytes, *size, MSG_DONTWAIT);
    return settle(received, size) && received != 0;
}

bool socket_send(server_socket socket, const void *bytes, size_t *size)
{
    return settle(send(socket, bytes, *size, MSG_DONTWAIT | MSG_NOSIGNAL), size);
}

bool socket_has_hung_up(server_socket socket)
{
#ifdef POLLRDHUP
    struct pollfd watched = {.fd = socket, .events = POLLRDHUP};
    return poll(&watched, 1, 0) > 0;
#else
    char byte;
    size_t size;
    const ssize_t seen = recv(socket, &byte, 1, MSG_DONTWAIT | MSG_PEEK);
    return !settle(seen, &size) || seen == 0;
#endif
}

void socket_linger(server_socket socket)
{
    shutdown(socket, SHUT_WR);
    char bytes[1 << 16];
    for (const double deadline = steno_clock() + LINGER_SECONDS; steno_clock() < deadline;) {
        size_t size = sizeof bytes;
        if (socket_wait(socket, SOCKET_READABLE, 100) && !socket_receive(socket, bytes, &size))
            return;
    }
}

bool socket_is_address(const char *host)
{
    struct in6_addr address;
    return inet_pton(AF_INET, host, &address) == 1 || inet_pton(AF_INET6, host, &address) == 1;
}

bool socket_reserve(int count)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) != 0 || limit.rlim_cur >= (rlim_t)count)
        return true;
    limit.rlim_cur = STENO_MIN((rlim_t)count, limit.rlim_max);
    return setrlimit(RLIMIT_NOFILE, &limit) == 0 && limit.rlim_cur == (rlim_t)count;
}
