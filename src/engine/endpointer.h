/* Where the speech of a live stream starts and ends, from the VAD's verdicts alone.
 *
 * A passage is speech that is closed as one: it ends at a pause and fits in a window. An utterance is what
 * the caller sees. It is one passage, unless the caller wants long pauses within it, or no endpoints at all.
 */
#ifndef STENO_ENGINE_ENDPOINTER_H
#define STENO_ENGINE_ENDPOINTER_H

#include "engine/tape.h"

/* All zeros but for `pause` is at the stream's start. */
typedef struct steno_endpointer {
    int64_t pause;    /* that ends an utterance; 0: nothing does */
    int64_t position; /* all before it has been heard */
    /* Since the last passage: the speech's extent, and its samples. A few may yet prove to be a click. */
    steno_span speech;
    int64_t spoken;
    bool in_passage, in_utterance;
    steno_span utterance; /* from its first speech to its last */
} steno_endpointer;

/* Each of these two gives true if an utterance has started. The first hears the audio up to `end`. */
bool steno_endpointer_hear(steno_endpointer *endpointer, bool is_speech, int64_t end);
/* For speech that is beyond doubt, whatever the VAD said. */
bool steno_endpointer_insist(steno_endpointer *endpointer, steno_span speech);

bool steno_endpointer_passage_is_over(const steno_endpointer *endpointer);
/* STENO_ENDPOINT_NONE unless the utterance is over. */
steno_endpoint_cause steno_endpointer_cause(const steno_endpointer *endpointer);
void steno_endpointer_end_passage(steno_endpointer *endpointer, bool ends_utterance);

/* Where the speech that has yet to be closed starts; the position if there is none. */
int64_t steno_endpointer_open_since(const steno_endpointer *endpointer);
/* How long the utterance has been silent. */
int64_t steno_endpointer_silence(const steno_endpointer *endpointer);

#endif
