#include "capture/emulator/compile/passes/simplify.h"

#include <string.h>

typedef struct {
    uint32_t writes, reads;
    Row constant;   /* that it always holds, or 0 */
    Action *writer; /* the last so far */
} Usage;

static void drop(Action *action)
{
    action->kind = ACTION_NOTHING;
    action->result_count = 0;
}

static void fold_constants(Listing *listing, Usage *usages, ConstantPool *pool)
{
    /* The second time is for uses that come first, by way of a loop. */
    for (int pass = 0; pass < 2; pass++)
        FOR_EACH_ACTION (action, listing, 0, listing->actions->len) {
            const Row *operands = action->operands;
            FOR_EACH_REGISTER (row, action->operands, action->operand_count)
                *row = usages[*row].constant ? usages[*row].constant : *row;
            if (pass || action->kind != ACTION_COMPUTE ||
                (operands[0] & operands[1] & operands[2]) >= 0 ||
                usages[action->results[0]].writes > 1)
                continue;
            ConstantRow computed = {
                CONSTANT_COMPUTED, lane_operations[action->operation].is_wide ? 8 : 4,
                action->operation, .operands = {operands[0], operands[1], operands[2]}};
            usages[action->results[0]].constant = action->operation <= LANES_MOVE_64
                                                      ? operands[0]
                                                      : constant_pool_add(pool, computed);
            drop(action);
        }
}

static LaneOperation with_addition(LaneOperation operation)
{
    switch (operation) {
    case LANES_MULTIPLY_WIDE_U32:
        return LANES_MULTIPLY_WIDE_ADD_U32;
    case LANES_MULTIPLY_WIDE_S32:
        return LANES_MULTIPLY_WIDE_ADD_S32;
    case LANES_SHIFT_LEFT_32:
        return LANES_SHIFT_LEFT_ADD_32;
    case LANES_SHIFT_LEFT_64:
        return LANES_SHIFT_LEFT_ADD_64;
    default:
        return LANE_OPERATIONS;
    }
}

/* The first step must be in the same block, and its operands unchanged since. */
static bool merge(Action *addition, unsigned side, const Usage *usages, const Action *block)
{
    Row row = addition->operands[side];
    Action *first =
        row >= 0 && usages[row].writes == 1 && usages[row].reads == 1 ? usages[row].writer : NULL;
    if (!first || first < block || first->kind != ACTION_COMPUTE ||
        with_addition(first->operation) == LANE_OPERATIONS)
        return false;
    FOR_EACH_REGISTER (operand, first->operands, 2)
        if (usages[*operand].writer >= first)
            return false;
    memcpy(addition->operands,
           (Row[]){first->operands[0], first->operands[1], addition->operands[!side]},
           3 * sizeof(Row));
    addition->operation = with_addition(first->operation);
    first->operand_count = 0;
    drop(first);
    return true;
}

void simplify(Listing *listing, ConstantPool *pool)
{
    g_autofree Usage *usages = g_new0(Usage, listing->is_wide->len);
    FOR_EACH_ACTION (action, listing, 0, listing->actions->len) {
        /* A binary step has its second operand twice. */
        bool adds = action->kind == ACTION_COMPUTE &&
                    (action->operation == LANES_ADD_32 || action->operation == LANES_ADD_64);
        FOR_EACH_REGISTER (row, action->operands, action->operand_count - adds)
            usages[*row].reads++;
        FOR_EACH_REGISTER (row, action->results, action->result_count)
            usages[*row].writes++;
    }
    fold_constants(listing, usages, pool);
    const Action *block = listing_action(listing, 0);
    FOR_EACH_ACTION (action, listing, 0, listing->actions->len) {
        if (action->kind == ACTION_COMPUTE &&
            (action->operation == LANES_ADD_32 || action->operation == LANES_ADD_64) &&
            !merge(action, 1, usages, block))
            merge(action, 0, usages, block);
        FOR_EACH_REGISTER (row, action->results, action->result_count)
            usages[*row].writer = action;
        block = action->kind >= ACTION_JUMP ? action : block;
    }
}
