/* Turning the windows that are back into events, and into the windows that their review asks for. */
#include "engine/recording_parts.h"

#include "base/error.h"
#include "engine/review.h"

#include <stdlib.h>

enum { MOST_RETRIES = 1 };

steno_status steno_recording_warn_of_loss(steno_recording *recording, steno_entry **place, steno_span span,
                                          steno_error *error)
{
    return steno_timeline_warn(&recording->timeline, place, &span, "speech_not_decoded", error,
                               "%.1f s that sound like speech gave no usable words",
                               STENO_SECONDS(steno_span_length(span)));
}

static steno_status add_segment(steno_recording *recording, steno_entry **place, const steno_finding *finding,
                                steno_error *error)
{
    const steno_entry delta = {
        .type = STENO_EVENT_DELTA, .time = finding->span.end, .text = finding->segment->text};
    if (recording->is_live)
        STENO_TRY(steno_timeline_add(&recording->timeline, place, delta, error));
    recording->previous_word_end = finding->segment->end;
    return steno_timeline_add_segment(&recording->timeline, place, finding->segment, error);
}

static steno_status carry_out(steno_recording *recording, steno_entry **place, const steno_pending *window,
                              const steno_finding *finding, steno_error *error)
{
    if (finding->kind == STENO_FOUND_SEGMENT)
        return add_segment(recording, place, finding, error);
    if (finding->kind == STENO_FOUND_REPETITION)
        return steno_timeline_warn(&recording->timeline, place, &finding->span, "text_repeats", error,
                                   "the text repeats itself here; check that the speech does");
    if (finding->kind == STENO_FOUND_LOSS)
        return steno_recording_warn_of_loss(recording, place, finding->span, error);
    steno_pending *part =
        steno_pending_create(recording->model, recording->client, &window->tape,
                             (steno_cut){STENO_CUT_CLOSED, finding->span}, steno_tape_end(&window->tape));
    if (part) {
        part->is_derived = true;
        part->retries = window->retries + (finding->kind == STENO_FOUND_RETRY);
    }
    STENO_TRY(steno_recording_add_window(recording, place, part, error));
    return steno_recording_submit(recording, part, window->decoding.language, error);
}

/* Puts what a window came to in its place on the timeline. */
static steno_status resolve(steno_recording *recording, steno_entry *entry, steno_error *error)
{
    steno_pending *window = entry->window;
    const steno_settings *settings = &recording->settings;
    const bool has_rough_times = !steno_model_family(recording->model)->always_times_words;
    steno_review review = {
        .tape = &window->tape,
        .cut = window->cut,
        .has_vad = settings->has_vad,
        .may_retry = settings->style.fallback && window->retries < MOST_RETRIES,
        .doubts_times = has_rough_times && !window->is_derived,
        .fits_tokens = has_rough_times,
        .as_reference = settings->style.as_reference,
    };
    steno_status status =
        steno_review_window(&review, &window->decoding) ? STENO_OK : STENO_FAIL_MEMORY(error);
    if (status == STENO_OK && settings->is_sequential)
        status = steno_recording_remember(recording, &window->decoding.history, review.spoils_history, error);
    steno_entry *place = entry;
    for (size_t i = 0; status == STENO_OK && i < review.findings.count; i++)
        status = carry_out(recording, &place, window, &review.findings.items[i], error);
    if (status == STENO_OK)
        status = steno_recording_add_mark(recording, &place, STENO_EVENT_PROGRESS, review.end, error);
    free(review.findings.items);
    if (status != STENO_OK)
        return status;
    if (window == recording->gate) {
        recording->gate = NULL;
        recording->cursor = review.end;
    }
    entry->window = NULL;
    entry->type = STENO_EVENT_PROGRESS;
    entry->position = window->cut.span.start;
    recording->windows--;
    steno_pending_free(window);
    return STENO_OK;
}

/* STENO_AGAIN if it is still out, or out again. */
static steno_status review_if_back(steno_recording *recording, steno_entry *entry, steno_error *error)
{
    steno_pending *window = entry->window;
    STENO_TRY(steno_pending_collect(window, error));
    if (steno_recording_accepts_language(recording, window))
        return resolve(recording, entry, error);
    STENO_TRY(steno_recording_submit(recording, window, recording->language, error));
    return STENO_AGAIN;
}

static steno_status review_windows(steno_recording *recording, steno_error *error)
{
    STENO_TRY(steno_recording_settle_language(recording, error));
    for (steno_entry *entry = recording->timeline.first; entry; entry = entry->next) {
        const steno_status status = entry->window ? review_if_back(recording, entry, error) : STENO_OK;
        /* History has to be made in order. */
        if (status != STENO_OK && (status != STENO_AGAIN || recording->settings.is_sequential))
            return status;
    }
    return STENO_OK;
}

steno_status steno_recording_review(steno_recording *recording, steno_error *error)
{
    const steno_status status = review_windows(recording, error);
    return status == STENO_AGAIN ? STENO_OK : status;
}
