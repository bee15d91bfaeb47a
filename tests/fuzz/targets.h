/* One function for each parser, which gives it bytes and checks what comes out. libFuzzer calls them through
 * libfuzzer.c, and CTest through test_replay.c. */
#ifndef STENO_TESTS_FUZZ_TARGETS_H
#define STENO_TESTS_FUZZ_TARGETS_H

#include "base/memory.h"
#include "formats/bytes.h"
#include "steno.h"

/* Gives the parser's verdict. Whatever must never happen ends the process. */
typedef steno_status fuzz_function(steno_cursor input, steno_error *error);

fuzz_function fuzz_folder, fuzz_model_file, fuzz_wav, fuzz_tokenizer, fuzz_realtime, fuzz_wyoming;

typedef struct fuzz_target {
    const char *name; /* and of its folder of inputs */
    fuzz_function *run;
    size_t largest; /* an input is cut to this size, once its zeros are spelled out */
    bool has_json;
} fuzz_target;

enum { FUZZ_TARGET_COUNT = FUZZ_SERVER ? 8 : 6 };
extern const fuzz_target fuzz_targets[FUZZ_TARGET_COUNT];

/* In a stored input, "\xFEZ" and a little-endian 24-bit count stand for that many zeros. So a model with all
 * its weights takes a few kilobytes, and mutations fall on what is parsed. */
steno_status fuzz_run(const fuzz_target *target, const uint8_t *stored, size_t size, steno_error *error);

/* ---- For the targets ------------------------------------------------------------------------------- */

#define FUZZ_CHECK(condition) ((condition) ? (void)0 : fuzz_fail(__FILE__, __LINE__, #condition))

_Noreturn void fuzz_fail(const char *file, int line, const char *message);
void fuzz_check_utf8(const char *text);

/* 0 past the end. */
unsigned fuzz_take_byte(steno_cursor *input);
/* What comes before the next `separator`, which is passed too; or all the rest. */
steno_cursor fuzz_take_until(steno_cursor *input, char separator);
/* Appends a kept input, such as "gguf/seed-nemotron". */
void fuzz_read_stored(steno_string *stored, const char *name);
/* With its zeros spelled out, in memory of just that size, whose edges the sanitizers watch. For `free`. */
steno_cursor fuzz_expand(const void *stored, size_t stored_size, size_t largest);

#endif
