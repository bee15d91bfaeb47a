/* Asking the hub which files make up a model. */
#ifndef STENO_APP_HUB_REPOSITORY_H
#define STENO_APP_HUB_REPOSITORY_H

#include "hub/http.h"

typedef struct hub_file {
    const char *name;   /* a plain name, whatever the server said */
    const char *target; /* to GET, at the commit */
    uint64_t size;
    const char *hash; /* in hex: of the bytes if `is_lfs`, else of the git blob that holds them */
    bool is_lfs, is_folder;
    bool is_needed;
} hub_file;

/* One folder of a repository at one commit. All zeros is empty. */
typedef struct hub_snapshot {
    const char *commit;
    STENO_ARRAY(hub_file) files; /* sorted by name */
    steno_arena arena;
} hub_snapshot;

/* Lists the source at the tip of `main` and marks the files that steno needs. Free it after a failure too. */
steno_status hub_snapshot_take(hub_snapshot *snapshot, hub_http *http, const char *source,
                               steno_error *error);
void hub_snapshot_free(hub_snapshot *snapshot);

#endif
