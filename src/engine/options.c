#include "engine/options.h"

#include "audio/mel.h"
#include "base/error.h"

#include <math.h>
#include <string.h>

enum { MOST_THREADS = 1024, LOWEST_RATE = 1000, HIGHEST_RATE = 768000, MOST_OPTION_BYTES = 4096 };
enum { MOST_LIVE_STREAMS = 4096, LONGEST_DURATION_MS = 60000 };
enum { SHORTEST_WINDOW_MS = 1000, LONGEST_WINDOW_MS = 30000 };

#define LEAST_TEMPERATURE_STEP 0.01F /* a hundred tries */

static const steno_runtime_options runtime_defaults = {.device = "auto"};
static const steno_model_options model_defaults = {.precision = STENO_PRECISION_AUTO};
static const steno_stream_options stream_defaults = {
    .sample_rate = STENO_SAMPLE_RATE,
    .fallback = true,
    .vad = true,
    .vad_threshold = 0.5F,
    .endpoint_ms = 800,
    .channels = 1,
    .max_window_ms = LONGEST_WINDOW_MS,
    .vad_pad_ms = 300,
    .max_context = -1,
    .reference_loop = true,
    .suppress_non_speech = true,
    .temperature_step = 0.2F,
    .compression_threshold = 2.4F,
    .logprob_threshold = -1,
    .no_speech_threshold = 0.6F,
};

/* Every options struct starts with its size. */
static void fill(void *options, size_t size, const void *defaults, size_t known_size)
{
    if (!options || size < sizeof size)
        return;
    memset(options, 0, size);
    memcpy(options, defaults, STENO_MIN(size, known_size));
    memcpy(options, &size, sizeof size);
}

static steno_status overlay(void *options, size_t known_size, const void *defaults, const void *given,
                            steno_error *error)
{
    fill(options, known_size, defaults, known_size);
    if (!given)
        return STENO_OK;
    size_t size;
    memcpy(&size, given, sizeof size);
    if (size < sizeof size || size > MOST_OPTION_BYTES)
        return STENO_FAIL(error, STENO_ERROR_ARGUMENT, "the options were not set up by their init function");
    for (size_t i = known_size; i < size; i++)
        if (((const unsigned char *)given)[i] != 0)
            return STENO_FAIL(error, STENO_ERROR_UNSUPPORTED,
                              "an option is set that is newer than this library, version %s",
                              steno_version());
    memcpy(options, given, STENO_MIN(size, known_size));
    return STENO_OK;
}

static steno_status check_range(const char *name, double value, double least, double most, steno_error *error)
{
    if (value >= least && value <= most)
        return STENO_OK;
    return STENO_FAIL(error, STENO_ERROR_ARGUMENT, "the %s must be from %g to %g, not %g", name, least, most,
                      value);
}

const char *steno_version(void)
{
    return STENO_VERSION;
}

void steno_runtime_options_init(steno_runtime_options *options, size_t size)
{
    fill(options, size, &runtime_defaults, sizeof runtime_defaults);
}

void steno_model_options_init(steno_model_options *options, size_t size)
{
    fill(options, size, &model_defaults, sizeof model_defaults);
}

void steno_stream_options_init(steno_stream_options *options, size_t size)
{
    fill(options, size, &stream_defaults, sizeof stream_defaults);
}

steno_status steno_runtime_options_read(steno_runtime_options *options, const steno_runtime_options *given,
                                        steno_error *error)
{
    STENO_TRY(overlay(options, sizeof *options, &runtime_defaults, given, error));
    if (!options->device)
        options->device = runtime_defaults.device;
    return check_range("number of threads", options->threads, 0, MOST_THREADS, error);
}

steno_status steno_model_options_read(steno_model_options *options, const steno_model_options *given,
                                      steno_error *error)
{
    STENO_TRY(overlay(options, sizeof *options, &model_defaults, given, error));
    STENO_TRY(
        check_range("precision", options->precision, STENO_PRECISION_AUTO, STENO_PRECISION_INT8, error));
    STENO_TRY(check_range("number of live streams", options->max_live_streams, 0, MOST_LIVE_STREAMS, error));
    return check_range("beam size", options->max_beam_size, 0, STENO_MAX_BEAM_SIZE, error);
}

static steno_status check_cutting(const steno_stream_options *options, steno_error *error)
{
    const int most = LONGEST_DURATION_MS;
    STENO_TRY(check_range("longest window, in ms,", options->max_window_ms, SHORTEST_WINDOW_MS,
                          LONGEST_WINDOW_MS, error));
    STENO_TRY(check_range("padding of speech, in ms,", options->vad_pad_ms, 0, most, error));
    STENO_TRY(check_range("shortest speech, in ms,", options->vad_min_speech_ms, 0, most, error));
    STENO_TRY(check_range("shortest silence, in ms,", options->vad_min_silence_ms, 0, most, error));
    STENO_TRY(check_range("endpoint's silence, in ms,", options->endpoint_ms, 0, most, error));
    return check_range("VAD threshold", options->vad_threshold, 0, 1, error);
}

static steno_status check_decoding(const steno_stream_options *options, steno_error *error)
{
    STENO_TRY(check_range("number of alternatives", options->alternatives, 0, STENO_MAX_BEAM_SIZE, error));
    STENO_TRY(check_range("beam size", options->beam_size, 0, STENO_MAX_BEAM_SIZE, error));
    STENO_TRY(check_range("number of texts to draw", options->best_of, 0, STENO_MAX_BEAM_SIZE, error));
    STENO_TRY(check_range("longest segment", options->max_segment_length, 0, INFINITY, error));
    STENO_TRY(check_range("audio context, in ms,", options->audio_context_ms, 0, LONGEST_WINDOW_MS, error));
    STENO_TRY(check_range("temperature", options->temperature, 0, 1, error));
    if (options->temperature_step != 0)
        STENO_TRY(check_range("temperature's step, unless it is 0,", options->temperature_step,
                              LEAST_TEMPERATURE_STEP, 1, error));
    if (isnan(options->compression_threshold) || isnan(options->logprob_threshold) ||
        isnan(options->no_speech_threshold))
        return STENO_FAIL(error, STENO_ERROR_ARGUMENT, "a threshold is not a number");
    return STENO_OK;
}

steno_status steno_stream_options_read(steno_stream_options *options, const steno_stream_options *given,
                                       steno_error *error)
{
    STENO_TRY(overlay(options, sizeof *options, &stream_defaults, given, error));
    if (!isfinite(options->start_time))
        return STENO_FAIL(error, STENO_ERROR_ARGUMENT, "the start time is not a finite number");
    for (size_t i = 0; i < options->hotword_count; i++)
        if (!options->hotwords || !options->hotwords[i])
            return STENO_FAIL(error, STENO_ERROR_ARGUMENT, "hot word %zu is NULL", i + 1);
    STENO_TRY(check_range("sample rate", options->sample_rate, LOWEST_RATE, HIGHEST_RATE, error));
    STENO_TRY(check_range("number of channels", options->channels, 1, STENO_MAX_CHANNELS, error));
    STENO_TRY(check_cutting(options, error));
    return check_decoding(options, error);
}
