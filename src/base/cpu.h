/* What the processor offers. */
#ifndef STENO_BASE_CPU_H
#define STENO_BASE_CPU_H

#include <stddef.h>

enum steno_cpu_feature {
    STENO_CPU_AVX2 = 1 << 0, /* with FMA and F16C */
    STENO_CPU_AVX_VNNI = 1 << 1,
    STENO_CPU_AVX512 = 1 << 2, /* F, BW, DQ, VL and VNNI */
    STENO_CPU_AMX = 1 << 3,    /* with 8-bit products */

    STENO_CPU_NEON = 1 << 8,
    STENO_CPU_DOTPROD = 1 << 9,
    STENO_CPU_I8MM = 1 << 10,
};

/* Those that both the processor and the system support. On Linux this asks for the process's leave to use
 * AMX. */
unsigned steno_cpu_features(void);
/* The cores that this process may use, by its affinity and its cgroup's quota; at least 1. */
int steno_cpu_usable_cores(void);
void steno_cpu_name(char *name, size_t size);
/* Tells the core that this thread is spinning. */
void steno_cpu_relax(void);

#endif
