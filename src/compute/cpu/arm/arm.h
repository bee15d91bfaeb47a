/* The Arm levels. Each is compiled for its instruction set, and may be called only where that is present. */
#ifndef STENO_COMPUTE_CPU_ARM_ARM_H
#define STENO_COMPUTE_CPU_ARM_ARM_H

#include "compute/cpu/kernels.h"

void steno_cpu_init_neon(steno_cpu_kernels *kernels);
void steno_cpu_init_dotprod(steno_cpu_kernels *kernels);
void steno_cpu_init_i8mm(steno_cpu_kernels *kernels);

#endif
