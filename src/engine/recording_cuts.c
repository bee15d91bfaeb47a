/* Cutting a file's tape into windows, for as long as there is room for more. */
#include "engine/recording_parts.h"

#include "base/error.h"

#include <string.h>

#define MOST_UNCUT ((int64_t)2 * STENO_WINDOW_SAMPLES)
/* Skipped sound that lasts this long, within 10 dB of the speech or of a usual recording, may be singing. */
#define LONG_SOUND STENO_SAMPLES(20)
#define LOUD_SHARE 0.1F

/* A batch and a half, so that a finished window's place is refilled at once; with context, one at a time. */
static bool has_room_for_window(const steno_recording *recording)
{
    const int most = recording->settings.is_sequential
                         ? 1
                         : STENO_MAX(recording->model->info.batch_size * 3 / 2, STENO_MOST_VOTERS);
    return !recording->gate && recording->windows < most && recording->timeline.count < STENO_MOST_ENTRIES;
}

bool steno_recording_is_full(const steno_recording *recording)
{
    return !has_room_for_window(recording) &&
           (steno_tape_end(&recording->tape) - recording->cursor > MOST_UNCUT ||
            recording->stops.count > STENO_MOST_ENTRIES);
}

steno_status steno_recording_stop(steno_recording *recording, steno_event_type event, steno_error *error)
{
    STENO_TRY(steno_listener_drain(&recording->listener, &recording->tape, error));
    const steno_stop stop = {steno_tape_end(&recording->tape), event};
    return STENO_ARRAY_PUSH(&recording->stops, stop) ? STENO_OK : STENO_FAIL_MEMORY(error);
}

static steno_status end_loud_run(steno_recording *recording, steno_error *error)
{
    const steno_span run = {recording->loud_since, recording->cursor};
    recording->loud_since = -1;
    if (run.start < 0 || steno_span_length(run) < LONG_SOUND)
        return STENO_OK;
    return steno_timeline_warn(
        &recording->timeline, NULL, &run, "sound_skipped", error,
        "%.0f s of sound were skipped as not speech; if it is singing, turn the VAD off",
        STENO_SECONDS(steno_span_length(run)));
}

static steno_status skip(steno_recording *recording, const steno_tape *tape, steno_span span,
                         steno_error *error)
{
    if (steno_tape_power(tape, span, false) < LOUD_SHARE * recording->speech_power)
        STENO_TRY(end_loud_run(recording, error));
    else if (recording->loud_since < 0)
        recording->loud_since = span.start;
    recording->cursor = span.end;
    return steno_recording_add_mark(recording, NULL, STENO_EVENT_PROGRESS, span.end, error);
}

static steno_status start_window(steno_recording *recording, const steno_tape *tape, steno_cut cut,
                                 steno_error *error)
{
    STENO_TRY(end_loud_run(recording, error));
    recording->speech_power = steno_tape_power(tape, cut.span, true);
    steno_pending *window =
        steno_pending_create(recording->model, recording->client, tape, cut, steno_tape_end(tape));
    if (cut.kind == STENO_CUT_OPEN)
        recording->gate = window;
    else
        recording->cursor = cut.span.end;
    return steno_recording_decode(recording, window, error);
}

steno_status steno_recording_pass_stop(steno_recording *recording, steno_error *error)
{
    const steno_stop stop = recording->stops.items[0];
    memmove(recording->stops.items, recording->stops.items + 1, --recording->stops.count * sizeof stop);
    STENO_TRY(end_loud_run(recording, error));
    const steno_entry entry = {
        .type = stop.event,
        .position = stop.position,
        .cause = stop.event == STENO_EVENT_ENDPOINT ? STENO_ENDPOINT_FLUSH : STENO_ENDPOINT_NONE,
    };
    return steno_timeline_add(&recording->timeline, NULL, entry, error);
}

/* STENO_AGAIN if more audio is needed. */
static steno_status cut_once(steno_recording *recording, steno_error *error)
{
    const bool has_stop = recording->stops.count > 0;
    const steno_span rest = {recording->cursor,
                             has_stop ? recording->stops.items[0].position
                                      : steno_listener_settled(&recording->listener, &recording->tape)};
    if (steno_span_length(rest) <= 0)
        return has_stop ? steno_recording_pass_stop(recording, error) : STENO_AGAIN;
    /* How much has been written since a stop is a matter of timing. */
    const steno_tape tape = steno_tape_until(&recording->tape, rest.end);
    const steno_cutting *cutting = &recording->settings.cutting;
    const steno_cut cut = recording->settings.style.as_reference
                              ? steno_cut_blindly(cutting, rest, has_stop)
                              : steno_cut_at_pauses(cutting, &tape, rest, has_stop);
    if (cut.kind == STENO_CUT_NOT_YET)
        return STENO_AGAIN;
    return cut.kind == STENO_CUT_SKIP ? skip(recording, &tape, cut.span, error)
                                      : start_window(recording, &tape, cut, error);
}

steno_status steno_recording_cut(steno_recording *recording, steno_error *error)
{
    steno_status status = STENO_OK;
    while (status == STENO_OK && has_room_for_window(recording))
        status = cut_once(recording, error);
    steno_tape_forget(&recording->tape, recording->cursor);
    return status == STENO_AGAIN ? STENO_OK : status;
}
