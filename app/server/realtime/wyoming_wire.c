/* Wyoming's framing. An event is a line of JSON, then `data_length` bytes of JSON that are merged over the
 * line's "data", then `payload_length` bytes. Messages come and go as {"type", "data"}. */
#include "server/realtime/wire.h"

#include "base/error.h"
#include "output/values.h"

#include <string.h>

/* The reference library reads no longer line either. */
enum { LONGEST_LINE = 64 << 10 };

typedef struct wyoming_framing {
    realtime_wire head;
    json_t *header; /* of the event that is arriving, once its line is there */
    size_t line_size, data_size, payload_size;
} wyoming_framing;

static void close_wire(realtime_wire *wire)
{
    json_decref(((wyoming_framing *)wire)->header);
}

/* Takes the length out of `*room`. */
static steno_status read_length(size_t *length, const wyoming_framing *framing, const char *name,
                                uint64_t *room, steno_error *error)
{
    const json_t *value = json_object_get(framing->header, name);
    const json_int_t given = json_integer_value(value);
    if ((value && !json_is_null(value) && !json_is_integer(value)) || given < 0)
        return STENO_FAIL(error, STENO_ERROR_FORMAT, "%s must be a number of bytes", name);
    if ((uint64_t)given > *room)
        return STENO_FAIL(error, STENO_ERROR_FORMAT, "the event is larger than the limit of %llu bytes",
                          (unsigned long long)framing->head.largest_message);
    *room -= (uint64_t)given;
    *length = (size_t)given;
    return STENO_OK;
}

static steno_status read_header(wyoming_framing *framing, steno_error *error)
{
    const char *bytes = byte_queue_front(&framing->head.inbox);
    const size_t size = STENO_MIN(byte_queue_size(&framing->head.inbox), (size_t)LONGEST_LINE);
    const char *end = memchr(bytes + framing->line_size, '\n', size - framing->line_size);
    framing->line_size = end ? (size_t)(end - bytes) + 1 : size;
    if (!end && size < LONGEST_LINE)
        return STENO_AGAIN;
    if (!end)
        return STENO_FAIL(error, STENO_ERROR_FORMAT, "an event's line may have at most %d bytes",
                          LONGEST_LINE);
    STENO_TRY(wire_parse(&framing->header, bytes, framing->line_size, error));
    uint64_t room = STENO_MIN(framing->head.largest_message, SIZE_MAX / 2);
    STENO_TRY(read_length(&framing->data_size, framing, "data_length", &room, error));
    return read_length(&framing->payload_size, framing, "payload_length", &room, error);
}

static steno_status merge_data(json_t *event, const char *text, size_t size, steno_error *error)
{
    json_t *data;
    STENO_TRY(wire_parse(&data, text, size, error));
    json_object_update_missing(data, json_object_get(event, "data"));
    return json_object_set_new(event, "data", data) == 0 ? STENO_OK : STENO_FAIL_MEMORY(error);
}

/* Nothing tells where the event after a bad one starts, so the protocol must hang up. */
static steno_status peek(realtime_wire *wire, wire_message *message, steno_error *error)
{
    wyoming_framing *framing = (wyoming_framing *)wire;
    if (!framing->header)
        STENO_TRY(read_header(framing, error));
    const size_t size = framing->line_size + framing->data_size + framing->payload_size;
    if (byte_queue_size(&wire->inbox) < size)
        return STENO_AGAIN;
    const char *data = byte_queue_front(&wire->inbox) + framing->line_size;
    *message = (wire_message){framing->header, data + framing->data_size, framing->payload_size, size};
    framing->header = NULL;
    framing->line_size = 0;
    return framing->data_size > 0 ? merge_data(message->event, data, framing->data_size, error) : STENO_OK;
}

static bool send_event(realtime_wire *wire, json_t *event)
{
    steno_string data = {0};
    value_append(&data, json_incref(json_object_get(event, "data")), JSON_COMPACT);
    const bool is_printed = !data.failed;
    if (is_printed)
        steno_string_format(&wire->outbox.bytes, "{\"type\":\"%s\",\"data_length\":%zu}\n%s",
                            json_string_value(json_object_get(event, "type")), data.count, data.items);
    steno_string_free(&data);
    return is_printed;
}

const wire_format wyoming_wire = {
    .size = sizeof(wyoming_framing),
    .close = close_wire,
    .peek = peek,
    .send = send_event,
};
