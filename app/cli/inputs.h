/* From the files and folders that were named to the list of recordings. */
#ifndef STENO_CLI_INPUTS_H
#define STENO_CLI_INPUTS_H

#include "base/file.h"
#include "cli/settings.h"

typedef struct cli_input {
    const char *path;     /* "-" is standard input */
    const char *relative; /* the end of `path`: its name, or its place in the folder that was named */
    steno_path_info file;
    format_set formats;  /* those still to write */
    steno_status status; /* not STENO_OK: it is known to fail, and the user has been told `problem` */
    const char *problem;
} cli_input;

typedef struct input_list {
    cli_input *items;
    size_t count, capacity;
    steno_arena arena;
} input_list;

/* In the order given. A folder stands for the audio and video in and below it, by name. A path that is
 * missing or leads to nothing stays in the list, with its problem. */
steno_status inputs_gather(input_list *inputs, const text_list *paths, steno_error *error);
/* Opens files from the first on until one can be read, so that a model is not fetched and loaded for nothing.
 * False if every input has a problem. */
bool inputs_any_readable(input_list *inputs, const media_options *options);
void inputs_free(input_list *inputs);

bool input_is_stdin(const cli_input *input);
/* For sentences. */
const char *input_name(const cli_input *input);
steno_status input_open(media_reader **reader, const cli_input *input, const media_options *options,
                        steno_error *error);

/* Equal for two names of one file or folder. */
typedef struct file_key {
    char text[36];
} file_key;

file_key file_key_of(steno_path_info file);
#endif
