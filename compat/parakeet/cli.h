/* The commands of parakeet-cli. Each gives the exit status. */
#ifndef STENO_COMPAT_PARAKEET_CLI_H
#define STENO_COMPAT_PARAKEET_CLI_H

#include "cli/settings.h"
#include "document.h"

typedef struct parakeet_settings {
    cli_settings steno;
    parakeet_device device;
    parakeet_request request;
    const char *decoder_name;

    const char *input; /* transcribe */
    bool timestamps, json, stream;

    const char *manifest, *report; /* bench */
} parakeet_settings;

int parakeet_transcribe(parakeet_settings *settings);
int parakeet_bench(parakeet_settings *settings);
int parakeet_info(parakeet_settings *settings);

/* ---- For the first two ----------------------------------------------------------------------------- */

/* For the settings' decoder. It also fills their stream options. Close the model even after a failure. */
steno_status parakeet_open_model(steno_model **model, parakeet_settings *settings, steno_error *error);

typedef struct parakeet_reading {
    parakeet_document document;
    /* Told of each event once it is in the document. May be NULL. */
    steno_status (*on_news)(struct parakeet_reading *reading, steno_error *error);
    double duration;
} parakeet_reading;

/* "-" is standard input. */
steno_status parakeet_open_input(media_reader **reader, const char *path, steno_error *error);
/* Free the reading's document even after a failure. */
steno_status parakeet_read(parakeet_reading *reading, media_reader *reader, const char *path,
                           steno_model *model, const parakeet_settings *settings, steno_error *error);

#endif
