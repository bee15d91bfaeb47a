/* A session's settings as OpenAI spells them: nested under audio.input, or side by side in the beta. */
#include "server/realtime/dialect.h"

#include "output/values.h"

#include <string.h>

enum { USUAL_PADDING_MS = 300 };

typedef struct named_format {
    const char *name, *beta_name;
    pcm_format format;
} named_format;

static const named_format formats[] = {
    [PCM_LINEAR] = {"audio/pcm", "pcm16", {PCM_LINEAR, .width = 2, .channels = 1, .rate = 24000}},
    [PCM_MU_LAW] = {"audio/pcmu", "g711_ulaw", {PCM_MU_LAW, .width = 1, .channels = 1, .rate = 8000}},
    [PCM_A_LAW] = {"audio/pcma", "g711_alaw", {PCM_A_LAW, .width = 1, .channels = 1, .rate = 8000}},
};

/* A list ends with no name. */
typedef struct named_time {
    const char *name;
    int ms;
} named_time;

static const named_time delays[] = {
    {"minimal", 80}, {"low", 160}, {"medium", 320}, {"high", 560}, {"xhigh", 1120}, {0},
};
/* steno judges pauses, not meaning, so eagerness is their length. */
static const named_time eagernesses[] = {{"low", 2000}, {"medium", 1000}, {"auto", 1000}, {"high", 500}, {0}};

void openai_init_settings(session_settings *settings, const server_config *config)
{
    session_settings_init(settings, config);
    settings->format = formats[PCM_LINEAR].format;
    settings->endpoint_ms = session_settings_usual_endpoint(config);
    settings->padding_ms = USUAL_PADDING_MS;
}

/* ---- Reading --------------------------------------------------------------------------------------- */

static void read_time(field_reader *reader, const json_t *object, const char *name, const named_time *times,
                      int *ms)
{
    const char *given = field_string(reader, object, name);
    while (given && times->name && strcmp(times->name, given) != 0)
        times++;
    if (given && times->name)
        *ms = times->ms;
    else if (given)
        field_refuse(reader, name, "has a value that is not known; try low, medium or high");
}

static void read_format(field_reader *reader, const json_t *object, const char *name)
{
    const char *given = field_string(reader, object, name);
    for (size_t i = 0; given && i < STENO_COUNT(formats); i++)
        if (strcmp(given, formats[i].name) == 0 || strcmp(given, formats[i].beta_name) == 0) {
            reader->settings.format = formats[i].format;
            return;
        }
    if (given)
        field_refuse(reader, "the audio's format", "must be audio/pcm, audio/pcmu or audio/pcma");
}

static void read_languages(field_reader *reader, const json_t *transcription)
{
    char *language = reader->settings.language;
    const size_t capacity = sizeof reader->settings.language;
    field_text(reader, transcription, "language", language, capacity);
    const json_t *list = field_get(reader, transcription, "languages", JSON_ARRAY);
    size_t size = 0;
    if (list && !json_object_get(transcription, "language"))
        *language = '\0';
    for (size_t i = 0; i < json_array_size(list); i++) {
        const char *code = json_string_value(json_array_get(list, i));
        if (!code || size + 1 + strlen(code) >= capacity) {
            field_refuse(reader, "languages", "must be a short list of codes");
            return;
        }
        size += (size_t)snprintf(language + size, capacity - size, "%s%s", i > 0 ? "," : "", code);
    }
}

static void read_transcription(field_reader *reader, const json_t *object, const char *name)
{
    session_settings *settings = &reader->settings;
    const json_t *transcription = field_get(reader, object, name, JSON_OBJECT);
    field_model(reader, transcription, "model");
    read_languages(reader, transcription);
    field_text(reader, transcription, "prompt", settings->prompt, sizeof settings->prompt);
    if (json_object_get(transcription, "keywords"))
        settings->hotwords_size = settings->hotword_count = 0;
    field_hotwords(reader, transcription, "keywords");
    read_time(reader, transcription, "delay", delays, &settings->chunk_ms);
}

static void read_turn_detection(field_reader *reader, const json_t *object)
{
    session_settings *settings = &reader->settings;
    const json_t *detection = field_get(reader, object, "turn_detection", JSON_OBJECT);
    if (field_is_null(object, "turn_detection"))
        settings->endpoint_ms = 0;
    else if (detection && settings->endpoint_ms == 0)
        settings->endpoint_ms = session_settings_usual_endpoint(reader->server->config);
    const char *type = field_string(reader, detection, "type");
    if (type && strcmp(type, "semantic_vad") == 0) {
        settings->endpoint_ms = eagernesses[1].ms;
        read_time(reader, detection, "eagerness", eagernesses, &settings->endpoint_ms);
    } else if (type && strcmp(type, "server_vad") != 0) {
        field_refuse(reader, "turn_detection", "must be null, or of the type server_vad or semantic_vad");
    }
    double threshold;
    if (field_number(reader, detection, "threshold", &threshold, 0, 1))
        settings->vad_threshold = (float)threshold;
    field_integer(reader, detection, "silence_duration_ms", &settings->endpoint_ms, 1,
                  SETTINGS_LONGEST_ENDPOINT_MS);
    field_integer(reader, detection, "prefix_padding_ms", &settings->padding_ms, 0,
                  SETTINGS_LONGEST_ENDPOINT_MS);
}

void openai_read_settings(field_reader *reader, const json_t *fields)
{
    read_format(reader, fields, "input_audio_format");
    read_transcription(reader, fields, "input_audio_transcription");
    read_turn_detection(reader, fields);

    const json_t *input =
        field_get(reader, field_get(reader, fields, "audio", JSON_OBJECT), "input", JSON_OBJECT);
    const json_t *format = field_get(reader, input, "format", JSON_OBJECT);
    read_format(reader, format, "type");
    field_integer(reader, format, "rate", &reader->settings.format.rate, PCM_LOWEST_RATE, PCM_HIGHEST_RATE);
    read_transcription(reader, input, "transcription");
    read_turn_detection(reader, input);

    if (field_get(reader, input, "noise_reduction", JSON_OBJECT) ||
        field_get(reader, fields, "input_audio_noise_reduction", JSON_OBJECT))
        field_ignore(reader, "noise_reduction", "is not done: the model hears the audio as it is");
    /* Log probabilities are all that it can name. */
    if (json_object_get(fields, "include"))
        reader->settings.logprobs = json_array_size(field_get(reader, fields, "include", JSON_ARRAY)) > 0;
}

/* ---- Describing ------------------------------------------------------------------------------------ */

static json_t *describe_keywords(const session_settings *settings)
{
    json_t *list = json_array();
    for (size_t at = 0; at < settings->hotwords_size; at += strlen(settings->hotwords + at) + 1)
        list = steno_json_with_item(list, json_string(settings->hotwords + at));
    return list;
}

static json_t *describe_transcription(const session_settings *settings, const server_config *config)
{
    const char *language = session_settings_language(settings, config);
    const named_time *delay = delays;
    while (delay->name && delay->ms != settings->chunk_ms)
        delay++;
    return json_pack("{ss ss? ss so ss?}", "model", config->models[settings->model].name, "language",
                     strcmp(language, "auto") == 0 ? NULL : language, "prompt", settings->prompt, "keywords",
                     describe_keywords(settings), "delay", delay->name);
}

static json_t *describe_turn_detection(const session_settings *settings)
{
    if (settings->endpoint_ms == 0)
        return json_null();
    return json_pack("{ss so si si}", "type", "server_vad", "threshold", value_score(settings->vad_threshold),
                     "prefix_padding_ms", settings->padding_ms, "silence_duration_ms", settings->endpoint_ms);
}

json_t *openai_describe_settings(const session_settings *settings, const server_config *config, bool is_beta)
{
    const named_format *format = &formats[settings->format.encoding];
    json_t *transcription = describe_transcription(settings, config);
    json_t *detection = describe_turn_detection(settings);
    json_t *fields = json_pack("{ss s[s*]}", "object", "realtime.transcription_session", "include",
                               settings->logprobs ? "item.input_audio_transcription.logprobs" : NULL);
    if (is_beta)
        return event_with_fields(fields,
                                 json_pack("{ss so so sn}", "input_audio_format", format->beta_name,
                                           "input_audio_transcription", transcription, "turn_detection",
                                           detection, "input_audio_noise_reduction"));
    return event_with_fields(fields, json_pack("{ss s{s{s{ss si} so so sn}}}", "type", "transcription",
                                               "audio", "input", "format", "type", format->name, "rate",
                                               settings->format.rate, "transcription", transcription,
                                               "turn_detection", detection, "noise_reduction"));
}
