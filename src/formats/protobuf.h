/* Walks the fields of a protobuf message where it lies. */
#ifndef STENO_FORMATS_PROTOBUF_H
#define STENO_FORMATS_PROTOBUF_H

#include "formats/bytes.h"

/* The low three bits of a field's key. */
enum { STENO_WIRE_VARINT = 0, STENO_WIRE_64_BITS = 1, STENO_WIRE_BYTES = 2, STENO_WIRE_32_BITS = 5 };

/* A varint's bytes are its payload, so a repeated number reads the same whether it is packed or not. */
typedef struct steno_protobuf_field {
    uint64_t number;
    steno_cursor payload;
} steno_protobuf_field;

uint64_t steno_protobuf_varint(steno_cursor *cursor);
/* False at the end of the message, which is then cut if it was not whole. */
bool steno_protobuf_next(steno_cursor *message, steno_protobuf_field *next);
/* Empty if there is no such field. */
steno_cursor steno_protobuf_find(steno_cursor message, uint64_t number);

#endif
