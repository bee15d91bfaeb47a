/* The program running itself, as it does to try a driver. */
#include "cli/platform.h"
#include "support/support.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static void each_end_of_a_child_is_told_and_none_is_left(void **state)
{
    (void)state;
    assert_int_equal(platform_run_self("exit", "0", 600), STENO_OK);
    assert_int_equal(platform_run_self("exit", "127", 600), STENO_ERROR_IO);
    assert_int_equal(platform_run_self("die", "", 600), STENO_OK);
    assert_int_equal(platform_run_self("hang", "", 0.05), STENO_OK);
    platform_start();
    raise(SIGINT);
    assert_int_equal(platform_run_self("hang", "", 600), STENO_ERROR_CANCELLED);
    while (waitpid(-1, NULL, 0) > 0) /* a busy machine may have been slow to end one */
        continue;
    assert_int_equal(errno, ECHILD);
}

int main(int count, char **arguments)
{
    if (count == 3 && strcmp(arguments[1], "exit") == 0)
        _Exit((int)strtol(arguments[2], NULL, 10));
    if (count == 3 && strcmp(arguments[1], "die") == 0)
        raise(SIGKILL);
    if (count == 3)
        pause();
    const struct CMUnitTest tests[] = {cmocka_unit_test(each_end_of_a_child_is_told_and_none_is_left)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
