/* cmocka, and what every C test needs beside it. Paths stay valid until the program ends. */
#ifndef STENO_TESTS_SUPPORT_H
#define STENO_TESTS_SUPPORT_H

#include "base/compiler.h"
#include "steno.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>

#include <cmocka.h>

/* cmocka does not tell the analyser that a failed assertion never returns. */
#ifdef __clang_analyzer__
#undef assert_true
#undef assert_false
#undef assert_non_null
#undef assert_int_equal
#undef fail
#undef skip
#define assert_true(condition) ((condition) ? (void)0 : support_fail("", 0, ""))
#define assert_false(condition) assert_true(!(condition))
#define assert_non_null(pointer) assert_true((pointer) != NULL)
#define assert_int_equal(a, b) assert_true((uintmax_t)(a) == (uintmax_t)(b))
#define fail() assert_true(false)
#define skip() assert_true(false)
#endif

/* Fails the test, with the error's sentence, unless `call` succeeds. `call` passes `&error` for it. */
#define assert_ok(call)                                                                                      \
    do {                                                                                                     \
        steno_error error = {0};                                                                             \
        if ((call) != STENO_OK)                                                                              \
            support_fail(__FILE__, __LINE__, error.message);                                                 \
    } while (0)

/* Fails the test unless `call` gives `expected` and a sentence that holds `words`. */
#define assert_fails(call, expected, words)                                                                  \
    do {                                                                                                     \
        steno_error error = {0};                                                                             \
        assert_int_equal(call, expected);                                                                    \
        support_expect_words(__FILE__, __LINE__, error.message, words);                                      \
    } while (0)

_Noreturn void support_fail(const char *file, int line, const char *message);
void support_expect_words(const char *file, int line, const char *message, const char *words);

/* Skips the test for want of a tool or model; under CI that is a failure instead. */
_Noreturn void support_missing(const char *what);

/* A file of the repository. */
const char *support_source_path(const char *relative);
/* A file of the `shared` folder beside the repository; skips the test if it is not there. */
const char *support_shared_path(const char *relative);
/* The Hugging Face folder of a real model, such as "whisper-tiny", under $STENO_TEST_MODELS. */
const char *support_model_path(const char *name);
/* A name in a folder of this program's own, which is removed when it ends. */
const char *support_temporary_path(const char *name);

/* In place of `setenv`, `system` and `popen`, for tests that also run under Wine. */
void support_set_variable(const char *name, const char *value);
/* Whether a command of the POSIX shell succeeded. Under Wine that is the host's, which sees the same paths.
 */
bool support_shell(const char *format, ...) STENO_PRINTF(1, 2);
/* A file's bytes through a pipe; one at a time. */
FILE *support_open_pipe(const char *path);
void support_close_pipe(FILE *pipe);

/* Zeroed and never NULL; for `free`. */
void *support_allocate(size_t count, size_t item_size);

void support_write_file(const char *path, const void *bytes, size_t size);
/* Any audio file as 16 kHz mono, by the `ffmpeg` program; for `free`. */
float *support_read_audio(const char *path, size_t *count);

#endif
