#include "bridge.h"

#include "hub/cache.h"
#include "hub/hub.h"

typedef struct download_listener {
    bridge_download_callback *on_progress;
} download_listener;

static void report_progress(void *user, const hub_progress *progress)
{
    const download_listener *listener = user;
    listener->on_progress(progress->done, progress->total);
}

steno_status bridge_find_model(char **path, const char *name, bool offline,
                               bridge_download_callback *on_progress, bool (*is_cancelled)(void *user),
                               steno_error *error)
{
    download_listener listener = {on_progress};
    const hub_options options = {
        .offline = offline, .on_progress = report_progress, .is_cancelled = is_cancelled, .user = &listener};
    return hub_resolve(path, name, &options, error);
}

void bridge_find_runtime_cache(char **path)
{
    *path = hub_runtime_cache();
}
