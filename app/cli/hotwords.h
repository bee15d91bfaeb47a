/* Hot words from the command line and from files. */
#ifndef STENO_CLI_HOTWORDS_H
#define STENO_CLI_HOTWORDS_H

#include "cli/settings.h"

/* Gives `settings->stream` the phrases of both, composed (NFC), with single spaces and none that is blank. */
steno_status hotwords_gather(cli_settings *settings, steno_error *error);

#endif
