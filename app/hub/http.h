/* GET from the hub, with the token, redirects, retries and resumption, and with failures put into words. */
#ifndef STENO_APP_HUB_HTTP_H
#define STENO_APP_HUB_HTTP_H

#include "hub/hub.h"

typedef struct hub_http hub_http;

/* Where a body goes. */
typedef struct hub_sink {
    uint64_t size; /* bytes that it holds; `hub_http_get` keeps count */
    /* The body's size if `resumable`: it is then asked for from `size` on. Otherwise the most to accept. */
    uint64_t limit;
    bool resumable;
    steno_status (*append)(void *context, const void *bytes, size_t count, steno_error *error);
    steno_status (*empty)(void *context, steno_error *error);
    void *context;
} hub_sink;

/* `options` must outlive it. Close it after a failure too. */
steno_status hub_http_open(hub_http **opened, const hub_options *options, steno_error *error);
void hub_http_close(hub_http *http);

/* `target` is a path and query below the endpoint, without the first slash. */
steno_status hub_http_get(hub_http *http, const char *target, hub_sink *sink, steno_error *error);

/* The query, from its `?`, of the last response's next page: `*length` bytes that last until the next
 * request. NULL on the last page. The link's host is ignored, so that the token stays with the endpoint. */
const char *hub_http_next_query(hub_http *http, size_t *length);

/* Waits, unless it is cancelled before or meanwhile. */
steno_status hub_pause(const hub_options *options, double seconds, steno_error *error);

#endif
