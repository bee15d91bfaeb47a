#include "formats/protobuf.h"

uint64_t steno_protobuf_varint(steno_cursor *cursor)
{
    uint64_t value = 0;
    for (int shift = 0; shift < 64; shift += 7) {
        const uint8_t *byte = steno_cursor_take(cursor, 1);
        if (!byte)
            return 0;
        value |= (uint64_t)(*byte & 0x7F) << shift;
        if (*byte < 0x80)
            return value;
    }
    *cursor = (steno_cursor){.cut = true};
    return 0;
}

bool steno_protobuf_next(steno_cursor *message, steno_protobuf_field *next)
{
    if (message->left == 0)
        return false;
    const uint64_t key = steno_protobuf_varint(message), wire = key & 7;
    uint64_t size = wire == STENO_WIRE_64_BITS ? 8 : wire == STENO_WIRE_32_BITS ? 4 : UINT64_MAX;
    if (wire == STENO_WIRE_BYTES) {
        size = steno_protobuf_varint(message);
    } else if (wire == STENO_WIRE_VARINT) {
        steno_cursor after = *message;
        steno_protobuf_varint(&after);
        size = after.cut ? UINT64_MAX : message->left - after.left;
    }
    if (key >> 3 == 0) /* no field has that number, so zeros are not a message */
        size = UINT64_MAX;
    *next = (steno_protobuf_field){key >> 3, steno_cursor_part(message, size)};
    return !message->cut;
}

steno_cursor steno_protobuf_find(steno_cursor message, uint64_t number)
{
    for (steno_protobuf_field f; steno_protobuf_next(&message, &f);)
        if (f.number == number)
            return f.payload;
    return (steno_cursor){0};
}
