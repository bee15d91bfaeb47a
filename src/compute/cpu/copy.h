/* A back end's packed copy: the panels of its matrices in the order of their making, each after a line that
 * holds their size and checksum. The file is named after its source, the kernels and steno's version. */
#ifndef STENO_COMPUTE_CPU_COPY_H
#define STENO_COMPUTE_CPU_COPY_H

#include "base/file.h"
#include "base/memory.h"
#include "base/thread.h"
#include "compute/cpu/cpu.h"

struct steno_cpu;

typedef struct steno_cpu_panels {
    const char *bytes;
    size_t size;
} steno_cpu_panels;

/* All zeros is a back end that keeps none. */
typedef struct steno_cpu_copy {
    steno_cpu_copy_cache cache;
    const char *path;
    steno_mapping file;
    size_t next; /* where in the file the next matrix would be */
    STENO_ARRAY(steno_cpu_panels) matrices;
    bool is_stale;
    steno_thread writer;
} steno_cpu_copy;

/* The copy's panels for the next matrix if they are of this size and undamaged, or NULL. */
const char *steno_cpu_copy_offer(const struct steno_cpu *cpu, size_t size);
/* Says which panels that matrix got. False if memory ran out. */
bool steno_cpu_copy_note(steno_cpu_copy *copy, const char *panels, size_t size);
void steno_cpu_copy_close(steno_cpu_copy *copy);

#endif
