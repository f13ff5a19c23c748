/* The cost model that chooses how to treat an allocation. The accord policy feeds it estimates, and
 * `umsim analyze` what a trace really does. docs/analysis.md gives the formulas. */
#pragma once

#include <umsim/policy/paging.h>

/* Where two cost the same, the earlier is chosen. */
typedef enum {
    STRATEGY_MAP,       /* leave it in host memory */
    STRATEGY_KEEP,      /* keep as much of it on the GPU as there is room for, and map the rest */
    STRATEGY_PARTITION, /* likewise, with each block on one of the GPUs that use it */
    STRATEGY_DUPLICATE, /* give a copy to each GPU that reads a block */
    STRATEGY_STREAM,    /* keep a part, and fetch the rest through a window, ahead of its use */
    STRATEGIES
} Strategy;

extern const char *const strategy_names[STRATEGIES];

/* What the machine charges for a whole block. */
typedef struct {
    double fetch_ns, evict_ns, peer_move_ns; /* as one of many, where copies overlap the work */
    double take_back_ns;                     /* the CPU's, which waits for all of it */
    double local_share, peer_share;          /* of what the same accesses cost in host memory */
} BlockPrices;

typedef struct {
    UmsimMoveCost from_host, to_host, from_peer;
    uint64_t host_bandwidth, peer_bandwidth, local_bandwidth; /* without peers, that one is 0 */
} MachineCosts;

/* While this many GPUs move blocks at once. */
BlockPrices block_prices(const MachineCosts *costs, unsigned gpus);

/* What is still to be done with an allocation, or with one block of it. */
typedef struct {
    double blocks, room_blocks;
    double fill;      /* the share of a block that holds data */
    double visit_ns;  /* one visit to a block in host memory, summed over its users */
    double visits;    /* to each block */
    double cpu_turns; /* times that the CPU takes it back meanwhile */
    double users;     /* GPUs for each block */
    unsigned gpus;    /* for the whole allocation */
    bool is_written;
    bool can_stream; /* its visits come in order, a few blocks at a time */
} AllocationUse;

/* Infinite if the strategy does not apply. */
double strategy_time_ns(Strategy strategy, const AllocationUse *use, const BlockPrices *prices);

Strategy strategy_choose(const AllocationUse *use, const BlockPrices *prices);

/* The defaults of accord's keys, as percentages of the price of a move. */
#define BURST_RENT_PERCENT 20
#define RENT_WITH_ROOM_PERCENT 100

/* What a driver may expect of a future that it cannot see. Use that has gone on for a time will go
 * on for as long again, and a program that sweeps an array in order will do so a few times more.
 * The two shares are those above, as fractions. */
double visits_to_expect(double visits_so_far, bool is_in_order, double burst_rent,
                        double rent_with_room);
