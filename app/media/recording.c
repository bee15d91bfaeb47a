#include "media/recording.h"

#include "base/error.h"

#include <math.h>
#include <stdlib.h>

enum { POLL_MS = 50 };

typedef struct recording_channel {
    steno_stream *stream;
    double position; /* on the input's clock */
    bool ended;
} recording_channel;

struct recording_state {
    recording_request request;
    const media_info *info;
    recording_channel channels[MEDIA_MAX_CHANNELS];
    int count; /* of those that are open */
    media_block block;
    float *frames;       /* with `joins_channels`, the block interleaved */
    int fed;             /* the channels that have taken the block */
    bool is_finished;    /* the streams have been told that there is no more */
    steno_error reading; /* a failure of the reader waits for the text of what could be read */
};

/* The library's sentences do not know the input's name. */
static steno_status name_input(const recording_state *state, steno_status status, steno_error *error)
{
    if (status != STENO_OK && status != STENO_AGAIN && status != STENO_ERROR_CANCELLED)
        steno_error_prefix(error, "cannot transcribe '%s'", state->request.name);
    return status;
}

static steno_status open_streams(recording_state *state, steno_error *error)
{
    steno_stream_options options = *state->request.options;
    options.sample_rate = state->info->sample_rate;
    options.start_time = state->info->start_time;
    if (state->request.joins_channels) {
        options.channels = state->info->channels;
        state->frames = calloc((size_t)options.channels * MEDIA_MAX_BLOCK, sizeof *state->frames);
        if (!state->frames)
            return STENO_FAIL_MEMORY(error);
    }
    for (; state->count < (state->frames ? 1 : state->info->channels); state->count++) {
        recording_channel *channel = &state->channels[state->count];
        channel->position = options.start_time;
        const steno_status status =
            steno_stream_open(&channel->stream, state->request.model, &options, error);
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
    return state->request.on_event(state->request.user, index, event, fmax(position, 0), error);
}

/* Passes on what every channel has ready, having waited a moment for channel `awaited` unless it is -1. */
static steno_status pass_events(recording_state *state, int awaited, steno_error *error)
{
    if (state->request.is_cancelled && state->request.is_cancelled(state->request.user))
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
static steno_status write_block(recording_state *state, steno_error *error)
{
    for (; state->fed < state->count; state->fed++) {
        const steno_status status = steno_stream_write(
            state->channels[state->fed].stream, state->block.channels[state->fed], state->block.count, error);
        if (status == STENO_AGAIN)
            return pass_events(state, state->fed, error);
        STENO_TRY(name_input(state, status, error));
    }
    return pass_events(state, -1, error);
}

static void interleave(recording_state *state)
{
    const size_t channels = (size_t)state->info->channels;
    for (size_t channel = 0; channel < channels; channel++)
        for (size_t i = 0; i < state->block.count; i++)
            state->frames[i * channels + channel] = state->block.channels[channel][i];
    state->block.channels[0] = state->frames;
}

static steno_status feed(recording_state *state, steno_error *error)
{
    if (state->fed < state->count)
        return write_block(state, error);
    state->fed = 0;
    state->reading.status = media_read(state->request.reader, &state->block, &state->reading);
    if (state->reading.status == STENO_OK && state->block.count > 0) {
        if (state->frames)
            interleave(state);
        return write_block(state, error);
    }
    state->is_finished = true;
    for (int i = 0; i < state->count; i++)
        STENO_TRY(name_input(state, steno_stream_finish(state->channels[i].stream, error), error));
    return STENO_OK;
}

steno_status recording_step(recording_state *state, steno_error *error)
{
    const steno_status status =
        state->is_finished ? pass_events(state, slowest_channel(state), error) : feed(state, error);
    if (status == STENO_OK && slowest_channel(state) >= 0)
        return STENO_AGAIN;
    if (state->reading.status == STENO_OK)
        return status;
    return steno_error_pass(error, &state->reading);
}

steno_status recording_open(recording_state **opened, const recording_request *request, steno_error *error)
{
    *opened = NULL;
    recording_state *state = calloc(1, sizeof *state);
    if (!state)
        return STENO_FAIL_MEMORY(error);
    state->request = *request;
    state->info = media_get_info(request->reader);
    const steno_status status = open_streams(state, error);
    state->fed = state->count;
    if (status == STENO_OK)
        *opened = state;
    else
        recording_close(state);
    return status;
}

void recording_close(recording_state *state)
{
    if (!state)
        return;
    for (int i = 0; i < state->count; i++)
        steno_stream_close(state->channels[i].stream);
    free(state->frames);
    free(state);
}

steno_status recording_transcribe(const recording_request *request, steno_error *error)
{
    recording_state *state;
    STENO_TRY(recording_open(&state, request, error));
    steno_status status;
    while ((status = recording_step(state, error)) == STENO_AGAIN)
        continue;
    for (int i = 0; i < state->count; i++) {
        steno_stream_cancel(state->channels[i].stream);
        while (pass_event(state, i, 0, NULL) == STENO_OK)
            continue;
    }
    recording_close(state);
    return status;
}
