/* A Hugging Face folder: which of its files hold the weights, the keys and the vocabulary. */
#include "formats/foreign.h"
#include "formats/json_file.h"
#include "formats/reader.h"
#include "formats/tokenizer_json.h"

static const char WEIGHTS[] = "model.safetensors", INDEX[] = "model.safetensors.index.json";

/* Where case does not matter, one file has any number of names, and would be read once for each. */
enum { MAX_SHARDS = 1000 };

typedef struct folder {
    steno_checkpoint *checkpoint;
    const char *given;  /* the caller's path */
    const char *chosen; /* the name of the weights, if that is what the caller gave */
    steno_string path;  /* of the file in hand; what comes before its name never changes */
    size_t name_at;
} folder;

/* Makes `name` the file in hand, and says whether it exists. */
static bool turn_to(folder *f, const char *name)
{
    f->path.count = f->name_at;
    steno_string_append(&f->path, name, strlen(name));
    return !f->path.failed && steno_path_inspect(f->path.items).kind != STENO_PATH_MISSING;
}

static steno_status read_weights_file(folder *f, const char *name, steno_error *error)
{
    turn_to(f, name);
    if (f->path.failed)
        return STENO_FAIL_MEMORY(error);
    return steno_reader_file(f->checkpoint, f->path.items, steno_read_safetensors, error);
}

/* On any system, and safe to print. */
static bool is_plain_name(const json_t *name)
{
    const char *bytes = json_string_value(name);
    for (size_t i = 0; i < json_string_length(name); i++)
        if ((unsigned char)bytes[i] < ' ' || strchr("/\\:", bytes[i]))
            return false;
    return json_string_length(name) > 0 && strcmp(bytes, "..") != 0;
}

/* The names of the shards become the keys of `shards`. */
static steno_status list_shards(json_t *shards, json_t *weight_map, steno_error *error)
{
    for (void *at = json_object_iter(weight_map); at; at = json_object_iter_next(weight_map, at)) {
        const json_t *name = json_object_iter_value(at);
        if (!is_plain_name(name))
            return STENO_FAIL_DAMAGED(error, "it names a shard that is not a file of its own folder");
        if (json_object_set_new(shards, json_string_value(name), json_null()) != 0)
            return STENO_FAIL_MEMORY(error);
        if (json_object_size(shards) > MAX_SHARDS)
            return STENO_FAIL(error, STENO_ERROR_UNSUPPORTED,
                              "it names more than %d shards; save the model in fewer", MAX_SHARDS);
    }
    return json_object_size(shards) > 0 ? STENO_OK : STENO_FAIL_DAMAGED(error, "it has no weight_map");
}

/* With the index in hand. A file that the caller chose stands for all shards if it is one of them. */
static steno_status read_shards(folder *f, steno_error *error)
{
    json_t *index;
    STENO_TRY(steno_json_file_read(&index, f->path.items, error));
    json_t *shards = json_object();
    steno_status status = steno_reader_blame(list_shards(shards, json_object_get(index, "weight_map"), error),
                                             f->path.items, error);
    if (status == STENO_OK && f->chosen && !json_object_get(shards, f->chosen))
        status = read_weights_file(f, f->chosen, error);
    else
        for (void *at = json_object_iter(shards); at && status == STENO_OK;
             at = json_object_iter_next(shards, at))
            status = read_weights_file(f, json_object_iter_key(at), error);
    json_decref(shards);
    json_decref(index);
    return status;
}

static steno_status read_weights(folder *f, steno_error *error)
{
    if (!f->chosen && turn_to(f, WEIGHTS))
        return read_weights_file(f, WEIGHTS, error);
    if (turn_to(f, INDEX))
        return read_shards(f, error);
    if (f->chosen)
        return read_weights_file(f, f->chosen, error);
    return steno_reader_blame(STENO_FAIL(error, STENO_ERROR_FORMAT, "%s", steno_foreign_folder(f->given)),
                              f->given, error);
}

/* Adds the keys of the file in hand. A null replaces nothing. */
static steno_status add_keys(folder *f, steno_error *error)
{
    json_t *added, *keys = f->checkpoint->keys;
    STENO_TRY(steno_json_file_read(&added, f->path.items, error));
    bool failed = false;
    for (void *at = json_object_iter(added); at && !failed; at = json_object_iter_next(added, at))
        if (!json_is_null(json_object_iter_value(at)) || !json_object_get(keys, json_object_iter_key(at)))
            failed = json_object_set(keys, json_object_iter_key(at), json_object_iter_value(at)) != 0;
    json_decref(added);
    return failed ? STENO_FAIL_MEMORY(error) : STENO_OK;
}

static steno_status read_keys(folder *f, steno_error *error)
{
    if (turn_to(f, "processor_config.json"))
        STENO_TRY(add_keys(f, error));
    if (turn_to(f, "generation_config.json"))
        STENO_TRY(add_keys(f, error));
    if (!turn_to(f, "config.json"))
        return steno_reader_blame(
            STENO_FAIL(error, STENO_ERROR_FORMAT,
                       "there is no config.json beside the weights; download the model's whole folder"),
            f->given, error);
    STENO_TRY(add_keys(f, error));
    const json_t *type = json_object_get(f->checkpoint->keys, "model_type");
    if (!json_is_string(type))
        return steno_reader_blame(STENO_FAIL(error, STENO_ERROR_FORMAT,
                                             "it has no model_type; use a model that Transformers saved"),
                                  f->path.items, error);
    f->checkpoint->architecture =
        steno_reader_name(f->checkpoint, json_string_value(type), json_string_length(type));
    return f->checkpoint->architecture ? STENO_OK : STENO_FAIL_MEMORY(error);
}

/* Its features never vary, so their settings are not read. */
static steno_status read_whisper_files(folder *f, steno_error *error)
{
    /* vocab.json first: it is a third of the size. */
    if (!turn_to(f, "vocab.json") && !turn_to(f, "tokenizer.json"))
        return STENO_OK;
    return steno_tokenizer_json_read(&f->checkpoint->vocabulary, f->path.items, true, error);
}

/* Transformers 4 gave the feature extractor a file of its own. */
static steno_status read_feature_settings(folder *f, steno_error *error)
{
    static const char key[] = "feature_extractor";
    if (json_object_get(f->checkpoint->keys, key) || !turn_to(f, "preprocessor_config.json"))
        return STENO_OK;
    json_t *settings;
    STENO_TRY(steno_json_file_read(&settings, f->path.items, error));
    return json_object_set_new(f->checkpoint->keys, key, settings) == 0 ? STENO_OK : STENO_FAIL_MEMORY(error);
}

static steno_status read_processor_files(folder *f, steno_error *error)
{
    if (strcmp(f->checkpoint->architecture, "whisper") == 0)
        return read_whisper_files(f, error);
    STENO_TRY(read_feature_settings(f, error));
    if (turn_to(f, "tokenizer.json"))
        return steno_tokenizer_json_read(&f->checkpoint->vocabulary, f->path.items, false, error);
    if (turn_to(f, "tokenizer.model"))
        return steno_reader_file(f->checkpoint, f->path.items, steno_read_sentencepiece, error);
    return STENO_OK;
}

steno_status steno_read_folder(steno_checkpoint *checkpoint, const char *path, steno_error *error)
{
    folder f = {.checkpoint = checkpoint, .given = path};
    const char *name = steno_path_name(path);
    if (steno_path_inspect(path).kind == STENO_PATH_FOLDER) {
        steno_string_format(&f.path, "%s%s", path, *name ? "/" : "");
    } else {
        f.chosen = name;
        steno_string_append(&f.path, path, (size_t)(name - path));
    }
    f.name_at = f.path.count;
    steno_status status = read_weights(&f, error);
    if (status == STENO_OK)
        status = read_keys(&f, error);
    if (status == STENO_OK)
        status = read_processor_files(&f, error);
    if (f.path.failed) /* then a file may have been taken for missing */
        status = STENO_FAIL_MEMORY(error);
    steno_string_free(&f.path);
    return status;
}
