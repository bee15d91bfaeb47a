/* Building JSON in straight-line code. Each takes a container and a new value and gives the container back;
 * if either is NULL or memory runs out, it frees both and gives NULL. */
#ifndef STENO_BASE_JSON_H
#define STENO_BASE_JSON_H

#include <jansson.h>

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

#endif
