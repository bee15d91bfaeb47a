#include "base/log.h"

#include <stdarg.h>
#include <stdio.h>

void steno_log(const steno_logger *logger, steno_log_level level, const char *format, ...)
{
    if (!logger->callback)
        return;
    char message[2048];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    logger->callback(logger->user, level, message);
}
