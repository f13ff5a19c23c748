#include "models/driver/state/proximity.h"

typedef enum { SELF, FAST_GPU, FAST_CPU, REACHABLE_GPU, SLOW_CPU, UNREACHABLE, DISTANCES } Distance;

static Distance distance(const Topology *topology, UmsimProcessor from, UmsimProcessor home)
{
    if (from == home)
        return SELF;
    if (has_native_atomics(topology, from, home))
        return home == UMSIM_CPU ? FAST_CPU : FAST_GPU;
    if (home == UMSIM_CPU)
        return SLOW_CPU;
    return can_reach(topology, from, home) ? REACHABLE_GPU : UNREACHABLE;
}

void proximity_init(Proximity *proximity, const Topology *topology)
{
    for (UmsimProcessor from = 0; from <= topology->gpu_count; from++) {
        uint8_t *next = proximity->order[from];
        for (Distance wanted = SELF; wanted < DISTANCES; wanted++)
            for (UmsimProcessor home = 0; home <= topology->gpu_count; home++)
                if (distance(topology, from, home) == wanted)
                    *next++ = (uint8_t)home;
    }
}

UmsimProcessor proximity_closest_copy(const Proximity *proximity, const UmsimBlock *block,
                                      unsigned page, UmsimProcessor from)
{
    for (unsigned i = 0; i < block->processor_count; i++) {
        UmsimProcessor home = proximity->order[from][i];
        if (umsim_pages_has(&block->on[home].resident, page))
            return home;
    }
    return UMSIM_NOWHERE;
}
