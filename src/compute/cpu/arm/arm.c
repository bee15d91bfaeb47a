#include "compute/cpu/arm/arm.h"

#include "base/cpu.h"

void steno_cpu_simd_init(steno_cpu_kernels *kernels, unsigned features)
{
    if (!(features & STENO_CPU_NEON))
        return;
    steno_cpu_init_neon(kernels);

    if (!(features & STENO_CPU_DOTPROD))
        return;
    steno_cpu_init_dotprod(kernels);

    if (features & STENO_CPU_I8MM)
        steno_cpu_init_i8mm(kernels);
}
