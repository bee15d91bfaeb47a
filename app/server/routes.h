/* The table of routes. */
#ifndef STENO_APP_SERVER_ROUTES_H
#define STENO_APP_SERVER_ROUTES_H

#include "server/request.h"

/* What has been seen to before a route is asked. A foreign Origin never gets as far as any. */
typedef enum route_kind {
    ROUTE_OPEN,    /* GET or HEAD, for anyone */
    ROUTE_GUARDED, /* likewise, with the key */
    ROUTE_SOCKET,  /* GET with the key, also as `?api_key=` or a subprotocol; it holds a SERVER_STREAM */
    ROUTE_UPLOAD,  /* POST with the key; it holds a SERVER_REQUEST, and its form has been read */
} route_kind;

typedef struct server_route {
    const char *path; /* a last part such as "{model}" stands for all the rest */
    route_kind kind;
    server_dialect dialect; /* of its errors; a stand-in has its peer's routes, and then steno's */
    void (*answer)(server_request *request);
} server_route;

/* `path` is without the prefix. NULL if there is none. */
const server_route *routes_find(const server_config *config, server_dialect dialect, const char *path);

#endif
