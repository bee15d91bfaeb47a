/* Making a reply, and handing it to libmicrohttpd. */
#include "server/exchange.h"

#include "output/values.h"

#include <stdarg.h>
#include <string.h>

enum { STREAM_BLOCK_BYTES = 1 << 14 };

/* ---- Making ---------------------------------------------------------------------------------------- */

void request_add_header(server_request *request, const char *name, const char *value)
{
    const reply_header header = {steno_arena_copy(&request->arena, name, strlen(name)),
                                 steno_arena_copy(&request->arena, value, strlen(value))};
    if (!header.name || !header.value || !STENO_ARRAY_PUSH(&request->reply.headers, header))
        request->reply.body.failed = true;
}

void request_reply(server_request *request, unsigned status, const char *type, const void *bytes, size_t size)
{
    request->reply.status = status;
    if (type)
        request_add_header(request, "Content-Type", type);
    steno_string_append(&request->reply.body, size ? bytes : "", size);
}

void request_reply_text(server_request *request, unsigned status, const char *type, steno_string *text)
{
    request_reply(request, status, type, text->items, text->count);
    request->reply.body.failed = request->reply.body.failed || text->failed;
    steno_string_free(text);
}

void request_reply_json(server_request *request, unsigned status, json_t *value)
{
    steno_string text = {0};
    value_append(&text, value, JSON_COMPACT | (request->dialect == SERVER_NEMO_SPEECH ? JSON_SORT_KEYS : 0));
    request_reply_text(request, status, "application/json", &text);
}

void request_reply_stream(server_request *request, const char *type, request_producer *produce)
{
    request_reply(request, MHD_HTTP_OK, type, NULL, 0);
    request->reply.produce = produce;
}

void request_upgrade(server_request *request, request_socket_handler *handle)
{
    request_add_header(request, "Upgrade", "websocket");
    request->reply.status = MHD_HTTP_SWITCHING_PROTOCOLS;
    request->reply.handle = handle;
}

/* ---- Errors ---------------------------------------------------------------------------------------- */

static void refuse_as_whisper_cpp(server_request *request, unsigned status, const char *sentence)
{
    steno_string text = {0};
    if (status == MHD_HTTP_NOT_FOUND && !request->route) {
        steno_string_format(&text, "File Not Found (");
        output_append_printable(&text, request->path);
        steno_string_format(&text, ")");
    } else if (status == MHD_HTTP_BAD_REQUEST) {
        steno_string_format(&text, "Invalid request: ");
        output_append_printable(&text, sentence);
    } else {
        request_reply_json(request, status, json_pack("{so}", "error", value_string(sentence)));
        return;
    }
    request_reply_text(request, status, "text/plain; charset=utf-8", &text);
}

json_t *request_describe_error(unsigned status, const char *code, const char *sentence)
{
    const char *type = status == MHD_HTTP_TOO_MANY_REQUESTS                  ? "rate_limit_error"
                       : status >= 500 && status != MHD_HTTP_NOT_IMPLEMENTED ? "server_error"
                                                                             : "invalid_request_error";
    return json_pack("{s{so ss sn ss?}}", "error", "message", value_string(sentence), "type", type, "param",
                     "code", code);
}

void request_refuse(server_request *request, unsigned status, const char *code, const char *format, ...)
{
    char sentence[sizeof(steno_error)];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(sentence, sizeof sentence, format, arguments);
    va_end(arguments);
    if (status == MHD_HTTP_TOO_MANY_REQUESTS || status == MHD_HTTP_SERVICE_UNAVAILABLE)
        request_add_header(request, "Retry-After", "1");
    const server_dialect dialect = request->route && request->route->dialect != SERVER_STENO
                                       ? request->route->dialect
                                       : request->dialect;
    if (dialect == SERVER_WHISPER_CPP)
        refuse_as_whisper_cpp(request, status, sentence);
    else
        request_reply_json(
            request, status,
            request_describe_error(status, dialect == SERVER_NEMO_SPEECH ? NULL : code, sentence));
}

unsigned request_note_failure(server_request *request, const steno_error *error)
{
    if (error->status == STENO_ERROR_ARGUMENT || error->status == STENO_ERROR_FORMAT ||
        error->status == STENO_ERROR_UNSUPPORTED)
        return MHD_HTTP_BAD_REQUEST;
    if (error->status == STENO_ERROR_CANCELLED)
        return MHD_HTTP_SERVICE_UNAVAILABLE;
    steno_log(&request->server->config->logger, STENO_LOG_WARNING, "request %llu failed: %s", request->id,
              error->message);
    return error->status == STENO_ERROR_MEMORY ? MHD_HTTP_SERVICE_UNAVAILABLE
                                               : MHD_HTTP_INTERNAL_SERVER_ERROR;
}

void request_fail(server_request *request, const steno_error *error)
{
    request_refuse(request, request_note_failure(request, error), steno_status_name(error->status), "%s",
                   error->message);
}

/* ---- Sending --------------------------------------------------------------------------------------- */

static ssize_t read_stream(void *user, uint64_t position, char *bytes, size_t most)
{
    (void)position;
    server_request *request = user;
    server_reply *reply = &request->reply;
    while (reply->sent == reply->body.count) {
        if (!reply->produce)
            return MHD_CONTENT_READER_END_OF_STREAM;
        reply->sent = reply->body.count = 0;
        if (!reply->produce(request->context, &reply->body))
            reply->produce = NULL;
        if (reply->body.failed)
            return MHD_CONTENT_READER_END_WITH_ERROR;
    }
    const size_t size = STENO_MIN(most, reply->body.count - reply->sent);
    memcpy(bytes, reply->body.items + reply->sent, size);
    reply->sent += size;
    return (ssize_t)size;
}

static void on_upgrade(void *user, struct MHD_Connection *connection, void *unused, const char *early,
                       size_t early_size, MHD_socket socket, struct MHD_UpgradeResponseHandle *upgrade)
{
    (void)connection, (void)unused;
    server_request *request = user;
    metrics_add(&request->server->metrics, METRIC_STREAMS, 1);
    request->reply.handle(request->context, socket, early, early_size);
    MHD_upgrade_action(upgrade, MHD_UPGRADE_ACTION_CLOSE);
}

static struct MHD_Response *create_response(server_request *request)
{
    server_reply *reply = &request->reply;
    if (reply->handle)
        return MHD_create_response_for_upgrade(on_upgrade, request);
    if (reply->produce)
        return MHD_create_response_from_callback(MHD_SIZE_UNKNOWN, STREAM_BLOCK_BYTES, read_stream, request,
                                                 NULL);
    return MHD_create_response_from_buffer(reply->body.count, reply->body.items, MHD_RESPMEM_MUST_COPY);
}

bool reply_queue(server_request *request)
{
    const server_reply *reply = &request->reply;
    /* A client that kept its connection would send its next request to a server that has gone. */
    if (request->server->phase != SERVER_SERVING && !reply->handle)
        request_add_header(request, "Connection", "close");
    struct MHD_Response *response = reply->body.failed ? NULL : create_response(request);
    if (!response)
        return false;
    bool is_whole = true;
    for (size_t i = 0; i < reply->headers.count && is_whole; i++)
        is_whole =
            MHD_add_response_header(response, reply->headers.items[i].name, reply->headers.items[i].value);
    is_whole = is_whole && MHD_queue_response(request->connection, reply->status, response);
    MHD_destroy_response(response);
    return is_whole;
}

void reply_interrupt(server_request *request)
{
    const server_reply *reply = &request->reply;
    if (reply->body.failed)
        return;
    steno_string text = {0};
    steno_string_format(&text, "HTTP/1.1 %u %s\r\nConnection: close\r\nContent-Length: %zu\r\n",
                        reply->status, MHD_get_reason_phrase_for(reply->status), reply->body.count);
    for (size_t i = 0; i < reply->headers.count; i++)
        steno_string_format(&text, "%s: %s\r\n", reply->headers.items[i].name, reply->headers.items[i].value);
    steno_string_format(&text, "\r\n%s", reply->body.items);
    if (!text.failed)
        socket_send(request->socket, text.items, &text.count); /* it is short, and nothing else is waiting */
    steno_string_free(&text);
}
