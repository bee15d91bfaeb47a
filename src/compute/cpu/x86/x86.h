/* The x86 levels. Each is compiled for its instruction set, and may be called only where that is present. */
#ifndef STENO_COMPUTE_CPU_X86_X86_H
#define STENO_COMPUTE_CPU_X86_X86_H

#include "compute/cpu/kernels.h"

void steno_cpu_init_avx2(steno_cpu_kernels *kernels);
void steno_cpu_init_avx_vnni(steno_cpu_kernels *kernels);
void steno_cpu_init_avx512(steno_cpu_kernels *kernels);
void steno_cpu_init_amx(steno_cpu_kernels *kernels);

/* What AMX leaves its short tiles to. */
void steno_cpu_multiply_int8_avx512(const steno_cpu_tile *tile);
void steno_cpu_multiply_int16_avx512(const steno_cpu_tile *tile);

#endif
