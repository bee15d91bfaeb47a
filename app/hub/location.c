/* Where the cache is. libparakeet has this file and no other of the hub's. */
#include "hub/cache.h"

#include "base/file.h"
#ifdef _WIN32
#include "base/windows/win32.h"
#endif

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

/* As `hub_setting`, but for `free`. In a Windows program that loads libparakeet, `getenv` is not UTF-8. */
static char *folder_setting(const char *name)
{
#ifdef _WIN32
    return steno_win32_variable(name);
#else
    return hub_setting(name) ? steno_format("%s", hub_setting(name)) : NULL;
#endif
}

char *hub_user_cache(const char *program)
{
    for (size_t i = 0; i < STENO_COUNT(user_caches); i++) {
        char *base = folder_setting(user_caches[i].variable);
        if (!base)
            continue;
        char *name = steno_format("%s%s", user_caches[i].below, program);
        char *path = name ? steno_path_join(base, name) : NULL;
        free(name);
        free(base);
        return path;
    }
    return NULL;
}

char *hub_cache_path(const char *name)
{
    char *root = hub_setting("STENO_CACHE") ? folder_setting("STENO_CACHE") : hub_user_cache("steno");
    if (!root || !name)
        return root;
    char *path = steno_path_join(root, name);
    free(root);
    return path;
}

char *hub_runtime_cache(void)
{
    return hub_setting("STENO_RUNTIME_CACHE") ? folder_setting("STENO_RUNTIME_CACHE")
                                              : hub_cache_path("runtime");
}
