/* What clients send to the realtime WebSocket and to Wyoming: through the wire, the protocol and the session,
 * to two small models. The first byte picks the dialect, the model and the size of the reads. Each line after
 * it is a message, which its first character says how to frame; any other line is sent as it is. */
#include "fuzz/memory_folder.h"

#include "base/error.h"
#include "server/realtime/dialect.h"
#include "server/realtime/wyoming.h"

#include <semaphore.h>
#include <stdlib.h>

enum { LARGEST_MESSAGE = 70000 };

/* ---- The server ------------------------------------------------------------------------------------ */

static void open_server(server_state *server)
{
    static const server_model_source models[] = {{"nemotron", MEMORY_FOLDER "/nemotron"},
                                                 {"parakeet", MEMORY_FOLDER "/parakeet"}};
    static const char *const inputs[] = {"gguf/seed-nemotron", "gguf/seed-parakeet"};
    static server_config config;
    server_config_init(&config);
    config.models = models;
    config.model_count = STENO_COUNT(models);
    config.limits.message_bytes = LARGEST_MESSAGE;
    config.limits.audio_seconds = 1;
    config.stream.vad = false;
    steno_runtime_options runtime;
    steno_runtime_options_init(&runtime, sizeof runtime);
    runtime.device = "cpu";
    runtime.threads = 1;
    FUZZ_CHECK(steno_runtime_open(&config.model.runtime, &runtime, NULL) == STENO_OK);
    steno_cursor files[STENO_COUNT(models)];
    for (size_t i = 0; i < STENO_COUNT(models); i++) {
        steno_string stored = {0};
        fuzz_read_stored(&stored, inputs[i]);
        files[i] = fuzz_expand(stored.items, stored.count, SIZE_MAX);
        steno_string_free(&stored);
        memory_folder_add(memory_text(models[i].name), memory_text(""), files[i]);
    }
    server->config = &config;
    FUZZ_CHECK(catalog_open(&server->catalog, &config, NULL) == STENO_OK);
    memory_folder_clear();
    for (size_t i = 0; i < STENO_COUNT(models); i++)
        free((void *)files[i].at);
}

/* It lasts as long as the process. */
static server_state *the_server(void)
{
    static server_state server;
    if (!server.catalog)
        open_server(&server);
    return &server;
}

/* ---- The connection -------------------------------------------------------------------------------- */

static void ring(void *semaphore)
{
    sem_post(semaphore);
}

/* Gives what the server has said. Frees the session. */
static steno_string converse(realtime_session *session, steno_string *sent, unsigned choices, bool *is_closed)
{
    static const size_t read_sizes[] = {SIZE_MAX, 1, 7, 4096};
    FUZZ_CHECK(session && !sent->failed);
    sem_t news;
    sem_init(&news, 0, 0);
    session->alarm = (watcher_alarm){ring, &news};
    for (size_t at = 0, size; at < sent->count; at += size) {
        size = STENO_MIN(read_sizes[choices >> 3 & 3], sent->count - at);
        wire_receive(session->wire, sent->items + at, size);
        for (session_need need; (need = session_step(session)) != SESSION_NEEDS_MESSAGE;)
            if (need == SESSION_NEEDS_MODEL)
                sem_wait(&news);
    }
    const steno_string said = session->wire->outbox.bytes;
    session->wire->outbox = (byte_queue){0};
    *is_closed = session->wire->is_closed;
    session_free(session);
    sem_destroy(&news);
    steno_string_free(sent);
    return said;
}

/* An event must be JSON, and no client can make the server fail. The first error becomes the verdict. */
static void judge_event(steno_cursor text, const char *message_key, steno_error *verdict)
{
    json_t *event = json_loadb((const char *)text.at, text.left, 0, NULL);
    FUZZ_CHECK(json_is_object(event));
    const json_t *error = json_object_get(event, "error") ? json_object_get(event, "error") : event;
    const char *code = json_string_value(json_object_get(error, "code"));
    const char *message = json_string_value(json_object_get(error, message_key));
    if (code && message && strcmp(code, SESSION_SERVER_ERROR) == 0)
        fuzz_fail(__FILE__, __LINE__, message);
    if (code && message && verdict->status == STENO_OK)
        steno_error_set(verdict, STENO_ERROR_ARGUMENT, "%s: %.*s", code, (int)strcspn(message, "\n"),
                        message);
    json_decref(event);
}

/* ---- The WebSocket --------------------------------------------------------------------------------- */

enum { TEXT = 1, BINARY = 2, CLOSE = 8, LAST = 0x80, MASKED = 0x80, INTERNAL_ERROR = 1011 };

/* With a mask of zeros, which leaves the payload as it is. */
static void add_frame(steno_string *sent, unsigned first_byte, steno_cursor payload)
{
    const int length_size = payload.left < 126 ? 0 : payload.left < 65536 ? 2 : 8;
    const size_t length = length_size == 0 ? payload.left : length_size == 2 ? 126 : 127;
    steno_string_append(sent, (uint8_t[]){(uint8_t)first_byte, (uint8_t)(MASKED | length)}, 2);
    for (int i = length_size - 1; i >= 0; i--)
        steno_string_append(sent, &(uint8_t){(uint8_t)((uint64_t)payload.left >> 8 * i)}, 1);
    steno_string_append(sent, "\0\0\0", 4);
    steno_string_append(sent, payload.at, payload.left);
}

/* '{' starts a text message and 'B' a binary one; after 'F' comes the first byte of any frame. */
static void add_websocket_line(steno_string *sent, steno_cursor line)
{
    if (steno_cursor_sees(line, "{")) {
        add_frame(sent, LAST | TEXT, line);
    } else if (steno_cursor_skip(&line, "B")) {
        add_frame(sent, LAST | BINARY, line);
    } else if (steno_cursor_skip(&line, "F")) {
        const unsigned first_byte = fuzz_take_byte(&line);
        add_frame(sent, first_byte, line);
    } else {
        steno_string_append(sent, line.at, line.left);
    }
}

static size_t take_big_endian(steno_cursor *bytes, int size)
{
    size_t number = 0;
    for (int i = 0; i < size; i++)
        number = number << 8 | fuzz_take_byte(bytes);
    return number;
}

static void judge_frames(steno_cursor said, steno_error *verdict)
{
    while (said.left > 0) {
        const unsigned opcode = fuzz_take_byte(&said) & 15, length = fuzz_take_byte(&said);
        const size_t size = length < 126 ? length : take_big_endian(&said, length == 126 ? 2 : 8);
        steno_cursor payload = steno_cursor_part(&said, size);
        FUZZ_CHECK(!said.cut);
        if (opcode == TEXT)
            judge_event(payload, "message", verdict);
        /* A client's own close is echoed, but without its reason. */
        if (opcode == CLOSE)
            FUZZ_CHECK(take_big_endian(&payload, 2) != INTERNAL_ERROR ||
                       !steno_cursor_is(payload, "the server cannot go on"));
    }
}

steno_status fuzz_realtime(steno_cursor input, steno_error *error)
{
    const unsigned choices = fuzz_take_byte(&input);
    steno_string sent = {0};
    while (input.left > 0)
        add_websocket_line(&sent, fuzz_take_until(&input, '\n'));
    const realtime_dialect guess = (realtime_dialect)((choices & 3) % 3);
    bool is_closed;
    steno_string said = converse(dialect_open(the_server(), guess, choices >> 2 & 1, "session.created"),
                                 &sent, choices, &is_closed);
    judge_frames((steno_cursor){.at = (const uint8_t *)said.items, .left = said.count}, error);
    steno_string_free(&said);
    return error->status;
}

/* ---- Wyoming --------------------------------------------------------------------------------------- */

/* 'E' starts an event's type, data and payload, with a '|' after each, whose lengths are filled in. */
static void add_wyoming_line(steno_string *sent, steno_cursor line)
{
    if (!steno_cursor_skip(&line, "E")) {
        steno_string_append(sent, line.at, line.left);
        steno_string_append(sent, "\n", 1);
        return;
    }
    const steno_cursor type = fuzz_take_until(&line, '|'), data = fuzz_take_until(&line, '|');
    steno_string_format(sent, "{\"type\":\"%.*s\",\"data_length\":%zu,\"payload_length\":%zu}\n",
                        (int)type.left, (const char *)type.at, data.left, line.left);
    steno_string_append(sent, data.at, data.left);
    steno_string_append(sent, line.at, line.left);
}

static void judge_wyoming_events(steno_cursor said, steno_error *verdict)
{
    while (said.left > 0) {
        const steno_cursor line = fuzz_take_until(&said, '\n');
        json_t *header = json_loadb((const char *)line.at, line.left, 0, NULL);
        const json_int_t size = json_integer_value(json_object_get(header, "data_length"));
        judge_event(steno_cursor_part(&said, (uint64_t)size), "text", verdict);
        json_decref(header);
    }
}

steno_status fuzz_wyoming(steno_cursor input, steno_error *error)
{
    const unsigned choices = fuzz_take_byte(&input);
    steno_string sent = {0};
    while (input.left > 0)
        add_wyoming_line(&sent, fuzz_take_until(&input, '\n'));
    bool is_closed;
    steno_string said = converse(wyoming_open(the_server()), &sent, choices, &is_closed);
    judge_wyoming_events((steno_cursor){.at = (const uint8_t *)said.items, .left = said.count}, error);
    FUZZ_CHECK(is_closed == (error->status != STENO_OK)); /* it never hangs up without saying why */
    steno_string_free(&said);
    return error->status;
}
