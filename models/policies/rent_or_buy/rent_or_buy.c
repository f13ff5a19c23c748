/* GPUs map blocks where they are. A block moves once its remote use has cost a share of the move,
 * and what one block shows is applied to the next ones of its allocation. */
#include "rent_or_buy.h"

#include <stdlib.h>

enum {
    PEER_PATIENCE = 4, /* a peer's memory is slower than local memory, but not by much */
    MOST_PEER_MOVES = 16,
    PURCHASES_THAT_CONVINCE = 2,
};

static void start(UmsimContext *context)
{
    RentOrBuy *state = umsim_state(context);
    state->service.nvidia = nvidia_rules_start(context);
    state->counter_threshold =
        strtoull(umsim_setting(context, "access_counters.threshold"), NULL, 0);
}

static void bring(UmsimContext *context, UmsimFault *fault, UmsimProcessor to, UmsimPages more)
{
    RentOrBuy *state = umsim_state(context);
    RentedBlock *block = umsim_block_state(context, fault->block);
    service_bring(&state->service, fault, to, more, block->users);
    block->must_fit = false;
    if (fault->cause == UMSIM_CAUSE_ACCESS_COUNTER)
        rent_pause_rent(context, fault->requester,
                        rent_move_price_ps(context, fault->requester, UMSIM_CPU, more));
}

static void map_at_home(UmsimContext *context, UmsimFault *fault, UmsimProcessor home)
{
    RentOrBuy *state = umsim_state(context);
    service_map_at_home(&state->service, context, fault, home);
    umsim_count(context, MAPPED_BLOCKS, 1);
}

/* All of the block that is free for the taking, and the wanted pages even if the CPU uses them. */
static UmsimPages pages_to_take(UmsimContext *context, const UmsimFault *fault)
{
    const RentedBlock *block = umsim_block_state(context, fault->block);
    UmsimPages pages = umsim_pages_without(
        fault_region(fault), umsim_pages_or(pages_on_peers(context, fault->block, fault->requester),
                                            umsim_resident(fault->block, fault->requester)));
    bool is_shared_with_cpu = umsim_pages_any(umsim_pages_and(block->taken_back, fault->pages));
    return is_shared_with_cpu ? pages : umsim_pages_without(pages, block->taken_back);
}

/* New pages need no copy, and the host would take longer to clear them than an eviction takes. */
static void fault_on_new_pages(UmsimContext *context, UmsimFault *fault)
{
    UmsimProcessor room = room_for_block(context, fault->block, fault->requester);
    bring(context, fault, room == UMSIM_NOWHERE ? fault->requester : room,
          umsim_pages_without(fault_region(fault), umsim_populated(fault->block)));
    umsim_count(context, NEW_BLOCKS, 1);
    rent_look_ahead(context, fault, STREAM_POPULATES);
}

static void fault_on_others_pages(UmsimContext *context, UmsimFault *fault, UmsimProcessor home)
{
    RentedBlock *block = umsim_block_state(context, fault->block);
    if (umsim_can_reach(context, home) & UMSIM_ONLY(fault->requester)) {
        map_at_home(context, fault, home);
        rent_look_ahead(context, fault, STREAM_MAPS);
    } else {
        /* GPUs that cannot reach each other share through the host, once both have had a turn. */
        bring(context, fault, block->peer_moves++ ? UMSIM_CPU : fault->requester,
              umsim_resident(fault->block, home));
    }
}

static bool covers(uint64_t rent_ps, uint64_t price_ps, uint64_t share)
{
    return rent_ps && rent_ps >= price_ps / MILLION * share;
}

static bool everything_fits(UmsimContext *context)
{
    return fits_on_gpus(context, ((const RentOrBuy *)umsim_state(context))->known_bytes);
}

/* Dense use by one GPU is reason enough, since a move costs little more than one pass. Where frames
 * are scarce, it must be a second pass. */
static bool is_swept(UmsimContext *context, const UmsimFault *fault, uint64_t price_ps)
{
    const RentedAllocation *allocation = umsim_allocation_state(context, fault->allocation);
    const RentedBlock *block = umsim_block_state(context, fault->block);
    uint64_t share = umsim_parameter(context, BURST_RENT);
    uint64_t earlier_rent_ps = block->rent_ps - block->burst_rent_ps;
    bool is_convincing = allocation->purchases >= PURCHASES_THAT_CONVINCE;
    if (block->payers != UMSIM_ONLY(fault->requester))
        return false;
    if (everything_fits(context))
        return is_convincing || fault->allocation->bytes <= UMSIM_BLOCK_BYTES ||
               covers(block->burst_rent_ps, price_ps, share);
    return is_convincing ? earlier_rent_ps > 0
                         : covers(earlier_rent_ps, price_ps, 2 * share) &&
                               covers(block->burst_rent_ps, price_ps, share);
}

static bool has_earned_move(UmsimContext *context, const UmsimFault *fault, UmsimPages pages,
                            uint64_t price_ps, bool has_room)
{
    const RentedBlock *block = umsim_block_state(context, fault->block);
    if (umsim_pages_any(umsim_pages_and(block->taken_back, pages)))
        return covers(block->rent_ps, price_ps, MILLION);
    return is_swept(context, fault, price_ps) ||
           covers(block->rent_ps, price_ps,
                  has_room ? umsim_parameter(context, RENT_WITH_ROOM) : MILLION);
}

static bool buy_from_host(UmsimContext *context, UmsimFault *fault)
{
    RentedAllocation *allocation = umsim_allocation_state(context, fault->allocation);
    RentedBlock *block = umsim_block_state(context, fault->block);
    UmsimProcessor gpu = fault->requester, room = room_for_block(context, fault->block, gpu);
    UmsimPages pages = pages_to_take(context, fault);
    uint64_t charge_ps = rent_charge_rent(context, fault, UMSIM_CPU);
    /* The block's other users stall on a fault while it moves. */
    uint64_t price_ps = rent_move_price_ps(context, gpu, UMSIM_CPU, pages) +
                        (uint64_t)__builtin_popcountll(block->payers & ~UMSIM_ONLY(gpu)) *
                            umsim_parameter(context, MOVE_OVERHEAD) /
                            (everything_fits(context) ? 2 : 1);
    bool buys = has_earned_move(context, fault, pages, price_ps, room != UMSIM_NOWHERE);
    if (room == UMSIM_NOWHERE) {
        SwapVerdict verdict = rent_judge_swap(context, block, buys, price_ps, charge_ps);
        if (verdict == SWAP_PAYS)
            rent_look_ahead(context, fault, STREAM_SWAPS);
        else if (buys)
            allocation->window = 0;
        buys = verdict != SWAP_REFUSED;
    } else if (buys) {
        allocation->purchases++;
        rent_look_ahead(context, fault, STREAM_FILLS);
    }
    if (buys) {
        block->users = block->payers;
        bring(context, fault, room == UMSIM_NOWHERE ? gpu : room, pages);
    }
    return buys;
}

/* A counter does not tell reads from writes. A copy is tried first, and a write shows it wrong. */
static bool buy_from_peer(UmsimContext *context, UmsimFault *fault, UmsimProcessor home)
{
    const RentedAllocation *allocation = umsim_allocation_state(context, fault->allocation);
    RentedBlock *block = umsim_block_state(context, fault->block);
    UmsimProcessor gpu = fault->requester;
    UmsimPages pages = umsim_pages_and(fault_region(fault), umsim_resident(fault->block, home));
    rent_charge_rent(context, fault, home);
    uint64_t price_ps = rent_move_price_ps(context, gpu, home, pages) << block->peer_moves;
    if (umsim_fast_to(context, home) & UMSIM_ONLY(gpu))
        price_ps *= PEER_PATIENCE;
    if (!covers(block->rent_ps, price_ps, MILLION) ||
        room_for_block(context, fault->block, gpu) != gpu)
        return false;
    bring(context, fault, gpu, pages);
    if (allocation->is_written) {
        block->peer_moves += block->peer_moves < MOST_PEER_MOVES;
    } else {
        ((RentOrBuy *)umsim_state(context))->service.duplicate = pages;
        umsim_count(context, COPIED_BLOCKS, 1);
    }
    return true;
}

static void decide_for_gpu(UmsimContext *context, UmsimFault *fault)
{
    RentOrBuy *state = umsim_state(context);
    UmsimProcessor gpu = fault->requester;
    UmsimPages absent = umsim_pages_without(fault->pages, umsim_resident(fault->block, gpu));
    UmsimPages copied = pages_with_copies(context, fault->block);
    UmsimProcessor home =
        umsim_closest_copy(context, fault->block, umsim_pages_next(&absent, 0), gpu);
    rent_note_use(context, gpu, umsim_block_state(context, fault->block));
    bool collapses = umsim_pages_any(umsim_pages_and(copied, fault->writes));
    state->service.duplicate = collapses ? (UmsimPages){{0}} : copied;
    ((RentedAllocation *)umsim_allocation_state(context, fault->allocation))->is_written |=
        collapses;
    if (!umsim_pages_any(absent))
        bring(context, fault, gpu, umsim_resident(fault->block, gpu));
    else if (home == UMSIM_NOWHERE)
        fault_on_new_pages(context, fault);
    else if (fault->cause == UMSIM_CAUSE_FAULT)
        fault_on_others_pages(context, fault, home);
    else if (home == UMSIM_CPU ? buy_from_host(context, fault)
                               : buy_from_peer(context, fault, home))
        umsim_count(context, BOUGHT_BLOCKS, 1);
    else
        umsim_map_in_place(context, fault, fault->pages);
}

static void decide_for_cpu(UmsimContext *context, UmsimFault *fault)
{
    RentedAllocation *allocation = umsim_allocation_state(context, fault->allocation);
    bring(context, fault, UMSIM_CPU, cpu_sweep_follow(context, &allocation->cpu_sweep, fault));
}

static void throttle(UmsimContext *context, UmsimFault *fault)
{
    service_throttle(&((const RentOrBuy *)umsim_state(context))->service, context, fault);
}

static void migrate(UmsimContext *context, UmsimFault *fault)
{
    RentOrBuy *state = umsim_state(context);
    state->service.prefetch = state->service.duplicate = (UmsimPages){{0}};
    RentedBlock *block = umsim_block_state(context, fault->block);
    RentedAllocation *allocation = umsim_allocation_state(context, fault->allocation);
    state->known_bytes += allocation->is_known ? 0 : fault->allocation->bytes;
    allocation->is_known = true;
    block->is_left_alone = nvidia_rules_apply(context, fault);
    /* A decision reads the entries of the block and of its allocation. */
    umsim_charge_steps(context, block->is_left_alone ? 0 : 2);
    if (block->is_left_alone)
        ASK(state->service.nvidia.migration, migrate, fault);
    else if (fault->requester == UMSIM_CPU)
        decide_for_cpu(context, fault);
    else
        decide_for_gpu(context, fault);
}

static void replicate(UmsimContext *context, UmsimFault *fault)
{
    service_replicate(&((const RentOrBuy *)umsim_state(context))->service, context, fault);
}

static void prefetch(UmsimContext *context, UmsimFault *fault)
{
    service_prefetch(&((const RentOrBuy *)umsim_state(context))->service, context, fault);
}

static void evict(UmsimContext *context, UmsimEviction *eviction)
{
    RentedBlock *block = eviction->block ? umsim_block_state(context, eviction->block) : NULL;
    if (block && block->must_fit)
        block->must_fit = false;
    else
        ASK(((RentOrBuy *)umsim_state(context))->service.nvidia.lru, evict, eviction);
}

static void on_batch(UmsimContext *context, const UmsimBatch *batch)
{
    rent_pause_rent(context, batch->gpu, batch->blocks * umsim_parameter(context, MOVE_OVERHEAD));
}

static void on_free(UmsimContext *context, const UmsimAllocation *allocation)
{
    if (((RentedAllocation *)umsim_allocation_state(context, allocation))->is_known)
        ((RentOrBuy *)umsim_state(context))->known_bytes -= allocation->bytes;
    rent_end_streams(context, allocation);
}

static void on_move(UmsimContext *context, const UmsimMove *move)
{
    RentedBlock *block = umsim_block_state(context, move->block);
    /* What was learned of memory that has been freed does not hold for its successor. */
    if (!umsim_pages_any(umsim_populated(move->block)))
        *block = (RentedBlock){.users = block->users, .is_left_alone = block->is_left_alone};
    block->rent_ps = 0;
    block->must_fit = false;
    if (move->cause == UMSIM_CAUSE_EVICTION)
        rent_note_eviction(context, block);
    else if (move->to != UMSIM_CPU)
        block->evicted_ps = 0;
    else if (move->from != UMSIM_NOWHERE)
        block->taken_back = umsim_pages_or(block->taken_back, move->pages);
    bool is_in_background = move->cause == UMSIM_CAUSE_POLICY;
    if (block->is_left_alone || !(move->to == UMSIM_CPU || is_in_background))
        return;
    /* Any GPU may want what the CPU has made, and mapping it now spares that GPU the faults. */
    if (move->to == UMSIM_CPU && move->from == UMSIM_NOWHERE)
        block->users = umsim_machine(context)->gpus;
    UMSIM_FOR_EACH_PROCESSOR (user, block->users & ~UMSIM_ONLY(move->to))
        umsim_act(context, UMSIM_MAP, move->block, move->pages, user);
}

const UmsimPolicy rent_or_buy_policy = {
    UMSIM_POLICY_HEADER,
    .name = "rent-or-buy",
    .summary =
        "Maps blocks where they are, and moves or copies them, with the next of their allocation, "
        "once remote use has cost a share of the move",
    .paper = "This project's own, in the spirit of HELM (Jones, Allen and Ge, SC 2025)",
    .parameters =
        (const UmsimParameter[]){
            {"move_overhead", UMSIM_TIME, "60us", 1000000, UINT64_C(1000000000000),
             "What a move costs whatever its size: waking the driver, a fault batch and a replay"},
            {"burst_rent", UMSIM_RATIO, "6%", 0, 100 * MILLION,
             "Of a move's price, what one burst of remote use must cost for a block to move while "
             "everything fits"},
            {"rent_with_room", UMSIM_RATIO, "50%", 0, 100 * MILLION,
             "Of a move's price, what remote use must have cost before a block takes a free frame"},
            {"probe_rent", UMSIM_COUNT, "1", 1, 1024,
             "While swaps do not pay, one is tried after remote use has cost this many moves, and "
             "then ever more"},
            {"look_ahead", UMSIM_COUNT, "32", 0, 1024,
             "The most blocks that are fetched or mapped beyond a fault"},
            {0},
        },
    .counters = (const char *const[]){"new_blocks", "mapped_blocks", "bought_blocks",
                                      "copied_blocks", "blocks_ahead", "returned_victims", NULL},
    .state_bytes = sizeof(RentOrBuy),
    .allocation_state_bytes = sizeof(RentedAllocation),
    .block_state_bytes = sizeof(RentedBlock),
    .start = start,
    .throttle = throttle,
    .migrate = migrate,
    .replicate = replicate,
    .prefetch = prefetch,
    .evict = evict,
    .on_move = on_move,
    .on_free = on_free,
    .on_timer = rent_advance_streams,
    .on_batch = on_batch,
};
