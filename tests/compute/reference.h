/* The ops of compute/ops.h as they are defined: slow, obvious, and in double precision.
 *
 * The reference runs the very ops that a back end is given. Each buffer, matrix and store of the back end
 * has a twin here, which is found by the back end's pointer. */
#ifndef STENO_TESTS_COMPUTE_REFERENCE_H
#define STENO_TESTS_COMPUTE_REFERENCE_H

#include "base/memory.h"
#include "compute/ops.h"
#include "steno.h"

typedef struct reference_twin {
    const void *original;
    const steno_buffer *buffer; /* the original, if that is a buffer */
    /* A float buffer's elements; a matrix's [outputs, inputs]; a store's [slots, max_keys, 2, width]. */
    double *values;
    /* Beside each element of a float buffer: the root mean square of the row that an op wrote it in, or
     * REFERENCE_UNWRITTEN. Errors are measured against it. */
    double *magnitudes;
    void *table;               /* an i32 buffer's bytes */
    steno_precision precision; /* the coarsest that a back end may keep a matrix in */
    struct reference_twin *next;
} reference_twin;

#define REFERENCE_UNWRITTEN (-1.0)

/* Fails the test if `original` has no twin in the list. */
reference_twin *reference_find(reference_twin *twins, const void *original);
/* The element of its buffer at which a row starts. */
size_t reference_row_start(reference_twin *twins, steno_view view, int row);
double *reference_row(reference_twin *twins, steno_view view, int row);

/* Runs an op on `count` rows or groups. `select` writes no floats, and is left to the function below. */
void reference_run(reference_twin *twins, const steno_op *op, int count);
/* The probe's probability is NaN where it is not defined. */
steno_selection reference_select(reference_twin *twins, const steno_select_op *op, int row);

#endif
