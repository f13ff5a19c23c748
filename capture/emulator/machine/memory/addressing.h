/* From a lane's address to the host's memory, and from the lanes of an access to its op. This is
 * the general way; load_store.c has quicker ones for lanes that stay in one region. */
#pragma once

#include "capture/emulator/machine/state.h"

enum { LOCAL_CELL_BYTES = 16, SHARED_BANKS = 32 };

/* The lanes' local memories are interleaved in cells, so that a stack can grow in place. */
ALWAYS_INLINE uint32_t local_position(uint32_t address, unsigned lane)
{
    return (address / LOCAL_CELL_BYTES * WARP_LANES + lane) * LOCAL_CELL_BYTES +
           address % LOCAL_CELL_BYTES;
}

/* Makes the site that of the address's region. False if there is none that it may use. */
bool site_find(Core *core, Site *site, uint64_t address, bool writes);

ALWAYS_INLINE bool region_holds(const Region *region, uint64_t address, uint64_t bytes)
{
    return address - region->start < region->bytes &&
           bytes <= region->bytes - (address - region->start);
}

/* An access, while its lanes are being found. */
typedef struct {
    Warp *warp;
    const Action *action;
    OpKind kind;
    Site *site;
    uint32_t global_count, shared_count;
    bool meets_grid, needs_lookup;
    uint64_t global_addresses[WARP_LANES];
    uint32_t shared_addresses[WARP_LANES];
    _Alignas(16) char nowhere[32]; /* what a lane gets whose access is skipped */
} LaneAccess;

void lane_access_begin(LaneAccess *access, Warp *warp, const Action *action, OpKind kind);

/* The action's first operand in that lane, with its offset. */
uint64_t lane_address(const Warp *warp, const Action *action, unsigned lane);

/* Null after a failure. An access may be skipped only if it fits `nowhere`. */
char *lane_access_find(LaneAccess *access, unsigned lane, StateSpace space, uint64_t address,
                       uint64_t bytes);

/* Records it. */
void lane_access_end(LaneAccess *access, uint32_t bytes_per_lane);

/* Counts a shared-memory access, whose banks took `turns`. One that ptxas merges with another takes
 * no time. */
ALWAYS_INLINE void count_shared_access(Warp *warp, uint32_t turns, bool is_merged)
{
    warp->core->totals.shared_accesses++;
    warp->core->totals.shared_transactions += turns;
    warp->trace.shared_turns += is_merged ? 0 : (int32_t)turns;
}

/* A bank serves one word a turn, to every lane that wants it. */
uint32_t shared_turns(const uint32_t *addresses, uint32_t count);
