/* Filling a slot of the cache. The build chooses download.c or no_download.c. */
#ifndef STENO_APP_HUB_DOWNLOAD_H
#define STENO_APP_HUB_DOWNLOAD_H

#include "hub/cache.h"
#include "hub/hub.h"

/* `model` is the name to report progress under. An error gives the cause alone, for the caller to prefix. */
steno_status hub_download(const hub_slot *slot, const char *model, const hub_options *options,
                          steno_error *error);

#endif
