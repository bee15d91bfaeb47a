#include "engine/ballot.h"

/* A greeting or a jingle's lyric, however clear, does not settle the language of a whole recording. */
#define ENOUGH_SECONDS 8.0F
#define SURE_SHARE 0.8F
#define LONGEST_BALLOT STENO_SAMPLES(90)

void steno_ballot_vote(steno_ballot *ballot, const float *probabilities, steno_span window, int64_t speech)
{
    const float weight = (float)STENO_SECONDS(speech + 1);
    for (int language = 0; language < STENO_LANGUAGE_COUNT; language++)
        ballot->votes[language] += weight * probabilities[language];
    ballot->weight += weight;
    ballot->last_vote = window.start;
    if (ballot->voters++ == 0)
        ballot->deadline = window.start + LONGEST_BALLOT;
}

bool steno_ballot_is_sure(const steno_ballot *ballot)
{
    return ballot->weight >= ENOUGH_SECONDS &&
           ballot->votes[steno_ballot_winner(ballot)] >= SURE_SHARE * ballot->weight;
}

bool steno_ballot_is_decided(const steno_ballot *ballot, int64_t position)
{
    return ballot->voters > 0 && (steno_ballot_is_sure(ballot) || ballot->voters == STENO_MOST_VOTERS ||
                                  position > ballot->deadline);
}

int steno_ballot_winner(const steno_ballot *ballot)
{
    int winner = 0;
    for (int language = 1; language < STENO_LANGUAGE_COUNT; language++)
        if (ballot->votes[language] > ballot->votes[winner])
            winner = language;
    return winner;
}
