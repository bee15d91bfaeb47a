#include "engine/endpointer.h"

#include "engine/segmenter.h"

/* Too little speech for a passage is forgotten after a pause this long. */
#define CLICK_PAUSE STENO_SAMPLES(0.3)
/* A monologue ends at its next pause between sentences; failing that at a breath; and at the latest while it
 * still fits in a window with its margins. */
#define MONOLOGUE STENO_SAMPLES(20)
#define SENTENCE_PAUSE STENO_SAMPLES(0.5)
#define LONG_MONOLOGUE STENO_SAMPLES(25)
#define BREATH STENO_SAMPLES(0.2)
#define LONGEST_PASSAGE STENO_SAMPLES(29)

bool steno_endpointer_insist(steno_endpointer *endpointer, steno_span speech)
{
    const bool starts = !endpointer->in_utterance;
    if (endpointer->spoken == 0)
        endpointer->speech = speech;
    if (starts)
        endpointer->utterance = endpointer->speech;
    endpointer->speech.end = endpointer->utterance.end = STENO_MAX(endpointer->speech.end, speech.end);
    endpointer->spoken = STENO_MAX(endpointer->spoken, STENO_LEAST_SPEECH);
    endpointer->in_passage = endpointer->in_utterance = true;
    return starts;
}

bool steno_endpointer_hear(steno_endpointer *endpointer, bool is_speech, int64_t end)
{
    const int64_t start = endpointer->position;
    endpointer->position = end;
    if (!is_speech) {
        if (!endpointer->in_passage && end - endpointer->speech.end >= CLICK_PAUSE)
            endpointer->spoken = 0;
        return false;
    }
    endpointer->speech = (steno_span){endpointer->spoken > 0 ? endpointer->speech.start : start, end};
    endpointer->spoken += end - start;
    return endpointer->spoken >= STENO_LEAST_SPEECH &&
           steno_endpointer_insist(endpointer, endpointer->speech);
}

int64_t steno_endpointer_silence(const steno_endpointer *endpointer)
{
    return endpointer->position - endpointer->utterance.end;
}

static steno_endpoint_cause cause_to_end(const steno_endpointer *endpointer, int64_t start, int64_t pause)
{
    const int64_t length = endpointer->position - start, silence = steno_endpointer_silence(endpointer);
    if (silence >= pause)
        return STENO_ENDPOINT_PAUSE;
    const int64_t spoken = length - silence;
    const bool is_long = (spoken >= MONOLOGUE && silence >= SENTENCE_PAUSE) ||
                         (spoken >= LONG_MONOLOGUE && silence >= BREATH) || length >= LONGEST_PASSAGE;
    return is_long ? STENO_ENDPOINT_LENGTH : STENO_ENDPOINT_NONE;
}

steno_endpoint_cause steno_endpointer_cause(const steno_endpointer *endpointer)
{
    if (!endpointer->in_utterance || endpointer->pause == 0)
        return STENO_ENDPOINT_NONE;
    return cause_to_end(endpointer, endpointer->utterance.start, endpointer->pause);
}

bool steno_endpointer_passage_is_over(const steno_endpointer *endpointer)
{
    return endpointer->in_passage &&
           (steno_endpointer_cause(endpointer) != STENO_ENDPOINT_NONE ||
            cause_to_end(endpointer, endpointer->speech.start, STENO_LONG_PAUSE) != STENO_ENDPOINT_NONE);
}

void steno_endpointer_end_passage(steno_endpointer *endpointer, bool ends_utterance)
{
    if (endpointer->in_passage)
        endpointer->spoken = 0;
    endpointer->in_passage = false;
    endpointer->in_utterance = endpointer->in_utterance && !ends_utterance;
}

int64_t steno_endpointer_open_since(const steno_endpointer *endpointer)
{
    return endpointer->spoken > 0 ? endpointer->speech.start : endpointer->position;
}
