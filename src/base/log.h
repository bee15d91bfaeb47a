/* Messages for the host program's callback. */
#ifndef STENO_BASE_LOG_H
#define STENO_BASE_LOG_H

#include "base/compiler.h"
#include "steno.h"

/* All zeros is a logger that says nothing. */
typedef struct steno_logger {
    steno_log_callback *callback;
    void *user;
} steno_logger;

void steno_log(const steno_logger *logger, steno_log_level level, const char *format, ...) STENO_PRINTF(3, 4);

#endif
