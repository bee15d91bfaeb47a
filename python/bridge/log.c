#include "bridge.h"

#include "base/memory.h"
#include "base/thread.h"

#include <stdlib.h>

/* Python empties the log after every call, and twenty times a second while it waits. */
enum { MOST_MESSAGES = 1024 };

typedef struct log_entry {
    steno_log_level level;
    char *message;
} log_entry;

struct bridge_log {
    steno_mutex mutex;
    size_t added, taken;
    log_entry ring[MOST_MESSAGES];
};

void bridge_free(char *text)
{
    free(text);
}

bridge_log *bridge_log_open(void)
{
    bridge_log *log = calloc(1, sizeof *log);
    if (log)
        steno_mutex_init(&log->mutex);
    return log;
}

void bridge_log_add(void *user, steno_log_level level, const char *message)
{
    bridge_log *log = user;
    const log_entry entry = {level, steno_format("%s", message)};
    if (!entry.message)
        return;
    steno_mutex_lock(&log->mutex);
    if (log->added - log->taken == MOST_MESSAGES)
        free(log->ring[log->taken++ % MOST_MESSAGES].message);
    log->ring[log->added++ % MOST_MESSAGES] = entry;
    steno_mutex_unlock(&log->mutex);
}

bool bridge_log_take(bridge_log *log, steno_log_level *level, char **message)
{
    steno_mutex_lock(&log->mutex);
    const bool has_message = log->taken < log->added;
    if (has_message) {
        const log_entry *entry = &log->ring[log->taken++ % MOST_MESSAGES];
        *level = entry->level;
        *message = entry->message;
    }
    steno_mutex_unlock(&log->mutex);
    return has_message;
}
