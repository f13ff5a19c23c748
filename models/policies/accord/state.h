/* All that the accord policy remembers. Each part belongs to the file that declares its type. */
#pragma once

#include "models/pattern/strategy.h"
#include "models/policies/shared/block_service.h"
#include "models/policies/shared/cpu_sweep.h"
#include "mover.h"
#include "plan.h"
#include "rent_meter.h"

enum { MOVE_OVERHEAD, BURST_RENT, RENT_WITH_ROOM, PROBE_RENT, LOOK_AHEAD };
enum {
    NEW_BLOCKS,
    MAPPED_BLOCKS,
    BOUGHT_BLOCKS,
    COPIED_BLOCKS,
    BLOCKS_AHEAD,
    RETURNED_VICTIMS,
    STREAMED_BLOCKS
};

typedef struct {
    BlockEstimate estimate;
    BlockAsVictim as_victim;
    BlockOrder order;
    /* These are accord.c's own. */
    UmsimPages taken_back; /* by the CPU, from a GPU */
    unsigned take_backs;
    unsigned peer_moves; /* and collapses of its copies */
    bool is_back_with_cpu;
    bool is_left_alone; /* to NVIDIA's rules */
} AccordBlock;

typedef struct {
    AllocationEstimate estimate;
    AllocationPlan plan;
    CpuSweep cpu_sweep;
    unsigned blocks_ahead; /* mover.c's */
    /* These are accord.c's own. */
    bool is_known; /* it is counted in Accord.known_bytes */
    uint64_t peer_moves, repeated_peer_moves;
    uint64_t streamed_blocks, early_returns; /* of those, the ones evicted while still in use */
} AccordAllocation;

typedef struct {
    BlockService service;
    RentMeter meters[UMSIM_NOWHERE];
    Victims victims;
    Mover mover;
    /* These are accord.c's own. */
    uint64_t counter_threshold;
    uint64_t known_bytes;  /* of the live allocations that have had a fault */
    bool has_spare_memory; /* they fit, so copies take no room that others need */
} Accord;
