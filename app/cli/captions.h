/* A live stream's events on standard output. As text, each segment is a line, and on a terminal the open
 * utterance is redrawn below them. As JSON, each event is a line. */
#ifndef STENO_CLI_CAPTIONS_H
#define STENO_CLI_CAPTIONS_H

#include "base/memory.h"
#include "steno.h"

/* All zeros but for `as_json` is the start. */
typedef struct cli_captions {
    bool as_json;
    bool shows_partial;
    steno_string line;
} cli_captions;

steno_status captions_show(cli_captions *captions, const steno_event *event, steno_error *error);
/* Leaves no partial on the screen. */
void captions_close(cli_captions *captions);

#endif
