/* Small plans on odd sizes, one for each family of kernels, that a GPU and the CPU must agree on. */
#ifndef STENO_ENGINE_GPU_CHECKS_H
#define STENO_ENGINE_GPU_CHECKS_H

#include "compute/backend.h"
#include "engine/gpu/verdict.h"

/* Rounding to 8 bits costs a right kernel up to a quarter of this; a wrong one is off by about 1. */
#define STENO_GPU_TOLERANCE 0.02F

/* Runs them all, or only the first, and adds them to `verdict->checks`, up to the first that is past the
 * tolerance. `gpu` has STENO_PRECISION_INT8, and `cpu` STENO_PRECISION_F32. */
steno_status steno_gpu_run_checks(steno_gpu_verdict *verdict, steno_backend *gpu, steno_backend *cpu,
                                  bool only_first, steno_error *error);

#endif
