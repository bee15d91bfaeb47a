/* The routes that tell of the server itself. */
#include "server/answers.h"

#include "output/values.h"

#include <string.h>

extern const uint32_t server_openapi[];
extern const size_t server_openapi_size;

void status_health(server_request *request)
{
    const server_dialect dialect = request_dialect(request);
    const bool has_version = dialect == SERVER_STENO || dialect == SERVER_NEMO_SPEECH;
    request_reply_json(
        request, 200, json_pack("{ss ss*}", "status", "ok", "version", has_version ? steno_version() : NULL));
}

void status_version(server_request *request)
{
    request_reply_json(request, 200, json_pack("{ss}", "version", steno_version()));
}

void status_openapi(server_request *request)
{
    request_reply(request, 200, "application/json", server_openapi, server_openapi_size);
}

/* ---- Models ---------------------------------------------------------------------------------------- */

static json_t *describe_model(server_state *server, size_t index)
{
    json_t *model = catalog_describe(server->catalog, index);
    model = steno_json_with_member(model, "object", json_string("model"));
    model = steno_json_with_member(model, "created", json_integer(0));
    return steno_json_with_member(model, "owned_by", json_string("local"));
}

static json_t *describe_models(server_state *server)
{
    json_t *models = json_array();
    for (size_t i = 0; i < server->config->model_count; i++)
        models = steno_json_with_item(models, describe_model(server, i));
    return models;
}

void status_models(server_request *request)
{
    request_reply_json(
        request, 200,
        json_pack("{ss so}", "object", "list", "data", describe_models(request_server(request))));
}

void status_model(server_request *request)
{
    server_state *server = request_server(request);
    steno_error error;
    size_t index;
    if (catalog_find(server->catalog, request_path(request) + strlen("/v1/models/"), &index, &error) ==
        STENO_OK)
        request_reply_json(request, 200, describe_model(server, index));
    else
        request_refuse(request, 404, "model_not_found", "%s", error.message);
}

static bool fell_back(const json_t *model)
{
    return json_is_string(json_object_get(model, "fallback_reason"));
}

/* One answer for the server: that of a model that has left its GPU if there is one, else the first's. */
void status_ready(server_request *request)
{
    server_state *server = request_server(request);
    json_t *models = describe_models(server);
    const json_t *model = json_array_get(models, 0);
    for (size_t i = 1; i < json_array_size(models) && !fell_back(model); i++)
        if (fell_back(json_array_get(models, i)))
            model = json_array_get(models, i);
    const bool is_ready = server->phase == SERVER_SERVING;
    request_reply_json(request, is_ready ? 200 : 503,
                       json_pack("{sb sO sO sO sb sO}", "ready", is_ready, "device",
                                 json_object_get(model, "device"), "device_name",
                                 json_object_get(model, "device_name"), "tier",
                                 json_object_get(model, "tier"), "fell_back", fell_back(model),
                                 "fallback_reason", json_object_get(model, "fallback_reason")));
    json_decref(models);
}

/* ---- Metrics --------------------------------------------------------------------------------------- */

static void append_gauge(steno_string *text, const char *name, const char *help, int value)
{
    metrics_append_heading(text, name, "gauge", help);
    steno_string_format(text, "%s %d\n", name, value);
}

static void append_label(steno_string *text, const char *value)
{
    for (; *value; value++) {
        if (strchr("\\\"\n", *value))
            steno_string_append(text, "\\", 1);
        steno_string_append(text, *value == '\n' ? "n" : value, 1);
    }
}

static bool is_loaded(const json_t *model)
{
    return json_is_true(json_object_get(model, "loaded"));
}

static void append_model_gauge(steno_string *text, const json_t *models, const char *name, const char *help,
                               bool (*holds)(const json_t *model))
{
    metrics_append_heading(text, name, "gauge", help);
    for (size_t i = 0; i < json_array_size(models); i++) {
        const json_t *model = json_array_get(models, i);
        steno_string_format(text, "%s{model=\"", name);
        append_label(text, json_string_value(json_object_get(model, "id")));
        steno_string_format(text, "\"} %d\n", holds(model));
    }
}

void status_metrics(server_request *request)
{
    server_state *server = request_server(request);
    json_t *models = describe_models(server);
    steno_string text = {.failed = !models};
    append_gauge(&text, "steno_ready", "Whether the server takes new work.", server->phase == SERVER_SERVING);
    append_gauge(&text, "steno_open_uploads", "Uploads being received, transcribed or answered.",
                 server->taken[SERVER_REQUEST]);
    append_gauge(&text, "steno_open_streams", "WebSockets and Wyoming connections.",
                 server->taken[SERVER_STREAM]);
    append_gauge(&text, "steno_open_connections", "Connections to the HTTP port.",
                 server->taken[SERVER_CONNECTION]);
    append_model_gauge(&text, models, "steno_model_loaded", "Whether the model is in memory.", is_loaded);
    append_model_gauge(&text, models, "steno_model_fell_back",
                       "Whether it runs on the CPU for want of the GPU.", fell_back);
    metrics_append(&text, &server->metrics);
    json_decref(models);
    request_reply_text(request, 200, "text/plain; version=0.0.4; charset=utf-8", &text);
}
