#include "plan.h"

#include "models/policies/shared/blocks.h"
#include "state.h"

#include <math.h>
#include <stdio.h>

enum {
    MILLION = 1000000,
    /* The meter bills a peer's block for time that the GPU mostly spends on its own memory. */
    PEER_PATIENCE = 4,
    /* The CPU's turns are seen only while a GPU has the block, so that is tried now and then. */
    CPU_PATIENCE = 8,
    MOST_REPORTS = 16,
};

/* One decision, and all that it rests on. */
typedef struct {
    UmsimContext *context;
    const UmsimFault *fault;
    Accord *accord;
    AccordAllocation *allocation;
    AccordBlock *block;
    PatternMetrics metrics;
    double overhead_ns;
} Case;

static Case case_of(UmsimContext *context, const UmsimFault *fault)
{
    AccordAllocation *allocation = umsim_allocation_state(context, fault->allocation);
    return (Case){context,
                  fault,
                  umsim_state(context),
                  allocation,
                  umsim_block_state(context, fault->block),
                  estimate_metrics(&allocation->estimate, fault->requester),
                  (double)umsim_parameter(context, MOVE_OVERHEAD) / 1000};
}

static unsigned count_of(UmsimProcessors processors)
{
    return (unsigned)__builtin_popcountll(processors);
}

static double blocks_of(const Case *c)
{
    return fmax(1, ceil((double)c->fault->allocation->bytes / (double)UMSIM_BLOCK_BYTES));
}

/* A change is reported once it has held for a while, since estimates near a threshold flicker. */
static void report(const Case *c, Strategy strategy)
{
    AllocationPlan *plan = &c->allocation->plan;
    const char *pattern = pattern_class_name(&c->metrics);
    bool is_news = !plan->pattern || strategy != plan->strategy;
    if (!is_news && pattern == plan->pattern)
        plan->disagreements = 0;
    else if (plan->reports < MOST_REPORTS &&
             ++plan->disagreements >
                 (is_news ? plan->reports / 2 * plan->reports : 8U << plan->reports)) {
        char reason[64];
        snprintf(reason, sizeof reason, "%s, %s", pattern,
                 sharing_class_names[sharing_class(c->allocation->estimate.blocks)]);
        umsim_note_decision(c->context, c->fault->allocation, strategy_names[strategy], reason);
        plan->strategy = strategy;
        plan->pattern = pattern;
        plan->reports++;
        plan->disagreements = 0;
    }
}

/* The prices of leaving `home`, which to the cost model is the host. */
static BlockPrices prices_from(const Case *c, UmsimProcessor home)
{
    UmsimContext *context = c->context;
    UmsimProcessor gpu = c->fault->requester;
    UmsimMemoryKind kind = c->fault->advice->kind;
    UmsimProcessor peer = umsim_processors_next(
        umsim_can_reach(context, gpu) & umsim_machine(context)->gpus & ~UMSIM_ONLY(gpu), 0);
    MachineCosts costs = {
        umsim_move_cost(context, kind, home, gpu), umsim_move_cost(context, kind, gpu, UMSIM_CPU),
        umsim_move_cost(context, kind, peer, gpu), umsim_bandwidth(context, gpu, home),
        umsim_bandwidth(context, gpu, peer),       umsim_bandwidth(context, gpu, gpu)};
    return block_prices(&costs, count_of(c->allocation->estimate.users));
}

static double expected_visits(const Case *c, double so_far, bool is_in_order)
{
    return visits_to_expect(so_far, is_in_order,
                            (double)umsim_parameter(c->context, BURST_RENT) / MILLION,
                            (double)umsim_parameter(c->context, RENT_WITH_ROOM) / MILLION);
}

static double fill_of(const Case *c, UmsimProcessor home)
{
    return (double)umsim_pages_count(umsim_resident(c->fault->block, home)) /
           umsim_machine(c->context)->pages_per_block;
}

/* The first few notifications of a turn say little about what a visit costs. */
static bool is_in_order(const Case *c, const RentTally *tally)
{
    return c->metrics.spatial != SPATIAL_RANDOM && tally->rent_ns >= c->overhead_ns / 2;
}

/* The allocation, on the assumption that its blocks are alike and that there is room. */
static AllocationUse use_of_allocation(const Case *c, const RentTally *tally, UmsimProcessor home,
                                       bool in_order)
{
    const AllocationEstimate *estimate = &c->allocation->estimate;
    double users = fmax(1, share_of(estimate->block_users, estimate->blocks[PAGE_TOUCHED]));
    return (AllocationUse){
        .blocks = blocks_of(c),
        .room_blocks = blocks_of(c) * (c->accord->has_spare_memory ? users : 1),
        .fill = fill_of(c, home),
        .visit_ns = tally_visit_ns(tally, in_order),
        .visits = expected_visits(c, tally->visits / fmax(1, tally->blocks), in_order),
        .users = users,
        .gpus = count_of(estimate->users),
        .is_written = estimate->blocks[PAGE_WRITTEN] > 0,
        .can_stream =
            in_order && 4 * c->allocation->early_returns <= c->allocation->streamed_blocks,
    };
}

/* Each move stalls the GPUs that are using the block, which a run of moves does only once. */
static BlockPrices with_overhead(BlockPrices prices, double overhead_ns, double fill)
{
    prices.fetch_ns += overhead_ns / fmax(fill, 1.0 / UMSIM_MOST_PAGES);
    return prices;
}

static Strategy choose_for_allocation(const Case *c, const AllocationUse *use, BlockPrices prices)
{
    double run_blocks = fmin(use->blocks, (double)umsim_parameter(c->context, LOOK_AHEAD) + 1);
    prices = with_overhead(prices, c->overhead_ns / run_blocks, use->fill);
    return strategy_choose(use, &prices);
}

/* Moves hide the very use that justified them, so the estimate behind them fades only slowly. */
static Strategy choose_steadily(const Case *c, AllocationUse use, BlockPrices prices)
{
    const double fading = 31.0 / 32;
    AllocationPlan *plan = &c->allocation->plan;
    double remembered_ns = plan->choice == STRATEGY_MAP ? 0 : fading * plan->expected_rent_ns;
    plan->expected_rent_ns = fmax(use.visits * use.visit_ns, remembered_ns);
    use.visit_ns = plan->expected_rent_ns / use.visits;
    /* Twice the margin is needed to change course half-way. */
    use.visits *= plan->choice == STRATEGY_MAP ? 1 : 2;
    return plan->choice = choose_for_allocation(c, &use, prices);
}

/* A block that is unlike the rest of its allocation can earn a move by its own rent. */
static bool block_pays(const Case *c, AllocationUse use, BlockPrices prices, double rent_ns)
{
    use.blocks = use.room_blocks = 1;
    use.visit_ns = rent_ns;
    use.visits = expected_visits(c, 1, false);
    prices = with_overhead(prices, c->overhead_ns, use.fill);
    return strategy_choose(&use, &prices) != STRATEGY_MAP;
}

static Order order_of(const Case *c, MoverWork work, Claim claim, bool looks_ahead)
{
    UmsimProcessor gpu = c->fault->requester;
    const Trend *trend = &c->allocation->estimate.trends[gpu];
    return (Order){work, claim, gpu, looks_ahead, trend->count > 2 && trend_covariance(trend) < 0};
}

static Strategy resident_strategy(const Case *c)
{
    return count_of(c->allocation->estimate.users) > 1 ? STRATEGY_PARTITION : STRATEGY_KEEP;
}

/* What the CPU takes back must repay a round trip within one turn of the GPUs. */
static bool pays_between_cpu_turns(const Case *c, AllocationUse use, BlockPrices prices)
{
    const BlockEstimate *block = &c->block->estimate;
    use.cpu_turns = 1;
    return block_pays(
        c, use, prices,
        fmax(block->turn_rent_ns, block->rent_ns / (CPU_PATIENCE * c->block->take_backs)));
}

/* The block is worth a frame, and none is free. */
static Strategy plan_without_room(const Case *c, AllocationUse use, BlockPrices prices,
                                  double rent_ns, bool looks_ahead)
{
    use.room_blocks = 0;
    bool streams = choose_for_allocation(
                       c, &use, with_overhead(prices, c->overhead_ns, use.fill)) == STRATEGY_STREAM;
    SwapVerdict verdict = victims_judge_swap(
        &c->accord->victims,
        (SwapRequest){&c->block->estimate, rent_ns / umsim_machine(c->context)->gpu_count,
                      use.fill * prices.fetch_ns + prices.evict_ns + c->overhead_ns,
                      umsim_now_ps(c->context), umsim_parameter(c->context, PROBE_RENT), streams});
    if (verdict != SWAP_REFUSED)
        mover_order(c->context, c->fault,
                    order_of(c, WORK_FETCH, CLAIM_ANY, looks_ahead && verdict == SWAP_PAYS));
    else if (streams)
        mover_order(c->context, c->fault, order_of(c, WORK_FETCH, CLAIM_WINDOW, true));
    if (streams)
        return STRATEGY_STREAM;
    bool keeps_a_part = c->allocation->plan.strategy != STRATEGY_MAP;
    return verdict == SWAP_PAYS || keeps_a_part ? resident_strategy(c) : STRATEGY_MAP;
}

static void plan_for_host_block(const Case *c, double rent_ns)
{
    const RentTally *tally = &c->allocation->estimate.on_host;
    bool in_order = is_in_order(c, tally);
    AllocationUse use = use_of_allocation(c, tally, UMSIM_CPU, in_order);
    BlockPrices prices = prices_from(c, UMSIM_CPU);
    Strategy strategy = STRATEGY_MAP;
    if (umsim_pages_any(umsim_pages_and(c->block->taken_back, c->fault->pages))) {
        strategy = pays_between_cpu_turns(c, use, prices) ? resident_strategy(c) : STRATEGY_MAP;
        use.can_stream = false;
    } else {
        strategy = choose_steadily(c, use, prices);
    }
    bool is_exception = strategy == STRATEGY_MAP && !c->block->take_backs &&
                        block_pays(c, use, prices, c->block->estimate.rent_ns);
    if (strategy != STRATEGY_MAP || is_exception) {
        Order order = order_of(c, WORK_FETCH, CLAIM_FREE, in_order && !is_exception);
        UmsimProcessor room = room_for_block(c->context, c->fault->block, order.to);
        order.looks_ahead &= room == order.to || room == UMSIM_NOWHERE;
        order.to = room;
        if (room == UMSIM_NOWHERE)
            strategy = plan_without_room(c, use, prices, rent_ns, order.looks_ahead);
        else
            mover_order(c->context, c->fault, order);
    }
    if (!is_exception)
        report(c, strategy);
}

/* The home's own use of a block cannot be seen, and a counter does not tell reads from writes. So a
 * copy is tried first, until a write shows it wrong. A block that moves back and forth costs twice
 * as much each time. */
static void plan_for_peer_block(const Case *c, UmsimProcessor home)
{
    const AccordAllocation *allocation = c->allocation;
    const RentTally *tally = &allocation->estimate.on_peers;
    UmsimProcessor gpu = c->fault->requester;
    bool copies = !allocation->estimate.blocks[PAGE_WRITTEN] && c->accord->has_spare_memory;
    bool is_more_than_edges = tally->blocks > 2 * umsim_machine(c->context)->gpu_count;
    bool is_misplaced = is_more_than_edges && !c->block->peer_moves &&
                        4 * allocation->repeated_peer_moves <= allocation->peer_moves;
    bool in_order = is_misplaced && is_in_order(c, tally);
    AllocationUse use = use_of_allocation(c, tally, home, in_order);
    use.users = 1;
    BlockPrices prices = prices_from(c, home);
    bool is_fast = umsim_fast_to(c->context, home) & UMSIM_ONLY(gpu);
    double own_rent_ns = ldexp(c->block->estimate.rent_ns, -(int)c->block->peer_moves) /
                         (is_fast && !copies ? PEER_PATIENCE : 1);
    bool moves_all =
        (copies && !c->block->peer_moves && allocation->plan.choice == STRATEGY_DUPLICATE) ||
        (is_misplaced && choose_for_allocation(c, &use, prices) != STRATEGY_MAP);
    if ((!moves_all && !block_pays(c, use, prices, own_rent_ns)) ||
        room_for_block(c->context, c->fault->block, gpu) != gpu)
        return;
    mover_order(c->context, c->fault,
                order_of(c, copies ? WORK_COPY : WORK_TAKE, CLAIM_FREE, moves_all && in_order));
    report(c, copies ? STRATEGY_DUPLICATE : STRATEGY_PARTITION);
}

void plan_for_notification(UmsimContext *context, const UmsimFault *fault, UmsimProcessor home,
                           double rent_ns)
{
    Case c = case_of(context, fault);
    /* The model is worked out for each strategy. */
    umsim_charge_steps(context, STRATEGIES);
    if (home == UMSIM_CPU)
        plan_for_host_block(&c, rent_ns);
    else
        plan_for_peer_block(&c, home);
}

void plan_for_new_block(UmsimContext *context, const UmsimFault *fault)
{
    Case c = case_of(context, fault);
    mover_order(context, fault,
                order_of(&c, WORK_POPULATE, CLAIM_ANY, c.metrics.spatial != SPATIAL_RANDOM));
    report(&c, resident_strategy(&c));
}
