/* Seeded random numbers and hashes that are the same on every platform (SplitMix64). */
#pragma once

#include <stdint.h>

static inline uint64_t hash_mix(uint64_t x)
{
    x = (x ^ (x >> 30)) * UINT64_C(0xbf58476d1ce4e5b9);
    x = (x ^ (x >> 27)) * UINT64_C(0x94d049bb133111eb);
    return x ^ (x >> 31);
}

/* One multiplication: for table indices on the hot path. */
static inline uint32_t hash_quick(uint64_t x)
{
    return (uint32_t)((x * UINT64_C(0x9e3779b97f4a7c15)) >> 32);
}

/* Maps a 32-bit hash to [0, range) without dividing. */
static inline uint32_t hash_reduce(uint32_t hash, uint32_t range)
{
    return (uint32_t)(((uint64_t)hash * range) >> 32);
}

typedef struct {
    uint64_t state;
} Random;

static inline uint64_t random_next(Random *random)
{
    random->state += UINT64_C(0x9e3779b97f4a7c15);
    return hash_mix(random->state);
}

static inline uint64_t random_below(Random *random, uint64_t bound)
{
    return random_next(random) % bound;
}
