#include "base/error.h"
#include "base/log.h"
#include "support/support.h"

#include <stdio.h>
#include <string.h>

static void a_prefix_keeps_the_status_and_the_cause(void **state)
{
    (void)state;
    steno_error error;
    assert_int_equal(STENO_FAIL(&error, STENO_ERROR_FORMAT, "%d%% is cut off", 5), STENO_ERROR_FORMAT);
    steno_error_prefix(&error, "'%s'", "a%s.bin");
    assert_int_equal(error.status, STENO_ERROR_FORMAT);
    assert_string_equal(error.message, "'a%s.bin': 5% is cut off");
    assert_int_equal(STENO_FAIL_MEMORY(NULL), STENO_ERROR_MEMORY);
    steno_error_prefix(NULL, "nobody listens");
}

static void long_messages_are_cut_between_characters(void **state)
{
    (void)state;
    steno_error error;
    char text[4 * sizeof error.message + 1];
    for (size_t at = 0; at + 4 < sizeof text; at += 4)
        memcpy(text + at, "🎙", 5);
    for (int lead = 0; lead < 4; lead++) {
        steno_error_set(&error, STENO_ERROR_IO, "%.*s%s", lead, "abc", text);
        assert_int_equal((strlen(error.message) - lead) % 4, 0);
        assert_true(strlen(error.message) > sizeof error.message - 8);
    }
}

static void every_status_has_a_name(void **state)
{
    (void)state;
    for (int status = STENO_OK; status <= STENO_ERROR_INTERNAL; status++)
        assert_string_not_equal(steno_status_name((steno_status)status), "unknown");
    assert_string_equal(steno_status_name((steno_status)-1), "unknown");
}

enum { HEARD_SIZE = 32 };

static void hear(void *user, steno_log_level level, const char *message)
{
    assert_int_equal(level, STENO_LOG_WARNING);
    snprintf(user, HEARD_SIZE, "%s", message);
}

static void logs_reach_the_callback(void **state)
{
    (void)state;
    char heard[HEARD_SIZE] = "";
    steno_log(&(steno_logger){hear, heard}, STENO_LOG_WARNING, "%d devices", 2);
    steno_log(&(steno_logger){NULL, heard}, STENO_LOG_WARNING, "nobody listens");
    assert_string_equal(heard, "2 devices");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_prefix_keeps_the_status_and_the_cause),
        cmocka_unit_test(long_messages_are_cut_between_characters),
        cmocka_unit_test(every_status_has_a_name),
        cmocka_unit_test(logs_reach_the_callback),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
