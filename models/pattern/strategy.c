#include "strategy.h"

#include <math.h>

const char *const strategy_names[STRATEGIES] = {"map", "keep", "partition", "duplicate", "stream"};

/* Each GPU has its own thread and link, but they take turns at the serial part. */
static double pipelined_ns(UmsimMoveCost cost, unsigned gpus)
{
    return fmax(fmax((double)cost.copy_ps, (double)cost.work_ps), (double)cost.serial_ps * gpus) /
           1000;
}

BlockPrices block_prices(const MachineCosts *costs, unsigned gpus)
{
    double host = (double)costs->host_bandwidth;
    return (BlockPrices){
        .fetch_ns = pipelined_ns(costs->from_host, gpus),
        .evict_ns = pipelined_ns(costs->to_host, gpus),
        .peer_move_ns = pipelined_ns(costs->from_peer, gpus),
        .take_back_ns =
            (double)(costs->to_host.copy_ps + costs->to_host.work_ps + costs->to_host.cpu_map_ps) *
            gpus / 1000,
        .local_share = fmin(1, host / (double)costs->local_bandwidth),
        .peer_share = costs->peer_bandwidth ? fmin(1, host / (double)costs->peer_bandwidth) : 1,
    };
}

/* One block that stays on a GPU, but for the CPU's turns. */
static double resident_ns(const AllocationUse *use, const BlockPrices *prices, double arrival_ns,
                          double share)
{
    return use->fill * (arrival_ns + use->cpu_turns * (prices->take_back_ns + arrival_ns)) +
           use->visits * use->visit_ns * share;
}

double strategy_time_ns(Strategy strategy, const AllocationUse *use, const BlockPrices *prices)
{
    double kept = fmin(use->blocks, use->room_blocks), left = use->blocks - kept;
    double mapped_ns = use->visits * use->visit_ns;
    double share = prices->peer_share + (prices->local_share - prices->peer_share) / use->users;
    double kept_ns = kept * resident_ns(use, prices, prices->fetch_ns, share);
    double swap_ns = use->fill * (prices->fetch_ns + prices->evict_ns);
    double copies_ns = prices->fetch_ns + (use->users - 1) * prices->peer_move_ns;
    if (strategy == STRATEGY_MAP)
        return use->blocks * mapped_ns;
    if (strategy == (use->gpus > 1 ? STRATEGY_PARTITION : STRATEGY_KEEP))
        return kept_ns + left * mapped_ns;
    if (strategy == STRATEGY_DUPLICATE && use->users > 1 && !use->is_written &&
        use->room_blocks >= use->blocks * use->users)
        return use->blocks * resident_ns(use, prices, copies_ns, prices->local_share);
    if (strategy == STRATEGY_STREAM && use->can_stream && left > 0)
        return kept_ns + left * use->visits * (swap_ns + use->visit_ns * share);
    return (double)INFINITY;
}

Strategy strategy_choose(const AllocationUse *use, const BlockPrices *prices)
{
    Strategy best = STRATEGY_MAP;
    double best_ns = strategy_time_ns(best, use, prices);
    for (Strategy other = best + 1; other < STRATEGIES; other++) {
        double other_ns = strategy_time_ns(other, use, prices);
        /* The margin keeps rounding from breaking a tie. */
        if (other_ns < best_ns * (1 - 1e-9)) {
            best = other;
            best_ns = other_ns;
        }
    }
    return best;
}

double visits_to_expect(double visits_so_far, bool is_in_order, double burst_rent,
                        double rent_with_room)
{
    const double least_share = 1e-6;
    return fmax(visits_so_far / fmax(rent_with_room, least_share),
                is_in_order ? 1 / fmax(burst_rent, least_share) : 0);
}
