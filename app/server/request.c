/* Reading a request. reply.c has the other half of the header. */
#include "server/exchange.h"

#include <string.h>
#include <strings.h>

server_state *request_server(const server_request *request)
{
    return request->server;
}

server_dialect request_dialect(const server_request *request)
{
    return request->dialect;
}

const char *request_path(const server_request *request)
{
    return request->path;
}

const char *request_header(const server_request *request, const char *name)
{
    return MHD_lookup_connection_value(request->connection, MHD_HEADER_KIND, name);
}

const char *request_query(const server_request *request, const char *name)
{
    return MHD_lookup_connection_value(request->connection, MHD_GET_ARGUMENT_KIND, name);
}

bool request_header_has(const server_request *request, const char *name, const char *item)
{
    for (const char *at = request_header(request, name); at && *at;) {
        at += strspn(at, ", \t");
        const size_t length = strcspn(at, ", \t");
        if (length == strlen(item) && strncasecmp(at, item, length) == 0)
            return true;
        at += length;
    }
    return false;
}

upload_form *request_form(server_request *request)
{
    return &request->form;
}

bool request_is_abandoned(const server_request *request)
{
    return request->server->phase == SERVER_STOPPING || socket_has_hung_up(request->socket);
}

void request_keep(server_request *request, void *context, void (*release)(void *context))
{
    request->context = context;
    request->release = release;
}
