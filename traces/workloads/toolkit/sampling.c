#include "traces/workloads/toolkit/sampling.h"

#include <glib.h>
#include <math.h>

#define LEAST_COUNTERS_PER_LAUNCH (UINT64_C(1) << 20)

/* Past this, the remainder of a 32-bit hash is visibly uneven. */
#define LARGEST_32_BIT_COUNT (UINT64_C(1) << 28)

enum { SHUFFLE_ROUNDS = 4 };

uint64_t sample_first_counter(uint64_t seed, uint64_t launch, uint64_t threads)
{
    return hash_mix(seed) + launch * MAX(threads, LEAST_COUNTERS_PER_LAUNCH);
}

/* The hash of the captured gather kernel, so that seed 0 repeats its addresses. */
static uint32_t hash_32(uint32_t x)
{
    x = (x ^ (x >> 16)) * 0x7feb352dU;
    x = (x ^ (x >> 15)) * 0x846ca68bU;
    return x ^ (x >> 16);
}

uint64_t sample_uniform(uint64_t counter, uint64_t count)
{
    if (count > LARGEST_32_BIT_COUNT)
        return hash_mix(counter) % count;
    return hash_32((uint32_t)counter ^ hash_32((uint32_t)(counter >> 32))) % (uint32_t)count;
}

/* A Feistel network permutes the next power of four; what lands beyond `count` goes round again. */
uint64_t sample_shuffled(uint64_t seed, uint64_t index, uint64_t count)
{
    unsigned half_bits = (g_bit_storage(count - 1) + 1) / 2;
    uint64_t mask = (UINT64_C(1) << half_bits) - 1, key = hash_mix(~seed);
    do {
        for (uint64_t round = 0; round < SHUFFLE_ROUNDS; round++) {
            uint64_t low = index & mask, noise = hash_mix(key + low * SHUFFLE_ROUNDS + round);
            index = low << half_bits | (((index >> half_bits) ^ noise) & mask);
        }
    } while (index >= count);
    return index;
}

/* The area under 1 / x^skew from 1 to x, and its inverse. */
static double area_up_to(double skew, double x)
{
    return skew == 1 ? log(x) : expm1((1 - skew) * log(x)) / (1 - skew);
}

static double end_of_area(double skew, double area)
{
    return exp(skew == 1 ? area : log1p((1 - skew) * area) / (1 - skew));
}

Zipf zipf_new(uint64_t ranks, double skew)
{
    return (Zipf){ranks, skew, area_up_to(skew, 1.5) - 1, area_up_to(skew, (double)ranks + 0.5)};
}

/* Rejection-inversion (Hörmann and Derflinger, 1996): each rank owns a strip under the curve, which
 * is a little larger than its chance, and a point in the excess is drawn again. */
uint64_t sample_zipf(const Zipf *zipf, uint64_t counter)
{
    Random random = {hash_mix(counter)};
    for (;;) {
        double area = zipf->least_area +
                      sample_fraction(random_next(&random)) * (zipf->most_area - zipf->least_area);
        double x = end_of_area(zipf->skew, area);
        double rank = fmax(1, fmin(round(x), (double)zipf->ranks));
        if (x >= rank || area >= area_up_to(zipf->skew, rank + 0.5) - pow(rank, -zipf->skew))
            return (uint64_t)rank - 1;
    }
}
