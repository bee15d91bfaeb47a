/* One input's results on their way out: a writer for each format. A file is NAME.partial until it is whole.
 */
#ifndef STENO_CLI_RESULTS_H
#define STENO_CLI_RESULTS_H

#include "cli/inputs.h"

typedef struct result_file {
    output_writer *writer;
    FILE *file;            /* NULL for standard output */
    char *path;            /* likewise */
    char *unfinished_path; /* NULL also for a pipe or a device, which is written in place */
} result_file;

/* All zeros has nothing open. It must not move while it has. */
typedef struct cli_results {
    result_file files[OUTPUT_FORMAT_COUNT];
    size_t count;
    bool has_text;
    steno_string printed; /* for standard output; the caller takes from it, and frees it */
} cli_results;

/* `options` are complete but for the format and the file. Finish the results whether or not this fails. */
steno_status results_open(cli_results *results, const cli_destination *destination, const cli_input *input,
                          output_options options, steno_error *error);
steno_status results_event(cli_results *results, int channel, const steno_event *event, steno_error *error);
/* Closes everything. `outcome` says how the input ended, and is set if it was STENO_OK and closing fails. */
void results_finish(cli_results *results, steno_error *outcome);

#endif
