/* One suite that every back end must pass: each op of compute/ops.h against a reference in double precision.
 *
 * Tolerances on the relative L2 error of what a run writes, by the coarsest format that it may use:
 *
 *     f32 1e-5      f16 2e-3      int8 2.5e-2
 *
 * Independent errors add in squares, so a plan gets these times the square root of the number of products in
 * it; attention is two. No one element may be off by more than 8 times as much, relative to its row.
 * Whatever a run does not write must keep its value exactly.
 *
 * $STENO_TEST_LARGE adds the shapes of real models, for real GPUs. $STENO_TEST_FILTER picks cases by a
 * pattern, such as "linear_*". */
#ifndef STENO_TESTS_COMPUTE_CONFORMANCE_H
#define STENO_TESTS_COMPUTE_CONFORMANCE_H

#include "compute/backend.h"

/* Called inside a test case, so it may assert, fail and skip. */
typedef steno_backend *conformance_open(void *user);

/* Runs all cases on one back end, and closes it. Gives the number that failed. */
int conformance_run(const char *name, conformance_open *open, void *user);
/* Only those that match a pattern, unless that is NULL. */
int conformance_run_some(const char *name, const char *pattern, conformance_open *open, void *user);

#endif
