/* A stream, as the threads that work for it see it: where they leave news, and where its reader waits.
 *
 * Each has a lock of its own, so that a thousand streams that wake together do not queue for one. */
#ifndef STENO_ENGINE_CLIENT_H
#define STENO_ENGINE_CLIENT_H

#include "base/thread.h"

#include <stdatomic.h>

typedef struct steno_client {
    atomic_bool is_cancelled; /* all its tickets, present and future, come back cancelled */
    steno_mutex lock;         /* guards what follows */
    steno_condition has_news;
    uint64_t news; /* counts whatever might end its reader's wait */
    int promised;  /* news that is sure to come: of tickets that are out, and of chores */
} steno_client;

void steno_client_init(steno_client *client);
/* With no work out. */
void steno_client_destroy(steno_client *client);

/* To wait without missing anything: take the news count, look at the work, then wait for another count. */
uint64_t steno_client_news(steno_client *client);
/* False if the deadline passed first. */
bool steno_client_await(steno_client *client, uint64_t news, double deadline);
/* Whether the count is still the same, and no news is promised. */
bool steno_client_is_quiet(steno_client *client, uint64_t news);
void steno_client_notify(steno_client *client);

/* Before and after work on another thread. They set and clear its `is_out`, which may be read at any time. */
void steno_client_promise(steno_client *client, atomic_bool *is_out);
void steno_client_keep_promise(steno_client *client, atomic_bool *is_out);

#endif
