/* Memory management by access pattern. GPUs map blocks where they are, and their access counters
 * show how each allocation is used (rent_meter.c, estimate.c). A cost model then chooses its
 * treatment (plan.c), which is carried out in the background (mover.c, victims.c). This file has
 * the hooks, and serves the faults. docs/analysis.md gives the design and its reasons. */
#include "models/policies/shared/blocks.h"
#include "state.h"

#include <stdlib.h>

#define TEXT_OF(number) #number
#define PERCENT(number) TEXT_OF(number) "%"

enum { MOST_PEER_MOVES = 16 };

static void start(UmsimContext *context)
{
    Accord *accord = umsim_state(context);
    accord->service.nvidia = nvidia_rules_start(context);
    accord->counter_threshold =
        strtoull(umsim_setting(context, "access_counters.threshold"), NULL, 0);
}

static void count_known_bytes(UmsimContext *context, uint64_t more, uint64_t fewer)
{
    Accord *accord = umsim_state(context);
    accord->known_bytes += more - fewer;
    accord->has_spare_memory = fits_on_gpus(context, accord->known_bytes);
}

static AccordAllocation *allocation_state(UmsimContext *context, const UmsimAllocation *allocation)
{
    AccordAllocation *state = umsim_allocation_state(context, allocation);
    if (!state->is_known) {
        state->is_known = true;
        state->estimate.trends =
            umsim_allocate(context, (umsim_machine(context)->gpu_count + 1) * sizeof(Trend));
        count_known_bytes(context, allocation->bytes, 0);
    }
    return state;
}

static void bring(UmsimContext *context, UmsimFault *fault, UmsimProcessor to, UmsimPages more)
{
    AccordBlock *block = umsim_block_state(context, fault->block);
    service_bring(&((Accord *)umsim_state(context))->service, fault, to, more,
                  block->estimate.users);
    block->order.claim = CLAIM_ANY;
}

/* New pages need no copy, and the host would take longer to clear them than an eviction takes. */
static void fault_on_new_pages(UmsimContext *context, UmsimFault *fault)
{
    UmsimProcessor room = room_for_block(context, fault->block, fault->requester);
    bring(context, fault, room == UMSIM_NOWHERE ? fault->requester : room,
          umsim_pages_without(fault_region(fault), umsim_populated(fault->block)));
    umsim_count(context, NEW_BLOCKS, 1);
    plan_for_new_block(context, fault);
}

static void fault_on_others_pages(UmsimContext *context, UmsimFault *fault, UmsimProcessor home)
{
    Accord *accord = umsim_state(context);
    AccordBlock *block = umsim_block_state(context, fault->block);
    if (!(umsim_can_reach(context, home) & UMSIM_ONLY(fault->requester))) {
        /* GPUs that cannot reach each other share through the host, once both have had a turn. */
        bring(context, fault, block->peer_moves ? UMSIM_CPU : fault->requester,
              umsim_resident(fault->block, home));
        return;
    }
    service_map_at_home(&accord->service, context, fault, home);
    umsim_count(context, MAPPED_BLOCKS, 1);
    mover_order(context, fault, (Order){WORK_MAP, CLAIM_FREE, fault->requester, true, false});
}

static void note_use(UmsimContext *context, AccordAllocation *allocation, AccordBlock *block,
                     uint64_t pause_ps)
{
    Victims *victims = &((Accord *)umsim_state(context))->victims;
    bool was_streamed = block->as_victim.is_streamed;
    uint64_t absence_ps = victims_note_use(victims, &block->as_victim, umsim_now_ps(context));
    victims->has_newcomers |= !allocation->estimate.users;
    allocation->early_returns += was_streamed && absence_ps && absence_ps < 4 * pause_ps;
    umsim_count(context, RETURNED_VICTIMS, absence_ps > 0);
}

/* Returns the rent that the event stands for. */
static double observe(UmsimContext *context, const UmsimFault *fault, UmsimProcessor home)
{
    Accord *accord = umsim_state(context);
    AccordAllocation *allocation = allocation_state(context, fault->allocation);
    AccordBlock *block = umsim_block_state(context, fault->block);
    RentMeter *meter = &accord->meters[fault->requester];
    Observation seen = {.gpu = fault->requester,
                        .home = fault->cause == UMSIM_CAUSE_ACCESS_COUNTER ? home : UMSIM_NOWHERE,
                        .block_number = fault->block_address / UMSIM_BLOCK_BYTES,
                        .time_ps = umsim_now_ps(context),
                        .pause_ps = 2 * umsim_parameter(context, MOVE_OVERHEAD)};
    if (seen.home != UMSIM_NOWHERE)
        seen.rent_ns =
            rent_meter_read_ns(meter, context, seen.gpu, home, accord->counter_threshold);
    seen.is_among_moves = umsim_pending_actions_of(context, seen.gpu) > 0;
    seen.turn_start_ps = meter->turn_start_ps;
    note_use(context, allocation, block, seen.pause_ps);
    estimate_observe(&allocation->estimate, &block->estimate, seen);
    block->order.mappers |= UMSIM_ONLY(seen.gpu);
    return seen.rent_ns;
}

/* A write to new pages may only be what initialises them. One that collapses a copy is proof. */
static UmsimPages copies_to_keep(UmsimContext *context, const UmsimFault *fault)
{
    UmsimPages copied = pages_with_copies(context, fault->block);
    if (!umsim_pages_any(umsim_pages_and(copied, fault->writes)))
        return copied;
    AllocationEstimate *allocation = &allocation_state(context, fault->allocation)->estimate;
    AccordBlock *block = umsim_block_state(context, fault->block);
    estimate_mark(allocation, &block->estimate, PAGE_WRITTEN);
    estimate_mark(allocation, &block->estimate, PAGE_INVALIDATED);
    block->peer_moves += block->peer_moves < MOST_PEER_MOVES;
    return (UmsimPages){{0}};
}

static void decide_for_gpu(UmsimContext *context, UmsimFault *fault)
{
    UmsimProcessor gpu = fault->requester;
    UmsimPages absent = umsim_pages_without(fault->pages, umsim_resident(fault->block, gpu));
    UmsimProcessor home =
        umsim_pages_any(absent)
            ? umsim_closest_copy(context, fault->block, umsim_pages_next(&absent, 0), gpu)
            : UMSIM_NOWHERE;
    double rent_ns = observe(context, fault, home);
    ((Accord *)umsim_state(context))->service.duplicate = copies_to_keep(context, fault);
    if (!umsim_pages_any(absent)) {
        bring(context, fault, gpu, umsim_resident(fault->block, gpu));
    } else if (home == UMSIM_NOWHERE) {
        fault_on_new_pages(context, fault);
    } else if (fault->cause == UMSIM_CAUSE_FAULT) {
        fault_on_others_pages(context, fault, home);
    } else {
        /* An order that found no frame has lapsed by the time that the queue is empty. */
        AccordBlock *block = umsim_block_state(context, fault->block);
        block->order.is_queued &= umsim_pending_actions(context) > 0;
        if (!block->order.is_queued)
            plan_for_notification(context, fault, home, rent_ns);
        umsim_map_in_place(context, fault, fault->pages);
    }
}

static void throttle(UmsimContext *context, UmsimFault *fault)
{
    service_throttle(&((const Accord *)umsim_state(context))->service, context, fault);
}

static void migrate(UmsimContext *context, UmsimFault *fault)
{
    Accord *accord = umsim_state(context);
    AccordAllocation *allocation = allocation_state(context, fault->allocation);
    AccordBlock *block = umsim_block_state(context, fault->block);
    accord->service.prefetch = accord->service.duplicate = (UmsimPages){{0}};
    block->is_left_alone = nvidia_rules_apply(context, fault);
    if (block->is_left_alone) {
        ASK(accord->service.nvidia.migration, migrate, fault);
        return;
    }
    /* An event updates the entries of the block and of its allocation. */
    umsim_charge_steps(context, 2);
    if (fault->requester == UMSIM_CPU)
        bring(context, fault, UMSIM_CPU, cpu_sweep_follow(context, &allocation->cpu_sweep, fault));
    else
        decide_for_gpu(context, fault);
}

static void replicate(UmsimContext *context, UmsimFault *fault)
{
    service_replicate(&((const Accord *)umsim_state(context))->service, context, fault);
}

static void prefetch(UmsimContext *context, UmsimFault *fault)
{
    service_prefetch(&((const Accord *)umsim_state(context))->service, context, fault);
}

static AccordAllocation *allocation_of_block(UmsimContext *context, const UmsimBlock *block,
                                             UmsimPages pages)
{
    uint64_t offset = umsim_pages_next(&pages, 0) * umsim_machine(context)->page_bytes;
    return allocation_state(context,
                            umsim_allocation_at(context, umsim_block_address(block) + offset));
}

static void evict(UmsimContext *context, UmsimEviction *eviction)
{
    Accord *accord = umsim_state(context);
    AccordBlock *block = eviction->block ? umsim_block_state(context, eviction->block) : NULL;
    Claim claim = block ? block->order.claim : CLAIM_ANY;
    if (block)
        block->order.claim = CLAIM_ANY;
    if (claim == CLAIM_FREE) {
        block->order.is_queued = false;
        return;
    }
    if (claim == CLAIM_WINDOW) {
        block->as_victim.is_streamed = true;
        allocation_of_block(context, eviction->block, umsim_paged(eviction->block))
            ->streamed_blocks++;
        umsim_count(context, STREAMED_BLOCKS, 1);
        if (victims_pass_through_window(&accord->victims, context, eviction))
            return;
    }
    ASK(accord->service.nvidia.lru, evict, eviction);
}

static void on_batch(UmsimContext *context, const UmsimBatch *batch)
{
    rent_meter_pause(&((Accord *)umsim_state(context))->meters[batch->gpu],
                     umsim_now_ps(context) +
                         batch->blocks * umsim_parameter(context, MOVE_OVERHEAD));
}

static void on_free(UmsimContext *context, const UmsimAllocation *allocation)
{
    if (((AccordAllocation *)umsim_allocation_state(context, allocation))->is_known)
        count_known_bytes(context, 0, allocation->bytes);
    mover_forget(&((Accord *)umsim_state(context))->mover, context, allocation);
}

static void learn_from_move(UmsimContext *context, const UmsimMove *move)
{
    Accord *accord = umsim_state(context);
    AccordBlock *block = umsim_block_state(context, move->block);
    AccordAllocation *allocation = allocation_of_block(context, move->block, move->pages);
    estimate_note_move(&block->estimate);
    if (move->cause == UMSIM_CAUSE_EVICTION) {
        victims_note_eviction(&accord->victims, &block->as_victim, umsim_now_ps(context));
    } else if (move->to == UMSIM_CPU) {
        block->taken_back = umsim_pages_or(block->taken_back, move->pages);
        block->take_backs += !block->is_back_with_cpu;
        estimate_mark(&allocation->estimate, &block->estimate, PAGE_BACK_FROM_CPU);
    } else {
        block->as_victim.evicted_ps = 0;
    }
    block->is_back_with_cpu = move->to == UMSIM_CPU && move->cause != UMSIM_CAUSE_EVICTION;
    if (move->from != UMSIM_CPU && move->to != UMSIM_CPU && !move->duplicated) {
        allocation->peer_moves++;
        allocation->repeated_peer_moves += block->peer_moves > 0;
        block->peer_moves += block->peer_moves < MOST_PEER_MOVES;
    }
}

static void on_move(UmsimContext *context, const UmsimMove *move)
{
    AccordBlock *block = umsim_block_state(context, move->block);
    if (block->is_left_alone || !umsim_machine(context)->has_access_counters)
        return;
    /* What was learned of memory that has been freed does not hold for its successor. */
    if (!umsim_pages_any(umsim_populated(move->block)) && move->cause != UMSIM_CAUSE_FAULT)
        *block = (AccordBlock){.order = block->order};
    if (move->from != UMSIM_NOWHERE)
        learn_from_move(context, move);
    block->order.is_queued = false;
    block->order.claim = CLAIM_ANY;
    if (move->to != UMSIM_CPU && move->cause != UMSIM_CAUSE_POLICY)
        return;
    /* Any GPU may want what the CPU has made, and mapping it now spares that GPU the faults. */
    if (move->to == UMSIM_CPU && move->from == UMSIM_NOWHERE)
        block->order.mappers = umsim_machine(context)->gpus;
    UMSIM_FOR_EACH_PROCESSOR (user, block->order.mappers & ~UMSIM_ONLY(move->to))
        umsim_act(context, UMSIM_MAP, move->block, move->pages, user);
}

const UmsimPolicy accord_policy = {
    UMSIM_POLICY_HEADER,
    .name = "accord",
    .summary =
        "Estimates each allocation's access pattern, and lets a cost model choose whether to "
        "map, keep, partition, duplicate or stream it",
    .paper = "This project's own, in the spirit of HELM (Jones, Allen and Ge, SC 2025)",
    .parameters =
        (const UmsimParameter[]){
            {"move_overhead", UMSIM_TIME, "60us", 1000000, UINT64_C(1000000000000),
             "What a move costs whatever its size: waking the driver, a fault batch and a replay"},
            {"burst_rent", UMSIM_RATIO, PERCENT(BURST_RENT_PERCENT), 0, 100000000,
             "Of a move's price, what one visit must cost for an allocation that is swept in order "
             "to move at once"},
            {"rent_with_room", UMSIM_RATIO, PERCENT(RENT_WITH_ROOM_PERCENT), 0, 100000000,
             "Of a move's price, what remote use must have cost before any other takes free "
             "frames"},
            {"probe_rent", UMSIM_COUNT, "1", 1, 1024,
             "While swaps do not pay, one is tried after remote use has cost four times this many, "
             "and then ever more"},
            {"look_ahead", UMSIM_COUNT, "32", 0, 1024,
             "The most blocks that are fetched or mapped beyond a fault or a notification"},
            {0},
        },
    .counters =
        (const char *const[]){"new_blocks", "mapped_blocks", "bought_blocks", "copied_blocks",
                              "blocks_ahead", "returned_victims", "streamed_blocks", NULL},
    .state_bytes = sizeof(Accord),
    .allocation_state_bytes = sizeof(AccordAllocation),
    .block_state_bytes = sizeof(AccordBlock),
    .start = start,
    .throttle = throttle,
    .migrate = migrate,
    .replicate = replicate,
    .prefetch = prefetch,
    .evict = evict,
    .on_move = on_move,
    .on_free = on_free,
    .on_timer = mover_advance,
    .on_batch = on_batch,
};
