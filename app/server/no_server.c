/* Stands for the server in a build without it. */
#include "base/error.h"
#include "server/config.h"

steno_status server_run(const server_config *config, steno_error *error)
{
    (void)config;
    return server_check_build(error);
}

steno_status server_check_build(steno_error *error)
{
    return STENO_FAIL(error, STENO_ERROR_UNSUPPORTED,
                      "this build of steno has no server; use one made with -DSTENO_SERVER=ON");
}
