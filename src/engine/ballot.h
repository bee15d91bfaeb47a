/* A recording's language, from its first windows: one is enough if it is sure. */
#ifndef STENO_ENGINE_BALLOT_H
#define STENO_ENGINE_BALLOT_H

#include "engine/tape.h"
#include "text/language.h"

enum { STENO_MOST_VOTERS = 3 };

/* All zeros is one with no votes. */
typedef struct steno_ballot {
    float votes[STENO_LANGUAGE_COUNT]; /* probabilities times seconds of speech */
    float weight;
    int voters;
    int64_t last_vote; /* where the latest voter starts */
    int64_t deadline;  /* a window that starts later has no vote: text should not be held back for long */
} steno_ballot;

void steno_ballot_vote(steno_ballot *ballot, const float *probabilities, steno_span window, int64_t speech);
/* Whether there has been enough speech, and nearly all of it in one language. */
bool steno_ballot_is_sure(const steno_ballot *ballot);
/* Whether to stop, if the next window can start no earlier than `position`. */
bool steno_ballot_is_decided(const steno_ballot *ballot, int64_t position);
int steno_ballot_winner(const steno_ballot *ballot);

#endif
