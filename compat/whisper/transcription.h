/* One input of whisper-cli: its lines on the terminal as they come, and its files at the end. */
#ifndef STENO_COMPAT_WHISPER_TRANSCRIPTION_H
#define STENO_COMPAT_WHISPER_TRANSCRIPTION_H

#include "common.h"
#include "output/whisper_cpp.h"

typedef struct whisper_cli_settings {
    whisper_settings common;
    bool formats[WHISPER_CPP_CONSOLE];
    text_list output_names; /* without their endings; one for each of the first inputs */
    bool shows_progress;
    whisper_cpp_layout layout;
} whisper_cli_settings;

/* "-" is standard input, or output. Says what fails, and gives the exit status. */
int transcription_run(const whisper_cli_settings *settings, steno_model *model, const char *input,
                      const char *output_name);

#endif
