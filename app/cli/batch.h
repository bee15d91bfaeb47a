/* Transcribing a list of inputs, several at a time so that they share the model's batches. */
#ifndef STENO_CLI_BATCH_H
#define STENO_CLI_BATCH_H

#include "cli/inputs.h"

/* Writes the results, tells the user of progress and failures, and gives the exit status. `inputs` have been
 * through `destination_plan`. `model` may be NULL if every one has a problem. */
int batch_transcribe(const input_list *inputs, steno_model *model, const cli_settings *settings);

#endif
