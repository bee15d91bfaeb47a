/* The form of an upload: its fields in memory, and its file in a temporary one that has no name. */
#ifndef STENO_APP_SERVER_FORM_H
#define STENO_APP_SERVER_FORM_H

#include "base/memory.h"
#include "steno.h"

#include <stdio.h>

#define FORM_FILE "file"

enum {
    FORM_MOST_FIELDS = 1024,
    FORM_MOST_BYTES = 4 << 20,   /* of the names and values of all fields but the file */
    FORM_LONGEST_TEXT = 1 << 16, /* of what is read from one field, or from all of one list */
};

typedef struct form_field {
    char *name; /* without the "[]" of a list */
    steno_string value;
} form_field;

/* All zeros is empty. */
typedef struct upload_form {
    FILE *file; /* NULL if none came */
    uint64_t file_size;
    bool has_file_name; /* a part had one */
    STENO_ARRAY(form_field) fields;
    size_t field_bytes;
    steno_arena arena;
    steno_error failure; /* the first of a read */
} upload_form;

/* The bytes at `offset` of the part called `name`; parts come in order. */
steno_status form_append(upload_form *form, const char *name, uint64_t offset, const char *bytes, size_t size,
                         steno_error *error);
/* Refuses a form without a file. */
steno_status form_finish(upload_form *form, steno_error *error);
void form_free(upload_form *form);

/* Each sets `*value` from the last field of that name and returns true, unless there is none or it is empty.
 * A value of the wrong kind is remembered for `form_check`, so that a run of them needs one check. */
bool form_text(upload_form *form, const char *name, const char **value);
bool form_boolean(upload_form *form, const char *name, bool *value);
bool form_integer(upload_form *form, const char *name, int *value);
bool form_number(upload_form *form, const char *name, float *value);
/* `choices` ends with NULL, and `*value` is a place in it. */
bool form_choice(upload_form *form, const char *name, const char *const *choices, int *value);

/* Every field of that name: `*value` gets bit `1u << place` for each. */
void form_choices(upload_form *form, const char *name, const char *const *choices, unsigned *value);
typedef STENO_ARRAY(const char *) form_texts;
/* Likewise, appended to `values`. */
void form_list(upload_form *form, const char *name, form_texts *values);

/* Refuses a boolean field that is true, since it asks for what steno lacks. */
steno_status form_refuse_wish(upload_form *form, const char *name, steno_error *error);
steno_status form_check(const upload_form *form, steno_error *error);

#endif
