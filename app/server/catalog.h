/* The models that a server offers, by name. One that was unloaded for being idle comes back when it is asked
 * for. Thread-safe. */
#ifndef STENO_APP_SERVER_CATALOG_H
#define STENO_APP_SERVER_CATALOG_H

#include "server/config.h"

#include <jansson.h>

typedef struct model_catalog model_catalog;

/* Loads every model of `config`, and checks that each can do what `config->stream` demands. */
steno_status catalog_open(model_catalog **catalog, const server_config *config, steno_error *error);
/* Nothing may be held any more. */
void catalog_close(model_catalog *catalog);

/* Gives a place in `config->models`. NULL, "" and OpenAI's names mean the first, as every name does in
 * another server's dialect. An unknown name is STENO_ERROR_ARGUMENT, with the known ones in its sentence,
 * and gives the first too. */
steno_status catalog_find(const model_catalog *catalog, const char *name, size_t *index, steno_error *error);

/* Waits for the load if there must be one. The model stays until it is released, after its streams' close. */
steno_status catalog_acquire(model_catalog *catalog, size_t index, steno_model **model, steno_error *error);
/* Does nothing with NULL. */
void catalog_release(model_catalog *catalog, steno_model *model);
void catalog_unload_idle(model_catalog *catalog);

/* Without loading it: a new object, or NULL for want of memory, that has "id", "family", "languages" (codes),
 * "can_translate", "streams_natively", "loaded", "device", "device_name", "tier" and "fallback_reason". */
json_t *catalog_describe(model_catalog *catalog, size_t index);

#endif
