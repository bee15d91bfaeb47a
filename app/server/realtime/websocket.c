/* RFC 6455. The only file that knows wslay.
 *
 * Frames are parsed as they arrive, so a ping is answered and a close is noticed while earlier messages wait.
 * wslay's own joining of fragments allocates for each one, however small, so it is off: payloads go straight
 * to the inbox, and each message's opcode after its last. */
#include "server/realtime/wire.h"

#include "base/error.h"
#include "output/values.h"

#include <nettle/base64.h>
#include <nettle/sha1.h>
#include <nettle/version.h>
#include <string.h>
#include <wslay/wslay.h>

typedef struct websocket {
    realtime_wire head;
    wslay_event_context_ptr context;
    const char *unread; /* of what `receive` was given */
    size_t unread_size;
    bool is_in_control_frame;
    size_t open_size; /* of the message that is arriving */
    byte_queue sizes; /* a size_t for each whole message in the inbox */
} websocket;

bool websocket_accept(char answer[WEBSOCKET_ACCEPT_SIZE], const char *key)
{
    static const char suffix[] = "258EAFA5-E914-47DA-95CA-C5AB0DC85B11";
    if (!key || strlen(key) != BASE64_ENCODE_RAW_LENGTH(16))
        return false;
    struct sha1_ctx hash;
    uint8_t digest[SHA1_DIGEST_SIZE];
    sha1_init(&hash);
    sha1_update(&hash, strlen(key), (const uint8_t *)key);
    sha1_update(&hash, strlen(suffix), (const uint8_t *)suffix);
#if NETTLE_VERSION_MAJOR >= 4
    sha1_digest(&hash, digest);
#else
    sha1_digest(&hash, sizeof digest, digest);
#endif
    base64_encode_raw(answer, sizeof digest, digest);
    answer[WEBSOCKET_ACCEPT_SIZE - 1] = '\0';
    return true;
}

/* ---- What wslay calls ------------------------------------------------------------------------------ */

static ssize_t give_bytes(wslay_event_context_ptr context, uint8_t *bytes, size_t size, int flags, void *user)
{
    (void)flags;
    websocket *socket = user;
    if (socket->unread_size == 0) {
        wslay_event_set_error(context, WSLAY_ERR_WOULDBLOCK);
        return -1;
    }
    size = STENO_MIN(size, socket->unread_size);
    memcpy(bytes, socket->unread, size);
    socket->unread += size;
    socket->unread_size -= size;
    return (ssize_t)size;
}

static ssize_t take_bytes(wslay_event_context_ptr context, const uint8_t *bytes, size_t size, int flags,
                          void *user)
{
    (void)context, (void)flags;
    steno_string_append(&((websocket *)user)->head.outbox.bytes, bytes, size);
    return (ssize_t)size;
}

static void queue_close(websocket *socket, wire_farewell farewell)
{
    static const struct {
        uint16_t code;
        const char *reason;
    } closings[] = {
        [WIRE_GOING_AWAY] = {WSLAY_CODE_GOING_AWAY, "the server is stopping"},
        [WIRE_IDLE] = {WSLAY_CODE_POLICY_VIOLATION, "the client was idle for too long"},
        [WIRE_TOO_BIG] = {WSLAY_CODE_MESSAGE_TOO_BIG, "the message is larger than the server's limit"},
        [WIRE_FAILED] = {WSLAY_CODE_INTERNAL_SERVER_ERROR, "the server cannot go on"},
    };
    const char *reason = closings[farewell].reason;
    wslay_event_shutdown_read(socket->context);
    wslay_event_queue_close(socket->context, closings[farewell].code, (const uint8_t *)reason,
                            strlen(reason));
}

static void begin_frame(wslay_event_context_ptr context,
                        const struct wslay_event_on_frame_recv_start_arg *frame, void *user)
{
    (void)context;
    websocket *socket = user;
    socket->is_in_control_frame = wslay_is_ctrl_frame(frame->opcode);
    if (!socket->is_in_control_frame &&
        socket->open_size + frame->payload_length > socket->head.largest_message)
        queue_close(socket, WIRE_TOO_BIG);
}

static void add_payload(wslay_event_context_ptr context,
                        const struct wslay_event_on_frame_recv_chunk_arg *part, void *user)
{
    (void)context;
    websocket *socket = user;
    if (socket->is_in_control_frame)
        return;
    steno_string_append(&socket->head.inbox.bytes, part->data, part->data_length);
    socket->open_size += part->data_length;
}

static void end_message(wslay_event_context_ptr context, const struct wslay_event_on_msg_recv_arg *message,
                        void *user)
{
    (void)context;
    websocket *socket = user;
    if (wslay_is_ctrl_frame(message->opcode))
        return;
    steno_string_append(&socket->head.inbox.bytes, &message->opcode, 1);
    steno_string_append(&socket->sizes.bytes, &socket->open_size, sizeof socket->open_size);
    socket->open_size = 0;
}

/* ---- The format ------------------------------------------------------------------------------------ */

static bool open_wire(realtime_wire *wire)
{
    static const struct wslay_event_callbacks callbacks = {
        .recv_callback = give_bytes,
        .send_callback = take_bytes,
        .on_frame_recv_start_callback = begin_frame,
        .on_frame_recv_chunk_callback = add_payload,
        .on_msg_recv_callback = end_message,
    };
    websocket *socket = (websocket *)wire;
    if (wslay_event_context_server_init(&socket->context, &callbacks, socket) != 0)
        return false;
    wslay_event_config_set_no_buffering(socket->context, 1);
    return true;
}

static void close_wire(realtime_wire *wire)
{
    websocket *socket = (websocket *)wire;
    wslay_event_context_free(socket->context);
    byte_queue_free(&socket->sizes);
}

static void hang_up(realtime_wire *wire, wire_farewell farewell)
{
    websocket *socket = (websocket *)wire;
    queue_close(socket, farewell);
    wslay_event_send(socket->context);
}

/* wslay has queued its own answers to pings, to a close, and to frames that break the rules. */
static void receive(realtime_wire *wire, const char *bytes, size_t size)
{
    websocket *socket = (websocket *)wire;
    socket->unread = bytes;
    socket->unread_size = size;
    if (wslay_event_recv(socket->context) != 0 || socket->sizes.bytes.failed)
        queue_close(socket, WIRE_FAILED);
    wire->is_closed = wslay_event_send(socket->context) != 0 || !wslay_event_want_read(socket->context);
    wire->peer_has_left = wslay_event_get_close_received(socket->context);
}

static steno_status peek(realtime_wire *wire, wire_message *message, steno_error *error)
{
    websocket *socket = (websocket *)wire;
    size_t size;
    if (byte_queue_size(&socket->sizes) == 0)
        return STENO_AGAIN;
    memcpy(&size, byte_queue_front(&socket->sizes), sizeof size);
    byte_queue_drop(&socket->sizes, sizeof size);
    const char *bytes = byte_queue_front(&wire->inbox);
    message->size = size + 1;
    if (bytes[size] == WSLAY_TEXT_FRAME)
        return wire_parse(&message->event, bytes, size, error);
    message->payload = bytes;
    message->payload_size = size;
    return STENO_OK;
}

static bool send_frame(realtime_wire *wire, uint8_t opcode, const char *bytes, size_t size)
{
    wslay_event_context_ptr context = ((websocket *)wire)->context;
    const struct wslay_event_msg message = {opcode, (const uint8_t *)bytes, size};
    return wslay_event_queue_msg(context, &message) == 0 && wslay_event_send(context) == 0;
}

static bool send_event(realtime_wire *wire, json_t *event)
{
    steno_string text = {0};
    value_append(&text, json_incref(event), JSON_COMPACT);
    const bool is_sent = !text.failed && send_frame(wire, WSLAY_TEXT_FRAME, text.items, text.count);
    steno_string_free(&text);
    return is_sent;
}

static void ping(realtime_wire *wire)
{
    send_frame(wire, WSLAY_PING, "", 0);
}

const wire_format websocket_wire = {
    .size = sizeof(websocket),
    .open = open_wire,
    .close = close_wire,
    .receive = receive,
    .peek = peek,
    .send = send_event,
    .ping = ping,
    .hang_up = hang_up,
};
