/* The parts of platform.h that a probe needs. */
#include "cli/platform.h"

#include "base/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#ifdef __APPLE__
#include <crt_externs.h>
#include <mach-o/dyld.h>
#define environ (*_NSGetEnviron())
#endif

/* A process that is stuck inside a kernel driver does not end even when it is killed. */
#define KILL_SECONDS 2.0

static bool spawn_self(pid_t *child, const char *option, const char *value)
{
    /* This name still leads to the running build when an upgrade has replaced its file. */
    char program[4096] = "/proc/self/exe";
#ifdef __APPLE__
    _NSGetExecutablePath(program, &(uint32_t){sizeof program});
#endif
    char *const arguments[] = {"steno", (char *)option, (char *)value, NULL};
    posix_spawn_file_actions_t streams;
    if (posix_spawn_file_actions_init(&streams) != 0)
        return false;
    bool started = true;
    for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++)
        started = started && posix_spawn_file_actions_addopen(&streams, stream, "/dev/null", O_RDWR, 0) == 0;
    started = started && posix_spawn(child, program, &streams, NULL, arguments, environ) == 0;
    posix_spawn_file_actions_destroy(&streams);
    return started;
}

/* False if it is still running at the deadline, or at an interrupt that is heeded. */
static bool wait_for(pid_t child, double deadline, bool heed_interrupts, int *how_it_ended)
{
    /* If the parent ignores its children's ends, the wait fails instead of telling. */
    while (waitpid(child, how_it_ended, WNOHANG) == 0) {
        if (steno_clock() > deadline || (heed_interrupts && platform_interrupted()))
            return false;
        steno_sleep(0.002);
    }
    return true;
}

steno_status platform_run_self(const char *option, const char *value, double seconds)
{
    pid_t child;
    if (!spawn_self(&child, option, value))
        return STENO_ERROR_IO;
    int how_it_ended = 0;
    if (!wait_for(child, steno_clock() + seconds, true, &how_it_ended)) {
        kill(child, SIGKILL);
        wait_for(child, steno_clock() + KILL_SECONDS, false, &how_it_ended);
    }
    if (platform_interrupted())
        return STENO_ERROR_CANCELLED;
    return WIFEXITED(how_it_ended) && WEXITSTATUS(how_it_ended) != 0 ? STENO_ERROR_IO : STENO_OK;
}

void platform_expect_crash(void)
{
    setrlimit(RLIMIT_CORE, &(struct rlimit){0});
}

bool platform_can_write_in(const char *folder)
{
    return access(folder, W_OK | X_OK) == 0;
}

char *platform_private_folder(void)
{
    const char *temporary = getenv("TMPDIR");
    char *path =
        steno_format("%s/steno-%lu", temporary && *temporary ? temporary : "/tmp", (unsigned long)geteuid());
    struct stat found;
    if (path && (mkdir(path, 0700) == 0 || errno == EEXIST) && lstat(path, &found) == 0 &&
        S_ISDIR(found.st_mode) && found.st_uid == geteuid() && (found.st_mode & 077) == 0)
        return path;
    free(path);
    return NULL;
}
