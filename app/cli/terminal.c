#include "cli/terminal.h"

#include "base/error.h"
#include "cli/platform.h"
#include "cli/quantity.h"
#include "output/output.h"

#include <errno.h>
#include <math.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#define ERASE_TO_END "\033[K"

/* Results may reach the screen through another program, such as `tee`, which gets this long to show them. */
#define RESULT_PAUSE_SECONDS 0.05

enum { LONGEST_LINE = 4096 };

static struct {
    terminal_level verbosity;
    bool shared;      /* results and messages are on one screen */
    steno_mutex lock; /* of the rest, and of standard error */
    bool status_shown;
    bool mid_line;      /* a result's line is unfinished on that screen */
    double status_from; /* no status line before this time */
} screen;

void terminal_start(void)
{
    screen.verbosity = TERMINAL_NOTE;
    screen.shared = platform_is_terminal(stdout) && platform_is_terminal(stderr);
    steno_mutex_init(&screen.lock);
}

void terminal_set_verbosity(terminal_level verbosity)
{
    screen.verbosity = verbosity;
}

static void erase_status(void)
{
    if (screen.status_shown)
        platform_print_stderr("\r" ERASE_TO_END);
    screen.status_shown = false;
}

static void print_line(const char *before, const char *text, const char *after)
{
    steno_string printable = {0};
    output_append_printable(&printable, text);
    steno_mutex_lock(&screen.lock);
    erase_status();
    platform_print_stderr("%s%s%s%s\n", screen.mid_line ? "\n" : "", before,
                          printable.failed  ? "there is not enough memory"
                          : printable.count ? printable.items
                                            : "",
                          after);
    screen.mid_line = false;
    steno_mutex_unlock(&screen.lock);
    steno_string_free(&printable);
}

void terminal_say(terminal_level level, const char *format, ...)
{
    if (level > screen.verbosity)
        return;
    char text[LONGEST_LINE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    print_line(level == TERMINAL_WARNING ? "steno: warning: " : "steno: ", text, "");
}

void terminal_warn(const char *input, const steno_warning *warning)
{
    char when[96] = "";
    if (warning->end - warning->start >= 1)
        snprintf(when, sizeof when, " from %s to %s", quantity_time(warning->start).text,
                 quantity_time(warning->end).text);
    else if (!isnan(warning->start))
        snprintf(when, sizeof when, " at %s", quantity_time(warning->start).text);
    if (input)
        terminal_say(TERMINAL_WARNING, "'%s'%s: %s", input, when, warning->message);
    else
        terminal_say(TERMINAL_WARNING, "%s%s%s", when + (*when != 0), *when ? ": " : "", warning->message);
}

void terminal_log(void *user, steno_log_level level, const char *message)
{
    (void)user;
    terminal_say(level == STENO_LOG_WARNING ? TERMINAL_WARNING
                 : level == STENO_LOG_INFO  ? TERMINAL_DETAIL
                                            : TERMINAL_DEBUG,
                 "%s", message);
}

int terminal_fail(const steno_error *error)
{
    if (error->status != STENO_ERROR_CANCELLED)
        terminal_say(TERMINAL_ERROR, "%s", error->message);
    return platform_interrupted() ? EXIT_INTERRUPTED : EXIT_FAILURE;
}

int terminal_refuse(const steno_error *error)
{
    const int exit_status = terminal_fail(error);
    return error->status == STENO_ERROR_ARGUMENT ? EXIT_USAGE : exit_status;
}

static void hold_status(double until, bool mid_line)
{
    steno_mutex_lock(&screen.lock);
    erase_status();
    screen.status_from = until;
    screen.mid_line = mid_line && screen.shared;
    steno_mutex_unlock(&screen.lock);
}

steno_status terminal_write(steno_string *text, steno_error *error)
{
    if (text->failed)
        return STENO_FAIL_MEMORY(error);
    if (text->count == 0)
        return STENO_OK;
    /* The lock is not held meanwhile: a reader may keep us waiting for ever. */
    hold_status(INFINITY, false);
    const int cause = platform_write_stdout(text->items, text->count) ? 0 : errno;
    hold_status(steno_clock() + RESULT_PAUSE_SECONDS, text->items[text->count - 1] != '\n');
    text->count = 0;
    if (cause == 0)
        return STENO_OK;
    const steno_status status = cause == EPIPE || cause == EINTR ? STENO_ERROR_CANCELLED : STENO_ERROR_IO;
    return STENO_FAIL(error, status, "cannot write to standard output: %s", strerror(cause));
}

int terminal_print(steno_string *text)
{
    steno_error error;
    const steno_status status = terminal_write(text, &error);
    steno_string_free(text);
    return status == STENO_OK ? EXIT_SUCCESS : terminal_fail(&error);
}

int terminal_print_json(json_t *value)
{
    char *dumped = json_dumps(value, JSON_REAL_PRECISION(6));
    steno_string text = {.failed = !dumped};
    if (dumped)
        steno_string_format(&text, "%s\n", dumped);
    free(dumped);
    json_decref(value);
    return terminal_print(&text);
}

void terminal_heading(const char *name)
{
    if (screen.shared && screen.verbosity >= TERMINAL_NOTE)
        print_line("==> ", name, " <==");
}

int terminal_status_width(void)
{
    /* A line that reached the last column would wrap on some terminals. */
    const int columns = screen.verbosity >= TERMINAL_NOTE ? platform_terminal_columns() : 0;
    return STENO_CLAMP(columns - 1, 0, LONGEST_LINE - 1);
}

void terminal_status(const char *format, ...)
{
    const int width = terminal_status_width();
    if (width == 0)
        return;
    char text[LONGEST_LINE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, (size_t)width + 1, format, arguments);
    va_end(arguments);
    /* In ASCII, bytes are columns on every terminal. */
    for (char *at = text; *at; at++)
        if ((unsigned char)*at < ' ' || (unsigned char)*at > '~')
            *at = '?';
    steno_mutex_lock(&screen.lock);
    if (!screen.mid_line && steno_clock() >= screen.status_from) {
        platform_print_stderr("\r%s" ERASE_TO_END, text);
        screen.status_shown = true;
    }
    steno_mutex_unlock(&screen.lock);
}

void terminal_status_clear(void)
{
    steno_mutex_lock(&screen.lock);
    erase_status();
    steno_mutex_unlock(&screen.lock);
}
