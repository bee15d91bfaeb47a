#include "compute/cpu/x86/x86.h"

#include "base/cpu.h"

/* Later rungs overwrite earlier ones; an entry that nobody overwrites stays plain C. */
void steno_cpu_x86_init(steno_cpu_kernels *kernels, unsigned features)
{
    if (!(features & STENO_CPU_AVX2))
        return;
    kernels->isa = "AVX2";
    steno_cpu_float_init_avx2(kernels);
    steno_cpu_integer_init_avx2(kernels);
    steno_cpu_rows_init_avx2(kernels);
}
