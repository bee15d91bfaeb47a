#include "server/realtime/session_settings.h"

#include "base/error.h"

#include <stdlib.h>
#include <string.h>

/* A model that hears whole windows commits text this often whatever its chunk, so with a chunk this long it
 * gives the same text, and spends next to nothing on partials. */
enum { UNWATCHED_CHUNK_MS = 5000 };

void session_settings_init(session_settings *settings, const server_config *config)
{
    *settings = (session_settings){
        .format = {PCM_LINEAR, .width = 2, .channels = 1, .rate = 16000},
        .endpoint_ms = config->stream.endpoint_ms,
        .chunk_ms = config->stream.chunk_ms,
        .vad_threshold = config->stream.vad_threshold,
    };
}

int session_settings_usual_endpoint(const server_config *config)
{
    steno_stream_options usual;
    steno_stream_options_init(&usual, sizeof usual);
    return config->stream.endpoint_ms > 0 ? config->stream.endpoint_ms : usual.endpoint_ms;
}

const char *session_settings_language(const session_settings *settings, const server_config *config)
{
    if (*settings->language)
        return settings->language;
    return config->stream.language ? config->stream.language : "auto";
}

bool session_settings_add_hotword(session_settings *settings, const char *phrase)
{
    const size_t size = strlen(phrase) + 1;
    if (settings->hotword_count == SETTINGS_MOST_HOTWORDS ||
        size > sizeof settings->hotwords - settings->hotwords_size)
        return false;
    memcpy(settings->hotwords + settings->hotwords_size, phrase, size);
    settings->hotwords_size += size;
    settings->hotword_count++;
    return true;
}

static int choose_chunk(const session_settings *settings, const steno_model_info *model)
{
    if (model->chunk_count == 0)
        return settings->partials ? settings->chunk_ms : STENO_MAX(settings->chunk_ms, UNWATCHED_CHUNK_MS);
    int nearest = model->chunks_ms[0];
    for (int i = 1; i < model->chunk_count && settings->chunk_ms > 0; i++)
        if (abs(model->chunks_ms[i] - settings->chunk_ms) < abs(nearest - settings->chunk_ms))
            nearest = model->chunks_ms[i];
    return nearest;
}

/* `options` are the server's, with what the caller has changed. */
static steno_status open_stream(steno_stream **stream, const session_settings *settings,
                                steno_stream_options options, steno_model *model, steno_error *error)
{
    const steno_model_info *info = steno_model_get_info(model);
    const char **hotwords = malloc((settings->hotword_count + 1 + options.hotword_count) * sizeof *hotwords);
    if (!hotwords)
        return STENO_FAIL_MEMORY(error);
    size_t count = 0;
    for (size_t at = 0; at < settings->hotwords_size; at += strlen(settings->hotwords + at) + 1)
        hotwords[count++] = settings->hotwords + at;
    if (*settings->prompt && settings->prompt_is_hotword && strcmp(info->family, "whisper") != 0)
        hotwords[count++] = settings->prompt;
    else if (*settings->prompt)
        options.prompt = settings->prompt;
    for (size_t i = 0; i < options.hotword_count; i++)
        hotwords[count++] = options.hotwords[i];
    options.hotwords = hotwords;
    options.hotword_count = count;
    options.language = *settings->language ? settings->language : options.language;
    options.sample_rate = settings->format.rate;
    options.channels = settings->format.channels;
    options.endpoint_ms = settings->endpoint_ms;
    options.chunk_ms = choose_chunk(settings, info);
    options.vad_threshold = settings->vad_threshold;
    options.word_times = settings->word_times;
    const steno_status status = steno_stream_open(stream, model, &options, error);
    free(hotwords);
    return status;
}

/* A stream that is not live is checked alike, and takes none of the model's places for live ones. */
steno_status session_settings_check(const session_settings *settings, server_state *server,
                                    steno_error *error)
{
    steno_model *model;
    STENO_TRY(catalog_acquire(server->catalog, settings->model, &model, error));
    steno_stream_options options = server->config->stream;
    options.live = options.vad = false;
    steno_stream *stream = NULL;
    const steno_status status = open_stream(&stream, settings, options, model, error);
    steno_stream_close(stream);
    catalog_release(server->catalog, model);
    return status;
}

steno_status session_settings_open(steno_stream **stream, const session_settings *settings,
                                   const server_config *config, steno_model *model, double start_time,
                                   steno_error *error)
{
    steno_stream_options options = config->stream;
    options.live = true;
    options.start_time = start_time;
    return open_stream(stream, settings, options, model, error);
}
