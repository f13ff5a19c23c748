/* An allocation's access pattern, estimated from faults and notifications. The metrics are those of
 * `umsim analyze`, with a block in place of a page. A visit is a run of events on one block. */
#pragma once

#include "models/pattern/classes.h"
#include "models/pattern/trend.h"

#include <umsim/policy.h>

/* The rent of the visits to blocks in one kind of memory. */
typedef struct {
    double rent_ns, visits, blocks;
    /* The mean is too low while visits are under way, or are cut short by moves. This is the most
     * that a visit has lately cost, which stands for all in a sweep. */
    double whole_visit_ns;
} RentTally;

typedef struct {
    Trend *trends;                        /* by GPU, over its latest visits */
    double ordered_visits, linear_visits; /* of the trends that have ended */
    double trend_visits, regular_visits;  /* of all */
    uint64_t returns, first_touches;
    uint64_t blocks[PAGE_MARKS], block_users; /* the latter sums the GPUs of each block */
    UmsimProcessors users;
    RentTally on_host, on_peers;
} AllocationEstimate;

typedef struct {
    UmsimProcessors users, visitors; /* ever, and in the latest visit */
    unsigned marks;
    uint64_t latest_ps, period_ps; /* the latter is the pause before the latest visit */
    /* Since the block last moved. */
    unsigned visits;
    uint64_t rent_since_ps;
    double rent_ns, visit_rent_ns, turn_rent_ns;
} BlockEstimate;

typedef struct {
    UmsimProcessor gpu, home; /* the latter is UMSIM_NOWHERE for a fault, which pays no rent */
    uint64_t block_number, time_ps;
    uint64_t turn_start_ps; /* see RentMeter */
    uint64_t pause_ps;      /* that ends a visit */
    double rent_ns;
    bool is_among_moves; /* of the policy's own, to this GPU */
} Observation;

void estimate_observe(AllocationEstimate *allocation, BlockEstimate *block, Observation seen);
void estimate_mark(AllocationEstimate *allocation, BlockEstimate *block, PageMark mark);

void estimate_note_move(BlockEstimate *block);

PatternMetrics estimate_metrics(const AllocationEstimate *allocation, UmsimProcessor gpu);

static inline double tally_visit_ns(const RentTally *tally, bool is_in_order)
{
    double mean_ns = tally->visits > 0 ? tally->rent_ns / tally->visits : 0;
    return is_in_order && tally->whole_visit_ns > mean_ns ? tally->whole_visit_ns : mean_ns;
}
