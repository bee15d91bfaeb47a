/* Audio as it happens: from the microphone, or as raw samples on standard input. */
#ifndef STENO_CLI_CAPTURE_H
#define STENO_CLI_CAPTURE_H

#include "cli/microphone.h"
#include "cli/settings.h"

enum { CAPTURE_BYTES = 1 << 15 };

/* All zeros is closed. */
typedef struct cli_capture {
    microphone *input; /* NULL: standard input */
    const struct pcm_format *format;
    int sample_rate;
    bool has_begun, has_ended, is_behind;
    unsigned char bytes[CAPTURE_BYTES];
    size_t byte_count; /* between reads, the start of a sample */
    float samples[CAPTURE_BYTES];
} cli_capture;

/* Wrong usage is STENO_ERROR_ARGUMENT. Close it even after a failure. */
steno_status capture_open(cli_capture *capture, const cli_settings *settings, steno_error *error);
void capture_close(cli_capture *capture);

/* The microphone records from now on. */
void capture_start(cli_capture *capture);
/* Fills `samples` with what has come, if need be after a short wait; that may be nothing. Sets `has_ended` at
 * the input's end, or after Ctrl-C. */
steno_status capture_read(cli_capture *capture, size_t *count, steno_error *error);

#endif
