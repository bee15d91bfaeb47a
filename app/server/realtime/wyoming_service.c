/* Wyoming's port: one thread accepts, and each connection gets its own. */
#include "server/realtime/realtime.h"

#include "base/error.h"
#include "server/realtime/connection.h"
#include "server/realtime/wyoming.h"

#include <stdlib.h>

typedef struct wyoming_caller {
    server_state *server;
    server_socket socket;
    steno_thread thread;
    atomic_bool has_ended;
    struct wyoming_caller *next;
} wyoming_caller;

struct wyoming_service {
    server_state *server;
    server_socket listener;
    steno_thread thread;
    wyoming_caller *callers; /* whose threads have not been joined; only the service's thread touches it */
};

static void serve(void *context)
{
    wyoming_caller *caller = context;
    realtime_session *session = wyoming_open(caller->server);
    metrics_add(&caller->server->metrics, METRIC_STREAMS, 1);
    if (session)
        connection_serve(session, caller->socket, "", 0);
    session_free(session);
    server_leave(caller->server, SERVER_STREAM);
    socket_close(caller->socket);
    caller->has_ended = true;
}

static bool start_caller(wyoming_service *service, server_socket socket)
{
    wyoming_caller *caller = malloc(sizeof *caller);
    if (!caller)
        return false;
    *caller = (wyoming_caller){.server = service->server, .socket = socket, .next = service->callers};
    if (steno_thread_start(&caller->thread, serve, caller, NULL) != STENO_OK) {
        free(caller);
        return false;
    }
    service->callers = caller;
    return true;
}

static void take_on(wyoming_service *service, server_socket socket)
{
    static const char refusal[] =
        "{\"type\":\"error\",\"data\":{\"code\":\"too_many_streams\","
        "\"text\":\"the server has all the streams that it may; try again shortly\"}}\n";
    if (server_enter(service->server, SERVER_STREAM)) {
        if (start_caller(service, socket))
            return;
        server_leave(service->server, SERVER_STREAM);
    }
    size_t size = sizeof refusal - 1;
    socket_send(socket, refusal, &size);
    socket_close(socket);
}

static void join_callers(wyoming_service *service, bool all)
{
    for (wyoming_caller **link = &service->callers; *link;) {
        wyoming_caller *caller = *link;
        if (all || caller->has_ended) {
            *link = caller->next;
            steno_thread_join(&caller->thread);
            free(caller);
        } else {
            link = &caller->next;
        }
    }
}

static void accept_callers(void *context)
{
    wyoming_service *service = context;
    while (service->server->phase < SERVER_DRAINING) {
        const server_socket socket = socket_accept(service->listener, SERVER_POLL_MS);
        if (socket != SOCKET_NONE)
            take_on(service, socket);
        join_callers(service, false);
    }
    socket_close(service->listener);
    join_callers(service, true);
}

steno_status wyoming_start(wyoming_service **started, server_state *server, server_socket listener,
                           steno_error *error)
{
    wyoming_service *service = malloc(sizeof *service);
    if (service)
        *service = (wyoming_service){.server = server, .listener = listener};
    const steno_status status = service ? steno_thread_start(&service->thread, accept_callers, service, error)
                                        : STENO_FAIL_MEMORY(error);
    *started = status == STENO_OK ? service : NULL;
    if (status != STENO_OK) {
        socket_close(listener);
        free(service);
    }
    return status;
}

void wyoming_stop(wyoming_service *service)
{
    if (service)
        steno_thread_join(&service->thread);
    free(service);
}
