/* nemo-speech's lines on standard error. */
#include "nemo.h"

#include "cli/platform.h"
#include "cli/terminal.h"
#include "output/printable.h"

#include <stdarg.h>

static void print_line(steno_string *line)
{
    terminal_status_clear();
    platform_print_stderr("%s\n", line->failed ? "there is not enough memory" : line->items);
    steno_string_free(line);
}

int nemo_fail_with(const nemo_settings *settings, nemo_exit exit_status, const steno_error *error)
{
    static const char *const types[] = {
        [NEMO_EXIT_FAILURE] = "runtime_error",
        [NEMO_EXIT_USAGE] = "invalid_argument",
        [NEMO_EXIT_MISSING_MODEL] = "missing_model",
        [NEMO_EXIT_UNSUPPORTED] = "unsupported_feature",
    };
    if (error->status == STENO_ERROR_CANCELLED)
        return terminal_fail(error);
    steno_string line = {0};
    if (settings->steno.json) {
        steno_string_format(&line, "{\"error\":{\"message\":");
        output_append_json_string(&line, error->message);
        steno_string_format(&line, ",\"type\":\"%s\",\"command\":\"%s\",\"exit_code\":%d}}",
                            types[exit_status], settings->command, (int)exit_status);
    } else {
        steno_string_format(&line, "nemo-speech%s%s: ", *settings->command ? " " : "", settings->command);
        output_append_printable(&line, error->message);
    }
    print_line(&line);
    return (int)exit_status;
}

int nemo_fail(const nemo_settings *settings, const steno_error *error)
{
    return nemo_fail_with(settings,
                          error->status == STENO_ERROR_ARGUMENT      ? NEMO_EXIT_USAGE
                          : error->status == STENO_ERROR_UNSUPPORTED ? NEMO_EXIT_UNSUPPORTED
                                                                     : NEMO_EXIT_FAILURE,
                          error);
}

void nemo_say(const nemo_settings *settings, const char *format, ...)
{
    if (settings->steno.quiet || settings->steno.json)
        return;
    char text[8192];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    steno_string line = {0};
    output_append_printable(&line, text);
    print_line(&line);
}
