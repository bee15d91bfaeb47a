#include "common.h"

#include "base/error.h"
#include "cli/platform.h"
#include "cli/terminal.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

/* Of the whisper.cpp whose flags and formats these are. */
#define PEER_VERSION "1.9.3"
#define DEVICE_VARIABLE "WHISPER_ARG_DEVICE"
#define FLAG_SETTINGS whisper_settings

enum { NOT_GIVEN = INT_MIN };

/* clang-format off */
static const compat_flag common_flags[] = {
    FLAG("-h --help", SET, cli.help, "print this help"),
    FLAG("--version", SET, cli.version, "print the version"),
    FLAG("-m --model", NAME, cli.model_name,
         "any file or folder that steno reads, or a name in its cache (models/ggml-base.en.bin)"),
    FLAG("-t --threads", INTEGER, cli.runtime.threads, "CPU threads (the usable cores)", .most = 1024),
    FLAG("-ng --no-gpu", SET, no_gpu, "stay on the CPU"),
    FLAG("-dev --device", INTEGER, gpu,
         "a GPU's number in 'steno --list-devices'; 0 takes the best, or the CPU (0, or " DEVICE_VARIABLE ")",
         .most = 999),

    FLAG("-ot --offset-t", INTEGER, params.offset_t, "start after this many milliseconds", .most = INT_MAX),
    FLAG("-d --duration", INTEGER, params.duration, "stop after this many milliseconds (0: at the end)",
         .most = INT_MAX),
    FLAG("-on --offset-n", INTEGER, params.offset_n, "add this to the numbers of SRT's cues"),
    FLAG("-l --language", TEXT, cli.stream.language, "a code, an English name or auto (en for Whisper, else auto)"),
    FLAG("-dl --detect-language", SET, params.detect_language, "only tell the language"),
    FLAG("-tr --translate", SET, cli.stream.translate, "write English, whatever is spoken"),
    FLAG("--prompt", TEXT, cli.stream.prompt, "text whose spelling and style to follow"),
    FLAG("--carry-initial-prompt", SET, cli.stream.carry_prompt, "give the prompt to every window"),
    FLAG("-mc --max-context", INTEGER, params.max_context,
         "tokens of earlier text for each window; 0 is faster, as windows then go side by side (-1: most)"),
    FLAG("-ml --max-len", INTEGER, cli.stream.max_segment_length, "characters in a segment (0: any number)",
         .most = INT_MAX),
    FLAG("-sow --split-on-word", SET, params.split_on_word, "keep that limit without splitting words"),
    FLAG("-bs --beam-size", INTEGER, beam_size, "1 or less is greedy (5 for whisper-cli with Whisper, else 1)",
         .least = -1, .most = STENO_MAX_BEAM_SIZE),
    FLAG("-bo --best-of", INTEGER, cli.stream.best_of,
         "texts to draw above temperature 0 (whisper-cli 5, whisper-server 2)",
         .least = -1, .most = STENO_MAX_BEAM_SIZE),
    FLAG("-nf --no-fallback", CLEAR, cli.stream.fallback, "never decode a window again"),
    FLAG("-lpt --logprob-thold", NUMBER, cli.stream.logprob_threshold,
         "decode again below this mean log probability (-1)"),
    FLAG("-nth --no-speech-thold", NUMBER, cli.stream.no_speech_threshold,
         "or take the window for silence, above this no-speech probability (0.6)"),
    FLAG("-ac --audio-ctx", INTEGER, params.audio_ctx,
         "encoder positions of 20 ms, for windows that fit in them (0: 1500)", .most = 1500),
    FLAG("-sns --suppress-nst", SET, cli.stream.suppress_non_speech, "write no brackets, quotes or musical signs"),
    FLAG("-nt --no-timestamps", SET, params.no_timestamps, "hide the times"),
    FLAG("-dtw --dtw", NAME, dtw, "a preset's name, such as base.en: give each token a t_dtw"),
    FLAG("-di --diarize", SET, params.diarize, "label each segment of a stereo file with its louder channel"),

    FLAG("--vad", SET, cli.stream.vad, "skip what is not speech"),
    FLAG("-vm --vad-model", NAME, cli.stream.vad_model, "a Silero ggml or ONNX file (the built-in one)"),
    FLAG("-vt --vad-threshold", NUMBER, cli.stream.vad_threshold, "lower takes more for speech (0.5)", .most = 1),
    FLAG("-vspd --vad-min-speech-duration-ms", INTEGER, cli.stream.vad_min_speech_ms,
         "take shorter speech for noise (only a click)", .most = 60000),
    FLAG("-vsd --vad-min-silence-duration-ms", INTEGER, cli.stream.vad_min_silence_ms,
         "a shorter pause does not end speech; none under 3 s is ever skipped", .most = 60000),
    FLAG("-vmsd --vad-max-speech-duration-s", NUMBER, params.vad_max_speech_duration_s,
         "the longest window, kept within 1 to 30 seconds (30)"),
    FLAG("-vp --vad-speech-pad-ms", INTEGER, cli.stream.vad_pad_ms, "audio kept before and after speech (300)",
         .most = 60000),

    FLAG_ACCEPT("-p --processors", INTEGER),
    FLAG_ACCEPT("-et --entropy-thold", NUMBER),
    FLAG_ACCEPT("-wt --word-thold", NUMBER),
    FLAG_ACCEPT("-vo --vad-samples-overlap", NUMBER),
    FLAG_ACCEPT("-fa --flash-attn", SET),
    FLAG_ACCEPT("-nfa --no-flash-attn", SET),
    FLAG_ACCEPT("-debug --debug-mode", SET),
    FLAG_REFUSE("-tdrz --tinydiarize", SET, "tinydiarize's speaker turns"),
    FLAG_REFUSE("-oved --ov-e-device", NAME, "OpenVINO", .unless = "CPU"),
    {0},
};
/* clang-format on */

void whisper_settings_init(whisper_settings *settings)
{
    *settings = (whisper_settings){.beam_size = NOT_GIVEN, .dtw = ""};
    settings_init(&settings->cli);
    whisper_params_init(&settings->params, &settings->cli.stream);
    settings->cli.model_name = "models/ggml-base.en.bin";
    settings->cli.offline =
        true; /* whisper.cpp never downloads, and a mistyped path looks like a repository */
}

/* steno finds the heads that a preset names by the model's shape. */
static bool is_preset(const char *name)
{
    static const char *const presets[] = {"",         "tiny",     "tiny.en",       "base",      "base.en",
                                          "small",    "small.en", "medium",        "medium.en", "large.v1",
                                          "large.v2", "large.v3", "large.v3.turbo"};
    for (size_t i = 0; i < STENO_COUNT(presets); i++)
        if (strcmp(name, presets[i]) == 0)
            return true;
    return false;
}

static void settle(whisper_settings *settings)
{
    steno_stream_options *stream = &settings->cli.stream;
    if (settings->beam_size != NOT_GIVEN)
        stream->beam_size = STENO_MAX(settings->beam_size, 1);
    stream->best_of = STENO_MAX(stream->best_of, 1);
    settings->params.dtw = *settings->dtw != '\0';
    if (stream->vad_model && !*stream->vad_model)
        stream->vad_model = NULL;
    snprintf(settings->device, sizeof settings->device, "vulkan:%d", settings->gpu);
    settings->cli.runtime.device = settings->no_gpu ? "cpu" : settings->gpu > 0 ? settings->device : "auto";
}

static steno_status parse(whisper_settings *settings, const whisper_program *program,
                          const compat_flag *const *tables, int count, char *const *arguments,
                          steno_error *error)
{
    const char *gpu = getenv(DEVICE_VARIABLE);
    if (gpu && *gpu)
        STENO_TRY(flags_apply(flags_find(tables, "--device"), settings, DEVICE_VARIABLE, gpu, error));
    return flags_parse(tables, settings, program->takes_operands ? &settings->cli.operands : NULL, count,
                       arguments, error);
}

/* To standard error, as whisper.cpp's goes. */
static int print_help(const whisper_program *program, const compat_flag *const *tables)
{
    steno_string help = {0};
    steno_string_format(&help, "usage: %s\nsteno, with whisper.cpp's options.\n\n", program->usage);
    flags_append_help(&help, tables);
    const bool was_printed = !help.failed && fputs(help.items, stderr) >= 0;
    steno_string_free(&help);
    return was_printed ? EXIT_SUCCESS : EXIT_FAILURE;
}

static int print_version(void)
{
    steno_string line = {0};
    steno_string_format(&line, "whisper.cpp version: " PEER_VERSION "+steno.%s\n", steno_version());
    return terminal_print(&line);
}

bool whisper_settings_read(whisper_settings *settings, const whisper_program *program, int count,
                           char *const *arguments, int *exit_status)
{
    const compat_flag *const tables[] = {common_flags, program->flags, NULL};
    steno_error error;
    if (parse(settings, program, tables, count, arguments, &error) != STENO_OK) {
        terminal_fail(&error);
        *exit_status = EXIT_USAGE;
    } else if (settings->cli.help) {
        *exit_status = print_help(program, tables);
    } else if (settings->cli.version) {
        *exit_status = print_version();
    } else if (!is_preset(settings->dtw)) {
        terminal_say(TERMINAL_ERROR, "--dtw has no preset '%s'; give one such as base.en or large.v3",
                     settings->dtw);
        *exit_status = EXIT_NO_MODEL;
    } else {
        settle(settings);
        return true;
    }
    return false;
}
