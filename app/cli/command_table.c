/* Every command. */
#include "cli/commands.h"
#include "cli/options.h"

#include <string.h>

#define ANY_NUMBER SIZE_MAX
#define OPTIONS_LOADING                                                                                      \
    (OPTIONS_MODEL | OPTIONS_OFFLINE | OPTIONS_BEAMS | OPTIONS_RUNTIME | OPTIONS_PRECISION | OPTIONS_DEVICES)

const cli_command commands[] = {
    {"steno", "COMMAND", 0, OPTIONS_DEVICES, NULL, "Local speech to text"},
    {"steno transcribe", "FILE...", ANY_NUMBER,
     OPTIONS_LOADING | OPTIONS_INPUT | OPTIONS_OUTPUT | OPTIONS_SUBTITLES | OPTIONS_DECODING,
     command_transcribe, "Turn audio or video files, folders or '-' into text"},
    {"steno live", "[-]", 1, OPTIONS_LOADING | OPTIONS_LIVE | OPTIONS_ENDPOINTS | OPTIONS_DECODING,
     command_live, "Write speech down as it comes from a microphone or a pipe"},
    {"steno serve", "", 0,
     (OPTIONS_LOADING & ~OPTIONS_MODEL) | OPTIONS_SERVED_MODELS | OPTIONS_SERVER | OPTIONS_LIMITS |
         OPTIONS_ENDPOINTS | OPTIONS_SUBTITLES | OPTIONS_DECODING,
     command_serve, "Answer OpenAI's API, WebSockets and Wyoming, with a web page"},
    {"steno models", "COMMAND", 0, 0, NULL, "Manage the cache of models, and model files"},
    {"steno models list", "", 0, OPTIONS_JSON, command_models_list,
     "List the models with short names, and those in the cache"},
    {"steno models pull", "MODEL...", ANY_NUMBER, 0, command_models_pull,
     "Download models into the cache, and print their paths"},
    {"steno models remove", "MODEL...", ANY_NUMBER, 0, command_models_remove, "Delete models from the cache"},
    {"steno models info", "MODEL", 1, OPTIONS_JSON, command_models_info,
     "Show what a local or cached model holds"},
    {"steno models convert", "MODEL", 1, OPTIONS_OFFLINE | OPTIONS_CONVERT, command_models_convert,
     "Write a model as one smaller GGUF file"},
    {"steno doctor", "", 0, OPTIONS_RUNTIME | OPTIONS_JSON, command_doctor,
     "Test the GPUs, and report what steno knows of this machine"},
    {"steno bench", "", 0, OPTIONS_LOADING | OPTIONS_BENCH | OPTIONS_JSON, command_bench,
     "Time each stage of a model on this machine"},
    {0},
};

const char *command_words_below(const cli_command *parent, const cli_command *command)
{
    const size_t length = strlen(parent->name);
    const bool below = strncmp(command->name, parent->name, length) == 0 && command->name[length] == ' ';
    return below ? command->name + length + 1 : NULL;
}
