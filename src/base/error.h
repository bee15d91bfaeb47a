/* Failing with a sentence. A message starts in lower case and has no full stop, so it can be prefixed. */
#ifndef STENO_BASE_ERROR_H
#define STENO_BASE_ERROR_H

#include "base/compiler.h"
#include "steno.h"

/* `error` may be NULL. A message that does not fit is cut between characters. */
void steno_error_set(steno_error *error, steno_status status, const char *format, ...) STENO_PRINTF(3, 4);

/* Puts "<context>: " before the message already in `error`. */
void steno_error_prefix(steno_error *error, const char *format, ...) STENO_PRINTF(2, 3);

/* `return STENO_FAIL(error, STENO_ERROR_IO, "...")`. A macro, so that analysers see the status. */
#define STENO_FAIL(error, status, ...) (steno_error_set(error, status, __VA_ARGS__), (status))
#define STENO_FAIL_MEMORY(error) STENO_FAIL(error, STENO_ERROR_MEMORY, "there is not enough memory")

/* Gives the status of a remembered failure, and copies it to `error` unless that is STENO_OK. */
static inline steno_status steno_error_pass(steno_error *error, const steno_error *remembered)
{
    if (error && remembered->status != STENO_OK)
        *error = *remembered;
    return remembered->status;
}

/* Returns from the calling function unless `call` gives STENO_OK. */
#define STENO_TRY(call)                                                                                      \
    do {                                                                                                     \
        const steno_status tried = (call);                                                                   \
        if (tried != STENO_OK)                                                                               \
            return tried;                                                                                    \
    } while (0)

#endif
