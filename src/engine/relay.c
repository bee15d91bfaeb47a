#include "engine/relay.h"

#include <stdlib.h>

/* After a longer silence, context is more likely to be repeated than to help. */
#define LONGEST_GAP (STENO_LONG_PAUSE - STENO_LEAD_IN - STENO_LEAD_OUT)

static void move_tokens(steno_tokens *to, steno_tokens *from)
{
    free(to->items);
    *to = *from;
    *from = (steno_tokens){0};
}

void steno_relay_add(steno_relay *relay, steno_pending *window)
{
    const steno_span span = window->cut.span;
    if (relay->length == 0 || relay->length == STENO_RELAY_LENGTH || span.start - relay->end >= LONGEST_GAP) {
        relay->length = 0;
    } else if (relay->newest) {
        relay->newest->successor = window;
        window->awaits_context = true;
    } else {
        move_tokens(&window->context, &relay->text);
    }
    relay->length++;
    relay->end = span.end;
    relay->newest = window;
}

steno_pending *steno_relay_pass_on(steno_relay *relay, steno_pending *window, bool is_spoiled)
{
    if (is_spoiled)
        window->decoding.history.count = 0;
    if (window == relay->newest) {
        relay->newest = NULL;
        move_tokens(&relay->text, &window->decoding.history);
    }
    if (window->successor)
        move_tokens(&window->successor->context, &window->decoding.history);
    return window->successor;
}

void steno_relay_end(steno_relay *relay)
{
    relay->length = 0;
}

void steno_relay_free(steno_relay *relay)
{
    free(relay->text.items);
}
