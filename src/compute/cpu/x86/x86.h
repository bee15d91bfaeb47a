/* The rungs of the x86 ladder. Each is compiled for its ISA, and may be called only where that is present. */
#ifndef STENO_COMPUTE_CPU_X86_X86_H
#define STENO_COMPUTE_CPU_X86_X86_H

#include "compute/cpu/kernels.h"

void steno_cpu_float_init_avx2(steno_cpu_kernels *kernels);
void steno_cpu_integer_init_avx2(steno_cpu_kernels *kernels);
void steno_cpu_rows_init_avx2(steno_cpu_kernels *kernels);

#endif
