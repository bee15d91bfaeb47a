#include "server/routes.h"

#include "server/answers.h"
#include "server/realtime/realtime.h"
#include "server/web/web.h"

#include <string.h>

/* The first that fits is taken. openapi.json describes those of steno's own dialect. */
static const server_route routes[] = {
    {"/v1/audio/transcriptions", ROUTE_UPLOAD, SERVER_PARAKEET_CPP, parakeet_cpp_transcribe},

    {"/v1/audio/transcriptions", ROUTE_UPLOAD, SERVER_NEMO_SPEECH, nemo_speech_transcribe},
    {"/v1/audio/translations", ROUTE_UPLOAD, SERVER_NEMO_SPEECH, nemo_speech_refuse_feature},
    {"/v1/audio/diarizations", ROUTE_UPLOAD, SERVER_NEMO_SPEECH, nemo_speech_refuse_feature},
    {"/v1/diarizations", ROUTE_UPLOAD, SERVER_NEMO_SPEECH, nemo_speech_refuse_feature},
    {"/v1/models", ROUTE_GUARDED, SERVER_NEMO_SPEECH, nemo_speech_models},
    {"/ready", ROUTE_OPEN, SERVER_NEMO_SPEECH, nemo_speech_ready},

    {"/v1/audio/transcriptions", ROUTE_UPLOAD, SERVER_STENO, openai_transcribe},
    {"/v1/audio/translations", ROUTE_UPLOAD, SERVER_STENO, openai_translate},
    {"/v1/realtime", ROUTE_SOCKET, SERVER_STENO, realtime_answer},
    {"/v1/audio/transcriptions/realtime", ROUTE_SOCKET, SERVER_STENO, realtime_answer},
    {"/v1/models", ROUTE_GUARDED, SERVER_STENO, status_models},
    {"/v1/models/{model}", ROUTE_GUARDED, SERVER_STENO, status_model},
    {"/metrics", ROUTE_GUARDED, SERVER_STENO, status_metrics},
    {"/health", ROUTE_OPEN, SERVER_STENO, status_health},
    {"/ready", ROUTE_OPEN, SERVER_STENO, status_ready},
    {"/version", ROUTE_OPEN, SERVER_STENO, status_version},
    {"/openapi.json", ROUTE_OPEN, SERVER_STENO, status_openapi},
    {"/", ROUTE_OPEN, SERVER_STENO, web_answer},
    {"/web/{file}", ROUTE_OPEN, SERVER_STENO, web_answer},
};

/* Every dialect has it, wherever the configuration says. */
static const server_route inference = {"/inference", ROUTE_UPLOAD, SERVER_WHISPER_CPP, whisper_cpp_infer};

static bool fits(const char *pattern, const char *path)
{
    const size_t fixed = strcspn(pattern, "{");
    return pattern[fixed] ? strncmp(pattern, path, fixed) == 0 && path[fixed] : strcmp(pattern, path) == 0;
}

const server_route *routes_find(const server_config *config, server_dialect dialect, const char *path)
{
    const bool is_inference = strcmp(path, config->inference_path) == 0;
    if (is_inference && dialect == SERVER_WHISPER_CPP) /* its users often give it OpenAI's path */
        return &inference;
    for (size_t i = 0; i < STENO_COUNT(routes); i++)
        if ((routes[i].dialect == dialect || routes[i].dialect == SERVER_STENO) && fits(routes[i].path, path))
            return &routes[i];
    return is_inference ? &inference : NULL;
}
