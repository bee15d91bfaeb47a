/* Which language a stream's windows are decoded in. */
#include "engine/recording_parts.h"

#include "base/error.h"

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

steno_status steno_recording_settle_language(steno_recording *recording, steno_error *error)
{
    return !recording->is_live && awaits_language(recording) ? hold_ballot(recording, error) : STENO_OK;
}

bool steno_recording_accepts_language(steno_recording *recording, steno_pending *window)
{
    const steno_settings *settings = &recording->settings;
    if (recording->is_live && awaits_language(recording))
        count_live_vote(recording, window);
    if (!recording->is_live && has_one_language(recording) &&
        window->decoding.language != recording->language)
        return false;
    if (settings->style.weighs_languages && settings->language >= 0 && !recording->has_elected)
        note_probabilities(recording, window->decoding.language_probabilities, 1);
    return true;
}
