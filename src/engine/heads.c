/* The tools for a model's decoders. */
#include "base/error.h"
#include "engine/options.h"
#include "engine/recording.h"
#include "engine/tools.h"
#include "models/conformer/shape.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    ROW_SAMPLES = CONFORMER_SUBSAMPLING * STENO_MEL_HOP,
    /* Windows overlap by twice this, and each gives only the rows that have so much context on both sides. */
    MARGIN_ROWS = 30,
};

static int32_t find_piece(const steno_vocabulary *vocabulary, const char *text)
{
    for (int32_t id = 0; (size_t)id < vocabulary->ends.count; id++) {
        const steno_piece piece = steno_vocabulary_piece(vocabulary, id);
        if (piece.size == strlen(text) && memcmp(piece.bytes, text, piece.size) == 0)
            return id;
    }
    return -1;
}

static bool read_shape(conformer_shape *shape, const steno_blueprint *blueprint)
{
    return steno_conformer_shape_read(shape, blueprint->keys, "", NULL) == STENO_OK;
}

steno_heads steno_heads_of(const steno_model *model)
{
    const steno_vocabulary *vocabulary = &model->file.checkpoint.vocabulary;
    conformer_shape shape;
    const bool is_conformer = read_shape(&shape, &model->file.blueprint);
    return (steno_heads){
        .has_ctc = is_conformer && shape.has_ctc,
        .has_transducer = is_conformer && shape.predictor_layers > 0,
        .can_be_told_language = model->network->language_sense != STENO_LANGUAGE_UNTOLD,
        .classes = is_conformer ? shape.pieces + 1 : (int)vocabulary->ends.count,
        .end_of_utterance = find_piece(vocabulary, "<EOU>"),
    };
}

/* ---- The CTC head alone ---------------------------------------------------------------------------- */

static steno_status drop_transducer(steno_blueprint *blueprint, steno_error *error)
{
    conformer_shape shape;
    if (!read_shape(&shape, blueprint) || !shape.has_ctc)
        return STENO_FAIL(error, STENO_ERROR_UNSUPPORTED, "%s has no CTC head", blueprint->name);
    shape.predictor_layers = shape.durations.count = 0;
    json_t *keys = steno_conformer_shape_keys(&shape);
    if (!keys)
        return STENO_FAIL_MEMORY(error);
    json_decref(blueprint->keys);
    blueprint->keys = keys;
    return STENO_OK;
}

static steno_status load_ctc(steno_model *model, const char *path, const steno_model_options *options,
                             steno_error *error)
{
    STENO_TRY(steno_model_file_open(&model->file, path, error));
    STENO_TRY(drop_transducer(&model->file.blueprint, error));
    return steno_model_load(model, options, error);
}

steno_status steno_heads_open_ctc(steno_model **opened, const char *path, const steno_model_options *options,
                                  steno_error *error)
{
    steno_model *model = steno_model_create();
    const steno_status status = model ? load_ctc(model, path, options, error) : STENO_FAIL_MEMORY(error);
    if (status != STENO_OK)
        steno_model_close(model);
    *opened = status == STENO_OK ? model : NULL;
    return status;
}

/* ---- Scores ---------------------------------------------------------------------------------------- */

typedef struct scorer {
    steno_client client;
    steno_recording recording;
    size_t classes;
    steno_samples values;
} scorer;

static steno_status decode(scorer *it, steno_pending *window, steno_error *error)
{
    const steno_window request = {.language = it->recording.language};
    STENO_TRY(steno_pending_submit(window, STENO_NO_CREW, &it->recording.settings, request, error));
    for (;;) {
        const uint64_t news = steno_client_news(&it->client);
        const steno_status status = steno_pending_collect(window, error);
        if (status != STENO_AGAIN)
            return status;
        steno_client_await(&it->client, news, INFINITY);
    }
}

/* Keeps rows from `first` up to `end`, as far as there are any. */
static steno_status keep_rows(scorer *it, const steno_decoding *decoding, size_t first, size_t end,
                              steno_error *error)
{
    end = STENO_MIN(end, decoding->score_rows);
    if (first >= end)
        return STENO_OK;
    const size_t count = (end - first) * it->classes;
    if (!STENO_ARRAY_RESERVE(&it->values, count))
        return STENO_FAIL_MEMORY(error);
    memcpy(it->values.items + it->values.count, decoding->scores + first * it->classes,
           count * sizeof(float));
    it->values.count += count;
    return STENO_OK;
}

static steno_status score_tape(scorer *it, steno_error *error)
{
    const steno_tape *tape = &it->recording.tape;
    const int64_t end = steno_tape_end(tape);
    steno_status status = STENO_OK;
    for (steno_span span = {0}; span.end < end && status == STENO_OK;) {
        span.start = STENO_MAX(span.end - (int64_t)2 * MARGIN_ROWS * ROW_SAMPLES, 0);
        span.end = STENO_MIN(span.start + STENO_WINDOW_SAMPLES, end);
        steno_pending *window = steno_pending_create(it->recording.model, &it->client, tape,
                                                     (steno_cut){STENO_CUT_CLOSED, span}, end);
        status = window ? decode(it, window, error) : STENO_FAIL_MEMORY(error);
        if (status == STENO_OK)
            status = keep_rows(it, &window->decoding, span.start > 0 ? MARGIN_ROWS : 0,
                               span.end < end ? STENO_WINDOW_SAMPLES / ROW_SAMPLES - MARGIN_ROWS : SIZE_MAX,
                               error);
        steno_pending_free(window);
    }
    return status;
}

static steno_status score(scorer *it, steno_model *model, const float *samples, size_t count,
                          const steno_stream_options *options, steno_error *error)
{
    steno_recording *recording = &it->recording;
    STENO_TRY(steno_recording_open(recording, model, &it->client, options, error));
    recording->settings.style.wants_scores = true;
    STENO_TRY(steno_listener_write(&recording->listener, &recording->tape, samples, count, error));
    STENO_TRY(steno_listener_drain(&recording->listener, &recording->tape, error));
    return score_tape(it, error);
}

steno_status steno_heads_score(steno_scores *scores, steno_model *model, const float *samples, size_t count,
                               int sample_rate, steno_error *error)
{
    *scores = (steno_scores){0};
    const steno_heads heads = steno_heads_of(model);
    if (!heads.has_ctc || heads.has_transducer)
        return STENO_FAIL(error, STENO_ERROR_UNSUPPORTED, "%s does not decode with CTC", model->info.name);
    for (size_t i = 0; i < count; i++) /* or the GPU would get the blame */
        if (!isfinite(samples[i] * samples[i]))
            return STENO_FAIL(error, STENO_ERROR_ARGUMENT, "sample %zu is %g, which is no audio", i,
                              (double)samples[i]);
    steno_stream_options plain, options;
    steno_stream_options_init(&plain, sizeof plain);
    plain.sample_rate = sample_rate;
    plain.sequential = true;
    plain.vad = false;
    STENO_TRY(steno_stream_options_read(&options, &plain, error));

    scorer it = {.classes = (size_t)heads.classes};
    steno_client_init(&it.client);
    const steno_status status = score(&it, model, samples, count, &options, error);
    steno_recording_close(&it.recording);
    steno_client_destroy(&it.client);
    if (status == STENO_OK)
        *scores = (steno_scores){it.values.items, it.values.count / it.classes};
    else
        free(it.values.items);
    return status;
}
