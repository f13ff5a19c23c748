#include "capture/emulator/compile/passes/steps.h"

#include "capture/emulator/machine/memory/atomics.h"
#include "capture/emulator/machine/memory/load_store.h"

void make_steps(const Listing *listing, Function *function)
{
    g_autofree uint32_t *first_steps = g_new0(uint32_t, listing->blocks->len + 1);
    uint32_t steps = 0, actions = 0, block = 0;
    FOR_EACH_ACTION (action, listing, 0, listing->actions->len) {
        steps += action->kind != ACTION_NOTHING;
        actions += action->kind > ACTION_COMPUTE;
        if (action->kind >= ACTION_JUMP)
            first_steps[++block] = steps;
    }
    Step *step = function->steps = g_new(Step, steps);
    Action *kept = function->actions = g_new(Action, actions);
    FOR_EACH_ACTION (action, listing, 0, listing->actions->len) {
        if (action->kind == ACTION_COMPUTE) {
            const LaneOperationInfo *operation = &lane_operations[action->operation];
            *step++ = (Step){
                operation->run,      .result = action->results[0],
                action->operands[0], action->operands[1],
                action->operands[2], !action->keeps_other_lanes ? 0 : operation->is_wide ? 8 : 4};
        } else if (action->kind != ACTION_NOTHING) {
            *kept = *action;
            if (action_successors(action)) {
                kept->taken = function->steps + first_steps[action->labels[0]];
                kept->untaken = function->steps + first_steps[action->labels[1]];
            }
            *step++ = (Step){.action = kept++,
                             .access = action->kind == ACTION_ATOMIC ? warp_atomic
                                       : action->kind >= ACTION_LOAD && action->kind <= ACTION_COPY
                                           ? memory_action_for(action)
                                           : NULL};
        }
    }
}
