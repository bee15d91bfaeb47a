#include "engine/recording_parts.h"

#include "base/error.h"

#include <stdlib.h>
#include <string.h>

/* The caller alone keeps fewer threads supplied, and whatever they did for it the model would lack. */
enum { FEWEST_CPU_THREADS_FOR_CREW = 4 };

#define USUAL_SPEECH_POWER 0.001F

static void keep_last(steno_tokens *tokens, size_t most)
{
    const size_t kept = STENO_MIN(tokens->count, most);
    if (kept > 0)
        memmove(tokens->items, tokens->items + tokens->count - kept, kept * sizeof *tokens->items);
    tokens->count = kept;
}

/* A live stream's chores are small and its caller has time, so they would only come later. */
static steno_crew crew_for(steno_model *model, steno_client *client, bool is_live)
{
    steno_pool *pool = model->runtime->pool;
    const int fewest = model->info.tier ? 2 : FEWEST_CPU_THREADS_FOR_CREW;
    return is_live || steno_pool_threads(pool) < fewest ? STENO_NO_CREW : (steno_crew){pool, client};
}

steno_status steno_recording_open(steno_recording *recording, steno_model *model, steno_client *client,
                                  const steno_stream_options *options, steno_error *error)
{
    *recording = (steno_recording){
        .model = model,
        .client = client,
        .crew = crew_for(model, client, options->live),
        .is_live = options->live,
        .loud_since = -1,
        .speech_power = USUAL_SPEECH_POWER,
        .timeline = {.start_time = options->start_time,
                     .limit = {options->max_segment_length, options->split_within_words},
                     .balance = options->channels > 1 ? &recording->listener.balance : NULL},
    };
    STENO_TRY(steno_settings_read(&recording->settings, model, options, &recording->timeline, error));
    recording->language = recording->settings.language;
    recording->history = recording->settings.opening;
    recording->settings.opening = (steno_tokens){0};
    keep_last(&recording->history, recording->settings.max_history);
    return steno_listener_open(&recording->listener, recording->crew, model->runtime->vad, options, error);
}

void steno_recording_close(steno_recording *recording)
{
    for (steno_entry *entry = recording->timeline.first; entry; entry = entry->next)
        steno_pending_free(entry->window);
    steno_timeline_free(&recording->timeline);
    free(recording->history.items);
    free(recording->stops.items);
    steno_tape_free(&recording->tape);
    steno_listener_close(&recording->listener);
    steno_settings_free(&recording->settings);
}

steno_status steno_recording_remember(steno_recording *recording, const steno_tokens *said, bool is_spoiled,
                                      steno_error *error)
{
    steno_tokens *history = &recording->history;
    for (size_t i = 0; !is_spoiled && i < said->count; i++)
        if (!STENO_ARRAY_PUSH(history, said->items[i]))
            return STENO_FAIL_MEMORY(error);
    keep_last(history, is_spoiled ? 0 : recording->settings.max_history);
    return STENO_OK;
}

steno_status steno_recording_advance(steno_recording *recording, steno_error *error)
{
    STENO_TRY(steno_listener_collect(&recording->listener, &recording->tape, error));
    /* A cut can be what closes the ballot, and a review what allows a cut. */
    STENO_TRY(steno_recording_cut(recording, error));
    STENO_TRY(steno_recording_review(recording, error));
    return steno_recording_cut(recording, error);
}

/* ---- Windows --------------------------------------------------------------------------------------- */

steno_status steno_recording_submit(steno_recording *recording, steno_pending *window, int language,
                                    steno_error *error)
{
    const bool has_context = recording->settings.is_sequential && window->retries == 0;
    const steno_window request = {
        .language = language,
        .history = has_context ? &recording->history : NULL,
        /* Windows that are decoded side by side cannot know of each other. */
        .previous_word_end =
            has_context ? recording->previous_word_end - STENO_SECONDS(window->cut.span.start) : 0,
    };
    const bool is_awaited = window->is_derived || window->has_voted;
    window->ticket.priority = recording->is_live ? STENO_PRIORITY_LIVE
                              : is_awaited       ? STENO_PRIORITY_URGENT
                                                 : STENO_PRIORITY_USUAL;
    /* History may change while the window is out, and there is nothing else to do meanwhile. */
    const steno_crew crew = has_context ? STENO_NO_CREW : recording->crew;
    return steno_pending_submit(window, crew, &recording->settings, request, error);
}

steno_status steno_recording_add_window(steno_recording *recording, steno_entry **place,
                                        steno_pending *window, steno_error *error)
{
    if (!window ||
        steno_timeline_add(&recording->timeline, place, (steno_entry){.window = window}, error) != STENO_OK) {
        steno_pending_free(window);
        return STENO_FAIL_MEMORY(error);
    }
    recording->windows++;
    return STENO_OK;
}

steno_status steno_recording_adopt(steno_recording *recording, steno_pending *window, steno_error *error)
{
    return steno_recording_add_window(recording, NULL, window, error);
}

steno_status steno_recording_decode(steno_recording *recording, steno_pending *window, steno_error *error)
{
    STENO_TRY(steno_recording_add_window(recording, NULL, window, error));
    return steno_recording_submit(recording, window, steno_recording_language(recording), error);
}

steno_status steno_recording_add_mark(steno_recording *recording, steno_entry **place, steno_event_type type,
                                      int64_t position, steno_error *error)
{
    return steno_timeline_add(&recording->timeline, place, (steno_entry){.type = type, .position = position},
                              error);
}
