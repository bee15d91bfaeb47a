/* The level that every 64-bit Arm processor has. */
#define NAMED(kernel) kernel##_neon

#include "compute/cpu/arm/neon.h"

#define WEIGHT_OFFSET 0

/* No byte is -128, so two products fit 16 bits. */
STENO_ALWAYS_INLINE ints add_quads(ints sums, ints a, ints b)
{
    const int16x8_t low = vmull_s8(vget_low_s8(bytes_of(a)), vget_low_s8(bytes_of(b)));
    return vpadalq_s16(sums, vpaddq_s16(low, vmull_high_s8(bytes_of(a), bytes_of(b))));
}

#include "compute/cpu/simd/floats.h"
#include "compute/cpu/simd/quads.h"
#include "compute/cpu/simd/rows.h"

void steno_cpu_init_neon(steno_cpu_kernels *kernels)
{
    kernels->isa = "NEON";
    use_row_kernels(kernels);
    use_float_products(kernels);
    use_quad_products(kernels);
}
