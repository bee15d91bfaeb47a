/* What has been said since the last final text. All zeros is a turn that has not begun. */
#ifndef STENO_APP_SERVER_REALTIME_TURN_H
#define STENO_APP_SERVER_REALTIME_TURN_H

#include "base/memory.h"
#include "steno.h"

#include <jansson.h>

typedef struct session_turn {
    bool has_speech;
    steno_string text;   /* its deltas, without the space before the first */
    size_t settled_size; /* of the text that segments have covered */
    double start, end;   /* of those segments */
    char language[16];   /* of the last that named one */
    /* Arrays, from the first segment on: {word, start, end, confidence}, and OpenAI's {token, bytes,
     * logprob}. */
    json_t *words, *logprobs;
} session_turn;

void turn_clear(session_turn *turn);
const char *turn_text(const session_turn *turn);

/* Gives the part of `delta` that was added, which may be empty. A failure is remembered in `text`. */
const char *turn_add_delta(session_turn *turn, const char *delta);
/* False if memory ran out. */
bool turn_add_segment(session_turn *turn, const steno_segment *segment, bool with_words, bool with_logprobs);

/* All its text as it now seems; NULL if memory ran out. */
json_t *turn_with_partial(const session_turn *turn, const char *partial);

#endif
