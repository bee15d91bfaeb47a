#include "cli/capture.h"

#include "base/error.h"
#include "cli/platform.h"
#include "cli/terminal.h"

#include <errno.h>
#include <string.h>

#define MAKE_IT_RAW "pipe it through 'ffmpeg -v error -i - -f s16le -ac 1 -ar 16000 -'"

/* Results are looked for between reads, so the wait is their greatest delay. */
enum { WAIT_MS = 20, LONG_BACKLOG_SECONDS = 5 };

typedef struct pcm_format {
    const char *name;
    size_t size; /* of a sample, which is little-endian */
    enum { PCM_SIGNED, PCM_UNSIGNED, PCM_FLOAT } kind;
} pcm_format;

static const pcm_format formats[] = {
    {"s16le", 2, PCM_SIGNED}, {"s24le", 3, PCM_SIGNED}, {"s32le", 4, PCM_SIGNED},
    {"f32le", 4, PCM_FLOAT},  {"u8", 1, PCM_UNSIGNED},
};

static float decode(const pcm_format *format, const unsigned char *bytes)
{
    uint32_t bits = 0;
    for (size_t i = 0; i < format->size; i++)
        bits = bits >> 8 | (uint32_t)bytes[i] << 24;
    float value;
    memcpy(&value, &bits, sizeof value);
    if (format->kind == PCM_FLOAT)
        return value;
    return (float)((double)(format->kind == PCM_SIGNED ? bits ^ 0x80000000U : bits) * 0x1p-31 - 1);
}

static steno_status check_usage(const cli_settings *settings, steno_error *error)
{
    const char *operand = settings->operands.count > 0 ? settings->operands.items[0] : NULL;
    if (operand && strcmp(operand, "-") != 0)
        return STENO_FAIL(error, STENO_ERROR_ARGUMENT,
                          "'steno live' reads only --mic or '-'; for '%s' use 'steno transcribe'", operand);
    if (settings->microphone == (operand != NULL))
        return STENO_FAIL(error, STENO_ERROR_ARGUMENT,
                          "give either --mic, or '-' for raw audio on standard input");
    if (settings->microphone && settings->pcm_format)
        return STENO_FAIL(error, STENO_ERROR_ARGUMENT, "--pcm-format is for standard input, not for --mic");
    if (operand && platform_is_terminal(stdin))
        return STENO_FAIL(error, STENO_ERROR_ARGUMENT,
                          "standard input is a terminal; pipe raw audio into it, or use --mic");
    return STENO_OK;
}

steno_status capture_open(cli_capture *capture, const cli_settings *settings, steno_error *error)
{
    STENO_TRY(check_usage(settings, error));
    const char *name = settings->pcm_format ? settings->pcm_format : formats[0].name;
    for (size_t i = 0; i < STENO_COUNT(formats); i++)
        if (strcmp(formats[i].name, name) == 0)
            capture->format = &formats[i];
    if (!capture->format)
        return STENO_FAIL(error, STENO_ERROR_ARGUMENT,
                          "--pcm-format takes s16le, s24le, s32le, f32le or u8, not '%s'", name);
    capture->sample_rate = settings->stream.sample_rate;
    return settings->microphone ? microphone_open(&capture->input, &capture->sample_rate, error) : STENO_OK;
}

void capture_close(cli_capture *capture)
{
    microphone_close(capture->input);
}

void capture_start(cli_capture *capture)
{
    if (!capture->input)
        return;
    microphone_record(capture->input, true);
    terminal_say(TERMINAL_NOTE, "listening; Ctrl-C ends");
}

/* After Ctrl-C, what was recorded before it is still read. */
static steno_status read_microphone(cli_capture *capture, void *bytes, size_t *size, steno_error *error)
{
    const bool is_ending = platform_interrupted();
    if (is_ending)
        microphone_record(capture->input, false);
    const size_t second = (size_t)capture->sample_rate * capture->format->size;
    const bool is_behind = microphone_backlog(capture->input) > LONG_BACKLOG_SECONDS * second;
    if (is_behind && !capture->is_behind)
        terminal_say(TERMINAL_WARNING,
                     "the model cannot keep up: nothing is lost, but a smaller one would be "
                     "less late");
    capture->is_behind = capture->is_behind || is_behind;
    STENO_TRY(microphone_read(capture->input, bytes, size, WAIT_MS, error));
    capture->has_ended = is_ending && *size == 0;
    return STENO_OK;
}

/* A WAV file's samples may be of the kind that was named. Those of the others would be heard as noise. */
static steno_status check_start(const cli_capture *capture, const char *bytes, size_t size,
                                steno_error *error)
{
    static const struct {
        size_t offset;
        const char *magic;
    } compressed[] = {{0, "ID3\3"}, {0, "ID3\4"}, {0, "OggS"}, {0, "fLaC"}, {0, "\x1A\x45\xDF\xA3"},
                      {4, "ftyp"}};
    for (size_t i = 0; i < STENO_COUNT(compressed); i++)
        if (size >= compressed[i].offset + 4 &&
            memcmp(bytes + compressed[i].offset, compressed[i].magic, 4) == 0)
            return STENO_FAIL(error, STENO_ERROR_FORMAT,
                              "standard input is compressed audio or video, not raw samples; " MAKE_IT_RAW);
    if (size >= 4 && memcmp(bytes, "RIFF", 4) == 0)
        terminal_say(TERMINAL_WARNING,
                     "standard input has a WAV header, but is read as raw mono %s at %d Hz; if it is not "
                     "that, " MAKE_IT_RAW,
                     capture->format->name, capture->sample_rate);
    return STENO_OK;
}

static steno_status read_standard_input(cli_capture *capture, void *bytes, size_t *size, steno_error *error)
{
    if (!platform_read_stdin(bytes, size, WAIT_MS, &capture->has_ended))
        return STENO_FAIL(error, STENO_ERROR_IO, "cannot read standard input: %s", strerror(errno));
    if (!capture->has_begun)
        STENO_TRY(check_start(capture, bytes, *size, error));
    if (capture->has_ended && capture->byte_count > 0)
        terminal_say(TERMINAL_WARNING, "standard input ends within a sample; is it really %s?",
                     capture->format->name);
    capture->has_begun = capture->has_begun || *size > 0;
    capture->has_ended = capture->has_ended || platform_interrupted();
    return STENO_OK;
}

steno_status capture_read(cli_capture *capture, size_t *count, steno_error *error)
{
    unsigned char *room = capture->bytes + capture->byte_count;
    size_t size = sizeof capture->bytes - capture->byte_count;
    STENO_TRY((capture->input ? read_microphone : read_standard_input)(capture, room, &size, error));
    const size_t sample_size = capture->format->size;
    *count = (capture->byte_count + size) / sample_size;
    capture->byte_count = (capture->byte_count + size) % sample_size;
    for (size_t i = 0; i < *count; i++)
        capture->samples[i] = decode(capture->format, capture->bytes + i * sample_size);
    memmove(capture->bytes, capture->bytes + *count * sample_size, capture->byte_count);
    return STENO_OK;
}
