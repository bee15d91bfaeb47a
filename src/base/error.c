#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

/* Drops the last character of a message that was cut, as it may have lost bytes. */
static void drop_last_character(char *message)
{
    size_t length = strlen(message);
    while (length > 0 && ((unsigned char)message[length - 1] & 0xC0) == 0x80)
        length--;
    message[length > 0 ? length - 1 : 0] = '\0';
}

void steno_error_set(steno_error *error, steno_status status, const char *format, ...)
{
    if (!error)
        return;
    va_list arguments;
    va_start(arguments, format);
    const int length = vsnprintf(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
    if (length >= (int)sizeof error->message)
        drop_last_character(error->message);
    error->status = status;
}

void steno_error_prefix(steno_error *error, const char *format, ...)
{
    if (!error)
        return;
    char context[sizeof error->message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(context, sizeof context, format, arguments);
    va_end(arguments);
    const steno_error cause = *error;
    steno_error_set(error, cause.status, "%s: %s", context, cause.message);
}

const char *steno_status_name(steno_status status)
{
    static const char *const names[] = {
        [STENO_OK] = "ok",
        [STENO_AGAIN] = "again",
        [STENO_ERROR_ARGUMENT] = "argument",
        [STENO_ERROR_IO] = "io",
        [STENO_ERROR_FORMAT] = "format",
        [STENO_ERROR_UNSUPPORTED] = "unsupported",
        [STENO_ERROR_MEMORY] = "memory",
        [STENO_ERROR_DEVICE] = "device",
        [STENO_ERROR_CANCELLED] = "cancelled",
        [STENO_ERROR_INTERNAL] = "internal",
    };
    return (size_t)status < STENO_COUNT(names) ? names[status] : "unknown";
}
