/* A live stream: it walks along the tape a chunk at a time, and closes each passage as soon as it is over.
 *
 * The walk waits for whatever the model has to say about a chunk before it goes on. So every decision is a
 * function of the audio alone, and a slow machine is only later. How the words are got is the method's
 * business: from a model that streams natively, or by decoding the open passage as a window. */
#ifndef STENO_ENGINE_LIVE_H
#define STENO_ENGINE_LIVE_H

#include "engine/endpointer.h"
#include "engine/recording.h"

/* The head of a method's own struct. */
typedef struct steno_live {
    const struct steno_live_method *method;
    steno_recording *recording;
    steno_endpointer endpointer; /* its position is the walk's */
    int64_t look_back;           /* the tape also reaches this far before that, and a margin */
} steno_live;

/* The recording outlives it. Close it even after a failure. */
steno_status steno_live_open(steno_live **opened, steno_recording *recording,
                             const steno_stream_options *options, steno_error *error);
void steno_live_close(steno_live *live);

/* As the recording's functions of these names are for a file. */
bool steno_live_is_full(const steno_live *live);
steno_status steno_live_advance(steno_live *live, steno_error *error);

/* ---- For the methods ------------------------------------------------------------------------------- */

/* The tape reaches this far back before the open speech, or before the walk's position. */
#define STENO_LIVE_MARGIN STENO_SAMPLES(1)

/* STENO_AGAIN means that the walk has to wait, for the model or for audio; it will make the same call again.
 */
typedef struct steno_live_method {
    size_t size; /* of its struct, which starts as zeros */
    steno_status (*open)(steno_live *live, steno_error *error);
    void (*close)(steno_live *live);

    /* Before the walk: takes what has come back from the model. */
    steno_status (*collect)(steno_live *live, steno_error *error);
    /* Before the walk moves on to `end`, which is a chunk's end or a stop. */
    steno_status (*approach)(steno_live *live, int64_t end, steno_error *error);
    /* At a stop, before its passage is ended: there is nothing more to hear. May be NULL. */
    steno_status (*settle)(steno_live *live, steno_error *error);
    /* Puts the passage's text on the timeline. It may move `*end`, the walk's position, back to a break. */
    steno_status (*end_passage)(steno_live *live, int64_t *end, steno_error *error);
    /* After a stop: nothing before it is to be heard again. */
    void (*restart)(steno_live *live);
    /* When the walk has halted: gives the model its next work. STENO_OK if the walk may go on at once. */
    steno_status (*submit)(steno_live *live, steno_error *error);
} steno_live_method;

extern const steno_live_method steno_live_native, steno_live_windows;

/* Speech that the VAD may have missed: it opens a passage, or keeps one open. */
steno_status steno_live_note_speech(steno_live *live, steno_span speech, steno_error *error);
/* A window over `span`, which ends by the walk's position; NULL if memory ran out. */
steno_pending *steno_live_cut(const steno_live *live, steno_span span);

#endif
