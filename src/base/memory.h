/* Checked sizes, growing arrays, arenas and whole pages. */
#ifndef STENO_BASE_MEMORY_H
#define STENO_BASE_MEMORY_H

#include "base/compiler.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* False if the product overflows. */
static inline bool steno_size_multiply(size_t a, size_t b, size_t *product)
{
    *product = a * b;
    return b == 0 || a <= SIZE_MAX / b;
}

/* A growing array; all zeros is empty. Release it with `free(array.items)`. */
#define STENO_ARRAY(type)                                                                                    \
    struct {                                                                                                 \
        type *items;                                                                                         \
        size_t count, capacity;                                                                              \
    }

/* Each gives false, and leaves the array as it was, if memory ran out. */
#define STENO_ARRAY_RESERVE(array, extra)                                                                    \
    steno_array_reserve(&(array)->items, &(array)->capacity, (array)->count, extra, sizeof *(array)->items)
#define STENO_ARRAY_PUSH(array, item)                                                                        \
    (STENO_ARRAY_RESERVE(array, 1) && ((array)->items[(array)->count++] = (item), true))

/* `items` is the address of the array's pointer. */
bool steno_array_reserve(void *items, size_t *capacity, size_t count, size_t extra, size_t item_size);

/* Bytes being joined. After any append `items` is NUL-terminated. A failed append is remembered in
 * `failed`, so that a run of them needs one check. */
typedef struct steno_string {
    char *items;
    size_t count, capacity;
    bool failed;
} steno_string;

void steno_string_append(steno_string *string, const void *bytes, size_t count);
void steno_string_format(steno_string *string, const char *format, ...) STENO_PRINTF(2, 3);
void steno_string_free(steno_string *string);

/* A new formatted string for `free`, or NULL. */
char *steno_format(const char *format, ...) STENO_PRINTF(1, 2);

bool steno_ends_with(const char *text, const char *ending);

/* Allocations that are freed together; all zeros is empty. */
typedef struct steno_arena {
    struct steno_arena_block *blocks;
} steno_arena;

/* `count` zeroed items, aligned for any type, or NULL. */
void *steno_arena_alloc(steno_arena *arena, size_t count, size_t item_size);
/* A copy of `size` bytes with a NUL after them, or NULL. */
void *steno_arena_copy(steno_arena *arena, const void *bytes, size_t size);
void steno_arena_free(steno_arena *arena);

/* Zeroed, page-aligned memory that costs nothing until it is touched, or NULL. `dense` says that all of it
 * will be, so huge pages are worth asking for. */
void *steno_pages_alloc(size_t size, bool dense);
/* Gives the whole pages within a range back to the system. What they then hold is undefined. */
void steno_pages_discard(void *bytes, size_t size);
void steno_pages_free(void *pages, size_t size);

#endif
