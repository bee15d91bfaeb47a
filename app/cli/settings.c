#include "cli/settings.h"

#include <stdlib.h>

void settings_init(cli_settings *settings)
{
    *settings = (cli_settings){.type = "q8_0"};
    steno_runtime_options_init(&settings->runtime, sizeof settings->runtime);
    steno_model_options_init(&settings->model, sizeof settings->model);
    steno_stream_options_init(&settings->stream, sizeof settings->stream);
    server_config_init(&settings->server);
}

void settings_free(cli_settings *settings)
{
    free((void *)settings->operands.items);
    free((void *)settings->hotwords.items);
    free((void *)settings->hotword_files.items);
    free((void *)settings->served_models.items);
    free((void *)settings->allowed_origins.items);
    free((void *)settings->allowed_hosts.items);
    steno_arena_free(&settings->arena);
}

const char *settings_model_name(const cli_settings *settings)
{
    return settings->model_name ? settings->model_name : CLI_DEFAULT_MODEL;
}
