/* `steno transcribe`. Whatever can be refused is, before a model is downloaded or loaded. */
#include "cli/commands.h"

#include "base/error.h"
#include "cli/batch.h"
#include "cli/destination.h"
#include "cli/hotwords.h"
#include "cli/platform.h"
#include "cli/setup.h"
#include "cli/terminal.h"

/* Such a name asks for a format that steno does not write, or is whisper.cpp's "-osrt". */
static bool promises_more_than_text(const char *path)
{
    static const char *const endings[] = {".ass", ".csv", ".doc", ".docx", ".html", ".jsonl", ".odt", ".pdf",
                                          ".rtf", ".sbv", ".ssa", ".sub",  ".ttml", ".xlsx",  ".xml"};
    for (size_t i = 0; i < STENO_COUNT(endings); i++)
        if (steno_ends_with(path, endings[i]))
            return true;
    output_format format;
    return output_format_find(path, &format) && format != OUTPUT_TEXT;
}

/* In "-o *.wav" the shell makes the first recording the output. */
static steno_status check_output_name(const char *path, bool has_format, steno_error *error)
{
    if (path && media_has_known_ending(path))
        return STENO_FAIL(error, STENO_ERROR_ARGUMENT,
                          "--output takes the file for the text, and '%s' is the name of a recording", path);
    if (path && !has_format && promises_more_than_text(path))
        terminal_say(TERMINAL_WARNING,
                     "the file '%s' will hold plain text; --format chooses json, srt, vtt, tsv or lrc", path);
    return STENO_OK;
}

static steno_status plan(input_list *inputs, cli_settings *settings, steno_error *error)
{
    if (settings->stream.word_times && settings->no_word_times)
        return STENO_FAIL(error, STENO_ERROR_ARGUMENT, "give only one of --word-times and --no-word-times");
    const bool has_format = settings->destination.formats != 0;
    STENO_TRY(destination_settle(&settings->destination, error));
    if (destination_has_subtitles(&settings->destination))
        settings->stream.word_times = !settings->no_word_times;
    STENO_TRY(hotwords_gather(settings, error));
    STENO_TRY(inputs_gather(inputs, &settings->operands, error));
    STENO_TRY(destination_plan(inputs, settings, error));
    return check_output_name(settings->destination.file, has_format, error);
}

static steno_status create_output_folder(const cli_destination *destination, steno_error *error)
{
    if (destination->folder)
        return steno_folder_create(destination->folder, error);
    return destination->file ? destination_create_parent(destination->file, error) : STENO_OK;
}

static int load_and_transcribe(const input_list *inputs, const cli_settings *settings, steno_runtime *runtime)
{
    steno_error error;
    steno_model *model;
    if (create_output_folder(&settings->destination, &error) != STENO_OK ||
        setup_model(&model, settings_model_name(settings), settings, runtime, &error) != STENO_OK)
        return terminal_fail(&error);
    const int exit_status = setup_check_stream(model, settings, &error) == STENO_OK
                                ? batch_transcribe(inputs, model, settings)
                                : terminal_refuse(&error);
    steno_model_close(model);
    return exit_status;
}

static int transcribe(input_list *inputs, cli_settings *settings)
{
    steno_error error;
    if (plan(inputs, settings, &error) != STENO_OK)
        return terminal_refuse(&error);
    if (!inputs_any_readable(inputs, &settings->media))
        return platform_interrupted() ? EXIT_INTERRUPTED : batch_transcribe(inputs, NULL, settings);
    steno_runtime *runtime;
    if (setup_runtime(&runtime, settings, &error) != STENO_OK)
        return terminal_refuse(&error);
    const int exit_status = load_and_transcribe(inputs, settings, runtime);
    steno_runtime_close(runtime);
    return exit_status;
}

int command_transcribe(cli_settings *settings)
{
    input_list inputs = {0};
    const int exit_status = transcribe(&inputs, settings);
    inputs_free(&inputs);
    return exit_status;
}
