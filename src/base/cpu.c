#include "base/cpu.h"

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

#if defined(__x86_64__) || defined(_M_X64)

#ifdef _MSC_VER
#include <intrin.h>
#else
#include <cpuid.h>
#endif
#include <emmintrin.h>

typedef struct registers {
    uint32_t eax, ebx, ecx, edx;
} registers;

static registers cpuid(uint32_t leaf)
{
    registers out;
#ifdef _MSC_VER
    __cpuidex((int *)&out, (int)leaf, 0);
#else
    __cpuid_count(leaf, 0, out.eax, out.ebx, out.ecx, out.edx);
#endif
    return out;
}

/* The register files that the system saves when it switches threads. */
static uint32_t saved_state(void)
{
#ifdef _MSC_VER
    return (uint32_t)_xgetbv(0);
#else
    uint32_t low, high;
    __asm__ volatile("xgetbv" : "=a"(low), "=d"(high) : "c"(0));
    return low;
#endif
}

static bool has_all(uint32_t bits, uint32_t wanted)
{
    return (bits & wanted) == wanted;
}

unsigned steno_cpu_features(void)
{
    enum { FMA = 1 << 12, OSXSAVE = 1 << 27, AVX = 1 << 28, F16C = 1 << 29 }; /* leaf 1, ecx */
    enum { AVX2 = 1 << 5 };                                                   /* leaf 7, ebx */
    enum { XMM_STATE = 1 << 1, YMM_STATE = 1 << 2 };
    if (cpuid(0).eax < 7 || !has_all(cpuid(1).ecx, FMA | OSXSAVE | AVX | F16C) ||
        !has_all(saved_state(), XMM_STATE | YMM_STATE))
        return 0;
    return has_all(cpuid(7).ebx, AVX2) ? STENO_CPU_AVX2 : 0;
}

void steno_cpu_name(char *name, size_t size)
{
    const uint32_t extended_leaves = 0x80000000U, brand_leaf = 0x80000002U;
    char brand[3 * sizeof(registers) + 1] = "x86-64 processor";
    for (uint32_t i = 0; i < 3 && cpuid(extended_leaves).eax >= brand_leaf + 2; i++) {
        const registers part = cpuid(brand_leaf + i);
        memcpy(brand + i * sizeof part, &part, sizeof part);
    }
    for (size_t end = strlen(brand); end > 0 && brand[end - 1] == ' '; end--)
        brand[end - 1] = '\0';
    snprintf(name, size, "%s", brand + strspn(brand, " "));
}

void steno_cpu_relax(void)
{
    _mm_pause();
}

#else

unsigned steno_cpu_features(void)
{
    return 0;
}

void steno_cpu_name(char *name, size_t size)
{
    snprintf(name, size, "processor");
}

void steno_cpu_relax(void)
{
}

#endif
