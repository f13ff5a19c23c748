/* Remote access is rent, and a move is a purchase. A counter says that a block was used, not what
 * that cost, and it stops counting until the driver clears it. So the time between a GPU's
 * notifications is charged to the blocks that they name: microseconds if the link is full, and far
 * more if a few warps wait on each access. */
#include "rent_or_buy.h"

enum { MOST_FAILED_PROBES = 3 };

#define PS_PER_SECOND 1e12

static uint64_t least(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

static RentClocks *gpu_state(UmsimContext *context, UmsimProcessor gpu)
{
    return &((RentOrBuy *)umsim_state(context))->gpus[gpu];
}

/* The driver's work on each page takes about as long as its copy. */
uint64_t rent_move_price_ps(UmsimContext *context, UmsimProcessor gpu, UmsimProcessor home,
                            UmsimPages pages)
{
    double bytes = (double)(umsim_pages_count(pages) * umsim_machine(context)->page_bytes);
    return umsim_parameter(context, MOVE_OVERHEAD) +
           (uint64_t)(2 * bytes * PS_PER_SECOND / (double)umsim_bandwidth(context, gpu, home));
}

void rent_pause_rent(UmsimContext *context, UmsimProcessor gpu, uint64_t time_ps)
{
    RentClocks *state = gpu_state(context, gpu);
    state->host.latest_ps = state->peer.latest_ps = umsim_now_ps(context) + time_ps;
}

/* One long gap is a pause in remote use. Only a run of them shows that it is slow. */
static uint64_t tick(RentClock *clock, uint64_t now_ps, uint64_t longest_ps, uint64_t wake_ps)
{
    uint64_t gap_ps = now_ps - least(now_ps, clock->latest_ps);
    uint64_t counted_ps = least(least(gap_ps, longest_ps), 2 * clock->last_gap_ps + wake_ps);
    if (gap_ps > longest_ps)
        clock->busy_since_ps = now_ps;
    clock->latest_ps = now_ps;
    clock->last_gap_ps = least(gap_ps, longest_ps);
    /* The driver serves notifications in bunches, and each in a bunch has its share of the gap. */
    clock->typical_gap_ps =
        counted_ps > 2 * wake_ps ? counted_ps : (3 * clock->typical_gap_ps + counted_ps) / 4;
    return clock->typical_gap_ps;
}

uint64_t rent_charge_rent(UmsimContext *context, const UmsimFault *fault, UmsimProcessor home)
{
    RentOrBuy *state = umsim_state(context);
    RentClocks *gpu = gpu_state(context, fault->requester);
    RentClock *clock = home == UMSIM_CPU ? &gpu->host : &gpu->peer;
    uint64_t now_ps = umsim_now_ps(context), overhead_ps = umsim_parameter(context, MOVE_OVERHEAD);
    uint64_t round_trip_ps = 2 * umsim_latency_ps(context, fault->requester, home);
    uint64_t charge_ps = tick(clock, now_ps, state->counter_threshold * round_trip_ps + overhead_ps,
                              overhead_ps * 2 / 3);
    RentedBlock *block = umsim_block_state(context, fault->block);
    /* What the CPU takes back must repay its move within one turn of the GPU. */
    if (umsim_pages_any(umsim_pages_and(block->taken_back, fault->pages)) &&
        block->rent_since_ps < clock->busy_since_ps)
        block->rent_ps = 0;
    if (now_ps - block->paid_until_ps > charge_ps + overhead_ps)
        block->paid_until_ps = now_ps - charge_ps - overhead_ps;
    charge_ps = least(charge_ps, now_ps - block->paid_until_ps);
    block->paid_until_ps += charge_ps;
    /* A first notification comes early in a block's use; and the driver's copies share the link. */
    if (!block->payers || umsim_pending_actions_of(context, fault->requester))
        charge_ps /= 2;
    if (!block->rent_ps || now_ps - block->notified_ps > 2 * overhead_ps) {
        block->turn_ps = now_ps - block->notified_ps;
        block->burst_rent_ps = 0;
    }
    block->burst_rent_ps += charge_ps;
    block->notified_ps = now_ps;
    if (!block->rent_ps)
        block->rent_since_ps = now_ps - least(now_ps, charge_ps);
    block->rent_ps += charge_ps;
    state->victims.has_newcomers |= !block->payers;
    block->payers |= UMSIM_ONLY(fault->requester);
    return charge_ps;
}

void rent_note_eviction(UmsimContext *context, RentedBlock *block)
{
    Victims *victims = &((RentOrBuy *)umsim_state(context))->victims;
    block->evicted_ps = umsim_now_ps(context);
    if (!victims->unmissed_ps)
        victims->unmissed_ps = block->evicted_ps;
}

void rent_note_use(UmsimContext *context, UmsimProcessor gpu, RentedBlock *block)
{
    Victims *victims = &((RentOrBuy *)umsim_state(context))->victims;
    block->users |= UMSIM_ONLY(gpu);
    if (!block->evicted_ps)
        return;
    victims->absence_ps = umsim_now_ps(context) - block->evicted_ps;
    victims->unmissed_ps = block->evicted_ps = 0;
    umsim_count(context, RETURNED_VICTIMS, 1);
}

/* A driver cannot see which resident blocks are in use, but it sees how long its victims stay
 * away. A swap pays if the newcomer repays it sooner than that; or if a victim has stayed away for
 * a whole turn of the newcomer's loop, and so is no part of it. */
static bool swap_pays(const Victims *victims, const RentedBlock *block, uint64_t price_ps,
                      uint64_t now_ps)
{
    uint64_t away_ps = victims->unmissed_ps ? now_ps - victims->unmissed_ps : 0;
    if (away_ps > victims->absence_ps && away_ps > block->turn_ps + price_ps &&
        block->rent_ps > block->burst_rent_ps)
        return true;
    if (block->rent_ps < price_ps)
        return false;
    /* A swap is a move each way. */
    double payback_ps =
        (double)(now_ps - block->rent_since_ps) * 2 * (double)price_ps / (double)block->rent_ps;
    return payback_ps < (double)away_ps || payback_ps < (double)victims->absence_ps;
}

/* Only a victim can show that the program has moved on, so a few swaps are made all the same: the
 * first soon after new blocks appear, and then at growing intervals. */
SwapVerdict rent_judge_swap(UmsimContext *context, const RentedBlock *block, bool has_earned_move,
                            uint64_t price_ps, uint64_t charge_ps)
{
    Victims *victims = &((RentOrBuy *)umsim_state(context))->victims;
    bool pays = has_earned_move && swap_pays(victims, block, price_ps, umsim_now_ps(context));
    victims->refused_rent_ps += charge_ps / umsim_machine(context)->gpu_count;
    unsigned failures =
        victims->has_newcomers && !victims->unmissed_ps ? 0 : victims->failed_probes;
    /* A block that has paid its price in one burst cannot wait as long. */
    uint64_t probe_ps = price_ps * umsim_parameter(context, PROBE_RENT)
                        << (block->burst_rent_ps >= price_ps ? failures : 2 * failures);
    if (!pays && (!has_earned_move || victims->refused_rent_ps < probe_ps))
        return SWAP_REFUSED;
    victims->refused_rent_ps = 0;
    victims->has_newcomers = false;
    victims->failed_probes =
        pays ? 1 : (unsigned)least(victims->failed_probes + 1, MOST_FAILED_PROBES);
    return pays ? SWAP_PAYS : SWAP_AS_PROBE;
}
