#include "base/cpu.h"

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

#if defined(__linux__)
#include <sys/auxv.h>
#include <sys/syscall.h>
#include <unistd.h>
#elif defined(__APPLE__)
#include <sys/sysctl.h>
#endif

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

static registers cpuid_of(uint32_t leaf, uint32_t subleaf)
{
    registers out;
#ifdef _MSC_VER
    __cpuidex((int *)&out, (int)leaf, (int)subleaf);
#else
    __cpuid_count(leaf, subleaf, out.eax, out.ebx, out.ecx, out.edx);
#endif
    return out;
}

static registers cpuid(uint32_t leaf)
{
    return cpuid_of(leaf, 0);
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

/* Linux refuses if a thread's signal stack is too small for AMX's registers. */
static bool may_use_amx(void)
{
#ifdef __linux__
    enum { REQUEST_PERMISSION = 0x1023, TILE_DATA = 18 };
    return syscall(SYS_arch_prctl, REQUEST_PERMISSION, TILE_DATA) == 0;
#else
    return true;
#endif
}

unsigned steno_cpu_features(void)
{
    enum { FMA = 1 << 12, OSXSAVE = 1 << 27, AVX = 1 << 28, F16C = 1 << 29 }; /* leaf 1, ecx */
    enum { AVX2 = 1 << 5 };                                                   /* leaf 7, ebx */
    const uint32_t avx512_f_dq_bw_vl = 1U << 16 | 1U << 17 | 1U << 30 | 1U << 31;
    enum { AVX512_VNNI = 1 << 11 };                  /* ecx */
    enum { AMX_TILE = 1 << 24, AMX_INT8 = 1 << 25 }; /* edx */
    enum { AVX_VNNI = 1 << 4 };                      /* subleaf 1, eax */
    enum { AVX_STATE = 3 << 1, AVX512_STATE = 7 << 5, AMX_STATE = 3 << 17 };
    if (cpuid(0).eax < 7 || !has_all(cpuid(1).ecx, FMA | OSXSAVE | AVX | F16C))
        return 0;
    const registers newer = cpuid(7);
    const uint32_t state = saved_state();
    if (!has_all(newer.ebx, AVX2) || !has_all(state, AVX_STATE))
        return 0;
    unsigned features = STENO_CPU_AVX2;
    if (newer.eax >= 1 && has_all(cpuid_of(7, 1).eax, AVX_VNNI))
        features |= STENO_CPU_AVX_VNNI;
    if (has_all(newer.ebx, avx512_f_dq_bw_vl) && has_all(newer.ecx, AVX512_VNNI) &&
        has_all(state, AVX512_STATE))
        features |= STENO_CPU_AVX512;
    if (has_all(newer.edx, AMX_TILE | AMX_INT8) && has_all(state, AMX_STATE) && may_use_amx())
        features |= STENO_CPU_AMX;
    return features;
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

#if defined(__aarch64__) && defined(__APPLE__)
static bool system_says(const char *name)
{
    int value = 0;
    return sysctlbyname(name, &value, &(size_t){sizeof value}, NULL, 0) == 0 && value != 0;
}
#endif

unsigned steno_cpu_features(void)
{
#if defined(__aarch64__) && defined(__linux__)
    enum { DOTPROD = 1 << 20, I8MM = 1 << 13 };
    return STENO_CPU_NEON | (getauxval(AT_HWCAP) & DOTPROD ? STENO_CPU_DOTPROD : 0) |
           (getauxval(AT_HWCAP2) & I8MM ? STENO_CPU_I8MM : 0);
#elif defined(__aarch64__) && defined(__APPLE__)
    return STENO_CPU_NEON | (system_says("hw.optional.arm.FEAT_DotProd") ? STENO_CPU_DOTPROD : 0) |
           (system_says("hw.optional.arm.FEAT_I8MM") ? STENO_CPU_I8MM : 0);
#elif defined(__aarch64__) || defined(_M_ARM64)
    return STENO_CPU_NEON;
#else
    return 0;
#endif
}

void steno_cpu_name(char *name, size_t size)
{
    snprintf(name, size, "processor");
}

void steno_cpu_relax(void)
{
}

#endif
