/* What Jansson lacks when memory runs out. */
#ifndef STENO_BASE_JSON_H
#define STENO_BASE_JSON_H

#include "steno.h"

#include <jansson.h>

typedef struct steno_json_fault {
    bool is_cut; /* the text ends too early */
    int line, column;
} steno_json_fault;

/* As `json_loadb` with JSON_DECODE_ANY, but safe without memory. Gives STENO_OK, STENO_ERROR_MEMORY, or
 * STENO_ERROR_FORMAT and `fault`. */
steno_status steno_json_parse(json_t **value, const void *text, size_t size, size_t flags,
                              steno_json_fault *fault);

/* For building in straight-line code. Each takes a container and a new value and gives the container back;
 * if either is NULL or memory runs out, it frees both and gives NULL. */

static inline json_t *steno_json_with_item(json_t *list, json_t *value)
{
    if (json_array_append_new(list, value) == 0)
        return list;
    json_decref(list);
    return NULL;
}

static inline json_t *steno_json_with_member(json_t *object, const char *key, json_t *value)
{
    if (json_object_set_new(object, key, value) == 0)
        return object;
    json_decref(object);
    return NULL;
}

/* The commas and opening brackets of a text, of which every value but the outermost follows one. A parsed
 * value takes up to a hundred times the memory of its text, so a stranger's are counted first. */
static inline size_t steno_json_count_values(const char *text, size_t size)
{
    size_t count = 0;
    for (size_t i = 0; i < size; i++)
        count += text[i] == ',' || text[i] == '[' || text[i] == '{';
    return count;
}

#endif
