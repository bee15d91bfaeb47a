/* Runs a job once for each of its requests for memory or a thread, with that request refused. */
#ifndef STENO_TESTS_FAULTS_SWEEP_H
#define STENO_TESTS_FAULTS_SWEEP_H

#include "support/support.h"

/* What a job gave: the start of its text, for messages, and a checksum of all of it. */
typedef struct sweep_result {
    char text[120];
    uint32_t checksum;
} sweep_result;

void sweep_add(sweep_result *result, const void *bytes, size_t size);
/* `text` may be NULL. */
void sweep_add_text(sweep_result *result, const char *text);

bool sweep_blames_memory(steno_status status, const steno_error *error);

/* It runs in a child process, so it must not assert. It frees all that it made, however it ends. */
typedef steno_status sweep_job(const void *context, sweep_result *result, steno_error *error);

/* Fails the test unless each run either gives the result of an undisturbed one, which must hold `words`, or
 * STENO_ERROR_MEMORY and a sentence that says so; and neither crashes, hangs nor leaks.
 *
 * Of the requests from one call stack, the first is refused alone, and the last of several with all after it.
 * A stack that an earlier sweep met is passed over. With STENO_TEST_REFUSALS=N none is, and up to N requests
 * of each, evenly spaced, are refused in both ways. */
void sweep(sweep_job *job, const void *context, const char *words);

#endif
