/* Every compiler extension that steno uses, each behind a macro. */
#ifndef STENO_BASE_COMPILER_H
#define STENO_BASE_COMPILER_H

#if defined(__MINGW32__)
#define STENO_PRINTF(format_at, first_at) __attribute__((format(gnu_printf, format_at, first_at)))
#elif defined(__GNUC__)
#define STENO_PRINTF(format_at, first_at) __attribute__((format(printf, format_at, first_at)))
#else
#define STENO_PRINTF(format_at, first_at)
#endif

#if defined(__GNUC__)
#define STENO_ALWAYS_INLINE static inline __attribute__((always_inline))
#define STENO_NEVER_INLINE __attribute__((noinline))
/* Before a loop with a constant trip count, so that arrays of accumulators become registers. */
#define STENO_UNROLL _Pragma("GCC unroll 16")
/* Before a short inner loop, so that it is vectorised rather than the one around it. */
#define STENO_DO_NOT_UNROLL _Pragma("GCC unroll 1")
#else
#define STENO_ALWAYS_INLINE static __forceinline
#define STENO_NEVER_INLINE __declspec(noinline)
#define STENO_UNROLL
#define STENO_DO_NOT_UNROLL
#endif

/* Makes the compiler have a vector in a register at this point. Left alone, it regroups integer sums until
 * they spill, which halves a product's speed. */
#if defined(__GNUC__) && (defined(__x86_64__) || defined(__i386__))
#define STENO_PIN(vector) __asm__ volatile("" : "+v"(vector))
#else
#define STENO_PIN(vector) (void)(vector)
#endif

/* Asks for a cache line, where the ISA has no intrinsic for that. */
#if defined(__GNUC__)
#define STENO_PREFETCH(address) __builtin_prefetch(address, 0, 2)
#else
#define STENO_PREFETCH(address) (void)(address)
#endif

/* Defines `static void kernel_widest parameters`, which runs a void function of plain loops as it was
 * compiled for AVX2 where the processor has that. Nothing is fused or regrouped, so the bits are the same. */
#if defined(__GNUC__) && defined(__x86_64__)
#define STENO_WIDEN(kernel, parameters, arguments)                                                           \
    __attribute__((target("avx2"), flatten)) static void kernel##_avx2 parameters                            \
    {                                                                                                        \
        kernel arguments;                                                                                    \
    }                                                                                                        \
    static void kernel##_widest parameters                                                                   \
    {                                                                                                        \
        if (__builtin_cpu_supports("avx2"))                                                                  \
            kernel##_avx2 arguments;                                                                         \
        else                                                                                                 \
            kernel arguments;                                                                                \
    }
#else
#define STENO_WIDEN(kernel, parameters, arguments)                                                           \
    static void kernel##_widest parameters                                                                   \
    {                                                                                                        \
        kernel arguments;                                                                                    \
    }
#endif

#define STENO_COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define STENO_MIN(a, b) ((a) < (b) ? (a) : (b))
#define STENO_MAX(a, b) ((a) > (b) ? (a) : (b))
#define STENO_CLAMP(value, low, high) STENO_MIN(STENO_MAX(value, low), high)
#define STENO_DIVIDE_UP(value, step) (((value) + (step)-1) / (step))
#define STENO_ROUND_UP(value, step) (STENO_DIVIDE_UP(value, step) * (step))

#define STENO_PI 3.14159265358979323846

#endif
