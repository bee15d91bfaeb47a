#include "compute/conformance_rig.h"

#include "base/half.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const double product_tolerances[] = {
    [STENO_PRECISION_F32] = 1e-5,
    [STENO_PRECISION_F16] = 2e-3,
    [STENO_PRECISION_INT8] = 2.5e-2,
};
static const double worst_element_factor = 8;
static const double logprob_tolerance = 1e-4; /* also of a probability, relative to itself */

/* ---- Copying between twins and the back end -------------------------------------------------------- */

static size_t buffer_size(const steno_buffer *buffer)
{
    return buffer->elements * steno_element_size(buffer->type);
}

static double element_at(const steno_buffer *buffer, const void *bytes, size_t i)
{
    return buffer->type == STENO_F16 ? steno_f16_to_f32(((const uint16_t *)bytes)[i])
                                     : ((const float *)bytes)[i];
}

/* Also rounds the twin to the buffer's type, so that both start from the same numbers. */
static void upload(steno_backend *backend, reference_twin *twin)
{
    const steno_buffer *buffer = twin->buffer;
    const size_t size = buffer_size(buffer);
    void *bytes = support_allocate(size, 1);
    if (twin->table)
        memcpy(bytes, twin->table, size);
    for (size_t i = 0; twin->values && i < buffer->elements; i++) {
        if (buffer->type == STENO_F16)
            ((uint16_t *)bytes)[i] = steno_f32_to_f16((float)twin->values[i]);
        else
            ((float *)bytes)[i] = (float)twin->values[i];
        twin->values[i] = element_at(buffer, bytes, i);
        twin->magnitudes[i] = REFERENCE_UNWRITTEN;
    }

    if (buffer->use == STENO_BUFFER_INPUT)
        memcpy(buffer->host, bytes, size);
    else
        assert_ok(backend->table->write_buffer(backend, buffer, bytes, size, &error));
    free(bytes);
}

static void upload_all(test_rig *rig)
{
    for (reference_twin *twin = rig->twins; twin; twin = twin->next)
        if (twin->buffer)
            upload(rig->backend, twin);
}

/* For `free`. */
static void *download(steno_backend *backend, const steno_buffer *buffer)
{
    const size_t size = buffer_size(buffer);
    void *bytes = support_allocate(size, 1);
    if (buffer->use == STENO_BUFFER_OUTPUT)
        memcpy(bytes, buffer->host, size);
    else
        assert_ok(backend->table->read_buffer(backend, buffer, bytes, size, &error));
    return bytes;
}

/* ---- Floats ---------------------------------------------------------------------------------------- */

static double squared(double value)
{
    return value * value;
}

/* For ops that work in f32 whatever the precision. */
static double tolerance_of_type(steno_view out)
{
    return product_tolerances[out.buffer->type == STENO_F16 ? STENO_PRECISION_F16 : STENO_PRECISION_F32];
}

static double squared_tolerance(test_rig *rig, const steno_op *op)
{
    const steno_precision precision = rig->backend->precision;
    const double own =
        product_tolerances[precision == STENO_PRECISION_AUTO ? STENO_PRECISION_F16 : precision];
    switch (op->kind) {
    case STENO_OP_LINEAR:
        return squared(product_tolerances[reference_find(rig->twins, op->linear.weights)->precision]);
    case STENO_OP_NORM:
        return squared(tolerance_of_type(op->norm.out));
    case STENO_OP_CONVOLVE:
        return squared(tolerance_of_type(op->convolve.out));
    case STENO_OP_SUBSAMPLE:
        return squared(tolerance_of_type(op->subsample.out));
    case STENO_OP_ATTENTION:
        return 2 * squared(own);
    case STENO_OP_SCORES:
        return squared(own);
    case STENO_OP_STORE:
    case STENO_OP_SELECT:
        break;
    }
    return 0;
}

/* A row of scores may be off by a constant, and holds anything past its keys. */
static void forgive_scores(test_rig *rig, const steno_scores_op *op, int count)
{
    const steno_group *groups = rig_table_bytes(rig, op->groups.table);
    float *actual = download(rig->backend, op->out.buffer);
    for (const steno_group *group = groups; group < groups + count; group++) {
        for (int row = group->first_row; row < group->first_row + group->rows; row++) {
            const float *got = actual + reference_row_start(rig->twins, op->out, row);
            double *expected = rig_row(rig, op->out, row);
            double shift = 0;
            for (int j = 0; j < group->keys; j++)
                shift += (got[j] - expected[j]) / group->keys;
            for (int j = 0; j < op->out.columns; j++)
                expected[j] = j < group->keys ? expected[j] + shift : got[j];
        }
    }
    free(actual);
}

/* The root mean square of what was written. Every other element must be as it was. */
static double check_unwritten(const reference_twin *twin, const void *bytes)
{
    double sum = 0;
    size_t written = 0;
    for (size_t i = 0; i < twin->buffer->elements; i++) {
        const double actual = element_at(twin->buffer, bytes, i);
        if (twin->magnitudes[i] != REFERENCE_UNWRITTEN) {
            sum += squared(twin->magnitudes[i]);
            written++;
        } else if (actual != twin->values[i] && !(isnan(actual) && isnan(twin->values[i]))) {
            fail_msg("element %zu of %zu is not the run's to write, but went from %g to %g", i,
                     twin->buffer->elements, twin->values[i], actual);
        }
    }
    return written ? sqrt(sum / (double)written) : 0;
}

static void judge_floats(test_rig *rig, reference_twin *twin, double tolerance)
{
    const steno_buffer *buffer = twin->buffer;
    void *bytes = download(rig->backend, buffer);
    const double typical = check_unwritten(twin, bytes);
    double errors = 0, norm = 0;
    for (size_t i = 0; i < buffer->elements; i++) {
        if (twin->magnitudes[i] == REFERENCE_UNWRITTEN)
            continue;
        const double actual = element_at(buffer, bytes, i);
        const double allowed = worst_element_factor * tolerance * fmax(twin->magnitudes[i], typical);
        if (!(fabs(actual - twin->values[i]) <= allowed))
            fail_msg("element %zu of %zu is %g, not %g give or take %g", i, buffer->elements, actual,
                     twin->values[i], allowed);
        errors += squared(actual - twin->values[i]);
        norm += squared(twin->magnitudes[i]);
        twin->values[i] = actual;
    }
    free(bytes);

    const double relative = errors > 0 ? sqrt(errors / norm) : 0;
    if (relative > tolerance)
        fail_msg("the relative L2 error is %g, over %g", relative, tolerance);
    if (relative > 0)
        rig->closest_call = fmax(rig->closest_call, relative / tolerance);
}

/* ---- Selections ------------------------------------------------------------------------------------ */

static void judge_selection(const steno_selection *actual, const steno_selection *expected, int row)
{
    const double probability = expected->probe_probability;
    if (!isnan(probability) &&
        !(fabs(actual->probe_probability - probability) <= logprob_tolerance * probability))
        fail_msg("row %d: the probe is %g, not %g", row, actual->probe_probability, probability);
    if (actual->count != expected->count)
        fail_msg("row %d has %d candidates, not %d", row, actual->count, expected->count);
    for (int i = 0; i < expected->count; i++) {
        const steno_candidate got = actual->candidates[i], wanted = expected->candidates[i];
        if (got.id != wanted.id || !(fabsf(got.logprob - wanted.logprob) <= logprob_tolerance))
            fail_msg("row %d: candidate %d is id %d at %g, not id %d at %g", row, i, got.id, got.logprob,
                     wanted.id, wanted.logprob);
    }
}

static void judge_select(test_rig *rig, const steno_select_op *op, int rows)
{
    steno_selection *actual = download(rig->backend, op->out);
    for (int row = 0; row < rows; row++) {
        const steno_selection expected = reference_select(rig->twins, op, row);
        judge_selection(&actual[row], &expected, row);
    }
    memcpy(rig_table_bytes(rig, op->out), actual, (size_t)rows * sizeof *actual);
    free(actual);
}

static void judge_table(test_rig *rig, const reference_twin *twin)
{
    void *bytes = download(rig->backend, twin->buffer);
    assert_memory_equal(bytes, twin->table, buffer_size(twin->buffer));
    free(bytes);
}

/* ---- Runs ------------------------------------------------------------------------------------------ */

rig_program rig_prepare(test_rig *rig, steno_plan *plan)
{
    steno_op *ops = rig_allocate(rig, plan->ops.count + 1, sizeof *ops);
    rig_program program = {.ops = ops, .op_count = plan->ops.count};
    for (size_t i = 0; i < plan->ops.count; i++)
        ops[i] = plan->ops.items[i];
    upload_all(rig);
    assert_ok(steno_plan_prepare(plan, rig->backend, &program.program, &error));
    return program;
}

void rig_check(test_rig *rig, rig_program program, steno_counts counts)
{
    const steno_op *end = program.ops + program.op_count;
    upload_all(rig);
    assert_ok(steno_backend_run(rig->backend, program.program, counts, &error));

    double squares = 0;
    for (const steno_op *op = program.ops; op < end; op++) {
        reference_run(rig->twins, op, counts.of[op->count]);
        if (op->kind == STENO_OP_SCORES)
            forgive_scores(rig, &op->scores, counts.of[op->count]);
        squares += squared_tolerance(rig, op);
    }
    for (reference_twin *twin = rig->twins; twin; twin = twin->next)
        if (twin->magnitudes)
            judge_floats(rig, twin, sqrt(squares));

    /* The twins now hold the back end's own logits, so the ids must agree exactly. */
    for (const steno_op *op = program.ops; op < end; op++)
        if (op->kind == STENO_OP_SELECT)
            judge_select(rig, &op->select, counts.of[op->count]);
    for (const reference_twin *twin = rig->twins; twin; twin = twin->next)
        if (twin->table)
            judge_table(rig, twin);
}

void rig_check_counts(test_rig *rig, steno_plan *plan, const steno_buffer *input)
{
    const int limit = plan->limits.of[0];
    const int counts[] = {0, 1, (limit + 1) / 2, limit};
    const rig_program program = rig_prepare(rig, plan);
    for (size_t i = 0; i < STENO_COUNT(counts); i++) {
        if (i > 0 && counts[i] == counts[i - 1])
            continue;
        if (input)
            rig_scramble(rig, input);
        rig_check(rig, program, (steno_counts){{counts[i]}});
    }
}
