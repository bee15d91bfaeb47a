#include "server/catalog.h"

#include "base/error.h"
#include "base/thread.h"
#include "output/values.h"
#include "server/heap.h"

#include <stdlib.h>
#include <string.h>

typedef struct catalog_entry {
    steno_model *model; /* NULL while it is unloaded */
    int holders;        /* counts those that wait for its load */
    double idle_since;
    json_t *last_description; /* from when it was unloaded */
} catalog_entry;

struct model_catalog {
    const server_config *config;
    steno_mutex loading; /* held through a load, and taken before `lock` */
    steno_mutex lock;    /* of the entries */
    catalog_entry entries[];
};

/* ---- Names ----------------------------------------------------------------------------------------- */

static bool means_the_first(const char *name)
{
    return !name || !*name || strcmp(name, "whisper-1") == 0 || strncmp(name, "gpt-", 4) == 0;
}

steno_status catalog_find(const model_catalog *catalog, const char *name, size_t *index, steno_error *error)
{
    const server_config *config = catalog->config;
    for (*index = 0; name && *index < config->model_count; ++*index)
        if (strcmp(name, config->models[*index].name) == 0)
            return STENO_OK;
    *index = 0;
    if (means_the_first(name) || config->dialect != SERVER_STENO)
        return STENO_OK;
    steno_string known = {0};
    for (size_t i = 0; i < config->model_count; i++)
        steno_string_format(&known, "%s%s", i ? ", " : "", config->models[i].name);
    steno_error_set(error, STENO_ERROR_ARGUMENT, "there is no model '%.100s'; this server has %s", name,
                    known.failed ? "others" : known.items);
    steno_string_free(&known);
    return STENO_ERROR_ARGUMENT;
}

static json_t *describe(const char *name, const steno_model *model, bool is_loaded)
{
    const steno_model_info *info = steno_model_get_info(model);
    json_t *languages = json_array();
    for (int i = 0; i < info->language_count; i++)
        languages = steno_json_with_item(languages, value_string(info->languages[i]));
    return json_pack("{so so so sb sb sb so so so so}", "id", value_string(name), "family",
                     value_string(info->family), "languages", languages, "can_translate", info->can_translate,
                     "streams_natively", info->chunk_count > 0, "loaded", is_loaded, "device",
                     value_string(info->device), "device_name", value_string(info->device_name), "tier",
                     value_string(info->tier), "fallback_reason", value_string(info->fallback_reason));
}

json_t *catalog_describe(model_catalog *catalog, size_t index)
{
    const catalog_entry *entry = &catalog->entries[index];
    steno_mutex_lock(&catalog->lock);
    json_t *description = entry->model ? describe(catalog->config->models[index].name, entry->model, true)
                                       : json_deep_copy(entry->last_description);
    steno_mutex_unlock(&catalog->lock);
    return description;
}

/* ---- Loading and unloading ------------------------------------------------------------------------- */

static steno_status load(model_catalog *catalog, size_t index, const steno_model_options *options,
                         steno_model **model, steno_error *error)
{
    const server_config *config = catalog->config;
    const double started = steno_clock();
    STENO_TRY(steno_model_open(model, config->models[index].path, options, error));
    const steno_model_info *info = steno_model_get_info(*model);
    steno_log(&config->logger, STENO_LOG_INFO, "loaded %s in %.2f s, on %s (%s)", config->models[index].name,
              steno_clock() - started, info->device, info->device_name);
    steno_mutex_lock(&catalog->lock);
    catalog->entries[index].model = *model;
    catalog->entries[index].idle_since = steno_clock();
    steno_mutex_unlock(&catalog->lock);
    return STENO_OK;
}

/* Changes the number of those that hold it, and gives the model if it is loaded. */
static steno_model *hold(model_catalog *catalog, size_t index, int change)
{
    steno_mutex_lock(&catalog->lock);
    catalog->entries[index].holders += change;
    steno_model *model = catalog->entries[index].model;
    steno_mutex_unlock(&catalog->lock);
    return model;
}

/* The cause may name a path, so it is for the log and not for the client. */
static steno_status reload(model_catalog *catalog, size_t index, steno_model **model, steno_error *error)
{
    const server_config *config = catalog->config;
    steno_model_options options = config->model;
    options.is_cancelled = NULL; /* the request that waits for it is to be finished by a drain */
    steno_error cause;
    if (load(catalog, index, &options, model, &cause) == STENO_OK)
        return STENO_OK;
    steno_log(&config->logger, STENO_LOG_WARNING, "cannot load %s again: %s", config->models[index].name,
              cause.message);
    return STENO_FAIL(error, STENO_ERROR_IO, "the model %s cannot be loaded; the server's log says why",
                      config->models[index].name);
}

steno_status catalog_acquire(model_catalog *catalog, size_t index, steno_model **model, steno_error *error)
{
    *model = hold(catalog, index, +1);
    if (*model)
        return STENO_OK;
    steno_mutex_lock(&catalog->loading);
    *model = hold(catalog, index, 0); /* another caller may have loaded it meanwhile */
    const steno_status status = *model ? STENO_OK : reload(catalog, index, model, error);
    steno_mutex_unlock(&catalog->loading);
    if (status != STENO_OK)
        hold(catalog, index, -1);
    return status;
}

void catalog_release(model_catalog *catalog, steno_model *model)
{
    steno_mutex_lock(&catalog->lock);
    for (size_t i = 0; model && i < catalog->config->model_count; i++) {
        if (catalog->entries[i].model == model) {
            catalog->entries[i].holders--;
            catalog->entries[i].idle_since = steno_clock();
        }
    }
    steno_mutex_unlock(&catalog->lock);
}

/* The model, now the caller's, if it has been idle for long enough. */
static steno_model *take_if_idle(model_catalog *catalog, size_t index)
{
    catalog_entry *entry = &catalog->entries[index];
    steno_model *taken = NULL;
    steno_mutex_lock(&catalog->lock);
    if (entry->model && entry->holders == 0 &&
        steno_clock() - entry->idle_since >= catalog->config->idle_unload) {
        json_decref(entry->last_description);
        entry->last_description = describe(catalog->config->models[index].name, entry->model, false);
        if (entry->last_description) {
            taken = entry->model;
            entry->model = NULL;
        }
    }
    steno_mutex_unlock(&catalog->lock);
    return taken;
}

void catalog_unload_idle(model_catalog *catalog)
{
    const server_config *config = catalog->config;
    for (size_t i = 0; config->idle_unload > 0 && i < config->model_count; i++) {
        steno_model *model = take_if_idle(catalog, i);
        if (model) {
            steno_model_close(model);
            heap_trim();
            steno_log(&config->logger, STENO_LOG_INFO, "unloaded %s, which was idle", config->models[i].name);
        }
    }
}

/* ---- Opening --------------------------------------------------------------------------------------- */

static steno_status load_and_check(model_catalog *catalog, size_t index, steno_error *error)
{
    steno_model *model;
    steno_stream *stream;
    STENO_TRY(load(catalog, index, &catalog->config->model, &model, error));
    steno_stream_options options = catalog->config->stream;
    if (catalog->config->dialect == SERVER_WHISPER_CPP) /* which passes over some demands */
        whisper_params_apply(&catalog->config->whisper, steno_model_get_info(model), &options);
    STENO_TRY(steno_stream_open(&stream, model, &options, error));
    steno_stream_close(stream);
    return STENO_OK;
}

steno_status catalog_open(model_catalog **catalog, const server_config *config, steno_error *error)
{
    *catalog = calloc(1, sizeof **catalog + config->model_count * sizeof(catalog_entry));
    if (!*catalog)
        return STENO_FAIL_MEMORY(error);
    (*catalog)->config = config;
    steno_mutex_init(&(*catalog)->loading);
    steno_mutex_init(&(*catalog)->lock);
    steno_status status = STENO_OK;
    for (size_t i = 0; i < config->model_count && status == STENO_OK; i++)
        status = load_and_check(*catalog, i, error);
    if (status != STENO_OK) {
        catalog_close(*catalog);
        *catalog = NULL;
    }
    return status;
}

void catalog_close(model_catalog *catalog)
{
    if (!catalog)
        return;
    for (size_t i = 0; i < catalog->config->model_count; i++) {
        steno_model_close(catalog->entries[i].model);
        json_decref(catalog->entries[i].last_description);
    }
    steno_mutex_destroy(&catalog->lock);
    steno_mutex_destroy(&catalog->loading);
    free(catalog);
}
