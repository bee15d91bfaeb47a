/* From the body of an upload to its form, within the limits. */
#include "server/exchange.h"

#include "base/error.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define FORM_TYPE "multipart/form-data"

enum {
    PARSER_BYTES = 1 << 16,
    /* A byte now and then would hold a place for ever. After the idle limit, the mean must reach this. */
    LEAST_BYTES_A_SECOND = 1024,
};

static void refuse_as_malformed(server_request *request)
{
    request_refuse(request, MHD_HTTP_BAD_REQUEST, "malformed_form",
                   "the body is not whole, well-formed " FORM_TYPE " with each part's name in quotes");
}

static bool check_size(server_request *request, uint64_t size)
{
    const uint64_t limit = request->server->config->limits.upload_bytes;
    if (size > limit)
        request_refuse(request, MHD_HTTP_CONTENT_TOO_LARGE, "upload_too_large",
                       "the upload is larger than this server's limit of %" PRIu64 " bytes", limit);
    return size <= limit;
}

static bool check_pace(server_request *request)
{
    const double allowed =
        request->server->config->limits.idle_seconds + (double)request->body_size / LEAST_BYTES_A_SECOND;
    const bool is_in_time = steno_clock() - request->started <= allowed;
    if (!is_in_time)
        request_refuse(request, MHD_HTTP_REQUEST_TIMEOUT, "upload_too_slow",
                       "the upload is slower than %d bytes a second", LEAST_BYTES_A_SECOND);
    return is_in_time;
}

static enum MHD_Result on_part(void *user, enum MHD_ValueKind kind, const char *name, const char *file_name,
                               const char *type, const char *encoding, const char *bytes, uint64_t offset,
                               size_t size)
{
    (void)kind, (void)type, (void)encoding;
    server_request *request = user;
    steno_error error;
    if (request->reply.status)
        return MHD_NO;
    request->form.has_file_name |= file_name != NULL;
    if (!name)
        refuse_as_malformed(request);
    else if (form_append(&request->form, name, offset, bytes, size, &error) != STENO_OK)
        request_fail(request, &error);
    return request->reply.status ? MHD_NO : MHD_YES;
}

static enum MHD_Result on_query(void *user, enum MHD_ValueKind kind, const char *name, const char *value)
{
    if (!value || strcmp(name, FORM_FILE) == 0)
        return MHD_YES;
    return on_part(user, kind, name, NULL, NULL, NULL, value, 0, strlen(value));
}

void body_start(server_request *request)
{
    const char *length = request_header(request, "Content-Length");
    const char *type = request_header(request, "Content-Type");
    if (length && !check_size(request, strtoull(length, NULL, 10)))
        return;
    if (type && strncasecmp(type, FORM_TYPE, strlen(FORM_TYPE)) == 0)
        request->parser = MHD_create_post_processor(request->connection, PARSER_BYTES, on_part, request);
    if (request->parser)
        MHD_get_connection_values(request->connection, MHD_GET_ARGUMENT_KIND, on_query, request);
    else
        request_refuse(request, MHD_HTTP_BAD_REQUEST, "malformed_form",
                       "send " FORM_TYPE ", with a boundary and the audio in the field '" FORM_FILE "'");
}

void body_append(server_request *request, const char *bytes, size_t size)
{
    request->body_size += size;
    if (check_size(request, request->body_size) && check_pace(request) &&
        !MHD_post_process(request->parser, bytes, size) && !request->reply.status)
        refuse_as_malformed(request);
}

void body_finish(server_request *request)
{
    const bool is_whole = MHD_destroy_post_processor(request->parser);
    request->parser = NULL;
    steno_error error;
    if (!is_whole)
        refuse_as_malformed(request);
    else if (form_finish(&request->form, &error) != STENO_OK)
        request_fail(request, &error);
}
