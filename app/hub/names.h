/* What models are called. A "source" is `owner/repo`, or that and the path of a file or folder within it. */
#ifndef STENO_APP_HUB_NAMES_H
#define STENO_APP_HUB_NAMES_H

#include <stdbool.h>
#include <stddef.h>

/* In bytes. A source names one folder of the cache, and file systems allow 255. */
enum { HUB_MAX_SOURCE = 240 };

typedef struct hub_short_name {
    const char *name, *source;
    unsigned megabytes; /* to download, roughly */
    const char *description;
} hub_short_name;

extern const hub_short_name hub_short_names[];
extern const size_t hub_short_name_count;

/* The entry whose name or source is `model`, or NULL. */
const hub_short_name *hub_find_short_name(const char *model);

/* The source that a short name, a source or `hf://` and a source stands for; NULL for anything else. */
const char *hub_source_of(const char *model);

/* The bytes of `owner/repo` at the start of a source. */
size_t hub_repository_length(const char *source);

/* One part of a path that needs no escaping in a URL, a message or any file system, and is not hidden. */
bool hub_is_plain_name(const char *name);

#endif
