#include "formats/checkpoint.h"

#include "formats/foreign.h"
#include "formats/nemo.h"
#include "formats/reader.h"

#include <stdlib.h>

static steno_status read_by_content(steno_checkpoint *checkpoint, steno_cursor file, steno_error *error)
{
    if (steno_is_gguf(file))
        return steno_read_gguf(checkpoint, file, error);
    if (steno_is_ggml(file))
        return steno_read_ggml(checkpoint, file, error);
    if (steno_is_safetensors(file)) {
        checkpoint->format = STENO_FORMAT_SAFETENSORS; /* to be read with the rest of its folder */
        return STENO_OK;
    }
    if (steno_is_onnx(file))
        return steno_read_onnx(checkpoint, file, error);
    const char *sentence = steno_foreign_file(file);
    return STENO_FAIL(error, STENO_ERROR_FORMAT, "%s",
                      sentence
                          ? sentence
                          : "it is not a model; give a GGUF file, a ggml .bin file or a Hugging Face folder");
}

static steno_status check_tokens(const steno_vocabulary *vocabulary, steno_error *error)
{
    for (int32_t id = 0; (size_t)id < vocabulary->ends.count; id++)
        if (steno_vocabulary_piece(vocabulary, id).size > STENO_READER_LONGEST_TOKEN)
            return STENO_FAIL(
                error, STENO_ERROR_UNSUPPORTED,
                "token %d has more than %d bytes, so it is not a speech model; give one that is", (int)id,
                STENO_READER_LONGEST_TOKEN);
    return STENO_OK;
}

steno_status steno_reader_finish(steno_checkpoint *checkpoint, steno_error *error)
{
    if (checkpoint->tensors.count == 0)
        return STENO_FAIL(
            error, STENO_ERROR_FORMAT,
            "it holds no tensors, so it is cut off or only a stub for tests; download the whole model");
    STENO_TRY(steno_checkpoint_seal(checkpoint, error));
    const char *sentence = NULL;
    if (steno_is_nemo(checkpoint))
        STENO_TRY(steno_nemo_translate(checkpoint, error));
    else
        sentence = steno_foreign_gguf(checkpoint);
    return sentence ? STENO_FAIL(error, STENO_ERROR_UNSUPPORTED, "%s", sentence)
                    : check_tokens(&checkpoint->vocabulary, error);
}

static steno_status load(steno_checkpoint *checkpoint, const char *path, steno_error *error)
{
    checkpoint->keys = json_object();
    if (!checkpoint->keys)
        return STENO_FAIL_MEMORY(error);
    if (steno_path_inspect(path).kind == STENO_PATH_FOLDER)
        checkpoint->format = STENO_FORMAT_SAFETENSORS;
    else
        STENO_TRY(steno_reader_file(checkpoint, path, read_by_content, error));
    if (checkpoint->format == STENO_FORMAT_SAFETENSORS)
        STENO_TRY(steno_read_folder(checkpoint, path, error));
    return steno_reader_blame(steno_reader_finish(checkpoint, error), path, error);
}

steno_status steno_checkpoint_open(steno_checkpoint *checkpoint, const char *path, steno_error *error)
{
    *checkpoint = (steno_checkpoint){0};
    const steno_status status = load(checkpoint, path, error);
    if (status != STENO_OK)
        steno_checkpoint_close(checkpoint);
    return status;
}

void steno_checkpoint_close(steno_checkpoint *checkpoint)
{
    for (size_t i = 0; i < checkpoint->files.count; i++)
        steno_mapping_close(&checkpoint->files.items[i]);
    free(checkpoint->files.items);
    free(checkpoint->tensors.items);
    json_decref(checkpoint->keys);
    steno_vocabulary_free(&checkpoint->vocabulary);
    steno_arena_free(&checkpoint->arena);
    *checkpoint = (steno_checkpoint){0};
}

static int compare_tensors(const void *a, const void *b)
{
    return strcmp(((const steno_tensor *)a)->name, ((const steno_tensor *)b)->name);
}

steno_status steno_checkpoint_seal(steno_checkpoint *checkpoint, steno_error *error)
{
    steno_tensor *tensors = checkpoint->tensors.items;
    if (checkpoint->tensors.count > 1)
        qsort(tensors, checkpoint->tensors.count, sizeof *tensors, compare_tensors);
    for (size_t i = 1; i < checkpoint->tensors.count; i++)
        if (compare_tensors(&tensors[i - 1], &tensors[i]) == 0)
            return STENO_FAIL_DAMAGED(error, "two tensors are named '%s'", tensors[i].name);
    return STENO_OK;
}

const steno_tensor *steno_checkpoint_find(const steno_checkpoint *checkpoint, const char *name)
{
    const steno_tensor wanted = {.name = name};
    if (checkpoint->tensors.count == 0)
        return NULL;
    return bsearch(&wanted, checkpoint->tensors.items, checkpoint->tensors.count, sizeof wanted,
                   compare_tensors);
}

void steno_checkpoint_evict(const steno_checkpoint *checkpoint, const steno_tensor *tensor)
{
    for (size_t i = 0; i < checkpoint->files.count; i++)
        steno_mapping_evict(&checkpoint->files.items[i], tensor->data, steno_tensor_bytes(tensor));
}

const char *steno_format_name(steno_format_id format)
{
    static const char *const names[] = {
        [STENO_FORMAT_SAFETENSORS] = "safetensors",
        [STENO_FORMAT_GGUF] = "gguf",
        [STENO_FORMAT_GGML] = "ggml",
        [STENO_FORMAT_ONNX] = "onnx",
    };
    return (size_t)format < STENO_COUNT(names) ? names[format] : "unknown";
}
