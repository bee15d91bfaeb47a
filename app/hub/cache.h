/* The cache's layout, which docs/models.md promises to users:
 *
 *     models-v1/owner+repo/            a whole model: its files, and `.commit`
 *     models-v1/.partial/owner+repo/   the same while it is downloaded or deleted
 *     models-v1/.locks/owner+repo      held by whoever changes either
 *
 * One rename moves a model between the first two, so a reader needs no lock and no right to write. */
#ifndef STENO_APP_HUB_CACHE_H
#define STENO_APP_HUB_CACHE_H

#include "base/file.h"
#include "base/memory.h"

typedef struct hub_cache {
    const char *root;
    const char *models, *partials, *locks;
    steno_arena *arena; /* the caller's; it owns every string here and in the slots */
} hub_cache;

/* Where one source is kept, whether or not it is there. */
typedef struct hub_slot {
    const hub_cache *cache;
    const char *source;
    const char *whole, *partial, *lock;
} hub_slot;

typedef STENO_ARRAY(const char *) hub_sources;

/* "<folder>/<name>" in the arena; NULL if memory ran out, or `folder` is NULL because it did earlier. */
char *hub_join(steno_arena *arena, const char *folder, const char *name);

/* A variable of the environment; NULL if it is unset or empty. */
const char *hub_setting(const char *name);

/* Each gives a path for `free`; NULL if the environment names no home folder, or memory ran out. */
/* Where the system has a program of this name keep its cache. */
char *hub_user_cache(const char *program);
/* "<steno's cache>/<name>", or without a name the cache itself. */
char *hub_cache_path(const char *name);
/* For `steno_runtime_options.cache_folder`. */
char *hub_runtime_cache(void);

/* Neither creates anything. A NULL `root` is steno's own cache. */
steno_status hub_cache_locate(hub_cache *cache, const char *root, steno_arena *arena, steno_error *error);
steno_status hub_slot_locate(hub_slot *slot, const hub_cache *cache, const char *source, steno_error *error);

/* Those that are whole or begun, each once. Free `sources->items` after a failure too. */
steno_status hub_cache_list(hub_sources *sources, const hub_cache *cache, steno_error *error);

/* The path to open as a model, or NULL if the slot holds none. */
steno_status hub_slot_find(const char **path, const hub_slot *slot, steno_error *error);
/* Bytes, whole and begun. */
steno_status hub_slot_measure(uint64_t *size, const hub_slot *slot, steno_error *error);

/* `*lock` is NULL if another process holds it; `fclose` releases it. The functions below need it. */
steno_status hub_slot_try_lock(FILE **lock, const hub_slot *slot, steno_error *error);
/* Makes the partial folder ready. What it holds is kept only if that came from the same commit. */
steno_status hub_slot_begin(const hub_slot *slot, const char *commit, steno_error *error);
steno_status hub_slot_publish(const hub_slot *slot, steno_error *error);
steno_status hub_slot_clear(const hub_slot *slot, steno_error *error);

#endif
