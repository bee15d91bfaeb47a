#include "models/transducer/decoder.h"

#include "base/cpu.h"
#include "base/error.h"
#include "compute/cpu/cpu.h"
#include "models/lstm.h"

#include <stdio.h>
#include <string.h>

enum { ROWS };                    /* the one count of these plans */
enum { GATED_ROWS_PER_TASK = 2 }; /* fewer are not worth handing to another core */

static float *host_row(steno_view view, int row)
{
    return (float *)view.buffer->host + (size_t)row * (size_t)view.stride;
}

/* ---- Loading --------------------------------------------------------------------------------------- */

static steno_view load_rows(steno_loader *loader, int columns, steno_buffer_use use)
{
    return steno_load_rows(loader, STENO_F32, TRANSDUCER_STEP_ROWS, columns, use);
}

static steno_plan new_plan(void)
{
    return (steno_plan){.limits = {{TRANSDUCER_STEP_ROWS}}};
}

static void plan_product(steno_plan *plan, steno_linear_weights weights, steno_view in, steno_view residual,
                         steno_view out)
{
    steno_plan_linear(
        plan, ROWS,
        (steno_linear_op){
            .in = in, .weights = weights.matrix, .bias = weights.bias, .residual = residual, .out = out});
}

/* `side` is "ih" or "hh". */
static steno_linear_weights load_gates(steno_loader *loader, const char *side, int layer)
{
    char weight[48], bias[48];
    snprintf(weight, sizeof weight, "decoder.lstm.weight_%s_l%d", side, layer);
    snprintf(bias, sizeof bias, "decoder.lstm.bias_%s_l%d", side, layer);
    const steno_matrix *matrix = steno_load_matrix(loader, weight);
    return (steno_linear_weights){matrix, steno_load_parameter(loader, bias).buffer};
}

static void load_predictor(transducer_decoder *decoder, steno_loader *loader)
{
    const int width = decoder->shape->predictor_width;
    const steno_view nothing = {0};
    decoder->embedding = steno_load_tensor(loader, "decoder.embedding.weight");
    decoder->input = load_rows(loader, width, STENO_BUFFER_INPUT);
    decoder->recurrent = load_rows(loader, width, STENO_BUFFER_INPUT);
    decoder->gates = load_rows(loader, 4 * width, STENO_BUFFER_OUTPUT);
    decoder->projected = load_rows(loader, width, STENO_BUFFER_OUTPUT);
    for (int layer = 0; layer < decoder->shape->predictor_layers; layer++) {
        steno_plan plan = new_plan();
        plan_product(&plan, load_gates(loader, "ih", layer), decoder->input, nothing, decoder->gates);
        plan_product(&plan, load_gates(loader, "hh", layer), decoder->recurrent, decoder->gates,
                     decoder->gates);
        decoder->layers[layer] = steno_load_program(loader, &plan);
    }
    steno_plan plan = new_plan();
    plan_product(&plan, steno_load_linear(loader, "decoder.decoder_projector"), decoder->input, nothing,
                 decoder->projected);
    decoder->projection = steno_load_program(loader, &plan);
}

static void load_joint(transducer_decoder *decoder, steno_loader *loader)
{
    const conformer_shape *shape = decoder->shape;
    const int tokens = shape->pieces + 1;
    steno_plan plan = new_plan();
    if (shape->predictor_layers > 0) {
        decoder->joined = load_rows(loader, shape->predictor_width, STENO_BUFFER_INPUT);
        decoder->logits = load_rows(loader, tokens + shape->durations.count, STENO_BUFFER_OUTPUT);
        plan_product(&plan, steno_load_linear(loader, "joint.head"), decoder->joined, (steno_view){0},
                     decoder->logits);
    } else {
        decoder->logits = load_rows(loader, tokens, STENO_BUFFER_INPUT);
    }
    decoder->rules =
        steno_load_table(loader, TRANSDUCER_STEP_ROWS, sizeof(steno_select_rule), STENO_BUFFER_INPUT);
    decoder->selections =
        steno_load_table(loader, TRANSDUCER_STEP_ROWS, sizeof(steno_selection), STENO_BUFFER_OUTPUT);
    const steno_buffer *unused = steno_load_table(loader, tokens, sizeof(int32_t), STENO_BUFFER_DEVICE);
    steno_plan_select(&plan, ROWS,
                      (steno_select_op){.logits = steno_view_columns(decoder->logits, 0, tokens),
                                        .rules = decoder->rules,
                                        .boosts = unused,
                                        .mask = unused,
                                        .out = decoder->selections});
    decoder->joint = steno_load_program(loader, &plan);
}

steno_status steno_transducer_decoder_load(transducer_decoder *decoder, const conformer_shape *shape,
                                           const steno_pieces *pieces, const steno_loader *loader,
                                           steno_pool *pool, steno_error *error)
{
    decoder->shape = shape;
    decoder->pieces = pieces;
    decoder->pool = pool;
    STENO_TRY(steno_cpu_backend_open(&decoder->backend, pool, loader->backend->precision,
                                     steno_cpu_features(), error));
    steno_loader own = *loader;
    own.backend = decoder->backend;
    own.scope[0] = '\0';
    if (shape->predictor_layers > 0)
        load_predictor(decoder, &own);
    load_joint(decoder, &own);
    return steno_loader_status(&own, error);
}

void steno_transducer_decoder_close(transducer_decoder *decoder)
{
    steno_backend_close(decoder->backend);
}

/* ---- States ---------------------------------------------------------------------------------------- */

size_t steno_transducer_row_size(const conformer_shape *shape)
{
    return (size_t)(shape->predictor_layers > 0 ? shape->predictor_width : shape->pieces + 1);
}

size_t steno_transducer_state_size(const conformer_shape *shape)
{
    return (size_t)(2 * shape->predictor_layers + 1) * (size_t)shape->predictor_width;
}

void steno_transducer_state_reset(transducer_state *state, const conformer_shape *shape)
{
    memset(state->values, 0, steno_transducer_state_size(shape) * sizeof *state->values);
    state->pending = shape->pieces;
}

/* A layer's hidden values, which its cell follows; past the last layer, the projection. */
static float *part_of(const transducer_state *state, const conformer_shape *shape, int layer)
{
    return state->values + (size_t)layer * 2 * (size_t)shape->predictor_width;
}

/* ---- A step ---------------------------------------------------------------------------------------- */

void steno_transducer_clear(transducer_decoder *decoder)
{
    decoder->rows = 0;
}

int steno_transducer_ask(transducer_decoder *decoder, transducer_question question, int candidates,
                         bool wants_blank)
{
    ((steno_select_rule *)decoder->rules->host)[decoder->rows] =
        (steno_select_rule){.probe = wants_blank ? decoder->shape->pieces : -1, .candidates = candidates};
    decoder->questions[decoder->rows] = question;
    return decoder->rows++;
}

static steno_status run(const transducer_decoder *decoder, steno_program *program, int rows,
                        steno_error *error)
{
    return steno_backend_run(decoder->backend, program, (steno_counts){{rows}}, error);
}

typedef struct gating {
    const transducer_decoder *decoder;
    transducer_state *const *states;
    int layer, count;
} gating;

static void apply_gates(void *context, int task, int worker)
{
    (void)worker;
    const gating *job = context;
    const transducer_decoder *decoder = job->decoder;
    const size_t width = (size_t)decoder->shape->predictor_width;
    const int first = task * GATED_ROWS_PER_TASK, end = STENO_MIN(first + GATED_ROWS_PER_TASK, job->count);
    for (int i = first; i < end; i++) {
        float *hidden = part_of(job->states[i], decoder->shape, job->layer);
        steno_lstm_step(host_row(decoder->gates, i), hidden + width, hidden, width);
        memcpy(host_row(decoder->input, i), hidden, width * sizeof(float));
    }
}

/* Leaves its output as the next one's input. */
static steno_status step_layer(const transducer_decoder *decoder, int layer, transducer_state *const *states,
                               int count, steno_error *error)
{
    const size_t width = (size_t)decoder->shape->predictor_width;
    for (int i = 0; i < count; i++)
        memcpy(host_row(decoder->recurrent, i), part_of(states[i], decoder->shape, layer),
               width * sizeof(float));
    STENO_TRY(run(decoder, decoder->layers[layer], count, error));
    steno_pool_run(decoder->pool, STENO_DIVIDE_UP(count, GATED_ROWS_PER_TASK), apply_gates,
                   &(gating){decoder, states, layer, count});
    return STENO_OK;
}

/* A predictor that has taken in such a tag expects nothing more, and would stay on the blank for good. */
static bool ends_utterance(const transducer_decoder *decoder, int32_t id)
{
    return id < decoder->pieces->count && decoder->pieces->of[id].kind == STENO_TOKEN_END_OF_UTTERANCE;
}

static steno_status predict(const transducer_decoder *decoder, steno_error *error)
{
    const conformer_shape *shape = decoder->shape;
    const size_t width = (size_t)shape->predictor_width;
    transducer_state *states[TRANSDUCER_STEP_ROWS];
    int count = 0;
    for (int row = 0; row < decoder->rows; row++) {
        transducer_state *state = decoder->questions[row].state;
        if (state->pending == TRANSDUCER_NO_TOKEN)
            continue;
        if (ends_utterance(decoder, state->pending))
            steno_transducer_state_reset(state, shape);
        steno_tensor_read(decoder->embedding, (size_t)state->pending * width, width,
                          host_row(decoder->input, count));
        state->pending = TRANSDUCER_NO_TOKEN;
        states[count++] = state;
    }
    for (int layer = 0; layer < shape->predictor_layers; layer++)
        STENO_TRY(step_layer(decoder, layer, states, count, error));
    STENO_TRY(run(decoder, decoder->projection, count, error));
    for (int i = 0; i < count; i++)
        memcpy(part_of(states[i], shape, shape->predictor_layers), host_row(decoder->projected, i),
               width * sizeof(float));
    return STENO_OK;
}

static void join(const float *restrict encoded, const float *restrict predicted, float *restrict out,
                 int width)
{
    for (int i = 0; i < width; i++)
        out[i] = STENO_MAX(encoded[i] + predicted[i], 0);
}

steno_status steno_transducer_run(transducer_decoder *decoder, steno_error *error)
{
    const conformer_shape *shape = decoder->shape;
    if (shape->predictor_layers > 0)
        STENO_TRY(predict(decoder, error));
    for (int row = 0; row < decoder->rows; row++) {
        const transducer_question *question = &decoder->questions[row];
        if (shape->predictor_layers > 0)
            join(question->encoded, part_of(question->state, shape, shape->predictor_layers),
                 host_row(decoder->joined, row), shape->predictor_width);
        else
            memcpy(host_row(decoder->logits, row), question->encoded,
                   steno_transducer_row_size(shape) * sizeof(float));
    }
    STENO_TRY(run(decoder, decoder->joint, decoder->rows, error));
    for (int row = 0; row < decoder->rows; row++)
        if (steno_transducer_answer(decoder, row)->count == 0)
            return STENO_FAIL(error, STENO_ERROR_FORMAT,
                              "the decoder gave numbers that are not finite; the model's file is damaged");
    return STENO_OK;
}

const steno_selection *steno_transducer_answer(const transducer_decoder *decoder, int row)
{
    return (const steno_selection *)decoder->selections->host + row;
}

const float *steno_transducer_duration_logits(const transducer_decoder *decoder, int row)
{
    return host_row(decoder->logits, row) + decoder->shape->pieces + 1;
}
