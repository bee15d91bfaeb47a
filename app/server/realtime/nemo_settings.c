/* A session's settings as NeMo-Speech.cpp spells them. */
#include "server/realtime/dialect.h"

#include <limits.h>

void nemo_init_settings(session_settings *settings, const server_config *config)
{
    session_settings_init(settings, config);
    settings->prompt_is_hotword = true;
}

static void read_endpointing(field_reader *reader, const json_t *fields)
{
    const server_config *config = reader->server->config;
    int *endpoint_ms = &reader->settings.endpoint_ms;
    field_integer(reader, fields, "endpointing_ms", endpoint_ms, INT_MIN, SETTINGS_LONGEST_ENDPOINT_MS);
    if (*endpoint_ms <= 0 && json_is_number(json_object_get(fields, "endpointing_ms")))
        *endpoint_ms = config->stream.endpoint_ms;
    bool is_on = *endpoint_ms > 0;
    field_flag(reader, fields, "endpointing", &is_on);
    if (is_on != (*endpoint_ms > 0))
        *endpoint_ms = is_on ? session_settings_usual_endpoint(config) : 0;
}

/* The prompt and the phrases last until the next update. steno has one strength of boost for all. */
static void read_hints(field_reader *reader, const json_t *fields)
{
    session_settings *settings = &reader->settings;
    *settings->prompt = '\0';
    settings->hotwords_size = settings->hotword_count = 0;
    field_text(reader, fields, "prompt", settings->prompt, sizeof settings->prompt);
    const json_t *contexts = field_get(reader, fields, "speech_contexts", JSON_ARRAY);
    for (size_t i = 0; i < json_array_size(contexts); i++) {
        const json_t *context = json_array_get(contexts, i);
        const json_t *boost = field_get(reader, context, "boost", JSON_REAL);
        if (boost && json_number_value(boost) <= 0)
            field_ignore(reader, "boost", "is not positive, so its phrases are left out");
        else
            field_hotwords(reader, context, "phrases");
    }
}

static void read_what_steno_lacks(field_reader *reader, const json_t *fields)
{
    bool diarizes = false, filters = false;
    int speakers;
    field_flag(reader, fields, "speaker_diarization", &diarizes);
    field_flag(reader, fields, "profanity_filter", &filters);
    field_integer(reader, fields, "max_speaker_count", &speakers, 1, INT_MAX);
    if (diarizes)
        field_refuse(reader, "speaker_diarization", "cannot be had: steno does not tell speakers apart");
    if (filters)
        field_ignore(reader, "profanity_filter", "has no list of words to mask");
}

void nemo_read_settings(field_reader *reader, const json_t *fields)
{
    session_settings *settings = &reader->settings;
    reader->forgives_types = true;
    field_model(reader, fields, "model");
    field_integer(reader, fields, "sample_rate", &settings->format.rate, PCM_LOWEST_RATE, PCM_HIGHEST_RATE);
    field_text(reader, fields, "language", settings->language, sizeof settings->language);
    read_endpointing(reader, fields);
    read_hints(reader, fields);
    read_what_steno_lacks(reader, fields);
    /* These too go back to their defaults unless they are repeated. */
    bool punctuates = true;
    field_flag(reader, fields, "automatic_punctuation", &punctuates);
    settings->strips_punctuation = !punctuates;
    settings->word_times = false;
}

json_t *nemo_describe_settings(const session_settings *settings, const server_config *config)
{
    return json_pack("{ss sb si sb ss}", "language", session_settings_language(settings, config),
                     "endpointing", settings->endpoint_ms > 0, "endpointing_ms", settings->endpoint_ms,
                     "automatic_punctuation", !settings->strips_punctuation, "prompt", settings->prompt);
}
