#include "server/realtime/wire.h"

#include "base/error.h"
#include "base/json.h"

#include <stdlib.h>

enum { MOST_VALUES = 10000 }; /* in a message; its audio is one, since base64 has no commas */

realtime_wire *wire_create(const wire_format *format, uint64_t largest_message)
{
    realtime_wire *wire = calloc(1, format->size);
    if (!wire)
        return NULL;
    *wire = (realtime_wire){.format = format, .largest_message = largest_message};
    if (!format->open || format->open(wire))
        return wire;
    free(wire);
    return NULL;
}

void wire_free(realtime_wire *wire)
{
    if (!wire)
        return;
    if (wire->format->close)
        wire->format->close(wire);
    byte_queue_free(&wire->inbox);
    byte_queue_free(&wire->outbox);
    free(wire);
}

void wire_receive(realtime_wire *wire, const char *bytes, size_t size)
{
    if (wire->is_closed)
        return;
    if (wire->format->receive)
        wire->format->receive(wire, bytes, size);
    else
        steno_string_append(&wire->inbox.bytes, bytes, size);
    if (wire->inbox.bytes.failed)
        wire_hang_up(wire, WIRE_FAILED);
}

steno_status wire_peek(realtime_wire *wire, wire_message *message, steno_error *error)
{
    *message = (wire_message){0};
    return wire->is_closed ? STENO_AGAIN : wire->format->peek(wire, message, error);
}

void wire_drop(realtime_wire *wire, wire_message *message)
{
    json_decref(message->event);
    byte_queue_drop(&wire->inbox, message->size);
}

void wire_send(realtime_wire *wire, json_t *event)
{
    if (!wire->is_closed && (!event || !wire->format->send(wire, event) || wire->outbox.bytes.failed))
        wire_hang_up(wire, WIRE_FAILED);
    json_decref(event);
}

void wire_ping(realtime_wire *wire)
{
    if (!wire->is_closed && wire->format->ping)
        wire->format->ping(wire);
}

void wire_hang_up(realtime_wire *wire, wire_farewell farewell)
{
    if (!wire->is_closed && wire->format->hang_up)
        wire->format->hang_up(wire, farewell);
    wire->is_closed = true;
}

steno_status wire_parse(json_t **object, const char *text, size_t size, steno_error *error)
{
    *object = NULL;
    if (steno_json_count_values(text, size) > MOST_VALUES)
        return STENO_FAIL(error, STENO_ERROR_FORMAT, "a message may hold at most %d commas and brackets",
                          MOST_VALUES);
    json_t *value;
    steno_json_fault fault;
    const steno_status status = steno_json_parse(&value, text, size, 0, &fault);
    if (status == STENO_ERROR_MEMORY)
        return STENO_FAIL_MEMORY(error);
    if (status != STENO_OK && fault.is_cut)
        return STENO_FAIL(error, STENO_ERROR_FORMAT, "invalid JSON: it ends too early");
    if (status != STENO_OK)
        return STENO_FAIL(error, STENO_ERROR_FORMAT, "invalid JSON at line %d, column %d", fault.line,
                          fault.column);
    if (!json_is_object(value)) {
        json_decref(value);
        return STENO_FAIL(error, STENO_ERROR_FORMAT, "a message must be a JSON object");
    }
    *object = value;
    return STENO_OK;
}
