/* A chunk's four spectra go through four convolutions that leave one row, then an LSTM step and a weighted
 * sum. Only the recurrent half of the LSTM depends on the chunks before, so the rest runs in batches. */
#include "models/silero/silero.h"

#include "base/cpu.h"
#include "base/error.h"
#include "compute/cpu/cpu.h"
#include "models/loader.h"
#include "models/lstm.h"
#include "models/silero/spectrum.h"
#include "models/silero/weights.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    RUN = 32, /* chunks at most. More would save few reads of the weights, and cost memory */
    CONVOLUTIONS = 4,
};

/* A run's counts: the rows of a signal that has this many frames for each chunk. */
enum { ONE_FRAME, TWO_FRAMES, FOUR_FRAMES };

struct steno_silero {
    steno_backend *backend; /* it holds the weights of every state and batch too */
    unsigned cpu_features;
    steno_silero_spectrum spectrum;
    steno_linear_weights convolutions[CONVOLUTIONS], input_gates, recurrent_gates;
    float *head_weights, *head_bias;
};

/* This and a batch have a back end of their own, since one thread uses a back end at a time. */
struct steno_silero_state {
    const steno_silero *silero;
    steno_backend *backend;
    steno_program *recur;  /* `hidden` to `recalled` */
    const float *recalled; /* [gates] */
    float *hidden;
    float cell[STENO_SILERO_HIDDEN];
};

struct steno_silero_batch {
    const steno_silero_spectrum *spectrum;
    steno_backend *backend;
    steno_program *encode; /* `frames` to `encoded` */
    steno_silero_frames frames;
    const float *encoded; /* a run's rows of `driven` */
    size_t chunks;
    float driven[STENO_SILERO_BATCH][STENO_SILERO_GATES]; /* what each chunk's own sound adds to the gates */
};

static steno_counts counts_of(int chunks)
{
    return (steno_counts){{[ONE_FRAME] = chunks, [TWO_FRAMES] = 2 * chunks, [FOUR_FRAMES] = 4 * chunks}};
}

/* ---- Recording ------------------------------------------------------------------------------------- */

/* The frames of a run, a row each. A row of zeros before and after each chunk is its padding:
 *     0 a a a a 0 b b b b 0 */
typedef struct signal {
    steno_view rows;
    int frames; /* of a chunk */
} signal;

static signal load_signal(steno_loader *loader, int frames, int channels, steno_buffer_use use)
{
    return (signal){steno_load_rows(loader, STENO_F32, RUN * (frames + 1) + 1, channels, use), frames};
}

/* The frames alone. */
static steno_view without_padding(steno_loader *loader, signal of)
{
    return steno_view_indexed(of.rows,
                              steno_load_index(loader, RUN * of.frames, 1, 1, of.frames, of.frames + 1));
}

static signal convolve(steno_loader *loader, steno_plan *plan, steno_linear_weights weights, signal in,
                       int stride, int count)
{
    const signal out = load_signal(loader, in.frames / stride, weights.matrix->outputs, STENO_BUFFER_DEVICE);
    steno_view taps = steno_view_columns(in.rows, 0, STENO_SILERO_TAPS * in.rows.stride);
    taps.index = steno_load_index(loader, RUN * out.frames, 0, stride, out.frames, in.frames + 1);
    steno_plan_linear(plan, count,
                      (steno_linear_op){.in = taps,
                                        .weights = weights.matrix,
                                        .bias = weights.bias,
                                        .activation = STENO_ACTIVATION_RELU,
                                        .out = without_padding(loader, out)});
    return out;
}

static steno_view project_to_gates(steno_loader *loader, steno_plan *plan, steno_linear_weights weights,
                                   steno_view in)
{
    const steno_view out = steno_load_rows(loader, STENO_F32, plan->limits.of[ONE_FRAME], STENO_SILERO_GATES,
                                           STENO_BUFFER_OUTPUT);
    steno_plan_linear(
        plan, ONE_FRAME,
        (steno_linear_op){.in = in, .weights = weights.matrix, .bias = weights.bias, .out = out});
    return out;
}

static steno_status open_backend(steno_backend **backend, const steno_silero *silero, steno_error *error)
{
    return steno_cpu_backend_open(backend, NULL, STENO_PRECISION_F32, silero->cpu_features, error);
}

static steno_status load_batch(steno_silero_batch *batch, const steno_silero *silero, steno_error *error)
{
    STENO_TRY(open_backend(&batch->backend, silero, error));
    steno_loader *loader = &(steno_loader){.backend = batch->backend};
    steno_plan plan = {.limits = counts_of(RUN)};
    const signal spectra = load_signal(loader, STENO_SILERO_FRAMES, STENO_SILERO_BINS, STENO_BUFFER_INPUT);
    signal x = convolve(loader, &plan, silero->convolutions[0], spectra, 1, FOUR_FRAMES);
    x = convolve(loader, &plan, silero->convolutions[1], x, 2, TWO_FRAMES);
    x = convolve(loader, &plan, silero->convolutions[2], x, 2, ONE_FRAME);
    x = convolve(loader, &plan, silero->convolutions[3], x, 1, ONE_FRAME);
    const steno_view driven =
        project_to_gates(loader, &plan, silero->input_gates, without_padding(loader, x));
    batch->encode = steno_load_program(loader, &plan);
    STENO_TRY(steno_loader_status(loader, error));

    const size_t stride = (size_t)spectra.rows.stride;
    batch->frames = (steno_silero_frames){.first = (float *)spectra.rows.buffer->host + stride,
                                          .chunk_stride = (STENO_SILERO_FRAMES + 1) * stride,
                                          .frame_stride = stride};
    batch->encoded = driven.buffer->host;
    batch->spectrum = &silero->spectrum;
    return STENO_OK;
}

static steno_status load(steno_silero *silero, const steno_blueprint *blueprint, steno_error *error)
{
    static const char *const convolutions[CONVOLUTIONS] = {"conv0", "conv1", "conv2", "conv3"};
    silero->cpu_features = steno_cpu_features();
    STENO_TRY(open_backend(&silero->backend, silero, error));
    steno_silero_spectrum_init(&silero->spectrum);
    steno_loader *loader = &(steno_loader){.blueprint = blueprint, .backend = silero->backend};
    for (int i = 0; i < CONVOLUTIONS; i++)
        silero->convolutions[i] = steno_load_convolution(loader, convolutions[i]);
    silero->input_gates = steno_load_linear(loader, "lstm.input");
    silero->recurrent_gates = steno_load_linear(loader, "lstm.recurrent");
    silero->head_weights = steno_load_floats(loader, "head.weight");
    silero->head_bias = steno_load_floats(loader, "head.bias");
    return steno_loader_status(loader, error);
}

static steno_status load_state(steno_silero_state *state, const steno_silero *silero, steno_error *error)
{
    STENO_TRY(open_backend(&state->backend, silero, error));
    steno_loader *loader = &(steno_loader){.backend = state->backend};
    steno_plan plan = {.limits = counts_of(1)};
    const steno_view hidden = steno_load_rows(loader, STENO_F32, 1, STENO_SILERO_HIDDEN, STENO_BUFFER_INPUT);
    const steno_view recalled = project_to_gates(loader, &plan, silero->recurrent_gates, hidden);
    state->recur = steno_load_program(loader, &plan);
    STENO_TRY(steno_loader_status(loader, error));

    state->silero = silero;
    state->hidden = hidden.buffer->host;
    state->recalled = recalled.buffer->host;
    return STENO_OK;
}

steno_status steno_silero_open(steno_silero **silero, const char *path, steno_error *error)
{
    *silero = calloc(1, sizeof **silero);
    if (!*silero)
        return STENO_FAIL_MEMORY(error);
    steno_silero_weights weights;
    steno_status status = steno_silero_weights_open(&weights, path, error);
    if (status == STENO_OK)
        status = load(*silero, &weights.blueprint, error);
    steno_silero_weights_close(&weights);
    if (status != STENO_OK) {
        steno_silero_close(*silero);
        *silero = NULL;
    }
    return status;
}

void steno_silero_close(steno_silero *silero)
{
    if (!silero)
        return;
    steno_backend_close(silero->backend);
    free(silero->head_weights);
    free(silero->head_bias);
    free(silero);
}

steno_status steno_silero_state_open(steno_silero_state **state, const steno_silero *silero,
                                     steno_error *error)
{
    *state = calloc(1, sizeof **state);
    const steno_status status = *state ? load_state(*state, silero, error) : STENO_FAIL_MEMORY(error);
    if (status != STENO_OK) {
        steno_silero_state_close(*state);
        *state = NULL;
    }
    return status;
}

void steno_silero_state_close(steno_silero_state *state)
{
    if (state)
        steno_backend_close(state->backend);
    free(state);
}

steno_status steno_silero_batch_open(steno_silero_batch **batch, const steno_silero *silero,
                                     steno_error *error)
{
    *batch = calloc(1, sizeof **batch);
    const steno_status status = *batch ? load_batch(*batch, silero, error) : STENO_FAIL_MEMORY(error);
    if (status != STENO_OK) {
        steno_silero_batch_close(*batch);
        *batch = NULL;
    }
    return status;
}

void steno_silero_batch_close(steno_silero_batch *batch)
{
    if (batch)
        steno_backend_close(batch->backend);
    free(batch);
}

/* ---- Running --------------------------------------------------------------------------------------- */

steno_status steno_silero_encode(steno_silero_batch *batch, const float *samples, size_t chunks,
                                 steno_error *error)
{
    batch->chunks = chunks;
    for (size_t first = 0; first < chunks; first += RUN) {
        const size_t count = STENO_MIN(chunks - first, RUN);
        steno_silero_spectrum_run(batch->spectrum, samples + first * STENO_SILERO_CHUNK, count,
                                  batch->frames);
        STENO_TRY(steno_backend_run(batch->backend, batch->encode, counts_of((int)count), error));
        memcpy(batch->driven[first], batch->encoded, count * sizeof *batch->driven);
    }
    return STENO_OK;
}

void steno_silero_reset(steno_silero_state *state)
{
    memset(state->hidden, 0, STENO_SILERO_HIDDEN * sizeof *state->hidden);
    memset(state->cell, 0, sizeof state->cell);
}

static steno_status step(steno_silero_state *state, const float *driven, steno_error *error)
{
    STENO_TRY(steno_backend_run(state->backend, state->recur, counts_of(1), error));
    float gates[STENO_SILERO_GATES];
    for (int i = 0; i < STENO_SILERO_GATES; i++)
        gates[i] = driven[i] + state->recalled[i];
    steno_lstm_step(gates, state->cell, state->hidden, STENO_SILERO_HIDDEN);
    return STENO_OK;
}

static float speech_probability(const steno_silero_state *state)
{
    const steno_silero *silero = state->silero;
    float logit = *silero->head_bias;
    for (int i = 0; i < STENO_SILERO_HIDDEN; i++) {
        const float rectified = (state->hidden[i] + fabsf(state->hidden[i])) / 2; /* with no branch */
        logit += silero->head_weights[i] * rectified;
    }
    return 1 / (1 + expf(-logit));
}

steno_status steno_silero_judge(steno_silero_state *state, const steno_silero_batch *batch,
                                float *probabilities, steno_error *error)
{
    for (size_t i = 0; i < batch->chunks; i++) {
        STENO_TRY(step(state, batch->driven[i], error));
        probabilities[i] = speech_probability(state);
    }
    return STENO_OK;
}
