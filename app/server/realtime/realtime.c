/* The WebSocket's handshake, which gives the model and a first guess at the dialect. */
#include "server/realtime/realtime.h"

#include "base/error.h"
#include "server/realtime/connection.h"
#include "server/realtime/dialect.h"

#include <string.h>

static realtime_dialect guess_dialect(const server_request *request)
{
    const char *agent = request_header(request, "User-Agent");
    if (request_header_has(request, "OpenAI-Beta", "realtime=v1") ||
        request_header_has(request, "Sec-WebSocket-Protocol", "openai-beta.realtime-v1"))
        return DIALECT_OPENAI_BETA;
    if ((agent && strstr(agent, "OpenAI/")) || request_query(request, "intent"))
        return DIALECT_OPENAI;
    const bool has_openai_path = strcmp(request_path(request), "/v1/realtime") == 0;
    return has_openai_path && request_query(request, "model") ? DIALECT_OPENAI : DIALECT_NEMO;
}

static void serve(void *session, server_socket socket, const char *early, size_t early_size)
{
    connection_serve(session, socket, early, early_size);
}

static void release(void *session)
{
    session_free(session);
}

/* Makes the reply unless it is a good one. */
static bool check_handshake(server_request *request, char answer[WEBSOCKET_ACCEPT_SIZE])
{
    if (!request_header_has(request, "Upgrade", "websocket") ||
        !request_header_has(request, "Connection", "upgrade") ||
        !websocket_accept(answer, request_header(request, "Sec-WebSocket-Key"))) {
        request_refuse(request, 400, "websocket_required", "this path takes only a WebSocket's handshake");
        return false;
    }
    if (!request_header_has(request, "Sec-WebSocket-Version", "13")) {
        request_add_header(request, "Sec-WebSocket-Version", "13");
        request_refuse(request, 426, "websocket_required", "the WebSocket's version must be 13");
        return false;
    }
    return true;
}

void realtime_answer(server_request *request)
{
    server_state *server = request_server(request);
    char answer[WEBSOCKET_ACCEPT_SIZE];
    steno_error error;
    size_t model;
    if (!check_handshake(request, answer))
        return;
    if (catalog_find(server->catalog, request_query(request, "model"), &model, &error) != STENO_OK) {
        request_refuse(request, 404, "model_not_found", "%s", error.message);
        return;
    }
    const realtime_dialect guess = guess_dialect(request);
    const bool is_beta_transcription = guess == DIALECT_OPENAI_BETA && request_query(request, "intent");
    realtime_session *session = dialect_open(
        server, guess, model, is_beta_transcription ? "transcription_session.created" : "session.created");
    if (!session) {
        (void)STENO_FAIL_MEMORY(&error);
        request_fail(request, &error);
        return;
    }
    request_keep(request, session, release);
    request_add_header(request, "Sec-WebSocket-Accept", answer);
    /* A browser that offers subprotocols, to pass its key, insists that one is chosen. */
    if (request_header_has(request, "Sec-WebSocket-Protocol", "realtime"))
        request_add_header(request, "Sec-WebSocket-Protocol", "realtime");
    request_upgrade(request, serve);
}
