/* What whisper-cli and whisper-server have in common: the flags of the model, of decoding and of the VAD. */
#ifndef STENO_COMPAT_WHISPER_COMMON_H
#define STENO_COMPAT_WHISPER_COMMON_H

#include "flags.h"
#include "server/whisper_params.h"

/* whisper.cpp's own, beside EXIT_FAILURE and EXIT_USAGE. */
enum { EXIT_NO_MODEL = 3, EXIT_NOT_DECODED = 10 };

/* It comes first in a program's own settings, so that all its tables of flags serve one struct. */
typedef struct whisper_settings {
    cli_settings cli;
    whisper_params params;
    int beam_size, gpu;
    bool no_gpu;
    const char *dtw; /* a preset's name, or "" */
    char device[24];
} whisper_settings;

void whisper_settings_init(whisper_settings *settings);

typedef struct whisper_program {
    const char *usage;
    const compat_flag *flags; /* beside the common ones */
    bool takes_operands;
} whisper_program;

/* Reads the environment and the arguments. False if the program is to end with `*exit_status`, having printed
 * its help or version, or said what is wrong. */
bool whisper_settings_read(whisper_settings *settings, const whisper_program *program, int count,
                           char *const *arguments, int *exit_status);

#endif
