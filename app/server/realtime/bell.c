#include "server/realtime/bell.h"

#include "base/error.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <sys/socket.h>

steno_status bell_open(socket_bell *bell, steno_error *error)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM, 0, ends) != 0)
        return STENO_FAIL(error, STENO_ERROR_IO, "cannot take on a stream: %s", strerror(errno));
    fcntl(ends[0], F_SETFD, FD_CLOEXEC);
    fcntl(ends[1], F_SETFD, FD_CLOEXEC);
    *bell = (socket_bell){ends[0], ends[1]};
    return STENO_OK;
}

void bell_close(socket_bell *bell)
{
    socket_close(bell->ear);
    socket_close(bell->clapper);
}

void bell_ring(socket_bell *bell)
{
    size_t size = 1;
    socket_send(bell->clapper, "", &size);
}

void bell_wait(socket_bell *bell, server_socket socket, unsigned wanted, int wait_ms)
{
    const int events = (wanted & SOCKET_READABLE ? POLLIN : 0) | (wanted & SOCKET_WRITABLE ? POLLOUT : 0);
    struct pollfd watched[] = {{.fd = bell->ear, .events = POLLIN}, {.fd = socket, .events = (short)events}};
    char rings[64];
    size_t size = sizeof rings;
    if (poll(watched, STENO_COUNT(watched), wait_ms) > 0 && watched[0].revents)
        socket_receive(bell->ear, rings, &size);
}
