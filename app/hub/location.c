/* Where the cache is. libparakeet has this file and no other of the hub's. */
#include "hub/cache.h"

#include <stdlib.h>

/* The first variable that is set gives the cache. */
static const struct {
    const char *variable, *below;
} cache_roots[] = {
    {"STENO_CACHE", NULL},
#if defined(_WIN32)
    {"LOCALAPPDATA", "steno"},
#elif defined(__APPLE__)
    {"HOME", "Library/Caches/steno"},
#else
    {"XDG_CACHE_HOME", "steno"},
    {"HOME", ".cache/steno"},
#endif
};

const char *hub_setting(const char *name)
{
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

static void append_part(steno_string *path, const char *part)
{
    if (part && !path->failed)
        steno_string_format(path, "%s%s", steno_ends_with(path->items, "/") ? "" : "/", part);
}

char *hub_cache_path(const char *name)
{
    for (size_t i = 0; i < STENO_COUNT(cache_roots); i++) {
        const char *base = hub_setting(cache_roots[i].variable), *below = cache_roots[i].below;
        if (!base)
            continue;
        steno_string path = {0};
        steno_string_format(&path, "%s", base);
        append_part(&path, below);
        append_part(&path, name);
        if (path.failed)
            steno_string_free(&path);
        return path.items;
    }
    return NULL;
}
