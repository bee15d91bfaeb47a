#include "hub/repository.h"

#include "base/error.h"
#include "base/json.h"
#include "hub/cache.h"
#include "hub/names.h"

#include <stdlib.h>
#include <string.h>

enum {
    MAX_JSON_BYTES = 16 << 20,
    MAX_JSON_VALUES = 1 << 19,
    MAX_FILES = 20000,            /* in a folder */
    MAX_PAGES = MAX_FILES / 1000, /* of its listing, as the hub fills them */
    MAX_CHOICES_TEXT = 700,       /* bytes of file names in one message */
};

/* What a folder's weights are read with, where the repository has them. */
static const char *const companions[] = {
    "config.json",           "generation_config.json", "preprocessor_config.json",
    "processor_config.json", "tokenizer.json",         "vocab.json",
    "added_tokens.json",     "tokenizer.model",
};

typedef struct survey {
    hub_snapshot *snapshot;
    hub_http *http;
    const char *source;
    char repository[HUB_MAX_SOURCE + 1];
    steno_error *error;
} survey;

/* ---- Asking ---------------------------------------------------------------------------------------- */

static steno_status fail_on_answer(const survey *s)
{
    return STENO_FAIL(s->error, STENO_ERROR_FORMAT,
                      "the server does not answer as Hugging Face does; check HF_ENDPOINT and any proxy or "
                      "network sign-in page");
}

static steno_status append_text(void *context, const void *bytes, size_t count, steno_error *error)
{
    steno_string *text = context;
    steno_string_append(text, bytes, count);
    return text->failed ? STENO_FAIL_MEMORY(error) : STENO_OK;
}

static steno_status empty_text(void *context, steno_error *error)
{
    (void)error;
    steno_string *text = context;
    text->count = 0;
    return STENO_OK;
}

static steno_status parse_answer(json_t **json, const survey *s, const steno_string *text)
{
    if (steno_json_count_values(text->items, text->count) > MAX_JSON_VALUES)
        return STENO_FAIL(s->error, STENO_ERROR_FORMAT,
                          "the server's answer holds more than %d values; check HF_ENDPOINT and any proxy",
                          MAX_JSON_VALUES);
    steno_json_fault fault;
    const steno_status status = steno_json_parse(json, text->items, text->count, 0, &fault);
    if (status == STENO_ERROR_MEMORY)
        return STENO_FAIL_MEMORY(s->error);
    return status == STENO_OK ? STENO_OK : fail_on_answer(s);
}

/* Frees `target`, which is NULL if there was no memory for it. */
static steno_status get_json(json_t **json, const survey *s, char *target)
{
    steno_string text = {0};
    hub_sink sink = {.limit = MAX_JSON_BYTES, .append = append_text, .empty = empty_text, .context = &text};
    steno_status status =
        target ? hub_http_get(s->http, target, &sink, s->error) : STENO_FAIL_MEMORY(s->error);
    if (status == STENO_OK)
        status = parse_answer(json, s, &text);
    steno_string_free(&text);
    free(target);
    return status;
}

/* "" if there is none. */
static const char *text_at(const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

static const char *keep(const survey *s, const char *text)
{
    return steno_arena_copy(&s->snapshot->arena, text, strlen(text));
}

static steno_status find_commit(const survey *s)
{
    json_t *info;
    STENO_TRY(get_json(&info, s, steno_format("api/models/%s/revision/main", s->repository)));
    const char *commit = s->snapshot->commit = keep(s, text_at(info, "sha"));
    json_decref(info);
    if (!commit)
        return STENO_FAIL_MEMORY(s->error);
    const size_t digits = strspn(commit, "0123456789abcdef");
    return (digits == 40 || digits == 64) && commit[digits] == '\0' ? STENO_OK : fail_on_answer(s);
}

static steno_status fail_as_too_many(const survey *s)
{
    return STENO_FAIL(
        s->error, STENO_ERROR_UNSUPPORTED,
        "its folder has too many files to list, over %d or %d pages; download it by other means", MAX_FILES,
        MAX_PAGES);
}

/* Passes over what is not a plain name directly within `folder`: no other name reaches the disk. */
static steno_status add_entry(const survey *s, const json_t *entry, const char *folder, const char *base)
{
    const char *path = text_at(entry, "path");
    const size_t length = strlen(folder);
    if (length > 0 && (strncmp(path, folder, length) != 0 || path[length] != '/'))
        return STENO_OK;
    const char *name = length > 0 ? path + length + 1 : path;
    if (!hub_is_plain_name(name))
        return STENO_OK;
    if (s->snapshot->files.count == MAX_FILES)
        return fail_as_too_many(s);

    const json_t *lfs = json_object_get(entry, "lfs");
    const json_t *blob = json_is_object(lfs) ? lfs : entry;
    const json_int_t size = json_integer_value(json_object_get(blob, "size"));
    if (size < 0)
        return fail_on_answer(s);
    const hub_file file = {
        .name = keep(s, name),
        .target = hub_join(&s->snapshot->arena, base, path),
        .size = (uint64_t)size,
        .hash = keep(s, text_at(blob, "oid")),
        .is_lfs = blob == lfs,
        .is_folder = strcmp(text_at(entry, "type"), "directory") == 0,
    };
    const bool added = file.name && file.target && file.hash && STENO_ARRAY_PUSH(&s->snapshot->files, file);
    return added ? STENO_OK : STENO_FAIL_MEMORY(s->error);
}

static int compare_files(const void *a, const void *b)
{
    return strcmp(((const hub_file *)a)->name, ((const hub_file *)b)->name);
}

/* Replaces the snapshot's files. `folder` is "" for the top of the repository. */
static steno_status list_folder(const survey *s, const char *folder)
{
    hub_snapshot *snapshot = s->snapshot;
    snapshot->files.count = 0;
    const char *base =
        hub_join(&snapshot->arena, hub_join(&snapshot->arena, s->repository, "resolve"), snapshot->commit);
    const char *query = "";
    size_t query_length = 0;
    for (int pages = 0; query; pages++) {
        if (pages == MAX_PAGES)
            return fail_as_too_many(s);
        json_t *page;
        STENO_TRY(get_json(&page, s,
                           steno_format("api/models/%s/tree/%s%s%s%.*s", s->repository, snapshot->commit,
                                        *folder ? "/" : "", folder, (int)query_length, query)));
        steno_status status = json_is_array(page) ? STENO_OK : fail_on_answer(s);
        for (size_t i = 0; status == STENO_OK && i < json_array_size(page); i++)
            status = add_entry(s, json_array_get(page, i), folder, base);
        json_decref(page);
        STENO_TRY(status);
        query = hub_http_next_query(s->http, &query_length);
    }
    if (snapshot->files.count > 1)
        qsort(snapshot->files.items, snapshot->files.count, sizeof(hub_file), compare_files);
    return STENO_OK;
}

/* ---- Choosing -------------------------------------------------------------------------------------- */

static hub_file *find(const survey *s, const char *name)
{
    const size_t count = s->snapshot->files.count;
    const hub_file wanted = {.name = name};
    return count > 0 ? bsearch(&wanted, s->snapshot->files.items, count, sizeof wanted, compare_files) : NULL;
}

/* False if there is no such file. */
static bool need(const survey *s, const char *name)
{
    hub_file *file = name ? find(s, name) : NULL;
    if (!file || file->is_folder)
        return false;
    file->is_needed = true;
    return true;
}

static void need_companions(const survey *s)
{
    for (size_t i = 0; i < STENO_COUNT(companions); i++)
        need(s, companions[i]);
}

/* By the index, not by their names: a repository may keep the shards of other precisions too. */
static steno_status need_shards(const survey *s, hub_file *index)
{
    index->is_needed = true;
    json_t *json;
    STENO_TRY(get_json(&json, s, steno_format("%s", index->target)));
    json_t *map = json_object_get(json, "weight_map");
    bool complete = json_object_size(map) > 0;
    for (void *at = json_object_iter(map); complete && at; at = json_object_iter_next(map, at))
        complete = need(s, json_string_value(json_object_iter_value(at)));
    json_decref(json);
    return complete ? STENO_OK
                    : STENO_FAIL(s->error, STENO_ERROR_FORMAT,
                                 "its %s names files that are not beside it; tell its owner", index->name);
}

/* PyTorch and CTranslate2 call their files `.bin` too. */
static bool stands_alone(const hub_file *file)
{
    return !file->is_folder && (steno_ends_with(file->name, ".gguf") ||
                                (steno_ends_with(file->name, ".bin") && strstr(file->name, "ggml")));
}

static steno_status need_only_model_file(const survey *s)
{
    steno_string names = {0};
    size_t count = 0, shown = 0;
    for (size_t i = 0; i < s->snapshot->files.count; i++) {
        hub_file *file = &s->snapshot->files.items[i];
        if (!stands_alone(file))
            continue;
        file->is_needed = true;
        count++;
        if (shown == 0 || names.count + strlen(file->name) < MAX_CHOICES_TEXT)
            steno_string_format(&names, "%s%s", shown++ > 0 ? ", " : "", file->name);
    }
    steno_status status = STENO_OK;
    if (names.failed)
        status = STENO_FAIL_MEMORY(s->error);
    else if (count == 0)
        status = STENO_FAIL(s->error, STENO_ERROR_UNSUPPORTED,
                            "it holds neither config.json with model.safetensors, nor a GGUF or ggml file; "
                            "choose a copy in one of those formats, or name its file or folder as %s/NAME",
                            s->source);
    else if (count > 1)
        status = STENO_FAIL(s->error, STENO_ERROR_ARGUMENT, "it holds %zu models; choose %s/FILE from %s%s",
                            count, s->source, names.items, shown < count ? " and more" : "");
    steno_string_free(&names);
    return status;
}

static steno_status choose_in_folder(const survey *s, const char *folder)
{
    STENO_TRY(list_folder(s, folder));
    hub_file *index = find(s, "model.safetensors.index.json");
    if (!find(s, "config.json") || !(index || find(s, "model.safetensors")))
        return need_only_model_file(s);
    need_companions(s);
    return need(s, "model.safetensors") ? STENO_OK : index ? need_shards(s, index) : fail_on_answer(s);
}

/* `path` is a file or a folder of the repository. */
static steno_status choose_at(const survey *s, const char *path)
{
    const char *name = steno_path_name(path);
    char parent[HUB_MAX_SOURCE + 1];
    snprintf(parent, sizeof parent, "%.*s", name == path ? 0 : (int)(name - path - 1), path);
    STENO_TRY(list_folder(s, parent));
    if (!find(s, name))
        return STENO_FAIL(s->error, STENO_ERROR_IO, "the repository %s has no '%s'; check the name",
                          s->repository, path);
    if (!need(s, name))
        return choose_in_folder(s, path);
    if (steno_ends_with(name, ".safetensors"))
        need_companions(s);
    return STENO_OK;
}

steno_status hub_snapshot_take(hub_snapshot *snapshot, hub_http *http, const char *source, steno_error *error)
{
    *snapshot = (hub_snapshot){0};
    survey s = {.snapshot = snapshot, .http = http, .source = source, .error = error};
    const size_t length = hub_repository_length(source);
    snprintf(s.repository, sizeof s.repository, "%.*s", (int)length, source);
    STENO_TRY(find_commit(&s));
    return source[length] ? choose_at(&s, source + length + 1) : choose_in_folder(&s, "");
}

void hub_snapshot_free(hub_snapshot *snapshot)
{
    free(snapshot->files.items);
    steno_arena_free(&snapshot->arena);
    *snapshot = (hub_snapshot){0};
}
