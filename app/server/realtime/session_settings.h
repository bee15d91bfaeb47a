/* What a client has asked for, in no protocol's terms. A plain value: copy it, change it, and check it. */
#ifndef STENO_APP_SERVER_REALTIME_SESSION_SETTINGS_H
#define STENO_APP_SERVER_REALTIME_SESSION_SETTINGS_H

#include "server/realtime/pcm.h"
#include "server/state.h"

enum { SETTINGS_MOST_HOTWORDS = 1000, SETTINGS_LONGEST_ENDPOINT_MS = 60000 };

typedef struct session_settings {
    size_t model; /* its place in the catalog */
    pcm_format format;
    char language[256], prompt[4096]; /* empty: the server's */
    bool prompt_is_hotword;           /* for a model that takes no prompt */
    char hotwords[16384];             /* each with its NUL; they come before the server's */
    size_t hotwords_size, hotword_count;
    int endpoint_ms; /* 0: only a commit ends a turn */
    int padding_ms;  /* by which the reported start of speech is early */
    int chunk_ms;    /* a model that streams natively takes the nearest that it has */
    float vad_threshold;
    bool strips_punctuation, word_times, logprobs, partials, speech_events;
} session_settings;

/* The server's own, for 16-bit mono at 16 kHz. */
void session_settings_init(session_settings *settings, const server_config *config);

/* The silence that ends a turn where a client asks for endpoints without saying. */
int session_settings_usual_endpoint(const server_config *config);
/* The language in force, or "auto". */
const char *session_settings_language(const session_settings *settings, const server_config *config);
/* False if there is no room for it. */
bool session_settings_add_hotword(session_settings *settings, const char *phrase);

/* Whether the model can do what they demand; it is loaded to be asked. */
steno_status session_settings_check(const session_settings *settings, server_state *server,
                                    steno_error *error);
/* `model` is the one that they name. */
steno_status session_settings_open(steno_stream **stream, const session_settings *settings,
                                   const server_config *config, steno_model *model, double start_time,
                                   steno_error *error);

#endif
