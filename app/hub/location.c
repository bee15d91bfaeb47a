/* Where the cache is. libparakeet has this file and no other of the hub's. */
#include "hub/cache.h"

#include <stdlib.h>

/* The first variable that is set gives the folder in which programs keep their caches. */
static const struct {
    const char *variable, *below;
} user_caches[] = {
#if defined(_WIN32)
    {"LOCALAPPDATA", ""},
#elif defined(__APPLE__)
    {"HOME", "Library/Caches/"},
#else
    {"XDG_CACHE_HOME", ""},
    {"HOME", ".cache/"},
#endif
};

const char *hub_setting(const char *name)
{
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

static const char *separator_after(const char *folder)
{
    return steno_ends_with(folder, "/") ? "" : "/";
}

char *hub_user_cache(const char *program)
{
    for (size_t i = 0; i < STENO_COUNT(user_caches); i++) {
        const char *base = hub_setting(user_caches[i].variable);
        if (base)
            return steno_format("%s%s%s%s", base, separator_after(base), user_caches[i].below, program);
    }
    return NULL;
}

char *hub_cache_path(const char *name)
{
    const char *chosen = hub_setting("STENO_CACHE");
    char *root = chosen ? steno_format("%s", chosen) : hub_user_cache("steno");
    if (!root || !name)
        return root;
    char *path = steno_format("%s%s%s", root, separator_after(root), name);
    free(root);
    return path;
}

char *hub_runtime_cache(void)
{
    const char *chosen = hub_setting("STENO_RUNTIME_CACHE");
    return chosen ? steno_format("%s", chosen) : hub_cache_path("runtime");
}
