/* The CPU back end. A row's result does not depend on the other rows of its batch or on the thread count. */
#ifndef STENO_COMPUTE_CPU_CPU_H
#define STENO_COMPUTE_CPU_CPU_H

#include "base/pool.h"
#include "compute/backend.h"

/* `features` is `steno_cpu_features()`, or fewer of them to force older kernels. `pool` must outlive the
 * back end; NULL is the calling thread alone.
 *
 * A plan may use the matrices and constant buffers of another CPU back end of the same precision and
 * features, even while that one runs. The other must outlive this one. */
steno_status steno_cpu_backend_open(steno_backend **backend, steno_pool *pool, steno_precision precision,
                                    unsigned features, steno_error *error);

/* ---- Packed copies. The weights that one load has packed are kept in a file, which later loads map instead.
 * A copy that cannot be read, verified or written is silently ignored. ---- */

typedef struct steno_cpu_copy_cache {
    const char *folder;
    uint64_t least_bytes; /* fewer are packed about as quickly as they are checked */
    uint64_t most_bytes;  /* of all copies together, beyond which the oldest are deleted */
} steno_cpu_copy_cache;

/* Before the first matrix is made. `source` tells the model's files from all others. */
void steno_cpu_open_copy(steno_backend *backend, steno_cpu_copy_cache cache, uint64_t source);
/* After the last. If any had to be packed, a thread writes a new copy, and closing waits for it. */
void steno_cpu_save_copy(steno_backend *backend);

/* ---- Floors ---------------------------------------------------------------------------------------- */

enum { STENO_CPU_F32, STENO_CPU_F16, STENO_CPU_INT8, STENO_CPU_INT16, STENO_CPU_FORMATS };

/* What no way of running some ops can avoid. */
typedef struct steno_cpu_effort {
    double operations[STENO_CPU_FORMATS]; /* multiplies and adds of the products */
    double bytes;                         /* of weights, keys and values */
} steno_cpu_effort;

/* Adds `share` of the effort since the last call to `sum`, which may be NULL. Other back ends have none. */
void steno_cpu_collect_effort(steno_backend *backend, double share, steno_cpu_effort *sum);
/* The seconds that it takes at the kernels' peak rates or at the memory's, whichever is longer. It measures
 * both, on these threads. */
steno_status steno_cpu_floor(double *seconds, steno_pool *pool, const steno_cpu_effort *effort,
                             steno_error *error);

#endif
