/* libparakeet's functions for live audio. */
#include "context.h"

#include "base/error.h"
#include "engine/tools.h"

#include <stdlib.h>

struct parakeet_stream {
    parakeet_ctx *ctx;
    steno_stream *stream;
    parakeet_document news;
};

/* steno could stream any model, but callers learn from this failure which kind they have. */
static steno_status open_stream(parakeet_stream *s, const char *language, steno_error *error)
{
    steno_model *model = s->ctx->model;
    const parakeet_request request = {.mode = PARAKEET_STREAM, .language = language};
    const steno_model_info *info = steno_model_get_info(model);
    if (info->chunk_count == 0)
        return STENO_FAIL(error, STENO_ERROR_UNSUPPORTED, "%s is not a cache-aware streaming model",
                          info->name);
    steno_stream_options options;
    STENO_TRY(parakeet_request_options(&options, &request, model, error));
    parakeet_document_init(&s->news, &request, model);
    return steno_stream_open(&s->stream, model, &options, error);
}

parakeet_stream *parakeet_capi_stream_begin(parakeet_ctx *ctx)
{
    return parakeet_capi_stream_begin_lang(ctx, NULL);
}

parakeet_stream *parakeet_capi_stream_begin_lang(parakeet_ctx *ctx, const char *target_lang)
{
    if (!ctx)
        return NULL;
    steno_error error;
    parakeet_stream *s = calloc(1, sizeof *s);
    if (s)
        s->ctx = ctx;
    const steno_status status = s ? open_stream(s, target_lang, &error) : STENO_FAIL_MEMORY(&error);
    if (context_conclude(ctx, status, &error) == STENO_OK)
        return s;
    parakeet_capi_stream_free(s);
    return NULL;
}

void parakeet_capi_stream_free(parakeet_stream *s)
{
    if (!s)
        return;
    steno_stream_close(s->stream);
    parakeet_document_free(&s->news);
    free(s);
}

/* ---- Decoding -------------------------------------------------------------------------------------- */

static steno_status catch_up(parakeet_stream *s, steno_error *error)
{
    const steno_event *event;
    steno_status status;
    while ((status = steno_tool_stream_catch_up(s->stream, &event, error)) == STENO_OK)
        context_pass_event(&s->news, event);
    return status == STENO_AGAIN ? STENO_OK : status;
}

static steno_status feed(parakeet_stream *s, const float *samples, int count, steno_error *error)
{
    if (count < 0 || (!samples && count > 0))
        return STENO_FAIL(error, STENO_ERROR_ARGUMENT, "the samples are NULL, or their number is negative");
    STENO_TRY(context_write(s->stream, &s->news, samples, count, error));
    return catch_up(s, error);
}

static steno_status flush(parakeet_stream *s, steno_error *error)
{
    STENO_TRY(steno_stream_flush(s->stream, error));
    return catch_up(s, error);
}

/* After a failure the news stays, for the next call. A caller who takes text alone never gets the words. */
static char *give_news(parakeet_stream *s, bool as_json, steno_status status, steno_error *error)
{
    steno_string out = {0};
    if (status == STENO_OK && as_json) {
        parakeet_document_take(&out, &s->news);
    } else if (status == STENO_OK) {
        parakeet_document_take_text(&out, &s->news);
        s->news.words.count = s->news.word_lines.count = 0;
    }
    return context_conclude_text(s->ctx, &out, status, error);
}

char *parakeet_capi_stream_feed(parakeet_stream *s, const float *pcm, int n_samples, int *eou_out)
{
    steno_error error;
    const size_t events = s ? s->news.events.count : 0;
    char *text = s ? give_news(s, false, feed(s, pcm, n_samples, &error), &error) : NULL;
    if (eou_out)
        *eou_out = text && s->news.events.count > events ? PARAKEET_EVENT_EOU : 0;
    return text;
}

char *parakeet_capi_stream_feed_json(parakeet_stream *s, const float *pcm, int n_samples)
{
    steno_error error;
    return s ? give_news(s, true, feed(s, pcm, n_samples, &error), &error) : NULL;
}

char *parakeet_capi_stream_finalize(parakeet_stream *s)
{
    steno_error error;
    return s ? give_news(s, false, flush(s, &error), &error) : NULL;
}

char *parakeet_capi_stream_finalize_json(parakeet_stream *s)
{
    steno_error error;
    return s ? give_news(s, true, flush(s, &error), &error) : NULL;
}

/* ---- Events ---------------------------------------------------------------------------------------- */

int parakeet_capi_stream_drain_events(parakeet_stream *s, parakeet_stream_event **out_events)
{
    if (out_events)
        *out_events = NULL;
    if (!s)
        return -1;
    if (!out_events) {
        context_refuse(s->ctx, "the place for the events is NULL");
        return -1;
    }
    context_conclude(s->ctx, STENO_OK, NULL);
    const int count = (int)s->news.events.count;
    if (count > 0) {
        *out_events = s->news.events.items;
        s->news.events.items = NULL;
        s->news.events.count = s->news.events.capacity = 0;
    }
    return count;
}

void parakeet_capi_free_events(parakeet_stream_event *events)
{
    free(events);
}
