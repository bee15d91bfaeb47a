#include "server/form.h"

#include "base/error.h"
#include "base/file.h"

#include <errno.h>
#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <utf8proc.h>

/* ---- Filling --------------------------------------------------------------------------------------- */

static steno_status fail_to_store(steno_error *error)
{
    return STENO_FAIL(error, STENO_ERROR_IO, "cannot keep the upload in a temporary file: %s",
                      strerror(errno));
}

static steno_status append_to_file(upload_form *form, uint64_t offset, const char *bytes, size_t size,
                                   steno_error *error)
{
    if (offset != form->file_size)
        return STENO_FAIL(error, STENO_ERROR_ARGUMENT, "the form has more than one '" FORM_FILE "'");
    if (!form->file)
        form->file = steno_file_temporary(getenv("TMPDIR"));
    if (!form->file || (size > 0 && fwrite(bytes, 1, size, form->file) != size))
        return fail_to_store(error);
    form->file_size += size;
    return STENO_OK;
}

/* A part may be announced with no bytes and then come again from its start, so an empty one is replaced. */
static steno_status start_field(upload_form *form, const char *name, steno_error *error)
{
    if (form->fields.count > 0 && form->fields.items[form->fields.count - 1].value.count == 0)
        steno_string_free(&form->fields.items[--form->fields.count].value);
    if (form->fields.count == FORM_MOST_FIELDS)
        return STENO_FAIL(error, STENO_ERROR_ARGUMENT, "the form has more than %d fields", FORM_MOST_FIELDS);
    const size_t length = strlen(name) - (steno_ends_with(name, "[]") ? 2 : 0);
    form->field_bytes += length + 1;
    const form_field field = {.name = steno_arena_copy(&form->arena, name, length)};
    return field.name && STENO_ARRAY_PUSH(&form->fields, field) ? STENO_OK : STENO_FAIL_MEMORY(error);
}

steno_status form_append(upload_form *form, const char *name, uint64_t offset, const char *bytes, size_t size,
                         steno_error *error)
{
    if (strcmp(name, FORM_FILE) == 0)
        return append_to_file(form, offset, bytes, size, error);
    if (offset == 0 || form->fields.count == 0)
        STENO_TRY(start_field(form, name, error));
    form->field_bytes += size;
    if (form->field_bytes > FORM_MOST_BYTES)
        return STENO_FAIL(error, STENO_ERROR_ARGUMENT,
                          "the form's fields hold more than %d MiB; the audio belongs in '" FORM_FILE "'",
                          FORM_MOST_BYTES >> 20);
    steno_string *value = &form->fields.items[form->fields.count - 1].value;
    steno_string_append(value, bytes, size);
    return value->failed ? STENO_FAIL_MEMORY(error) : STENO_OK;
}

steno_status form_finish(upload_form *form, steno_error *error)
{
    if (!form->file)
        return STENO_FAIL(error, STENO_ERROR_ARGUMENT, "multipart field '" FORM_FILE "' is required");
    return fflush(form->file) == 0 ? STENO_OK : fail_to_store(error);
}

void form_free(upload_form *form)
{
    if (form->file)
        fclose(form->file);
    for (size_t i = 0; i < form->fields.count; i++)
        steno_string_free(&form->fields.items[i].value);
    free(form->fields.items);
    steno_arena_free(&form->arena);
    *form = (upload_form){0};
}

/* ---- Reading --------------------------------------------------------------------------------------- */

static bool expect(upload_form *form, bool is_met, const char *name, const char *wanted)
{
    if (!is_met && form->failure.status == STENO_OK)
        steno_error_set(&form->failure, STENO_ERROR_ARGUMENT, "%s must be %s", name, wanted);
    return is_met;
}

/* The next value of that name from field `*at` on, or NULL. `*total` counts the bytes that were given. */
static const char *next_text(upload_form *form, const char *name, size_t *at, size_t *total)
{
    while (*at < form->fields.count) {
        const form_field *field = &form->fields.items[(*at)++];
        const char *text = field->value.items;
        if (field->value.count == 0 || strcmp(field->name, name) != 0)
            continue;
        *total += field->value.count;
        if (expect(form, *total <= FORM_LONGEST_TEXT, name, "at most 64 KiB long") &&
            expect(form,
                   strlen(text) == field->value.count &&
                       utf8proc_decompose((const utf8proc_uint8_t *)text, 0, NULL, 0, UTF8PROC_NULLTERM) >= 0,
                   name, "UTF-8 text"))
            return text;
    }
    return NULL;
}

bool form_text(upload_form *form, const char *name, const char **value)
{
    size_t at = 0, total = 0;
    for (const char *text; (text = next_text(form, name, &at, &total));)
        *value = text;
    return total > 0 && form->failure.status == STENO_OK;
}

void form_list(upload_form *form, const char *name, form_texts *values)
{
    size_t at = 0, total = 0;
    for (const char *text; (text = next_text(form, name, &at, &total));)
        if (!STENO_ARRAY_PUSH(values, text))
            (void)STENO_FAIL_MEMORY(&form->failure);
}

/* In any case; or -1. */
static int place_of(const char *text, const char *const *choices)
{
    for (int place = 0; choices[place]; place++)
        if (strcasecmp(text, choices[place]) == 0)
            return place;
    return -1;
}

static int choose(upload_form *form, const char *name, const char *text, const char *const *choices)
{
    const int place = place_of(text, choices);
    if (place >= 0)
        return place;
    steno_string list = {0};
    for (int i = 0; choices[i]; i++)
        steno_string_format(&list, "%s%s", i == 0 ? "" : choices[i + 1] ? ", " : " or ", choices[i]);
    expect(form, false, name, list.failed ? "something else" : list.items);
    steno_string_free(&list);
    return -1;
}

bool form_choice(upload_form *form, const char *name, const char *const *choices, int *value)
{
    const char *text = "";
    const int place = form_text(form, name, &text) ? choose(form, name, text, choices) : -1;
    if (place >= 0)
        *value = place;
    return place >= 0;
}

void form_choices(upload_form *form, const char *name, const char *const *choices, unsigned *value)
{
    size_t at = 0, total = 0;
    for (const char *text; (text = next_text(form, name, &at, &total));) {
        const int place = choose(form, name, text, choices);
        if (place >= 0)
            *value |= 1U << place;
    }
}

bool form_boolean(upload_form *form, const char *name, bool *value)
{
    static const char *const words[] = {"false", "true", "0", "1", "no", "yes", "n", "y", "off", "on", NULL};
    const char *text = "";
    if (!form_text(form, name, &text) || !expect(form, place_of(text, words) >= 0, name, "a boolean"))
        return false;
    *value = place_of(text, words) % 2;
    return true;
}

static bool read_number(upload_form *form, const char *name, bool is_whole, double *number)
{
    const char *text = "";
    if (!form_text(form, name, &text))
        return false;
    char *end;
    *number = strtod(text, &end);
    const bool fits =
        is_whole ? fabs(*number) <= INT_MAX && *number == floor(*number) : isfinite((float)*number);
    return expect(form, !*end && fits, name, is_whole ? "a whole number" : "a number");
}

bool form_integer(upload_form *form, const char *name, int *value)
{
    double number;
    if (!read_number(form, name, true, &number))
        return false;
    *value = (int)number;
    return true;
}

bool form_number(upload_form *form, const char *name, float *value)
{
    double number;
    if (!read_number(form, name, false, &number))
        return false;
    *value = (float)number;
    return true;
}

steno_status form_refuse_wish(upload_form *form, const char *name, steno_error *error)
{
    bool is_wanted = false;
    form_boolean(form, name, &is_wanted);
    return is_wanted ? STENO_FAIL(error, STENO_ERROR_UNSUPPORTED, "steno has no %s", name) : STENO_OK;
}

steno_status form_check(const upload_form *form, steno_error *error)
{
    return steno_error_pass(error, &form->failure);
}
