/* Loads the memories and links with a touch's lines all at once, at the prices that the detailed
 * engine pays for each. */
#pragma once

#include "models/hardware/gpu.h"
#include "models/hardware/groups/l2_estimate.h"

/* A part of a whole. The parts from 0 to WHOLE_SHARE of any count add up to exactly that count. */
typedef struct {
    uint64_t from, to;
} Share;

#define WHOLE_SHARE (UINT64_C(1) << 32)

static inline Share share_of(uint64_t from, uint64_t to, uint64_t whole)
{
    return (Share){from ? from * WHOLE_SHARE / whole : 0,
                   to == whole ? WHOLE_SHARE : to * WHOLE_SHARE / whole};
}

static inline uint32_t share_count(Share share, uint32_t count)
{
    return (uint32_t)((count * share.to >> 32) - (count * share.from >> 32));
}

/* What some turns of a step have asked for so far. */
typedef struct {
    uint64_t port_ps, dram_ps; /* of the GPU's own memory, which is queued for at the end */
    uint64_t served_ps,
        landed_ps; /* the latest elsewhere, without latency; and with it, of stores */
    uint64_t load_latency_ps, atomic_latency_ps;
    uint64_t remote_store_sectors;
    bool is_remote, pairs_sectors;
} Traffic;

/* Some pages of a touch that have one home. */
typedef struct {
    Gpu *gpu;
    L2Estimate *const *l2s; /* by processor */
    const Touch *touch;
    PageLeaf *leaf;
    uint64_t pages;
    Share turns, part; /* of the step's turns; and of the touch's pages, in those turns */
    LaunchTag launch;
    bool is_paced;
    uint64_t ready_ps;
} TouchUse;

static inline uint32_t touch_use_count(const TouchUse *use, uint32_t count)
{
    return share_count(use->part, share_count(use->turns, count));
}

void traffic_add(Traffic *traffic, const TouchUse *use, UmsimProcessor home);

/* Queues for the GPU's own memory. Returns when all the traffic has been served. */
uint64_t traffic_finish(const Traffic *traffic, GpuMemory *memory, bool is_paced,
                        uint64_t ready_ps);
