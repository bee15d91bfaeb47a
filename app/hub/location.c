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

/* As `hub_setting`, but for `free`. A Windows program that loads libparakeet may not have UTF-8 in `getenv`.
 */
static char *folder_setting(const char *name)
{
#ifdef _WIN32
    return steno_win32_variable(name);
#else
    return hub_setting(name) ? steno_format("%s", hub_setting(name)) : NULL;
#endif
}

static const char *separator_after(const char *folder)
{
    return *steno_path_name(folder) ? "/" : "";
}

char *hub_user_cache(const char *program)
{
    for (size_t i = 0; i < STENO_COUNT(user_caches); i++) {
        char *base = folder_setting(user_caches[i].variable);
        if (!base)
            continue;
        char *path = steno_format("%s%s%s%s", base, separator_after(base), user_caches[i].below, program);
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
    char *path = steno_format("%s%s%s", root, separator_after(root), name);
    free(root);
    return path;
}

char *hub_runtime_cache(void)
{
    return hub_setting("STENO_RUNTIME_CACHE") ? folder_setting("STENO_RUNTIME_CACHE")
                                              : hub_cache_path("runtime");
}
