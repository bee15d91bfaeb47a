#include "compute/reference.h"

#include "base/random.h"
#include "support/support.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* ---- Operands -------------------------------------------------------------------------------------- */

reference_twin *reference_find(reference_twin *twins, const void *original)
{
    for (; twins; twins = twins->next)
        if (twins->original == original)
            return twins;
    support_fail(__FILE__, __LINE__, "an op names something that has no twin");
}

size_t reference_row_start(reference_twin *twins, steno_view view, int row)
{
    if (view.index)
        row = ((const int32_t *)reference_find(twins, view.index)->table)[row];
    const size_t start = view.offset + (size_t)view.stride * (size_t)row;
    assert_true(start + (size_t)view.columns <= view.buffer->elements);
    return start;
}

double *reference_row(reference_twin *twins, steno_view view, int row)
{
    return reference_find(twins, view.buffer)->values + reference_row_start(twins, view, row);
}

static double *new_row(int count)
{
    return support_allocate((size_t)count, sizeof(double));
}

static double dot(const double *a, const double *b, int count)
{
    double sum = 0;
    for (int i = 0; i < count; i++)
        sum += a[i] * b[i];
    return sum;
}

static void write_row(reference_twin *twins, steno_view view, int row, const double *values)
{
    const reference_twin *twin = reference_find(twins, view.buffer);
    const size_t start = reference_row_start(twins, view, row);
    const double magnitude = sqrt(dot(values, values, view.columns) / view.columns);
    for (int i = 0; i < view.columns; i++) {
        twin->values[start + i] = values[i];
        twin->magnitudes[start + i] = magnitude;
    }
}

static double log_sum_exp(const double *values, int count)
{
    double largest = -INFINITY;
    for (int i = 0; i < count; i++)
        largest = fmax(largest, values[i]);
    if (isinf(largest))
        return largest;
    double sum = 0;
    for (int i = 0; i < count; i++)
        sum += exp(values[i] - largest);
    return largest + log(sum);
}

/* ---- Row-wise ops ---------------------------------------------------------------------------------- */

/* In place, if there is a norm. */
static void apply_norm(reference_twin *twins, steno_norm norm, double *x, int count)
{
    if (!norm.gain)
        return;
    double mean = 0;
    for (int i = 0; i < count; i++)
        mean += x[i] / count;
    for (int i = 0; i < count; i++)
        x[i] -= mean;
    const double deviation = sqrt(dot(x, x, count) / count + STENO_NORM_EPSILON);
    const double *gain = reference_find(twins, norm.gain)->values;
    const double *bias = reference_find(twins, norm.bias)->values;
    for (int i = 0; i < count; i++)
        x[i] = x[i] / deviation * gain[i] + bias[i];
}

/* For `free`. */
static double *read_normed(reference_twin *twins, steno_view view, int row, steno_norm norm)
{
    double *x = new_row(view.columns);
    memcpy(x, reference_row(twins, view, row), (size_t)view.columns * sizeof *x);
    apply_norm(twins, norm, x, view.columns);
    return x;
}

static double activate(steno_activation activation, double x)
{
    switch (activation) {
    case STENO_ACTIVATION_GELU:
        return x * (1 + erf(x / sqrt(2))) / 2;
    case STENO_ACTIVATION_RELU:
        return fmax(x, 0);
    case STENO_ACTIVATION_SILU:
        return x / (1 + exp(-x));
    case STENO_ACTIVATION_NONE:
        break;
    }
    return x;
}

static void run_linear(reference_twin *twins, const steno_linear_op *op, int row)
{
    const int inputs = op->weights->inputs;
    const double *weights = reference_find(twins, op->weights)->values;
    const double *bias = op->bias ? reference_find(twins, op->bias)->values : NULL;
    const double *residual = op->residual.buffer ? reference_row(twins, op->residual, row) : NULL;
    double *x = read_normed(twins, op->in, row, op->norm);
    double *y = new_row(op->weights->outputs);
    for (int n = 0; n < op->weights->outputs; n++) {
        const double product = dot(weights + (size_t)n * inputs, x, inputs) + (bias ? bias[n] : 0);
        y[n] = (residual ? residual[n] : 0) + op->scale * activate(op->activation, product);
    }
    write_row(twins, op->out, row, y);
    if (op->cache.buffer)
        write_row(twins, op->cache, row, y + op->out.columns);
    free(x);
    free(y);
}

static void run_norm(reference_twin *twins, const steno_norm_op *op, int row)
{
    double *x = read_normed(twins, op->in, row, op->norm);
    write_row(twins, op->out, row, x);
    free(x);
}

/* ---- Depthwise convolutions ------------------------------------------------------------------------ */

static void run_convolve(reference_twin *twins, const steno_convolve_op *op, int row)
{
    const int channels = op->out.columns;
    const int32_t *sources = reference_find(twins, op->sources)->table;
    const double *filter = reference_find(twins, op->filter)->values;
    double *out = new_row(channels);
    memcpy(out, filter + (size_t)op->taps * (size_t)channels, (size_t)channels * sizeof *out);
    for (int tap = 0; tap < op->taps; tap++) {
        const int source = sources[row * op->taps + tap];
        const double *in = source == STENO_NO_SOURCE ? NULL : reference_row(twins, op->in, source);
        for (int c = 0; in && c < channels; c++)
            out[c] += filter[tap * channels + c] * in[c] / (1 + exp(-in[channels + c]));
    }
    apply_norm(twins, op->norm, out, channels);
    for (int c = 0; c < channels; c++)
        out[c] = activate(STENO_ACTIVATION_SILU, out[c]);
    write_row(twins, op->out, row, out);
    free(out);
}

static double read_pixel(reference_twin *twins, const steno_subsample_op *op, int line, int bin, int channel)
{
    if (line == STENO_NO_SOURCE || bin < 0 || bin >= op->in_bins)
        return 0;
    if (!op->expansion)
        return reference_row(twins, op->in, line * op->in_bins + bin)[channel];
    const double *filter = reference_find(twins, op->expansion)->values;
    double sum = filter[9 * op->out.columns + channel];
    for (int tap = 0; tap < 9; tap++) {
        const int mel = 2 * bin - op->padding + tap % 3;
        if (mel >= 0 && mel < op->in.columns)
            sum +=
                filter[tap * op->out.columns + channel] * reference_row(twins, op->in, line + tap / 3)[mel];
    }
    return fmax(sum, 0);
}

static void run_subsample(reference_twin *twins, const steno_subsample_op *op, int pixel)
{
    const int channels = op->out.columns, line = pixel / op->bins,
              first_bin = 2 * (pixel % op->bins) - op->padding;
    const int32_t *sources = reference_find(twins, op->sources)->table;
    const double *filter = reference_find(twins, op->filter)->values;
    double *out = new_row(channels);
    for (int c = 0; c < channels; c++) {
        out[c] = filter[9 * channels + c];
        for (int tap = 0; tap < 9; tap++)
            out[c] += filter[tap * channels + c] *
                      read_pixel(twins, op, sources[3 * line + tap / 3], first_bin + tap % 3, c);
    }
    write_row(twins, op->out, pixel, out);
    free(out);
}

/* ---- Attention ------------------------------------------------------------------------------------- */

enum half { KEYS, VALUES };

static steno_group group_at(reference_twin *twins, steno_groups groups, int index)
{
    const steno_group group = ((const steno_group *)reference_find(twins, groups.table)->table)[index];
    assert_true(group.rows <= groups.max_rows && group.keys <= groups.max_keys);
    return group;
}

static double *stored_row(reference_twin *twins, const steno_kv_store *store, int slot, int key,
                          enum half half)
{
    const size_t row = ((size_t)slot * store->max_keys + key) * 2 + half;
    return reference_find(twins, store)->values + row * store->heads * store->head_size;
}

static const double *attended_row(reference_twin *twins, const steno_attention_op *op, steno_group group,
                                  int key, enum half half)
{
    if (op->store)
        return stored_row(twins, op->store, group.first_key, key, half);
    return reference_row(twins, half == KEYS ? op->keys : op->values, group.first_key + key);
}

/* Of the group's query `i` and key `j`, in the head whose `size` columns start at `first`. */
static double score(reference_twin *twins, const steno_attention_op *op, steno_group group, int i, int j,
                    int first, int size)
{
    const double *query = reference_row(twins, op->queries, group.first_row + i) + first;
    const double *key = attended_row(twins, op, group, j, KEYS) + first;
    const steno_relative *relative = &op->relative;
    if (!relative->table.buffer)
        return dot(query, key, size);

    const int distance = group.position + i - j;
    const double *place = reference_row(twins, relative->table, relative->zero_row + distance) + first;
    const double *content_bias = reference_find(twins, relative->content_bias)->values + first;
    const double *position_bias = reference_find(twins, relative->position_bias)->values + first;
    return dot(query, key, size) + dot(content_bias, key, size) + dot(query, place, size) +
           dot(position_bias, place, size);
}

static void attend(reference_twin *twins, const steno_attention_op *op, steno_group group, int i)
{
    const int size = op->queries.columns / op->heads;
    double *scores = new_row(group.keys);
    double *out = new_row(op->out.columns);
    for (int first = 0; first < op->queries.columns; first += size) {
        for (int j = 0; j < group.keys; j++)
            scores[j] = op->scale * score(twins, op, group, i, j, first, size);
        const double total = log_sum_exp(scores, group.keys);
        for (int j = 0; j < group.keys; j++) {
            const double weight = exp(scores[j] - total);
            const double *value = attended_row(twins, op, group, j, VALUES);
            for (int d = first; d < first + size; d++)
                out[d] += weight * value[d];
        }
    }
    write_row(twins, op->out, group.first_row + i, out);
    free(scores);
    free(out);
}

static void run_attention(reference_twin *twins, const steno_attention_op *op, int index)
{
    const steno_group group = group_at(twins, op->groups, index);
    for (int i = 0; i < group.rows; i++)
        attend(twins, op, group, i);
}

static void run_store(reference_twin *twins, const steno_store_op *op, int index)
{
    const steno_group group = group_at(twins, op->groups, index);
    const size_t size = (size_t)op->keys.columns * sizeof(double);
    for (int j = 0; j < group.rows; j++) {
        memcpy(stored_row(twins, op->store, group.first_key, j, KEYS),
               reference_row(twins, op->keys, group.first_row + j), size);
        memcpy(stored_row(twins, op->store, group.first_key, j, VALUES),
               reference_row(twins, op->values, group.first_row + j), size);
    }
}

static void run_scores(reference_twin *twins, const steno_scores_op *op, int index)
{
    const steno_group group = group_at(twins, op->groups, index);
    const int size = op->store->head_size;
    const int first = op->head * size;
    steno_view out = op->out;
    out.columns = group.keys;
    double *scores = new_row(group.keys);
    for (int row = group.first_row; row < group.first_row + group.rows; row++) {
        const double *query = reference_row(twins, op->queries, row) + first;
        for (int j = 0; j < group.keys; j++) {
            const double *key = stored_row(twins, op->store, group.first_key, j, KEYS) + first;
            scores[j] = op->scale * dot(query, key, size);
        }
        write_row(twins, out, row, scores);
    }
    free(scores);
}

void reference_run(reference_twin *twins, const steno_op *op, int count)
{
    for (int i = 0; i < count; i++) {
        switch (op->kind) {
        case STENO_OP_LINEAR:
            run_linear(twins, &op->linear, i);
            break;
        case STENO_OP_NORM:
            run_norm(twins, &op->norm, i);
            break;
        case STENO_OP_CONVOLVE:
            run_convolve(twins, &op->convolve, i);
            break;
        case STENO_OP_SUBSAMPLE:
            run_subsample(twins, &op->subsample, i);
            break;
        case STENO_OP_ATTENTION:
            run_attention(twins, &op->attention, i);
            break;
        case STENO_OP_STORE:
            run_store(twins, &op->store, i);
            break;
        case STENO_OP_SCORES:
            run_scores(twins, &op->scores, i);
            break;
        case STENO_OP_SELECT:
            break;
        }
    }
}

/* ---- Choosing tokens ------------------------------------------------------------------------------- */

/* The lowest id with the greatest value, or -1 if all are minus infinity. */
static int likeliest(const double *values, int count)
{
    int best = -1;
    for (int id = 0; id < count; id++)
        if (values[id] > (best < 0 ? -INFINITY : values[best]))
            best = id;
    return best;
}

static void ban(double *logits, int first, int end)
{
    for (int id = first; id < end; id++)
        logits[id] = -INFINITY;
}

static void apply_rule(reference_twin *twins, const steno_select_op *op, const steno_select_rule *rule,
                       double *logits)
{
    const int count = op->logits.columns;
    const steno_boost *boosts = reference_find(twins, op->boosts)->table;
    const uint32_t *mask = reference_find(twins, op->mask)->table;
    for (int i = rule->first_boost; i < rule->first_boost + rule->boost_count; i++)
        logits[boosts[i].id] += boosts[i].amount;
    for (int id = 0; id < count; id++)
        if (rule->use_mask && (mask[id / 32] >> (id % 32) & 1))
            logits[id] = -INFINITY;
    for (int i = 0; i < STENO_SELECT_BANS; i++)
        ban(logits, rule->bans[i].first, rule->bans[i].end);

    const int below = likeliest(logits, rule->mass_first);
    if (below >= 0 && log_sum_exp(logits + rule->mass_first, count - rule->mass_first) > logits[below])
        ban(logits, 0, rule->mass_first);
}

static double gumbel_noise(uint32_t seed, int id)
{
    return -log(-log((double)steno_random_unit(steno_random_at(seed, (uint32_t)id))));
}

static void choose(const steno_select_rule *rule, const double *logits, int count, steno_selection *selection)
{
    const bool draws = rule->temperature > 0;
    double *ranks = new_row(count);
    for (int id = 0; id < count; id++)
        ranks[id] = draws ? logits[id] / rule->temperature + gumbel_noise(rule->seed, id) : logits[id];

    const double total = log_sum_exp(logits, count);
    while (selection->count < (draws ? 1 : rule->candidates)) {
        const int id = likeliest(ranks, count);
        if (id < 0)
            break;
        selection->candidates[selection->count++] = (steno_candidate){id, (float)(logits[id] - total)};
        ranks[id] = -INFINITY;
    }
    free(ranks);
}

steno_selection reference_select(reference_twin *twins, const steno_select_op *op, int row)
{
    const int count = op->logits.columns;
    const steno_select_rule *rule = (const steno_select_rule *)reference_find(twins, op->rules)->table + row;
    const double *raw = reference_row(twins, op->logits, row);
    steno_selection selection = {.probe_probability = NAN};
    for (int id = 0; id < count; id++)
        if (!isfinite(raw[id]))
            return selection;

    if (rule->probe >= 0)
        selection.probe_probability = (float)exp(raw[rule->probe] - log_sum_exp(raw, count));
    double *logits = read_normed(twins, op->logits, row, (steno_norm){0});
    apply_rule(twins, op, rule, logits);
    choose(rule, logits, count, &selection);
    free(logits);
    return selection;
}
