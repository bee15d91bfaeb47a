#include "hub/names.h"

#include "base/compiler.h"

#include <string.h>

const hub_short_name hub_short_names[] = {
    {"whisper-tiny", "openai/whisper-tiny", 155, "99 languages; the fastest"},
    {"whisper-tiny.en", "openai/whisper-tiny.en", 155, "English"},
    {"whisper-base", "openai/whisper-base", 295, "99 languages"},
    {"whisper-base.en", "openai/whisper-base.en", 295, "English"},
    {"whisper-small", "openai/whisper-small", 970, "99 languages"},
    {"whisper-small.en", "openai/whisper-small.en", 970, "English"},
    {"whisper-medium", "openai/whisper-medium", 3100, "99 languages"},
    {"whisper-medium.en", "openai/whisper-medium.en", 3100, "English"},
    {"whisper-large-v1", "openai/whisper-large", 6200, "99 languages"},
    {"whisper-large-v2", "openai/whisper-large-v2", 6200, "99 languages"},
    {"whisper-large-v3", "openai/whisper-large-v3", 3100, "100 languages"},
    {"whisper-large-v3-turbo", "openai/whisper-large-v3-turbo", 1600, "100 languages; cannot translate"},
    {"distil-small.en", "distil-whisper/distil-small.en", 335, "English; distilled"},
    {"distil-medium.en", "distil-whisper/distil-medium.en", 790, "English; distilled"},
    {"distil-large-v2", "distil-whisper/distil-large-v2", 1500, "English; distilled"},
    {"distil-large-v3", "distil-whisper/distil-large-v3", 1500, "English; distilled"},
};
const size_t hub_short_name_count = STENO_COUNT(hub_short_names);

const hub_short_name *hub_find_short_name(const char *model)
{
    for (size_t i = 0; i < hub_short_name_count; i++)
        if (strcmp(model, hub_short_names[i].name) == 0 || strcmp(model, hub_short_names[i].source) == 0)
            return &hub_short_names[i];
    return NULL;
}

/* The length of the plain name at the start of `text`, or 0. Windows would drop a dot at its end. */
static size_t plain_length(const char *text)
{
    const size_t length = strspn(text, "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789._-");
    return length > 0 && text[0] != '.' && text[length - 1] != '.' ? length : 0;
}

bool hub_is_plain_name(const char *name)
{
    const size_t length = plain_length(name);
    return length > 0 && name[length] == '\0';
}

static bool is_source(const char *text)
{
    const char *part = text;
    while (plain_length(part) > 0 && part[plain_length(part)] == '/')
        part += plain_length(part) + 1;
    return part != text && hub_is_plain_name(part) && strlen(text) <= HUB_MAX_SOURCE;
}

const char *hub_source_of(const char *model)
{
    static const char scheme[] = "hf://";
    const hub_short_name *known = hub_find_short_name(model);
    if (known)
        return known->source;
    if (strncmp(model, scheme, strlen(scheme)) == 0)
        model += strlen(scheme);
    return is_source(model) ? model : NULL;
}

size_t hub_repository_length(const char *source)
{
    const size_t owner = strcspn(source, "/") + 1;
    return owner + strcspn(source + owner, "/");
}

bool hub_ends_with(const char *text, const char *ending)
{
    const size_t length = strlen(text), ending_length = strlen(ending);
    return length >= ending_length && strcmp(text + length - ending_length, ending) == 0;
}
