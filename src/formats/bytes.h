/* Little-endian numbers at any alignment, and a reader that cannot leave its bytes. */
#ifndef STENO_FORMATS_BYTES_H
#define STENO_FORMATS_BYTES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* Numbers are copied as they lie, which is what lets loops over them vectorise. */
#if defined(__BYTE_ORDER__) && __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "steno needs a little-endian processor"
#endif

static inline uint16_t steno_load_u16(const uint8_t *bytes)
{
    uint16_t value;
    memcpy(&value, bytes, sizeof value);
    return value;
}

static inline uint32_t steno_load_u32(const uint8_t *bytes)
{
    uint32_t value;
    memcpy(&value, bytes, sizeof value);
    return value;
}

static inline uint64_t steno_load_u64(const uint8_t *bytes)
{
    uint64_t value;
    memcpy(&value, bytes, sizeof value);
    return value;
}

/* Reading past the end sets `cut` and gives NULL or 0, then and ever after, so a run of reads needs one
 * check. */
typedef struct steno_cursor {
    const uint8_t *at;
    size_t left;
    bool cut;
} steno_cursor;

static inline const uint8_t *steno_cursor_take(steno_cursor *cursor, uint64_t size)
{
    if (cursor->cut || size > cursor->left) {
        *cursor = (steno_cursor){.cut = true};
        return NULL;
    }
    const uint8_t *bytes = cursor->at;
    cursor->at = size > 0 ? bytes + size : bytes; /* which may be NULL */
    cursor->left -= (size_t)size;
    return bytes;
}

static inline uint32_t steno_cursor_u32(steno_cursor *cursor)
{
    const uint8_t *bytes = steno_cursor_take(cursor, sizeof(uint32_t));
    return bytes ? steno_load_u32(bytes) : 0;
}

static inline uint64_t steno_cursor_u64(steno_cursor *cursor)
{
    const uint8_t *bytes = steno_cursor_take(cursor, sizeof(uint64_t));
    return bytes ? steno_load_u64(bytes) : 0;
}

/* Whether the next bytes are the characters of `text`. */
static inline bool steno_cursor_sees(steno_cursor cursor, const char *text)
{
    const uint8_t *bytes = steno_cursor_take(&cursor, strlen(text));
    return bytes && memcmp(bytes, text, strlen(text)) == 0;
}

/* Passes the characters of `text` if they come next. */
static inline bool steno_cursor_skip(steno_cursor *cursor, const char *text)
{
    return steno_cursor_sees(*cursor, text) && steno_cursor_take(cursor, strlen(text));
}

/* The next `size` bytes as a cursor of their own, which is cut if there are not so many. */
static inline steno_cursor steno_cursor_part(steno_cursor *cursor, uint64_t size)
{
    const uint8_t *bytes = steno_cursor_take(cursor, size);
    return cursor->cut ? *cursor : (steno_cursor){.at = bytes, .left = (size_t)size};
}

/* Whether what is left is exactly `text`. */
static inline bool steno_cursor_is(steno_cursor cursor, const char *text)
{
    return cursor.left == strlen(text) && steno_cursor_sees(cursor, text);
}

#define STENO_BYTE_ORDER_MARK "\xEF\xBB\xBF"

#endif
