#include "files.h"

#include "base/error.h"
#include "base/file.h"
#include "hub/cache.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#define WAV ".wav"

/* The folders that the walk is within, since a link may lead back to one. */
typedef struct open_folder {
    const char *input, *output;
    steno_path_info info;
    const struct open_folder *outer;
} open_folder;

static bool is_same(steno_path_info a, steno_path_info b)
{
    return a.kind == b.kind && a.volume == b.volume && a.identity == b.identity;
}

static bool is_wav(const char *name)
{
    const char *ending = strrchr(name, '.');
    for (size_t i = 0; ending && i < sizeof WAV; i++)
        if (tolower((unsigned char)ending[i]) != WAV[i])
            return false;
    return ending && *name != '.'; /* such as the "._talk.wav" that macOS leaves, which is not audio */
}

/* In the arena; NULL if memory ran out. It frees `text`, which may be NULL for that reason. */
static const char *keep(nemo_files *files, char *text)
{
    const char *copy = text ? steno_arena_copy(&files->arena, text, strlen(text)) : NULL;
    free(text);
    return copy;
}

static steno_status add_folder(nemo_files *files, const open_folder *folder, const nemo_settings *settings,
                               steno_error *error);

static steno_status add_entry(nemo_files *files, const open_folder *folder, const char *name,
                              const nemo_settings *settings, steno_error *error)
{
    open_folder entry = {hub_join(&files->arena, folder->input, name),
                         hub_join(&files->arena, folder->output, name), .outer = folder};
    if (!entry.input || !entry.output)
        return STENO_FAIL_MEMORY(error);
    entry.info = steno_path_inspect(entry.input);
    if (entry.info.kind == STENO_PATH_FOLDER && settings->recursive)
        return add_folder(files, &entry, settings, error);
    if (entry.info.kind != STENO_PATH_FILE || !is_wav(name))
        return STENO_OK;
    const int stem = (int)(strlen(entry.output) - strlen(WAV));
    const nemo_file file = {entry.input, keep(files, steno_format("%.*s.%s", stem, entry.output,
                                                                  output_format_ending(settings->format)))};
    return file.output && STENO_ARRAY_PUSH(files, file) ? STENO_OK : STENO_FAIL_MEMORY(error);
}

static steno_status add_folder(nemo_files *files, const open_folder *folder, const nemo_settings *settings,
                               steno_error *error)
{
    for (const open_folder *outer = folder->outer; outer; outer = outer->outer)
        if (is_same(outer->info, folder->info))
            return STENO_OK;
    steno_folder_listing names;
    STENO_TRY(steno_folder_list(&names, folder->input, error));
    steno_status status = STENO_OK;
    for (size_t i = 0; i < names.count && status == STENO_OK; i++)
        status = add_entry(files, folder, names.items[i], settings, error);
    steno_folder_listing_free(&names);
    return status;
}

static steno_status gather_folder(nemo_files *files, open_folder folder, const nemo_settings *settings,
                                  steno_error *error)
{
    if (settings->output)
        return STENO_FAIL(error, STENO_ERROR_ARGUMENT,
                          "--output is for one file; a folder takes --output-dir");
    folder.output =
        settings->output_folder ? settings->output_folder : keep(files, steno_path_absolute("transcripts"));
    STENO_TRY(add_folder(files, &folder, settings, error));
    if (files->count == 0)
        return STENO_FAIL(error, STENO_ERROR_ARGUMENT, "the folder '%s' has no WAV file", folder.input);
    return STENO_OK;
}

steno_status nemo_files_gather(nemo_files *files, const nemo_settings *settings, steno_error *error)
{
    const char *name = settings->steno.operands.items[0];
    *files = (nemo_files){0};
    const open_folder input = {keep(files, steno_path_absolute(name)), .info = steno_path_inspect(name)};
    if (input.info.kind == STENO_PATH_MISSING)
        return STENO_FAIL(error, STENO_ERROR_ARGUMENT, "no such file or folder: '%s'", name);
    if (!input.input)
        return STENO_FAIL_MEMORY(error);
    files->is_folder = input.info.kind == STENO_PATH_FOLDER;
    if (files->is_folder)
        return gather_folder(files, input, settings, error);
    if (settings->output_folder)
        return STENO_FAIL(error, STENO_ERROR_ARGUMENT,
                          "--output-dir is for a folder; one file takes --output");
    if (settings->output && input.info.kind == STENO_PATH_FILE &&
        is_same(input.info, steno_path_inspect(settings->output)))
        return STENO_FAIL(error, STENO_ERROR_ARGUMENT, "the result would replace the recording '%s'", name);
    return STENO_ARRAY_PUSH(files, ((nemo_file){input.input, settings->output})) ? STENO_OK
                                                                                 : STENO_FAIL_MEMORY(error);
}

void nemo_files_free(nemo_files *files)
{
    free(files->items);
    steno_arena_free(&files->arena);
}

steno_status nemo_check_output(const char *path, const nemo_settings *settings, steno_error *error)
{
    if (path && !settings->force && steno_path_inspect(path).kind == STENO_PATH_FILE)
        return STENO_FAIL(error, STENO_ERROR_IO, "'%s' exists; --force replaces it", path);
    return STENO_OK;
}
