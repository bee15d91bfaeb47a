#include "hub/cache.h"

#include "base/error.h"
#include "hub/names.h"

#include <stdlib.h>
#include <string.h>

char *hub_join(steno_arena *arena, const char *folder, const char *name)
{
    char *path = folder ? steno_path_join(folder, name) : NULL;
    char *kept = path ? steno_arena_copy(arena, path, strlen(path)) : NULL;
    free(path);
    return kept;
}

steno_status hub_cache_locate(hub_cache *cache, const char *root, steno_arena *arena, steno_error *error)
{
    char *usual = root ? NULL : hub_cache_path(NULL);
    if (!root && !usual)
        return STENO_FAIL(error, STENO_ERROR_IO,
                          "there is no home folder to keep models in; set STENO_CACHE");
    root = root ? root : usual;
    cache->arena = arena;
    cache->root = steno_arena_copy(arena, root, strlen(root));
    free(usual);
    cache->models = hub_join(arena, cache->root, "models-v1");
    cache->partials = hub_join(arena, cache->models, ".partial");
    cache->locks = hub_join(arena, cache->models, ".locks");
    return cache->partials && cache->locks ? STENO_OK : STENO_FAIL_MEMORY(error);
}

static void replace_all(char *text, char from, char to)
{
    for (char *at = strchr(text, from); at; at = strchr(at, from))
        *at = to;
}

steno_status hub_slot_locate(hub_slot *slot, const hub_cache *cache, const char *source, steno_error *error)
{
    char name[HUB_MAX_SOURCE + 1];
    snprintf(name, sizeof name, "%s", source);
    replace_all(name, '/', '+');
    *slot = (hub_slot){
        .cache = cache,
        .source = source,
        .whole = hub_join(cache->arena, cache->models, name),
        .partial = hub_join(cache->arena, cache->partials, name),
        .lock = hub_join(cache->arena, cache->locks, name),
    };
    return slot->whole && slot->partial && slot->lock ? STENO_OK : STENO_FAIL_MEMORY(error);
}

typedef struct folder_paths {
    const char **items;
    size_t count;
} folder_paths;

/* The paths of what a folder holds, in the arena. A missing folder holds nothing. */
static steno_status list_paths(folder_paths *paths, steno_arena *arena, const char *folder,
                               steno_error *error)
{
    *paths = (folder_paths){0};
    if (steno_path_inspect(folder).kind != STENO_PATH_FOLDER)
        return STENO_OK;
    steno_folder_listing names;
    STENO_TRY(steno_folder_list(&names, folder, error));
    paths->items = steno_arena_alloc(arena, names.count + 1, sizeof *paths->items);
    bool fits = paths->items != NULL;
    for (; fits && paths->count < names.count; paths->count++) {
        paths->items[paths->count] = hub_join(arena, folder, names.items[paths->count]);
        fits = paths->items[paths->count] != NULL;
    }
    steno_folder_listing_free(&names);
    return fits ? STENO_OK : STENO_FAIL_MEMORY(error);
}

static bool has_source(const hub_sources *sources, const char *source)
{
    for (size_t i = 0; i < sources->count; i++)
        if (strcmp(sources->items[i], source) == 0)
            return true;
    return false;
}

static steno_status add_sources(hub_sources *sources, steno_arena *arena, const char *folder,
                                steno_error *error)
{
    folder_paths paths;
    STENO_TRY(list_paths(&paths, arena, folder, error));
    for (size_t i = 0; i < paths.count; i++) {
        const char *name = steno_path_name(paths.items[i]);
        char *source = steno_arena_copy(arena, name, strlen(name));
        if (!source)
            return STENO_FAIL_MEMORY(error);
        replace_all(source, '+', '/');
        const char *valid = hub_source_of(source);
        if (!valid || strcmp(valid, source) != 0 || has_source(sources, source))
            continue;
        if (!STENO_ARRAY_PUSH(sources, source))
            return STENO_FAIL_MEMORY(error);
    }
    return STENO_OK;
}

steno_status hub_cache_list(hub_sources *sources, const hub_cache *cache, steno_error *error)
{
    *sources = (hub_sources){0};
    STENO_TRY(add_sources(sources, cache->arena, cache->models, error));
    return add_sources(sources, cache->arena, cache->partials, error);
}

/* The file that the source names; else the folder, if it has a configuration; else its only file. */
steno_status hub_slot_find(const char **path, const hub_slot *slot, steno_error *error)
{
    folder_paths paths;
    STENO_TRY(list_paths(&paths, slot->cache->arena, slot->whole, error));
    const char *named = NULL, *configured = NULL, *last = NULL;
    size_t visible = 0;
    for (size_t i = 0; i < paths.count; i++) {
        const char *name = steno_path_name(paths.items[i]);
        if (name[0] == '.')
            continue;
        if (strcmp(name, steno_path_name(slot->source)) == 0)
            named = paths.items[i];
        if (strcmp(name, "config.json") == 0)
            configured = slot->whole;
        last = paths.items[i];
        visible++;
    }
    *path = named ? named : configured ? configured : visible == 1 ? last : NULL;
    return STENO_OK;
}

steno_status hub_slot_measure(uint64_t *size, const hub_slot *slot, steno_error *error)
{
    *size = 0;
    const char *const folders[] = {slot->whole, slot->partial};
    for (size_t i = 0; i < STENO_COUNT(folders); i++) {
        folder_paths paths;
        STENO_TRY(list_paths(&paths, slot->cache->arena, folders[i], error));
        for (size_t j = 0; j < paths.count; j++)
            *size += steno_path_inspect(paths.items[j]).size;
    }
    return STENO_OK;
}

/* A lock's file stays for good: were it deleted, a waiter and a newcomer could each lock their own. */
steno_status hub_slot_try_lock(FILE **lock, const hub_slot *slot, steno_error *error)
{
    STENO_TRY(steno_folder_create(slot->cache->locks, error));
    STENO_TRY(steno_folder_create(slot->cache->partials, error));
    STENO_TRY(steno_file_open(lock, slot->lock, "ab", error));
    if (!steno_file_try_lock(*lock)) {
        fclose(*lock);
        *lock = NULL;
    }
    return STENO_OK;
}

/* Trying the path itself first unlinks a link to a user's own folder, instead of emptying that folder. */
static steno_status remove_folder(steno_arena *arena, const char *folder, steno_error *error)
{
    if (steno_path_remove(folder, NULL) == STENO_OK)
        return STENO_OK;
    folder_paths paths;
    STENO_TRY(list_paths(&paths, arena, folder, error));
    for (size_t i = 0; i < paths.count; i++)
        STENO_TRY(steno_path_remove(paths.items[i], error));
    return steno_path_remove(folder, error);
}

static bool holds_line(const char *path, const char *line)
{
    steno_mapping file;
    if (steno_mapping_open(&file, path, NULL) != STENO_OK)
        return false;
    const bool same = file.size == strlen(line) + 1 && memcmp(file.bytes, line, file.size - 1) == 0;
    steno_mapping_close(&file);
    return same;
}

steno_status hub_slot_begin(const hub_slot *slot, const char *commit, steno_error *error)
{
    const char *path = hub_join(slot->cache->arena, slot->partial, ".commit");
    if (!path)
        return STENO_FAIL_MEMORY(error);
    if (holds_line(path, commit))
        return STENO_OK;
    STENO_TRY(remove_folder(slot->cache->arena, slot->partial, error));
    STENO_TRY(steno_folder_create(slot->partial, error));
    FILE *file;
    STENO_TRY(steno_file_open(&file, path, "wb", error));
    fprintf(file, "%s\n", commit);
    return steno_file_close_written(file, path, error);
}

steno_status hub_slot_publish(const hub_slot *slot, steno_error *error)
{
    /* A folder is in the way only if someone has deleted the model from within it. */
    STENO_TRY(remove_folder(slot->cache->arena, slot->whole, error));
    return steno_file_rename(slot->partial, slot->whole, error);
}

steno_status hub_slot_clear(const hub_slot *slot, steno_error *error)
{
    STENO_TRY(remove_folder(slot->cache->arena, slot->partial, error));
    if (steno_path_inspect(slot->whole).kind != STENO_PATH_MISSING)
        STENO_TRY(steno_file_rename(slot->whole, slot->partial, error));
    return remove_folder(slot->cache->arena, slot->partial, error);
}
