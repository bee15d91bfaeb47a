/* What to offer for a value. */
#include "manual.h"

#include "hub/names.h"

#include <string.h>

/* The values whose help lists them. */
static const char *const listed_values[] = {"FORMAT", "TYPE", "DEVICE", "TIER"};

const char *manual_offered_paths(const char *name)
{
    if (strstr(name, "FILE") || strstr(name, "MODEL"))
        return "files";
    return strstr(name, "FOLDER") ? "folders" : "none";
}

/* Past what joins two items of a list, or NULL at its end. */
static const char *next_item(const char *text)
{
    static const char *const joints[] = {", or ", " or ", ", "};
    for (size_t i = 0; i < STENO_COUNT(joints); i++)
        if (strncmp(text, joints[i], strlen(joints[i])) == 0)
            return text + strlen(joints[i]);
    return NULL;
}

static void print_list(const char *help)
{
    const char *colon = strstr(help, ": ");
    for (const char *item = colon ? colon + 2 : help; item;) {
        const size_t length = strcspn(item, " ,;");
        if (!memchr(item, ':', length)) /* a pattern, such as vulkan:N */
            printf(" %.*s", (int)length, item);
        item = next_item(item + length);
    }
}

void manual_print_offered_words(const char *name, const char *help)
{
    if (strstr(name, "MODEL"))
        for (size_t i = 0; i < hub_short_name_count; i++)
            printf(" %s", hub_short_names[i].name);
    for (size_t i = 0; i < STENO_COUNT(listed_values); i++)
        if (strcmp(name, listed_values[i]) == 0)
            print_list(help);
}
