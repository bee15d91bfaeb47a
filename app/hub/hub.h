/* From the value of `-m` to a path that `steno_model_open` takes, through the cache and Hugging Face.
 *
 * A value is, in this order, an existing file or folder, a short name, or `owner/repo[/file]`.
 * STENO_CACHE, HF_ENDPOINT, HF_TOKEN and the proxy variables are read here. Nothing is printed. */
#ifndef STENO_APP_HUB_H
#define STENO_APP_HUB_H

#include "base/memory.h"
#include "steno.h"

typedef enum hub_stage {
    HUB_WAITING,     /* another process is downloading this model; the sizes are 0 */
    HUB_DOWNLOADING, /* ends with done == total, unless the download fails */
} hub_stage;

typedef struct hub_progress {
    hub_stage stage;
    const char *model;    /* the value that was asked for */
    uint64_t done, total; /* bytes, over all of the model's files */
    uint64_t resumed;     /* the part of `done` that an earlier run left, to keep out of a rate */
} hub_progress;

/* All zeros downloads in silence. Both callbacks run on the calling thread. */
typedef struct hub_options {
    bool offline;         /* a model that is not cached is an error */
    const char *cache;    /* a folder to use in place of steno's own cache, or NULL */
    const char *endpoint; /* in place of HF_ENDPOINT, or NULL */
    /* Called at most ten times a second, and never for a local or cached model. */
    void (*on_progress)(void *user, const hub_progress *progress);
    /* Polled at least once a second; true gives STENO_ERROR_CANCELLED, and the next run resumes. */
    bool (*is_cancelled)(void *user);
    void *user;
} hub_options;

/* Downloads the model unless it is local or cached. `*path` is the caller's to `free`. */
steno_status hub_resolve(char **path, const char *model, const hub_options *options, steno_error *error);

/* Deletes a model, and any unfinished download of it, from the cache; `owner/repo` includes the files of that
 * repository that were pulled one by one, and a short name does not. `model` is never taken for a local path.
 * It is an error if there was nothing to delete, or if another process is downloading it. */
steno_status hub_remove(const char *model, uint64_t *freed_bytes, steno_error *error);

typedef enum hub_state {
    HUB_ABSENT,
    HUB_PARTIAL, /* a download was begun */
    HUB_CACHED,
} hub_state;

typedef struct hub_model {
    const char *name;        /* what to give to `-m`: the short name, or else `source` */
    const char *source;      /* owner/repo[/file] */
    const char *description; /* a few words on a short name; "" for any other model */
    hub_state state;
    uint64_t size;    /* bytes in the cache, or roughly those to download if HUB_ABSENT */
    const char *path; /* NULL unless HUB_CACHED */
} hub_model;

typedef struct hub_listing {
    const char *cache; /* the folder, which need not exist yet */
    STENO_ARRAY(hub_model) models;
    steno_arena arena;
} hub_listing;

/* Every short name, then whatever else the cache holds. It uses no network. */
steno_status hub_list(hub_listing *listing, steno_error *error);
void hub_listing_free(hub_listing *listing);

#endif
