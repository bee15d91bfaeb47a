/* Every option, and the help that lists them. */
#include "cli/options.h"

#include <string.h>

#define FIELD(member) offsetof(cli_settings, member)

/* clang-format off */
const cli_option options_table[] = {
    {OPTIONS_MODEL, 'm', "model", "MODEL", OPTION_NAME, FIELD(model_name), 0,
     "a file, a Hugging Face folder, owner/repo[/file], or a name from 'steno models list' "
     "(" CLI_DEFAULT_MODEL ")"},
    {OPTIONS_SERVED_MODELS, 'm', "model", "[NAME=]MODEL", OPTION_NAMES, FIELD(served_models), 0,
     "a model as for 'steno transcribe', and the name that clients give; may be repeated, and the first is the "
     "default (" CLI_DEFAULT_MODEL ")"},
    {OPTIONS_SERVED_MODELS, 0, "idle-unload", "TIME", OPTION_DURATION, FIELD(server.idle_unload), 0,
     "unload a model that has not been used for this long (never)"},
    {OPTIONS_OFFLINE, 0, "offline", NULL, OPTION_SET, FIELD(offline), 0,
     "never download a model"},

    {OPTIONS_SERVER, 0, "host", "HOST", OPTION_NAME, FIELD(server.host), 0,
     "the address to listen on; 0.0.0.0 or :: for all (127.0.0.1)"},
    {OPTIONS_SERVER, 0, "port", "PORT", OPTION_AMOUNT, FIELD(server.port), 65535,
     "0 takes a free one (8080)"},
    {OPTIONS_SERVER, 0, "api-key", "KEY", OPTION_NAME, FIELD(server.api_key), 0,
     "the bearer token that clients must send ($STENO_API_KEY, else none)"},
    {OPTIONS_SERVER, 0, "allow-origin", "ORIGIN", OPTION_NAMES, FIELD(allowed_origins), 0,
     "let web pages from there call the server, or with * from anywhere; may be repeated"},
    {OPTIONS_SERVER, 0, "allow-host", "NAME", OPTION_NAMES, FIELD(allowed_hosts), 0,
     "a name of this server, beside localhost and its addresses; may be repeated"},
    {OPTIONS_SERVER, 0, "wyoming-port", "PORT", OPTION_AMOUNT, FIELD(server.wyoming_port), 65535,
     "answer Home Assistant too, usually on 10300 (off)"},
    {OPTIONS_SERVER, 0, "wyoming-host", "HOST", OPTION_NAME, FIELD(server.wyoming_host), 0,
     "its address; that protocol has no key (127.0.0.1)"},
    {OPTIONS_SERVER, 0, "no-page", NULL, OPTION_CLEAR, FIELD(server.has_page), 0,
     "serve no web page"},
    {OPTIONS_SERVER, 0, "access-log", NULL, OPTION_SET, FIELD(access_log), 0,
     "write a line for each request"},
    {OPTIONS_SERVER, 0, "drain-delay", "TIME", OPTION_TIME, FIELD(server.drain_delay), 0,
     "after SIGTERM, fail /ready but go on serving for this long, for a load balancer to notice (0)"},
    {OPTIONS_SERVER, 0, "drain-timeout", "TIME", OPTION_TIME, FIELD(server.drain_seconds), 0,
     "then wait this long for unfinished work (60)"},

    {OPTIONS_LIMITS, 0, "max-upload-size", "SIZE", OPTION_SIZE, FIELD(server.limits.upload_bytes), 0,
     "of a request's body (512M)"},
    {OPTIONS_LIMITS, 0, "max-duration", "TIME", OPTION_DURATION, FIELD(server.limits.audio_seconds), 0,
     "of an upload's audio (6:00:00)"},
    {OPTIONS_LIMITS, 0, "max-message-size", "SIZE", OPTION_SIZE, FIELD(server.limits.message_bytes), 0,
     "of a WebSocket message or a Wyoming event (16M)"},
    {OPTIONS_LIMITS, 0, "max-uploads", "N", OPTION_INTEGER, FIELD(server.limits.requests), 4096,
     "at once (32)"},
    {OPTIONS_LIMITS, 0, "max-streams", "N", OPTION_INTEGER, FIELD(server.limits.streams), 4096,
     "WebSockets and Wyoming connections at once (64)"},
    {OPTIONS_LIMITS, 0, "max-connections", "N", OPTION_INTEGER, FIELD(server.limits.connections), 16384,
     "to the HTTP port at once, idle ones too (512)"},
    {OPTIONS_LIMITS, 0, "idle-timeout", "TIME", OPTION_DURATION, FIELD(server.limits.idle_seconds), 0,
     "close a connection whose peer has been silent for this long (60)"},

    {OPTIONS_INPUT, 0, "offset", "TIME", OPTION_TIME, FIELD(media.offset), 0,
     "start here, in seconds or as h:mm:ss; times stay on the input's clock"},
    {OPTIONS_INPUT, 0, "duration", "TIME", OPTION_DURATION, FIELD(media.duration), 0,
     "stop after this much audio"},
    {OPTIONS_INPUT, 0, "track", "N", OPTION_INTEGER, FIELD(media.track), 9999,
     "the audio track, from 1 (the one that a player takes)"},
    {OPTIONS_INPUT, 0, "split-channels", NULL, OPTION_SET, FIELD(media.split_channels), 0,
     "take each channel for one speaker"},

    {OPTIONS_OUTPUT, 'f', "format", "FORMAT", OPTION_FORMATS, FIELD(destination.formats), 0,
     "text, json, srt, vtt, tsv or lrc; a list such as srt,json when writing to a folder "
     "(by the ending of --output, else text)"},
    {OPTIONS_OUTPUT, 'o', "output", "FILE", OPTION_NAME, FIELD(destination.file), 0,
     "write one input's result to this file (standard output)"},
    {OPTIONS_OUTPUT, 0, "output-dir", "FOLDER", OPTION_NAME, FIELD(destination.folder), 0,
     "write each result into this folder, mirroring subfolders"},
    {OPTIONS_OUTPUT, 0, "beside-input", NULL, OPTION_SET, FIELD(destination.beside_input), 0,
     "write each result next to its input"},
    {OPTIONS_OUTPUT, 0, "skip-existing", NULL, OPTION_SET, FIELD(destination.skip_existing), 0,
     "keep results that are there already: resumes a job"},
    {OPTIONS_OUTPUT, 0, "word-times", NULL, OPTION_SET, FIELD(stream.word_times), 0,
     "time each word (on for subtitles)"},
    {OPTIONS_OUTPUT, 0, "no-word-times", NULL, OPTION_SET, FIELD(no_word_times), 0,
     "time only segments, even for subtitles"},

    {OPTIONS_LIVE, 0, "mic", NULL, OPTION_SET, FIELD(microphone), 0,
     "listen to the default microphone; '-' reads raw mono audio from standard input instead"},
    {OPTIONS_LIVE, 0, "sample-rate", "HZ", OPTION_INTEGER, FIELD(stream.sample_rate), 768000,
     "of standard input (16000)"},
    {OPTIONS_LIVE, 0, "pcm-format", "FORMAT", OPTION_NAME, FIELD(pcm_format), 0,
     "of standard input: s16le, s24le, s32le, f32le or u8 (s16le)"},
    {OPTIONS_ENDPOINTS, 0, "endpoint-ms", "MS", OPTION_AMOUNT, FIELD(stream.endpoint_ms), 60000,
     "the silence that ends an utterance; 0 for no endpoints (800)"},
    {OPTIONS_LIVE, 'f', "format", "FORMAT", OPTION_FORMATS, FIELD(destination.formats), 0,
     "text, or json for one event on each line (text)"},
    {OPTIONS_LIVE, 0, "word-times", NULL, OPTION_SET, FIELD(stream.word_times), 0,
     "time each word"},

    {OPTIONS_SUBTITLES, 0, "max-line-width", "N", OPTION_INTEGER, FIELD(output.max_line_width), 10000,
     "columns in a line (42)"},
    {OPTIONS_SUBTITLES, 0, "max-line-count", "N", OPTION_INTEGER, FIELD(output.max_line_count), 100,
     "lines in a cue (2)"},
    {OPTIONS_SUBTITLES, 0, "max-cue-duration", "TIME", OPTION_DURATION, FIELD(output.max_cue_duration), 0,
     "how long a cue may last (7)"},

    {OPTIONS_DECODING, 'l', "language", "LANGUAGE", OPTION_TEXT, FIELD(stream.language), 0,
     "a code, locale or English name; a list such as en,de limits detection (auto)"},
    {OPTIONS_DECODING, 0, "language-per-window", NULL, OPTION_SET, FIELD(stream.language_per_window), 0,
     "keep detecting, for audio in several languages"},
    {OPTIONS_DECODING, 0, "translate", NULL, OPTION_SET, FIELD(stream.translate), 0,
     "write English, whatever is spoken"},
    {OPTIONS_DECODING, 0, "hotwords", "PHRASE", OPTION_TEXTS, FIELD(hotwords), 0,
     "a name or term to expect; may be repeated"},
    {OPTIONS_DECODING, 0, "hotwords-file", "FILE", OPTION_NAMES, FIELD(hotword_files), 0,
     "such phrases, one on each line"},
    {OPTIONS_DECODING, 0, "prompt", "TEXT", OPTION_TEXT, FIELD(stream.prompt), 0,
     "text whose spelling and style to follow"},
    {OPTIONS_BEAMS, 0, "beam-size", "N", OPTION_INTEGER, FIELD(stream.beam_size), STENO_MAX_BEAM_SIZE,
     "1 (greedy) to 32 (5 for Whisper, else 1)"},
    {OPTIONS_DECODING, 0, "alternatives", "N", OPTION_INTEGER, FIELD(stream.alternatives), STENO_MAX_BEAM_SIZE,
     "put the N best texts of each window in the JSON (Parakeet and Nemotron)"},
    {OPTIONS_DECODING, 0, "chunk-ms", "MS", OPTION_INTEGER, FIELD(stream.chunk_ms), 30000,
     "Nemotron's chunk, such as 80, 320, 560 or 1120 (the model's own); live with other models, the audio "
     "between two redraws (500)"},
    {OPTIONS_DECODING, 0, "no-fallback", NULL, OPTION_CLEAR, FIELD(stream.fallback), 0,
     "never decode a window again: temperature 0 only"},
    {OPTIONS_DECODING, 0, "sequential", NULL, OPTION_SET, FIELD(stream.sequential), 0,
     "Whisper's own long-audio loop, with the previous text as context"},
    {OPTIONS_DECODING, 0, "no-vad", NULL, OPTION_CLEAR, FIELD(stream.vad), 0,
     "skip no audio, speech or not"},
    {OPTIONS_DECODING, 0, "vad-threshold", "P", OPTION_PROBABILITY, FIELD(stream.vad_threshold), 0,
     "from 0 to 1; lower takes more for speech (0.5)"},
    {OPTIONS_DECODING, 0, "vad-model", "FILE", OPTION_NAME, FIELD(stream.vad_model), 0,
     "a Silero ONNX or ggml file (the built-in one)"},

    {OPTIONS_BENCH, 0, "shape", "NAME", OPTION_NAME, FIELD(shape), 0,
     "instead of a model, random weights in the shape of a published one, such as whisper-large-v2"},
    {OPTIONS_BENCH, 0, "batch", "N", OPTION_INTEGER, FIELD(batch), 256,
     "also time this many windows together"},

    {OPTIONS_CONVERT, 'o', "output", "FILE", OPTION_NAME, FIELD(destination.file), 0,
     "the GGUF file to write"},
    {OPTIONS_CONVERT, 0, "type", "TYPE", OPTION_NAME, FIELD(type), 0,
     "f16 or q8_0 (q8_0)"},

    {OPTIONS_RUNTIME, 0, "device", "DEVICE", OPTION_NAME, FIELD(runtime.device), 0,
     "auto, cpu, vulkan, vulkan:N or vulkan:UUID (auto)"},
    {OPTIONS_RUNTIME, 0, "gpu-tier", "TIER", OPTION_NAME, FIELD(runtime.gpu_tier), 0,
     "the most demanding GPU kernels to use: cooperative or plain (cooperative)"},
    {OPTIONS_RUNTIME, 't', "threads", "N", OPTION_INTEGER, FIELD(runtime.threads), 1024,
     "CPU threads (the usable cores)"},
    {OPTIONS_PRECISION, 0, "precision", "TYPE", OPTION_PRECISION, FIELD(model.precision), 0,
     "auto, f32, f16 or int8; f32 equals the reference (auto)"},
    {OPTIONS_RUNTIME, 0, "memory-limit", "SIZE", OPTION_SIZE, FIELD(runtime.memory_limit), 0,
     "working memory beside the weights, such as 512M or 2G (what a modest batch needs)"},

    {OPTIONS_DEVICES, 0, "list-devices", NULL, OPTION_SET, FIELD(list_devices), 0,
     "print the values that --device takes here"},
    {OPTIONS_JSON, 0, "json", NULL, OPTION_SET, FIELD(json), 0,
     "print one JSON object"},
    {OPTIONS_GENERAL, 'q', "quiet", NULL, OPTION_SET, FIELD(quiet), 0,
     "no progress and no warnings"},
    {OPTIONS_GENERAL, 'v', "verbose", NULL, OPTION_COUNT, FIELD(verbose), 0,
     "say what is done, and on which device; twice for more"},
    {OPTIONS_GENERAL, 'h', "help", NULL, OPTION_SET, FIELD(help), 0,
     "print this help"},
    {OPTIONS_GENERAL, 0, "version", NULL, OPTION_SET, FIELD(version), 0,
     "print the version"},
    {0},
};
/* clang-format on */

_Static_assert(STENO_COUNT(options_table) <= OPTIONS_MAX, "the parser has room for every option");

enum { HELP_COLUMN = 31, HELP_WIDTH = 80 };

const char *options_heading(option_group group)
{
    switch (group) {
    case OPTIONS_MODEL:
    case OPTIONS_SERVED_MODELS:
    case OPTIONS_OFFLINE:
        return "Model";
    case OPTIONS_INPUT:
        return "Input";
    case OPTIONS_OUTPUT:
    case OPTIONS_CONVERT:
        return "Output";
    case OPTIONS_SERVER:
        return "Server";
    case OPTIONS_LIMITS:
        return "Limits";
    case OPTIONS_LIVE:
    case OPTIONS_ENDPOINTS:
        return "Live";
    case OPTIONS_SUBTITLES:
        return "Subtitles";
    case OPTIONS_DECODING:
    case OPTIONS_BEAMS:
        return "Decoding";
    case OPTIONS_BENCH:
        return "Benchmark";
    case OPTIONS_RUNTIME:
    case OPTIONS_PRECISION:
        return "Hardware";
    default:
        return "General";
    }
}

/* From `column` of the current line, wrapped between words. */
static void append_description(steno_string *help, int column, const char *text)
{
    while (*text) {
        int length = (int)strlen(text);
        if (length > HELP_WIDTH - HELP_COLUMN)
            for (length = HELP_WIDTH - HELP_COLUMN; text[length] != ' ';)
                length--;
        steno_string_format(help, "%*s%.*s\n", HELP_COLUMN - column, "", length, text);
        text += length + (text[length] == ' ');
        column = 0;
    }
}

static void append_option(steno_string *help, const cli_option *option)
{
    const size_t start = help->count;
    if (option->letter)
        steno_string_format(help, "  -%c, --%s", option->letter, option->name);
    else
        steno_string_format(help, "      --%s", option->name);
    if (option->value)
        steno_string_format(help, " %s", option->value);
    append_description(help, (int)(help->count - start), option->help);
}

void options_append_help(steno_string *help, unsigned groups)
{
    const char *heading = "";
    for (const cli_option *option = options_table; option->name; option++) {
        if (!(option->group & groups))
            continue;
        if (strcmp(heading, options_heading(option->group)) != 0) {
            heading = options_heading(option->group);
            steno_string_format(help, "\n%s:\n", heading);
        }
        append_option(help, option);
    }
}
