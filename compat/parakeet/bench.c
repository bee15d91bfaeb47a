/* `parakeet-cli bench`: the time that each recording of a list takes, one after another. */
#include "cli.h"

#include "base/cpu.h"
#include "base/error.h"
#include "base/thread.h"
#include "cli/terminal.h"
#include "output/printable.h"
#include "text_file.h"

#include <stdlib.h>
#include <string.h>

/* A line is a path, and perhaps a tab and its true text. */
static steno_status read_manifest(text_list *paths, const char *manifest, steno_arena *arena,
                                  steno_error *error)
{
    char *text;
    STENO_TRY(text_file_read(&text, manifest, arena, error));
    for (char *line; (line = text_file_next_line(&text)) != NULL;) {
        line += strspn(line, " \t");
        line[strcspn(line, "\t")] = '\0';
        text_file_trim_end(line);
        if (*line && *line != '#' && !STENO_ARRAY_PUSH(paths, line))
            return STENO_FAIL_MEMORY(error);
    }
    return paths->count > 0 ? STENO_OK
                            : STENO_FAIL(error, STENO_ERROR_FORMAT, "'%s' lists no recording", manifest);
}

static steno_status time_file(steno_string *out, const char *path, steno_model *model,
                              const parakeet_settings *settings, steno_error *error)
{
    media_reader *reader;
    STENO_TRY(parakeet_open_input(&reader, path, error));
    parakeet_reading reading = {0};
    const double started = steno_clock();
    const steno_status status = parakeet_read(&reading, reader, path, model, settings, error);
    const double seconds = steno_clock() - started;
    const steno_string *text = &reading.document.text;
    steno_string_format(out, "{\"path\":");
    output_append_json_string(out, path);
    steno_string_format(out, ",\"audio_sec\":%.6f,\"proc_ms\":%.3f,\"text\":", reading.duration,
                        seconds * 1000);
    output_append_json_string(out, text->count > 0 ? text->items : "");
    steno_string_format(out, "}");
    out->failed = out->failed || text->failed;
    parakeet_document_free(&reading.document);
    media_close(reader);
    return status;
}

static steno_status time_files(steno_string *out, const text_list *paths, steno_model *model,
                               const parakeet_settings *settings, steno_error *error)
{
    const size_t before_warm_up = out->count;
    STENO_TRY(time_file(out, paths->items[0], model, settings, error));
    out->count = before_warm_up;
    for (size_t i = 0; i < paths->count; i++) {
        steno_string_format(out, "%s", i > 0 ? "," : "");
        STENO_TRY(time_file(out, paths->items[i], model, settings, error));
    }
    return STENO_OK;
}

static steno_status measure(steno_string *out, parakeet_settings *settings, steno_error *error)
{
    cli_settings *steno = &settings->steno;
    if (!steno->model_name || !settings->manifest)
        return STENO_FAIL(error, STENO_ERROR_ARGUMENT, "bench needs --model and --manifest; see --help");
    STENO_TRY(read_manifest(&steno->operands, settings->manifest, &steno->arena, error));
    steno_model *model;
    const double started = steno_clock();
    steno_status status = parakeet_open_model(&model, settings, error);
    steno_string_format(out, "{\"model\":");
    output_append_json_string(out, steno->model_name);
    steno_string_format(out, ",\"threads\":%d,\"load_ms\":%.3f,\"files\":[",
                        steno->runtime.threads > 0 ? steno->runtime.threads : steno_cpu_usable_cores(),
                        (steno_clock() - started) * 1000);
    if (status == STENO_OK)
        status = time_files(out, &steno->operands, model, settings, error);
    steno_string_format(out, "]}\n");
    steno_model_close(model);
    return status;
}

int parakeet_bench(parakeet_settings *settings)
{
    steno_error error;
    steno_string out = {0};
    steno_status status = measure(&out, settings, &error);
    if (status == STENO_OK)
        status =
            settings->report ? text_file_write(settings->report, &out, &error) : terminal_write(&out, &error);
    steno_string_free(&out);
    return status == STENO_OK ? EXIT_SUCCESS : terminal_refuse(&error);
}
