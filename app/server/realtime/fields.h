/* Reading settings from a client's JSON. The first failure is remembered, so that a run of fields needs one
 * check. A field that is absent leaves its setting alone, and so does a null one, unless it says otherwise.
 */
#ifndef STENO_APP_SERVER_REALTIME_FIELDS_H
#define STENO_APP_SERVER_REALTIME_FIELDS_H

#include "server/realtime/session_settings.h"

typedef struct field_reader {
    server_state *server;
    session_settings settings; /* as they would be */
    bool forgives_types;       /* a value of the wrong type is ignored, not refused */
    steno_error error;
    steno_string ignored; /* sentences on what has no effect; the caller's to free */
} field_reader;

/* Each takes a whole sentence but its subject, `name`. */
void field_refuse(field_reader *reader, const char *name, const char *reason);
void field_ignore(field_reader *reader, const char *name, const char *reason);

/* NULL unless it is there and of the type. JSON_TRUE stands for both booleans, JSON_REAL for any number.
 * `object` may be NULL. */
const json_t *field_get(field_reader *reader, const json_t *object, const char *name, json_type type);
const char *field_string(field_reader *reader, const json_t *object, const char *name);
bool field_is_null(const json_t *object, const char *name);

void field_flag(field_reader *reader, const json_t *object, const char *name, bool *flag);
/* False if `*number` was left alone. */
bool field_number(field_reader *reader, const json_t *object, const char *name, double *number, double least,
                  double most);
void field_integer(field_reader *reader, const json_t *object, const char *name, int *integer, int least,
                   int most);
/* Null empties it. */
void field_text(field_reader *reader, const json_t *object, const char *name, char *text, size_t capacity);

/* These go to `reader->settings`. Hot words are added; those for which there is no room are ignored. */
void field_model(field_reader *reader, const json_t *object, const char *name);
void field_hotwords(field_reader *reader, const json_t *object, const char *name);

#endif
