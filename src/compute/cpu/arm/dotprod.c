/* The dotprod level adds a quad in one instruction. */
#define NAMED(kernel) kernel##_dotprod

#include "compute/cpu/arm/neon.h"

#define WEIGHT_OFFSET 0

STENO_ALWAYS_INLINE ints add_quads(ints sums, ints a, ints b)
{
    return vdotq_s32(sums, bytes_of(a), bytes_of(b));
}

#include "compute/cpu/simd/quads.h"

void steno_cpu_init_dotprod(steno_cpu_kernels *kernels)
{
    kernels->isa = "NEON dotprod";
    use_quad_products(kernels);
}
