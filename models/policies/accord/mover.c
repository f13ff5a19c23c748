#include "mover.h"

#include "models/policies/shared/blocks.h"
#include "state.h"

/* Actions cannot be withdrawn, so only a few are queued at a time, each chosen from the state of
 * that moment. */
enum { MOST_PENDING_ACTIONS = 4, MOST_SKIPPED_BLOCKS = 64, FIRST_BLOCKS_AHEAD = 2 };

static UmsimPages pages_wanted(UmsimContext *context, const Run *run, UmsimBlock *block)
{
    const AccordBlock *state = umsim_block_state(context, block);
    UmsimProcessor to = run->order.to;
    UmsimPages on_peers = pages_on_peers(context, block, to);
    UmsimPages absent = umsim_pages_without(umsim_paged(block), umsim_resident(block, to));
    switch (run->order.work) {
    case WORK_MAP:
        return umsim_pages_without(umsim_populated(block), umsim_mapped(block, to));
    case WORK_POPULATE:
        return umsim_pages_without(absent, umsim_populated(block));
    case WORK_FETCH:
        absent = umsim_pages_without(absent, on_peers);
        return run->takes_cpus_pages ? absent : umsim_pages_without(absent, state->taken_back);
    default:
        /* Small allocations share a block, and each has its own readers and writers. */
        return umsim_pages_and(
            umsim_pages_and(absent, on_peers),
            umsim_pages_within(context, block, run->allocation->address, run->allocation->bytes));
    }
}

/* A run that meets another GPU's blocks has reached the end of its own share. */
static bool is_anothers(UmsimContext *context, const Run *run, UmsimBlock *block)
{
    const AccordBlock *state = umsim_block_state(context, block);
    if (run->order.work == WORK_TAKE)
        return state->peer_moves > 0;
    if (run->order.work == WORK_MAP || run->order.work == WORK_COPY)
        return false;
    return umsim_pages_any(pages_on_peers(context, block, run->order.to)) ||
           (state->estimate.users && !(state->estimate.users & UMSIM_ONLY(run->order.to)));
}

/* Returns false if there was nothing to do. */
static bool treat_block(UmsimContext *context, const Run *run, UmsimBlock *block)
{
    AccordBlock *state = umsim_block_state(context, block);
    UmsimPages pages = pages_wanted(context, run, block);
    umsim_charge_steps(context, 1);
    if (state->is_left_alone || state->order.is_queued || !umsim_pages_any(pages))
        return false;
    if (run->order.work == WORK_MAP) {
        umsim_act(context, UMSIM_MAP, block, pages, run->order.to);
        return true;
    }
    state->order = (BlockOrder){true, run->order.claim, state->estimate.users | run->users};
    umsim_act(context, run->order.work == WORK_COPY ? UMSIM_DUPLICATE : UMSIM_MOVE, block, pages,
              run->order.to);
    umsim_count(context, COPIED_BLOCKS, run->order.work == WORK_COPY);
    return true;
}

static void step(Run *run)
{
    run->next_address += run->order.descends ? -UMSIM_BLOCK_BYTES : UMSIM_BLOCK_BYTES;
}

static void advance(UmsimContext *context, Run *run)
{
    for (unsigned skipped = 0; skipped < MOST_SKIPPED_BLOCKS; skipped++, step(run)) {
        if (run->next_address < run->first_address || run->next_address >= run->end_address)
            break;
        UmsimBlock *block = umsim_block_at(context, run->next_address);
        bool lacks_room = run->order.work != WORK_MAP && run->order.claim == CLAIM_FREE &&
                          room_for_block(context, block, run->order.to) != run->order.to;
        if (lacks_room || is_anothers(context, run, block))
            break;
        if (treat_block(context, run, block)) {
            umsim_count(context, BLOCKS_AHEAD, run->order.work != WORK_MAP);
            run->blocks_left--;
            step(run);
            return;
        }
    }
    run->blocks_left = 0;
}

/* Returns whether the GPU's runs have more to do. */
static bool advance_runs(UmsimContext *context, Mover *mover, UmsimProcessor gpu)
{
    for (unsigned idle = 0; idle++ < RUNS_PER_GPU;) {
        Run *run = &mover->runs[gpu][mover->next_run++ % RUNS_PER_GPU];
        if (!run->blocks_left)
            continue;
        if (umsim_pending_actions_of(context, gpu) >= MOST_PENDING_ACTIONS)
            return true;
        advance(context, run);
        idle = 0;
    }
    return false;
}

static void set_timer(UmsimContext *context, Mover *mover, uint64_t delay_ps)
{
    if (!mover->timer_is_set)
        umsim_set_timer(context, delay_ps, 0);
    mover->timer_is_set = true;
}

void mover_advance(UmsimContext *context, uint64_t tag)
{
    (void)tag;
    enum { TICKS_PER_OVERHEAD = 6 };
    Mover *mover = &((Accord *)umsim_state(context))->mover;
    bool has_more = mover->timer_is_set = false;
    UMSIM_FOR_EACH_PROCESSOR (gpu, umsim_machine(context)->gpus)
        has_more |= advance_runs(context, mover, gpu);
    if (has_more)
        set_timer(context, mover, umsim_parameter(context, MOVE_OVERHEAD) / TICKS_PER_OVERHEAD);
}

/* The GPU's run in the allocation, or else the one with least left to do. */
static Run *run_for(Mover *mover, const UmsimFault *fault)
{
    Run *runs = mover->runs[fault->requester], *spare = runs;
    for (Run *run = runs; run < runs + RUNS_PER_GPU; run++) {
        if (run->allocation == fault->allocation)
            return run;
        if (run->blocks_left < spare->blocks_left)
            spare = run;
    }
    return spare;
}

static unsigned blocks_ahead(UmsimContext *context, const UmsimFault *fault, Order order)
{
    unsigned *ahead =
        &((AccordAllocation *)umsim_allocation_state(context, fault->allocation))->blocks_ahead;
    unsigned most = (unsigned)umsim_parameter(context, LOOK_AHEAD);
    unsigned window = victims_window_blocks(context, order.to);
    if (order.work == WORK_MAP)
        return most;
    /* Little is evicted for blocks that are not wanted yet. Several arrays share the window. */
    unsigned affordable = order.claim == CLAIM_WINDOW ? window / 4 : window - 1;
    bool is_scarce = umsim_frames_free(context, order.to) < most;
    if (order.claim != CLAIM_FREE && is_scarce && affordable < most)
        most = affordable;
    *ahead = *ahead ? 2 * *ahead : FIRST_BLOCKS_AHEAD;
    return *ahead = *ahead < most ? *ahead : most;
}

/* A launch gives each GPU a contiguous share of its CTAs, and so usually of its arrays. A run stops
 * at the end of such a share, where the next GPU may not have been noticed yet. */
static void confine(UmsimContext *context, Run *run, const UmsimFault *fault)
{
    const UmsimAllocation *allocation = fault->allocation;
    uint64_t first = allocation->address / UMSIM_BLOCK_BYTES;
    uint64_t blocks =
        (allocation->address + allocation->bytes + UMSIM_BLOCK_BYTES - 1) / UMSIM_BLOCK_BYTES -
        first;
    bool is_for_one_gpu = run->order.work != WORK_MAP && run->order.work != WORK_COPY;
    uint64_t shares = is_for_one_gpu ? umsim_machine(context)->gpu_count : 1;
    uint64_t share =
        (2 * (fault->block_address / UMSIM_BLOCK_BYTES - first) + 1) * shares / (2 * blocks);
    run->first_address =
        (first + (2 * share * blocks + shares - 1) / (2 * shares)) * UMSIM_BLOCK_BYTES;
    run->end_address =
        (first + (2 * (share + 1) * blocks + shares - 1) / (2 * shares)) * UMSIM_BLOCK_BYTES;
}

void mover_order(UmsimContext *context, const UmsimFault *fault, Order order)
{
    Mover *mover = &((Accord *)umsim_state(context))->mover;
    const AccordBlock *block = umsim_block_state(context, fault->block);
    Run run = {.order = order,
               .users = block->estimate.users,
               .allocation = fault->allocation,
               .next_address = fault->block_address,
               .takes_cpus_pages =
                   umsim_pages_any(umsim_pages_and(block->taken_back, fault->pages))};
    /* A block that is passed over for a long queue will be reported again if it matters. */
    if (fault->cause == UMSIM_CAUSE_ACCESS_COUNTER &&
        umsim_pending_actions_of(context, order.to) < 2 * MOST_PENDING_ACTIONS)
        umsim_count(context, BOUGHT_BLOCKS, treat_block(context, &run, fault->block));
    if (!order.looks_ahead || !fault->allocation->bytes)
        return;
    step(&run);
    confine(context, &run, fault);
    run.blocks_left = blocks_ahead(context, fault, order);
    *run_for(mover, fault) = run;
    set_timer(context, mover, 0);
}

void mover_forget(Mover *mover, UmsimContext *context, const UmsimAllocation *allocation)
{
    UMSIM_FOR_EACH_PROCESSOR (gpu, umsim_machine(context)->gpus)
        for (Run *run = mover->runs[gpu]; run < mover->runs[gpu] + RUNS_PER_GPU; run++)
            if (run->allocation == allocation)
                run->blocks_left = 0;
}
