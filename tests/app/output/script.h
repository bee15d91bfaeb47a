/* Feeding a writer with speech that is written as text. */
#ifndef STENO_TESTS_APP_OUTPUT_SCRIPT_H
#define STENO_TESTS_APP_OUTPUT_SCRIPT_H

#include "output/output.h"
#include "support/support.h"

typedef struct script {
    output_writer *writer;
    steno_string written;
    double time; /* of the next word */
} script;

void script_open(script *play, output_options options);
/* One segment. A word starts at each space or "|", and lasts a quarter of a second; "~" is a pause as long.
 */
void script_say(script *play, int channel, const char *text);
void script_progress(script *play, int channel, double position);
/* Finishes and closes the writer. What it wrote lives until the program ends. */
const char *script_finish(script *play, const steno_error *failure);

#endif
