/* One HTTP request, as a route sees it. Its connection has a thread of its own, so a route may block. */
#ifndef STENO_APP_SERVER_REQUEST_H
#define STENO_APP_SERVER_REQUEST_H

#include "server/form.h"
#include "server/socket.h"
#include "server/state.h"

typedef struct server_request server_request;

enum { REQUEST_CALLER_LEFT = 499 }; /* nginx's status for it */

server_state *request_server(const server_request *request);
/* The server's, unless the query has `dialect=steno`. */
server_dialect request_dialect(const server_request *request);
/* Decoded, and without the configured prefix. */
const char *request_path(const server_request *request);
/* NULL if it is absent. The bytes are the client's, and need not be UTF-8. */
const char *request_header(const server_request *request, const char *name);
const char *request_query(const server_request *request, const char *name);
/* Whether a header's list, such as "keep-alive, Upgrade", has this item in any case. */
bool request_header_has(const server_request *request, const char *name, const char *item);
/* Of a ROUTE_UPLOAD. */
upload_form *request_form(server_request *request);
/* Whether the caller has hung up, or the server will wait no longer. */
bool request_is_abandoned(const server_request *request);

/* `release(context)` is called when the request is over, however it ends. At most once for a request. */
void request_keep(server_request *request, void *context, void (*release)(void *context));

/* Before the reply. Both strings are copied. */
void request_add_header(server_request *request, const char *name, const char *value);

/* ---- Replies: a route makes exactly one. If memory runs out, the connection is closed instead. ------- */

/* The bytes are copied. An empty reply needs no `type`. */
void request_reply(server_request *request, unsigned status, const char *type, const void *bytes,
                   size_t size);
/* Each frees what it is given, which may have failed or be NULL. */
void request_reply_text(server_request *request, unsigned status, const char *type, steno_string *text);
void request_reply_json(server_request *request, unsigned status, json_t *value);

/* An error in the dialect's shape. `code` is stable, such as "model_not_found". The sentence may hold any
 * bytes, and is not logged. */
void request_refuse(server_request *request, unsigned status, const char *code, const char *format, ...)
    STENO_PRINTF(4, 5);
/* Likewise for a failure: 400 for an argument, a format or what is unsupported, else 500 or 503. */
void request_fail(server_request *request, const steno_error *error);
/* Its two halves, for a reply that has begun: the status, after logging a fault of the server's; and OpenAI's
 * object, as a new value. */
unsigned request_note_failure(server_request *request, const steno_error *error);
json_t *request_describe_error(unsigned status, const char *code, const char *sentence);

/* Appends the next part of a body to `text`, and returns false with the last. It is asked only when the
 * client has taken the part before, and must append something within half of the idle limit. */
typedef bool request_producer(void *context, steno_string *text);
/* `context` is what was given to `request_keep`. */
void request_reply_stream(server_request *request, const char *type, request_producer *produce);

/* Runs on the connection's thread; the socket, which does not block, is closed when it returns. `early` are
 * the bytes that came with the handshake, which must be taken first. */
typedef void request_socket_handler(void *context, server_socket socket, const char *early,
                                    size_t early_size);
/* Replies 101 with "Upgrade: websocket" and the added headers, and then calls `handle` with what was given to
 * `request_keep`, unless the client has left by then. */
void request_upgrade(server_request *request, request_socket_handler *handle);

#endif
