#include "estimate.h"

/* A driver cannot see where a launch ends, so a trend ends after this many visits. */
enum { VISITS_OF_A_TREND = 16, TRENDS_REMEMBERED = 8 };

#define FADING 0.875

void estimate_mark(AllocationEstimate *allocation, BlockEstimate *block, PageMark mark)
{
    allocation->blocks[mark] += !(block->marks & 1U << mark);
    block->marks |= 1U << mark;
}

static void note_order(AllocationEstimate *allocation, UmsimProcessor gpu, uint64_t block_number)
{
    Trend *trend = &allocation->trends[gpu];
    if (trend->count >= VISITS_OF_A_TREND) {
        allocation->ordered_visits += trend->count;
        allocation->linear_visits += trend->count * trend_linearity(trend);
        *trend = (Trend){0};
    }
    /* Old visits fade, so that the estimate follows the program's phases. */
    if (allocation->ordered_visits > TRENDS_REMEMBERED * VISITS_OF_A_TREND) {
        allocation->ordered_visits /= 2;
        allocation->linear_visits /= 2;
        allocation->trend_visits /= 2;
        allocation->regular_visits /= 2;
    }
    allocation->regular_visits += trend_add(trend, block_number);
    allocation->trend_visits++;
}

static void note_visitor(AllocationEstimate *allocation, BlockEstimate *block, Observation seen)
{
    bool is_return = block->users & UMSIM_ONLY(seen.gpu);
    allocation->returns += is_return;
    allocation->first_touches += !is_return;
    allocation->block_users += !is_return;
    allocation->users |= UMSIM_ONLY(seen.gpu);
    block->users |= UMSIM_ONLY(seen.gpu);
    estimate_mark(allocation, block, PAGE_TOUCHED);
    if (block->users != UMSIM_ONLY(seen.gpu))
        estimate_mark(allocation, block, PAGE_SHARED);
    if (block->visitors && allocation->blocks[PAGE_WRITTEN])
        estimate_mark(allocation, block, PAGE_CONTENDED);
    block->visitors |= UMSIM_ONLY(seen.gpu);
    note_order(allocation, seen.gpu, seen.block_number);
}

static void add_rent(RentTally *tally, BlockEstimate *block, Observation seen, bool begins_visit)
{
    if (!block->visits) {
        tally->blocks++;
        block->rent_since_ps = seen.time_ps;
    }
    if (begins_visit || !block->visits) {
        tally->visits++;
        block->visits++;
        block->visit_rent_ns = 0;
        tally->whole_visit_ns *= seen.is_among_moves ? 1 : FADING;
    }
    if (block->latest_ps < seen.turn_start_ps)
        block->turn_rent_ns = 0;
    tally->rent_ns += seen.rent_ns;
    block->rent_ns += seen.rent_ns;
    block->visit_rent_ns += seen.rent_ns;
    block->turn_rent_ns += seen.rent_ns;
    if (block->visit_rent_ns > tally->whole_visit_ns)
        tally->whole_visit_ns = block->visit_rent_ns;
}

void estimate_observe(AllocationEstimate *allocation, BlockEstimate *block, Observation seen)
{
    bool begins_visit = !block->users || seen.time_ps - block->latest_ps > seen.pause_ps;
    if (begins_visit) {
        block->period_ps = block->users ? seen.time_ps - block->latest_ps : 0;
        block->visitors = 0;
    }
    if (!(block->visitors & UMSIM_ONLY(seen.gpu)))
        note_visitor(allocation, block, seen);
    if (seen.home != UMSIM_NOWHERE)
        add_rent(seen.home == UMSIM_CPU ? &allocation->on_host : &allocation->on_peers, block, seen,
                 begins_visit);
    block->latest_ps = seen.time_ps;
}

void estimate_note_move(BlockEstimate *block)
{
    block->visits = 0;
    block->rent_ns = block->visit_rent_ns = block->turn_rent_ns = 0;
}

PatternMetrics estimate_metrics(const AllocationEstimate *allocation, UmsimProcessor gpu)
{
    const Trend *trend = &allocation->trends[gpu];
    double visits = allocation->ordered_visits + trend->count;
    if (!(visits > 0))
        return (PatternMetrics){0};
    PatternMetrics metrics = {
        .linearity = (allocation->linear_visits + trend->count * trend_linearity(trend)) / visits,
        .regularity = allocation->regular_visits / allocation->trend_visits,
        .repetition = repetition_of(allocation->returns, allocation->first_touches),
    };
    pattern_classify(&metrics, false);
    return metrics;
}
