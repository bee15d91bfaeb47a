#include "support/support.h"
#include "support/system.h"

#include <stdlib.h>

const char *support_system_create_folder(void)
{
    static char path[] = "/tmp/steno-test-XXXXXX";
    return mkdtemp(path);
}

bool support_system_shell(const char *command)
{
    return system(command) == 0;
}

void support_set_variable(const char *name, const char *value)
{
    assert_int_equal(setenv(name, value, 1), 0);
}

FILE *support_open_pipe(const char *path)
{
    support_set_variable("STENO_TEST_PIPED", path);
    FILE *pipe = popen("exec cat \"$STENO_TEST_PIPED\" 2>/dev/null", "r");
    assert_non_null(pipe);
    return pipe;
}

void support_close_pipe(FILE *pipe)
{
    pclose(pipe);
}
