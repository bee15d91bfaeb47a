/* The system's default microphone, through SDL2. That is opened at run time, so that only those who speak to
 * steno need it. */
#ifndef STENO_CLI_MICROPHONE_H
#define STENO_CLI_MICROPHONE_H

#include "steno.h"

typedef struct microphone microphone;

/* It gives mono s16le at `*sample_rate`, which is changed to the device's own. It starts paused. */
steno_status microphone_open(microphone **opened, int *sample_rate, steno_error *error);
void microphone_close(microphone *input);

void microphone_record(microphone *input, bool is_on);
/* Takes up to `*size` bytes, and waits `wait_ms` if there are none. Fails once the device has gone. */
steno_status microphone_read(microphone *input, void *bytes, size_t *size, int wait_ms, steno_error *error);
/* The bytes that have been recorded and not read. */
size_t microphone_backlog(const microphone *input);

#endif
