/* libparakeet's functions for whole recordings. */
#include "context.h"

#include "base/error.h"
#include "media/recording.h"

#include <stdlib.h>

static parakeet_request plain_request(parakeet_mode mode, int decoder, const char *language)
{
    return (parakeet_request){.mode = mode, .decoder = decoder, .language = language};
}

static parakeet_request nbest_request(int beam_size, int nbest, int score_norm, const char *language)
{
    return (parakeet_request){.mode = PARAKEET_NBEST,
                              .language = language,
                              .beam_size = beam_size,
                              .nbest = nbest,
                              .normalises_scores = score_norm != 0};
}

/* ---- A file ---------------------------------------------------------------------------------------- */

static steno_status on_event(void *user, int channel, const steno_event *event, double position,
                             steno_error *error)
{
    (void)channel, (void)position, (void)error;
    context_pass_event(user, event);
    return STENO_OK;
}

static steno_status read_file(steno_string *out, parakeet_ctx *ctx, const char *path,
                              const parakeet_request *request, steno_error *error)
{
    if (!path)
        return STENO_FAIL(error, STENO_ERROR_ARGUMENT, "the recording's path is NULL");
    steno_stream_options options;
    parakeet_document document;
    recording_request recording = {
        .name = path, .options = &options, .on_event = on_event, .user = &document};
    STENO_TRY(context_find_model(&recording.model, ctx, request->decoder, error));
    STENO_TRY(parakeet_request_options(&options, request, recording.model, error));
    STENO_TRY(media_open(&recording.reader, path, &(media_options){.warn = context_warn}, error));
    parakeet_document_init(&document, request, recording.model);
    const steno_status status = recording_transcribe(&recording, error);
    parakeet_document_take(out, &document);
    parakeet_document_free(&document);
    media_close(recording.reader);
    return status;
}

static char *transcribe_file(parakeet_ctx *ctx, const char *path, parakeet_request request)
{
    steno_string out = {0};
    steno_error error;
    return ctx ? context_conclude_text(ctx, &out, read_file(&out, ctx, path, &request, &error), &error)
               : NULL;
}

char *parakeet_capi_transcribe_path(parakeet_ctx *ctx, const char *wav_path, int decoder)
{
    return parakeet_capi_transcribe_path_lang(ctx, wav_path, decoder, NULL);
}

char *parakeet_capi_transcribe_path_lang(parakeet_ctx *ctx, const char *wav_path, int decoder,
                                         const char *target_lang)
{
    return transcribe_file(ctx, wav_path, plain_request(PARAKEET_TEXT, decoder, target_lang));
}

char *parakeet_capi_transcribe_path_json(parakeet_ctx *ctx, const char *wav_path, int decoder)
{
    return transcribe_file(ctx, wav_path, plain_request(PARAKEET_TRANSCRIPT, decoder, NULL));
}

char *parakeet_capi_transcribe_path_nbest_json(parakeet_ctx *ctx, const char *wav_path, int beam_size,
                                               int nbest, int score_norm, const char *target_lang)
{
    return transcribe_file(ctx, wav_path, nbest_request(beam_size, nbest, score_norm, target_lang));
}

/* ---- Clips in memory ------------------------------------------------------------------------------- */

typedef struct clip_batch {
    /* The caller's: each clip by itself, or all of them end to end. */
    const float *const *starts;
    const float *joined;
    const int *lengths;
    int count, sample_rate;
    /* Likewise the results. */
    char **texts;
    steno_string *out;

    parakeet_request request;
    steno_model *model;
    steno_stream_options options;
} clip_batch;

typedef struct open_clip {
    steno_stream *stream; /* NULL: this place is free */
    parakeet_document document;
} open_clip;

static steno_status check_clips(const clip_batch *batch, steno_error *error)
{
    if (batch->count < 0 || !batch->lengths || (!batch->starts && !batch->joined))
        return STENO_FAIL(error, STENO_ERROR_ARGUMENT, "the clips are NULL, or their number is negative");
    for (int i = 0; i < batch->count; i++)
        if (batch->lengths[i] < 0 || (batch->starts && !batch->starts[i]))
            return STENO_FAIL(error, STENO_ERROR_ARGUMENT,
                              "the samples are NULL, or their number is negative");
    return STENO_OK;
}

/* Clips are begun in their order. */
static steno_status begin_clip(open_clip *clip, clip_batch *batch, int index, steno_error *error)
{
    const float *samples = batch->starts ? batch->starts[index] : batch->joined;
    if (!batch->starts)
        batch->joined += batch->lengths[index];
    STENO_TRY(steno_stream_open(&clip->stream, batch->model, &batch->options, error));
    parakeet_document_init(&clip->document, &batch->request, batch->model);
    STENO_TRY(context_write(clip->stream, &clip->document, samples, batch->lengths[index], error));
    return steno_stream_finish(clip->stream, error);
}

static void close_clip(open_clip *clip)
{
    if (clip->stream)
        parakeet_document_free(&clip->document);
    steno_stream_close(clip->stream);
    clip->stream = NULL;
}

static steno_status end_clip(open_clip *clip, const clip_batch *batch, int index, steno_error *error)
{
    const steno_event *event;
    do {
        STENO_TRY(steno_stream_next(clip->stream, &event, -1, error));
        context_pass_event(&clip->document, event);
    } while (event->type != STENO_EVENT_END);
    steno_string own = {0}, *out = batch->texts ? &own : batch->out;
    steno_string_format(out, "%s", !batch->texts && index > 0 ? "," : "");
    parakeet_document_take(out, &clip->document);
    close_clip(clip);
    if (batch->texts)
        batch->texts[index] = own.items;
    return out->failed ? STENO_FAIL_MEMORY(error) : STENO_OK;
}

/* As many clips are under way as the model decodes together. */
static steno_status run_clips(clip_batch *batch, open_clip *ring, int places, steno_error *error)
{
    for (int begun = 0, ended = 0; ended < batch->count; ended++) {
        for (; begun < batch->count && begun - ended < places; begun++)
            STENO_TRY(begin_clip(&ring[begun % places], batch, begun, error));
        STENO_TRY(end_clip(&ring[ended % places], batch, ended, error));
    }
    return STENO_OK;
}

static steno_status read_clips(clip_batch *batch, parakeet_ctx *ctx, steno_error *error)
{
    STENO_TRY(check_clips(batch, error));
    STENO_TRY(context_find_model(&batch->model, ctx, batch->request.decoder, error));
    STENO_TRY(parakeet_request_options(&batch->options, &batch->request, batch->model, error));
    batch->options.sample_rate = batch->sample_rate;
    const int places = STENO_CLAMP(batch->count, 1, steno_model_get_info(batch->model)->batch_size);
    open_clip *ring = calloc((size_t)places, sizeof *ring);
    if (!ring)
        return STENO_FAIL_MEMORY(error);
    const steno_status status = run_clips(batch, ring, places, error);
    for (int i = 0; i < places; i++)
        close_clip(&ring[i]);
    free(ring);
    return status;
}

static char *transcribe_clip(parakeet_ctx *ctx, const float *samples, int count, int sample_rate,
                             parakeet_request request)
{
    steno_string out = {0};
    steno_error error;
    clip_batch batch = {.starts = &samples,
                        .lengths = &count,
                        .count = 1,
                        .sample_rate = sample_rate,
                        .out = &out,
                        .request = request};
    return ctx ? context_conclude_text(ctx, &out, read_clips(&batch, ctx, &error), &error) : NULL;
}

char *parakeet_capi_transcribe_pcm(parakeet_ctx *ctx, const float *samples, int n_samples, int sample_rate,
                                   int decoder)
{
    return parakeet_capi_transcribe_pcm_lang(ctx, samples, n_samples, sample_rate, decoder, NULL);
}

char *parakeet_capi_transcribe_pcm_lang(parakeet_ctx *ctx, const float *samples, int n_samples,
                                        int sample_rate, int decoder, const char *target_lang)
{
    return transcribe_clip(ctx, samples, n_samples, sample_rate,
                           plain_request(PARAKEET_TEXT, decoder, target_lang));
}

char *parakeet_capi_transcribe_pcm_nbest_json(parakeet_ctx *ctx, const float *samples, int n_samples,
                                              int sample_rate, int beam_size, int nbest, int score_norm,
                                              const char *target_lang)
{
    return transcribe_clip(ctx, samples, n_samples, sample_rate,
                           nbest_request(beam_size, nbest, score_norm, target_lang));
}

int parakeet_capi_transcribe_pcm_batch(parakeet_ctx *ctx, const float *const *samples, const int *n_samples,
                                       int n_clips, int sample_rate, int decoder, char **out)
{
    return parakeet_capi_transcribe_pcm_batch_lang(ctx, samples, n_samples, n_clips, sample_rate, decoder,
                                                   NULL, out);
}

static int result_of(steno_status status)
{
    return status == STENO_OK ? 0 : status == STENO_ERROR_ARGUMENT ? 1 : status == STENO_ERROR_MEMORY ? 2 : 3;
}

int parakeet_capi_transcribe_pcm_batch_lang(parakeet_ctx *ctx, const float *const *samples,
                                            const int *n_samples, int n_clips, int sample_rate, int decoder,
                                            const char *target_lang, char **out)
{
    for (int i = 0; out && i < n_clips; i++)
        out[i] = NULL;
    if (!ctx)
        return result_of(STENO_ERROR_ARGUMENT);
    if (!out)
        return result_of(context_refuse(ctx, "the array for the texts is NULL"));
    steno_error error;
    clip_batch batch = {.starts = samples,
                        .lengths = n_samples,
                        .count = n_clips,
                        .sample_rate = sample_rate,
                        .texts = out,
                        .request = plain_request(PARAKEET_TEXT, decoder, target_lang)};
    const steno_status status = read_clips(&batch, ctx, &error);
    for (int i = 0; status != STENO_OK && i < n_clips; i++) {
        free(out[i]);
        out[i] = NULL;
    }
    return result_of(context_conclude(ctx, status, &error));
}

char *parakeet_capi_transcribe_pcm_batch_json(parakeet_ctx *ctx, const float *samples_concat,
                                              const int *n_samples, int n_clips, int sample_rate, int decoder)
{
    return parakeet_capi_transcribe_pcm_batch_json_lang(ctx, samples_concat, n_samples, n_clips, sample_rate,
                                                        decoder, NULL);
}

char *parakeet_capi_transcribe_pcm_batch_json_lang(parakeet_ctx *ctx, const float *samples_concat,
                                                   const int *n_samples, int n_clips, int sample_rate,
                                                   int decoder, const char *target_lang)
{
    if (!ctx)
        return NULL;
    steno_string out = {0};
    steno_error error;
    clip_batch batch = {.joined = samples_concat,
                        .lengths = n_samples,
                        .count = n_clips,
                        .sample_rate = sample_rate,
                        .out = &out,
                        .request = plain_request(PARAKEET_TRANSCRIPT, decoder, target_lang)};
    steno_string_format(&out, "[");
    const steno_status status = read_clips(&batch, ctx, &error);
    steno_string_format(&out, "]");
    return context_conclude_text(ctx, &out, status, &error);
}

/* ---- Scores ---------------------------------------------------------------------------------------- */

static steno_status read_scores(steno_scores *scores, parakeet_ctx *ctx, const float *samples, int count,
                                int sample_rate, steno_error *error)
{
    steno_model *model;
    STENO_TRY(check_clips(&(clip_batch){.starts = &samples, .lengths = &count, .count = 1}, error));
    STENO_TRY(context_find_model(&model, ctx, PARAKEET_CTC, error));
    return steno_heads_score(scores, model, samples, (size_t)count, sample_rate, error);
}

int parakeet_capi_transcribe_pcm_logits(parakeet_ctx *ctx, const float *samples, int n_samples,
                                        int sample_rate, float **out_logits, int *out_T,
                                        int *out_vocab_plus_1)
{
    if (!ctx)
        return result_of(STENO_ERROR_ARGUMENT);
    if (!out_logits || !out_T || !out_vocab_plus_1)
        return result_of(context_refuse(ctx, "a place for the scores is NULL"));
    steno_error error;
    steno_scores scores = {0};
    const steno_status status = read_scores(&scores, ctx, samples, n_samples, sample_rate, &error);
    *out_logits = scores.values;
    *out_T = (int)scores.rows;
    *out_vocab_plus_1 = status == STENO_OK ? steno_heads_of(ctx->model).classes : 0;
    return result_of(context_conclude(ctx, status, &error));
}

void parakeet_capi_free_logits(float *logits)
{
    free(logits);
}
