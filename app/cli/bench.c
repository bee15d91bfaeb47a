/* `steno bench`. */
#include "cli/commands.h"

#include "cli/platform.h"
#include "cli/setup.h"
#include "cli/terminal.h"
#include "engine/tools.h"

#include <stdlib.h>

static void append_line(steno_string *table, const char *stage, const json_t *time, const json_t *floor)
{
    if (!json_is_number(time))
        return;
    steno_string_format(table, "  %-30s %10.2f ms", stage, json_number_value(time));
    if (json_number_value(floor) > 0)
        steno_string_format(table, "   floor %8.2f ms, %3.0f %% reached", json_number_value(floor),
                            100 * json_number_value(floor) / json_number_value(time));
    steno_string_format(table, "\n");
}

static const json_t *floor_of(const json_t *report, const char *key)
{
    return json_object_get(json_object_get(report, "floors"), key);
}

static void append_time(steno_string *table, const char *stage, const json_t *report, const char *key)
{
    append_line(table, stage, json_object_get(report, key), floor_of(report, key));
}

/* `key` is absent, or holds times by a number, which goes between the two parts of the stage's name. */
static void append_times(steno_string *table, const char *before, const char *after, const json_t *report,
                         const char *key)
{
    json_t *times = json_object_get(report, key);
    for (void *at = json_object_iter(times); at; at = json_object_iter_next(times, at)) {
        const char *number = json_object_iter_key(at);
        char stage[48];
        snprintf(stage, sizeof stage, "%s%s%s", before, number, after);
        append_line(table, stage, json_object_iter_value(at), json_object_get(floor_of(report, key), number));
    }
}

static void append_steps(steno_string *table, const json_t *report)
{
    append_times(table, "decoder step, beam size ", "", report, "step_ms");
    append_times(table, "live chunk of ", " ms", report, "chunk_ms");
}

static const char *text_of(const json_t *report, const char *key)
{
    const char *text = json_string_value(json_object_get(report, key));
    return text ? text : "";
}

static int print_table(json_t *report)
{
    steno_string table = {0};
    output_append_printable(&table, text_of(report, "model"));
    steno_string_format(&table, ", %s, on %s (%s), threads: %d\n\n", text_of(report, "precision"),
                        text_of(report, "device"), text_of(report, "device_name"),
                        (int)json_integer_value(json_object_get(report, "threads")));
    append_time(&table, "load", report, "load_ms");
    append_time(&table, "features of a 30 s window", report, "features_ms");
    append_time(&table, "encoder, one window", report, "encode_ms");
    append_steps(&table, report);
    const json_t *batch = json_object_get(report, "batch");
    if (batch) {
        steno_string_format(&table, "\nIn a batch of %d windows\n",
                            (int)json_integer_value(json_object_get(batch, "windows")));
        append_time(&table, "encoder, for each window", batch, "encode_ms");
        append_steps(&table, batch);
    }
    json_decref(report);
    return terminal_print(&table);
}

static int bench(const cli_settings *settings, steno_runtime *runtime)
{
    steno_error error;
    char *path = NULL;
    if (!settings->shape &&
        setup_model_path(&path, settings_model_name(settings), settings->offline, &error) != STENO_OK)
        return terminal_fail(&error);
    platform_exit_on_interrupt();
    const steno_model_options options = setup_model_options(settings, runtime);
    const steno_bench_request request = {
        .path = path,
        .shape = settings->shape,
        .options = &options,
        .batch = settings->batch,
    };
    json_t *report;
    const steno_status status = steno_tool_bench(&report, &request, &error);
    free(path);
    if (status != STENO_OK)
        return terminal_refuse(&error);
    return settings->json ? terminal_print_json(report) : print_table(report);
}

int command_bench(cli_settings *settings)
{
    if (settings->shape && settings->model_name) {
        terminal_say(TERMINAL_ERROR, "give only one of --model and --shape");
        return EXIT_USAGE;
    }
    steno_error error;
    steno_runtime *runtime;
    if (setup_runtime(&runtime, settings, &error) != STENO_OK)
        return terminal_refuse(&error);
    const int exit_status = bench(settings, runtime);
    steno_runtime_close(runtime);
    return exit_status;
}
