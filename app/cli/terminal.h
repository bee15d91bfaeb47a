/* Everything that the program prints: results, messages, and a status line that gives way to both.
 * Any thread may call these, but only one at a time may write results. */
#ifndef STENO_CLI_TERMINAL_H
#define STENO_CLI_TERMINAL_H

#include "base/memory.h"
#include "steno.h"

#include <jansson.h>

/* A message is shown if its level is at most the verbosity. */
typedef enum terminal_level {
    TERMINAL_ERROR = -1,
    TERMINAL_WARNING = 0,
    TERMINAL_NOTE = 1,
    TERMINAL_DETAIL = 2,
    TERMINAL_DEBUG = 3,
} terminal_level;

/* Before any other call, with TERMINAL_NOTE for a verbosity. */
void terminal_start(void);
/* Before there are threads. TERMINAL_ERROR also hides the status line. */
void terminal_set_verbosity(terminal_level verbosity);

/* One line on standard error, whatever bytes the arguments hold. */
void terminal_say(terminal_level level, const char *format, ...) STENO_PRINTF(2, 3);
/* With its times. `input` names what it is about, or is NULL. */
void terminal_warn(const char *input, const steno_warning *warning);
/* A `steno_log_callback`. */
void terminal_log(void *user, steno_log_level level, const char *message);

/* Each says the sentence, and gives the exit status for it. The second takes STENO_ERROR_ARGUMENT for wrong
 * usage, and so is for calls that only the command line can make fail in that way. */
int terminal_fail(const steno_error *error);
int terminal_refuse(const steno_error *error);

/* Writes `text` to standard output and empties it. A reader that has left gives STENO_ERROR_CANCELLED. */
steno_status terminal_write(steno_string *text, steno_error *error);
/* The whole result of a command: each writes and frees it, and gives the exit status. */
int terminal_print(steno_string *text);
int terminal_print_json(json_t *value);

/* Names the results that follow, if a person is reading them as they come. */
void terminal_heading(const char *name);

/* The columns that the status line may fill; 0 if it is not shown. */
int terminal_status_width(void);
void terminal_status(const char *format, ...) STENO_PRINTF(1, 2);
void terminal_status_clear(void);

#endif
