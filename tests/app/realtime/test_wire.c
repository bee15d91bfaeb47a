/* Bytes to messages, without a socket. */
#include "server/realtime/pcm.h"
#include "server/realtime/wire.h"

#include "base/random.h"
#include "support/support.h"

#include <string.h>

enum { LIMIT = 100000, TEXT = 1, BINARY = 2, CLOSE = 8, PING = 9, LAST = 0x80 };

static const char zeros[LIMIT];

static void add_frame(steno_string *bytes, unsigned first_byte, const char *payload, size_t size)
{
    static const unsigned char mask[] = {0x37, 0xFA, 0x21, 0x3D};
    const int length_size = size < 126 ? 0 : size < 65536 ? 2 : 8;
    const unsigned char head[] = {first_byte, 0x80 | (length_size == 0   ? size
                                                      : length_size == 2 ? 126
                                                                         : 127)};
    steno_string_append(bytes, head, sizeof head);
    for (int i = length_size - 1; i >= 0; i--)
        steno_string_append(bytes, &(unsigned char){(uint64_t)size >> 8 * i}, 1);
    steno_string_append(bytes, mask, sizeof mask);
    for (size_t i = 0; i < size; i++)
        steno_string_append(bytes, &(unsigned char){payload[i] ^ mask[i % 4]}, 1);
}

/* Every message as "type:payload size;" or "!;". A bad one ends Wyoming, as its protocol would. */
static void take_messages(realtime_wire *wire, steno_string *seen)
{
    wire_message message;
    for (steno_status status; (status = wire_peek(wire, &message, NULL)) != STENO_AGAIN;) {
        const char *type = json_string_value(json_object_get(message.event, "type"));
        if (status == STENO_OK)
            steno_string_format(seen, "%s:%zu;", type ? type : "", message.payload_size);
        else
            steno_string_format(seen, "!;");
        wire_drop(wire, &message);
        if (status != STENO_OK && wire->format == &wyoming_wire)
            wire_hang_up(wire, WIRE_FAILED);
    }
}

static realtime_wire *play(const wire_format *format, const steno_string *bytes, size_t step,
                           steno_string *seen)
{
    realtime_wire *wire = wire_create(format, LIMIT);
    assert_non_null(wire);
    steno_string_append(seen, "", 0);
    for (size_t at = 0; at < bytes->count; at += step) {
        wire_receive(wire, bytes->items + at, STENO_MIN(step, bytes->count - at));
        take_messages(wire, seen);
    }
    return wire;
}

/* `answer` is how the outbox starts. Frees `bytes`. */
static void check_any_split(const wire_format *format, steno_string *bytes, const char *messages,
                            const char *answer, bool closes)
{
    static const size_t steps[] = {1, 2, 3, 7, 4095, 4096, 4097, SIZE_MAX / 2};
    for (size_t i = 0; i < STENO_COUNT(steps); i++) {
        steno_string seen = {0};
        realtime_wire *wire = play(format, bytes, steps[i], &seen);
        assert_string_equal(seen.items, messages);
        assert_int_equal(wire->is_closed, closes);
        assert_true(byte_queue_size(&wire->outbox) >= strlen(answer));
        assert_memory_equal(byte_queue_front(&wire->outbox), answer, strlen(answer));
        steno_string_free(&seen);
        wire_free(wire);
    }
    steno_string_free(bytes);
}

static void add_frames(steno_string *bytes)
{
    add_frame(bytes, TEXT, "{\"type\":\"caf\xC3", 13);
    add_frame(bytes, LAST | PING, "hi", 2);
    add_frame(bytes, LAST, "\xA9\"}", 3);
    add_frame(bytes, LAST | BINARY, zeros, 0);
    add_frame(bytes, LAST | BINARY, zeros, 300);
    add_frame(bytes, LAST | TEXT, "[]", 2);
    add_frame(bytes, LAST | BINARY, zeros, 70000);
}

static void add_events(steno_string *bytes)
{
    steno_string_format(bytes, "{\"type\":\"a\",\"payload_length\":null}\r\n"
                               "{\"type\":\"b\",\"data_length\":2,\"payload_length\":3}\n{}\n\n\n"
                               "{\"type\":\"c\"}\n");
}

static void frames_parse_at_any_split(void **state)
{
    (void)state;
    steno_string bytes = {0};
    add_frames(&bytes);
    check_any_split(&websocket_wire, &bytes, "caf\xC3\xA9:0;:0;:300;!;:70000;", "\x8A\x02hi", false);
    add_events(&bytes);
    check_any_split(&wyoming_wire, &bytes, "a:0;b:3;c:0;", "", false);
}

static void broken_rules_close_with_their_code(void **state)
{
    (void)state;
    steno_string bytes = {0};
    add_frame(&bytes, LAST | TEXT, "\xFF", 1);
    check_any_split(&websocket_wire, &bytes, "", "\x88\x02\x03\xEF", true);
    add_frame(&bytes, LAST, "", 0);
    check_any_split(&websocket_wire, &bytes, "", "\x88\x02\x03\xEA", true);
    add_frame(&bytes, LAST | CLOSE, "\x03\xE8", 2);
    check_any_split(&websocket_wire, &bytes, "", "\x88\x02\x03\xE8", true);
}

static void a_message_past_the_limit_is_refused_before_it_has_come(void **state)
{
    (void)state;
    steno_string bytes = {0};
    add_frame(&bytes, LAST | BINARY, zeros, LIMIT);
    check_any_split(&websocket_wire, &bytes, ":100000;", "", false);
    add_frame(&bytes, BINARY, "a", 1);
    add_frame(&bytes, LAST, zeros, LIMIT);
    bytes.count -= LIMIT - 1;
    check_any_split(&websocket_wire, &bytes, "", "\x88\x2F\x03\xF1", true);
    steno_string_format(&bytes, "{\"data_length\":1,\"payload_length\":%d}\n", LIMIT);
    check_any_split(&wyoming_wire, &bytes, "!;", "", true);
    steno_string_format(&bytes, "%65536s", "");
    check_any_split(&wyoming_wire, &bytes, "!;", "", true);
}

static void damaged_bytes_give_the_same_at_any_split(void **state)
{
    (void)state;
    steno_random random = {.seed = 7};
    for (int round = 0; round < 2000; round++) {
        steno_string bytes = {0}, whole = {0}, split = {0};
        const wire_format *format = round % 2 ? &websocket_wire : &wyoming_wire;
        if (round % 2) {
            add_frame(&bytes, TEXT, "{\"type\"", 7);
            add_frame(&bytes, LAST, ":\"a\"}", 5);
            add_frame(&bytes, LAST | BINARY, "abcd", 4);
        } else {
            add_events(&bytes);
        }
        bytes.items[steno_random_next(&random) % bytes.count] = (char)steno_random_next(&random);
        wire_free(play(format, &bytes, bytes.count, &whole));
        wire_free(play(format, &bytes, 1, &split));
        /* A close drops the messages that came in the same read. */
        assert_true(whole.count <= split.count);
        assert_memory_equal(whole.items, split.items, whole.count);
        steno_string_free(&bytes);
        steno_string_free(&whole);
        steno_string_free(&split);
    }
}

static void the_handshake_has_the_standards_answer(void **state)
{
    (void)state;
    char answer[WEBSOCKET_ACCEPT_SIZE];
    assert_true(websocket_accept(answer, "dGhlIHNhbXBsZSBub25jZQ=="));
    assert_string_equal(answer, "s3pPLMBiTxaQ9kYGzzhZRbK+xOo=");
    assert_false(websocket_accept(answer, "short"));
}

static void check_samples(pcm_format format, const char *bytes, const int expected[4])
{
    float samples[4];
    pcm_decode(samples, &format, bytes, 4 / (size_t)format.channels);
    for (int i = 0; i < 4; i++)
        assert_true(samples[i] * 32768 == (float)expected[i]);
}

static void samples_have_their_standard_values(void **state)
{
    (void)state;
    check_samples((pcm_format){PCM_MU_LAW, 1, 1, 8000}, "\x00\x80\xFF\xEF", (int[]){-32124, 32124, 0, 132});
    check_samples((pcm_format){PCM_A_LAW, 1, 1, 8000}, "\x2A\xAA\xD5\x45", (int[]){-32256, 32256, 8, -264});
    check_samples((pcm_format){PCM_LINEAR, 2, 2, 8000}, "\0\x80\xFF\x7F\1\0\xFF\xFF",
                  (int[]){-32768, 32767, 1, -1});
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(frames_parse_at_any_split),
        cmocka_unit_test(broken_rules_close_with_their_code),
        cmocka_unit_test(a_message_past_the_limit_is_refused_before_it_has_come),
        cmocka_unit_test(damaged_bytes_give_the_same_at_any_split),
        cmocka_unit_test(the_handshake_has_the_standards_answer),
        cmocka_unit_test(samples_have_their_standard_values),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
