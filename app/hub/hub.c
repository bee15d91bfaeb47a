#include "hub/hub.h"

#include "base/error.h"
#include "hub/cache.h"
#include "hub/download.h"
#include "hub/names.h"

#include <stdlib.h>
#include <string.h>

/* ---- Resolving ------------------------------------------------------------------------------------- */

static bool has_model_ending(const char *name)
{
    static const char *const endings[] = {".bin", ".gguf", ".safetensors", ".onnx", ".nemo", ".pt"};
    for (size_t i = 0; i < STENO_COUNT(endings); i++)
        if (steno_ends_with(name, endings[i]))
            return true;
    return false;
}

/* Whether a source reads more like a mistyped path: it has a file where the repository would be, or a folder
 * that exists where the owner would be. */
static bool reads_as_path(const char *source)
{
    if (source[hub_repository_length(source)] == '\0' && has_model_ending(source))
        return true;
    char owner[HUB_MAX_SOURCE + 1];
    snprintf(owner, sizeof owner, "%.*s", (int)strcspn(source, "/"), source);
    return steno_path_inspect(owner).kind == STENO_PATH_FOLDER;
}

static void append_short_names(steno_string *names, const char *containing)
{
    for (size_t i = 0; i < hub_short_name_count; i++)
        if (strstr(hub_short_names[i].name, containing))
            steno_string_format(names, "%s%s", names->count > 0 ? ", " : "", hub_short_names[i].name);
}

static steno_status fail_on_unknown(const char *model, steno_error *error)
{
    if (strlen(model) > HUB_MAX_SOURCE && strchr(model, '/'))
        return STENO_FAIL(error, STENO_ERROR_IO,
                          "no such file or folder, and over %d bytes, too long for a repository's name: '%s'",
                          HUB_MAX_SOURCE, model);
    if (strstr(model, "://"))
        return STENO_FAIL(error, STENO_ERROR_ARGUMENT,
                          "'%s' is not a model's name; write a Hugging Face model as owner/repo[/file]",
                          model);
    if (strpbrk(model, "/\\") || has_model_ending(model))
        return STENO_FAIL(error, STENO_ERROR_IO, "no such file or folder: '%s'", model);
    steno_string names = {0};
    append_short_names(&names, model); /* other programs call them "tiny" or "turbo" */
    if (names.count == 0)
        append_short_names(&names, "");
    const steno_status status =
        names.failed ? STENO_FAIL_MEMORY(error)
                     : STENO_FAIL(error, STENO_ERROR_IO,
                                  "no such file or model: '%s'; give a path, owner/repo or one of %s", model,
                                  names.items);
    steno_string_free(&names);
    return status;
}

static steno_status fetch(const hub_slot *slot, const char *model, const hub_options *options,
                          steno_error *error)
{
    const bool could_be_path = !hub_find_short_name(model) && strcmp(model, slot->source) == 0;
    if (could_be_path && reads_as_path(model))
        return STENO_FAIL(error, STENO_ERROR_IO,
                          "no such file or folder: '%s' (for a repository of that name, put hf:// before it)",
                          model);
    if (options->offline)
        return STENO_FAIL(error, STENO_ERROR_IO, "'%s' is %s; `steno models pull %s` downloads it", model,
                          could_be_path ? "neither a file nor in the cache" : "not in the cache", model);
    const steno_status status = hub_download(slot, model, options, error);
    if (status == STENO_OK)
        return status;
    /* Until a download has begun, nothing says that a repository was meant. */
    if (could_be_path && steno_path_inspect(slot->partial).kind == STENO_PATH_MISSING)
        steno_error_prefix(error, "no such file as '%s', and cannot download it", model);
    else
        steno_error_prefix(error, "cannot download '%s'", model);
    return status;
}

static steno_status resolve_source(const char **path, steno_arena *arena, const char *model,
                                   const hub_options *options, steno_error *error)
{
    const char *source = hub_source_of(model);
    if (!source)
        return fail_on_unknown(model, error);
    hub_cache cache;
    hub_slot slot;
    STENO_TRY(hub_cache_locate(&cache, options->cache, arena, error));
    STENO_TRY(hub_slot_locate(&slot, &cache, source, error));
    STENO_TRY(hub_slot_find(path, &slot, error));
    if (*path)
        return STENO_OK;
    STENO_TRY(fetch(&slot, model, options, error));
    STENO_TRY(hub_slot_find(path, &slot, error));
    return *path ? STENO_OK
                 : STENO_FAIL(error, STENO_ERROR_IO, "'%s' was removed from the cache just now; try again",
                              model);
}

steno_status hub_resolve(char **path, const char *model, const hub_options *options, steno_error *error)
{
    *path = NULL;
    steno_arena arena = {0};
    const char *found = model;
    steno_status status = STENO_OK;
    if (steno_path_inspect(model).kind == STENO_PATH_MISSING)
        status = resolve_source(&found, &arena, model, options, error);
    if (status == STENO_OK) {
        *path = steno_format("%s", found);
        status = *path ? STENO_OK : STENO_FAIL_MEMORY(error);
    }
    steno_arena_free(&arena);
    return status;
}

/* ---- Removing -------------------------------------------------------------------------------------- */

static bool is_within(const char *source, const char *outer)
{
    const size_t length = strlen(outer);
    return strncmp(source, outer, length) == 0 && (source[length] == '\0' || source[length] == '/');
}

static steno_status remove_source(const hub_cache *cache, const char *source, uint64_t *freed_bytes,
                                  steno_error *error)
{
    hub_slot slot;
    uint64_t size;
    FILE *lock;
    STENO_TRY(hub_slot_locate(&slot, cache, source, error));
    STENO_TRY(hub_slot_measure(&size, &slot, error));
    STENO_TRY(hub_slot_try_lock(&lock, &slot, error));
    if (!lock)
        return STENO_FAIL(error, STENO_ERROR_IO, "another process is downloading '%s'; stop it first",
                          source);
    const steno_status status = hub_slot_clear(&slot, error);
    fclose(lock);
    *freed_bytes += status == STENO_OK ? size : 0;
    return status;
}

steno_status hub_remove(const char *model, uint64_t *freed_bytes, steno_error *error)
{
    *freed_bytes = 0;
    const char *source = hub_source_of(model);
    steno_arena arena = {0};
    hub_cache cache;
    hub_sources held = {0};
    steno_status status = hub_cache_locate(&cache, NULL, &arena, error);
    if (status == STENO_OK && source)
        status = hub_cache_list(&held, &cache, error);
    const hub_short_name *known = hub_find_short_name(model);
    const bool is_short_name = known && strcmp(model, known->name) == 0;
    bool found = false;
    for (size_t i = 0; status == STENO_OK && i < held.count; i++) {
        if (is_short_name ? strcmp(held.items[i], source) != 0 : !is_within(held.items[i], source))
            continue;
        found = true;
        status = remove_source(&cache, held.items[i], freed_bytes, error);
    }
    if (status == STENO_OK && !found)
        status = STENO_FAIL(error, STENO_ERROR_IO,
                            "'%s' is not in the cache; `steno models list` shows what is", model);
    free(held.items);
    steno_arena_free(&arena);
    return status;
}

/* ---- Listing --------------------------------------------------------------------------------------- */

static steno_status list_source(hub_listing *listing, const hub_cache *cache, const char *source,
                                steno_error *error)
{
    const hub_short_name *known = hub_find_short_name(source);
    hub_model model = {
        .name = known ? known->name : source,
        .source = source,
        .description = known ? known->description : "",
    };
    hub_slot slot;
    STENO_TRY(hub_slot_locate(&slot, cache, source, error));
    STENO_TRY(hub_slot_find(&model.path, &slot, error));
    STENO_TRY(hub_slot_measure(&model.size, &slot, error));
    model.state = model.path ? HUB_CACHED : model.size > 0 ? HUB_PARTIAL : HUB_ABSENT;
    if (model.state == HUB_ABSENT && known)
        model.size = known->megabytes * UINT64_C(1000000);
    return STENO_ARRAY_PUSH(&listing->models, model) ? STENO_OK : STENO_FAIL_MEMORY(error);
}

steno_status hub_list(hub_listing *listing, steno_error *error)
{
    *listing = (hub_listing){0};
    hub_cache cache = {0};
    hub_sources held = {0};
    steno_status status = hub_cache_locate(&cache, NULL, &listing->arena, error);
    listing->cache = cache.root;
    if (status == STENO_OK)
        status = hub_cache_list(&held, &cache, error);
    for (size_t i = 0; status == STENO_OK && i < hub_short_name_count; i++)
        status = list_source(listing, &cache, hub_short_names[i].source, error);
    for (size_t i = 0; status == STENO_OK && i < held.count; i++)
        if (!hub_find_short_name(held.items[i]))
            status = list_source(listing, &cache, held.items[i], error);
    free(held.items);
    if (status != STENO_OK)
        hub_listing_free(listing);
    return status;
}

void hub_listing_free(hub_listing *listing)
{
    free(listing->models.items);
    steno_arena_free(&listing->arena);
    *listing = (hub_listing){0};
}
