#include "engine/recording.h"

#include "base/error.h"
#include "engine/review.h"

#include <stdlib.h>
#include <string.h>

enum {
    MOST_RETRIES = 1,
    /* The caller alone keeps fewer threads supplied, and whatever they did for it the model would lack. */
    FEWEST_CPU_THREADS_FOR_CREW = 4,
};

#define MOST_UNCUT ((int64_t)2 * STENO_WINDOW_SAMPLES)
/* Skipped sound that lasts this long, within 10 dB of the speech or of a usual recording, may be singing. */
#define LONG_SOUND STENO_SAMPLES(20)
#define LOUD_SHARE 0.1F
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
    return is_live || steno_pool_threads(pool) < fewest ? STENO_NO_CREW
                                                        : (steno_crew){pool, &model->scheduler, client};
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
    return steno_listener_open(&recording->listener, recording->crew, options, error);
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

/* ---- Windows --------------------------------------------------------------------------------------- */

static bool detects_language(const steno_recording *recording)
{
    return recording->model->network->language_sense == STENO_LANGUAGE_DETECTED;
}

static bool awaits_language(const steno_recording *recording)
{
    return detects_language(recording) && recording->language == STENO_DETECT_LANGUAGE;
}

/* Whether all windows are to be decoded in the language that the first ones detect. */
static bool has_one_language(const steno_recording *recording)
{
    return detects_language(recording) && !recording->settings.language_per_window;
}

int steno_recording_language(const steno_recording *recording)
{
    return has_one_language(recording) ? recording->language : recording->settings.language;
}

static steno_status submit(steno_recording *recording, steno_pending *window, int language,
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

/* Takes over `window`, which is NULL if memory ran out. */
static steno_status add_window(steno_recording *recording, steno_entry **place, steno_pending *window,
                               steno_error *error)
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
    return add_window(recording, NULL, window, error);
}

steno_status steno_recording_decode(steno_recording *recording, steno_pending *window, steno_error *error)
{
    STENO_TRY(add_window(recording, NULL, window, error));
    return submit(recording, window, steno_recording_language(recording), error);
}

static steno_status add_mark(steno_recording *recording, steno_entry **place, steno_event_type type,
                             int64_t position, steno_error *error)
{
    return steno_timeline_add(&recording->timeline, place, (steno_entry){.type = type, .position = position},
                              error);
}

/* ---- Cutting --------------------------------------------------------------------------------------- */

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

static steno_status skip(steno_recording *recording, steno_span span, steno_error *error)
{
    if (steno_tape_power(&recording->tape, span, false) < LOUD_SHARE * recording->speech_power)
        STENO_TRY(end_loud_run(recording, error));
    else if (recording->loud_since < 0)
        recording->loud_since = span.start;
    recording->cursor = span.end;
    return add_mark(recording, NULL, STENO_EVENT_PROGRESS, span.end, error);
}

static steno_status start_window(steno_recording *recording, steno_cut cut, int64_t limit, steno_error *error)
{
    STENO_TRY(end_loud_run(recording, error));
    recording->speech_power = steno_tape_power(&recording->tape, cut.span, true);
    steno_pending *window =
        steno_pending_create(recording->model, recording->client, &recording->tape, cut, limit);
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
    const steno_cutting *cutting = &recording->settings.cutting;
    const steno_cut cut = recording->settings.style.as_reference
                              ? steno_cut_blindly(cutting, rest, has_stop)
                              : steno_cut_at_pauses(cutting, &recording->tape, rest, has_stop);
    if (cut.kind == STENO_CUT_NOT_YET)
        return STENO_AGAIN;
    return cut.kind == STENO_CUT_SKIP ? skip(recording, cut.span, error)
                                      : start_window(recording, cut, rest.end, error);
}

static steno_status cut(steno_recording *recording, steno_error *error)
{
    steno_status status = STENO_OK;
    while (status == STENO_OK && has_room_for_window(recording))
        status = cut_once(recording, error);
    steno_tape_forget(&recording->tape, recording->cursor);
    return status == STENO_AGAIN ? STENO_OK : status;
}

/* ---- The language ---------------------------------------------------------------------------------- */

static void vote(steno_ballot *ballot, steno_pending *window)
{
    const steno_span span = window->cut.span;
    steno_ballot_vote(ballot, window->decoding.language_probabilities, span,
                      steno_tape_count_speech(&window->tape, span));
    window->has_voted = true;
}

static void note_probabilities(steno_recording *recording, const float *votes, float weight)
{
    recording->has_elected = true;
    for (int language = 0; language < STENO_LANGUAGE_COUNT; language++)
        recording->language_probabilities[language] = votes[language] / weight;
}

static void elect(steno_recording *recording)
{
    recording->language = steno_ballot_winner(&recording->ballot);
    note_probabilities(recording, recording->ballot.votes, recording->ballot.weight);
}

/* Live text cannot wait for a ballot, and the stream may last for hours: until there is no doubt, each window
 * keeps the language that it detected. */
static void count_live_vote(steno_recording *recording, steno_pending *window)
{
    if (window->is_derived || window->decoding.segments.count == 0)
        return;
    vote(&recording->ballot, window);
    if (steno_ballot_is_sure(&recording->ballot))
        elect(recording);
}

/* Until it is known, each window detects its own and is decoded in that; those outvoted are decoded again. */
static steno_status hold_ballot(steno_recording *recording, steno_error *error)
{
    steno_ballot *ballot = &recording->ballot;
    const bool is_single_vote = recording->settings.is_sequential || recording->settings.language_per_window;
    bool is_over = false;
    for (steno_entry *entry = recording->timeline.first; entry && !is_over; entry = entry->next) {
        steno_pending *window = entry->window;
        if (!window) {
            const bool is_stop = entry->type == STENO_EVENT_ENDPOINT || entry->type == STENO_EVENT_END;
            is_over = entry->position > ballot->last_vote &&
                      steno_ballot_is_decided(ballot, is_stop ? INT64_MAX : entry->position);
        } else if (!window->has_voted) {
            STENO_TRY(steno_pending_collect(window, error));
            vote(ballot, window);
            is_over = is_single_vote || window == recording->gate ||
                      steno_ballot_is_decided(ballot, window->cut.span.end);
        }
    }
    if (is_over)
        elect(recording);
    return is_over ? STENO_OK : STENO_AGAIN;
}

/* ---- Reviewing ------------------------------------------------------------------------------------- */

static steno_status remember(steno_recording *recording, const steno_tokens *said, bool is_spoiled,
                             steno_error *error)
{
    steno_tokens *history = &recording->history;
    for (size_t i = 0; !is_spoiled && i < said->count; i++)
        if (!STENO_ARRAY_PUSH(history, said->items[i]))
            return STENO_FAIL_MEMORY(error);
    keep_last(history, is_spoiled ? 0 : recording->settings.max_history);
    return STENO_OK;
}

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
    STENO_TRY(add_window(recording, place, part, error));
    return submit(recording, part, window->decoding.language, error);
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
        status = remember(recording, &window->decoding.history, review.spoils_history, error);
    if (settings->style.weighs_languages && settings->language >= 0 && !recording->has_elected)
        note_probabilities(recording, window->decoding.language_probabilities, 1);
    steno_entry *place = entry;
    for (size_t i = 0; status == STENO_OK && i < review.findings.count; i++)
        status = carry_out(recording, &place, window, &review.findings.items[i], error);
    if (status == STENO_OK)
        status = add_mark(recording, &place, STENO_EVENT_PROGRESS, review.end, error);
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
    if (recording->is_live && awaits_language(recording))
        count_live_vote(recording, window);
    if (recording->is_live || !has_one_language(recording) ||
        window->decoding.language == recording->language)
        return resolve(recording, entry, error);
    STENO_TRY(submit(recording, window, recording->language, error));
    return STENO_AGAIN;
}

static steno_status review_windows(steno_recording *recording, steno_error *error)
{
    if (!recording->is_live && awaits_language(recording))
        STENO_TRY(hold_ballot(recording, error));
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

steno_status steno_recording_advance(steno_recording *recording, steno_error *error)
{
    STENO_TRY(steno_listener_collect(&recording->listener, &recording->tape, error));
    /* A cut can be what closes the ballot, and a review what allows a cut. */
    STENO_TRY(cut(recording, error));
    STENO_TRY(steno_recording_review(recording, error));
    return cut(recording, error);
}
