#include "media/recording.h"

#include "base/error.h"

#include <math.h>

enum { POLL_MS = 50 };

typedef struct recording_channel {
    steno_stream *stream;
    double position; /* on the input's clock */
    bool ended;
} recording_channel;

typedef struct recording_state {
    const recording_request *request;
    const media_info *info;
    recording_channel channels[MEDIA_MAX_CHANNELS];
    int count; /* of those that are open */
} recording_state;

/* The library's sentences do not know the input's name. */
static steno_status name_input(const recording_state *state, steno_status status, steno_error *error)
{
    if (status != STENO_OK && status != STENO_AGAIN && status != STENO_ERROR_CANCELLED)
        steno_error_prefix(error, "cannot transcribe '%s'", state->request->name);
    return status;
}

static steno_status open_streams(recording_state *state, steno_error *error)
{
    steno_stream_options options = *state->request->options;
    options.sample_rate = state->info->sample_rate;
    options.start_time = state->info->start_time;
    for (; state->count < state->info->channels; state->count++) {
        recording_channel *channel = &state->channels[state->count];
        channel->position = options.start_time;
        const steno_status status =
            steno_stream_open(&channel->stream, state->request->model, &options, error);
        STENO_TRY(name_input(state, status, error));
    }
    return STENO_OK;
}

/* The channel that is furthest behind, or -1 once all have ended. */
static int slowest_channel(const recording_state *state)
{
    int slowest = -1;
    for (int i = 0; i < state->count; i++)
        if (!state->channels[i].ended &&
            (slowest < 0 || state->channels[i].position < state->channels[slowest].position))
            slowest = i;
    return slowest;
}

/* STENO_AGAIN if there was none. */
static steno_status pass_event(recording_state *state, int index, int timeout_ms, steno_error *error)
{
    recording_channel *channel = &state->channels[index];
    if (channel->ended)
        return STENO_AGAIN;
    const steno_event *event;
    STENO_TRY(name_input(state, steno_stream_next(channel->stream, &event, timeout_ms, error), error));
    channel->position = event->progress->position;
    channel->ended = event->type == STENO_EVENT_END;
    const int slowest = slowest_channel(state);
    const double position = state->channels[slowest < 0 ? index : slowest].position - state->info->start_time;
    return state->request->on_event(state->request->user, index, event, fmax(position, 0), error);
}

/* Passes on what every channel has ready, having waited a moment for channel `awaited` unless it is -1. */
static steno_status pass_events(recording_state *state, int awaited, steno_error *error)
{
    if (state->request->is_cancelled(state->request->user))
        return STENO_FAIL(error, STENO_ERROR_CANCELLED, "interrupted");
    for (int i = 0; i < state->count; i++) {
        steno_status status = pass_event(state, i, i == awaited ? POLL_MS : 0, error);
        while (status == STENO_OK)
            status = pass_event(state, i, 0, error);
        if (status != STENO_AGAIN)
            return status;
    }
    return STENO_OK;
}

/* No channel gets the next block before all have taken this one, so none can run far ahead. */
static steno_status write_block(recording_state *state, const media_block *block, steno_error *error)
{
    for (int i = 0; i < state->count; i++) {
        steno_stream *stream = state->channels[i].stream;
        steno_status status;
        while ((status = steno_stream_write(stream, block->channels[i], block->count, error)) == STENO_AGAIN)
            STENO_TRY(pass_events(state, i, error));
        STENO_TRY(name_input(state, status, error));
    }
    return pass_events(state, -1, error);
}

static steno_status read_to_end(recording_state *state, steno_error *error)
{
    for (int i = 0; i < state->count; i++)
        STENO_TRY(name_input(state, steno_stream_finish(state->channels[i].stream, error), error));
    for (int slowest; (slowest = slowest_channel(state)) >= 0;)
        STENO_TRY(pass_events(state, slowest, error));
    return STENO_OK;
}

static steno_status run(recording_state *state, steno_error *error)
{
    STENO_TRY(open_streams(state, error));
    for (;;) {
        media_block block;
        const steno_status status = media_read(state->request->reader, &block, error);
        if (status != STENO_OK) {
            read_to_end(state, NULL); /* what could be read is worth having */
            return status;
        }
        if (block.count == 0)
            return read_to_end(state, error);
        STENO_TRY(write_block(state, &block, error));
    }
}

steno_status recording_transcribe(const recording_request *request, steno_error *error)
{
    recording_state state = {.request = request, .info = media_get_info(request->reader)};
    const steno_status status = run(&state, error);
    for (int i = 0; i < state.count; i++) {
        steno_stream_cancel(state.channels[i].stream);
        while (pass_event(&state, i, 0, NULL) == STENO_OK)
            continue;
    }
    for (int i = 0; i < state.count; i++)
        steno_stream_close(state.channels[i].stream);
    return status;
}
