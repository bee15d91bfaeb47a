/* Lets one thread wait for a stream and a socket at once. A stream cannot be polled, so when it has no event,
 * a thread of the watcher's waits for the next and then rings. */
#ifndef STENO_APP_SERVER_REALTIME_WATCHER_H
#define STENO_APP_SERVER_REALTIME_WATCHER_H

#include "base/thread.h"

typedef struct watcher_alarm {
    void (*ring)(void *user); /* on the watcher's thread */
    void *user;
} watcher_alarm;

/* It must not move while it has a stream. */
typedef struct stream_watcher {
    steno_stream *stream; /* NULL unless it has been started */
    watcher_alarm alarm;
    steno_thread thread;

    steno_mutex lock; /* of `state` */
    steno_condition has_changed;
    enum watcher_state { WATCHER_RESTS, WATCHER_WAITS, WATCHER_HAS_NEWS, WATCHER_ENDS } state;

    steno_status status; /* the news */
    const steno_event *event;
    steno_error error;
} stream_watcher;

/* Takes the stream, even if it fails. */
steno_status watcher_start(stream_watcher *watcher, steno_stream *stream, watcher_alarm alarm,
                           steno_error *error);
/* Cancels and closes the stream, if there is one. */
void watcher_stop(stream_watcher *watcher);

/* As `steno_stream_next` without waiting. After STENO_AGAIN the alarm rings when it is worth asking again. */
steno_status watcher_next(stream_watcher *watcher, const steno_event **event, steno_error *error);

#endif
