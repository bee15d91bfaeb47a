#include "server/realtime/watcher.h"

static void watch(void *context)
{
    stream_watcher *watcher = context;
    steno_mutex_lock(&watcher->lock);
    while (watcher->state != WATCHER_ENDS) {
        if (watcher->state != WATCHER_WAITS) {
            steno_condition_wait(&watcher->has_changed, &watcher->lock);
            continue;
        }
        steno_mutex_unlock(&watcher->lock);
        watcher->status = steno_stream_next(watcher->stream, &watcher->event, -1, &watcher->error);
        steno_mutex_lock(&watcher->lock);
        if (watcher->state == WATCHER_WAITS) {
            watcher->state = WATCHER_HAS_NEWS;
            watcher->alarm.ring(watcher->alarm.user);
        }
    }
    steno_mutex_unlock(&watcher->lock);
}

static void set_state(stream_watcher *watcher, enum watcher_state state)
{
    steno_mutex_lock(&watcher->lock);
    watcher->state = state;
    steno_condition_wake_all(&watcher->has_changed);
    steno_mutex_unlock(&watcher->lock);
}

steno_status watcher_start(stream_watcher *watcher, steno_stream *stream, watcher_alarm alarm,
                           steno_error *error)
{
    *watcher = (stream_watcher){.stream = stream, .alarm = alarm};
    steno_mutex_init(&watcher->lock);
    steno_condition_init(&watcher->has_changed);
    const steno_status status = steno_thread_start(&watcher->thread, watch, watcher, error);
    if (status != STENO_OK)
        watcher_stop(watcher);
    return status;
}

void watcher_stop(stream_watcher *watcher)
{
    if (!watcher->stream)
        return;
    set_state(watcher, WATCHER_ENDS);
    steno_stream_cancel(watcher->stream);
    steno_thread_join(&watcher->thread);
    steno_stream_close(watcher->stream);
    steno_condition_destroy(&watcher->has_changed);
    steno_mutex_destroy(&watcher->lock);
    watcher->stream = NULL;
}

steno_status watcher_next(stream_watcher *watcher, const steno_event **event, steno_error *error)
{
    steno_mutex_lock(&watcher->lock);
    const enum watcher_state state = watcher->state;
    if (state == WATCHER_HAS_NEWS)
        watcher->state = WATCHER_RESTS;
    steno_mutex_unlock(&watcher->lock);
    if (state == WATCHER_WAITS)
        return STENO_AGAIN;
    if (state == WATCHER_HAS_NEWS) {
        *event = watcher->event;
        *error = watcher->error;
        return watcher->status;
    }
    const steno_status status = steno_stream_next(watcher->stream, event, 0, error);
    if (status == STENO_AGAIN)
        set_state(watcher, WATCHER_WAITS);
    return status;
}
