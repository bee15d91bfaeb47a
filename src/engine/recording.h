/* A stream's work: audio goes on a tape, is cut into windows, and comes back reviewed as events.
 *
 * It has no thread and no lock. Whoever calls the stream does what can be done just then, or leaves the VAD
 * and the features to its crew; so they and the word times all stay off the scheduler's thread. */
#ifndef STENO_ENGINE_RECORDING_H
#define STENO_ENGINE_RECORDING_H

#include "engine/ballot.h"
#include "engine/listener.h"
#include "engine/pending.h"

/* So many events may wait for the reader before the stream stops making more. */
enum { STENO_MOST_ENTRIES = 1024 };

/* Where the caller flushed or finished: no window reaches across. */
typedef struct steno_stop {
    int64_t position;
    steno_event_type event;
} steno_stop;

typedef struct steno_recording {
    steno_model *model;
    steno_client *client;
    steno_crew crew;
    steno_settings settings;
    steno_listener listener;
    bool is_live; /* then engine/live.h does the cutting */

    steno_tape tape;
    int64_t cursor; /* all before it has been cut */
    STENO_ARRAY(steno_stop) stops;
    int64_t loud_since; /* the start of a run of skipped audio that was all loud, or -1 */
    float speech_power; /* of the last window */

    steno_timeline timeline;
    int windows;               /* on the timeline */
    const steno_pending *gate; /* an open cut that has yet to be reviewed, or NULL */

    steno_ballot ballot;
    int language;     /* STENO_DETECT_LANGUAGE while it is not known */
    bool has_elected; /* a language, by these probabilities; one that was given still counts */
    float language_probabilities[STENO_LANGUAGE_COUNT];
    steno_tokens history; /* of a sequential stream */
    double previous_word_end;
} steno_recording;

/* Close it even after a failure. */
steno_status steno_recording_open(steno_recording *recording, steno_model *model, steno_client *client,
                                  const steno_stream_options *options, steno_error *error);
void steno_recording_close(steno_recording *recording);

steno_status steno_recording_stop(steno_recording *recording, steno_event_type event, steno_error *error);

/* ---- For a file ---- */

/* Whether enough work is waiting that more audio would only take memory. Then an event is bound to come. */
bool steno_recording_is_full(const steno_recording *recording);
/* Reviews the windows that are back, and cuts and submits new ones. */
steno_status steno_recording_advance(steno_recording *recording, steno_error *error);

/* ---- For a live stream ---- */

/* The language to ask of a new window. */
int steno_recording_language(const steno_recording *recording);
/* Takes over a window, which is NULL if memory ran out, and puts it at the timeline's end. The first also
 * submits it; the second is for one that has its decoding. */
steno_status steno_recording_decode(steno_recording *recording, steno_pending *window, steno_error *error);
steno_status steno_recording_adopt(steno_recording *recording, steno_pending *window, steno_error *error);
/* Turns the windows that are back into events, or into other windows. */
steno_status steno_recording_review(steno_recording *recording, steno_error *error);
/* `place` is as for the timeline. */
steno_status steno_recording_warn_of_loss(steno_recording *recording, steno_entry **place, steno_span span,
                                          steno_error *error);
/* Reports the first stop, once all before it is on the timeline. */
steno_status steno_recording_pass_stop(steno_recording *recording, steno_error *error);

#endif
