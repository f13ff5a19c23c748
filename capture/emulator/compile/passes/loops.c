#include "capture/emulator/compile/passes/loops.h"

#include "capture/emulator/compile/passes/flow.h"

/* What a value comes from within a loop, or what the loop does. */
enum {
    FROM_OTHER_THREADS = 1,
    FROM_TICKET = 2,
    FROM_SHARED_MEMORY = 4,
    FROM_CLOCK = 8,
    HAS_CALL = 16,
    HAS_SLEEP = 32,
    HAS_EXCHANGE = 64,
    HAS_PLAIN_LOAD = 128,
};

typedef struct {
    const Listing *listing;
    uint32_t head, end_block, first, end;
    uint8_t *origins;         /* by register */
    uint32_t *varying_writes; /* by register: those in the loop that may differ from turn to turn */
} Loop;

static unsigned traits_of(const Action *action)
{
    bool is_shared = action->space == SPACE_SHARED;
    switch (action->kind) {
    case ACTION_ATOMIC:
        return FROM_OTHER_THREADS |
               (action->variant <= ATOMIC_DECREMENT && action->type_class < TYPE_FLOAT && !is_shared
                    ? FROM_TICKET
                    : 0);
    case ACTION_LOAD:
        return (action->is_strong              ? FROM_OTHER_THREADS
                : action->space == SPACE_LOCAL ? 0
                                               : HAS_PLAIN_LOAD) |
               (is_shared ? FROM_SHARED_MEMORY : 0);
    case ACTION_SPECIAL:
        return action->variant >= SPECIAL_CLOCK ? FROM_CLOCK : 0;
    case ACTION_CALL:
        return HAS_CALL;
    case ACTION_SLEEP:
        return HAS_SLEEP;
    case ACTION_BARRIER:
        return HAS_EXCHANGE;
    default:
        return 0;
    }
}

static unsigned origins_of_operands(const Loop *loop, Action *action)
{
    unsigned origins = 0;
    FOR_EACH_REGISTER (row, action->operands, action->operand_count)
        origins |= loop->origins[*row];
    return origins;
}

/* A call's result comes by way of local memory, and may be an atomic's. */
static void trace_origins(const Loop *loop, unsigned traits)
{
    for (bool has_changed = true; has_changed;) {
        has_changed = false;
        FOR_EACH_ACTION (action, loop->listing, loop->first, loop->end) {
            unsigned origins = traits_of(action) | origins_of_operands(loop, action) |
                               (traits & HAS_CALL && action->is_in_frame ? FROM_OTHER_THREADS : 0);
            FOR_EACH_REGISTER (row, action->results, action->result_count) {
                has_changed |= (origins & ~loop->origins[*row]) != 0;
                loop->origins[*row] |= (uint8_t)origins;
            }
        }
    }
}

static bool has_steady_operands(const Loop *loop, Action *action)
{
    bool are_steady = true;
    FOR_EACH_REGISTER (row, action->operands, action->operand_count)
        are_steady &= !loop->varying_writes[*row];
    return are_steady;
}

/* Whether no branch depends on anything that one turn passes to the next, as a counter is. */
static bool repeats_itself(const Loop *loop)
{
    g_autofree bool *is_steady = g_new0(bool, loop->end - loop->first);
    FOR_EACH_ACTION (action, loop->listing, loop->first, loop->end)
        FOR_EACH_REGISTER (row, action->results, action->result_count)
            loop->varying_writes[*row]++;
    bool has_changed = true, repeats = true;
    while (has_changed) {
        has_changed = false;
        repeats = true;
        for (uint32_t i = 0; i < loop->end - loop->first; i++) {
            Action *action = listing_action(loop->listing, loop->first + i);
            if (!is_steady[i] && has_steady_operands(loop, action)) {
                has_changed = is_steady[i] = true;
                FOR_EACH_REGISTER (row, action->results, action->result_count)
                    loop->varying_writes[*row]--;
            }
            repeats &= is_steady[i] || action->kind != ACTION_BRANCH;
        }
    }
    return repeats;
}

/* -1 for a loop that runs its course whatever others do. */
static int classify(const Loop *loop)
{
    unsigned traits = 0, deciding = 0, steering = 0, shared_with_cta = 0;
    FOR_EACH_ACTION (action, loop->listing, loop->first, loop->end)
        traits |= traits_of(action);
    trace_origins(loop, traits);
    FOR_EACH_ACTION (action, loop->listing, loop->first, loop->end) {
        for (unsigned i = 0; i < action_successors(action); i++)
            if (action->labels[i] < loop->head || action->labels[i] >= loop->end_block)
                deciding |= origins_of_operands(loop, action);
        if (action->kind == ACTION_BRANCH)
            steering |= origins_of_operands(loop, action);
        if (action->kind == ACTION_STORE && action->space != SPACE_GLOBAL)
            shared_with_cta |= origins_of_operands(loop, action);
    }
    if (deciding & FROM_TICKET ||
        (deciding & FROM_SHARED_MEMORY && traits & HAS_EXCHANGE && shared_with_cta & FROM_TICKET))
        return LOOP_TAKES_TICKETS;
    bool watches_others = deciding & FROM_OTHER_THREADS;
    bool backs_off = watches_others && traits & HAS_SLEEP && !(traits & HAS_PLAIN_LOAD);
    if (!(traits & HAS_CALL) && (watches_others || !(traits & FROM_CLOCK)) &&
        (backs_off || repeats_itself(loop)))
        return LOOP_POLLS;
    return steering & FROM_OTHER_THREADS || (deciding & FROM_SHARED_MEMORY &&
                                             traits & HAS_EXCHANGE && traits & FROM_OTHER_THREADS)
               ? LOOP_MAY_WAIT
               : -1;
}

static void mark_entries_if_it_stores(const Loop *loop, const Predecessors *predecessors)
{
    bool stores = false;
    FOR_EACH_ACTION (action, loop->listing, loop->first, loop->end)
        stores |= action->kind == ACTION_STORE && action->space == SPACE_GLOBAL;
    for (uint32_t i = predecessors->first[loop->head]; i < predecessors->first[loop->head + 1]; i++)
        if (stores && predecessors->blocks[i] < loop->head)
            block_ending(loop->listing, predecessors->blocks[i])->enters_storing_loop = true;
}

void watch_loops(Listing *listing)
{
    g_autofree uint8_t *origins = g_new0(uint8_t, listing->is_wide->len);
    g_autofree uint32_t *varying_writes = g_new0(uint32_t, listing->is_wide->len);
    g_auto(Predecessors) predecessors = predecessors_of(listing);
    for (uint32_t head = 0; head < listing->blocks->len; head++) {
        uint32_t latch = listing_block(listing, head)->loop_end - 1;
        if (latch == NO_BLOCK)
            continue;
        Loop loop = {listing,
                     head,
                     latch + 1,
                     listing_block(listing, head)->first,
                     listing_block(listing, latch)->end,
                     origins,
                     varying_writes};
        int kind = classify(&loop);
        mark_entries_if_it_stores(&loop, &predecessors);
        FOR_EACH_ACTION (action, listing, loop.first, loop.end)
            FOR_EACH_REGISTER (row, action->results, action->result_count)
                varying_writes[*row] = origins[*row] = 0;
        const uint32_t *sources = predecessors.blocks + predecessors.first[latch];
        if (kind >= 0) {
            block_ending(listing, latch)->kind = ACTION_REPEAT;
            block_ending(listing, latch)->variant = (uint8_t)kind;
            for (uint32_t i = predecessors.first[head]; i < predecessors.first[head + 1]; i++)
                block_ending(listing, predecessors.blocks[i])->enters_watched_loop = true;
        } else if (predecessors.first[latch + 1] - predecessors.first[latch] == 1 &&
                   *sources == latch - 1) {
            Action *ending = block_ending(listing, *sources);
            for (unsigned i = 0; i < action_successors(ending); i++)
                ending->labels[i] = ending->labels[i] == latch ? head : ending->labels[i];
        }
    }
}
