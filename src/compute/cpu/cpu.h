/* The CPU back end. A row's result does not depend on the other rows of its batch or on the thread count. */
#ifndef STENO_COMPUTE_CPU_CPU_H
#define STENO_COMPUTE_CPU_CPU_H

#include "base/pool.h"
#include "compute/backend.h"

/* `features` is `steno_cpu_features()`, or fewer of them to force older kernels. `pool` must outlive the
 * back end; NULL is the calling thread alone. */
steno_status steno_cpu_backend_open(steno_backend **backend, steno_pool *pool, steno_precision precision,
                                    unsigned features, steno_error *error);

#endif
