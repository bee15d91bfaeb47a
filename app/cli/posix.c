#include "cli/platform.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#define WAKE_SIGNAL SIGURG

static atomic_bool interrupted, exit_at_once;

/* Wrappers such as `timeout` deliver one signal twice in a row; only a later one is the user insisting. */
static void on_interrupt(int signal_number)
{
    (void)signal_number;
    static atomic_llong first_ms;
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    const long long now_ms = (long long)now.tv_sec * 1000 + now.tv_nsec / 1000000;
    if (!atomic_exchange(&interrupted, true))
        first_ms = now_ms;
    if (exit_at_once || now_ms - first_ms > 1000)
        _exit(EXIT_INTERRUPTED);
}

static void on_wake(int signal_number)
{
    (void)signal_number;
}

/* Without SA_RESTART, so that a blocked call returns. */
static void handle(int signal_number, void (*handler)(int))
{
    struct sigaction action = {.sa_handler = handler};
    sigfillset(&action.sa_mask);
    sigaction(signal_number, &action, NULL);
}

/* A file must not be given the number of a standard stream that the parent closed. */
static void occupy_standard_streams(void)
{
    int descriptor;
    do
        descriptor = open("/dev/null", O_RDONLY);
    while (descriptor >= 0 && descriptor <= STDERR_FILENO);
    if (descriptor >= 0)
        close(descriptor);
}

void platform_start(void)
{
    occupy_standard_streams();
    handle(SIGINT, on_interrupt);
    handle(SIGTERM, on_interrupt);
    struct sigaction hangup;
    if (sigaction(SIGHUP, NULL, &hangup) == 0 && hangup.sa_handler != SIG_IGN) /* as under nohup */
        handle(SIGHUP, on_interrupt);
    handle(WAKE_SIGNAL, on_wake);
    handle(SIGPIPE, SIG_IGN);
    handle(SIGXFSZ, SIG_IGN);
    /* Game overlays and screen recorders load themselves into every Vulkan program, and crash some. */
    setenv("VK_LOADER_LAYERS_DISABLE", "~implicit~", 0);
}

bool platform_interrupted(void)
{
    return interrupted;
}

void platform_exit_on_interrupt(void)
{
    exit_at_once = true;
    if (interrupted)
        _exit(EXIT_INTERRUPTED);
}

void platform_allow_waking(void)
{
    sigset_t wake;
    sigemptyset(&wake);
    sigaddset(&wake, WAKE_SIGNAL);
    pthread_sigmask(SIG_UNBLOCK, &wake, NULL);
}

void platform_wake(steno_thread *thread)
{
    pthread_kill(thread->handle, WAKE_SIGNAL);
}

bool platform_is_terminal(FILE *stream)
{
    return isatty(fileno(stream));
}

int platform_terminal_columns(void)
{
    const char *kind = getenv("TERM");
    struct winsize size;
    if ((kind && strcmp(kind, "dumb") == 0) || ioctl(STDERR_FILENO, TIOCGWINSZ, &size) != 0)
        return 0;
    const pid_t foreground = tcgetpgrp(STDERR_FILENO);
    if (foreground > 0 && foreground != getpgrp())
        return 0;
    return size.ws_col > 0 ? size.ws_col : 80;
}

bool platform_read_stdin(void *bytes, size_t *size, int wait_ms, bool *has_ended)
{
    struct pollfd input = {.fd = STDIN_FILENO, .events = POLLIN};
    const int ready = poll(&input, 1, wait_ms);
    const ssize_t got = ready > 0 ? read(STDIN_FILENO, bytes, *size) : ready;
    *size = got > 0 ? (size_t)got : 0;
    *has_ended = ready > 0 && got == 0;
    return got >= 0 || errno == EINTR || errno == EAGAIN;
}

/* The parent may have left the descriptor non-blocking. */
static bool wait_for_stdout(void)
{
    struct pollfd output = {.fd = STDOUT_FILENO, .events = POLLOUT};
    return poll(&output, 1, -1) > 0;
}

bool platform_write_stdout(const char *bytes, size_t size)
{
    while (size > 0) {
        const ssize_t written = write(STDOUT_FILENO, bytes, size);
        if (written >= 0) {
            bytes += written;
            size -= (size_t)written;
        } else if (errno != EAGAIN || !wait_for_stdout()) {
            return false;
        }
    }
    return true;
}

void platform_print_stderr(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vfprintf(stderr, format, arguments);
    va_end(arguments);
}

steno_status platform_expand_wildcards(text_list *paths, steno_arena *arena, steno_error *error)
{
    (void)paths, (void)arena, (void)error;
    return STENO_OK;
}

char *platform_link_target(const char *path)
{
    struct stat status;
    return lstat(path, &status) == 0 && S_ISLNK(status.st_mode) ? realpath(path, NULL) : NULL;
}

void *platform_open_sdl(void)
{
#ifdef __APPLE__
    return dlopen("libSDL2-2.0.0.dylib", RTLD_NOW | RTLD_LOCAL);
#else
    return dlopen("libSDL2-2.0.so.0", RTLD_NOW | RTLD_LOCAL);
#endif
}
