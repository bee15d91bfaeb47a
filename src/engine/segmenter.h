/* Where to cut a recording into windows. These are pure functions of the tape, and none looks further ahead
 * than it must, so the cuts do not depend on how the audio arrived. */
#ifndef STENO_ENGINE_SEGMENTER_H
#define STENO_ENGINE_SEGMENTER_H

#include "engine/tape.h"

/* Audio that is usually kept before and after speech: the VAD is late at both ends. */
#define STENO_LEAD_IN STENO_SAMPLES(0.3)
#define STENO_LEAD_OUT STENO_SAMPLES(0.3)
/* A pause this long ends a window, so no text can be placed in a long silence, or invented for one. */
#define STENO_LONG_PAUSE STENO_SAMPLES(3)
/* A window with less speech than this holds a click or a cough. */
#define STENO_LEAST_SPEECH STENO_SAMPLES(0.15)

typedef struct steno_cut {
    enum steno_cut_kind {
        STENO_CUT_NOT_YET, /* more audio will tell */
        STENO_CUT_SKIP,    /* `span` holds no speech */
        STENO_CUT_CLOSED,  /* a window that ends in a pause */
        /* A window that ends in mid-speech. The next one starts where its text leaves off, so it has to be
         * decoded first. */
        STENO_CUT_OPEN,
    } kind;
    steno_span span;
} steno_cut;

typedef struct steno_cutting {
    int64_t window; /* the longest */
    int64_t margin; /* kept before and after speech */
    int64_t long_pause;
} steno_cutting;

steno_cutting steno_cutting_for(const steno_stream_options *options);

/* The next cut of `rest`, which is not empty. `is_all` says that no audio will follow it. */
steno_cut steno_cut_at_pauses(const steno_cutting *cutting, const steno_tape *tape, steno_span rest,
                              bool is_all);
/* The reference's way: a whole window, whatever it holds. */
steno_cut steno_cut_blindly(const steno_cutting *cutting, steno_span rest, bool is_all);

/* The best place within `span` to end a window: its longest pause, or else its quietest point. */
int64_t steno_find_break(const steno_tape *tape, steno_span span);

#endif
