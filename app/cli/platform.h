/* What the program needs of the operating system beyond src/base: signals, standard streams and children. */
#ifndef STENO_CLI_PLATFORM_H
#define STENO_CLI_PLATFORM_H

#include "base/compiler.h"
#include "base/thread.h"
#include "cli/settings.h"

#include <stdio.h>

enum {
    EXIT_USAGE = 2,
    EXIT_INTERRUPTED = 130,
};

/* First thing in `main`. From then on Ctrl-C and a request to end only set `platform_interrupted`, unless
 * they are repeated after a second; a closed pipe is a failed write; and standard streams carry bytes as
 * they are. */
void platform_start(void);
bool platform_interrupted(void);
/* For work that cannot be cancelled and leaves nothing behind: an interrupt ends the process at once. */
void platform_exit_on_interrupt(void);

/* Waking a thread that has allowed it makes a read or write in which it is blocked fail. */
void platform_allow_waking(void);
void platform_wake(steno_thread *thread);

bool platform_is_terminal(FILE *stream);
/* The width of the terminal on standard error; 0 if there is none that this process may redraw a line of. */
int platform_terminal_columns(void);
/* Up to `*size` bytes, or none if none come within `wait_ms`; or false with errno set. */
bool platform_read_stdin(void *bytes, size_t *size, int wait_ms, bool *has_ended);
/* All of it, unbuffered; or false with errno set. */
bool platform_write_stdout(const char *bytes, size_t size);
/* As `fprintf`, but Windows' console shows UTF-8 too. */
void platform_print_stderr(const char *format, ...) STENO_PRINTF(1, 2);

/* Where the shell does not, replaces each path with * or ? in its last part by the names that match, in byte
 * order. One that matches nothing stays. */
steno_status platform_expand_wildcards(text_list *paths, steno_arena *arena, steno_error *error);
/* The file that a symbolic link leads to, for `free`; NULL if `path` is no such link. */
char *platform_link_target(const char *path);
/* For `steno_library_find`; NULL if the system has no SDL2. */
void *platform_open_sdl(void);

/* Runs this program again, with two arguments and no standard streams, and kills it after `seconds` or at an
 * interrupt. STENO_OK if it ended well, crashed or ran out of time; STENO_ERROR_CANCELLED after an interrupt;
 * STENO_ERROR_IO if it could not be started, or ended with a status of failure. */
steno_status platform_run_self(const char *option, const char *value, double seconds);
/* Such a process's crash leaves no core file and shows no dialog. */
void platform_expect_crash(void);

bool platform_can_write_in(const char *folder);
/* A lasting folder among the system's temporary files that only this user can enter; for `free`, or NULL. */
char *platform_private_folder(void);

#endif
