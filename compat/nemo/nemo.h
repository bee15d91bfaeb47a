/* What the commands of nemo-speech share. */
#ifndef STENO_COMPAT_NEMO_H
#define STENO_COMPAT_NEMO_H

#include "flags.h"

typedef struct nemo_settings {
    cli_settings steno;
    const char *command;
    const char *config;
    bool verbose;

    const char *device_name;
    int gpu;
    char device[64]; /* the two, in steno's terms */
    const char *served_name;
    int right_context;
    bool endpointing;
    float endpoint_ms, requested_endpoint_ms;

    const char *format_name, *output, *output_folder; /* transcribe */
    output_format format;
    bool recursive, force, stream, live, no_punctuation;
    int concurrency;

    const char *origin, *log_format, *asr_enabled; /* serve */
    bool access_log, http_enabled;
    int upload_mb, read_timeout, write_timeout;
} nemo_settings;

/* ---- The commands. Each gives the exit status. ----------------------------------------------------- */

extern const compat_flag nemo_transcribe_flags[], nemo_serve_flags[];

int nemo_transcribe(nemo_settings *settings);
int nemo_serve(nemo_settings *settings);
int nemo_pull(nemo_settings *settings);
int nemo_model(nemo_settings *settings);

/* ---- Settings -------------------------------------------------------------------------------------- */

/* The `asr.*` keys, and the device. A key is its flag's first spelling, less the dashes. */
extern const compat_flag nemo_engine_flags[];

/* Applies the file of `--config`, then the environment, then the arguments. */
steno_status nemo_gather_settings(nemo_settings *settings, const compat_flag *const *tables, int count,
                                  char **arguments, steno_error *error);
/* Fills the runtime's and the stream's options from those flags. */
steno_status nemo_translate_engine(nemo_settings *settings, steno_error *error);

/* The settings' model, downloaded if need be. `*path` is for `free`. Gives the exit status. */
int nemo_find_model(char **path, const nemo_settings *settings);

/* ---- Messages -------------------------------------------------------------------------------------- */

typedef enum nemo_exit {
    NEMO_EXIT_FAILURE = 1,
    NEMO_EXIT_USAGE = 2,
    NEMO_EXIT_MISSING_MODEL = 3,
    NEMO_EXIT_UNSUPPORTED = 4,
} nemo_exit;

/* Each says the sentence on standard error, as JSON with `--json`, and gives the exit status. The second
 * chooses that by the error's own status. */
int nemo_fail_with(const nemo_settings *settings, nemo_exit exit_status, const steno_error *error);
int nemo_fail(const nemo_settings *settings, const steno_error *error);

/* A line on standard error, unless `--quiet` or `--json` was given. */
void nemo_say(const nemo_settings *settings, const char *format, ...) STENO_PRINTF(2, 3);

#endif
