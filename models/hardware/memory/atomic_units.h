/* The units that perform one memory's atomics. Each owns some of its addresses, and works on one
 * sector at a time. In a turn it can update every word of the sector, but each only once. */
#pragma once

#include "sim/engine/resource.h"

typedef struct {
    Resource *units;
    uint64_t count, turn_ps;
} AtomicUnits;

static inline AtomicUnits atomic_units_new(uint64_t count, uint64_t turn_ps)
{
    return (AtomicUnits){g_new0(Resource, count), count, turn_ps};
}

static inline void atomic_units_clear(AtomicUnits *units)
{
    g_free(units->units);
}

/* Returns when the last of the turns begins. A unit owns 512 bytes in a row, which is what the
 * GH200's histograms show. Higher bits are folded in so that no stride meets only one unit. */
static inline uint64_t atomic_units_serve(AtomicUnits *units, uint64_t address, uint64_t turns,
                                          uint64_t now_ps, uint64_t ready_ps)
{
    uint64_t piece = address / 512, folded = piece ^ piece >> 6 ^ piece >> 12 ^ piece >> 18;
    return resource_use(&units->units[folded % units->count], now_ps, ready_ps,
                        turns * units->turn_ps) -
           units->turn_ps;
}
