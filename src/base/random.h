/* Repeatable random numbers, the same on every platform. */
#ifndef STENO_BASE_RANDOM_H
#define STENO_BASE_RANDOM_H

#include <stdint.h>

/* A bijection in which every input bit affects every output bit. Shaders use the same one. */
static inline uint32_t steno_hash(uint32_t value)
{
    value = (value ^ (value >> 16)) * 0x85EBCA6BU;
    value = (value ^ (value >> 13)) * 0xC2B2AE35U;
    return value ^ (value >> 16);
}

/* The `index`th number of the sequence named `seed`. */
static inline uint32_t steno_random_at(uint32_t seed, uint32_t index)
{
    return steno_hash(steno_hash(seed) + index * 0x9E3779B9U);
}

/* Strictly between 0 and 1. */
static inline float steno_random_unit(uint32_t bits)
{
    return ((float)(bits >> 9) + 0.5F) * 0x1p-23F;
}

typedef struct steno_random {
    uint32_t seed, index;
} steno_random;

static inline uint32_t steno_random_next(steno_random *random)
{
    return steno_random_at(random->seed, random->index++);
}

/* `low` to `high`, both included. */
static inline int steno_random_int(steno_random *random, int low, int high)
{
    return low + (int)(steno_random_next(random) % (uint32_t)(high - low + 1));
}

static inline float steno_random_float(steno_random *random, float low, float high)
{
    return low + (high - low) * steno_random_unit(steno_random_next(random));
}

#endif
