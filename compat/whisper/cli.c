/* whisper-cli: whisper.cpp's command line, on steno. */
#include "base/error.h"
#include "base/file.h"
#include "cli/platform.h"
#include "cli/setup.h"
#include "cli/terminal.h"
#include "description.h"
#include "transcription.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#define FLAG_SETTINGS whisper_cli_settings
#define BYTE_ORDER_MARK "\xEF\xBB\xBF"

enum { USUAL_DRAWS = 5, KARAOKE_LINE = 60 };

/* clang-format off */
static const compat_flag flags[] = {
    FLAG("-f --file", NAMES, common.cli.operands, "an audio or video file, or - for standard input; may be repeated"),
    FLAG("-tp --temperature", NUMBER, common.cli.stream.temperature, "of a window's first try (0)", .most = 1),
    FLAG("-tpi --temperature-inc", NUMBER, common.cli.stream.temperature_step, "added for each further try (0.2)",
         .most = 1),

    FLAG("-otxt --output-txt", SET, formats[WHISPER_CPP_TXT], "write NAME.txt"),
    FLAG("-ovtt --output-vtt", SET, formats[WHISPER_CPP_VTT], "write NAME.vtt"),
    FLAG("-osrt --output-srt", SET, formats[WHISPER_CPP_SRT], "write NAME.srt"),
    FLAG("-olrc --output-lrc", SET, formats[WHISPER_CPP_LRC], "write NAME.lrc"),
    FLAG("-ocsv --output-csv", SET, formats[WHISPER_CPP_CSV], "write NAME.csv"),
    FLAG("-oj --output-json", SET, formats[WHISPER_CPP_JSON], "write NAME.json"),
    FLAG("-ojf --output-json-full", SET, layout.tokens, "write NAME.json, with each token and its times"),
    FLAG("-ls --log-score", SET, formats[WHISPER_CPP_SCORE], "write NAME.score.txt: each token's probability"),
    FLAG("-owts --output-words", SET, formats[WHISPER_CPP_WTS], "write NAME.wts, a script that makes a karaoke video"),
    FLAG("-fp --font-path", NAME, layout.font, "a font of fixed width for that (Courier New, as macOS has it)"),
    FLAG("-of --output-file", NAMES, output_names,
         "NAME, or - for standard output; once for each input (the input's path)"),

    FLAG("-np --no-prints", SET, common.cli.quiet, "say nothing but results, warnings and errors"),
    FLAG("-pp --print-progress", SET, shows_progress, "say how far the work has come"),
    FLAG("-ps --print-special", SET, layout.special_tokens, "show timestamp tokens in the text"),
    FLAG("-pc --print-colors", SET, layout.colours, "colour each token by its probability"),
    FLAG("--print-confidence", SET, layout.confidence, "make doubtful tokens stand out"),

    FLAG_REFUSE("--grammar", NAME, "grammars", .unless = ""),
    FLAG_REFUSE("--grammar-rule", NAME, "grammars", .unless = ""),
    FLAG_REFUSE("--grammar-penalty", NUMBER, "grammars", .unless = "100"),
    FLAG_REFUSE("--suppress-regex", NAME, "banning tokens by a regular expression", .unless = ""),
    {0},
};
/* clang-format on */

static const whisper_program program = {"whisper-cli [OPTION]... FILE...", flags, true};

/* ---- Before the model ------------------------------------------------------------------------------ */

typedef STENO_ARRAY(char *) argument_list;

static steno_status read_argument_file(argument_list *arguments, const char *path, steno_arena *arena,
                                       steno_error *error)
{
    steno_mapping file;
    STENO_TRY(steno_mapping_open(&file, path, error));
    char *line = steno_arena_copy(arena, file.size > 0 ? (const char *)file.bytes : "", file.size);
    steno_mapping_close(&file);
    if (!line)
        return STENO_FAIL_MEMORY(error);
    if (strncmp(line, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)) == 0)
        line += strlen(BYTE_ORDER_MARK);
    for (char *next; *line; line = next) {
        char *end = line + strcspn(line, "\r\n");
        next = end + (strncmp(end, "\r\n", 2) == 0 ? 2 : *end != '\0');
        *end = '\0';
        if (!STENO_ARRAY_PUSH(arguments, line))
            return STENO_FAIL_MEMORY(error);
    }
    return STENO_OK;
}

/* Says which inputs are missing, and gives how many are not. A blank line of an argument file names none. */
static size_t check_inputs(const text_list *inputs, int *exit_status)
{
    size_t found = 0;
    for (size_t i = 0; i < inputs->count; i++) {
        const char *path = inputs->items[i];
        if (strcmp(path, "-") == 0 || steno_path_inspect(path).kind != STENO_PATH_MISSING) {
            found++;
            continue;
        }
        if (*path) {
            terminal_say(TERMINAL_ERROR, "there is no input file '%s'", path);
            *exit_status = EXIT_FAILURE;
        }
        inputs->items[i] = NULL;
    }
    return found;
}

static steno_status settle_formats(whisper_cli_settings *settings, steno_error *error)
{
    whisper_cpp_layout *layout = &settings->layout;
    const whisper_params *params = &settings->common.params;
    steno_stream_options *stream = &settings->common.cli.stream;
    layout->speakers = params->diarize;
    layout->cue_offset = params->offset_n;
    layout->no_timestamps = params->no_timestamps;
    layout->dtw_times = params->dtw;
    settings->formats[WHISPER_CPP_JSON] = settings->formats[WHISPER_CPP_JSON] || layout->tokens;
    stream->word_times = layout->tokens;
    if (!settings->formats[WHISPER_CPP_WTS])
        return STENO_OK;
    stream->max_segment_length = stream->max_segment_length > 0 ? stream->max_segment_length : KARAOKE_LINE;
    if (steno_path_inspect(layout->font).kind == STENO_PATH_FILE)
        return STENO_OK;
    return STENO_FAIL(error, STENO_ERROR_IO, "there is no font '%s'; name one of fixed width with -fp",
                      layout->font);
}

/* ---- With the model -------------------------------------------------------------------------------- */

static steno_status load(steno_model **model, whisper_cli_settings *settings, steno_error *error)
{
    cli_settings cli = settings->common.cli;
    cli.stream.beam_size = STENO_MAX(cli.stream.beam_size, cli.stream.best_of); /* to make room for */
    char *path;
    STENO_TRY(setup_model_path(&path, cli.model_name, cli.offline, error));
    steno_runtime *runtime = NULL;
    steno_status status = description_read(&settings->layout.model, path, error);
    if (status == STENO_OK)
        status = setup_runtime(&runtime, &cli, error);
    if (status == STENO_OK)
        status = setup_model(model, path, &cli, runtime, error);
    steno_runtime_close(runtime);
    free(path);
    return status;
}

/* Gives the options their last form, and tells JSON of them. */
static steno_status fit_to_model(whisper_cli_settings *settings, const steno_model_info *info,
                                 steno_error *error)
{
    cli_settings *cli = &settings->common.cli;
    const char *remark = whisper_params_apply(&settings->common.params, info, &cli->stream);
    if (remark)
        terminal_say(TERMINAL_WARNING, "%s", remark);
    if (settings->common.params.detect_language) { /* the words are of no interest */
        cli->stream.beam_size = 1;
        cli->stream.fallback = false;
    }
    const char *asked = cli->stream.language ? cli->stream.language : "auto";
    char *language = steno_arena_copy(&cli->arena, asked, strlen(asked)), system[256];
    snprintf(system, sizeof system, "steno %s | %s : %s", steno_version(), info->device, info->device_name);
    whisper_cpp_layout *layout = &settings->layout;
    layout->model.system = steno_arena_copy(&cli->arena, system, strlen(system));
    if (!language || !layout->model.system)
        return STENO_FAIL_MEMORY(error);
    for (char *at = language; *at; at++)
        *at = (char)tolower((unsigned char)*at);
    layout->model.path = cli->model_name;
    layout->asked_language = layout->language = language;
    layout->translate = cli->stream.translate;
    return STENO_OK;
}

static int transcribe_all(whisper_cli_settings *settings, steno_model *model, int exit_status)
{
    const cli_settings *cli = &settings->common.cli;
    steno_error error;
    if (fit_to_model(settings, steno_model_get_info(model), &error) != STENO_OK ||
        setup_check_stream(model, cli, &error) != STENO_OK)
        return terminal_refuse(&error) == EXIT_USAGE ? EXIT_USAGE : EXIT_NOT_DECODED;
    for (size_t i = 0; i < cli->operands.count && !platform_interrupted(); i++) {
        const char *input = cli->operands.items[i];
        const char *name = i < settings->output_names.count ? settings->output_names.items[i] : "";
        const int outcome =
            input ? transcription_run(settings, model, input, *name ? name : input) : EXIT_SUCCESS;
        exit_status = STENO_MAX(exit_status, outcome);
    }
    return platform_interrupted() ? EXIT_INTERRUPTED : exit_status;
}

static int run(whisper_cli_settings *settings, int count, char *const *arguments)
{
    int exit_status = EXIT_SUCCESS;
    if (!whisper_settings_read(&settings->common, &program, count, arguments, &exit_status))
        return exit_status;
    terminal_set_verbosity(settings->common.cli.quiet ? TERMINAL_WARNING : TERMINAL_DETAIL);
    steno_error error;
    cli_settings *cli = &settings->common.cli;
    if (platform_expand_wildcards(&cli->operands, &cli->arena, &error) != STENO_OK)
        return terminal_fail(&error);
    if (check_inputs(&cli->operands, &exit_status) == 0) {
        terminal_say(TERMINAL_ERROR, "name an input file; see --help");
        return EXIT_USAGE;
    }
    if (settle_formats(settings, &error) != STENO_OK)
        return terminal_fail(&error);
    steno_model *model;
    if (load(&model, settings, &error) != STENO_OK)
        return terminal_fail(&error) == EXIT_INTERRUPTED ? EXIT_INTERRUPTED : EXIT_NO_MODEL;
    exit_status = transcribe_all(settings, model, exit_status);
    steno_model_close(model);
    return exit_status;
}

/* A sole argument @FILE stands for that file's lines. */
static int expand_and_run(whisper_cli_settings *settings, int count, char *const *arguments)
{
    if (count != 1 || arguments[0][0] != '@')
        return run(settings, count, arguments);
    argument_list lines = {0};
    steno_error error;
    const int exit_status =
        read_argument_file(&lines, arguments[0] + 1, &settings->common.cli.arena, &error) == STENO_OK
            ? run(settings, (int)lines.count, lines.items)
            : terminal_fail(&error);
    free((void *)lines.items);
    return exit_status;
}

int main(int count, char **arguments)
{
    setup_start(count, arguments);
    terminal_start();
    whisper_cli_settings settings = {.layout.font =
                                         "/System/Library/Fonts/Supplemental/Courier New Bold.ttf"};
    whisper_settings_init(&settings.common);
    settings.common.cli.stream.best_of = USUAL_DRAWS;
    const int exit_status = expand_and_run(&settings, count - 1, arguments + 1);
    free((void *)settings.output_names.items);
    settings_free(&settings.common.cli);
    return exit_status;
}
