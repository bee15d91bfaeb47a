#include "cli/results.h"

#include "base/error.h"
#include "cli/destination.h"
#include "cli/platform.h"
#include "cli/terminal.h"

#include <stdlib.h>

/* Takes over `path`. */
static steno_status open_file(result_file *result, char *path, steno_error *error)
{
    result->path = path;
    if (!path)
        return STENO_FAIL_MEMORY(error);
    if (steno_path_inspect(path).kind == STENO_PATH_OTHER)
        return steno_file_open(&result->file, path, "wb", error);
    char *target = platform_link_target(path); /* the link stays, and what it points to is replaced */
    if (target) {
        free(path);
        result->path = target;
    }
    result->unfinished_path = steno_format("%s" DESTINATION_UNFINISHED, result->path);
    if (!result->unfinished_path)
        return STENO_FAIL_MEMORY(error);
    STENO_TRY(destination_create_parent(result->path, error));
    const steno_status status = steno_file_claim(&result->file, result->unfinished_path, error);
    if (status == STENO_AGAIN)
        return STENO_FAIL(error, STENO_ERROR_IO, "another process is writing '%s'", result->unfinished_path);
    return status;
}

steno_status results_open(cli_results *results, const cli_destination *destination, const cli_input *input,
                          output_options options, steno_error *error)
{
    for (options.format = 0; options.format < OUTPUT_FORMAT_COUNT; options.format++) {
        if (!(input->formats >> options.format & 1))
            continue;
        result_file *result = &results->files[results->count++];
        if (destination_is_stdout(destination))
            options.string = &results->printed;
        else
            STENO_TRY(open_file(result, destination_path(destination, input, options.format), error));
        options.file = result->file;
        STENO_TRY(output_open(&result->writer, &options, error));
    }
    return STENO_OK;
}

/* A writer's sentence does not say which file. */
static steno_status name_file(const result_file *result, steno_status status, steno_error *error)
{
    if (status != STENO_OK && result->path)
        steno_error_prefix(error, "'%s'", result->path);
    return status;
}

steno_status results_event(cli_results *results, int channel, const steno_event *event, steno_error *error)
{
    results->has_text |= event->type == STENO_EVENT_SEGMENT;
    for (size_t i = 0; i < results->count; i++) {
        const result_file *result = &results->files[i];
        const steno_status status = event->type == STENO_EVENT_WARNING && channel < 0
                                        ? output_warning(result->writer, channel, event->warning, error)
                                        : output_event(result->writer, channel, event, error);
        STENO_TRY(name_file(result, status, error));
    }
    return STENO_OK;
}

/* Only the first failure is kept. */
static steno_error *if_first(steno_error *outcome)
{
    return outcome->status == STENO_OK ? outcome : NULL;
}

static void finish_file(result_file *result, steno_error *outcome)
{
    if (result->writer) {
        steno_error *error = if_first(outcome);
        name_file(result, output_finish(result->writer, error ? NULL : outcome, error), error);
        output_close(result->writer);
    }
    if (result->file)
        steno_file_sync(result->file, result->path, if_first(outcome));
}

static void settle_name(const result_file *result, bool has_text, steno_error *outcome)
{
    if (outcome->status == STENO_OK &&
        steno_file_rename(result->unfinished_path, result->path, outcome) == STENO_OK)
        terminal_say(TERMINAL_DETAIL, "wrote '%s'", result->path);
    else if (has_text && steno_path_inspect(result->unfinished_path).size > 0)
        terminal_say(TERMINAL_NOTE, "the text so far is in '%s'", result->unfinished_path);
    else
        steno_path_remove(result->unfinished_path, NULL);
}

void results_finish(cli_results *results, steno_error *outcome)
{
    for (size_t i = 0; i < results->count; i++) {
        result_file *result = &results->files[i];
        finish_file(result, outcome);
        if (result->file && result->unfinished_path)
            settle_name(result, results->has_text, outcome);
        if (result->file) /* only now, as its lock keeps other runs from emptying it */
            fclose(result->file);
        free(result->path);
        free(result->unfinished_path);
    }
    *results = (cli_results){.printed = results->printed};
}
