/* What a server is to be: all that `steno serve` and the stand-ins for other servers decide. */
#ifndef STENO_APP_SERVER_CONFIG_H
#define STENO_APP_SERVER_CONFIG_H

#include "base/log.h"
#include "output/output.h"
#include "server/whisper_params.h"

enum { SERVER_PORT_OFF = -1 };

/* Whose routes, fields, replies and errors the server has. */
typedef enum server_dialect {
    SERVER_STENO,
    SERVER_WHISPER_CPP,
    SERVER_PARAKEET_CPP,
    SERVER_NEMO_SPEECH,
} server_dialect;

typedef enum server_access_log {
    SERVER_ACCESS_LOG_OFF,
    SERVER_ACCESS_LOG_TEXT,
    SERVER_ACCESS_LOG_JSON,
} server_access_log;

typedef struct server_limits {
    uint64_t upload_bytes;  /* of a request's body */
    double audio_seconds;   /* of an upload, once decoded */
    uint64_t message_bytes; /* of one WebSocket message or Wyoming event */
    int requests;           /* uploads at once */
    int streams;            /* WebSockets and Wyoming connections at once */
    int connections;        /* to the HTTP port */
    double idle_seconds;    /* for which a peer may neither send nor take a byte that is due */
} server_limits;

typedef struct server_model_source {
    const char *name; /* for clients; UTF-8 */
    const char *path; /* for `steno_model_open` */
} server_model_source;

typedef struct server_names {
    const char *const *items;
    size_t count;
} server_names;

/* What it points to must outlive the server. */
typedef struct server_config {
    server_dialect dialect;
    const char *host, *wyoming_host;
    int port, wyoming_port;     /* 0 takes a free one; Wyoming's may be SERVER_PORT_OFF */
    const char *path_prefix;    /* before every route; "" for none */
    const char *inference_path; /* of whisper-server's route */
    bool has_page;

    const char *api_key;          /* NULL: none is needed */
    server_names allowed_origins; /* such as "https://example.org"; "*" is any */
    server_names allowed_hosts;   /* the server's own names, beside localhost and `host` */
    server_limits limits;
    double drain_delay;   /* seconds from the request to stop until the port closes */
    double drain_seconds; /* from then until unfinished work is dropped */

    const server_model_source *models; /* at least one; the first is the default */
    size_t model_count;
    steno_model_options model; /* with the runtime */
    double idle_unload;        /* seconds; 0: never */

    /* Where a request or a stream starts from. A live stream takes `endpoint_ms` and `chunk_ms` too. */
    steno_stream_options stream;
    whisper_params whisper; /* for whisper-server's route */
    output_options output;  /* the layout of subtitles */

    steno_logger logger; /* is never given audio or its text */
    server_access_log access_log;
    void (*log_access)(void *user, const char *line); /* from any thread, unless the access log is off */
    /* Once, when requests are answered; `url` is such as "http://127.0.0.1:8080". May be NULL. */
    void (*on_ready)(void *user, const char *url);
    /* Polled on the thread of `server_run`; true begins the drain. */
    bool (*is_stopped)(void *user);
    void *user;
} server_config;

/* The defaults of `steno serve`, without a model. */
void server_config_init(server_config *config);

/* Refuses in a build without the server, so that no model is downloaded for nothing. */
steno_status server_check_build(steno_error *error);
/* Loads the models, serves until it is stopped, and drains. */
steno_status server_run(const server_config *config, steno_error *error);

#endif
