/* Holds what a model said of a window against what the VAD heard in it, so that no speech is lost silently
 * and nothing is made of silence. A pure function: the stream carries out its findings. */
#ifndef STENO_ENGINE_REVIEW_H
#define STENO_ENGINE_REVIEW_H

#include "engine/segmenter.h"
#include "models/family.h"

typedef struct steno_finding {
    enum steno_finding_kind {
        STENO_FOUND_SEGMENT,    /* to report; its times are now seconds from the recording's start */
        STENO_FOUND_REMAINDER,  /* speech to decode as a window of its own */
        STENO_FOUND_RETRY,      /* speech that went wrong: decode it from a fresh state */
        STENO_FOUND_LOSS,       /* speech that went wrong again: warn */
        STENO_FOUND_REPETITION, /* text that is reported although it repeats itself: warn */
    } kind;
    const steno_segment *segment; /* within the decoding */
    steno_span span;
} steno_finding;

typedef struct steno_review {
    /* The caller's part. */
    const steno_tape *tape;
    steno_cut cut;
    bool has_vad;
    bool may_retry;
    bool doubts_times; /* if speech was missed, have the whole window decoded anew rather than the gap */
    bool fits_tokens;  /* keep each token's times within its word's */
    bool as_reference; /* take the model's word for everything */

    STENO_ARRAY(steno_finding) findings; /* in time order; the caller frees them */
    int64_t end;                         /* of what they cover; an open cut's successor starts here */
    bool spoils_history;
} steno_review;

/* Changes the decoding's times. False if memory ran out. */
bool steno_review_window(steno_review *review, steno_decoding *decoding);

#endif
