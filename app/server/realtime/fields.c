#include "server/realtime/fields.h"

#include "base/error.h"

#include <string.h>

enum { LONGEST_NOTES = 1000 };

void field_refuse(field_reader *reader, const char *name, const char *reason)
{
    if (reader->error.status == STENO_OK)
        steno_error_set(&reader->error, STENO_ERROR_ARGUMENT, "%s %s", name, reason);
}

void field_ignore(field_reader *reader, const char *name, const char *reason)
{
    if (reader->ignored.count < LONGEST_NOTES)
        steno_string_format(&reader->ignored, "%s%s %s", reader->ignored.count > 0 ? "; " : "", name, reason);
}

static void object_to_type(field_reader *reader, const char *name, const char *reason)
{
    (reader->forgives_types ? field_ignore : field_refuse)(reader, name, reason);
}

const json_t *field_get(field_reader *reader, const json_t *object, const char *name, json_type type)
{
    static const char *const demands[] = {
        [JSON_OBJECT] = "must be an object",   [JSON_ARRAY] = "must be an array",
        [JSON_STRING] = "must be a string",    [JSON_REAL] = "must be a number",
        [JSON_TRUE] = "must be true or false",
    };
    const json_t *value = json_object_get(object, name);
    if (!value || json_is_null(value))
        return NULL;
    if (json_typeof(value) == type || (type == JSON_REAL && json_is_integer(value)) ||
        (type == JSON_TRUE && json_is_false(value)))
        return value;
    object_to_type(reader, name, demands[type]);
    return NULL;
}

const char *field_string(field_reader *reader, const json_t *object, const char *name)
{
    return json_string_value(field_get(reader, object, name, JSON_STRING));
}

bool field_is_null(const json_t *object, const char *name)
{
    const json_t *value = json_object_get(object, name);
    return json_is_null(value);
}

void field_flag(field_reader *reader, const json_t *object, const char *name, bool *flag)
{
    const json_t *value = field_get(reader, object, name, JSON_TRUE);
    if (value)
        *flag = json_is_true(value);
}

bool field_number(field_reader *reader, const json_t *object, const char *name, double *number, double least,
                  double most)
{
    const json_t *value = field_get(reader, object, name, JSON_REAL);
    const bool fits = value && json_number_value(value) >= least && json_number_value(value) <= most;
    if (fits) {
        *number = json_number_value(value);
    } else if (value) {
        char reason[80];
        snprintf(reason, sizeof reason, "must be between %.10g and %.10g", least, most);
        field_refuse(reader, name, reason);
    }
    return fits;
}

void field_integer(field_reader *reader, const json_t *object, const char *name, int *integer, int least,
                   int most)
{
    double number;
    if (field_number(reader, object, name, &number, least, most))
        *integer = (int)number;
}

void field_text(field_reader *reader, const json_t *object, const char *name, char *text, size_t capacity)
{
    const char *given = field_is_null(object, name) ? "" : field_string(reader, object, name);
    if (given && strlen(given) < capacity) {
        memcpy(text, given, strlen(given) + 1);
    } else if (given) {
        char reason[80];
        snprintf(reason, sizeof reason, "may have at most %zu bytes", capacity - 1);
        field_refuse(reader, name, reason);
    }
}

void field_model(field_reader *reader, const json_t *object, const char *name)
{
    const char *model = field_string(reader, object, name);
    if (model && reader->error.status == STENO_OK)
        catalog_find(reader->server->catalog, model, &reader->settings.model, &reader->error);
}

void field_hotwords(field_reader *reader, const json_t *object, const char *name)
{
    const json_t *list = field_get(reader, object, name, JSON_ARRAY);
    for (size_t i = 0; i < json_array_size(list); i++) {
        const char *phrase = json_string_value(json_array_get(list, i));
        if (!phrase) {
            object_to_type(reader, name, "must hold strings");
            return;
        }
        if (!session_settings_add_hotword(&reader->settings, phrase)) {
            field_ignore(reader, name, "has more phrases than there is room for, and the last are left out");
            return;
        }
    }
}
