#include "engine/live.h"

#include "base/error.h"

#include <stdlib.h>

/* Writes are refused while the walk is this far behind. */
#define LONGEST_BACKLOG STENO_SAMPLES(30)
#define PROGRESS_STEP STENO_SAMPLES(1)

steno_status steno_live_open(steno_live **opened, steno_recording *recording,
                             const steno_stream_options *options, steno_error *error)
{
    const steno_live_method *method =
        recording->model->network->streaming ? &steno_live_native : &steno_live_windows;
    steno_live *live = calloc(1, method->size);
    *opened = live;
    if (!live)
        return STENO_FAIL_MEMORY(error);
    *live = (steno_live){.method = method,
                         .recording = recording,
                         .endpointer.pause = STENO_SAMPLES((int64_t)options->endpoint_ms) / 1000};
    return method->open(live, error);
}

void steno_live_close(steno_live *live)
{
    if (live)
        live->method->close(live);
    free(live);
}

bool steno_live_is_full(const steno_live *live)
{
    return steno_tape_end(&live->recording->tape) - live->endpointer.position > LONGEST_BACKLOG ||
           live->recording->stops.count > STENO_MOST_ENTRIES;
}

steno_pending *steno_live_cut(const steno_live *live, steno_span span)
{
    const steno_recording *recording = live->recording;
    return steno_pending_create(recording->model, recording->client, &recording->tape,
                                (steno_cut){STENO_CUT_CLOSED, span}, live->endpointer.position);
}

/* ---- Events ---------------------------------------------------------------------------------------- */

static steno_status add_event(steno_live *live, steno_entry entry, steno_error *error)
{
    return steno_timeline_add(&live->recording->timeline, NULL, entry, error);
}

static steno_status announce_speech(steno_live *live, steno_error *error)
{
    const steno_entry entry = {.type = STENO_EVENT_SPEECH_START, .time = live->endpointer.utterance.start};
    return add_event(live, entry, error);
}

steno_status steno_live_note_speech(steno_live *live, steno_span speech, steno_error *error)
{
    return steno_endpointer_insist(&live->endpointer, speech) ? announce_speech(live, error) : STENO_OK;
}

static int64_t earliest_needed(const steno_live *live)
{
    return STENO_MAX(steno_endpointer_open_since(&live->endpointer) - STENO_LIVE_MARGIN, 0);
}

/* Progress that has not been read is brought up to date, so silence does not fill the timeline. */
static steno_status report_progress(steno_live *live, steno_error *error)
{
    const steno_timeline *timeline = &live->recording->timeline;
    if (!timeline->last || timeline->last->window || timeline->last->type != STENO_EVENT_PROGRESS)
        STENO_TRY(add_event(live, (steno_entry){.type = STENO_EVENT_PROGRESS}, error));
    timeline->last->position = STENO_MAX(timeline->last->position, earliest_needed(live));
    timeline->last->time = live->endpointer.position;
    return STENO_OK;
}

/* ---- The walk -------------------------------------------------------------------------------------- */

/* Ends the passage, if there is one; and with a cause, the utterance. */
static steno_status conclude(steno_live *live, steno_endpoint_cause cause, steno_error *error)
{
    steno_endpointer *endpointer = &live->endpointer;
    steno_span rest = {endpointer->position, endpointer->position};
    if (endpointer->in_passage)
        STENO_TRY(live->method->end_passage(live, &rest.start, error));
    steno_endpointer_end_passage(endpointer, cause != STENO_ENDPOINT_NONE);
    if (cause != STENO_ENDPOINT_NONE)
        STENO_TRY(add_event(
            live, (steno_entry){.type = STENO_EVENT_ENDPOINT, .time = rest.start, .cause = cause}, error));
    const steno_span speech = steno_tape_all_speech(&live->recording->tape, rest);
    return steno_span_length(speech) > 0 ? steno_live_note_speech(live, speech, error) : STENO_OK;
}

static steno_status pass_stop(steno_live *live, steno_stop stop, steno_error *error)
{
    steno_endpointer *endpointer = &live->endpointer;
    if (live->method->settle)
        STENO_TRY(live->method->settle(live, error));
    /* A flush is an endpoint of itself. */
    const bool needs_endpoint = stop.event == STENO_EVENT_END && endpointer->in_utterance;
    STENO_TRY(conclude(live, needs_endpoint ? STENO_ENDPOINT_FLUSH : STENO_ENDPOINT_NONE, error));
    *endpointer = (steno_endpointer){.pause = endpointer->pause, .position = stop.position};
    live->method->restart(live);
    return steno_recording_pass_stop(live->recording, error);
}

/* The VAD has not judged the part of a chunk before a stop, or not always: things go on as they were. */
static steno_status move_to(steno_live *live, int64_t end, steno_error *error)
{
    steno_endpointer *endpointer = &live->endpointer;
    const int64_t start = endpointer->position;
    STENO_TRY(live->method->approach(live, end, error));
    const bool is_speech = end % STENO_CHUNK == 0
                               ? steno_tape_chunk_at(&live->recording->tape, start).is_speech
                               : endpointer->spoken > 0 && endpointer->speech.end == start;
    if (steno_endpointer_hear(endpointer, is_speech, end))
        STENO_TRY(announce_speech(live, error));
    return end / PROGRESS_STEP > start / PROGRESS_STEP ? report_progress(live, error) : STENO_OK;
}

static steno_status step(steno_live *live, steno_error *error)
{
    const steno_recording *recording = live->recording;
    const steno_endpointer *endpointer = &live->endpointer;
    /* A window holds back all later events anyway, and may settle the language of the next. */
    if (recording->windows > 0 || recording->timeline.count >= STENO_MOST_ENTRIES)
        return STENO_AGAIN;
    const steno_endpoint_cause cause = steno_endpointer_cause(endpointer);
    if (cause != STENO_ENDPOINT_NONE || steno_endpointer_passage_is_over(endpointer))
        return conclude(live, cause, error);
    const steno_stop *stop = recording->stops.count > 0 ? recording->stops.items : NULL;
    if (stop && stop->position == endpointer->position)
        return pass_stop(live, *stop, error);
    const int64_t end = STENO_MIN(steno_next_chunk(endpointer->position), stop ? stop->position : INT64_MAX);
    return end <= steno_tape_end(&recording->tape) ? move_to(live, end, error) : STENO_AGAIN;
}

/* STENO_OK if it is worth another round. */
static steno_status walk(steno_live *live, steno_error *error)
{
    STENO_TRY(steno_recording_review(live->recording, error));
    STENO_TRY(live->method->collect(live, error));
    steno_status status = STENO_OK;
    while (status == STENO_OK)
        status = step(live, error);
    return status == STENO_AGAIN ? live->method->submit(live, error) : status;
}

steno_status steno_live_advance(steno_live *live, steno_error *error)
{
    steno_status status = STENO_OK;
    while (status == STENO_OK)
        status = walk(live, error);
    const int64_t recent = STENO_MAX(live->endpointer.position - live->look_back - STENO_LIVE_MARGIN, 0);
    steno_tape_forget(&live->recording->tape, STENO_MIN(earliest_needed(live), recent));
    return status == STENO_AGAIN ? STENO_OK : status;
}
