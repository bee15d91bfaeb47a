#include "cli/destination.h"

#include "base/error.h"
#include "cli/terminal.h"

#include <stdlib.h>
#include <string.h>
#include <utf8proc.h>

#define REFUSE(error, ...) STENO_FAIL(error, STENO_ERROR_ARGUMENT, __VA_ARGS__)

/* ---- Names ----------------------------------------------------------------------------------------- */

/* The last dot of the name onwards, or the empty end of the path. */
static const char *ending_of(const char *path)
{
    const char *name = steno_path_name(path);
    const char *dot = strrchr(name, '.');
    return dot && dot > name ? dot : name + strlen(name);
}

static char *parent_of(const char *path)
{
    const int length = (int)(steno_path_name(path) - path);
    return length > 0 ? steno_format("%.*s", length, path) : steno_format(".");
}

char *destination_path(const cli_destination *destination, const cli_input *input, output_format format)
{
    if (destination->file)
        return steno_format("%s", destination->file);
    const char *source = input_is_stdin(input) ? "stdin"
                         : destination->folder ? input->relative
                                               : input->path;
    char *name =
        steno_format("%.*s.%s", (int)(ending_of(source) - source), source, output_format_ending(format));
    if (!name || !destination->folder)
        return name;
    char *path = steno_path_join(destination->folder, name);
    free(name);
    return path;
}

steno_status destination_create_parent(const char *path, steno_error *error)
{
    char *parent = parent_of(path);
    const steno_status status = parent ? steno_folder_create(parent, error) : STENO_FAIL_MEMORY(error);
    free(parent);
    return status;
}

/* ---- The options ----------------------------------------------------------------------------------- */

bool destination_is_stdout(const cli_destination *destination)
{
    return !destination->file && !destination->folder && !destination->beside_input;
}

bool destination_has_subtitles(const cli_destination *destination)
{
    for (output_format format = 0; format < OUTPUT_FORMAT_COUNT; format++)
        if ((destination->formats >> format & 1) && output_format_is_subtitles(format))
            return true;
    return false;
}

static output_format format_by_ending(const char *path)
{
    const char *ending = path ? ending_of(path) : "";
    output_format format;
    return *ending && output_format_find(ending + 1, &format) ? format : OUTPUT_TEXT;
}

steno_status destination_settle(cli_destination *destination, steno_error *error)
{
    const char *file = destination->file;
    if ((file != NULL) + (destination->folder != NULL) + destination->beside_input > 1)
        return REFUSE(error, "give only one of --output, --output-dir and --beside-input");
    if (file && (strcmp(file, "-") == 0 || strcmp(file, "/dev/stdout") == 0))
        destination->file = NULL;
    else if (file && (!*steno_path_name(file) || steno_path_inspect(file).kind == STENO_PATH_FOLDER))
        return REFUSE(error, "'%s' is a folder; use --output-dir to write into it", file);
    if (destination->skip_existing && destination_is_stdout(destination))
        return REFUSE(error, "--skip-existing needs --output, --output-dir or --beside-input");
    if (!destination->formats)
        destination->formats = 1u << format_by_ending(file);
    const bool several = destination->formats & (destination->formats - 1);
    if (several && !destination->folder && !destination->beside_input)
        return REFUSE(error, "several formats need --output-dir or --beside-input");
    return STENO_OK;
}

/* ---- The plan -------------------------------------------------------------------------------------- */

/* Each is a hash table of paths. */
typedef struct output_plan {
    const cli_destination *destination;
    json_t *read;    /* the files that the run reads, by their keys */
    json_t *written; /* the inputs, by the places of their results */
} output_plan;

static steno_status remember(json_t *table, const char *key, const char *path, steno_error *error)
{
    if (json_object_set_new_nocheck(table, key, json_string_nocheck(path)) != 0)
        return STENO_FAIL_MEMORY(error);
    return STENO_OK;
}

static steno_status protect(output_plan *plan, const char *path, steno_error *error)
{
    const steno_path_info file = path ? steno_path_inspect(path) : (steno_path_info){0};
    return file.kind == STENO_PATH_FILE ? remember(plan->read, file_key_of(file).text, path, error)
                                        : STENO_OK;
}

static steno_status protect_all(output_plan *plan, const input_list *inputs, const cli_settings *settings,
                                steno_error *error)
{
    for (size_t i = 0; i < inputs->count; i++)
        STENO_TRY(
            protect(plan, input_is_stdin(&inputs->items[i]) ? "/dev/stdin" : inputs->items[i].path, error));
    for (size_t i = 0; i < settings->hotword_files.count; i++)
        STENO_TRY(protect(plan, settings->hotword_files.items[i], error));
    STENO_TRY(protect(plan, settings->stream.vad_model, error));
    return protect(plan, settings->model_name, error);
}

static steno_status check_replaceable(const output_plan *plan, const char *path, steno_error *error)
{
    const steno_path_info file = steno_path_inspect(path);
    const json_t *victim = json_object_get(plan->read, file_key_of(file).text);
    if (victim)
        return REFUSE(error, "writing '%s' would overwrite the input '%s'", path, json_string_value(victim));
    if (file.kind == STENO_PATH_FOLDER)
        return REFUSE(error, "a result would be written to '%s', which is a folder", path);
    return STENO_OK;
}

/* Takes over `name`. On these systems Talk.txt and talk.txt are usually one file. */
static char *fold_case(char *name)
{
#if defined(_WIN32) || defined(__APPLE__)
    utf8proc_uint8_t *folded;
    if (name &&
        utf8proc_map((utf8proc_uint8_t *)name, 0, &folded, UTF8PROC_NULLTERM | UTF8PROC_CASEFOLD) >= 0) {
        free(name);
        return (char *)folded;
    }
#endif
    return name;
}

/* Equal for two spellings of one path, whether or not the file is there; for `free`, or NULL. */
static char *place_of(const char *path)
{
    char *parent = parent_of(path);
    if (!parent)
        return NULL;
    const steno_path_info folder = steno_path_inspect(parent);
    free(parent);
    if (folder.kind == STENO_PATH_MISSING)
        return steno_format("%s", path);
    return steno_format("%s/%s", file_key_of(folder).text, steno_path_name(path));
}

static steno_status claim(output_plan *plan, const cli_input *input, const char *path, steno_error *error)
{
    char *place = fold_case(place_of(path));
    if (!place)
        return STENO_FAIL_MEMORY(error);
    const json_t *rival = json_object_get(plan->written, place);
    const steno_status status =
        rival ? REFUSE(error, "'%s' and '%s' would both be written to '%s'; %s", json_string_value(rival),
                       input_name(input), path,
                       plan->destination->file ? "use --output-dir for several inputs"
                                               : "rename one, or transcribe them into different folders")
              : remember(plan->written, place, input_name(input), error);
    free(place);
    return status;
}

static steno_status check_result(output_plan *plan, const cli_input *input, const char *path,
                                 const char *unfinished_path, steno_error *error)
{
    STENO_TRY(claim(plan, input, path, error));
    STENO_TRY(check_replaceable(plan, path, error));
    return check_replaceable(plan, unfinished_path, error);
}

static steno_status plan_result(output_plan *plan, cli_input *input, output_format format, steno_error *error)
{
    char *path = destination_path(plan->destination, input, format);
    char *unfinished_path = path ? steno_format("%s" DESTINATION_UNFINISHED, path) : NULL;
    const steno_status status =
        unfinished_path ? check_result(plan, input, path, unfinished_path, error) : STENO_FAIL_MEMORY(error);
    if (status == STENO_OK && plan->destination->skip_existing &&
        steno_path_inspect(path).kind == STENO_PATH_FILE)
        input->formats &= ~(1u << format);
    free(unfinished_path);
    free(path);
    return status;
}

static steno_status plan_files(output_plan *plan, input_list *inputs, const cli_settings *settings,
                               steno_error *error)
{
    STENO_TRY(protect_all(plan, inputs, settings, error));
    for (size_t i = 0; i < inputs->count; i++) {
        cli_input *input = &inputs->items[i];
        if (plan->destination->beside_input && input_is_stdin(input))
            return REFUSE(error, "standard input has no folder for --beside-input to write to");
        for (output_format format = 0; format < OUTPUT_FORMAT_COUNT; format++)
            if (input->status == STENO_OK && (input->formats >> format & 1))
                STENO_TRY(plan_result(plan, input, format, error));
    }
    return STENO_OK;
}

static void drop_finished(input_list *inputs)
{
    const size_t named = inputs->count;
    inputs->count = 0;
    for (size_t i = 0; i < named; i++)
        if (inputs->items[i].formats)
            inputs->items[inputs->count++] = inputs->items[i];
    if (inputs->count < named)
        terminal_say(TERMINAL_NOTE, "skipping %zu of %zu inputs: the results exist", named - inputs->count,
                     named);
}

steno_status destination_plan(input_list *inputs, const cli_settings *settings, steno_error *error)
{
    const cli_destination *destination = &settings->destination;
    for (size_t i = 0; i < inputs->count; i++)
        inputs->items[i].formats = destination->formats;
    if (destination_is_stdout(destination)) {
        if (inputs->count > 1 && destination_has_subtitles(destination))
            return REFUSE(error, "subtitles for several inputs need --output-dir or --beside-input");
        return STENO_OK;
    }
    output_plan plan = {destination, json_object(), json_object()};
    const steno_status status = plan_files(&plan, inputs, settings, error);
    json_decref(plan.read);
    json_decref(plan.written);
    if (status == STENO_OK)
        drop_finished(inputs);
    return status;
}
