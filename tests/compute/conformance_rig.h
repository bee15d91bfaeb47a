/* What the cases are written with. The rig makes operands on the back end, each with a twin for the
 * reference and filled with seeded noise, and judges runs. A case edits twins; a run copies them over. */
#ifndef STENO_TESTS_COMPUTE_CONFORMANCE_RIG_H
#define STENO_TESTS_COMPUTE_CONFORMANCE_RIG_H

#include "base/random.h"
#include "compute/conformance.h"
#include "compute/reference.h"
#include "support/support.h"

typedef struct test_rig {
    conformance_open *open;
    void *user;
    steno_backend *backend;
    steno_dtype activation_type, cache_type;
    double closest_call; /* the largest error so far, as a share of its tolerance */
    /* Of the current case. */
    steno_arena arena;
    reference_twin *twins;
    steno_random random;
} test_rig;

/* Every case starts with this. It forgets all twins, which every run would otherwise copy and compare. */
test_rig *rig_begin(void **state);
/* Zeroed, and freed after the case. */
void *rig_allocate(test_rig *rig, size_t count, size_t item_size);

/* ---- Operands. Noise is bell-shaped, with a mean of 0 and a deviation of 1. ------------------------ */

double rig_noise(test_rig *rig);
const steno_buffer *rig_buffer(test_rig *rig, steno_dtype type, size_t elements, steno_buffer_use use);
/* Rows with a margin on every side, in which stray writes show. */
steno_view rig_view(test_rig *rig, steno_dtype type, int rows, int columns);
/* Rows that fill their buffer, as a model's do. */
steno_view rig_dense_view(test_rig *rig, steno_dtype type, int rows, int columns);
/* Fills a float buffer with new noise. */
void rig_scramble(test_rig *rig, const steno_buffer *buffer);
double *rig_row(test_rig *rig, steno_view view, int row);

/* f32 parameters: `mean` plus `deviation` times noise. */
const steno_buffer *rig_vector(test_rig *rig, int count, double mean, double deviation);
steno_norm rig_norm(test_rig *rig, int columns);

/* `bytes` may be NULL for zeros. */
const steno_buffer *rig_table(test_rig *rig, const void *bytes, size_t size, steno_buffer_use use);
void *rig_table_bytes(test_rig *rig, const steno_buffer *table);
/* `count` different rows of a pool, in no order. */
const steno_buffer *rig_index(test_rig *rig, int count, int pool_rows);
steno_groups rig_groups(test_rig *rig, const steno_group *groups, int count);

typedef struct rig_weights {
    int inputs;
    int outputs[3];       /* of each part; 0 after the last */
    steno_dtype types[3]; /* f32, f16, bf16 or q8_0 */
    int taps;             /* if not 0, the parts have the shape [outputs, taps, inputs / taps] */
    bool keep_float;
} rig_weights;

/* Scaled so that noise in gives noise out. */
const steno_matrix *rig_matrix_from(test_rig *rig, rig_weights weights);
const steno_matrix *rig_matrix(test_rig *rig, int inputs, int outputs);
const steno_kv_store *rig_store(test_rig *rig, steno_kv_store shape);

/* ---- Runs ------------------------------------------------------------------------------------------ */

typedef struct rig_program {
    steno_program *program;
    const steno_op *ops;
    size_t op_count;
} rig_program;

rig_program rig_prepare(test_rig *rig, steno_plan *plan);
/* Runs the back end and the reference, and fails the test unless every buffer agrees. Afterwards the twins
 * hold the back end's values. */
void rig_check(test_rig *rig, rig_program program, steno_counts counts);
/* For a plan that uses only the first count: checks none, one, half and all of its limit, each time with new
 * noise in `input`, if that is not NULL. */
void rig_check_counts(test_rig *rig, steno_plan *plan, const steno_buffer *input);

/* ---- The cases, by file ---------------------------------------------------------------------------- */

typedef struct conformance_cases {
    const struct CMUnitTest *tests;
    size_t count;
} conformance_cases;

extern const conformance_cases conformance_row_cases, conformance_depthwise_cases,
    conformance_attention_cases, conformance_select_cases, conformance_plan_cases, conformance_large_cases;

#endif
