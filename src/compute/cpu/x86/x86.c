#include "compute/cpu/x86/x86.h"

#include "base/cpu.h"

void steno_cpu_simd_init(steno_cpu_kernels *kernels, unsigned features)
{
    if (!(features & STENO_CPU_AVX2))
        return;
    steno_cpu_init_avx2(kernels);

    if (features & STENO_CPU_AVX_VNNI) /* the first processors with AVX-512 lack it */
        steno_cpu_init_avx_vnni(kernels);

    if (!(features & STENO_CPU_AVX512))
        return;
    steno_cpu_init_avx512(kernels);

#ifdef STENO_AMX
    if (features & STENO_CPU_AMX)
        steno_cpu_init_amx(kernels);
#endif
}
