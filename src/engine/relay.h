/* Which windows get the text before them as context.
 *
 * Context lowers Whisper's word error rate, but a window that needs it cannot be decoded beside the one
 * before it. So windows run in relays of three: the first starts afresh and each hands its text to the next.
 * Relays are decoded side by side, and a window that goes wrong can mislead two more at most. */
#ifndef STENO_ENGINE_RELAY_H
#define STENO_ENGINE_RELAY_H

#include "engine/pending.h"

enum { STENO_RELAY_LENGTH = 3 };

/* All zeros is one that nothing can join. */
typedef struct steno_relay {
    int length;
    int64_t end;           /* of its newest window */
    steno_pending *newest; /* until that has been reviewed; then `text` is what it said */
    steno_tokens text;
} steno_relay;

/* Makes a window that has just been cut the newest of this relay or of a new one. Then look at
 * `awaits_context`. */
void steno_relay_add(steno_relay *relay, steno_pending *window);
/* Takes the text of a reviewed window, unless that is spoiled. Returns the window that awaited it, or NULL.
 */
steno_pending *steno_relay_pass_on(steno_relay *relay, steno_pending *window, bool is_spoiled);
/* The next window will start a new one. */
void steno_relay_end(steno_relay *relay);
void steno_relay_free(steno_relay *relay);

#endif
