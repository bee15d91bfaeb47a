/* The level of AVX-512 with VNNI. */
#define NAMED(kernel) kernel##_avx512

#include "compute/cpu/x86/avx512.h"

#define WEIGHT_OFFSET STENO_INT8_WEIGHT_PEAK

STENO_ALWAYS_INLINE ints add_quads(ints sums, ints a, ints b)
{
    return _mm512_dpbusd_epi32(sums, a, b);
}

#include "compute/cpu/simd/floats.h"
#include "compute/cpu/simd/quads.h"
#include "compute/cpu/simd/rows.h"

void steno_cpu_multiply_int8_avx512(const steno_cpu_tile *tile)
{
    multiply_int8_avx512(tile);
}

void steno_cpu_multiply_int16_avx512(const steno_cpu_tile *tile)
{
    multiply_int16_avx512(tile);
}

void steno_cpu_init_avx512(steno_cpu_kernels *kernels)
{
    kernels->isa = "AVX-512 VNNI";
    use_row_kernels(kernels);
    use_float_products(kernels);
    use_quad_products(kernels);
}
