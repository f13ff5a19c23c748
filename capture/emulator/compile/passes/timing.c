#include "capture/emulator/compile/passes/timing.h"

#include <string.h>

static bool loads_global_memory(const Action *action)
{
    return (action->kind == ACTION_LOAD || action->kind == ACTION_ATOMIC ||
            action->kind == ACTION_COPY) &&
           (action->space == SPACE_GLOBAL || action->space == SPACE_GENERIC);
}

/* Of the loads behind each register, whatever the path. Which of them are still under way, the
 * machine knows. Parameters and results come from another function, and so may be any load's. */
void find_dependences(Listing *listing, bool is_kernel)
{
    g_autofree uint64_t *loads = g_new0(uint64_t, listing->is_wide->len);
    uint64_t in_shared = 0, in_local = is_kernel ? 0 : UINT64_MAX;
    unsigned count = 0;
    FOR_EACH_ACTION (action, listing, 0, listing->actions->len) {
        action->load_bit = loads_global_memory(action) ? UINT64_C(1) << count++ % 64 : 0;
        in_local |= action->kind == ACTION_CALL ? UINT64_MAX : 0;
    }
    for (bool has_changed = true; has_changed;) {
        has_changed = false;
        FOR_EACH_ACTION (action, listing, 0, listing->actions->len) {
            uint64_t behind = 0,
                     *in_memory = action->space == SPACE_SHARED ? &in_shared : &in_local;
            bool is_access = action->kind >= ACTION_LOAD && action->kind <= ACTION_COPY;
            FOR_EACH_REGISTER (row, action->operands, action->operand_count)
                behind |= loads[*row];
            if (action->kind == ACTION_STORE && action->space != SPACE_GLOBAL &&
                action->space != SPACE_GENERIC) {
                has_changed |= (behind & ~*in_memory) != 0;
                *in_memory |= behind;
            }
            if ((is_access || action->kind == ACTION_BRANCH || action->kind == ACTION_CALL) &&
                action->operands[0] >= 0)
                action->awaited_loads = loads[action->operands[0]];
            if (is_access)
                behind = action->load_bit ? action->load_bit : *in_memory;
            FOR_EACH_REGISTER (row, action->results, action->result_count) {
                has_changed |= (behind & ~loads[*row]) != 0;
                loads[*row] |= behind;
            }
        }
    }
}

/* ptxas makes one vector load of such neighbours if it knows their alignment, as it does of the row
 * of a tile that every lane reads. */
void find_neighbours(Listing *listing)
{
    const int64_t vector_bytes = 16;
    g_autofree const Action **last_loads = g_new0(const Action *, listing->is_wide->len);
    const Action *first = listing_action(listing, 0);
    FOR_EACH_ACTION (action, listing, 0, listing->actions->len) {
        Row address = action->operands[0];
        if (action->kind == ACTION_LOAD && action->space == SPACE_SHARED && !action->is_strong &&
            address >= 0) {
            const Action *last = last_loads[address];
            action->has_neighbour = last && last >= first &&
                                    last->offset / vector_bytes == action->offset / vector_bytes;
            last_loads[address] = action;
        }
        FOR_EACH_REGISTER (row, action->results, action->result_count)
            last_loads[*row] = NULL;
        if (action->kind == ACTION_STORE || action->kind >= ACTION_BARRIER)
            first = action;
    }
}

/* A collective may be tried more than once, so it cannot be charged. */
static bool can_be_charged(const Action *action)
{
    return action->kind > ACTION_COMPUTE && action->kind != ACTION_COLLECTIVE;
}

/* ptxas reorders a block's instructions, so a block takes as long as its longest chain of results,
 * and no less than a cycle for each. A barrier or a call ends all chains. */
void gather_costs(Listing *listing)
{
    g_autofree int64_t *ready = g_new0(int64_t, listing->is_wide->len);
    int64_t start = 0, issued = 0, end = 0, charged = 0;
    int32_t gathered[COSTS] = {0};
    FOR_EACH_ACTION (action, listing, 0, listing->actions->len) {
        bool ends_chains = action->kind >= ACTION_BARRIER;
        int64_t time = start;
        FOR_EACH_REGISTER (row, action->operands, action->operand_count)
            time = MAX(time, ready[*row]);
        time = (ends_chains ? MAX(time, issued) : time) + action->costs[COST_LATENCY];
        FOR_EACH_REGISTER (row, action->results, action->result_count)
            ready[*row] = time;
        issued += action->costs[COST_ISSUE];
        end = MAX(end, MAX(time, issued));
        for (unsigned i = 0; i < COSTS; i++)
            gathered[i] += action->costs[i];
        memset(action->costs, 0, sizeof action->costs);
        if (can_be_charged(action)) {
            gathered[COST_LATENCY] = (int32_t)(end - charged);
            memcpy(action->costs, gathered, sizeof gathered);
            memset(gathered, 0, sizeof gathered);
            charged = end;
        }
        if (ends_chains)
            start = issued = end;
    }
}
