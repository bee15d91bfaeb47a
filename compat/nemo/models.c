/* NeMo-Speech.cpp's names for models: finding, pulling and listing them. */
#include "nemo.h"

#include "base/error.h"
#include "base/file.h"
#include "cli/setup.h"
#include "cli/terminal.h"
#include "hub/cache.h"
#include "hub/names.h"
#include "output/values.h"

#include <stdlib.h>
#include <string.h>

#define FOLDER_VARIABLE "NEMO_SPEECH_MODEL_DIR"
#if defined(_WIN32) || defined(__APPLE__)
#define USUAL_FOLDER "NeMoSpeech/models"
#else
#define USUAL_FOLDER "nemo-speech/models"
#endif

typedef struct indexed_model {
    const char *alias, *other_alias; /* the second may be NULL */
    const char *repository;
    const char *revision; /* that NeMo-Speech.cpp pins, which names a folder in its cache */
    const char *license;
    const char *steno_name;
} indexed_model;

/* The first is the default. */
static const indexed_model models[] = {
    {"nemotron-3.5", "nemotron-asr", "nvidia/nemotron-3.5-asr-streaming-0.6b",
     "1c8deaecc64b91f034d73e08dd8b64625eb3395d", "NVIDIA Open Model License (OpenMDW 1.1)", "nemotron-3.5"},
    {"nemotron-en", NULL, "nvidia/nemotron-speech-streaming-en-0.6b",
     "ebe59e5a817142986528bbbee5dba8db7b38ed50", "NVIDIA Open Model License", "nemotron-en"},
    {"parakeet-ctc", NULL, "nvidia/parakeet-ctc-1.1b", "20e63a0fed6aedba145b74b826dbd41df0941730",
     "CC-BY-4.0", "parakeet-ctc-1.1b"},
    {"parakeet-tdt", NULL, "nvidia/parakeet-tdt-0.6b-v3", "541d1f99c6b0c3cd0b11a95167540bb8edefd82b",
     "CC-BY-4.0", "parakeet-v3-q8_0"},
};

static const indexed_model *find_indexed(const char *name)
{
    for (const indexed_model *it = models; it < models + STENO_COUNT(models); it++)
        if (strcmp(name, it->alias) == 0 || strcmp(name, it->repository) == 0 ||
            (it->other_alias && strcmp(name, it->other_alias) == 0))
            return it;
    return NULL;
}

/* ---- Finding --------------------------------------------------------------------------------------- */

static bool find_cached(char **path, const char *name)
{
    const hub_options options = {.offline = true, .cache = hub_setting(FOLDER_VARIABLE)};
    return hub_resolve(path, name, &options, NULL) == STENO_OK;
}

static steno_status download(char **path, const char *name, steno_error *error)
{
    const hub_options options = {.cache = hub_setting(FOLDER_VARIABLE),
                                 .endpoint = hub_setting("NEMO_SPEECH_HF_BASE_URL")};
    return setup_download(path, name, options, error);
}

/* The file that NeMo-Speech.cpp has downloaded, for `free`; or NULL. */
static char *find_earlier_download(const indexed_model *model)
{
    char *usual = hub_user_cache(USUAL_FOLDER);
    const char *folder = hub_setting(FOLDER_VARIABLE) ? hub_setting(FOLDER_VARIABLE) : usual;
    char *path = folder ? steno_format("%s/%s/%s/%s.q8_0.gguf", folder, model->repository, model->revision,
                                       steno_path_name(model->repository))
                        : NULL;
    free(usual);
    if (path && steno_path_inspect(path).kind == STENO_PATH_FILE)
        return path;
    free(path);
    return NULL;
}

/* What `pull` fetches comes first: NeMo-Speech.cpp's files of Nemotron have 8-bit convolutions. */
static steno_status find_model(char **path, const nemo_settings *settings, steno_error *error)
{
    const char *given = settings->steno.model_name, *name = given && *given ? given : models[0].alias;
    const indexed_model *model =
        steno_path_inspect(name).kind == STENO_PATH_MISSING ? find_indexed(name) : NULL;
    if (!model)
        return download(path, name, error);
    if (find_cached(path, model->steno_name))
        return STENO_OK;
    *path = find_earlier_download(model);
    return *path ? STENO_OK : download(path, model->steno_name, error);
}

static int fail_to_find(const nemo_settings *settings, const steno_error *error)
{
    return error->status == STENO_ERROR_IO ? nemo_fail_with(settings, NEMO_EXIT_MISSING_MODEL, error)
                                           : nemo_fail(settings, error);
}

int nemo_find_model(char **path, const nemo_settings *settings)
{
    steno_error error;
    return find_model(path, settings, &error) == STENO_OK ? EXIT_SUCCESS : fail_to_find(settings, &error);
}

/* ---- The commands ---------------------------------------------------------------------------------- */

static int print_indented(json_t *value)
{
    char *dump = value ? json_dumps(value, JSON_INDENT(2) | JSON_SORT_KEYS) : NULL;
    steno_string text = {.failed = !dump};
    if (dump)
        steno_string_format(&text, "%s\n", dump);
    free(dump);
    json_decref(value);
    return terminal_print(&text);
}

static int pull(const nemo_settings *settings, const char *asked)
{
    const indexed_model *model = find_indexed(asked);
    const char *name = model ? model->steno_name : asked, *repository = model ? model->repository : asked;
    steno_error error;
    char *path;
    const bool was_cached = find_cached(&path, name);
    if (!was_cached && download(&path, name, &error) != STENO_OK)
        return fail_to_find(settings, &error);
    steno_string line = {0};
    json_t *report = NULL;
    if (settings->steno.json)
        report =
            json_pack("{s[{sb so so ss}] so}", "artifacts", "cached", was_cached, "path", value_string(path),
                      "repo", value_string(repository), "role", "asr", "repo", value_string(asked));
    else
        steno_string_format(&line, "%s\tasr\t%s\n", repository, path);
    free(path);
    return settings->steno.json ? print_indented(report) : terminal_print(&line);
}

/* "source" is what steno downloads, at its latest revision. */
static json_t *describe(const indexed_model *model)
{
    char url[HUB_MAX_SOURCE + 32];
    snprintf(url, sizeof url, "https://huggingface.co/%s", model->repository);
    return json_pack("{s[ss*] s[ss] s[] s[s*] ss ss ss ss s[s] ss}", "aliases", model->alias,
                     model->other_alias, "commands", "transcribe", "serve", "companions", "default_for",
                     model == models ? "asr" : NULL, "license", model->license, "license_url", url, "repo",
                     model->repository, "revision", "main", "roles", "asr", "source",
                     hub_source_of(model->steno_name));
}

static int list_as_json(void)
{
    json_t *list = json_array();
    for (const indexed_model *it = models; it < models + STENO_COUNT(models); it++)
        list = steno_json_with_item(list, describe(it));
    return print_indented(json_pack("{s{ss} so}", "defaults", "asr", models[0].repository, "models", list));
}

static int list_as_text(void)
{
    steno_string text = {0};
    steno_string_format(&text, "Models (* is the default)\n\nASR — transcribe, serve\n");
    for (const indexed_model *it = models; it < models + STENO_COUNT(models); it++) {
        steno_string_format(&text, "  %c %s\n      repo: %s\n", it == models ? '*' : ' ', it->alias,
                            it->repository);
        if (it->other_alias)
            steno_string_format(&text, "      also: %s\n", it->other_alias);
    }
    steno_string_format(
        &text, "\nThe names of `steno models list` work too. `nemo-speech pull NAME` downloads one.\n");
    return terminal_print(&text);
}

static int refuse(const nemo_settings *settings, steno_status status, const char *sentence)
{
    steno_error error;
    steno_error_set(&error, status, "%s", sentence);
    return nemo_fail(settings, &error);
}

int nemo_pull(nemo_settings *settings)
{
    const text_list *words = &settings->steno.operands;
    return words->count == 1 ? pull(settings, words->items[0])
                             : refuse(settings, STENO_ERROR_ARGUMENT, "pull needs the name of one model");
}

int nemo_model(nemo_settings *settings)
{
    const text_list *words = &settings->steno.operands;
    const char *action = words->count > 0 ? words->items[0] : "";
    if (strcmp(action, "list") == 0 && words->count == 1)
        return settings->steno.json ? list_as_json() : list_as_text();
    if (strcmp(action, "pull") == 0 && words->count == 2)
        return pull(settings, words->items[1]);
    if (strcmp(action, "info") == 0)
        return refuse(settings, STENO_ERROR_UNSUPPORTED, "'model info' is refused; see `steno models info`");
    return refuse(settings, STENO_ERROR_ARGUMENT, "give 'model list' or 'model pull NAME'");
}
