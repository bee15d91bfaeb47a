/* What a command line asks for, mostly as the options of the parts that will do it. */
#ifndef STENO_CLI_SETTINGS_H
#define STENO_CLI_SETTINGS_H

#include "media/media.h"
#include "output/output.h"
#include "server/config.h"

#define CLI_DEFAULT_MODEL "whisper-small"

/* Bit `1u << format` for each `output_format`. */
typedef unsigned format_set;

typedef STENO_ARRAY(const char *) text_list;

/* Where results go: to at most one of `file`, `folder` and `beside_input`, else to standard output. */
typedef struct cli_destination {
    format_set formats;
    const char *file, *folder;
    bool beside_input, skip_existing;
} cli_destination;

/* Strings are the command line's own, or the arena's. */
typedef struct cli_settings {
    text_list operands;
    bool help, version, list_devices, json, quiet;
    int verbose;

    const char *model_name; /* NULL: the default */
    bool offline;
    steno_runtime_options runtime;
    steno_model_options model;

    steno_stream_options stream;
    bool no_word_times;
    text_list hotwords;
    text_list hotword_files;

    media_options media;
    output_options output; /* the layout of subtitles */
    cli_destination destination;

    bool microphone; /* live */
    const char *pcm_format;

    server_config server;    /* serve, but for what the fields above decide */
    text_list served_models; /* each "[NAME=]MODEL"; without any, `model_name` */
    text_list allowed_origins, allowed_hosts;
    bool access_log;

    const char *shape; /* bench */
    int batch;
    const char *type; /* models convert */

    steno_arena arena;
} cli_settings;

void settings_init(cli_settings *settings);
void settings_free(cli_settings *settings);

const char *settings_model_name(const cli_settings *settings);

#endif
