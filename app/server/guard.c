/* Who may ask what, and whether there is room for it. */
#include "server/exchange.h"

#include <nettle/memops.h>
#include <string.h>
#include <strings.h>

#define BEARER "Bearer "
#define KEY_PROTOCOL "openai-insecure-api-key."

/* ---- Web pages ------------------------------------------------------------------------------------- */

static bool is_among(const server_names *names, const char *name)
{
    for (size_t i = 0; i < names->count; i++)
        if (strcmp(names->items[i], "*") == 0 || strcasecmp(names->items[i], name) == 0)
            return true;
    return false;
}

/* A foreign page can have its own name resolve to this server, and is then of the same origin as far as the
 * browser knows. It cannot do that with an address, with localhost or with a name that the operator gave. */
static bool is_own_host(const server_config *config, const char *authority)
{
    const bool is_bracketed = *authority == '[';
    authority += is_bracketed;
    char name[256];
    const size_t length = strcspn(authority, is_bracketed ? "]" : ":");
    if (length >= sizeof name)
        return false;
    snprintf(name, sizeof name, "%.*s", (int)length, authority);
    return socket_is_address(name) || strcasecmp(name, "localhost") == 0 ||
           steno_ends_with(name, ".localhost") || strcasecmp(name, config->host) == 0 ||
           is_among(&config->allowed_hosts, name);
}

static bool is_same_origin(const char *origin, const char *authority)
{
    const char *after_scheme = strstr(origin, "://");
    return authority && after_scheme && strcasecmp(after_scheme + 3, authority) == 0;
}

static bool check_origin(server_request *request)
{
    const server_config *config = request->server->config;
    const char *origin = request_header(request, "Origin"), *host = request_header(request, "Host");
    request_add_header(request, "Vary", "Origin");
    if (is_among(&config->allowed_origins, "*") || (origin && is_among(&config->allowed_origins, origin))) {
        request_add_header(request, "Access-Control-Allow-Origin",
                           is_among(&config->allowed_origins, "*") ? "*" : origin);
        request_add_header(request, "Access-Control-Expose-Headers",
                           "Retry-After, X-Request-Id, X-Steno-Warnings");
        return true;
    }
    if (origin && !is_same_origin(origin, host)) {
        request_refuse(request, MHD_HTTP_FORBIDDEN, "origin_not_allowed",
                       "pages from %.200s may not use this server; start it with --allow-origin", origin);
        return false;
    }
    /* A page's own GET has no Origin. Off loopback that is also how programs call a server by its name. */
    const bool may_be_a_page = origin || request->server->is_loopback;
    const bool is_open = request->route && request->route->kind == ROUTE_OPEN;
    if (!may_be_a_page || is_open || config->api_key || !host || is_own_host(config, host))
        return true;
    request_refuse(request, MHD_HTTP_FORBIDDEN, "host_not_allowed",
                   "%.200s is not a name of this server; start it with --allow-host, or with a key", host);
    return false;
}

static void answer_preflight(server_request *request)
{
    const char *asked = request_header(request, "Access-Control-Request-Headers");
    request_add_header(request, "Access-Control-Allow-Methods", "GET, POST, OPTIONS");
    request_add_header(request, "Access-Control-Allow-Headers",
                       asked && *asked ? asked : "Authorization, Content-Type");
    request_add_header(request, "Access-Control-Max-Age", "600");
    request_reply(request, MHD_HTTP_NO_CONTENT, NULL, NULL, 0);
}

/* ---- The key --------------------------------------------------------------------------------------- */

static bool is_key(const char *key, const char *given, size_t length)
{
    return length == strlen(key) && memeql_sec(key, given, length);
}

/* A browser cannot give a WebSocket a header of its own. */
static bool socket_has_key(const server_request *request, const char *key)
{
    const char *query = request_query(request, "api_key");
    const char *protocols = request_header(request, "Sec-WebSocket-Protocol");
    const char *protocol = protocols ? strstr(protocols, KEY_PROTOCOL) : NULL;
    if (protocol)
        protocol += strlen(KEY_PROTOCOL);
    return (query && is_key(key, query, strlen(query))) ||
           (protocol && is_key(key, protocol, strcspn(protocol, ", \t")));
}

static bool check_key(server_request *request)
{
    const char *key = request->server->config->api_key, *given = request_header(request, "Authorization");
    if (!key || (request->route->kind == ROUTE_SOCKET && socket_has_key(request, key)))
        return true;
    if (given && strncasecmp(given, BEARER, strlen(BEARER)) == 0) {
        given += strlen(BEARER) + strspn(given + strlen(BEARER), " ");
        if (is_key(key, given, strlen(given)))
            return true;
    }
    request_add_header(request, "WWW-Authenticate", "Bearer");
    request_refuse(request, MHD_HTTP_UNAUTHORIZED, "invalid_api_key", "missing or invalid bearer token");
    return false;
}

/* ---- Routes and room ------------------------------------------------------------------------------- */

/* The commonest cause is a client's base URL with "/v1" left out, or given twice. */
static void refuse_path(server_request *request)
{
    char nearest[128];
    const char *rest = request->path;
    while (strncmp(rest, "/v1/", strlen("/v1/")) == 0)
        rest += strlen("/v1");
    snprintf(nearest, sizeof nearest, "/v1%s", rest);
    if (steno_ends_with(nearest, "/"))
        nearest[strlen(nearest) - 1] = '\0';
    const server_config *config = request->server->config;
    if (!*config->path_prefix && routes_find(config, request->dialect, nearest))
        request_refuse(request, MHD_HTTP_NOT_FOUND, "route_not_found",
                       "there is no route %.200s; did you mean %s?", request->path, nearest);
    else
        request_refuse(request, MHD_HTTP_NOT_FOUND, "route_not_found", "there is no route %.200s",
                       request->path);
}

static bool check_route(server_request *request)
{
    if (!request->route) {
        refuse_path(request);
        return false;
    }
    const route_kind kind = request->route->kind;
    const char *method = kind == ROUTE_UPLOAD ? "POST" : "GET";
    const bool has_head = kind == ROUTE_OPEN || kind == ROUTE_GUARDED;
    if (strcmp(request->method, method) == 0 || (has_head && strcmp(request->method, "HEAD") == 0))
        return true;
    request_add_header(request, "Allow", has_head ? "GET, HEAD" : method);
    request_refuse(request, MHD_HTTP_METHOD_NOT_ALLOWED, "method_not_allowed", "%.200s takes %s",
                   request->path, method);
    return false;
}

static bool refuse_as_full(server_request *request, const char *what, int limit)
{
    request_refuse(request, MHD_HTTP_TOO_MANY_REQUESTS, "server_busy",
                   "this server is at its limit of %d %s at once; try again in a moment", limit, what);
    return false;
}

static bool take_place(server_request *request)
{
    server_state *server = request->server;
    const server_limits *limits = &server->config->limits;
    const bool is_socket = request->route->kind == ROUTE_SOCKET;
    const server_place place = is_socket ? SERVER_STREAM : SERVER_REQUEST;
    request->holds[place] = server_enter(server, place);
    if (!request->holds[place])
        return refuse_as_full(request, is_socket ? "streams" : "uploads",
                              is_socket ? limits->streams : limits->requests);
    /* With the place taken first, a drain either waits for this request or is seen by it. An upload that got
     * through just before the port closed is still served. */
    if (server->phase < (is_socket ? SERVER_DRAINING : SERVER_STOPPING))
        return true;
    request_refuse(request, MHD_HTTP_SERVICE_UNAVAILABLE, "server_stopping", "this server is shutting down");
    return false;
}

bool guard_admit(server_request *request, bool is_connection_counted)
{
    if (!is_connection_counted)
        request_add_header(request, "Connection", "close");
    if (!check_origin(request))
        return false;
    if (strcmp(request->method, "OPTIONS") == 0) {
        answer_preflight(request);
        return false;
    }
    if (!check_route(request))
        return false;
    if (request->route->kind == ROUTE_OPEN) /* a full server is still alive, and its probes must say so */
        return true;
    if (!check_key(request))
        return false;
    if (request->route->kind == ROUTE_GUARDED)
        return true;
    if (!is_connection_counted)
        return refuse_as_full(request, "connections", request->server->config->limits.connections);
    return take_place(request);
}
