/* Loading a model, and telling the caller what went wrong. */
#include "context.h"

#include "base/error.h"
#include "base/file.h"
#include "hub/cache.h"

#include <math.h>
#include <stdlib.h>

enum { ABI_VERSION = 6, MOST_STREAMS = 64, SAMPLES_PER_WRITE = 1 << 16 };

/* A failed load leaves no context to ask. */
static _Thread_local steno_error load_error;

int parakeet_capi_abi_version(void)
{
    return ABI_VERSION;
}

/* ---- Messages -------------------------------------------------------------------------------------- */

static void print_log(void *user, steno_log_level level, const char *message)
{
    (void)user;
    if (level == STENO_LOG_WARNING)
        fprintf(stderr, "[parakeet] warning: %s\n", message);
}

void context_warn(void *user, const steno_warning *warning)
{
    if (isnan(warning->start))
        print_log(user, STENO_LOG_WARNING, warning->message);
    else
        fprintf(stderr, "[parakeet] warning: at %.1f s: %s\n", warning->start, warning->message);
}

const char *parakeet_capi_last_error(parakeet_ctx *ctx)
{
    return ctx ? ctx->error.message : load_error.message;
}

steno_status context_conclude(parakeet_ctx *ctx, steno_status status, const steno_error *error)
{
    steno_mutex_lock(&ctx->lock);
    if (status == STENO_OK)
        ctx->error.message[0] = '\0';
    else
        steno_error_set(&ctx->error, status, "%s", error->message);
    steno_mutex_unlock(&ctx->lock);
    return status;
}

char *context_conclude_text(parakeet_ctx *ctx, steno_string *text, steno_status status, steno_error *error)
{
    if (status == STENO_OK && text->failed)
        status = STENO_FAIL_MEMORY(error);
    if (context_conclude(ctx, status, error) == STENO_OK)
        return text->items;
    steno_string_free(text);
    return NULL;
}

steno_status context_refuse(parakeet_ctx *ctx, const char *sentence)
{
    steno_error error;
    return context_conclude(ctx, STENO_FAIL(&error, STENO_ERROR_ARGUMENT, "%s", sentence), &error);
}

void parakeet_capi_free_string(char *s)
{
    free(s);
}

/* ---- Models ---------------------------------------------------------------------------------------- */

static steno_status open_runtime(parakeet_ctx *ctx, steno_error *error)
{
    parakeet_device device;
    STENO_TRY(parakeet_device_read(&device, error));
    char *cache = hub_runtime_cache();
    steno_runtime_options options;
    steno_runtime_options_init(&options, sizeof options);
    options.device = device.name;
    options.log = print_log;
    options.cache_folder = cache;
    const steno_status status = steno_runtime_open(&ctx->runtime, &options, error);
    free(cache);
    return status;
}

static steno_model_options model_options(const parakeet_ctx *ctx)
{
    steno_model_options options;
    steno_model_options_init(&options, sizeof options);
    options.runtime = ctx->runtime;
    options.max_live_streams = MOST_STREAMS;
    return options;
}

static steno_status load(parakeet_ctx *ctx, const char *path, steno_error *error)
{
    if (!path)
        return STENO_FAIL(error, STENO_ERROR_ARGUMENT, "the model's path is NULL");
    /* It may be opened again after the program has changed its folder. */
    ctx->path = steno_path_absolute(path);
    if (!ctx->path)
        return STENO_FAIL_MEMORY(error);
    STENO_TRY(open_runtime(ctx, error));
    const steno_model_options options = model_options(ctx);
    STENO_TRY(steno_model_open(&ctx->model, path, &options, error));
    const steno_model_info *info = steno_model_get_info(ctx->model);
    if (info->tier)
        fprintf(stderr, "[parakeet] using %s: %s\n", info->device, info->device_name);
    return STENO_OK;
}

parakeet_ctx *parakeet_capi_load(const char *gguf_path)
{
    parakeet_ctx *ctx = calloc(1, sizeof *ctx);
    if (ctx)
        steno_mutex_init(&ctx->lock);
    if ((ctx ? load(ctx, gguf_path, &load_error) : STENO_FAIL_MEMORY(&load_error)) == STENO_OK) {
        load_error.message[0] = '\0';
        return ctx;
    }
    parakeet_capi_free(ctx);
    return NULL;
}

void parakeet_capi_free(parakeet_ctx *ctx)
{
    if (!ctx)
        return;
    steno_model_close(ctx->ctc_model);
    steno_model_close(ctx->model);
    steno_runtime_close(ctx->runtime);
    steno_mutex_destroy(&ctx->lock);
    free(ctx->path);
    free(ctx);
}

steno_status context_find_model(steno_model **model, parakeet_ctx *ctx, int decoder, steno_error *error)
{
    const steno_heads heads = steno_heads_of(ctx->model);
    *model = ctx->model;
    if (decoder != PARAKEET_CTC || (heads.has_ctc && !heads.has_transducer))
        return STENO_OK;
    const steno_model_options options = model_options(ctx);
    steno_mutex_lock(&ctx->lock);
    const steno_status status =
        ctx->ctc_model ? STENO_OK : steno_heads_open_ctc(&ctx->ctc_model, ctx->path, &options, error);
    *model = ctx->ctc_model;
    steno_mutex_unlock(&ctx->lock);
    return status;
}

/* ---- Audio in, events out -------------------------------------------------------------------------- */

void context_pass_event(parakeet_document *document, const steno_event *event)
{
    if (event->type == STENO_EVENT_WARNING)
        context_warn(NULL, event->warning);
    parakeet_document_add(document, event);
}

steno_status context_write(steno_stream *stream, parakeet_document *document, const float *samples, int count,
                           steno_error *error)
{
    for (int done = 0; done < count;) {
        const int part = STENO_MIN(count - done, SAMPLES_PER_WRITE);
        const steno_status status = steno_stream_write(stream, samples + done, (size_t)part, error);
        if (status != STENO_AGAIN) {
            STENO_TRY(status);
            done += part;
            continue;
        }
        const steno_event *event;
        STENO_TRY(steno_stream_next(stream, &event, -1, error));
        context_pass_event(document, event);
    }
    return STENO_OK;
}
