/* A server's life: its ports, the loop that takes calls, and the drain. */
#include "server/config.h"

#include "base/error.h"
#include "server/heap.h"
#include "server/http.h"
#include "server/realtime/realtime.h"

#include <stdlib.h>

/* For work that was told to stop to say so to its caller. */
#define FAREWELL_SECONDS 2.0

enum {
    DESCRIPTORS_OF_A_STREAM = 3,
    OTHER_DESCRIPTORS = 128, /* for models, drivers and the standard streams */
};

typedef struct server_port {
    server_socket socket;
    socket_address address;
} server_port;

typedef struct running_server {
    server_state state;
    server_port http, wyoming;
    http_daemon *daemon;
    wyoming_service *wyoming_service;
    unsigned long long trimmed_id; /* the state's `last_id` when freed memory was last given back */
} running_server;

steno_status server_check_build(steno_error *error)
{
    (void)error;
    return STENO_OK;
}

/* ---- Starting -------------------------------------------------------------------------------------- */

static void warn_of_setup(const running_server *server)
{
    const server_config *config = server->state.config;
    const server_limits *limits = &config->limits;
    const int descriptors = limits->connections + HTTP_SPARE_CONNECTIONS + limits->requests +
                            DESCRIPTORS_OF_A_STREAM * limits->streams + OTHER_DESCRIPTORS;
    if (!socket_reserve(descriptors))
        steno_log(&config->logger, STENO_LOG_WARNING,
                  "the limits need %d open files, which is more than this process may have", descriptors);
    if (!server->http.address.is_loopback && !config->api_key)
        steno_log(&config->logger, STENO_LOG_WARNING,
                  "there is no key, so anyone who can reach %s can use it", server->http.address.text);
    if (server->wyoming.socket != SOCKET_NONE && !server->wyoming.address.is_loopback)
        steno_log(&config->logger, STENO_LOG_WARNING,
                  "Wyoming has no key, so anyone who can reach %s can use it", server->wyoming.address.text);
}

static steno_status announce(const running_server *server, steno_error *error)
{
    const server_config *config = server->state.config;
    char *url = steno_format("http://%s%s", server->http.address.text, config->path_prefix);
    if (!url)
        return STENO_FAIL_MEMORY(error);
    if (config->on_ready)
        config->on_ready(config->user, url);
    free(url);
    return STENO_OK;
}

static steno_status start_wyoming(running_server *server, steno_error *error)
{
    STENO_TRY(socket_listen(server->wyoming.socket, &server->wyoming.address, error));
    const server_socket listener = server->wyoming.socket;
    server->wyoming.socket = SOCKET_NONE;
    STENO_TRY(wyoming_start(&server->wyoming_service, &server->state, listener, error));
    steno_log(&server->state.config->logger, STENO_LOG_INFO, "Wyoming on %s", server->wyoming.address.text);
    return STENO_OK;
}

static steno_status start(running_server *server, steno_error *error)
{
    const server_config *config = server->state.config;
    STENO_TRY(socket_bind(&server->http.socket, &server->http.address, config->host, config->port, error));
    if (config->wyoming_port != SERVER_PORT_OFF)
        STENO_TRY(socket_bind(&server->wyoming.socket, &server->wyoming.address, config->wyoming_host,
                              config->wyoming_port, error));
    server->state.is_loopback = server->http.address.is_loopback;
    warn_of_setup(server);
    STENO_TRY(catalog_open(&server->state.catalog, config, error));
    STENO_TRY(http_start(&server->daemon, &server->state, error));
    STENO_TRY(socket_listen(server->http.socket, &server->http.address, error));
    if (config->wyoming_port != SERVER_PORT_OFF)
        STENO_TRY(start_wyoming(server, error));
    return announce(server, error);
}

/* ---- Serving and stopping -------------------------------------------------------------------------- */

static bool take_call(running_server *server, int wait_ms)
{
    const server_socket socket = socket_accept(server->http.socket, wait_ms);
    if (socket != SOCKET_NONE)
        http_adopt(server->daemon, &server->state, socket);
    return socket != SOCKET_NONE;
}

static int count_work(const server_state *state)
{
    return state->taken[SERVER_REQUEST] + state->taken[SERVER_STREAM];
}

/* Otherwise the process would stay as large as its busiest moment made it. */
static void trim_when_idle(running_server *server)
{
    const unsigned long long last_id = server->state.last_id;
    if (last_id == server->trimmed_id || count_work(&server->state) > 0)
        return;
    heap_trim();
    server->trimmed_id = last_id;
}

static void serve(running_server *server)
{
    const server_config *config = server->state.config;
    while (!config->is_stopped(config->user)) {
        if (!take_call(server, SERVER_POLL_MS))
            trim_when_idle(server);
        catalog_unload_idle(server->state.catalog);
    }
}

/* It pauses first, for requests whose headers are on their way. */
static void await_work(const server_state *state, double seconds)
{
    const double deadline = steno_clock() + seconds;
    do
        socket_wait(SOCKET_NONE, 0, SERVER_POLL_MS);
    while (count_work(state) > 0 && steno_clock() < deadline);
}

static void drain(running_server *server)
{
    server_state *state = &server->state;
    const server_config *config = state->config;
    state->phase = SERVER_LEAVING;
    steno_log(&config->logger, STENO_LOG_INFO, "stopping, with %d uploads and streams to finish",
              count_work(state));
    for (const double end = steno_clock() + config->drain_delay; steno_clock() < end;)
        take_call(server, SERVER_POLL_MS);
    /* The system has said yes to these callers already, and would reset them. */
    for (int i = 0; i < config->limits.connections; i++)
        if (!take_call(server, 0))
            break;
    socket_close(server->http.socket);
    server->http.socket = SOCKET_NONE;

    state->phase = SERVER_DRAINING;
    await_work(state, config->drain_seconds);
    state->phase = SERVER_STOPPING;
    const int dropped = count_work(state);
    if (dropped == 0)
        return;
    steno_log(&config->logger, STENO_LOG_WARNING, "dropping %d uploads and streams that did not end in %g s",
              dropped, config->drain_seconds);
    await_work(state, FAREWELL_SECONDS);
}

steno_status server_run(const server_config *config, steno_error *error)
{
    running_server server = {
        .state.config = config, .http.socket = SOCKET_NONE, .wyoming.socket = SOCKET_NONE};
    heap_share();
    metrics_init(&server.state.metrics);
    const steno_status status = start(&server, error);
    if (status == STENO_OK) {
        serve(&server);
        drain(&server);
    }
    server.state.phase = SERVER_STOPPING;
    wyoming_stop(server.wyoming_service);
    http_stop(server.daemon);
    socket_close(server.http.socket);
    socket_close(server.wyoming.socket);
    catalog_close(server.state.catalog);
    metrics_destroy(&server.state.metrics);
    return status;
}
