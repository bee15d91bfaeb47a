#include "base/memory.h"

#include <stdalign.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

bool steno_array_reserve(void *items, size_t *capacity, size_t count, size_t extra, size_t item_size)
{
    if (extra <= *capacity - count)
        return true;
    size_t bytes;
    if (extra > SIZE_MAX / 2 - count)
        return false;
    const size_t wanted = STENO_MAX(count + extra, count * 2);
    if (!steno_size_multiply(wanted, item_size, &bytes))
        return false;
    void *pointer;
    memcpy(&pointer, items, sizeof pointer);
    pointer = realloc(pointer, bytes);
    if (!pointer)
        return false;
    memcpy(items, &pointer, sizeof pointer);
    *capacity = wanted;
    return true;
}

/* Makes room for `count` more bytes and the NUL. */
static bool string_reserve(steno_string *string, size_t count)
{
    string->failed = string->failed || count == SIZE_MAX || !STENO_ARRAY_RESERVE(string, count + 1);
    return !string->failed;
}

void steno_string_append(steno_string *string, const void *bytes, size_t count)
{
    if (!string_reserve(string, count))
        return;
    if (count > 0)
        memcpy(string->items + string->count, bytes, count);
    string->count += count;
    string->items[string->count] = '\0';
}

STENO_PRINTF(2, 0) static void string_format(steno_string *string, const char *format, va_list arguments)
{
    va_list measured;
    va_copy(measured, arguments);
    const int length = vsnprintf(NULL, 0, format, measured);
    va_end(measured);
    if (!string_reserve(string, length < 0 ? SIZE_MAX : (size_t)length))
        return;
    vsnprintf(string->items + string->count, (size_t)length + 1, format, arguments);
    string->count += (size_t)length;
}

void steno_string_format(steno_string *string, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    string_format(string, format, arguments);
    va_end(arguments);
}

void steno_string_free(steno_string *string)
{
    free(string->items);
    *string = (steno_string){0};
}

char *steno_format(const char *format, ...)
{
    steno_string string = {0};
    va_list arguments;
    va_start(arguments, format);
    string_format(&string, format, arguments);
    va_end(arguments);
    return string.items;
}

bool steno_ends_with(const char *text, const char *ending)
{
    const size_t length = strlen(text), ending_length = strlen(ending);
    return length >= ending_length && strcmp(text + length - ending_length, ending) == 0;
}

/* One allocation a block, so that sanitizers see every overrun. */
struct steno_arena_block {
    struct steno_arena_block *next;
    alignas(16) unsigned char bytes[];
};

void *steno_arena_alloc(steno_arena *arena, size_t count, size_t item_size)
{
    size_t size;
    if (!steno_size_multiply(count, item_size, &size) || size > SIZE_MAX / 2)
        return NULL;
    struct steno_arena_block *block = calloc(1, sizeof *block + size);
    if (!block)
        return NULL;
    block->next = arena->blocks;
    arena->blocks = block;
    return block->bytes;
}

void *steno_arena_copy(steno_arena *arena, const void *bytes, size_t size)
{
    void *copy = size < SIZE_MAX ? steno_arena_alloc(arena, size + 1, 1) : NULL;
    if (copy && size > 0)
        memcpy(copy, bytes, size);
    return copy;
}

void steno_arena_free(steno_arena *arena)
{
    while (arena->blocks) {
        struct steno_arena_block *next = arena->blocks->next;
        free(arena->blocks);
        arena->blocks = next;
    }
}
