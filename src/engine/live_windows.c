/* Live text from a model that hears whole windows.
 *
 * The open part of the passage is decoded again and again. Most of these trials are greedy and give only a
 * partial, so any of them may be left out. A check, every few seconds of audio, is decoded in full, and
 * commits the sentences that it has heard past. What is committed is reviewed as a file's window is. */
#include "base/error.h"
#include "engine/live.h"

#include <stdlib.h>

enum { USUAL_CHUNK_MS = 500, SHORTEST_CHUNK_MS = 80, LONGEST_CHUNK_MS = 30000 };

#define CHECK_STEP STENO_SAMPLES(5)
/* A sentence is stable once this much of the next has been heard, if the VAD confirms a pause near its end.
 */
#define RIGHT_CONTEXT STENO_SAMPLES(1)
#define TIME_SLACK STENO_SAMPLES(0.4)
/* A passage that has grown too long is cut at the best break within this much of its end. */
#define CUT_RANGE STENO_SAMPLES(4)

typedef struct live_windows {
    steno_live head;
    int64_t chunk;
    int64_t committed;      /* no window starts before it */
    int64_t tried, checked; /* where the last trial, and the last check, ended */
    steno_pending *trial;   /* or NULL */
    bool trial_is_check;
} live_windows;

static steno_status open_windows(steno_live *head, steno_error *error)
{
    const int chunk_ms = head->recording->settings.style.chunk_ms;
    if (chunk_ms != 0 && (chunk_ms < SHORTEST_CHUNK_MS || chunk_ms > LONGEST_CHUNK_MS))
        return STENO_FAIL(error, STENO_ERROR_ARGUMENT, "the chunk must last from %d to %d ms, not %d",
                          SHORTEST_CHUNK_MS, LONGEST_CHUNK_MS, chunk_ms);
    ((live_windows *)head)->chunk = STENO_SAMPLES(chunk_ms ? chunk_ms : USUAL_CHUNK_MS) / 1000;
    return STENO_OK;
}

static void drop_trial(steno_live *head)
{
    live_windows *live = (live_windows *)head;
    steno_pending_free(live->trial);
    live->trial = NULL;
}

/* The passage's speech that has not been committed, with its margins. */
static steno_span open_span(const live_windows *live)
{
    const steno_endpointer *endpointer = &live->head.endpointer;
    return (steno_span){STENO_MAX(endpointer->speech.start - STENO_LEAD_IN, live->committed),
                        STENO_MIN(endpointer->speech.end + STENO_LEAD_OUT, endpointer->position)};
}

static bool has_grown(const live_windows *live, int64_t since, int64_t step)
{
    const steno_span span = open_span(live);
    return live->head.endpointer.in_passage && span.end - STENO_MAX(since, span.start) >= step;
}

/* ---- Trials ---------------------------------------------------------------------------------------- */

static steno_status start_trial(live_windows *live, bool is_check, steno_error *error)
{
    steno_recording *recording = live->head.recording;
    drop_trial(&live->head);
    live->trial = steno_live_cut(&live->head, open_span(live));
    if (!live->trial)
        return STENO_FAIL_MEMORY(error);
    live->trial_is_check = is_check;
    live->trial->ticket.priority = is_check ? STENO_PRIORITY_LIVE : STENO_PRIORITY_URGENT;
    live->tried = live->trial->cut.span.end;
    steno_settings settings = recording->settings;
    if (is_check) {
        live->checked = live->tried;
    } else {
        settings.style.beam_size = 1;
        settings.style.alternatives = 0;
        settings.style.tries.temperature = 0;
        settings.style.fallback = settings.style.word_times = false;
    }
    const steno_window request = {.language = steno_recording_language(recording)};
    return steno_pending_submit(live->trial, STENO_NO_CREW, &settings, request, error);
}

/* Where the trial can be cut after its first `count` segments; or 0. */
static int64_t stable_end(const steno_pending *trial, size_t count)
{
    const steno_decoding *decoding = &trial->decoding;
    const steno_span window = trial->cut.span;
    const int64_t end = window.start + STENO_SAMPLES(decoding->claims.items[count - 1].end);
    const int64_t next =
        window.start + (count < decoding->claims.count ? STENO_SAMPLES(decoding->claims.items[count].start)
                                                       : (int64_t)decoding->consumed);
    if (next + RIGHT_CONTEXT > window.end || end > next || end < window.start + STENO_LEAD_IN + TIME_SLACK)
        return 0;
    const steno_span around = {end - TIME_SLACK, next + TIME_SLACK};
    const bool has_pause = steno_tape_count_speech(&trial->tape, around) < steno_span_length(around);
    return has_pause ? steno_find_break(&trial->tape, around) : 0;
}

static size_t count_stable(const steno_pending *trial)
{
    size_t count = trial->decoding.segments.count;
    while (count > 0 && stable_end(trial, count) == 0)
        count--;
    return count;
}

/* Makes a window of the trial's first segments. */
static steno_status commit(live_windows *live, size_t count, steno_error *error)
{
    steno_pending *window = live->trial;
    live->trial = NULL;
    live->committed = window->cut.span.end = stable_end(window, count);
    window->decoding.segments.count = window->decoding.claims.count = count;
    window->decoding.consumed = (size_t)steno_span_length(window->cut.span);
    STENO_TRY(steno_recording_adopt(live->head.recording, window, error));
    return steno_recording_review(live->head.recording, error);
}

static steno_status use_trial(live_windows *live, steno_error *error)
{
    const steno_decoding *decoding = &live->trial->decoding;
    const size_t stable = live->trial_is_check ? count_stable(live->trial) : 0;
    steno_string rest = {0};
    for (size_t i = stable; i < decoding->segments.count; i++)
        steno_string_format(&rest, "%s", decoding->segments.items[i].text);
    steno_status status = rest.failed ? STENO_FAIL_MEMORY(error) : STENO_OK;
    if (status == STENO_OK && stable > 0)
        status = commit(live, stable, error);
    const steno_entry partial = {.type = STENO_EVENT_PARTIAL, .time = live->tried, .text = rest.items};
    if (status == STENO_OK && rest.count > 0)
        status = steno_timeline_add(&live->head.recording->timeline, NULL, partial, error);
    steno_string_free(&rest);
    return status;
}

static steno_status collect(steno_live *head, steno_error *error)
{
    live_windows *live = (live_windows *)head;
    if (!live->trial)
        return STENO_OK;
    steno_status status = steno_pending_collect(live->trial, error);
    if (status == STENO_AGAIN)
        return live->trial_is_check ? STENO_AGAIN : STENO_OK;
    if (status == STENO_OK && !live->trial->decoding.looped)
        status = use_trial(live, error);
    drop_trial(head);
    return status;
}

/* Only a stream that has nothing else to do tries for a partial. */
static steno_status submit(steno_live *head, steno_error *error)
{
    live_windows *live = (live_windows *)head;
    const steno_recording *recording = head->recording;
    const bool is_idle = !live->trial && recording->windows == 0 &&
                         steno_tape_end(&recording->tape) - head->endpointer.position < STENO_CHUNK;
    if (is_idle && has_grown(live, live->tried, live->chunk))
        STENO_TRY(start_trial(live, false, error));
    return STENO_AGAIN;
}

/* ---- The walk -------------------------------------------------------------------------------------- */

static steno_status approach(steno_live *head, int64_t end, steno_error *error)
{
    (void)end;
    live_windows *live = (live_windows *)head;
    /* In a pause, the end of the passage may be about to make a check needless. */
    if (steno_endpointer_silence(&head->endpointer) > 0 ||
        !has_grown(live, live->checked, STENO_MAX(CHECK_STEP, live->chunk)))
        return STENO_OK;
    STENO_TRY(start_trial(live, true, error));
    return STENO_AGAIN;
}

static steno_status end_passage(steno_live *head, int64_t *end, steno_error *error)
{
    live_windows *live = (live_windows *)head;
    steno_recording *recording = head->recording;
    steno_span span = open_span(live);
    drop_trial(head);
    const int64_t silence = steno_endpointer_silence(&head->endpointer);
    const bool may_go_on = steno_endpointer_passage_is_over(&head->endpointer);
    const steno_span late = {STENO_MAX(span.start, span.end - CUT_RANGE), span.end};
    if (may_go_on && silence == 0)
        *end = span.end = steno_find_break(&recording->tape, late);
    else if (may_go_on) /* the VAD is late, so the end of a short pause may hold the next word's start */
        span.end = STENO_MIN(span.end, *end - silence / 2);
    live->committed = STENO_MAX(live->committed, span.end);
    if (steno_span_length(span) <= 0)
        return STENO_OK;
    return steno_recording_decode(recording, steno_live_cut(head, span), error);
}

static void restart(steno_live *head)
{
    ((live_windows *)head)->committed = head->endpointer.position;
}

const steno_live_method steno_live_windows = {
    .size = sizeof(live_windows),
    .open = open_windows,
    .close = drop_trial,
    .collect = collect,
    .approach = approach,
    .end_passage = end_passage,
    .restart = restart,
    .submit = submit,
};
