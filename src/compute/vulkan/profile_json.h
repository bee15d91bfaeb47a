/* A profile as JSON, under Vulkan's own names. The layout is data, so the tests' reader cannot drift from it.
 */
#ifndef STENO_COMPUTE_VULKAN_PROFILE_JSON_H
#define STENO_COMPUTE_VULKAN_PROFILE_JSON_H

#include "compute/vulkan/profile.h"

#include <jansson.h>

/* Each is a new value, or NULL if memory ran out. */
json_t *steno_vulkan_profile_json(const steno_vulkan_profile *profile);
json_t *steno_vulkan_version_json(uint32_t version);

typedef enum steno_vulkan_field_kind {
    STENO_VULKAN_FIELD_NUMBER, /* of 32 or 64 bits */
    STENO_VULKAN_FIELD_TRIPLE,
    STENO_VULKAN_FIELD_REAL,
    STENO_VULKAN_FIELD_BOOLEAN,
    STENO_VULKAN_FIELD_TEXT,
    STENO_VULKAN_FIELD_VERSION, /* "1.3.302" */
    STENO_VULKAN_FIELD_HEX,     /* "0x1002" */
    STENO_VULKAN_FIELD_UUID,    /* 32 hexadecimal digits */
    STENO_VULKAN_FIELD_CHOICE,  /* a name, or the number if it has none */
    STENO_VULKAN_FIELD_FLAGS,   /* a list of those, one for each bit */
} steno_vulkan_field_kind;

/* Lists of these three end with an entry that has no name or key. */
typedef struct steno_vulkan_value_name {
    const char *name;
    uint32_t value;
} steno_vulkan_value_name;

typedef struct steno_vulkan_field {
    const char *key;
    steno_vulkan_field_kind kind;
    size_t offset, size;
    const steno_vulkan_value_name *names;
} steno_vulkan_field;

/* An object of the profile's fields; or, with a capacity, a list of objects of an array's items. */
typedef struct steno_vulkan_section {
    const char *key;
    const steno_vulkan_field *fields;
    size_t offset, item_size, capacity, count_offset;
} steno_vulkan_section;

/* All but "extensions", which is a list of names. */
extern const steno_vulkan_section steno_vulkan_profile_sections[];

#endif
