/* Feeds a tape to a model that streams natively, and queues its tokens on the stream's clock.
 *
 * Such a model can go deaf once its context is full of silence. So it hears everything but sustained
 * near-silence: then it sleeps, and it wakes afresh a fixed lead-in before the first sample of the next
 * sound. What it hears of that sound does not depend on how long it slept, nor on where the chunks happen to
 * lie. */
#ifndef STENO_ENGINE_FEEDER_H
#define STENO_ENGINE_FEEDER_H

#include "engine/recording.h"

/* When a model moves to another device, it hears up to this much again, more than its attention reaches. */
#define STENO_FEEDER_REPLAY STENO_SAMPLES(8)

/* It must not move while open. */
typedef struct steno_feeder {
    steno_recording *recording;
    const steno_streaming *streaming;
    steno_ticket ticket;
    bool is_out; /* with the scheduler */

    enum { STENO_FEEDER_SLEEPS, STENO_FEEDER_FEEDS, STENO_FEEDER_PADS, STENO_FEEDER_DRAINS } state;
    int64_t position;  /* of the next sample to feed, or to search for sound */
    int64_t earliest;  /* no lead-in starts before it */
    int64_t origin;    /* of the model's clock */
    int64_t sound_end; /* of the last chunk that was not near-silence */
    float gain;     /* above 1 only after soft speech woke the model; it never rises before the next sleep */
    size_t padding; /* zeros that have yet to follow a stop */

    int64_t decoded; /* every token that starts before it has been queued */
    STENO_ARRAY(steno_timed_token) tokens;
    size_t taken; /* from the queue's front */
} steno_feeder;

/* Close it even after a failure. */
steno_status steno_feeder_open(steno_feeder *feeder, steno_recording *recording, steno_error *error);
void steno_feeder_close(steno_feeder *feeder);

/* STENO_AGAIN while the job is out. The functions below need it back. */
steno_status steno_feeder_collect(steno_feeder *feeder, steno_error *error);
/* Feeds what there is before the first stop, and sends the job out if it is ready. STENO_OK if the model has
 * just fallen asleep, else STENO_AGAIN. */
steno_status steno_feeder_submit(steno_feeder *feeder);

/* Whether all tokens that start before `end` have been queued. A sleeping model wakes for sound before it. */
bool steno_feeder_reaches(steno_feeder *feeder, int64_t end);
/* Forgets the queue and the model's state, and goes back to sleep at `position`. */
void steno_feeder_restart(steno_feeder *feeder, int64_t position);

/* The queue's first token, if it starts before `end`; else NULL. */
static inline const steno_timed_token *steno_feeder_peek(const steno_feeder *feeder, int64_t end)
{
    const bool has_one =
        feeder->taken < feeder->tokens.count && feeder->tokens.items[feeder->taken].start < end;
    return has_one ? &feeder->tokens.items[feeder->taken] : NULL;
}

#endif
