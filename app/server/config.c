#include "server/config.h"

void server_config_init(server_config *config)
{
    *config = (server_config){
        .host = "127.0.0.1",
        .wyoming_host = "127.0.0.1",
        .port = 8080,
        .wyoming_port = SERVER_PORT_OFF,
        .path_prefix = "",
        .inference_path = "/inference",
        .has_page = true,
        .limits = {.upload_bytes = 512 << 20,
                   .audio_seconds = 6 * 3600,
                   .message_bytes = 16 << 20,
                   .requests = 32,
                   .streams = 64,
                   .connections = 512,
                   .idle_seconds = 60},
        .drain_seconds = 60,
    };
    steno_model_options_init(&config->model, sizeof config->model);
    steno_stream_options_init(&config->stream, sizeof config->stream);
}
