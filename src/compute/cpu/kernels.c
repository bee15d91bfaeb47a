#include "compute/cpu/kernels.h"

void steno_cpu_kernels_init(steno_cpu_kernels *kernels, unsigned features)
{
    *kernels = (steno_cpu_kernels){.isa = "plain C"};
    steno_cpu_float_init(kernels);
    steno_cpu_integer_init(kernels);
    steno_cpu_rows_init(kernels);
#ifdef STENO_SIMD
    steno_cpu_simd_init(kernels, features);
#else
    (void)features;
#endif
}
