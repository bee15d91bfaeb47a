#include "cli/inputs.h"

#include "base/error.h"
#include "cli/platform.h"
#include "cli/terminal.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

file_key file_key_of(steno_path_info file)
{
    file_key key;
    snprintf(key.text, sizeof key.text, "%" PRIx64 ":%" PRIx64, file.volume, file.identity);
    return key;
}

bool input_is_stdin(const cli_input *input)
{
    return strcmp(input->path, "-") == 0;
}

const char *input_name(const cli_input *input)
{
    return input_is_stdin(input) ? "standard input" : input->path;
}

steno_status input_open(media_reader **reader, const cli_input *input, const media_options *options,
                        steno_error *error)
{
    if (input->status != STENO_OK)
        return STENO_FAIL(error, input->status, "%s", input->problem);
    if (input_is_stdin(input))
        return media_open_file(reader, stdin, input_name(input), options, error);
    return media_open(reader, input->path, options, error);
}

static void set_problem(input_list *inputs, cli_input *input, const steno_error *problem)
{
    const char *sentence = steno_arena_copy(&inputs->arena, problem->message, strlen(problem->message));
    input->status = problem->status;
    input->problem = sentence ? sentence : "there is not enough memory";
    terminal_fail(problem);
}

static void try_opening(input_list *inputs, cli_input *input, const media_options *options)
{
    media_reader *reader = NULL;
    steno_error problem;
    if (input_open(&reader, input, options, &problem) == STENO_OK)
        media_close(reader);
    else
        set_problem(inputs, input, &problem);
}

/* `problem` may be NULL. */
static steno_status add(input_list *inputs, const char *path, size_t relative_at, const steno_error *problem,
                        steno_error *error)
{
    const char *copy = steno_arena_copy(&inputs->arena, path, strlen(path));
    if (!copy || !STENO_ARRAY_RESERVE(inputs, 1))
        return STENO_FAIL_MEMORY(error);
    cli_input *input = &inputs->items[inputs->count++];
    *input = (cli_input){.path = copy, .relative = copy + relative_at, .file = {.kind = STENO_PATH_OTHER}};
    if (!input_is_stdin(input))
        input->file = steno_path_inspect(path);
    if (problem)
        set_problem(inputs, input, problem);
    else if (input->file.kind == STENO_PATH_MISSING)
        try_opening(inputs, input, NULL); /* for the system's reason */
    return STENO_OK;
}

typedef struct folder_walk {
    input_list *inputs;
    size_t relative_at;
    json_t *seen; /* the keys of folders, since links may lead back to one */
} folder_walk;

static steno_status walk_folder(folder_walk *walk, const char *folder, steno_error *error);

static steno_status walk_entry(folder_walk *walk, const char *path, steno_error *error)
{
    const steno_path_kind kind = steno_path_inspect(path).kind;
    if (kind == STENO_PATH_FOLDER)
        return walk_folder(walk, path, error);
    if (kind != STENO_PATH_OTHER && media_has_known_ending(path))
        return add(walk->inputs, path, walk->relative_at, NULL, error);
    terminal_say(TERMINAL_DETAIL, "passing over '%s': it is not a file with an audio or video ending", path);
    return STENO_OK;
}

static steno_status walk_folder(folder_walk *walk, const char *folder, steno_error *error)
{
    if (platform_interrupted())
        return STENO_FAIL(error, STENO_ERROR_CANCELLED, "interrupted");
    const file_key key = file_key_of(steno_path_inspect(folder));
    if (json_object_get(walk->seen, key.text))
        return STENO_OK;
    if (json_object_set_new(walk->seen, key.text, json_true()) != 0)
        return STENO_FAIL_MEMORY(error);

    steno_folder_listing names;
    steno_error problem;
    if (steno_folder_list(&names, folder, &problem) != STENO_OK)
        return add(walk->inputs, folder, 0, &problem, error);
    steno_status status = STENO_OK;
    for (size_t i = 0; i < names.count && status == STENO_OK; i++) {
        if (names.items[i][0] == '.') /* such as the "._talk.mp3" that macOS leaves, which is not audio */
            continue;
        char *path = steno_path_join(folder, names.items[i]);
        status = path ? walk_entry(walk, path, error) : STENO_FAIL_MEMORY(error);
        free(path);
    }
    steno_folder_listing_free(&names);
    return status;
}

static steno_status add_folder(input_list *inputs, const char *folder, steno_error *error)
{
    const size_t before = inputs->count;
    folder_walk walk = {inputs, strlen(folder) + (*steno_path_name(folder) != '\0'), json_object()};
    const steno_status status = walk_folder(&walk, folder, error);
    json_decref(walk.seen);
    if (status != STENO_OK || inputs->count > before)
        return status;
    steno_error problem;
    steno_error_set(&problem, STENO_ERROR_IO, "there is no audio or video file in the folder '%s'", folder);
    return add(inputs, folder, 0, &problem, error);
}

static steno_status add_address(input_list *inputs, const char *address, steno_error *error)
{
    steno_error problem;
    steno_error_set(
        &problem, STENO_ERROR_IO,
        "steno reads files, not addresses such as '%s'; pipe it in: curl -sL URL | steno transcribe -",
        address);
    return add(inputs, address, 0, &problem, error);
}

static steno_status check_stdin(const text_list *paths, steno_error *error)
{
    size_t uses = 0;
    for (size_t i = 0; i < paths->count; i++)
        uses += strcmp(paths->items[i], "-") == 0;
    if (uses > 1)
        return STENO_FAIL(error, STENO_ERROR_ARGUMENT, "standard input ('-') can be read only once");
    if (uses == 1 && platform_is_terminal(stdin))
        return STENO_FAIL(error, STENO_ERROR_ARGUMENT,
                          "standard input is a terminal; pipe audio into it, or name a file");
    return STENO_OK;
}

steno_status inputs_gather(input_list *inputs, const text_list *paths, steno_error *error)
{
    *inputs = (input_list){0};
    STENO_TRY(check_stdin(paths, error));
    for (size_t i = 0; i < paths->count; i++) {
        const char *path = paths->items[i];
        const steno_path_kind kind = steno_path_inspect(path).kind;
        if (kind == STENO_PATH_FOLDER && strcmp(path, "-") != 0)
            STENO_TRY(add_folder(inputs, path, error));
        else if (kind == STENO_PATH_MISSING && strstr(path, "://"))
            STENO_TRY(add_address(inputs, path, error));
        else
            STENO_TRY(add(inputs, path, (size_t)(steno_path_name(path) - path), NULL, error));
    }
    return STENO_OK;
}

bool inputs_any_readable(input_list *inputs, const media_options *options)
{
    for (size_t i = 0; i < inputs->count && !platform_interrupted(); i++) {
        cli_input *input = &inputs->items[i];
        if (input->status == STENO_OK && input->file.kind == STENO_PATH_FILE) /* a pipe opens only once */
            try_opening(inputs, input, options);
        if (input->status == STENO_OK)
            return true;
    }
    return false;
}

void inputs_free(input_list *inputs)
{
    free(inputs->items);
    steno_arena_free(&inputs->arena);
}
