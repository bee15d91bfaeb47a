#include "compute/plan.h"

#include "base/error.h"
#include "compute/backend.h"

#include <stdlib.h>

/* ---- Dependencies ---------------------------------------------------------------------------------- */

/* The buffers and stores that an op reads and writes, NULL where it has none. Parameters and tables are left
 * out: no op writes them. */
typedef struct footprint {
    const void *reads[5];
    const void *writes[2];
} footprint;

static footprint footprint_of(const steno_op *op)
{
    switch (op->kind) {
    case STENO_OP_LINEAR:
        return (footprint){{op->linear.in.buffer, op->linear.residual.buffer},
                           {op->linear.out.buffer, op->linear.cache.buffer}};
    case STENO_OP_NORM:
        return (footprint){{op->norm.in.buffer}, {op->norm.out.buffer}};
    case STENO_OP_CONVOLVE:
        return (footprint){{op->convolve.in.buffer}, {op->convolve.out.buffer}};
    case STENO_OP_SUBSAMPLE:
        return (footprint){{op->subsample.in.buffer}, {op->subsample.out.buffer}};
    case STENO_OP_ATTENTION:
        return (footprint){{op->attention.queries.buffer, op->attention.keys.buffer,
                            op->attention.values.buffer, op->attention.store,
                            op->attention.relative.table.buffer},
                           {op->attention.out.buffer}};
    case STENO_OP_STORE:
        return (footprint){{op->store.keys.buffer, op->store.values.buffer}, {op->store.store}};
    case STENO_OP_SCORES:
        return (footprint){{op->scores.queries.buffer, op->scores.store}, {op->scores.out.buffer}};
    case STENO_OP_SELECT:
        return (footprint){{op->select.logits.buffer}, {op->select.out}};
    }
    return (footprint){0};
}

static bool overwrites(const footprint *writer, const footprint *other)
{
    for (size_t w = 0; w < STENO_COUNT(writer->writes); w++) {
        const void *written = writer->writes[w];
        if (!written)
            continue;
        for (size_t i = 0; i < STENO_COUNT(other->reads); i++)
            if (other->reads[i] == written)
                return true;
        for (size_t i = 0; i < STENO_COUNT(other->writes); i++)
            if (other->writes[i] == written)
                return true;
    }
    return false;
}

static bool must_wait(const steno_plan *plan, const steno_op *op)
{
    const footprint later = footprint_of(op);
    for (size_t i = plan->ops.count; i-- > 0;) {
        const footprint earlier = footprint_of(&plan->ops.items[i]);
        if (overwrites(&earlier, &later) || overwrites(&later, &earlier))
            return true;
        if (plan->ops.items[i].waits)
            break;
    }
    return false;
}

/* ---- Checks. Each gives NULL, or what is wrong. ---------------------------------------------------- */

#define REQUIRE(condition, fault)                                                                            \
    do {                                                                                                     \
        if (!(condition))                                                                                    \
            return fault;                                                                                    \
    } while (0)

#define CHECK(call)                                                                                          \
    do {                                                                                                     \
        const char *const found = (call);                                                                    \
        if (found)                                                                                           \
            return found;                                                                                    \
    } while (0)

enum view_rule {
    WRITTEN = 1 << 0,
    MAY_BE_INDEXED = 1 << 1,
    MAY_BE_RAGGED = 1 << 2, /* its width need not be aligned, if it is f32 */
    ONLY_F32 = 1 << 3,
};

static bool is_table(const steno_buffer *buffer, int entries, size_t entry_size)
{
    return buffer && buffer->type == STENO_I32 &&
           buffer->elements * sizeof(int32_t) >= (size_t)entries * entry_size;
}

static bool is_parameter(const steno_buffer *buffer, int elements)
{
    return buffer && buffer->type == STENO_F32 && buffer->elements >= (size_t)elements;
}

static bool same_view(steno_view a, steno_view b)
{
    return a.buffer == b.buffer && a.offset == b.offset && a.stride == b.stride && a.index == b.index;
}

static const char *check_view(steno_view view, int rows, int columns, unsigned rules)
{
    REQUIRE(view.buffer, "a view is missing");
    const bool is_f32 = view.buffer->type == STENO_F32;
    REQUIRE(is_f32 || (view.buffer->type == STENO_F16 && !(rules & ONLY_F32)), "a view has the wrong type");
    REQUIRE(columns > 0 && view.columns == columns, "a view has the wrong width");
    REQUIRE(view.stride > 0 && view.stride % STENO_VIEW_ALIGNMENT == 0 &&
                view.offset % STENO_VIEW_ALIGNMENT == 0 &&
                (columns % STENO_VIEW_ALIGNMENT == 0 || (is_f32 && (rules & MAY_BE_RAGGED))),
            "a view is not aligned");
    if (rules & WRITTEN) {
        REQUIRE(view.buffer->use != STENO_BUFFER_INPUT, "an input is written");
        REQUIRE(view.stride >= columns, "written rows overlap");
    }
    if (view.index) {
        REQUIRE(rules & MAY_BE_INDEXED, "a view may not be indexed");
        REQUIRE(is_table(view.index, rows, sizeof(int32_t)), "an index is too short");
    }
    const size_t last_row = view.index ? 0 : (size_t)(rows - 1) * (size_t)view.stride;
    REQUIRE(view.offset + last_row + (size_t)columns <= view.buffer->elements, "a view leaves its buffer");
    return NULL;
}

static const char *check_norm_parameters(steno_norm norm, int columns)
{
    REQUIRE(is_parameter(norm.gain, columns) && is_parameter(norm.bias, columns),
            "a norm's parameters do not fit");
    return NULL;
}

static const char *check_linear_outputs(const steno_linear_op *op, int rows)
{
    const int outputs = op->weights->outputs;
    if (op->cache.buffer) {
        REQUIRE(!op->residual.buffer, "a residual comes with a cache");
        REQUIRE(op->out.columns % 16 == 0, "the cache does not start at a multiple of 16 outputs");
        CHECK(check_view(op->cache, rows, outputs - op->out.columns, WRITTEN | MAY_BE_INDEXED));
        return check_view(op->out, rows, op->out.columns, WRITTEN | MAY_BE_INDEXED);
    }
    const unsigned rules = MAY_BE_INDEXED | MAY_BE_RAGGED | (op->residual.buffer ? ONLY_F32 : 0);
    if (op->residual.buffer) {
        CHECK(check_view(op->residual, rows, outputs, rules));
        REQUIRE(op->residual.buffer != op->out.buffer || same_view(op->residual, op->out),
                "the residual overlaps the output without being it");
    }
    return check_view(op->out, rows, outputs, WRITTEN | rules);
}

static const char *check_linear(const steno_linear_op *op, int rows)
{
    REQUIRE(op->weights, "the weights are missing");
    const bool normed = op->norm.gain || op->norm.bias;
    CHECK(check_view(op->in, rows, op->weights->inputs, MAY_BE_INDEXED | (normed ? ONLY_F32 : 0)));
    if (normed)
        CHECK(check_norm_parameters(op->norm, op->weights->inputs));
    REQUIRE(!op->bias || is_parameter(op->bias, op->weights->outputs), "the bias does not fit");
    REQUIRE(op->in.buffer != op->out.buffer && op->in.buffer != op->cache.buffer,
            "the input is written while it is read");
    return check_linear_outputs(op, rows);
}

static const char *check_norm(const steno_norm_op *op, int rows)
{
    CHECK(check_view(op->in, rows, op->in.columns, ONLY_F32));
    CHECK(check_view(op->out, rows, op->in.columns, WRITTEN));
    REQUIRE(op->in.buffer != op->out.buffer || same_view(op->in, op->out),
            "the input overlaps the output without being it");
    return check_norm_parameters(op->norm, op->in.columns);
}

static const char *check_convolve(const steno_convolve_op *op, int rows)
{
    const int channels = op->out.columns;
    REQUIRE(op->taps > 0 && op->taps <= STENO_MAX_TAPS, "the number of taps is not supported");
    CHECK(check_view(op->in, 1, 2 * channels, 0));
    CHECK(check_view(op->out, rows, channels, WRITTEN));
    REQUIRE(op->in.buffer != op->out.buffer, "the input is written while it is read");
    REQUIRE(is_table(op->sources, rows * op->taps, sizeof(int32_t)), "a table is too short");
    REQUIRE(is_parameter(op->filter, (op->taps + 1) * channels), "a filter does not fit");
    return op->norm.gain || op->norm.bias ? check_norm_parameters(op->norm, channels) : NULL;
}

static const char *check_subsample(const steno_subsample_op *op, int pixels)
{
    const int channels = op->out.columns,
              filter = (STENO_SUBSAMPLE_TAPS * STENO_SUBSAMPLE_TAPS + 1) * channels;
    REQUIRE(op->in_bins > 0 && op->bins > 0 && op->padding >= 0 && pixels % op->bins == 0,
            "the image is not whole lines");
    REQUIRE(channels % STENO_HEAD_SIZE_STEP == 0, "the number of channels is not supported");
    CHECK(op->expansion ? check_view(op->in, 1, op->in.columns, ONLY_F32)
                        : check_view(op->in, 1, channels, 0));
    CHECK(check_view(op->out, pixels, channels, WRITTEN));
    REQUIRE(op->in.buffer != op->out.buffer, "the input is written while it is read");
    REQUIRE(is_table(op->sources, pixels / op->bins * STENO_SUBSAMPLE_TAPS, sizeof(int32_t)),
            "a table is too short");
    REQUIRE(is_parameter(op->filter, filter) && (!op->expansion || is_parameter(op->expansion, filter)),
            "a filter does not fit");
    return NULL;
}

static const char *check_groups(steno_groups groups, int count, const steno_kv_store *store)
{
    REQUIRE(is_table(groups.table, count, sizeof(steno_group)), "the table of groups is too short");
    REQUIRE(groups.max_rows > 0 && groups.max_keys > 0, "groups have no bounds");
    REQUIRE(!store || groups.max_keys <= store->max_keys, "groups have more keys than the store");
    return NULL;
}

static const char *check_keys_and_values(steno_view keys, steno_view values, int width, unsigned rules)
{
    CHECK(check_view(keys, 1, width, rules));
    CHECK(check_view(values, 1, width, rules));
    REQUIRE(keys.buffer->type == values.buffer->type && keys.index == values.index,
            "keys and values differ in type or index");
    return NULL;
}

static const char *check_relative(const steno_relative *relative, int width)
{
    REQUIRE(relative->zero_row >= 0, "distance 0 is outside the table of positions");
    REQUIRE(is_parameter(relative->content_bias, width) && is_parameter(relative->position_bias, width),
            "the biases of relative positions do not fit");
    return check_view(relative->table, relative->zero_row + 1, width, 0);
}

static const char *check_attention(const steno_attention_op *op, int count)
{
    const int width = op->queries.columns;
    CHECK(check_groups(op->groups, count, op->store));
    REQUIRE(op->heads > 0 && width % (op->heads * STENO_HEAD_SIZE_STEP) == 0 &&
                width / op->heads <= STENO_MAX_HEAD_SIZE,
            "the head size is not supported");
    CHECK(check_view(op->queries, 1, width, 0));
    CHECK(check_view(op->out, 1, width, WRITTEN));
    REQUIRE(op->out.buffer != op->queries.buffer && op->out.buffer != op->keys.buffer &&
                op->out.buffer != op->values.buffer,
            "an input is written while it is read");
    if (op->store) {
        REQUIRE(!op->keys.buffer && !op->values.buffer && !op->relative.table.buffer,
                "a store comes with keys, values or relative positions");
        REQUIRE(op->store->heads == op->heads && op->store->head_size * op->heads == width,
                "the store has other heads");
        return NULL;
    }
    if (op->relative.table.buffer)
        CHECK(check_relative(&op->relative, width));
    return check_keys_and_values(op->keys, op->values, width, MAY_BE_INDEXED);
}

static const char *check_store(const steno_store_op *op, int count)
{
    REQUIRE(op->store, "the store is missing");
    CHECK(check_groups(op->groups, count, op->store));
    return check_keys_and_values(op->keys, op->values, op->store->heads * op->store->head_size, 0);
}

static const char *check_scores(const steno_scores_op *op, int count)
{
    REQUIRE(op->store, "the store is missing");
    REQUIRE(op->head >= 0 && op->head < op->store->heads, "there is no such head");
    CHECK(check_groups(op->groups, count, op->store));
    CHECK(check_view(op->queries, 1, op->store->heads * op->store->head_size, 0));
    REQUIRE(op->out.columns >= op->groups.max_keys, "the output is narrower than the keys");
    return check_view(op->out, 1, op->out.columns, WRITTEN | ONLY_F32 | MAY_BE_RAGGED);
}

static const char *check_select(const steno_select_op *op, int rows)
{
    REQUIRE(is_table(op->rules, rows, sizeof(steno_select_rule)) &&
                is_table(op->boosts, 1, sizeof(steno_boost)) &&
                is_table(op->mask, STENO_DIVIDE_UP(op->logits.columns, 32), sizeof(uint32_t)) &&
                is_table(op->out, rows, sizeof(steno_selection)),
            "a table is too short");
    REQUIRE(op->out->use != STENO_BUFFER_INPUT, "an input is written");
    return check_view(op->logits, rows, op->logits.columns, ONLY_F32 | MAY_BE_RAGGED);
}

static const char *check(const steno_plan *plan, const steno_op *op)
{
    REQUIRE(op->count >= 0 && op->count < STENO_PLAN_COUNTS && plan->limits.of[op->count] > 0,
            "its count has no limit");
    const int limit = plan->limits.of[op->count];
    switch (op->kind) {
    case STENO_OP_LINEAR:
        return check_linear(&op->linear, limit);
    case STENO_OP_NORM:
        return check_norm(&op->norm, limit);
    case STENO_OP_CONVOLVE:
        return check_convolve(&op->convolve, limit);
    case STENO_OP_SUBSAMPLE:
        return check_subsample(&op->subsample, limit);
    case STENO_OP_ATTENTION:
        return check_attention(&op->attention, limit);
    case STENO_OP_STORE:
        return check_store(&op->store, limit);
    case STENO_OP_SCORES:
        return check_scores(&op->scores, limit);
    case STENO_OP_SELECT:
        return check_select(&op->select, limit);
    }
    return "it is of no known kind";
}

/* ---- Recording ------------------------------------------------------------------------------------- */

static void record(steno_plan *plan, const char *name, steno_op op)
{
    if (plan->error.status != STENO_OK)
        return;
    const char *fault = check(plan, &op);
    if (fault) {
        steno_error_set(&plan->error, STENO_ERROR_INTERNAL, "op %zu of a plan (%s) is wrong: %s",
                        plan->ops.count, name, fault);
        return;
    }
    op.waits = must_wait(plan, &op);
    if (!STENO_ARRAY_PUSH(&plan->ops, op))
        (void)STENO_FAIL_MEMORY(&plan->error);
}

void steno_plan_linear(steno_plan *plan, int count, steno_linear_op op)
{
    if (op.scale == 0)
        op.scale = 1;
    record(plan, "linear", (steno_op){.kind = STENO_OP_LINEAR, .count = count, .linear = op});
}

void steno_plan_norm(steno_plan *plan, int count, steno_norm_op op)
{
    record(plan, "norm", (steno_op){.kind = STENO_OP_NORM, .count = count, .norm = op});
}

void steno_plan_convolve(steno_plan *plan, int count, steno_convolve_op op)
{
    record(plan, "convolve", (steno_op){.kind = STENO_OP_CONVOLVE, .count = count, .convolve = op});
}

void steno_plan_subsample(steno_plan *plan, int count, steno_subsample_op op)
{
    record(plan, "subsample", (steno_op){.kind = STENO_OP_SUBSAMPLE, .count = count, .subsample = op});
}

void steno_plan_attention(steno_plan *plan, int count, steno_attention_op op)
{
    record(plan, "attention", (steno_op){.kind = STENO_OP_ATTENTION, .count = count, .attention = op});
}

void steno_plan_store(steno_plan *plan, int count, steno_store_op op)
{
    record(plan, "store", (steno_op){.kind = STENO_OP_STORE, .count = count, .store = op});
}

void steno_plan_scores(steno_plan *plan, int count, steno_scores_op op)
{
    record(plan, "scores", (steno_op){.kind = STENO_OP_SCORES, .count = count, .scores = op});
}

void steno_plan_select(steno_plan *plan, int count, steno_select_op op)
{
    record(plan, "select", (steno_op){.kind = STENO_OP_SELECT, .count = count, .select = op});
}

steno_status steno_plan_prepare(steno_plan *plan, steno_backend *backend, steno_program **program,
                                steno_error *error)
{
    steno_status status = steno_error_pass(error, &plan->error);
    if (status == STENO_OK)
        status = backend->table->prepare(backend, plan, program, error);
    free(plan->ops.items);
    *plan = (steno_plan){0};
    return status;
}
