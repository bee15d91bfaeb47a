/* `steno models`: the cache, what a file holds, and smaller files. */
#include "cli/commands.h"

#include "base/error.h"
#include "cli/inputs.h"
#include "cli/platform.h"
#include "cli/quantity.h"
#include "cli/setup.h"
#include "cli/terminal.h"
#include "engine/tools.h"
#include "hub/hub.h"
#include "output/values.h"

#include <stdlib.h>
#include <string.h>

/* ---- list ------------------------------------------------------------------------------------------ */

static const char *const state_names[] = {
    [HUB_ABSENT] = "absent",
    [HUB_PARTIAL] = "partial",
    [HUB_CACHED] = "cached",
};

static json_t *listing_as_json(const hub_listing *listing)
{
    json_t *models = json_array();
    for (size_t i = 0; i < listing->models.count; i++) {
        const hub_model *model = &listing->models.items[i];
        json_t *entry = json_pack("{so so ss ss sI so}", "name", value_string(model->name), "source",
                                  value_string(model->source), "description", model->description, "state",
                                  state_names[model->state], "bytes", (json_int_t)model->size, "path",
                                  value_string(model->path));
        models = steno_json_with_item(models, entry);
    }
    return json_pack("{so ss so}", "cache", value_string(listing->cache), "default", CLI_DEFAULT_MODEL,
                     "models", models);
}

static int print_listing(const hub_listing *listing)
{
    int width = 0;
    for (size_t i = 0; i < listing->models.count; i++)
        width = STENO_MAX(width, (int)strlen(listing->models.items[i].name));
    steno_string table = {0};
    steno_string_format(&table, "%-*s  %7s  %-7s  %s\n", width, "NAME", "SIZE", "STATE", "ABOUT");
    for (size_t i = 0; i < listing->models.count; i++) {
        const hub_model *model = &listing->models.items[i];
        output_append_printable(&table, model->name);
        steno_string_format(&table, "%*s  %7s  %-7s  %s%s\n", width - (int)strlen(model->name), "",
                            quantity_size(model->size).text,
                            model->state == HUB_ABSENT ? "-" : state_names[model->state], model->description,
                            strcmp(model->name, CLI_DEFAULT_MODEL) == 0 ? " (the default)" : "");
    }
    steno_string_format(&table, "\nThe cache is ");
    output_append_printable(&table, listing->cache);
    steno_string_format(&table, "\n");
    return terminal_print(&table);
}

int command_models_list(cli_settings *settings)
{
    steno_error error;
    hub_listing listing;
    if (hub_list(&listing, &error) != STENO_OK)
        return terminal_fail(&error);
    const int exit_status =
        settings->json ? terminal_print_json(listing_as_json(&listing)) : print_listing(&listing);
    hub_listing_free(&listing);
    return exit_status;
}

/* ---- pull and remove ------------------------------------------------------------------------------- */

/* One that fails does not stop the rest. */
static int for_each_model(const cli_settings *settings, int (*act)(const char *name))
{
    int exit_status = EXIT_SUCCESS;
    for (size_t i = 0; i < settings->operands.count; i++) {
        if (platform_interrupted())
            return EXIT_INTERRUPTED;
        const int outcome = act(settings->operands.items[i]);
        exit_status = STENO_MAX(exit_status, outcome);
    }
    return exit_status;
}

static int pull_model(const char *name)
{
    steno_error error;
    char *path;
    if (setup_model_path(&path, name, false, &error) != STENO_OK)
        return terminal_fail(&error);
    steno_string line = {0};
    steno_string_format(&line, "%s\n", path);
    free(path);
    return terminal_print(&line);
}

static int remove_model(const char *name)
{
    steno_error error;
    uint64_t freed;
    if (hub_remove(name, &freed, &error) != STENO_OK)
        return terminal_fail(&error);
    terminal_say(TERMINAL_NOTE, "removed %s (%s)", name, quantity_size(freed).text);
    return EXIT_SUCCESS;
}

int command_models_pull(cli_settings *settings)
{
    return for_each_model(settings, pull_model);
}

int command_models_remove(cli_settings *settings)
{
    return for_each_model(settings, remove_model);
}

/* ---- info ------------------------------------------------------------------------------------------ */

enum { VALUE_COLUMN = 15, LINE_WIDTH = 80 };

static void append_scalar(steno_string *text, const json_t *value)
{
    if (json_is_string(value))
        output_append_printable(text, json_string_value(value));
    else if (json_is_number(value))
        steno_string_format(text, "%.15g", json_number_value(value));
    else
        steno_string_format(text, "%s", json_is_true(value) ? "yes" : json_is_false(value) ? "no" : "-");
}

/* Wrapped, with `taken` columns of the first line in use. */
static void append_list(steno_string *text, const json_t *value, size_t taken)
{
    if (!json_is_array(value))
        append_scalar(text, value);
    size_t line_start = text->count;
    for (size_t i = 0; i < json_array_size(value); i++) {
        if (taken + text->count - line_start > LINE_WIDTH - VALUE_COLUMN - 8) {
            steno_string_format(text, "\n%*s", VALUE_COLUMN, "");
            line_start = text->count;
            taken = 0;
        } else if (i > 0) {
            steno_string_format(text, " ");
        }
        append_scalar(text, json_array_get(value, i));
    }
}

/* An object has a line for each member. */
static void append_value(steno_string *text, json_t *value)
{
    if (!json_is_object(value))
        append_list(text, value, 0);
    for (void *at = json_object_iter(value); at; at = json_object_iter_next(value, at)) {
        if (at != json_object_iter(value))
            steno_string_format(text, "\n%*s", VALUE_COLUMN, "");
        steno_string_format(text, "%s: ", json_object_iter_key(at));
        append_list(text, json_object_iter_value(at), json_object_iter_key_len(at) + 2);
    }
}

static int print_description(json_t *description)
{
    steno_string text = {0};
    for (void *at = json_object_iter(description); at; at = json_object_iter_next(description, at)) {
        steno_string_format(&text, "%-*s ", VALUE_COLUMN - 1, json_object_iter_key(at));
        append_value(&text, json_object_iter_value(at));
        steno_string_format(&text, "\n");
    }
    json_decref(description);
    return terminal_print(&text);
}

int command_models_info(cli_settings *settings)
{
    steno_error error;
    char *path;
    /* A question about a model should not cost gigabytes. */
    if (setup_model_path(&path, settings->operands.items[0], true, &error) != STENO_OK)
        return terminal_fail(&error);
    json_t *description;
    const steno_status status = steno_tool_describe(&description, path, &error);
    free(path);
    if (status != STENO_OK)
        return terminal_fail(&error);
    return settings->json ? terminal_print_json(description) : print_description(description);
}

/* ---- convert --------------------------------------------------------------------------------------- */

static steno_status check_conversion(const cli_settings *settings, steno_error *error)
{
    const char *to = settings->destination.file;
    if (!to)
        return STENO_FAIL(error, STENO_ERROR_ARGUMENT, "name the file to write with --output");
    if (strcmp(settings->type, "f16") != 0 && strcmp(settings->type, "q8_0") != 0)
        return STENO_FAIL(error, STENO_ERROR_ARGUMENT, "--type takes f16 or q8_0, not '%s'", settings->type);
    const steno_path_info target = steno_path_inspect(to);
    if (target.kind == STENO_PATH_FOLDER || target.kind == STENO_PATH_OTHER || strcmp(to, "-") == 0)
        return STENO_FAIL(error, STENO_ERROR_ARGUMENT, "--output takes a regular file, not '%s'", to);
    const steno_path_info source = steno_path_inspect(settings->operands.items[0]);
    if (target.kind == STENO_PATH_FILE && strcmp(file_key_of(source).text, file_key_of(target).text) == 0)
        return STENO_FAIL(error, STENO_ERROR_ARGUMENT, "writing '%s' would overwrite the model itself", to);
    return STENO_OK;
}

int command_models_convert(cli_settings *settings)
{
    steno_error error;
    if (check_conversion(settings, &error) != STENO_OK)
        return terminal_refuse(&error);
    const char *to = settings->destination.file;
    char *path;
    if (setup_model_path(&path, settings->operands.items[0], settings->offline, &error) != STENO_OK)
        return terminal_fail(&error);
    terminal_status("converting the model");
    const steno_model_options options = setup_model_options(settings, NULL);
    const steno_status status = steno_tool_convert(path, to, settings->type, &options, &error);
    terminal_status_clear();
    free(path);
    if (status != STENO_OK)
        return terminal_fail(&error);
    terminal_say(TERMINAL_NOTE, "wrote '%s' (%s)", to, quantity_size(steno_path_inspect(to).size).text);
    return EXIT_SUCCESS;
}
