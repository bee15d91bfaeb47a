/* The instruction sets of this architecture, lowest first. */
#ifndef STENO_TESTS_COMPUTE_CPU_LEVELS_H
#define STENO_TESTS_COMPUTE_CPU_LEVELS_H

#include "base/cpu.h"

#include <stdbool.h>

typedef struct isa_level {
    unsigned features;
    const char *isa;
} isa_level;

static const isa_level isa_levels[] = {
#if defined(__aarch64__) || defined(_M_ARM64)
    {STENO_CPU_NEON, "NEON"},
    {STENO_CPU_NEON | STENO_CPU_DOTPROD, "NEON dotprod"},
    {STENO_CPU_NEON | STENO_CPU_DOTPROD | STENO_CPU_I8MM, "NEON i8mm"},
#else
    {STENO_CPU_AVX2, "AVX2"},
    {STENO_CPU_AVX2 | STENO_CPU_AVX_VNNI, "AVX-VNNI"},
    {STENO_CPU_AVX2 | STENO_CPU_AVX512, "AVX-512 VNNI"},
    {STENO_CPU_AVX2 | STENO_CPU_AVX512 | STENO_CPU_AMX, "AMX"},
#endif
};

static inline bool is_present(const isa_level *level)
{
    return (steno_cpu_features() & level->features) == level->features;
}

#endif
