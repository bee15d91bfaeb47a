/* The AVX-VNNI level: integer products in quads, on AVX2's vectors. */
#define NAMED(kernel) kernel##_avx_vnni

#include "compute/cpu/x86/avx2.h"

#define WEIGHT_OFFSET STENO_INT8_WEIGHT_PEAK

STENO_ALWAYS_INLINE ints add_quads(ints sums, ints a, ints b)
{
    return _mm256_dpbusd_avx_epi32(sums, a, b);
}

#include "compute/cpu/simd/quads.h"

void steno_cpu_init_avx_vnni(steno_cpu_kernels *kernels)
{
    kernels->isa = "AVX-VNNI";
    use_quad_products(kernels);
}
