#include "server/realtime/connection.h"

#include "server/realtime/bell.h"

enum {
    /* Reading ahead of the model lets pings and a goodbye get past the audio before them. Beyond this much,
     * two minutes of 16 kHz audio, the sender has to wait. */
    MOST_UNHANDLED = 4 << 20,
    /* With this much that the client has not taken, nothing more is done for it. */
    MOST_UNSENT = 256 << 10,
    READ_SIZE = 64 << 10,
    STEPS_BETWEEN_READS = 64,
};

/* For a client that is slow to take the last events. */
#define FAREWELL_SECONDS 5.0

typedef struct realtime_connection {
    realtime_session *session;
    realtime_wire *wire;
    server_socket socket;
    socket_bell bell;
    double idle_since;
    bool has_pinged;
} realtime_connection;

static void ring(void *bell)
{
    bell_ring(bell);
}

static void note_activity(realtime_connection *connection)
{
    connection->idle_since = steno_clock();
    connection->has_pinged = false;
}

static void lose_peer(realtime_wire *wire)
{
    wire->is_closed = wire->peer_has_left = true;
    byte_queue_free(&wire->outbox);
}

static bool is_congested(const realtime_connection *connection)
{
    return byte_queue_size(&connection->wire->outbox) >= MOST_UNSENT;
}

static void send_some(realtime_connection *connection)
{
    byte_queue *outbox = &connection->wire->outbox;
    size_t size = byte_queue_size(outbox);
    if (size == 0)
        return;
    if (!socket_send(connection->socket, byte_queue_front(outbox), &size)) {
        lose_peer(connection->wire);
        return;
    }
    if (size > 0 && is_congested(connection))
        note_activity(connection);
    byte_queue_drop(outbox, size);
}

static void receive_some(realtime_connection *connection)
{
    char bytes[READ_SIZE];
    size_t size = sizeof bytes;
    if (!socket_receive(connection->socket, bytes, &size)) {
        lose_peer(connection->wire);
    } else if (size > 0) {
        note_activity(connection);
        wire_receive(connection->wire, bytes, size);
    }
}

/* The time that the model takes is not the client's idleness. */
static session_need work(realtime_connection *connection)
{
    session_need need = SESSION_NEEDS_NOTHING;
    for (int i = 0; i < STEPS_BETWEEN_READS && need == SESSION_NEEDS_NOTHING && !is_congested(connection);
         i++) {
        need = session_step(connection->session);
        if (need != SESSION_NEEDS_MESSAGE)
            note_activity(connection);
    }
    return need;
}

static void check_idleness(realtime_connection *connection)
{
    const double limit = connection->session->server->config->limits.idle_seconds;
    const double idle = steno_clock() - connection->idle_since;
    if (idle >= limit) {
        wire_hang_up(connection->wire, WIRE_IDLE);
    } else if (idle >= limit / 2 && !connection->has_pinged) {
        connection->has_pinged = true;
        wire_ping(connection->wire);
    }
}

static void take_turn(realtime_connection *connection)
{
    realtime_wire *wire = connection->wire;
    const session_need need = work(connection);
    check_idleness(connection);
    send_some(connection);
    if (wire->is_closed)
        return;
    const bool is_free = !is_congested(connection);
    const bool reads =
        is_free && (need == SESSION_NEEDS_MESSAGE || byte_queue_size(&wire->inbox) < MOST_UNHANDLED);
    if (!is_free || need != SESSION_NEEDS_NOTHING)
        bell_wait(&connection->bell, connection->socket,
                  (reads ? SOCKET_READABLE : 0) | (byte_queue_size(&wire->outbox) > 0 ? SOCKET_WRITABLE : 0),
                  SERVER_POLL_MS);
    if (reads)
        receive_some(connection);
    else if (socket_has_hung_up(connection->socket))
        lose_peer(wire);
}

static bool must_stop(const realtime_connection *connection)
{
    return connection->session->server->phase == SERVER_STOPPING;
}

static void say_goodbye(realtime_connection *connection)
{
    const double deadline = steno_clock() + FAREWELL_SECONDS;
    for (send_some(connection); byte_queue_size(&connection->wire->outbox) > 0; send_some(connection)) {
        if (must_stop(connection) || steno_clock() > deadline)
            return;
        socket_wait(connection->socket, SOCKET_WRITABLE, SERVER_POLL_MS);
    }
    if (!connection->wire->peer_has_left && !must_stop(connection))
        socket_linger(connection->socket);
}

static void converse(realtime_connection *connection, const char *early, size_t early_size)
{
    realtime_session *session = connection->session;
    session->alarm = (watcher_alarm){ring, &connection->bell};
    note_activity(connection);
    wire_receive(session->wire, early, early_size);
    while (!session->wire->is_closed && !must_stop(connection))
        take_turn(connection);
    wire_hang_up(session->wire, WIRE_GOING_AWAY);
    session_cancel(session);
}

void connection_serve(realtime_session *session, server_socket socket, const char *early, size_t early_size)
{
    realtime_connection connection = {.session = session, .wire = session->wire, .socket = socket};
    steno_error error;
    if (bell_open(&connection.bell, &error) == STENO_OK) {
        converse(&connection, early, early_size);
        bell_close(&connection.bell);
    } else {
        session_fail(session, &error);
    }
    say_goodbye(&connection);
}
