#include "server/http.h"

#include "base/error.h"
#include "output/values.h"
#include "server/exchange.h"

#include <limits.h>
#include <math.h>
#include <netinet/in.h>
#include <stdlib.h>
#include <string.h>

enum {
    /* A connection's thread may load a model, and so run a driver's shader compiler. */
    STACK_BYTES = 8 << 20,
    CONNECTION_BYTES = 1 << 16, /* for a request's headers, and for its body on the way through */
};

/* ---- The start of a request ------------------------------------------------------------------------ */

static void find_route(server_request *request, const char *url)
{
    const server_config *config = request->server->config;
    const char *dialect = request_query(request, "dialect");
    request->dialect = dialect && strcmp(dialect, "steno") == 0 ? SERVER_STENO : config->dialect;
    const size_t prefix_length = strlen(config->path_prefix);
    const bool has_prefix = strncmp(url, config->path_prefix, prefix_length) == 0;
    request->path = has_prefix ? url + prefix_length : url;
    request->route = has_prefix ? routes_find(config, request->dialect, request->path) : NULL;
}

static bool announces_body(const server_request *request)
{
    const char *length = request_header(request, "Content-Length");
    return request_header(request, "Transfer-Encoding") || (length && length[strspn(length, "0")]);
}

static server_request *open_request(server_state *server, struct MHD_Connection *connection, const char *url,
                                    const char *method)
{
    server_request *request = malloc(sizeof *request);
    if (!request)
        return NULL;
    *request = (server_request){
        .server = server,
        .connection = connection,
        .socket = MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd,
        .id = server_next_id(server),
        .started = steno_clock(),
    };
    snprintf(request->method, sizeof request->method, "%s", method);
    request->is_body_due = announces_body(request);
    find_route(request, url);
    char id[32];
    snprintf(id, sizeof id, "req_%llu", request->id);
    request_add_header(request, "X-Request-Id", id);
    request_add_header(request, "X-Content-Type-Options", "nosniff");
    return request;
}

/* A reply to the headers alone ends the connection, so it waits for the next call unless a body would come
 * first. */
static bool on_headers(server_request *request)
{
    const bool is_counted =
        MHD_get_connection_info(request->connection, MHD_CONNECTION_INFO_SOCKET_CONTEXT)->socket_context;
    if (guard_admit(request, is_counted)) {
        if (request->route->kind == ROUTE_UPLOAD)
            body_start(request);
        else if (request->is_body_due)
            request_refuse(request, MHD_HTTP_BAD_REQUEST, "unexpected_body", "this route takes no body");
    }
    return !request->reply.status || !request->is_body_due || reply_queue(request);
}

static bool on_body(server_request *request, const char *bytes, size_t size)
{
    body_append(request, bytes, size);
    if (!request->reply.status)
        return true;
    reply_interrupt(request);
    return false;
}

static bool on_whole_request(server_request *request)
{
    request->is_body_due = false;
    if (!request->reply.status && request->parser)
        body_finish(request);
    if (!request->reply.status)
        request->route->answer(request);
    return reply_queue(request);
}

static enum MHD_Result on_request(void *server, struct MHD_Connection *connection, const char *url,
                                  const char *method, const char *version, const char *bytes, size_t *size,
                                  void **request)
{
    (void)version;
    bool goes_on;
    if (!*request) {
        *request = open_request(server, connection, url, method);
        goes_on = *request && on_headers(*request);
    } else {
        goes_on = *size > 0 ? on_body(*request, bytes, *size) : on_whole_request(*request);
        *size = 0;
    }
    return goes_on ? MHD_YES : MHD_NO;
}

/* ---- Its end --------------------------------------------------------------------------------------- */

/* A path or a query may hold a key or a prompt, so the log has the route's own spelling. */
static void log_access(const server_request *request, const char *route, unsigned status, double seconds)
{
    const server_config *config = request->server->config;
    const socket_address peer = socket_peer(request->socket);
    steno_string line = {0};
    if (config->access_log == SERVER_ACCESS_LOG_JSON)
        value_append(&line,
                     json_pack("{ss sI so so ss si so}", "event", "http.request", "request_id",
                               (json_int_t)request->id, "remote_address", value_string(peer.text), "method",
                               value_string(request->method), "path", route, "status", (int)status, "seconds",
                               value_time(seconds)),
                     JSON_COMPACT);
    else
        steno_string_format(&line, "request %llu from %s: %s %s %u in %.3f s", request->id, peer.text,
                            request->method, route, status, seconds);
    if (!line.failed)
        config->log_access(config->user, line.items);
    steno_string_free(&line);
}

static void account(const server_request *request, bool was_sent)
{
    server_state *server = request->server;
    const char *route = request->route ? request->route->path : "other";
    const unsigned replied = request->reply.status;
    const unsigned status = replied && (was_sent || replied != MHD_HTTP_OK) ? replied : REQUEST_CALLER_LEFT;
    const double seconds = steno_clock() - request->started;
    metrics_count_reply(&server->metrics, route, status);
    if (request->holds[SERVER_REQUEST] && status == MHD_HTTP_OK)
        metrics_time_upload(&server->metrics, seconds);
    if (server->config->access_log != SERVER_ACCESS_LOG_OFF)
        log_access(request, route, status, seconds);
}

static void on_request_end(void *server, struct MHD_Connection *connection, void **context,
                           enum MHD_RequestTerminationCode cause)
{
    (void)connection;
    server_request *request = *context;
    if (!request)
        return;
    *context = NULL;
    if (request->release)
        request->release(request->context);
    if (request->parser)
        MHD_destroy_post_processor(request->parser);
    form_free(&request->form);
    account(request, cause == MHD_REQUEST_TERMINATED_COMPLETED_OK);
    for (server_place place = 0; place < SERVER_PLACE_COUNT; place++)
        if (request->holds[place])
            server_leave(server, place);
    if (request->is_body_due && request->reply.status)
        socket_linger(request->socket);
    free(request->reply.headers.items);
    steno_string_free(&request->reply.body);
    steno_arena_free(&request->arena);
    free(request);
}

/* ---- The daemon ------------------------------------------------------------------------------------ */

/* A connection's context is NULL if it is beyond the limit. */
static void on_connection(void *server, struct MHD_Connection *connection, void **context,
                          enum MHD_ConnectionNotificationCode change)
{
    (void)connection;
    if (change == MHD_CONNECTION_NOTIFY_STARTED) {
        *context = server_enter(server, SERVER_CONNECTION) ? server : NULL;
        return;
    }
    if (*context)
        server_leave(server, SERVER_CONNECTION);
    ((server_state *)server)->adopted--;
}

steno_status http_start(http_daemon **daemon, server_state *server, steno_error *error)
{
    const server_limits *limits = &server->config->limits;
    const unsigned flags = MHD_USE_THREAD_PER_CONNECTION | MHD_USE_INTERNAL_POLLING_THREAD | MHD_USE_AUTO |
                           MHD_USE_NO_LISTEN_SOCKET | MHD_USE_ITC | MHD_ALLOW_UPGRADE;
    /* clang-format off */
    *daemon = MHD_start_daemon(flags, 0, NULL, NULL, on_request, server,
                               MHD_OPTION_NOTIFY_COMPLETED, on_request_end, server,
                               MHD_OPTION_NOTIFY_CONNECTION, on_connection, server,
                               MHD_OPTION_CONNECTION_LIMIT, (unsigned)INT_MAX,
                               MHD_OPTION_CONNECTION_TIMEOUT, (unsigned)ceil(limits->idle_seconds),
                               MHD_OPTION_CONNECTION_MEMORY_LIMIT, (size_t)CONNECTION_BYTES,
                               MHD_OPTION_THREAD_STACK_SIZE, (size_t)STACK_BYTES,
                               MHD_OPTION_END);
    /* clang-format on */
    return *daemon ? STENO_OK : STENO_FAIL(error, STENO_ERROR_IO, "libmicrohttpd cannot start");
}

/* libmicrohttpd 0.9.75 keeps a lock for good when a connection that was added reaches its own limit. */
void http_adopt(http_daemon *daemon, server_state *server, server_socket socket)
{
    const struct sockaddr_in unused = {.sin_family = AF_INET}; /* for a limit by address, which is not set */
    if (server->adopted >= server->config->limits.connections + HTTP_SPARE_CONNECTIONS) {
        socket_close(socket);
        return;
    }
    server->adopted++;
    if (!MHD_add_connection(daemon, socket, (const struct sockaddr *)&unused, sizeof unused))
        server->adopted--;
}

void http_stop(http_daemon *daemon)
{
    if (daemon)
        MHD_stop_daemon(daemon);
}
