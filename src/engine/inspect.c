/* The tools that read a model file without loading it. */
#include "base/error.h"
#include "base/json.h"
#include "engine/model.h"
#include "engine/tools.h"
#include "formats/gguf_writer.h"
#include "text/language.h"

#include <stdlib.h>
#include <string.h>

const char *steno_tool_language_name(const char *code)
{
    const int language = code ? steno_language_find(code, strlen(code)) : -1;
    return language < 0 ? NULL : steno_language_names[language];
}

/* ---- Describing ------------------------------------------------------------------------------------ */

static json_t *count_types(const steno_blueprint *blueprint)
{
    json_t *types = json_object();
    for (size_t i = 0; i < blueprint->tensors.count; i++) {
        const char *name = steno_dtype_describe(blueprint->tensors.items[i].tensor.type)->name;
        const json_int_t before = json_integer_value(json_object_get(types, name));
        types = steno_json_with_member(types, name, json_integer(before + 1));
    }
    return types;
}

static json_t *describe(const steno_model_file *file)
{
    const steno_blueprint *blueprint = &file->blueprint;
    json_int_t bytes = 0;
    for (size_t i = 0; i < file->checkpoint.tensors.count; i++)
        bytes += (json_int_t)steno_tensor_bytes(&file->checkpoint.tensors.items[i]);
    json_t *languages = json_array();
    for (int i = 0; i < blueprint->language_count; i++)
        languages = steno_json_with_item(languages, json_string(blueprint->languages[i]));
    return json_pack("{ss ss ss sI sI so so sb sO}", "family", blueprint->family->name, "name",
                     blueprint->name, "format", steno_format_name(file->checkpoint.format), "parameters",
                     (json_int_t)steno_blueprint_parameters(blueprint), "bytes", bytes, "types",
                     count_types(blueprint), "languages", languages, "can_translate",
                     blueprint->can_translate, "shape", blueprint->keys);
}

steno_status steno_tool_describe(json_t **description, const char *path, steno_error *error)
{
    steno_model_file file;
    steno_status status = steno_model_file_open(&file, path, error);
    *description = status == STENO_OK ? describe(&file) : NULL;
    if (status == STENO_OK && !*description)
        status = STENO_FAIL_MEMORY(error);
    steno_model_file_close(&file);
    return status;
}

/* ---- Converting ------------------------------------------------------------------------------------ */

static steno_dtype stored_type(const steno_blueprint_tensor *entry, steno_dtype wanted)
{
    const steno_tensor *tensor = &entry->tensor;
    const bool fills_blocks =
        tensor->shape[tensor->rank - 1] % steno_dtype_describe(wanted)->block_elements == 0;
    if (entry->role == STENO_ROLE_MATRIX && fills_blocks)
        return wanted;
    return entry->role == STENO_ROLE_MATRIX || entry->role == STENO_ROLE_FLOAT_MATRIX ? STENO_F16 : STENO_F32;
}

/* "d_model" becomes "whisper.d_model". NULL if memory ran out. */
static json_t *prefix_keys(const steno_blueprint *blueprint)
{
    json_t *keys = json_pack("{ss}", "general.name", blueprint->name), *value;
    const char *key;
    json_object_foreach(blueprint->keys, key, value)
    {
        char name[128];
        snprintf(name, sizeof name, "%s.%s", blueprint->family->name, key);
        keys = steno_json_with_member(keys, name, json_incref(value));
    }
    return keys;
}

steno_status steno_model_file_write(const steno_model_file *file, const char *path, steno_dtype type,
                                    const steno_model_options *options, steno_error *error)
{
    const steno_blueprint *blueprint = &file->blueprint;
    json_t *keys = prefix_keys(blueprint);
    steno_gguf_entry *entries = calloc(blueprint->tensors.count, sizeof *entries);
    for (size_t i = 0; entries && i < blueprint->tensors.count; i++)
        entries[i] = (steno_gguf_entry){blueprint->tensors.items[i].tensor,
                                        stored_type(&blueprint->tensors.items[i], type)};
    const steno_gguf_contents contents = {
        .architecture = blueprint->family->name,
        .keys = keys,
        .vocabulary = &file->checkpoint.vocabulary,
        .entries = entries,
        .entry_count = blueprint->tensors.count,
        .source = &file->checkpoint,
        .is_cancelled = options ? options->is_cancelled : NULL,
        .cancel_user = options ? options->cancel_user : NULL,
    };
    const steno_status status =
        keys && entries ? steno_gguf_write(path, &contents, error) : STENO_FAIL_MEMORY(error);
    free(entries);
    json_decref(keys);
    return status;
}

steno_status steno_tool_convert(const char *from, const char *to, const char *type,
                                const steno_model_options *options, steno_error *error)
{
    const bool is_f16 = strcmp(type, "f16") == 0;
    if (!is_f16 && strcmp(type, "q8_0") != 0)
        return STENO_FAIL(error, STENO_ERROR_ARGUMENT, "the type must be f16 or q8_0, not '%s'", type);
    steno_model_file file;
    steno_status status = steno_model_file_open(&file, from, error);
    if (status == STENO_OK)
        status = steno_model_file_write(&file, to, is_f16 ? STENO_F16 : STENO_Q8_0, options, error);
    steno_model_file_close(&file);
    return status;
}
