/* Which files a run will write, decided and checked before it starts. */
#ifndef STENO_CLI_DESTINATION_H
#define STENO_CLI_DESTINATION_H

#include "cli/inputs.h"

#define DESTINATION_UNFINISHED ".partial"

/* Fills in the default format, and refuses options that contradict each other. */
steno_status destination_settle(cli_destination *destination, steno_error *error);
bool destination_is_stdout(const cli_destination *destination);
bool destination_has_subtitles(const cli_destination *destination);

/* Sets each input's formats, and drops the inputs that have none left to write. Refuses two results with one
 * name, and a result in the place of a file that the run reads. */
steno_status destination_plan(input_list *inputs, const cli_settings *settings, steno_error *error);

/* Where a result goes, unless to standard output; for `free`, or NULL. */
char *destination_path(const cli_destination *destination, const cli_input *input, output_format format);
/* Makes the folder that `path` is in. */
steno_status destination_create_parent(const char *path, steno_error *error);

#endif
