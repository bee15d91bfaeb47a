#include "server/whisper_params.h"

#include "base/compiler.h"

#include <math.h>
#include <string.h>

enum { MS_PER_POSITION = 20, MOST_POSITIONS = 1500, SHORTEST_WINDOW = 1, LONGEST_WINDOW = 30 };

void whisper_params_init(whisper_params *params, steno_stream_options *stream)
{
    *params = (whisper_params){.max_context = -1, .assumes_english = true};
    stream->vad = stream->suppress_non_speech = false;
}

void whisper_params_apply_to_media(const whisper_params *params, media_options *media)
{
    media->offset = STENO_MAX(params->offset_t, 0) / 1000.0;
    media->duration = STENO_MAX(params->duration, 0) / 1000.0;
    media->split_channels = params->diarize;
}

/* An English-only model passes over a language and translation, as it does in whisper.cpp. */
static const char *settle_language(const whisper_params *params, const steno_model_info *model,
                                   steno_stream_options *stream)
{
    if (!stream->language && params->assumes_english)
        stream->language = "en";
    if (model->language_count > 1)
        return NULL;
    const bool asks_for_more = stream->translate || (stream->language && strcmp(stream->language, "en") != 0);
    stream->language = "en";
    stream->translate = false;
    return asks_for_more ? "the model knows only English, so the language and translation have no effect"
                         : NULL;
}

const char *whisper_params_apply(const whisper_params *params, const steno_model_info *model,
                                 steno_stream_options *stream)
{
    const float longest = params->vad_max_speech_duration_s;
    if (stream->vad && longest > 0)
        stream->max_window_ms = (int)lroundf(1000 * STENO_CLAMP(longest, SHORTEST_WINDOW, LONGEST_WINDOW));
    stream->word_times = stream->word_times || params->dtw;
    stream->split_within_words = !params->split_on_word;
    /* One too many is left for the stream to refuse. */
    stream->audio_context_ms = STENO_CLAMP(params->audio_ctx, 0, MOST_POSITIONS + 1) * MS_PER_POSITION;
    stream->language = params->detect_language ? "auto" : stream->language;
    if (params->max_context > 0)
        stream->max_context = params->max_context;
    if (strcmp(model->family, "whisper") != 0) { /* spare it warnings about whisper.cpp's defaults */
        stream->suppress_non_speech = true;
        stream->always_detect_language = false;
        stream->best_of = 0;
        return NULL;
    }
    if (params->max_context != 0) {
        stream->sequential = true;
        stream->reference_loop = false;
    }
    return settle_language(params, model, stream);
}
